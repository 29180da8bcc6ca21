"""Model calls that run at the same time, against the clock and `/cancel`. Each method is a step."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from bot.config import Effort
from bot.errors import SettingsError
from bot.services.durable.steps import step_named
from bot.services.models.budget import Budget
from bot.services.models.interface import Coder, Completion, Conversation, Model, Request, Turn, has_prompt_cache

T = TypeVar("T")
C = TypeVar("C", bound=Completion)

_QUICK_PAUSES = (0.5, 1, 2)  # multiples of `WARDMOTE_RETRY_SECONDS`


@dataclass(frozen=True, eq=False)
class Agent:
    """The model and effort that fill one seat of a panel. Two agents with the same of both are still distinct."""

    model: Model
    effort: Effort | None = None

    @property
    def cache_group(self) -> tuple[str, Effort | None]:
        """The key that is equal for agents that can share a prompt cache."""
        return self.model.name, self.effort


@dataclass(frozen=True)
class CallBatch:
    """A set of parallel model calls, which stop when the run is cancelled or runs out of time."""

    agents: list[Agent]
    budget: Budget
    cancellation: asyncio.Task[None]
    _began: dict[object, asyncio.Event] = field(default_factory=dict)
    retry_seconds: float = 1.0

    def began(self, place: int) -> asyncio.Event:
        """Return the event that is set once the agent at `place` need not wait for its prompt cache to be written."""
        return self._began.setdefault(self.agents[place].cache_group, asyncio.Event())

    @step_named("call_model")
    async def call_model(self, name: str, request: Request, place: int) -> Completion:
        """Send a request to the agent at `place`, and return its completion.

        The model's `name` is an argument so that it is part of the step's digest.
        """
        if request.cache:
            await self._wait_for_cache(place)
        call = partial(self._call, lambda: self.agents[place].model.complete(request, self.began(place).set))
        return await self.budget.paying(name, request.tokens, request.max_tokens, call)

    @step_named("take_turn")
    async def take_turn(self, name: str, talk: Conversation, place: int = 0) -> Turn:
        """Ask the agent at `place` for the next turn of a conversation with tools."""
        if len(talk.messages) == 1:  # later, each conversation has a cache entry of its own
            await self._wait_for_cache(place)
        model = self.agents[place].model
        # A released `Coder` takes no `began`, and says nothing of a cache.
        began = [self.began(place).set] if self.agents[1:] and has_prompt_cache(model) else []
        if not began:
            self.began(place).set()
        call = partial(self._call, lambda: coder(model).converse(talk, *began))
        return await self.budget.paying(name, talk.tokens, talk.max_tokens, call)

    async def _wait_for_cache(self, place: int) -> None:
        """Wait until an earlier agent's reply has begun, as only then can its cache entry be read."""
        if any(other.cache_group == self.agents[place].cache_group for other in self.agents[:place]):
            await self.began(place).wait()

    async def _call(self, send: Callable[[], Awaitable[C]]) -> C:
        """Make a call, and soon again if it is turned away, so that a hiccup does not hold up the whole round."""

        async def insist() -> C:
            for multiple in _QUICK_PAUSES:
                completion, pause = await send(), multiple * self.retry_seconds
                if not completion.was_turned_away or (completion.retry_after or 0) > _QUICK_PAUSES[-1]:
                    return completion
                await asyncio.sleep(max(pause, completion.retry_after or 0))
            return await send()

        return await self._in_time(insist)

    async def _in_time(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if self.budget.seconds_left > 0:
            call = asyncio.create_task(work())
            racers: list[asyncio.Task[Any]] = [call, self.cancellation]
            try:
                done, _ = await asyncio.wait(racers, timeout=self.budget.seconds_left, return_when="FIRST_COMPLETED")
            finally:
                call.cancel()
            if call in done:
                return call.result()
            if done:
                self.cancellation.result()
        raise self.budget.over("minutes")


def coder(model: Model) -> Coder:
    """Return the model as a `Coder`, or raise SettingsError if it cannot use tools."""
    if not isinstance(model, Coder):
        raise SettingsError(f"`{model.name}` cannot use tools. Choose a Claude model, or an `openai:` one that can.")
    if not model.is_strong:
        raise SettingsError(
            f"`{model.name}` has a context of {model.window:,} tokens, which is too small for work with tools. "
            "Choose a Claude model, or give the server a larger context and set `WARDMOTE_OPENAI_WINDOW` to it."
        )
    return model
