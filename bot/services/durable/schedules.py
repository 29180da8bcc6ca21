"""Chores on DBOS's schedules. Each tick runs on one worker, and never beside another tick of the same chore."""

import asyncio
import contextvars
import math
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

import structlog
from dbos import DBOS

from bot.services.retries import RetryPolicy

log = structlog.get_logger()

Chore = Callable[[], Coroutine[Any, Any, None]]

_QUEUE = "chores"
_WORKFLOW = "chore_v1"


class Schedules:
    """This worker's chores. It must be made before DBOS is launched."""

    def __init__(self) -> None:
        self._chores: dict[str, Chore] = {}
        self._running: set[asyncio.Task[None]] = set()

        @DBOS.workflow(name=_WORKFLOW)
        async def tick(due: Any, name: str) -> None:
            if chore := self._chores.get(name):
                # Outside the workflow's context, as a chore has no steps: one that is cut off is simply done again.
                self._running.add(task := asyncio.create_task(_logged(name, chore), context=contextvars.Context()))
                await asyncio.wait([task])
                self._running.discard(task)

        self._tick = tick

    async def keep(self, periods: Mapping[Chore, float]) -> None:
        """Do each chore now, and then at least once in its number of seconds, until cancelled. With 0, never."""
        self._chores = {chore.__name__: chore for chore, seconds in periods.items() if seconds}

        async def schedule_all() -> None:
            try:
                await DBOS.register_queue_async(_QUEUE, partition_concurrency=1, polling_interval_sec=1)
                for chore, seconds in periods.items():
                    await self._schedule(chore.__name__, seconds)
            except Exception as error:
                log.warning("the chores are not scheduled yet", error=str(error))
                raise

        try:
            await RetryPolicy(tries=math.inf).run(schedule_all, on=Exception)
            await asyncio.Event().wait()
        finally:
            self._chores = {}
            for task in self._running:
                task.cancel()

    async def _schedule(self, name: str, seconds: float) -> None:
        if not seconds:
            await DBOS.delete_schedule_async(name)
            return
        await DBOS.apply_schedules_async(
            [
                {
                    "schedule_name": name,
                    "workflow_fn": self._tick,
                    "schedule": cron(seconds),
                    "context": name,
                    "queue_name": _QUEUE,
                    "queue_partition_key": name,
                }
            ]
        )
        await asyncio.to_thread(DBOS.trigger_schedule, name)


def cron(seconds: float) -> str:
    """Return the cron line, with seconds first, whose ticks are at most this far apart, but at least a second."""
    if seconds < 60:
        return f"*/{max(1, math.floor(seconds))} * * * * *"
    if seconds < 3_600:
        return f"0 */{seconds // 60:.0f} * * * *"
    return f"0 0 */{min(seconds // 3_600, 12):.0f} * * *"


async def _logged(name: str, chore: Chore) -> None:
    try:
        await chore()
    except Exception as error:  # noqa: BLE001
        log.warning("a chore failed", chore=name, error=str(error))
