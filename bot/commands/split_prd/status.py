"""`/status`: where each slice stands, and what waits for a person."""

from typing import Literal

from bot.command import Context, Result
from bot.commands.split_prd import render, rules
from bot.commands.split_prd.backlog import Backlog, Filed, gather
from bot.commands.split_prd.store import vouched
from bot.domain import HITL
from bot.errors import UsageError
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


async def status(ctx: Context) -> Result:
    """Report where each of a PRD's issues stands, with a graph of what blocks what."""
    if ctx.thread is None:
        raise UsageError("Say which PRD, with `--repo OWNER/NAME --issue N`.")
    backlog = gather(await vouched(ctx, ctx.thread.issue.number))
    if not backlog:
        raise UsageError("This issue has no slices. `/status` works on a PRD, after `/split-prd`.")
    url, numbers = ctx.thread.issue.url.rsplit("/", 2)[0], [filed.issue.number for filed in backlog]
    pulls = await ctx.step(ctx.github.relations.closing_pulls, url, numbers)
    standings = {filed.issue.number: _standing(filed, backlog, pulls) for filed in backlog}
    text = render.reply("status", backlog=backlog, standings=standings, pulls=pulls, graph=_graph(backlog, standings))
    rows = [{"issue": number, "state": standing, "pull": pulls.get(number)} for number, standing in standings.items()]
    return Result(text, {"issues": rows})


def _standing(filed: Filed, backlog: Backlog, pulls: dict[int, int]) -> SliceStanding:
    issue = filed.issue
    holds: dict[SliceStanding, bool] = {
        "dropped": not issue.is_open and issue.not_planned,
        "done": not issue.is_open,
        "review": issue.number in pulls,
        "blocked": not backlog.is_ready(filed.state),
        "person": HITL in issue.labels,
        "ready": True,
    }
    return next(standing for standing in holds if holds[standing])


def _graph(backlog: Backlog, standings: dict[int, SliceStanding]) -> Trusted:
    ordered = rules.in_order(backlog.plan)
    nodes = {f"s{position}": backlog.numbers[slice_.key] for position, slice_ in enumerate(ordered, 1)}
    nodes |= {"qa": backlog.qa.issue.number} if backlog.qa else {}
    lines = [render.graph(ordered, render.names(backlog), rules.last_slices(backlog.plan))]
    lines += [f"  style {node} fill:{_COLOURS[standings[number]]},color:#fff" for node, number in nodes.items()]
    return Trusted("\n".join(lines))
