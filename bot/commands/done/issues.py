"""Reads a linked issue, its past and its maintainers' comments. A comment is parsed only if it is one of theirs."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from bot.command import Context
from bot.commands.done.people import MAX_ASKED, People
from bot.commands.done.rules import linked, wording
from bot.commands.done.rules.wording import UNKNOWN, Version
from bot.commands.done.snapshot import Acceptance, Gap, LinkedIssue, OutsideEdit, Wording
from bot.commands.done.titles import titled
from bot.domain import HITL, Access, Comment, Issue, Pull
from bot.formats import criteria
from bot.services.github.history import MOST_KEPT, Deletion, IssueHistory, Labelling, Revision
from bot.services.github.repo import Repo
from bot.text.markers import digest


async def read_by_number(ctx: Context, number: int) -> LinkedIssue:
    """Return an issue as it stands, with its maintainers' criteria, for work that has no pull request yet."""
    thread = await ctx.step(ctx.github.thread, number)
    texts = [titled(thread.issue.title, thread.issue.body)]
    candidates = [comment for comment in thread.comments if criteria.may_hold(comment.body)]
    authors = dict.fromkeys(comment.author for comment in candidates)
    writers = [login for login in authors if await ctx.step(ctx.github.access, login) >= Access.WRITE]
    texts += [comment.body for comment in candidates if comment.author in writers and criteria.extract(comment.body)]
    return LinkedIssue(name="The issue", texts=tuple(texts), is_hitl=HITL in thread.issue.labels)


@dataclass
class IssueReader:
    """The reader of one issue that a pull request closes."""

    ctx: Context
    repo: Repo
    pull: Pull
    people: People
    name: str
    """What messages call the issue."""
    _gaps: list[Gap] = field(default_factory=list)
    _comment_editors: list[str] = field(default_factory=list)

    async def read(self, issue: Issue) -> LinkedIssue:
        """Return the issue as it counts for the pull request."""
        past = await self.ctx.step(self.repo.history.of_issue, issue.number)
        comments = await self._maintainers_comments(issue.number) if issue.comments else []
        await self._note_deleted_comments(past)
        # Here, nobody but its author and the writers can edit an issue.
        is_long = max(len(past.revisions), len(past.renames)) >= MOST_KEPT
        is_writers_own = is_long and self._is_here and await self._counts(issue.author)
        versions = _versions(issue, past, issue.author if is_writers_own else UNKNOWN)
        at_opening = [_as_of(self.pull.created_at, versions)[-1].text, *(then for _, then in comments)]
        removed = [event for event in past.unlabelled if event.label == HITL]
        earlier = [event.by for event in removed if event.at < self.pull.created_at][-1:]
        if not (removed or HITL in issue.labels) and await self._may_hide_earlier(past.unlabelled):
            self._lose(f"{MOST_KEPT} or more labels were taken off {self.name}, and one may have been `hitl`.")
        found = LinkedIssue(
            name=self.name,
            texts=(versions[-1].text or "", *(now for now, _ in comments)),
            texts_at_opening=None if None in at_opening else tuple(text or "" for text in at_opening),
            is_hitl=HITL in issue.labels,
            hitl_removed_by=tuple(dict.fromkeys(event.by for event in removed if event.at >= self.pull.created_at)),
            hitl_removed_earlier_by=tuple([login for login in earlier if not await self._counts(login)]),
            comment_editors=tuple(dict.fromkeys(self._comment_editors)),
            gaps=tuple(dict.fromkeys(self._gaps)),
            author=issue.author,
        )
        return await self._without_outside_edits(found, versions)

    @property
    def _is_here(self) -> bool:
        """Whether the issue is in this repository. In another, outsiders can edit and delete what a writer wrote."""
        return self.repo is self.ctx.github

    async def _counts(self, login: str) -> bool:
        """Return whether this login's edits count. Another repository's workflows have the login of this one's."""
        if login == UNKNOWN:
            return False
        return await (self.people.vouches(login) if self._is_here else self.people.can_write(login))

    async def _without_outside_edits(self, issue: LinkedIssue, versions: Sequence[Version]) -> LinkedIssue:
        """Return the issue with the wording that stands, if someone without write access has edited it."""
        editors = dict.fromkeys(version.by for version in versions[1:])
        writers = {login for login in editors if await self._counts(login)}
        if writers.issuperset(editors):
            return issue
        if await self._counts(versions[0].by):
            writers.add(versions[0].by)
        opened = self.pull.created_at
        start = wording.start_of(versions, writers, opened if await self.people.can_write(self.pull.author) else "")
        if start == len(versions) - 1:
            return issue
        acceptances = [given for given in await self.people.acceptances() if given.issue == self.name and given.wording]
        accepted = max(acceptances, key=lambda given: given.at, default=None)
        return await asyncio.to_thread(_settled, issue, versions, start, writers, accepted, opened)

    async def _maintainers_comments(self, number: int) -> list[tuple[str, str | None]]:
        """Return the maintainers' comments that hold criteria, or did.

        Each is a pair: its text now, and its text when the pull request was opened.
        """
        opened = self.pull.created_at
        everyones = await self.ctx.step(self.repo.comments.on, number)
        candidates = await asyncio.to_thread(lambda: list(filter(self._may_matter, everyones)))
        comments = [comment for comment in candidates if await self._is_writer(comment.author)]
        edited = [comment.node_id for comment in comments if self._has_a_past(comment) or not self._is_here]
        edits = await self.ctx.step(self.repo.history.of_comments, edited) if edited else {}
        found = []
        for comment in comments:
            versions = await self._writers_versions(comment, edits.get(comment.node_id, ()))
            now = versions[-1].text
            then = "" if comment.created_at > opened else _as_of(opened, versions)[-1].text
            if now is None:
                self._lose(f"A maintainer's comment on {self.name} was edited, and what it said is gone.")
            elif any(criteria.may_hold(text) and wording.read(text).listed for text in (now, then or "")):
                found.append((now, then))
        return found

    def _may_matter(self, comment: Comment) -> bool:
        return not comment.author.endswith("[bot]") and (self._has_a_past(comment) or criteria.may_hold(comment.body))

    def _has_a_past(self, comment: Comment) -> bool:
        """Return whether a comment may have an earlier version that the check needs."""
        if not self._is_here and comment.updated_at > comment.created_at:
            return True
        return comment.created_at <= self.pull.created_at <= comment.updated_at

    async def _is_writer(self, login: str) -> bool:
        """Return whether a commenter has write access. Past the limit, nobody is asked about, and that is a gap."""
        if self.people.may_ask_about(login):
            return await self.people.can_write(login)
        self._lose(f"Not every comment on {self.name} was read, as over {MAX_ASKED} people may have listed criteria.")
        return False

    async def _writers_versions(self, comment: Comment, revisions: Sequence[Revision]) -> list[Version]:
        """Return the versions of a maintainer's comment, up to the first edit by someone without write access."""
        versions = _bodies(comment.author, comment.body, revisions, comment.author if self._is_here else UNKNOWN)
        if self._is_here:
            return versions
        for position, version in enumerate(versions[1:], 1):
            if version.by == UNKNOWN:
                return versions[: position + 1]
            if not await self._counts(version.by):
                self._comment_editors.append(version.by)
                return versions[:position]
        return versions

    async def _note_deleted_comments(self, past: IssueHistory) -> None:
        if self._is_here:
            return
        for deletion in [deletion for deletion in past.deletions if deletion.by != deletion.author]:
            if await self._is_writer(deletion.author) and not await self._counts(deletion.by):
                self._lose(f"`{deletion.by}`, who has no write access, deleted a maintainer's comment on {self.name}.")
        if await self._may_hide_earlier(past.deletions):
            self._lose(f"{MOST_KEPT} or more comments were deleted from {self.name}, and one may be a maintainer's.")

    async def _may_hide_earlier(self, events: Sequence[Deletion | Labelling]) -> bool:
        """Return whether someone without write access may have pushed an event out of those that were read."""
        for login in dict.fromkeys(event.by for event in events) if len(events) >= MOST_KEPT else ():
            if not await self._counts(login):
                return True
        return False

    def _lose(self, message: str) -> None:
        self._gaps.append(Gap(message=message, covers=digest(message)))


