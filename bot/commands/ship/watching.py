"""What becomes of a pull request after `/ship` has opened it: revisions that nobody asked for, and its merge.

An event only says where to look. What is due follows from how things stand, so events may be repeated, late or lost.
"""

import re
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from bot.command import Context, Result
from bot.commands.ship import Arguments, branches, handoff, names, rewording, rules
from bot.commands.ship.occasions import Occasion
from bot.domain import Access, Comment, Pull, Thread
from bot.errors import UsageError
from bot.follow_ups import NextSlice, SliceChanged
from bot.services.github.pulls import ChangeRequest
from bot.text.markers import IssueMarker, RunMarker
from bot.text.templates import reply

_REVISION_KEY = re.compile(r"revise-([0-9a-f]{12})-(\d+)-\w+/ship")
_STOPPED_KEY = "revisions/ship-watch"
_REWORDED_KEY = "reworded/ship-watch"
_MOST_REVIEWERS = 20


class _Past(NamedTuple):
    """What the run markers on a pull request say of `/ship`'s earlier runs there."""

    revisions: list[tuple[str, int]]
    """The start of the head's id and the review's id, or 0, for each unasked revision."""
    last_began: str
    """When the latest run began that has read the reviews."""


async def watch(ctx: Context, branch: str) -> Result:
    """Ask for a revision of the pull request if one is due, or close its slice if it was merged."""
    sender = ctx.invocation.sender
    if sender and not await ctx.step(ctx.github.vouches, sender):
        return Result("")
    pull = await _pull(ctx, branch)
    asker = await branches.asker_of(ctx, pull) if pull else None
    if pull is None or asker is None:
        return Result("")
    if pull.is_merged:
        return await _close_slice(ctx, pull)
    if not (pull.is_open and ctx.config.ship.revisions):
        return Result("")
    thread = await ctx.step(ctx.github.thread, pull.number)
    occasion = await _occasion(ctx, thread, pull, asker)
    if occasion is None or await handoff.job_at_work(replace(ctx, thread=thread)):
        return Result("")
    if occasion.number > ctx.config.ship.revisions:
        await _say_once(ctx, thread, _STOPPED_KEY, reply(__package__, "revisions_spent", occasion=occasion))
        return Result("")
    if edited := await rewording.by_outsider(ctx, pull):
        await _say_once(ctx, thread, _REWORDED_KEY, reply(__package__, "reworded", occasion=occasion, number=edited))
        return Result("")
    revision = ctx.invocation.follow_up(Arguments(occasion=occasion), pull.number).but(
        actor=occasion.by,
        sender=None,
        cause=f"revise-{pull.head[:12]}-{occasion.review or 0}-{ctx.invocation.run_id}",
        at=ctx.invocation.at or pull.updated_at,
    )
    return Result("", follow_ups=(revision,))


async def is_still_due(ctx: Context, occasion: Occasion) -> bool:
    """Return whether a revision that has waited its turn is still the one to make."""
    pull = await _pull(ctx, "")
    asker = await branches.asker_of(ctx, pull) if pull and pull.is_open else None
    return bool(ctx.thread and pull and asker and await _occasion(ctx, ctx.thread, pull, asker) == occasion)


async def claim(ctx: Context, occasion: Occasion) -> None:
    """Raise UsageError if another job has begun a revision since this one was found due.

    In Actions, the job for a commit status cannot take turns with a pull request's other jobs, as its event names no
    pull request. So each posts its comment and looks again, and the revision with the earlier comment goes on.
    """
    await ctx.progress("Taking up the pull request")
    thread, key = await ctx.step(ctx.github.thread, ctx.invocation.issue or 0), ctx.invocation.key

    def is_anothers(comment: Comment) -> bool:
        run = RunMarker.believed(comment, thread.bots)
        return run is None or run.key != key

    earlier = thread.but(comments=tuple(takewhile(is_anothers, thread.comments)))
    if len(_past(earlier, key).revisions) >= occasion.number:
        raise UsageError("Another job has just begun to revise this pull request.")


async def _pull(ctx: Context, branch: str) -> Pull | None:
    number = ctx.invocation.issue
    if number is None:
        number = next((p.number for p in await ctx.step(ctx.github.proposals.of_branch, branch) if p.is_open), None)
    return await ctx.step(ctx.github.pulls.get, number) if number else None


