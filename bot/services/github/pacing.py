"""When a write may go to GitHub. Answers wait for their turn, and courtesies get the turns that no answer wants."""

import asyncio
import math
import re
import time

_BURST = 5
# The routes, of those that Wardmote uses, of which GitHub says that they create content.
_CONTENT = re.compile(r"/(issues|pulls)(/\d+/(comments(/\d+/replies)?|reviews|sub_issues?|dependencies/.*))?$")


def creates_content(verb: str, path: str) -> bool:
    """Return whether a request counts against GitHub's hourly limit on created content."""
    return verb in ("POST", "DELETE") and _CONTENT.search(path) is not None


class Pacer:
    """A rate limiter that lets a few writes through at once, then one each interval. A token's users share one.

    It keeps no hourly count, as one job cannot know what others have written. The App's `FairPacer` does.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._next = -math.inf

    def slot(self, next_free: float, now: float) -> float:
        """Return the time of the next write's turn. It may be in the past, which is what allows a burst."""
        return max(next_free, now - (_BURST - 1) * self.seconds)

    def reserve(self, now: float) -> float:
        """Reserve a turn for a write, and return how many seconds it must wait."""
        slot = self.slot(self._next, now)
        self._next = slot + self.seconds
        return max(0.0, slot - now)

    async def turn(self) -> None:
        """Wait until the next write may be sent."""
        await asyncio.sleep(self.reserve(time.monotonic()))

    async def count_creation(self) -> None:
        """Wait until the hour has room for one more issue, comment or link, and count it."""

    async def is_scarce(self) -> bool:
        """Return whether what is left of the hour's room must be kept for answers to maintainers."""
        return False

    async def take_spare_turn(self, *, creates: bool) -> bool:
        """Take a turn if one is free at this moment, and return whether it was."""
        now = time.monotonic()
        if is_free := self.slot(self._next, now) <= now:
            self.reserve(now)
        return is_free

    async def wait_for_spare_turn(self, *, creates: bool) -> None:
        """Wait until no other write wants a turn, and take it."""
        while not await self.take_spare_turn(creates=creates):  # noqa: ASYNC110
            await asyncio.sleep(self.seconds)
