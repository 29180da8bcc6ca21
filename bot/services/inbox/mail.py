"""The operator's mailbox, which needs the `mail` extra only once it is opened."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.config import Taxonomy
from bot.errors import SettingsError
from bot.services.inbox import Inbox
from bot.settings import Settings


@dataclass(frozen=True)
class MailAccount:
    """The operator's mail account, which can be opened as an inbox."""

    settings: Settings

    @property
    def output_is_logged(self) -> bool:
        """Whether what the run prints goes to an Actions log, which other people may read."""
        return self.settings.in_actions

    @asynccontextmanager
    async def open(self, taxonomy: Taxonomy, *, read_only: bool) -> AsyncIterator[Inbox]:
        """Yield the mail folder as an inbox with this taxonomy's labels, and log out afterwards."""
        try:
            from bot.services.inbox.imap import Connection
            from bot.services.inbox.mailbox import Mailbox
        except ModuleNotFoundError:
            raise SettingsError('Email needs the `mail` extra: `pip install ".[mail]"` in a clone.') from None
        connection = Connection(self.settings, read_only=read_only)
        try:
            yield Mailbox(connection, taxonomy)
        finally:
            await asyncio.to_thread(connection.close)
