"""Group commit for SQLite, which has one writer and syncs the disk for each transaction."""

import asyncio
from collections.abc import Callable
from contextvars import Context
from typing import Any, TypeVar

from bot.services.durable import location
from bot.services.durable.database import Database, Transaction

T = TypeVar("T")

_GATHER_SECONDS = 0.01  # a group of four takes half the processor time of four transactions
_Waiting = tuple[Callable[[Transaction], Any], asyncio.Future[Any]]


class GroupCommit:
    """Call it as you would the database. The work that arrives during one transaction shares the next, in order."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[_Waiting] = []
        self._committing: asyncio.Task[None] | None = None

    async def __call__(self, work: Callable[[Transaction], T]) -> T:
        """Return the work's result once it is on disk, or raise its own error. It is done even if nobody waits."""
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, result))
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_all(), context=Context())
        return await asyncio.shield(result)

    async def _commit_all(self) -> None:
        location.IS_URGENT.set(True)
        while group := self._waiting:
            self._waiting = []
            await self._commit(group)
            await asyncio.sleep(_GATHER_SECONDS)

    async def _commit(self, group: list[_Waiting]) -> None:
        try:
            values = await self._database(lambda transaction: [work(transaction) for work, _ in group])
        except Exception as error:  # noqa: BLE001
            if len(group) == 1:
                group[0][1].set_exception(error)
                return
            for one in group:  # all were rolled back, and only the one at fault may fail
                await self._commit([one])
        else:
            for (_, result), value in zip(group, values, strict=True):
                result.set_result(value)
