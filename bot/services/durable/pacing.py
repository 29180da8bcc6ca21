"""One pace for an installation's writes, across workers, and shared out among its repositories."""

import asyncio
from functools import partial
from weakref import WeakValueDictionary

import structlog

from bot.services.durable.database import Database, Transaction
from bot.services.github.pacing import Pacer

log = structlog.get_logger()

_LINES: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
_MINUTES_COUNTED = 62  # the hour, the minute that is under way, and one for writes that wait for their turn


class FairPacer(Pacer):
    """A pacer that an installation's writers share, across workers and restarts.

    Each `line` of writes reserves one turn at a time, so a long line keeps another waiting for only one turn. No hour
    holds more than `hourly` creations, unless that is 0, and its second half is kept for answers. The last fiftieth is
    kept for a pacer that `is_urgent`.
    """

    def __init__(
        self, own: Pacer, database: Database, installation: int, line: str, hourly: int = 0, *, is_urgent: bool = False
    ) -> None:
        super().__init__(own.seconds)
        self._database = database
        self._hourly = hourly if own.seconds else 0
        self._most = hourly if is_urgent else hourly - hourly // 50
        self._installation = installation
        self._mark = f"pace/{installation}"
        self._line = _LINES.setdefault(line, asyncio.Lock())

    async def turn(self) -> None:
        if self.seconds:
            async with self._line:
                await asyncio.sleep(await self._database(self._book))

    async def count_creation(self) -> None:
        count = partial(self._count, most=self._most)
        if self._hourly and not await self._database(count):
            log.warning("writes wait for the hourly limit", installation=self._installation, limit=self._hourly)
            async with self._line_for("hour"):
                while not await self._database(count):  # noqa: ASYNC110
                    await asyncio.sleep(10 * self.seconds)

    async def is_scarce(self) -> bool:
        return bool(self._hourly) and await self._database(self._created) >= self._hourly / 2

    async def take_spare_turn(self, *, creates: bool) -> bool:
        def take(transaction: Transaction) -> bool:
            next_free, now = transaction.hold(self._mark), transaction.now()
            if next_free > now or (creates and self._hourly and not self._count(transaction, self._hourly / 2)):
                return False
            transaction.put(self._mark, self.slot(next_free, now) + self.seconds)
            return True

        return not self.seconds or await self._database(take)

    async def wait_for_spare_turn(self, *, creates: bool) -> None:
        async with self._line_for("spare creations" if creates else "spare"):  # so that only the first keeps asking
            await super().wait_for_spare_turn(creates=creates)

    def _line_for(self, purpose: str) -> asyncio.Lock:
        return _LINES.setdefault(f"{self._mark} {purpose}", asyncio.Lock())

    def _book(self, transaction: Transaction) -> float:
        slot = self.slot(transaction.hold(self._mark), now := transaction.now())
        transaction.put(self._mark, slot + self.seconds)
        return max(0.0, slot - now)

    def _count(self, transaction: Transaction, most: float) -> bool:
        """Count one more creation and return True, unless the last hour already has `most`."""
        transaction.hold(self._mark)
        if self._created(transaction) >= most:
            return False
        minute = f"{self._mark}/{int(transaction.now() // 60)}"
        transaction.put(minute, (transaction.get(minute) or 0) + 1)
        return True

    def _created(self, transaction: Transaction) -> float:
        """Return the number of creations in the last hour, and forget those before it."""
        last_forgotten, total = transaction.now() // 60 - _MINUTES_COUNTED, 0.0
        for minute, count in transaction.under(f"{self._mark}/").items():
            if int(minute) > last_forgotten:
                total += count
            else:
                transaction.drop(f"{self._mark}/{minute}")
        return total
