"""Whether there is work that an agent may take, and on which branch."""

import re

from bot import config
from bot.analysis import projects
from bot.command import Context
from bot.commands.ship import Arguments
from bot.commands.ship.records import Assignment
from bot.domain import HITL, Issue
from bot.errors import SettingsError, UsageError
from bot.services.durable.steps import step_named
from bot.text.markers import IssueMarker
from bot.text.secrets import redact
from bot.text.templates import reply

BRANCH = re.compile(r"wardmote/(?:issue-(\d+)(?:-\d+)?|task-[\w-]+)")
_MOST_BRANCHES = 20


async def assign(ctx: Context, arguments: Arguments) -> Assignment:
    """Return the assignment for an issue, a revision or a task, or raise if an agent may not take it."""
    said = redact(arguments.what.strip())
    if ctx.thread is None:
        assignment = await _for_task(ctx, said)
    elif ctx.thread.issue.is_pull_request:
        assignment = await _for_revision(ctx, ctx.thread.issue.number)
    else:
        await _check_ready(ctx, ctx.thread.issue, said)
        assignment = await _for_issue(ctx, ctx.thread.issue.number)
    await _check_test_command(ctx, assignment.start)
    by = ctx.invocation.actor or (await ctx.step(ctx.repo.login) if ctx.repo else "")
    return assignment.but(said=said, by=by, loop=arguments.loop)


async def _check_ready(ctx: Context, issue: Issue, said: str) -> None:
    marker = IssueMarker.read(issue.body)
    if not issue.is_open:
        raise UsageError("This issue is closed.")
    if issue.children or "prd" in issue.labels:
        first = "" if issue.children else ", once `/split-prd` has filed them"
        raise UsageError(f"This is a PRD. `/ship all` works through its slices{first}.")
    if marker and marker.key.startswith("qa:"):
        raise UsageError("The final QA is for a person.")
    if blockers := await ctx.step(ctx.github.relations.open_blockers, issue.number):
        raise UsageError(f"This is blocked by {', '.join(f'#{number}' for number in blockers)}.")
    if marker and marker.parent and "ready" not in issue.labels:
        raise UsageError("This slice is blocked, as it has no label `ready`. If nothing blocks it, add that.")
    if HITL in issue.labels and not said:
        raise UsageError("This needs a person's decision. Give it with the command: `/ship DECISION`.")


async def _for_issue(ctx: Context, number: int) -> Assignment:
    """Return the assignment for an issue, unless a pull request is already open for it.

    An issue has one branch, and gets another only when it is reopened after a merge.
    """
    proposals = ctx.github.proposals
    for count in range(1, _MOST_BRANCHES):
        branch = f"wardmote/issue-{number}-{count}" if count > 1 else f"wardmote/issue-{number}"
        pulls = await ctx.step(proposals.of_branch, branch)
        if waiting := next((pull for pull in pulls if pull.is_open), None):
            raise UsageError(f"#{waiting.number} is open for this. To revise it, comment `/ship FEEDBACK` there.")
        if not any(pull.is_merged for pull in pulls):
            break
    return await _on_github(ctx, number, branch)


async def _on_github(ctx: Context, issue: int | None, branch: str) -> Assignment:
    base, newest = (await ctx.step(ctx.github.info)).branch, await ctx.step(ctx.github.commit)
    if newest is None:
        raise UsageError("The repository has no commit yet.")
    kept = await ctx.step(ctx.github.proposals.tip, branch)
    fork = await ctx.step(ctx.github.proposals.fork_point, base, kept) if kept else newest
    return Assignment(issue=issue, branch=branch, base=base, start=kept or newest, fork=fork)


async def _for_revision(ctx: Context, number: int) -> Assignment:
    pull = await ctx.step(ctx.github.pulls.get, number)
    ours = BRANCH.fullmatch(pull.branch) if pull and pull.is_open and not pull.is_fork else None
    if pull is None or ours is None:
        raise UsageError("On a pull request, `/ship` revises only an open one that it made itself.")
    fork = await ctx.step(ctx.github.proposals.fork_point, pull.base, pull.head)
    issue = int(ours[1]) if ours[1] else None
    return Assignment(issue=issue, pull=number, branch=pull.branch, base=pull.base, start=pull.head, fork=fork)


async def _for_task(ctx: Context, task: str) -> Assignment:
    if not task:
        raise UsageError('Say what to build: `wardmote ship ISSUE`, or `wardmote ship "TASK"`.')
    branch = "wardmote/task-" + ("-".join(re.findall(r"[a-z0-9]+", task.lower())[:6])[:50] or ctx.invocation.run_id)
    if ctx.repo:
        return await _on_github(ctx, None, f"{branch}-{ctx.invocation.run_id[:4]}")
    head = await ctx.checkout.commit() if ctx.checkout else None
    if ctx.checkout is None or head is None:
        raise UsageError("Run this in a git repository that has a commit.")
    if not await ctx.checkout.can_commit():
        raise SettingsError("Git does not know who you are. Set `user.name` and `user.email`.")
    return Assignment(issue=None, branch=branch, base="HEAD", start=head, fork=head)


async def _check_test_command(ctx: Context, commit: str) -> None:
    if ctx.config.verify.test:
        return

    @step_named("suggested")
    async def suggested() -> config.Verify:
        found: dict[str, bytes] = {}
        if ctx.repo:
            found = await ctx.repo.reader.read_all(commit, projects.FILES)
        elif ctx.checkout:
            found = {name: data for name in projects.FILES if (data := await ctx.checkout.file(name)) is not None}
        return projects.suggest({name: data.decode(errors="replace") for name, data in found.items()}.get)

    raise SettingsError(reply(__package__, "no_tests", verify=await ctx.step(suggested)))
