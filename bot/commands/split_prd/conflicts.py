"""Fits a plan to what people have done since it was made, so that none of it has to be thrown away."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bot.commands.split_prd.backlog import Backlog, Filed, follow_up_key
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.schemas import Slice

_PLACE = ("passages", "non_goals", "blocked_by")
_KIND = ("kind", "decision", "verify")


@dataclass(frozen=True)
class Conflict:
    """A slice that the plan would have changed, and that people closed or changed first."""

    kind: Literal["closed", "finished", "changed"]
    """Whether it was closed before a change, finished before it could be dropped, or changed in the slice itself."""
    issue: int
    follow_up: str = ""
    """The key of the slice that builds what a closed one lacks."""


def fit(plan: Plan, before: Sequence[Slice], backlog: Backlog) -> tuple[Plan, list[Conflict]]:
    """Return the plan as it can be filed now, and the conflicts that made it differ.

    `before` holds the backlog's slices as they were when the plan was made.
    """
    slices, conflicts = plan.by_key, []
    for base in before:
        filed, planned = backlog.slices.get(base.key), slices.get(base.key)
        if filed and filed.planned and planned and _was_reworded(base, filed.planned):
            slices[base.key] = _with_both(base, filed.planned, planned)
            if planned not in (base, slices[base.key]):
                conflicts.append(Conflict("changed", filed.issue.number))
    for filed in backlog.slices.values():
        if not filed.issue.is_open and (conflict := _keep_closed(filed, slices, backlog)):
            conflicts.append(conflict)
    return plan.but(slices=tuple(slices.values())), conflicts


def with_stale_passages(plan: Plan, prd: Prd, locked: Collection[str]) -> Plan:
    """Return the plan with `places` that show the planner each open slice which missed an earlier change of the PRD.

    A slice misses one if it is closed then, or its offer is deleted. Its old passages count as just removed. Those of
    the slices that wait for it count as moved, since one of them may be a follow-up that is no longer needed.
    """
    known = {id_ for ids in plan.places.values() for id_ in ids} | prd.passages.keys()
    open_ = [slice_ for slice_ in plan.slices if slice_.key not in locked]
    stale = {s.key: missed for s in open_ if (missed := {*s.passages, *s.non_goals} - known)}
    after = [s.passages for s in open_ if stale.keys() & set(s.blocked_by)]
    ids = tuple(sorted(set().union(*stale.values(), *after)))
    return plan.but(places=plan.places | {"stale": ids}) if ids and plan.places else plan


def lacks(filed: Filed, wanted: Slice) -> tuple[str, ...]:
    """Return the criteria that a closed slice leaves to build. What a person declined is not asked for again."""
    built = filed.state.slice or wanted
    if filed.issue.not_planned and set(wanted.passages) <= set(built.passages):
        return ()
    return tuple(criterion for criterion in wanted.criteria if criterion not in built.criteria)


def lacks_its_offer(filed: Filed) -> bool:
    """Return whether a slice was closed while an offer waited that leaves something to build."""
    return not filed.issue.is_open and filed.planned is not None and bool(lacks(filed, filed.planned))


def _was_reworded(base: Slice, now: Slice) -> bool:
    """Return whether a slice has other words for the same part of the plan, as a decision gives it."""
    return base != now and all(getattr(base, part) == getattr(now, part) for part in _PLACE)


def _with_both(base: Slice, now: Slice, planned: Slice) -> Slice:
    """Return the planned slice with the changes from `base` to `now`. Where both changed a text, the plan's stands."""
    changes: dict[str, Any] = {name: value for name, value in now if getattr(planned, name) == getattr(base, name)}
    kept = [criterion for criterion in planned.criteria if criterion in now.criteria or criterion not in base.criteria]
    added = [criterion for criterion in now.criteria if criterion not in base.criteria]
    changes["criteria"] = tuple(dict.fromkeys([*kept, *added])) or planned.criteria
    if now.kind != base.kind or planned.kind != base.kind:  # these three only make sense together
        leading = now if planned.decision == base.decision else planned
        changes |= {name: getattr(leading, name) for name in _KIND}
    return planned.but(**changes)


def _keep_closed(filed: Filed, slices: dict[str, Slice], backlog: Backlog) -> Conflict | None:
    """Put a closed slice back among `slices` in its own words, with a follow-up for what the plan would have added."""
    built, wanted, number = filed.state.slice, slices.get(filed.marker.key), filed.issue.number
    if built is None or wanted == built or (wanted is None and filed.issue.not_planned):
        return None
    if wanted is None:
        slices[built.key] = built
        return Conflict("finished", number)

    passages = tuple(id_ for id_ in wanted.passages if id_ not in built.passages)
    criteria = lacks(filed, wanted)
    if not criteria:
        slices[built.key] = built.but(passages=(*built.passages, *passages), blocked_by=wanted.blocked_by)
        return None if slices[built.key] == wanted else Conflict("closed", number)
    key = follow_up_key(built.key, {*slices, *backlog.slices})
    for other in list(slices.values()):
        known = backlog.slices.get(other.key)
        is_new_link = known is None or (known.issue.is_open and built.key not in known.state.blocked_by)
        if built.key in other.blocked_by and is_new_link:  # it may wait for just what has moved
            slices[other.key] = other.but(blocked_by=(*other.blocked_by, key))
    slices[built.key] = built.but(blocked_by=wanted.blocked_by)
    slices[key] = wanted.but(
        key=key,
        title=f"Follow-up to #{number}: {wanted.title}"[:200],
        passages=passages or wanted.passages,
        criteria=criteria,
        blocked_by=(built.key, *wanted.blocked_by),
    )
    return Conflict("closed", number, key)
