"""One pace for an installation's writes, across workers, and shared out among its repositories."""

import asyncio
from weakref import WeakValueDictionary

from bot.services.durable.database import Database, Transaction
from bot.services.github.http import Pacer

_LINES: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class FairPacer(Pacer):
    """A pacer that an installation's writers share, across workers.

    Each `line` of writes reserves one turn at a time, so a long line keeps another waiting for only one turn.
    """

    def __init__(self, own: Pacer, database: Database, installation: int, line: str) -> None:
        super().__init__(own.seconds)
        self._own = own
        self._database = database
        self._mark = f"pace/{installation}"
        self._line = _LINES.setdefault(line, asyncio.Lock())

    async def turn(self) -> None:
        if self.seconds:
            async with self._line:
                await (
                    asyncio.sleep(await self._database(self._book)) if self._database.is_shared else self._own.turn()
                )

    def _book(self, transaction: Transaction) -> float:
        slot = self.slot(transaction.hold(self._mark), now := transaction.now())
        transaction.put(self._mark, slot + self.seconds)
        return max(0.0, slot - now)
