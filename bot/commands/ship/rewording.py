"""Whether an outsider has changed the task since a maintainer asked for it. No unasked revision may read that."""

from bot.command import Context
from bot.commands.ship import Arguments, names
from bot.domain import Issue, Pull
from bot.text.markers import IssueMarker, RunMarker


async def by_outsider(ctx: Context, pull: Pull) -> int | None:
    """Return the number of the pull request's issue, or of its PRD, if an outsider has edited that since `/ship`."""
    number = names.issue_of(pull.branch)
    issue = await ctx.step(ctx.github.issues.get, number) if number else None
    if issue is None:
        return None
    marker = IssueMarker.read(issue.body)
    prd = await ctx.step(ctx.github.issues.get, marker.parent) if marker and marker.parent else None
    for text in filter(None, [issue, prd]):
        if await ctx.step(ctx.github.vouches, text.author):  # only its author can edit one without write access
            continue
        history, asked = await ctx.step(ctx.github.history.of_issue, text.number), await _asked_at(ctx, issue, pull)
        edits = [(e.at, e.by) for e in history.revisions[1:]] + [(e.at, e.by) for e in history.renames]
        for editor in dict.fromkeys(by for at, by in edits if at >= asked):
            if not await ctx.step(ctx.github.vouches, editor):
                return text.number
    return None


async def _asked_at(ctx: Context, issue: Issue, pull: Pull) -> str:
    """Return when the run that opened the pull request began or, if no reply of Wardmote's tells, when that opened."""
    thread = await ctx.step(ctx.github.thread, issue.number)
    runs = ((comment.created_at, RunMarker.believed(comment, thread.bots)) for comment in thread.comments)
    began = (at for at, run in runs if run and run.command == Arguments.command and at <= pull.created_at)
    return max(began, default=pull.created_at)
