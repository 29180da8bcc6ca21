"""Applies rules to changed files in a child process, as a few kilobytes of broken code can take a parser minutes."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TypeVar
from weakref import WeakValueDictionary

from bot.domain import TOO_COSTLY, Change
from bot.errors import Busy, TooLarge
from bot.services.processes import pool

T = TypeVar("T")

_FIRST_SECONDS = 5
_SECONDS_A_CHARACTER = 25e-6  # three times what the costliest code that parses was seen to take
_MOST_SECONDS = 120
_PATIENCE_SECONDS = 10
_AUTHORS: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


async def apply_rules(rules: Callable[..., T], changes: Sequence[Change], *arguments: object, author: str = "") -> T:
    """Return `rules(changes, *arguments)`, for which any file that costs too much is marked as unread.

    Which files those are can differ from call to call, so the rules must fail closed on each.
    """

    async def without_the_costly() -> list[Change]:
        kept, deadline = [_unread(change) for change in changes], time.monotonic() + _MOST_SECONDS
        for place, change in enumerate(changes):
            if time.monotonic() < deadline:
                with suppress(TooLarge):
                    await apply_to_all(rules, [change], *arguments)
                    kept[place] = change
        return kept

    if not rules.__module__.startswith("bot."):  # another program's function, which a child may be unable to import
        return await asyncio.to_thread(rules, changes, *arguments)
    async with _turn_of(author):
        with suppress(TooLarge):
            return await apply_to_all(rules, changes, *arguments)
        with suppress(TooLarge):
            return await apply_to_all(rules, await without_the_costly(), *arguments)
        return await apply_to_all(rules, [_unread(change) for change in changes], *arguments)


async def apply_to_all(rules: Callable[..., T], changes: Sequence[Change], *arguments: object, author: str = "") -> T:
    """Return `rules(changes, *arguments)` with no file left out, or raise TooLarge if that costs too much."""
    async with _turn_of(author):
        try:
            return await pool.call(_seconds_for(changes), rules, changes, *arguments)
        except pool.OverLimit:
            raise TooLarge("This change takes too much time or memory to check. Divide the work.") from None


@asynccontextmanager
async def _turn_of(author: str) -> AsyncIterator[None]:
    """Read a named author's changes one at a time, so that they can fill neither the pool nor the checks' places."""
    turn = _AUTHORS.setdefault(author, asyncio.Lock()) if author else asyncio.Lock()
    try:
        await asyncio.wait_for(turn.acquire(), _PATIENCE_SECONDS)
    except TimeoutError:
        raise Busy(f"Another change by `{author}` is taking long to read, and this one must wait for it.") from None
    try:
        yield
    finally:
        turn.release()


def _seconds_for(changes: Sequence[Change]) -> float:
    characters = sum(len(change.before or "") + len(change.after or "") for change in changes)
    return min(_MOST_SECONDS, _FIRST_SECONDS + _SECONDS_A_CHARACTER * characters)


def _unread(change: Change) -> Change:
    return change if change.unread else Change(path=change.path, old_path=change.old_path, unread=TOO_COSTLY)
