"""Reads what the rules need to know about a pull request, beyond its files and its CI."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from bot.analysis import diffs
from bot.command import Context
from bot.commands.done.people import People
from bot.commands.done.rules.skills import touched
from bot.commands.done.snapshot import Exemption, File, LinkedIssue
from bot.config import Done
from bot.domain import HITL, Access, Change, Issue, Pull
from bot.errors import TooLarge, UsageError
from bot.formats import criteria, links
from bot.formats.skills import Files
from bot.services import skill_files
from bot.services.github.commits import Comparison
from bot.services.github.history import PullHistory, Revision
from bot.services.github.repo import Repo

MAX_ISSUES = 20
_MOST_REVERTED = 3


@dataclass
class Links:
    """The issues that a pull request closes, and the names of those that are unreadable or no longer linked."""

    issues: list[LinkedIssue] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    unlinked: list[str] = field(default_factory=list)
    unlinked_hitl: list[str] = field(default_factory=list)


async def linked(ctx: Context, pull: Pull, history: PullHistory, people: People) -> Links:
    """Return the issues that a pull request closes, or once did, by its description and by GitHub's own links.

    Both are read, as GitHub knows the sidebar's links but reports no keyword unless the base is the default branch.
    """
    current = list(dict.fromkeys([*links.closed_by(pull.body, pull.repo_url), *history.closes]))
    if len(current) > MAX_ISSUES:
        raise UsageError(f"This closes {len(current)} issues, and the limit is {MAX_ISSUES}. Divide the work.")
    earlier = [ref for old in history.revisions for ref in links.closed_by(old.text or "", pull.repo_url)]
    gone = [ref for ref in dict.fromkeys([*earlier, *history.unlinked]) if ref not in current]
    found = Links(unlinked=[ref.seen_from(ctx.github.name) for ref in gone])
    for ref in [ref for ref in gone if ref.repo == ctx.github.name.lower()][:MAX_ISSUES]:
        dropped = await ctx.step(ctx.github.issues.get, ref.number)
        found.unlinked_hitl += [f"#{ref.number}"] if dropped and HITL in dropped.labels else []
    for ref in current:
        repo, name = ctx.github.other(ref.repo), ref.seen_from(ctx.github.name)
        issue = await ctx.step(repo.issues.get, ref.number) if await _may_show(ctx, repo, pull) else None
        if issue is None:
            found.unreadable.append(name)
        elif not issue.is_pull_request:
            found.issues.append(await _with_its_past(ctx, repo, issue, pull, people, name))
    return found


async def _with_its_past(ctx: Context, repo: Repo, issue: Issue, pull: Pull, people: People, name: str) -> LinkedIssue:
    past = await ctx.step(repo.history.of_issue, issue.number)
    comments = await _maintainers_comments(ctx, repo, issue.number, pull, people) if issue.comments else []
    then = [_text_at(pull.created_at, issue.body, past.revisions), *(text for _, text in comments)]
    at_opening = (f"{issue.title}\n\n{then[0]}", *(text or "" for text in then[1:]))
    removals = (event.by for event in past.unlabelled if event.label == HITL and event.at >= pull.created_at)
    return LinkedIssue(
        name=name,
        texts=(f"{issue.title}\n\n{issue.body}", *(text for text, _ in comments)),
        texts_at_opening=None if None in then else at_opening,
        is_hitl=HITL in issue.labels,
        hitl_removed_by=tuple(dict.fromkeys(removals)),
    )


async def _may_show(ctx: Context, repo: Repo, pull: Pull) -> bool:
    """Return whether an issue of `repo` may be quoted on this pull request.

    The App may see more than the author does, and the check quotes the issue to all who see the pull request.
    """
    if repo is ctx.github or await ctx.step(repo.visibility) == "public":
        return True
    is_private_here = await ctx.step(ctx.github.visibility) == "private"
    return is_private_here and await ctx.step(repo.access, pull.author) >= Access.READ


async def _maintainers_comments(
    ctx: Context, repo: Repo, number: int, pull: Pull, people: People
) -> list[tuple[str, str | None]]:
    """Return the maintainers' comments on an issue that hold criteria, or did.

    Each is a pair: its text now, and its text when the pull request was opened.
    """
    comments, opened = await ctx.step(repo.comments.on, number), pull.created_at
    edited = [c.node_id for c in comments if c.created_at <= opened <= c.updated_at and not c.author.endswith("[bot]")]
    edits = await ctx.step(repo.history.of_comments, edited) if edited else {}
    found = []
    for comment in comments:
        then = "" if comment.created_at > opened else _text_at(opened, comment.body, edits.get(comment.node_id, ()))
        matters = any(criteria.may_hold(text) and criteria.extract(text) for text in (comment.body, then or ""))
        if matters and await people.can_write(comment.author):
            found.append((comment.body, then))
    return found


def _text_at(time: str, current: str, revisions: Sequence[Revision]) -> str | None:
    """Return a text as it was at `time`, or None if that version was deleted from its history.

    For a text that was written after `time`, return its first version.
    """
    then = [revision for revision in revisions if revision.at <= time] or revisions[:1]
    return current if not then or then[-1] is revisions[-1] else then[-1].text


async def exemptions(
    ctx: Context, pull: Pull, history: PullHistory, comparison: Comparison, people: People
) -> frozenset[Exemption]:
    """Return the exemptions that apply to a pull request, each of which spares it some rules."""
    labellers = [event.by for event in history.labelled if event.label == "refactor" and "refactor" in pull.labels]
    holds: dict[Exemption, bool] = {
        "refactor": bool(labellers) and await people.can_write(labellers[-1]),
        "dependency bot": pull.author in ctx.config.done.dependency_bots,
        "revert": await _is_revert(ctx, pull, comparison),
    }
    return frozenset(exemption for exemption in holds if holds[exemption])


async def _is_revert(ctx: Context, pull: Pull, comparison: Comparison) -> bool:
    """Return whether the diff is the exact inverse of one that was merged. Saying so is only a claim."""
    reader = ctx.github.reader
    with suppress(TooLarge):
        async for before, after in _claimed_reverts(ctx, pull, comparison.messages):
            if _undoes(await reader.changes(comparison.fork, comparison.head), await reader.changes(before, after)):
                return True
    return False


async def _claimed_reverts(ctx: Context, pull: Pull, messages: Sequence[str]) -> AsyncIterator[tuple[str, str]]:
    """Yield the commits before and after each change of the base's that the pull request says it reverts."""
    repo = ctx.github
    for ref in links.reverted_pulls(pull.body, pull.repo_url)[:_MOST_REVERTED]:
        other = await ctx.step(repo.pulls.get, ref.number) if ref.repo == repo.name.lower() else None
        if other and other.is_merged and other.base == pull.base:
            yield (await repo.commits.compare(other.base_commit or other.base, other.head)).fork, other.head
    for named in links.reverted_commits("\n".join([pull.body, *messages]))[:_MOST_REVERTED]:
        if commit := await ctx.step(repo.commits.find_in, pull.base, named):
            [reverted] = await repo.reader.history(commit, depth=1)
            for parent in reverted.parents[:1]:
                yield parent, commit


def _undoes(changes: Sequence[Change], merged: Sequence[Change]) -> bool:
    ours = {(change.old_path, change.path): diffs.edited_lines(change) for change in changes}
    theirs = {(change.path, change.old_path): diffs.edited_lines(change)[::-1] for change in merged}
    return bool(ours) and not any(change.unread for change in changes) and ours == theirs


async def skills(source: skill_files.SkillFiles, files: Sequence[File], config: Done) -> dict[str, Files]:
    """Return the files of each skill that the change touches, by the skill's folder."""
    folders = touched(files) if config.rules.skills != "off" else {}
    if len(folders) > skill_files.MAX_SKILLS:
        raise UsageError(f"This touches more than {skill_files.MAX_SKILLS} skills. Divide the work.")
    return {folder: await skill_files.files(source, folder, only=changed) for folder, changed in folders.items()}
