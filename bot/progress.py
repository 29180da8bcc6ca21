"""The signs that a run is under way: a reaction, and a comment that lists its stages.

Nobody waits for them. They are sent when no answer wants the turn, and one that is overtaken is never sent.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from bot.command import Invocation
from bot.domain import Comment
from bot.errors import Cancelled, GitHubError, Gone
from bot.registry import BY_NAME
from bot.services.github.comments import Comments
from bot.services.github.repo import Repo
from bot.services.github.review_threads import ReviewThread
from bot.text.markers import RunMarker

_COMMENTS_MEANWHILE = 10


def is_answered_on_lines(asked: Invocation) -> bool:
    """Return whether a run's reply goes to a review thread, and not to the conversation."""
    return asked.review_thread is not None and not BY_NAME[asked.command].answers_in_conversation


async def replies_to(asked: Invocation, repo: Repo, *, is_paced: bool = True) -> Comments | ReviewThread:
    """Return a client that seeks a typed command's reply only at the end of its thread, however long that is."""
    if asked.review_thread and is_answered_on_lines(asked):
        return repo.review_thread(asked.review_thread, since=None if asked.is_edit else asked.at, is_paced=is_paced)
    comments = repo.comments if is_paced else repo.unpaced_comments
    if asked.is_edit:
        return await last_page(asked, repo, comments)
    return comments.since(asked.at) if asked.comment and asked.at else comments


async def last_page(asked: Invocation, repo: Repo, comments: Comments) -> Comments:
    """Return a client that seeks a reply from the page on where the conversation ended when the command was typed."""
    if asked.typed_in not in ("review", "line"):
        return comments.from_number(asked.comments_before)
    issue = await repo.issues.get(asked.issue or 0)  # a review's event does not count the comments
    return comments.from_number(issue.comments - _COMMENTS_MEANWHILE if issue else 0)


@dataclass
class Progress:
    """The sender of one run's reaction and progress. It keeps only the newest text that is not yet shown."""

    invocation: Invocation
    repo: Repo
    comment: int | None = None
    """The id of the progress comment, once it is known."""
    _owes_reaction: bool = False
    _unshown: str | None = None
    _sender: asyncio.Task[None] | None = None
    _is_sending: bool = False

    async def react(self) -> None:
        """React to the command, now if a turn is free and otherwise later."""
        if await self.repo.pacer.take_spare_turn(creates=False):
            await self._react(is_paced=False)
        else:
            self._owes_reaction = True
            self._keep_sending()

    async def open(self, text: str) -> Comment | None:
        """Post the progress comment and return it. If writes are behind, leave it for later and return None."""
        if self._sender is None and await self.repo.pacer.take_spare_turn(creates=self.comment is None):
            try:
                return await self._put(text)
            except Gone:
                if not is_answered_on_lines(self.invocation):
                    raise
                raise Cancelled("Its review comment was deleted.") from None
        self.show(text)
        return None

    def show(self, text: str) -> None:
        """Have the progress comment say this, in the background."""
        self._unshown = text
        self._keep_sending()

    async def caught_up(self) -> None:
        """Wait until everything is sent."""
        if self._sender:
            await self._sender

    async def close(self, *, is_answered: bool) -> None:
        """Drop what is not yet sent, and wait for a write that is under way, which must not land on the answer.

        A command that gets no answer still gets its reaction.
        """
        owed, self._owes_reaction, self._unshown = self._owes_reaction, False, None
        if self._is_sending:
            await self.caught_up()
        self.abandon()
        if owed and not is_answered:
            with suppress(GitHubError):
                await self._react(is_paced=True)

    def abandon(self) -> None:
        """Send nothing more."""
        sender, self._sender = self._sender, None
        if sender:
            sender.cancel()

    def _keep_sending(self) -> None:
        self._sender = self._sender or asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._owes_reaction or self._unshown:
            await self.repo.pacer.wait_for_spare_turn(creates=not self._owes_reaction and self.comment is None)
            self._is_sending = True
            with suppress(GitHubError):
                await self._send_one()
            self._is_sending = False
        self._sender = None

    async def _send_one(self) -> None:
        if self._owes_reaction:
            self._owes_reaction = False
            await self._react(is_paced=False)
        elif self._unshown:
            text, self._unshown = self._unshown, None
            await self._put(text)

    async def _react(self, *, is_paced: bool) -> None:
        asked, comments = self.invocation, self.repo.comments if is_paced else self.repo.unpaced_comments
        if asked.typed_in == "description":
            await comments.react_to_issue(asked.issue or 0)
        elif asked.review_thread:
            await self.repo.review_thread(asked.review_thread, is_paced=is_paced).react(asked.comment or 0)
        else:
            await comments.react(asked.comment or 0)

    async def _put(self, text: str) -> Comment:
        asked = self.invocation
        marker = RunMarker(key=asked.key)
        comments = await replies_to(asked, self.repo, is_paced=False)
        comment = await comments.put(asked.issue or 0, marker, text, self.comment)
        self.comment = comment.id
        return comment
