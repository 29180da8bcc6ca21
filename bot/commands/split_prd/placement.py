"""The milestone, assignees and labels of a backlog's issues, from flags, the PRD's issue and the config."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

from bot.command import Context
from bot.commands.split_prd.plan import PlacementFlags
from bot.config.placement import NONE, checked_labels, checked_logins
from bot.domain import Issue, Milestone, Value
from bot.errors import UsageError
from bot.text.markers import IssueMarker
from bot.text.templates import reply

_UNREAD_FLAG = re.compile(r"\S+ +(?:--|[—–])(milestone|assignee|label)\b", re.IGNORECASE)
_MOST_NAMED = 10


class Placement(Value):
    """What a new issue gets, with the flags that it came from. GitHub has confirmed each name."""

    flags: PlacementFlags = PlacementFlags()
    milestone: Milestone | None = None
    assignees: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    new_labels: tuple[str, ...] = ()
    """Those of `labels` that the repository lacks. GitHub creates a label when it is first used."""

    @property
    def fields(self) -> dict[str, Any]:
        """The milestone and the assignees as GitHub takes them for a new issue, without what is not set."""
        fields = {"milestone": self.milestone and self.milestone.number, "assignees": list(self.assignees)}
        return {name: value for name, value in fields.items() if value}

    @property
    def note(self) -> str:
        """A sentence for the reply on what new issues get, or "" if they get nothing."""
        return reply(__package__, "placement", placement=self)

    def recorded_in(self, marker: IssueMarker) -> IssueMarker:
        """Return a new issue's marker with a record of what Wardmote puts on it, to tell that from people's work."""
        labels = tuple(label.lower() for label in self.labels)
        return marker.but(assignees=self.assignees, labels=labels, milestone=self.milestone and self.milestone.number)


def check_all_read(text: str) -> None:
    """Raise UsageError if one of these flags was left in a command's text, after a path or a verb."""
    if unread := _UNREAD_FLAG.match(text):
        flag = f"--{unread[1].lower()}"
        raise UsageError(
            f'`{flag}` goes first or last on the line. Put a name with spaces in quotes: `{flag} "two words"`.'
        )


async def read_flags(
    ctx: Context, earlier: PlacementFlags, milestone: str | None, assignees: Sequence[str], labels: Sequence[str]
) -> PlacementFlags:
    """Return the flags of `earlier` runs, with each that was typed now in place of its namesake."""
    flags = earlier
    if milestone is not None:
        flags = flags.but(milestone="" if milestone.strip().lower() == NONE else milestone.strip())
    if assignees:
        flags = flags.but(assignees=await _named(ctx, _checked("--assignee", checked_logins, assignees)))
    if labels:
        flags = flags.but(labels=tuple(_checked("--label", checked_labels, labels)))
    return flags


async def resolve(ctx: Context, flags: PlacementFlags, parent: Issue | None) -> Placement:
    """Return what new issues get, or raise UsageError for a name that GitHub would refuse.

    With no flag and no config, this makes no request.
    """
    if ctx.repo is None:
        if flags != PlacementFlags():
            raise UsageError("`--milestone`, `--assignee` and `--label` are for filing. Add `--repo OWNER/NAME`.")
        return Placement()
    labels, new_labels = await _labels(ctx, flags)
    return Placement(
        flags=flags,
        milestone=await _milestone(ctx, flags, parent),
        assignees=await _assignees(ctx, flags),
        labels=labels,
        new_labels=new_labels,
    )


async def move(ctx: Context, issue: Issue, old: IssueMarker, placement: Placement) -> Issue | None:
    """Bring an open issue, whose marker is `old`, in line with the typed flags. Return it, or None if it already was.

    Only what Wardmote itself put there is replaced, and what a person has taken off is not put back.
    """
    flags, wanted, marker = placement.flags, placement.recorded_in(old), old
    fields: dict[str, Any] = {}
    is_own_milestone = (issue.milestone and issue.milestone.number) == old.milestone
    if flags.milestone is not None and wanted.milestone != old.milestone and is_own_milestone:
        marker, fields["milestone"] = marker.but(milestone=wanted.milestone), wanted.milestone
    if flags.assignees is not None and not old.is_taken(issue) and _differ(old.assignees, wanted.assignees):
        marker = marker.but(assignees=wanted.assignees)
        fields["assignees"] = _replaced(issue.assignees, old.assignees, placement.assignees)
    if flags.labels is not None and _differ(old.labels, wanted.labels):
        peoples = set(issue.labels) - set(old.labels)
        marker = marker.but(labels=tuple(label for label in wanted.labels if label not in peoples))
        fields["labels"] = _replaced(issue.labels, old.labels, placement.labels)
    if marker == old or not issue.is_open:
        return None
    return await ctx.step(ctx.github.issues.update, issue, fields | {"body": marker.on(issue.body)})


