"""Approvals and sign-offs, which outlive a rebase that leaves the diff the same."""

from collections.abc import Sequence

from bot.command import Context
from bot.commands.done.people import People
from bot.commands.done.posting import CheckPoster
from bot.commands.done.rules import approval
from bot.commands.done.snapshot import Consent
from bot.commands.done.state import CheckMarker
from bot.domain import Change
from bot.errors import GitError, GitHubError, TooLarge
from bot.services.processes.changes import apply_to_all

_EARLIER_COMMITS = 5


async def of_head(
    ctx: Context, post: CheckPoster, people: People, fork: str, changes: Sequence[Change]
) -> list[Consent]:
    """Return the approvals and sign-offs that cover the head: its own, or else one of a commit with the same diff.

    The head's diff is noted in the check's state, as the commit may be out of reach once it is pushed over.
    """
    given = [*await people.approvals(), *await people.sign_offs()]
    diff = await _diff_id(ctx, post, fork, post.head, changes) if changes else ""
    post.state = post.state.but(diff=diff)
    if (own := [consent for consent in given if consent.covers == post.head]) or not diff:
        return own
    by_commit = {consent.covers: consent for consent in given if consent.covers}
    for commit in list(by_commit)[::-1][:_EARLIER_COMMITS]:
        if await _earlier_diff_id(ctx, post, commit) == diff:
            return [by_commit[commit].but(covers=post.head, given_on=commit)]
    return []


async def _earlier_diff_id(ctx: Context, post: CheckPoster, commit: str) -> str:
    """Return the id of an earlier head's diff, from its check or else from git. Return "" if neither has it."""
    try:
        runs = await ctx.step(ctx.github.checks.own, commit)
        states = (CheckMarker.read(run.text) for run in runs if run.key.pull == post.pull.number)
        if noted := next((state.diff for state in states if state and state.diff), ""):
            return noted
        fork = (await ctx.github.commits.compare(post.pull.base, commit)).fork
        return await _diff_id(ctx, post, fork, commit, await ctx.github.reader.changes(fork, commit))
    except (GitError, GitHubError, TooLarge):
        return ""


async def _diff_id(ctx: Context, post: CheckPoster, fork: str, head: str, changes: Sequence[Change]) -> str:
    before = await ctx.github.reader.files(fork, [change.old_path for change in changes])
    after = await ctx.github.reader.files(head, [change.path for change in changes])
    sides = [{path: tuple(entry) for path, entry in tree.items()} for tree in (before, after)]
    return await apply_to_all(approval.exact_diff_id, changes, *sides, author=post.pull.author)
