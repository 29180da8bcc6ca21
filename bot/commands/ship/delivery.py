"""Work becomes a commit and a pull request. Work that failed is kept on its branch, for a person."""

from typing import Any

from bot.command import Context, Invocation, Result
from bot.commands.ship import Finished, rules
from bot.commands.ship.records import Assignment, Work
from bot.domain import HITL, Edit, Value
from bot.text.markers import PullMarker
from bot.text.safe import defuse_plain
from bot.text.split import split
from bot.text.templates import reply

_SUBJECT_CHARACTERS = 72


async def deliver(ctx: Context, assignment: Assignment, work: Work, *, no_sandbox: bool = False) -> Result:
    edits = [edit for edit in work.edits if not rules.is_protected(edit.path)]
    subject = defuse_plain(" ".join((work.title or "Unfinished work").split()))[:_SUBJECT_CHARACTERS]
    reason = defuse_plain(work.why) if work.exit == "done" else "This has not passed the definition of done."
    message, branch, pull = f"{subject}\n\n{reason}", assignment.branch, None
    # A revision that failed stays off its pull request, or the next one would inherit its faults as given.
    is_withheld = assignment.pull is not None and work.exit != "done"
    if edits and ctx.repo:
        aside = f"{branch}-aside-{ctx.invocation.run_id}"
        branch = await _push(ctx, [aside] if is_withheld else [branch, aside], assignment.start, edits, message)
    elif edits and ctx.checkout:
        branch = await ctx.checkout.branch_off(branch, assignment.start, edits, message)
    is_displaced = bool(ctx.repo) and branch != assignment.branch and not is_withheld
    facts: dict[str, Any] = {"work": work, "assignment": assignment, "branch": branch, "is_displaced": is_displaced}
    is_done = work.exit == "done" and not is_displaced
    if is_done and ctx.repo and not assignment.pull:
        body = f"{PullMarker(asked_by=assignment.by)}\n{split(reply(__package__, 'pull', **facts), 60_000)[0]}"
        pull = await ctx.step(ctx.repo.proposals.open, branch, assignment.base, subject, body)
    stop = _loops_end(assignment, work)
    relabels = work.exit != "done" and not stop and assignment.issue is not None
    if relabels and assignment.issue:
        await ctx.step(ctx.github.issues.add_label, assignment.issue, HITL)
        await ctx.step(ctx.github.issues.remove_label, assignment.issue, "afk")

    home = (await ctx.step(ctx.repo.home)).url if ctx.repo and not pull else ""
    number = pull.number if pull else assignment.pull
    data = work.model_dump(mode="json", exclude={"edits"}) | {"files": [edit.path for edit in edits]}
    return Result(
        reply(__package__, "result", pull=pull, home=home, relabelled=relabels, kept=bool(edits), **facts),
        data | {"branch": branch if edits or is_done else None, "pull": number},
        summary=reply(__package__, "summary", work=work),
        ok=is_done,
        follow_ups=(
            *_check(ctx, number if edits or pull else None),
            *tell_loop(ctx, assignment.loop, stop, no_sandbox, is_built=is_done and not pull),
        ),
    )


def _loops_end(assignment: Assignment, work: Work) -> str:
    """An exit that is no fault of this issue's, and that the next one would meet too."""
    if work.exit == "budget" and assignment.has_loops_last_dollars:
        return "It has reached its cost cap, set by `ship.loop_cost_usd`."
    return work.detail if work.exit in ("model", "error") else ""


async def _push(ctx: Context, branches: list[str], start: str, edits: list[Edit], message: str) -> str:
    """To the first of them that nobody has pushed to meanwhile."""
    for branch in branches:
        if await ctx.step(ctx.github.proposals.commit, branch, start, edits, message):
            break
    return branch


def _check(ctx: Context, pull: int | None) -> tuple[Invocation, ...]:
    """What a workflow's own token does starts no workflow, so nothing else would bring the check."""
    in_actions = not ctx.is_app and ctx.checkout is None
    return (ctx.invocation.then("check-pull", pull, Value()),) if pull and in_actions else ()


def tell_loop(
    ctx: Context, loop: int | None, stop: str, no_sandbox: bool = False, *, is_built: bool = False
) -> tuple[Invocation, ...]:
    cost = ctx.agents.budget.spend.cost_usd
    finished = Finished(issue=ctx.invocation.issue, cost_usd=cost, stop=stop, no_sandbox=no_sandbox, is_built=is_built)
    return (ctx.invocation.then("ship-next", loop, finished),) if loop else ()