def _differ(old: Sequence[str], new: Sequence[str]) -> bool:
    return {name.lower() for name in old} != {name.lower() for name in new}


def _replaced(present: Sequence[str], old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Return the `present` names, less those that only `old` has, and with those that only `new` has."""
    was, now, has = ({name.lower() for name in names} for names in (old, new, present))
    kept = [name for name in present if name.lower() not in was - now]
    return kept + [name for name in new if name.lower() not in was | has]


def _checked(flag: str, check: Callable[[Sequence[str]], list[str]], typed: Sequence[str]) -> list[str]:
    try:
        return check(typed)
    except ValueError as error:
        raise UsageError(f"`{flag}` {error}.") from None


async def _named(ctx: Context, logins: Sequence[str]) -> tuple[str, ...]:
    """Return the logins, each once, with that of whoever typed the command in place of `@me`."""
    if "@me" in logins:
        me = ctx.invocation.actor or await ctx.step(ctx.github.login)
        logins = [me if login == "@me" else login for login in logins]
    return tuple({login.lower(): login for login in logins}.values())


async def _milestone(ctx: Context, flags: PlacementFlags, parent: Issue | None) -> Milestone | None:
    """Return the flag's milestone, or else the PRD's own if that is open, or else the config's."""
    if flags.milestone is None and parent and parent.milestone and parent.milestone.is_open:
        return parent.milestone
    title = ctx.config.split.milestone if flags.milestone is None else flags.milestone
    if not title:
        return None
    known = await ctx.step(ctx.github.issues.milestones)
    matches = [m for m in known if m.title == title] or [m for m in known if m.title.lower() == title.lower()]
    if matches and matches[0].is_open:
        return matches[0]
    problem = f"The milestone `{title}` is closed." if matches else f"There is no milestone `{title}`."
    open_ = [milestone.title for milestone in known if milestone.is_open]
    if near := _meant(title, open_):
        hint = f'Did you mean `--milestone "{near}"`?'
    elif open_:
        listed = ", ".join(f"`{name}`" for name in open_[:_MOST_NAMED])
        hint = f"Open are {listed}{' and more' if open_[_MOST_NAMED:] else ''}."
    else:
        hint = "The repository has no open milestone."
    raise UsageError(f"{problem} {hint} {_way_out('milestone', 'milestone', is_typed=flags.milestone is not None)}")


async def _assignees(ctx: Context, flags: PlacementFlags) -> tuple[str, ...]:
    logins = await _named(ctx, ctx.config.split.assignees) if flags.assignees is None else flags.assignees
    if refused := [login for login in logins if not await ctx.step(ctx.github.issues.can_be_assigned, login)]:
        names = ", ".join(f"`{login}`" for login in refused)
        way_out = _way_out("assignee", "assignees", is_typed=flags.assignees is not None)
        raise UsageError(f"{names} cannot be assigned here. Check the spelling, and their access. {way_out}")
    return logins


async def _labels(ctx: Context, flags: PlacementFlags) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the config's labels and the flag's, as the repository spells them, and those of them that it lacks."""
    asked = [] if flags.labels == () else [*ctx.config.split.labels, *(flags.labels or ())]
    if not asked:
        return (), ()
    known = {name.lower(): name for name in await ctx.step(ctx.github.issues.label_names)}
    labels = tuple({name.lower(): known.get(name.lower(), name) for name in asked}.values())
    new = tuple(name for name in labels if name.lower() not in known)
    for name in new:
        if name in (flags.labels or ()) and (whole := _continued(name, list(known.values()))):
            raise UsageError(
                f'There is no label `{name}`. Did you mean `--label "{whole}"`? If not, create `{name}` first.'
            )
    return labels, new


def _continued(typed: str, known: Sequence[str]) -> str | None:
    """Return a known name that starts with these words, as the rest of one is lost if it is typed without quotes."""
    return next((name for name in known if name.lower().startswith(f"{typed.lower()} ")), None)


def _meant(typed: str, known: Sequence[str]) -> str | None:
    return _continued(typed, known) or next(iter(get_close_matches(typed, known, n=1)), None)


def _way_out(flag: str, key: str, *, is_typed: bool) -> str:
    origin = "" if is_typed else f"The name is from `split.{key}` in the config. "
    return f"{origin}To do without, add `--{flag} {NONE}`."
