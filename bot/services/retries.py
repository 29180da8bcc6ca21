"""The one policy for trying again: pauses that double, with jitter, unless the server has named its own."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import tenacity

from bot.errors import GitHubError

T = TypeVar("T")
Failures = type[BaseException] | tuple[type[BaseException], ...]


class RetryAfter(Exception):
    """A refusal that says how long to wait."""

    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause)
        self.seconds = seconds


@dataclass(frozen=True)
class RetryPolicy:
    """A rule for how often to try, and how long to pause in between. After the last try, its own error is raised."""

    first_seconds: float = 1.0
    """The first pause. The longest is sixty times as long."""
    tries: float = 7
    deadline: float = math.inf
    """The monotonic time at which an Actions job must stop waiting for GitHub."""

    async def run(self, attempt: Callable[[], Awaitable[T]], *, on: Failures) -> T:
        """Return the result of the first attempt that raises none of these failures."""
        try:
            return await attempt()  # nearly all succeed, and tenacity would cost more than many of them do
        except on as error:
            first = [error]

        async def awaited() -> T:
            if first:
                raise first.pop()
            return await attempt()

        result: T = await tenacity.AsyncRetrying(**self._options(on))(awaited)
        return result

    def run_blocking(self, attempt: Callable[[], T], *, on: Failures) -> T:
        """Do the same as `run`, in a thread that may sleep."""
        return tenacity.Retrying(**self._options(on))(attempt)

    def _options(self, on: Failures) -> dict[str, Any]:
        return {
            "retry": tenacity.retry_if_exception_type(on),
            "stop": lambda state: state.attempt_number >= self.tries,
            "wait": self._pause,
            "before_sleep": self._check_deadline,
            "reraise": True,
        }

    def _pause(self, state: tenacity.RetryCallState) -> float:
        if isinstance(failure := _failure(state), RetryAfter):
            return failure.seconds
        doubling = tenacity.wait_exponential(self.first_seconds, max=60 * self.first_seconds)
        return (doubling + tenacity.wait_random(0, self.first_seconds / 2))(state)

    def _check_deadline(self, state: tenacity.RetryCallState) -> None:
        if time.monotonic() + state.upcoming_sleep > self.deadline:
            raise GitHubError(
                f"{str(_failure(state)).rstrip('.')}, and waiting for it would pass this job's time limit. "
                f"Run the job again in {math.ceil(state.upcoming_sleep / 60) or 1} min."
            )


def _failure(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
