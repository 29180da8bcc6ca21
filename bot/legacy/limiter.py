"""Shares a worker's places out among repositories, so that a busy one cannot starve the others."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class FairLimiter:
    """A limit on concurrent runs, which gives each free place to the repository that has the fewest running.

    One repository can fill every place. Past that, as many again are kept for those that have nothing running.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._running = Counter[str]()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @property
    def waiting(self) -> int:
        """The number of runs that are waiting for a place."""
        return sum(map(len, self._waiting.values()))

    def has_room(self, repo: str) -> bool:
        return self._running.total() < self._places * (1 if self._running[repo] else 2)

    def close(self) -> None:
        """Admit no more runs. Those that have a place keep it."""
        self._places = 0

    @asynccontextmanager
    async def place(self, repo: str) -> AsyncIterator[None]:
        """Wait for a place for one of this repository's runs, and hold it until the block ends."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(repo, deque()).append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._running -= Counter([repo])
                self._admit()

    def _admit(self) -> None:
        while self._waiting and self.has_room(repo := min(self._waiting, key=self._running.__getitem__)):
            line = self._waiting.pop(repo)
            if not (turn := line.popleft()).cancelled():
                self._running[repo] += 1
                turn.set_result(None)
            if line:
                self._waiting[repo] = line  # behind its equals
