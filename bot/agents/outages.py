"""How a run waits for a model that is overloaded, rate-limited or out of reach."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.services.durable.steps import Steps, step_named
from bot.services.models.budget import Budget
from bot.services.models.interface import Completion

_FIRST_PAUSE = 4  # these two are multiples of `WARDMOTE_RETRY_SECONDS`
_LONGEST_PAUSE = 60


@dataclass
class Patience:
    """The time for which one run waits for its models, in all.

    Each pause is a step, so a resumed run has only the time that was left.
    """

    seconds: float
    retry_seconds: float
    budget: Budget
    step: Steps
    watch_for_cancel: Callable[[], Awaitable[None]]
    """A function that never returns, and raises once the run is cancelled."""
    say: Callable[[str], None]
    """A function that tells the user what the run is waiting for."""
    waited: float = 0
    gave_up_on: Completion | None = None
    """The last failure that the run did not wait out."""
    _tries: int = 0
    _billed_tries: int = 0

    async def wait(self, failures: Sequence[Completion]) -> bool:
        """Pause after these calls have met an outage, and return whether to make them again."""
        worst = max(failures, key=lambda failure: failure.retry_after or 0)
        backoff = min(_FIRST_PAUSE * 2 ** min(self._tries, 10), _LONGEST_PAUSE)
        self._tries += 1
        if any(failure.usage.prompt for failure in failures):  # such a try costs money, so there are few of them
            self._billed_tries += 1
            backoff = max(backoff, 4**self._billed_tries)
        left, asked = self.seconds - self.waited, worst.retry_after or 0
        if left > asked:
            seconds = max(asked, backoff * self.retry_seconds)
            if paused := await self.step(self.pause, worst.problem or "", seconds, left):
                self.waited += paused
                return True
        self.gave_up_on = worst
        return False

    def recover(self) -> None:
        """Note that the model answers again, so that the next outage starts with a short pause."""
        if self._tries:
            self._tries = self._billed_tries = 0
            self.say("")

    def cause(self, failure: Completion) -> str:
        """Return what to tell the user of a failure that was not waited out."""
        if failure.retry_after and failure.retry_after >= max(60, self.seconds - self.waited):
            return f"{failure.problem}, and asked for a wait of {_duration(failure.retry_after)}"
        if self.waited >= 1:
            return f"{failure.problem}, even after a wait of {_duration(self.waited)}"
        return str(failure.problem)

    @step_named("wait_for_model")
    async def pause(self, problem: str, seconds: float, left: float) -> float:
        """Sleep for at least these seconds, but no more than are left, and return for how many.

        Return 0 at once if the pause would outlast an Actions job.
        """
        seconds = min(seconds * random.uniform(1, 1.25), left)  # runs must not all come back together
        if not self.budget.stop_clock(seconds):
            return 0
        until = time.strftime("%H:%M UTC", time.gmtime(round((time.time() + left) / 60) * 60))
        self.say(f"Waiting for the model, until {until} at the latest: {problem}.")
        with suppress(TimeoutError):
            await asyncio.wait_for(self.watch_for_cancel(), seconds)
        return seconds


def _duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 60 else f"{round(seconds / 60):,} min"
