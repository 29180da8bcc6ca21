"""Whether this worker can take a delivery: its database answers and can be written to, and its disk has room."""

import asyncio
import math
import shutil
import time
from pathlib import Path

from bot.services.durable import location
from bot.services.durable.database import Database, Transaction, Unreachable
from bot.settings import Settings

NO_ANSWER = "the database does not answer"

_LEAST_FREE_BYTES = 16 << 20  # a small write still succeeds on a disk that has no room for a run's steps
_PATIENCE_SECONDS = 2
_BETWEEN_WRITES = 1  # seconds, as anyone can ask


class Health:
    """The probe behind `/readyz` and the metrics."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._folders = {settings.home, (location.file(settings) or settings.home / "-").parent}
        self._written_at = -math.inf

    def free_bytes(self) -> int:
        """Return the room that is left for the data folder or the SQLite file, whichever has less."""
        return min(map(_free_bytes, self._folders))

    async def problem(self) -> str | None:
        """Return what is wrong, or None if nothing is."""
        if self.free_bytes() < _LEAST_FREE_BYTES:
            return "the disk is full"
        if not await self._database.answer_within(_PATIENCE_SECONDS):
            return NO_ANSWER
        if time.monotonic() > self._written_at + _BETWEEN_WRITES:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await asyncio.to_thread(self._database.run_once, _write)
            except (TimeoutError, *Unreachable):
                return "the database cannot be written to, and its disk may be full"
            self._written_at = time.monotonic()
        return None


def _write(transaction: Transaction) -> None:
    transaction.put("probe", transaction.now())


def _free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free if folder.is_dir() else 0
