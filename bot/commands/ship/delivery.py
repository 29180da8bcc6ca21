"""Work becomes a commit and a pull request. Work that failed is kept on its branch, for a person."""

from dataclasses import replace
from typing import Any

from bot.command import Context, Invocation, Result
from bot.commands.ship import rules
from bot.commands.ship.records import Assignment, Work
from bot.domain import HITL
from bot.follow_ups import NextSlice
from bot.proposing import NewCommit, OpenedPull, open_pull_request, push
from bot.text.markers import PullMarker
from bot.text.safe import defuse_plain
from bot.text.templates import reply

_SUBJECT_CHARACTERS = 72


async def deliver(ctx: Context, assignment: Assignment, work: Work, *, no_sandbox: bool = False) -> Result:
    """Commit the work, propose it if it is done, and return the reply."""
    edits = [edit for edit in work.edits if not rules.is_protected(edit.path)]
    subject = defuse_plain(" ".join((work.title or "Unfinished work").split()))[:_SUBJECT_CHARACTERS]
    reason = defuse_plain(work.why) if work.exit == "done" else "This has not passed the definition of done."
    commit = NewCommit(assignment.branch, assignment.start, edits, subject, reason)
    # A revision that failed stays off its pull request, or the next one would inherit its faults as given.
    is_withheld = assignment.pull is not None and work.exit != "done"
    branch, opened = commit.branch, None
    if ctx.repo:
        branch, opened = await _publish(ctx, assignment, work, commit, is_withheld=is_withheld)
    elif edits and ctx.checkout:
        branch = await ctx.checkout.branch_off(branch, assignment.start, edits, commit.message)
    pull = opened.pull if opened else None
    is_displaced = bool(ctx.repo) and branch != assignment.branch and not is_withheld
    facts: dict[str, Any] = {"work": work, "assignment": assignment, "branch": branch, "is_displaced": is_displaced}
    is_done = work.exit == "done" and not is_displaced
    stop = _loops_end(assignment, work)
    relabels = work.exit != "done" and not stop and assignment.issue is not None
    if relabels and assignment.issue:
        await ctx.step(ctx.github.issues.add_label, assignment.issue, HITL)
        await ctx.step(ctx.github.issues.remove_label, assignment.issue, "afk")

    home = (await ctx.step(ctx.repo.info)).url if ctx.repo and not pull else ""
    number = pull.number if pull else assignment.pull
    data = work.model_dump(mode="json", exclude={"edits"}) | {"files": [edit.path for edit in edits]}
    return Result(
        reply(__package__, "result", pull=pull, home=home, relabelled=relabels, kept=bool(edits), **facts),
        data | {"branch": branch if edits or is_done else None, "pull": number},
        summary=reply(__package__, "summary", work=work),
        ok=is_done,
        follow_ups=(
            *(ctx.check_of(number) if number and (edits or pull) else ()),
            *tell_loop(ctx, assignment.loop, stop, no_sandbox, is_built=is_done and not pull),
        ),
    )


def _loops_end(assignment: Assignment, work: Work) -> str:
    """Return why the loop must stop after this work, or "" if it may go on.

    It stops on an exit that is no fault of this issue's, and that the next one would meet too.
    """
    if work.exit == "budget" and assignment.has_loops_last_dollars:
        return "It has reached its cost cap, set by `ship.loop_cost_usd`."
    return work.detail if work.exit in ("model", "error") else ""


async def _publish(
    ctx: Context, assignment: Assignment, work: Work, commit: NewCommit, *, is_withheld: bool
) -> tuple[str, OpenedPull | None]:
    """Return the branch that has the work, with any new pull request. It is a spare one if the work's own is taken."""
    if work.exit == "done" and not assignment.pull:
        description = reply(__package__, "pull", work=work, assignment=assignment, branch=commit.branch)
        marker = PullMarker(asked_by=assignment.by)
        if opened := await open_pull_request(ctx, commit, base=assignment.base, description=description, marker=marker):
            return commit.branch, opened
    elif not commit.edits or (not is_withheld and await push(ctx, commit)):
        return commit.branch, None
    spare = replace(commit, branch=f"{commit.branch}-aside-{ctx.invocation.run_id}")
    await push(ctx, spare)
    return spare.branch, None


def tell_loop(
    ctx: Context, loop: int | None, stop: str, no_sandbox: bool = False, *, is_built: bool = False
) -> tuple[Invocation, ...]:
    """Return the follow-up that tells the loop on PRD `loop` how this slice ended, or none if there is no loop."""
    cost = ctx.agents.budget.spend.cost_usd
    finished = NextSlice(issue=ctx.invocation.issue, cost_usd=cost, stop=stop, no_sandbox=no_sandbox, is_built=is_built)
    return (ctx.invocation.follow_up(finished, loop),) if loop else ()