def _settled(
    issue: LinkedIssue,
    versions: Sequence[Version],
    start: int,
    writers: set[str],
    accepted: Acceptance | None,
    opened: str,
) -> LinkedIssue:
    """Return the issue with the wording that stands, and the edit that waits for a writer if its text says another."""
    stands = wording.standing(versions, start, writers, accepted)
    early = _as_of(opened, versions)
    stood = wording.standing(early, min(start, len(early) - 1), writers)
    says = wording.read(issue.texts[0])
    if stands and linked.asks_the_same(issue, stands, says):
        return issue.but(standing=stands, standing_at_opening=stood)
    is_lost = stands is None or len(stands.listed) > linked.MAX_CRITERIA
    later = [version for version in versions[start + 1 :] if not accepted or version.at >= accepted.at]
    editors = [version.by for version in later or versions if version.by not in (*writers, UNKNOWN)]
    edit = OutsideEdit(
        editors=tuple(dict.fromkeys(editors or [versions[-1].by])),
        offer=Acceptance(issue=issue.name, at=versions[-1].at, wording=says),
        is_lost=is_lost,
    )
    return issue.but(standing=Wording() if is_lost else stands, standing_at_opening=stood, edit=edit)


def _as_of(time: str, versions: Sequence[Version]) -> Sequence[Version]:
    """Return the versions that there were at `time`. A text that was written later gives its first."""
    return list(takewhile(lambda version: version.at <= time, versions)) or versions[:1]


def _bodies(author: str, body: str, revisions: Sequence[Revision], dropped_by: str) -> list[Version]:
    """Return the versions of a text, oldest first. One with no text stands for any that GitHub has dropped."""
    versions = [Version(revision.at, revision.by, revision.text) for revision in revisions] or [Version("", author, "")]
    versions[-1] = versions[-1]._replace(text=body)
    if len(revisions) >= MOST_KEPT:
        versions.insert(1, Version(versions[1].at, dropped_by, None))
    return versions


def _versions(issue: Issue, past: IssueHistory, dropped_by: str) -> list[Version]:
    """Return the versions of an issue's title and body as one text, oldest first."""
    title: str | None
    title, current = past.current or (issue.title, issue.body)
    original, *edits = _bodies(issue.author, current, past.revisions, dropped_by)
    if len(past.renames) >= MOST_KEPT:
        title = None
        edits.append(Version(past.renames[0].at, dropped_by, None, is_rename=True))
    elif past.renames:
        title = past.renames[0].before
    edits += [Version(rename.at, rename.by, rename.after, is_rename=True) for rename in past.renames]
    body, versions = None, []
    for edit in [original, *sorted(edits, key=lambda edit: edit.at)]:
        title, body = (edit.text, body) if edit.is_rename else (title, edit.text)
        versions.append(edit._replace(text=None if title is None or body is None else titled(title, body)))
    return versions
