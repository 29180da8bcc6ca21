"""The signs that a run is under way: a reaction, and a comment that lists its stages.

Nobody waits for them. They are sent when no answer wants the turn, and one that is overtaken is never sent.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from bot.command import Invocation
from bot.domain import Comment
from bot.errors import GitHubError
from bot.services.github.comments import Comments
from bot.services.github.repo import Repo
from bot.text.markers import RunMarker


def replies_to(asked: Invocation, comments: Comments) -> Comments:
    """Return a client that seeks a typed command's reply only at the end of its thread, however long that is."""
    if asked.is_edit:
        return comments.from_number(asked.comments_before)
    return comments.since(asked.at) if asked.comment and asked.at else comments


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
            await self.repo.unpaced_comments.react(self.invocation.comment or 0)
        else:
            self._owes_reaction = True
            self._keep_sending()

    async def open(self, text: str) -> Comment | None:
        """Post the progress comment and return it. If writes are behind, leave it for later and return None."""
        if self._sender is None and await self.repo.pacer.take_spare_turn(creates=self.comment is None):
            return await self._put(text)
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
                await self.repo.comments.react(self.invocation.comment or 0)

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
            await self.repo.unpaced_comments.react(self.invocation.comment or 0)
        elif self._unshown:
            text, self._unshown = self._unshown, None
            await self._put(text)

    async def _put(self, text: str) -> Comment:
        asked = self.invocation
        marker = RunMarker(key=asked.key)
        comments = replies_to(asked, self.repo.unpaced_comments)
        comment = await comments.put(asked.issue or 0, marker, text, self.comment)
        self.comment = comment.id
        return comment
