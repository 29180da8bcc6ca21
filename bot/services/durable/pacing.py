"""One pace for an installation's writes, across workers, and shared out among its repositories."""

import asyncio
from weakref import WeakValueDictionary

from bot.services.durable.books import Books, Page
from bot.services.github.http import Pacer

_LINES: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class FairPacer(Pacer):
    """Each `line` books one write at a time, so a long one keeps another waiting for only one turn."""

    def __init__(self, own: Pacer, books: Books, installation: int, line: str) -> None:
        super().__init__(own.seconds)
        self._own = own
        self._books = books
        self._mark = f"pace/{installation}"
        self._line = _LINES.setdefault(line, asyncio.Lock())

    async def turn(self) -> None:
        if self.seconds:
            async with self._line:
                await (asyncio.sleep(await self._books(self._book)) if self._books.is_shared else self._own.turn())

    def _book(self, page: Page) -> float:
        slot = self.slot(page.hold(self._mark), now := page.now())
        page.put(self._mark, slot + self.seconds)
        return max(0.0, slot - now)
