"""`/status`: where each slice stands, who has it, and what waits for a person."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from bot.command import Context, Result
from bot.commands.split_prd import offers, render, rules, source
from bot.commands.split_prd.backlog import Backlog, Filed
from bot.commands.split_prd.deciding import record
from bot.commands.split_prd.plan import Plan, drift
from bot.commands.split_prd.store import BacklogStore
from bot.domain import AFK, HITL, Thread
from bot.errors import Cancelled, UsageError, WardmoteError
from bot.services.github.relations import ClosingPull
from bot.text.markers import IssueMarker
from bot.text.templates import Trusted

SliceStanding = Literal["done", "dropped", "review", "blocked", "person", "ready"]

_COLOURS: dict[SliceStanding, str] = {
    "done": "#8250df",
    "dropped": "#8c959f",
    "review": "#0969da",
    "blocked": "#57606a",
    "person": "#9a6700",
    "ready": "#1a7f37",
}


@dataclass(frozen=True)
class _Row:
    """One issue of the backlog, with its pull requests."""

    filed: Filed
    pulls: list[ClosingPull]
    waits_for: list[int]
    """The open slices that block it."""

    @property
    def number(self) -> int:
        return self.filed.issue.number

    @property
    def pull(self) -> ClosingPull | None:
        """The newest of its pull requests that is open."""
        return next((pull for pull in reversed(self.pulls) if pull.state != "merged"), None)

    @property
    def offer_url(self) -> str | None:
        """The address of the comment with the change or the notice that waits, if one does."""
        return self.filed.offers[-1].comment.url if self.filed.offer else None

    @property
    def is_taken(self) -> bool:
        return self.filed.marker.is_taken(self.filed.issue)

    @property
    def is_held(self) -> bool:
        """Whether `/decide` has taken `afk` off, as the criteria do not yet follow the decision."""
        issue = self.filed.issue
        return not {AFK, HITL} & set(issue.labels) and record.has_decisions(issue.body)

    @property
    def is_for_the_loop(self) -> bool:
        """Whether it can be left to `/ship all` as it is."""
        return self.standing == "ready" and AFK in self.filed.issue.labels and not (self.is_taken or self.filed.offer)

    @property
    def standing(self) -> SliceStanding:
        issue = self.filed.issue
        if not issue.is_open:
            return "dropped" if issue.not_planned else "done"
        if self.pull:
            return "review"
        if self.waits_for:
            return "blocked"
        return "person" if HITL in issue.labels or self.is_held else "ready"

    @property
    def data(self) -> dict[str, Any]:
        issue = self.filed.issue
        return {
            "issue": self.number,
            "state": self.standing,
            "pull": self.pull and self.pull.number,
            "title": issue.title,
            "assignees": list(issue.assignees),
            "pulls": [pull.model_dump() for pull in self.pulls],
            "blocked_by": self.waits_for,
            "offer": self.offer_url,
        }


@dataclass(frozen=True)
class _PrdChange:
    """How the PRD differs from the one that was split."""

    is_changed: bool | None = False
    """None if that cannot be told."""
    unread: str = ""
    """The reason why the PRD could not be read."""
    added: int = 0
    removed: int = 0
    moved: int = 0
    reaches: tuple[int, ...] = ()
    """The issues of the slices that build a passage which is gone or has moved."""
    is_planned: bool = False
    """Whether the plan that waits was made for the PRD as it is now."""


async def status(ctx: Context) -> Result:
    """Report where each of a PRD's issues stands, with a graph of what blocks what. It works on any of those issues."""
    if ctx.thread is None:
        raise UsageError("Say which PRD, with `--repo OWNER/NAME --issue N`.")
    store = await _store(ctx, ctx.thread)
    backlog, parent, pending = store.backlog, store.parent, store.pending
    if not backlog:
        raise UsageError(render.reply("no_status", pending=pending))
    url, numbers = parent.url.rsplit("/", 2)[0], [filed.issue.number for filed in backlog]
    pulls = await ctx.step(ctx.github.relations.pulls_of, url, numbers)
    await _read_offers(ctx, backlog)
    rows = [_Row(filed, pulls[filed.issue.number], _blockers(filed, backlog)) for filed in backlog]
    change = await _prd_change(store)
    text = render.reply(
        "status",
        rows=rows,
        change=change,
        pending=pending,
        parent=parent.number,
        here=ctx.thread.issue.number,
        graph=_graph(backlog, {row.number: row.standing for row in rows}),
    )
    data = {"prd": parent.number, "prd_changed": change.is_changed, "plan": pending and pending.status}
    return Result(text, {"issues": [row.data for row in rows], **data})


