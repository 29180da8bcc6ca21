"""The plan for a PRD, and how an amendment changes that plan."""

from collections.abc import Collection
from dataclasses import dataclass, field

from bot.commands.split_prd.prd import Prd, PrdSource
from bot.commands.split_prd.schemas import Amendment, Disposition, Question, SetAside, Slice
from bot.config.placement import NONE
from bot.domain import Value


class PlacementFlags(Value):
    """The flags that were typed for a PRD, which stay with its plan. None is a flag that was never typed."""

    milestone: str | None = None
    """The milestone's title, or "" for no milestone."""
    assignees: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None

    @property
    def as_typed(self) -> str:
        """The flags as they are typed, for a reply that says how to give the command again."""
        given = {"milestone": self.milestone, "assignee": self.assignees, "label": self.labels}
        names = {flag: ",".join(value) if isinstance(value, tuple) else value for flag, value in given.items()}
        return " ".join(f'--{flag} "{name or NONE}"' for flag, name in names.items() if name is not None)


class Plan(Value):
    """The division of a PRD into slices, with the passages that are set aside and the checks for the final QA."""

    source: PrdSource = PrdSource()
    digest: str = ""
    """The digest of the PRD that the plan was made for. `places` is from that version too."""
    places: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    slices: tuple[Slice, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    qa_checks: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    """What the PRD leaves open, and the plan has assumed an answer to."""
    flags: PlacementFlags = PlacementFlags()

    @property
    def by_key(self) -> dict[str, Slice]:
        return {slice_.key: slice_ for slice_ in self.slices}

    @property
    def built(self) -> set[str]:
        """The ids of the passages that some slice builds."""
        return {id_ for slice_ in self.slices for id_ in slice_.passages}

    @property
    def accounted(self) -> set[str]:
        """The ids of the passages that are built or set aside."""
        return self.built | self.aside()

    def aside(self, *dispositions: Disposition) -> set[str]:
        """Return the ids of the passages that are set aside with one of these dispositions, or any if none is given."""
        groups = [group for group in self.set_aside if not dispositions or group.disposition in dispositions]
        return {id_ for group in groups for id_ in group.passages}


@dataclass(frozen=True)
class Drift:
    """How a PRD differs from the one that a plan was made for."""

    added: set[str]
    moved: set[str]
    removed: set[str]


@dataclass(frozen=True)
class Guard:
    """What an amendment may not do to the slices that are already filed."""

    locked: Collection[str] = field(default_factory=tuple)
    """The keys of the slices that are closed, which stay as they are."""
    unaffected: Collection[str] = field(default_factory=tuple)
    """The keys of the slices that the PRD's edit did not reach, which are neither removed nor merely reworded."""

    def allows(self, old: Slice, new: Slice | None) -> bool:
        """Return whether an amendment may replace the `old` slice with `new`, or remove it if `new` is None."""
        if old.key in self.locked:
            return False
        if old.key not in self.unaffected:
            return True
        return new is not None and any(
            set(getattr(old, part)) != set(getattr(new, part)) for part in ("passages", "non_goals", "blocked_by")
        )


def drift(plan: Plan, prd: Prd) -> Drift:
    """Return the passages that were added to the PRD, moved or removed since the plan was made."""
    before, after = ({id_: place for place, ids in side.places.items() for id_ in ids} for side in (plan, prd))
    accounted = plan.built | plan.aside()
    return Drift(
        added=after.keys() - accounted,
        moved={id_ for id_ in after.keys() & accounted if before.get(id_, after[id_]) != after[id_]},
        removed=(before.keys() or accounted) - after.keys(),
    )


def rebase(plan: Plan, prd: Prd, locked: Collection[str]) -> Plan:
    """Return the plan for this version of the PRD, without the passages that are gone. Locked slices keep theirs."""

    def kept(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(id_ for id_ in ids if id_ in prd.passages)

    slices = (
        s if s.key in locked else s.but(passages=kept(s.passages), non_goals=kept(s.non_goals)) for s in plan.slices
    )
    groups = (group.but(passages=kept(group.passages)) for group in plan.set_aside)
    return plan.but(
        source=prd.source,
        digest=prd.digest,
        places=prd.places,
        slices=tuple(slices),
        set_aside=tuple(group for group in groups if group.passages),
    )


def amend(plan: Plan, amendment: Amendment, prd: Prd, guard: Guard) -> Plan:
    """Return the plan with an amendment applied, as far as the guard allows.

    A slice replaces the one with its key, and the latest word on a passage stands.
    """
    slices = plan.by_key
    for key in amendment.remove_slices:
        if key in slices and guard.allows(slices[key], None):
            del slices[key]
    written: dict[str, Slice] = {}
    for proposed in map(_tidy, amendment.slices):
        key = proposed.key or "slice"
        while key in written:  # two slices under one key are still two slices
            key += "-2"
        if key not in slices or guard.allows(slices[key], proposed):
            written[key] = proposed.but(key=key)
    slices |= written

    now_built = {id_ for slice_ in written.values() for id_ in slice_.passages}
    # An invented id stays only until the next amendment, so that leaving it out repairs it.
    placed = now_built | (plan.aside() - prd.passages.keys())
    groups = [*_without(plan.set_aside, placed | _ids(amendment.set_aside)), *_once_each(amendment.set_aside)]
    checks = tuple(filter(None, amendment.qa_checks)) or plan.qa_checks
    return plan.but(slices=tuple(slices.values()), set_aside=tuple(groups), qa_checks=checks)


def _tidy(slice_: Slice) -> Slice:
    """Return the slice with its title on one line, and with no blanks or repeats in its lists.

    A slice that names a decision becomes HITL, whatever it calls itself: in doubt, it waits for a person.
    """
    lists = {part: tuple(dict.fromkeys(filter(None, value))) for part, value in slice_ if isinstance(value, tuple)}
    return slice_.but(title=" ".join(slice_.title.split()), kind="hitl" if slice_.decision else slice_.kind, **lists)


def _ids(groups: Collection[SetAside]) -> set[str]:
    return {id_ for group in groups for id_ in group.passages}


def _without(groups: Collection[SetAside], ids: Collection[str]) -> list[SetAside]:
    rest = (group.but(passages=tuple(i for i in dict.fromkeys(group.passages) if i not in ids)) for group in groups)
    return [group for group in rest if group.passages]


def _once_each(groups: Collection[SetAside]) -> list[SetAside]:
    kept: list[SetAside] = []
    seen: set[str] = set()
    for group in groups:
        kept += _without([group], seen)
        seen.update(group.passages)
    return kept
