"""Removes a repository's clone from every worker once the App is no longer installed there."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import structlog

from bot.services.durable.database import Database, Transaction
from bot.services.git.clones import Clones

log = structlog.get_logger()

MARK = "uninstalled/"
_SWEEP_SECONDS = 60


def was_removed(transaction: Transaction, installation: int, repo: str) -> bool:
    """Return whether an event has lately taken this repository, or its whole installation, from the App."""
    return any(transaction.get(MARK + name) for name in (str(installation), f"{installation}/{repo.lower()}"))


@dataclass
class Uninstalls:
    """The sweeper that removes the clones of uninstalled repositories from this worker.

    Only one worker hears of an uninstall, so it leaves a mark in the database, which each worker sweeps by.
    """

    database: Database
    clones: Clones

    def __post_init__(self) -> None:
        self._has_news = asyncio.Event()

    async def note(self, removed: list[str]) -> None:
        """Store that these are removed, and have this worker sweep at once."""

        def mark(transaction: Transaction) -> None:
            for name in removed:
                transaction.put(MARK + name, transaction.now())

        await self.database(mark)
        self._has_news.set()

    async def keep_sweeping(self) -> None:
        """Sweep this worker's clones every minute, until cancelled."""
        while True:
            self._has_news.clear()
            try:
                await self.clones.sweep(await self.database(lambda transaction: transaction.under(MARK)))
            except Exception as error:  # noqa: BLE001
                log.warning("the clones were not swept", error=str(error))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), _SWEEP_SECONDS)
