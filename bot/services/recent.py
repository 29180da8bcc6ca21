"""Answers that a service keeps for a minute, so that it does not ask GitHub the same for every event."""

import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Recent:
    def __init__(self, seconds: float = 60) -> None:
        self._seconds = seconds
        self._known: OrderedDict[Hashable, tuple[float, Any]] = OrderedDict()

    async def get(self, key: Hashable, ask: Callable[[], Awaitable[T]]) -> T:
        while self._known and next(iter(self._known.values()))[0] <= time.monotonic():
            self._known.popitem(last=False)
        answer: T = self._known[key][1] if key in self._known else await ask()
        self._known.setdefault(key, (time.monotonic() + self._seconds, answer))
        return answer