async def _store(ctx: Context, thread: Thread) -> BacklogStore:
    """Return the backlog that an issue is part of or, if it is no slice or has been split in turn, its own."""
    issue, marker = thread.issue, IssueMarker.read(thread.issue.body)
    if not (marker and 0 < marker.parent < issue.number and await ctx.step(ctx.github.vouches, issue.author)):
        return await BacklogStore.open(ctx, thread)
    if issue.children and (own := await BacklogStore.open(ctx, thread)).backlog:
        return own
    prd = await ctx.step(ctx.github.thread, marker.parent)
    return await BacklogStore.open(replace(ctx, thread=prd), prd)


async def _read_offers(ctx: Context, backlog: Backlog) -> None:
    """Read the offers of the open slices, all in one request."""
    commented = {key: filed for key, filed in backlog.slices.items() if filed.issue.is_open and filed.issue.comments}
    comments = await ctx.step(ctx.github.comments.on_each, [filed.issue.number for filed in commented.values()])
    for key, filed in commented.items():
        backlog.slices[key] = await offers.load(ctx, filed, comments[filed.issue.number])


def _blockers(filed: Filed, backlog: Backlog) -> list[int]:
    return backlog.open_blockers(filed.planned_state) if filed.issue.is_open and not filed.is_unneeded else []


async def _prd_change(store: BacklogStore) -> _PrdChange:
    plan = store.backlog.plan
    if not plan.digest:  # the QA issue holds it, and is filed last
        return _PrdChange(is_changed=None)
    try:
        prd = await source.load(store.ctx, plan.source, store.parent, known=plan.accounted)
    except Cancelled:
        raise
    except WardmoteError as error:
        reason = re.split(r"(?<=\.) (?=[A-Z])", str(error))[0]  # the rest is advice for `/split-prd`
        return _PrdChange(is_changed=None, unread=reason)
    if prd.digest == plan.digest:
        return _PrdChange()
    changes, numbers = drift(plan, prd), store.backlog.numbers
    reached = changes.removed | changes.moved
    return _PrdChange(
        is_changed=True,
        added=len(changes.added),
        removed=len(changes.removed),
        moved=len(changes.moved),
        reaches=tuple(numbers[slice_.key] for slice_ in plan.slices if reached.intersection(slice_.passages)),
        is_planned=store.pending is not None and store.pending.plan.digest == prd.digest,
    )


def _graph(backlog: Backlog, standings: dict[int, SliceStanding]) -> Trusted:
    slices = (filed.planned or filed.state.slice for filed in backlog.slices.values())
    plan = Plan(slices=tuple(filter(None, slices)))
    ordered = rules.in_order(plan)
    nodes = {f"s{position}": backlog.numbers[slice_.key] for position, slice_ in enumerate(ordered, 1)}
    nodes |= {"qa": backlog.qa.issue.number} if backlog.qa else {}
    lines = [render.graph(ordered, render.names(backlog), rules.last_slices(plan))]
    lines += [f"  style {node} fill:{_COLOURS[standings[number]]},color:#fff" for node, number in nodes.items()]
    return Trusted("\n".join(lines))