async def _occasion(ctx: Context, thread: Thread, pull: Pull, asker: str) -> Occasion | None:
    """Return why the pull request should be revised now, whatever its count of revisions, or None."""
    past, revise_on = _past(thread, ctx.invocation.key), ctx.config.ship.revise_on
    is_own_head = await ctx.step(ctx.github.proposals.is_own_commit, pull.head)
    request = await _unheard_request(ctx, pull, past, is_own_head) if "review" in revise_on else None
    # Whoever has pushed on top is at work there, and their CI is theirs to mend.
    is_mendable = is_own_head and "ci" in revise_on and all(head != pull.head[:12] for head, _ in past.revisions)
    failed = await _failures(ctx, pull) if is_mendable else ()
    number = len(past.revisions) + 1
    if request:
        return Occasion(head=pull.head, failed=failed, review=request.id, by=request.by, number=number)
    if failed and await ctx.step(ctx.github.access, asker) >= Access.WRITE:
        return Occasion(head=pull.head, failed=failed, by=asker, number=number)
    return None


def _past(thread: Thread, own_key: str) -> _Past:
    revisions, last_began = {}, ""
    for comment in thread.comments:
        run = RunMarker.believed(comment, thread.bots)
        if run is None or run.command != Arguments.command or run.status == "invalid" or run.key == own_key:
            continue
        if unasked := _REVISION_KEY.fullmatch(run.key):
            revisions[run.key] = (unasked[1], int(unasked[2]))
        if run.part == 1 and run.status != "misconfigured":
            last_began = max(last_began, comment.created_at)
    return _Past(list(revisions.values()), last_began)


async def _unheard_request(ctx: Context, pull: Pull, past: _Past, is_own_head: bool) -> ChangeRequest | None:
    """Return a maintainer's request for changes that no run has read, and that no person has pushed an answer to."""
    tried = {review for _, review in past.revisions}
    unheard = [
        request
        for request in await ctx.step(ctx.github.pulls.change_requests, pull.number)
        if request.at > past.last_began and request.id not in tried and (is_own_head or request.commit == pull.head)
    ]
    for request in unheard[:_MOST_REVIEWERS]:
        if not request.by.endswith("[bot]") and await ctx.step(ctx.github.access, request.by) >= Access.WRITE:
            return request
    return None


async def _failures(ctx: Context, pull: Pull) -> tuple[str, ...]:
    """Return the CI jobs that fail on the head and not on the base, once all of CI has ended."""
    failed = rules.to_mend(await ctx.step(ctx.github.checks.of_code, pull.head), ctx.config.done.checks)
    if not failed:
        return ()
    fork = await ctx.step(ctx.github.proposals.fork_point, pull.base, pull.head)
    on_base = set()
    for commit in dict.fromkeys([fork, pull.base_commit or fork]):
        on_base |= {c.name for c in await ctx.step(ctx.github.checks.of_code, commit) if c.state == "failed"}
    return tuple(name for name in failed if name not in on_base)


async def _say_once(ctx: Context, thread: Thread, key: str, text: str) -> None:
    markers = (RunMarker.believed(comment, thread.bots) for comment in thread.comments)
    if not any(marker and marker.key == key for marker in markers):
        await ctx.step(ctx.github.comments.put, thread.issue.number, RunMarker(key=key, status="done"), text)


async def _close_slice(ctx: Context, pull: Pull) -> Result:
    """Close the slice of a pull request that was merged into another than the default branch.

    GitHub does not, and the slices that it blocks would never become ready.
    """
    number = names.issue_of(pull.branch)
    issue = await ctx.step(ctx.github.issues.get, number) if number else None
    marker = IssueMarker.read(issue.body) if issue and issue.is_open else None
    if issue is None or marker is None or not marker.parent or marker.retired:
        return Result("")
    is_into_default = pull.base == (await ctx.step(ctx.github.info)).branch
    if is_into_default or not await ctx.step(ctx.github.vouches, issue.author):
        return Result("")
    await ctx.step(ctx.github.issues.close, issue.number)
    # The App hears of the closing by itself. What a workflow's token does starts no workflow.
    sequel = (SliceChanged(issue=issue.number), NextSlice()) if ctx.is_action else ()
    follow_ups = tuple(ctx.invocation.follow_up(arguments, marker.parent) for arguments in sequel)
    return Result("", {"closed": issue.number}, follow_ups=follow_ups)
