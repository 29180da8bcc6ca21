"""Adapters for the App's queue."""

import asyncio

from filelock import FileLock

from bot.errors import SettingsError
from bot.services.durable import engine, location, queues
from bot.settings import Settings


def claim(settings: Settings) -> FileLock:
    """Lock the data folder, and return the lock."""
    if (lock := location.lock(settings.home / "serve.lock")) is None:
        raise SettingsError(f"Another `wardmote serve` is using `{settings.home}`.")
    return lock


async def is_reachable() -> bool:
    """Return whether the queue's database answers within two seconds."""
    try:
        await asyncio.wait_for(engine.unfinished(), 2)
    except TimeoutError:
        return False
    return True


def _held_back(self: object) -> dict[str, int]:
    """Return the runs that a worker has taken and has no place for. It takes only those that it can start."""
    return dict.fromkeys(queues.NAMES, 0)


held_back = property(_held_back)
