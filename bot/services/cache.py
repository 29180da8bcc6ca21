"""Answers that a service keeps for a minute, so that it does not ask GitHub the same for every event."""

from collections.abc import Awaitable, Callable, Hashable, MutableMapping
from typing import Any, TypeVar

import cachetools

T = TypeVar("T")

_MOST_ANSWERS = 50_000


class TTLCache:
    """Answers by key, each kept for a fixed number of seconds."""

    def __init__(self, seconds: float = 60) -> None:
        self._answers: MutableMapping[Hashable, Any] = cachetools.TTLCache(_MOST_ANSWERS, seconds)

    def peek(self, key: Hashable) -> Any:
        """Return the answer that is kept for this key, or None."""
        return self._answers.get(key)

    async def get(self, key: Hashable, ask: Callable[[], Awaitable[T]]) -> T:
        """Return the answer that is kept for this key, or else ask for one and keep it."""
        answer: T
        try:
            answer = self._answers[key]
        except KeyError:
            answer = self._answers[key] = await ask()
        return answer
