"""Outlines files in a child process, as a few kilobytes of broken code can take a parser minutes."""

import time
from collections.abc import Mapping
from contextlib import suppress

from bot.analysis.outline import Definition, definitions, has_outline
from bot.services.processes import pool

_FIRST_SECONDS = 2
_SECONDS_A_CHARACTER = 10e-6
_MOST_SECONDS_A_FILE = 10
_MOST_SECONDS = 30


async def outlines(texts: Mapping[str, str]) -> dict[str, list[Definition] | None]:
    """Return the definitions of each file, by its path.

    A file gets None if its language is not known, if it is over its limit, or if those before it took all the time.
    That can differ from call to call, so call this inside a step.
    """
    found: dict[str, list[Definition] | None] = dict.fromkeys(texts)
    deadline = time.monotonic() + _MOST_SECONDS
    for path, text in texts.items():
        if has_outline(path) and time.monotonic() < deadline:
            seconds = min(_MOST_SECONDS_A_FILE, _FIRST_SECONDS + _SECONDS_A_CHARACTER * len(text))
            with suppress(pool.OverLimit):
                found[path] = await pool.call(seconds, definitions, path, text)
    return found
