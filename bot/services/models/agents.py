"""Asks fresh agents for structured replies. Each call is a step, is checked against the budget, and is validated."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from bot.errors import ModelError, WardmoteError
from bot.services.durable.steps import Steps, together
from bot.services.models.budget import Budget
from bot.services.models.interface import Completion, Model, Request
from bot.text.context import estimate_tokens

R = TypeVar("R", bound=BaseModel)

TRIES = 3
_SHORTEST_CACHED = 512  # no Claude model caches a shorter prefix


@dataclass(frozen=True)
class Brief:
    """What the agents of one round are all told."""

    system: str
    shared: str
    reply_tokens: int = 8_000
    """Thinking counts towards this."""
    reused: bool = False
    """Whether later calls will share this brief and its schema."""


@dataclass(frozen=True)
class Failure:
    cause: str
    cut_off: bool = False


@dataclass
class _Seat(Generic[R]):
    task: str
    answer: R | Failure = field(default_factory=lambda: Failure("it was not asked"))
    last: Completion | None = None


@dataclass(frozen=True)
class _Wave:
    """Calls that are made at the same time."""

    model: Model
    budget: Budget
    cancellation: asyncio.Task[None]
    began: asyncio.Event = field(default_factory=asyncio.Event)

    async def call_model(self, name: str, request: Request, place: int) -> Completion:
        """The model's `name` is an argument so that it is part of the step's digest."""
        if request.cache and place > 0:
            await self.began.wait()  # a cache entry can be read only once the first reply has begun
        if self.budget.seconds_left > 0:
            call = asyncio.create_task(self.model.complete(request, self.began.set))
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


class Agents:
    def __init__(
        self,
        open_model: Callable[[], Model],
        budget: Budget,
        step: Steps,
        *,
        check_cancelled: Callable[[], Awaitable[None]],
        poll_seconds: float,
    ) -> None:
        self._open_model = open_model
        self._budget = budget
        self._step = step
        self._check_cancelled = check_cancelled
        self._poll_seconds = poll_seconds

    @cached_property
    def model(self) -> Model:
        return self._open_model()

    @property
    def calls(self) -> int:
        return self._budget.spend.calls

    async def ask(self, schema: type[R], brief: Brief, task: str, *, retries: int = TRIES - 1) -> R:
        [answer] = await self.ask_each(schema, brief, [task], retries=retries)
        if isinstance(answer, Failure):
            raise ModelError(f"The model gave no usable reply: {answer.cause}.")
        return answer

    async def ask_each(self, schema: type[R], brief: Brief, tasks: Sequence[str], *, retries: int) -> list[R | Failure]:
        """Ask one agent for each task, in parallel. Those that fail are asked again, `retries` times in all."""
        seats = [_Seat[R](task) for task in tasks]
        waiting = seats
        for _ in range(TRIES):
            if not waiting:
                break
            completions = await self._call_all(self._requests(schema, brief, waiting))
            for seat, completion in zip(waiting, completions, strict=True):
                seat.last, seat.answer = completion, _read(schema, completion)
            failed = [s for s in waiting if isinstance(s.answer, Failure) and s.last and s.last.worth_retrying]
            waiting = failed[: max(0, retries)]
            retries -= len(waiting)
        return [seat.answer for seat in seats]

    async def _call_all(self, requests: list[Request]) -> list[Completion]:
        if self.calls:
            await self._step(self._check_cancelled)
        wave = _Wave(self.model, self._budget, asyncio.create_task(self._watch_for_cancel()))
        try:
            return await together(*(self._call(wave, request, place) for place, request in enumerate(requests)))
        finally:
            wave.cancellation.cancel()

    async def _call(self, wave: _Wave, request: Request, place: int) -> Completion:
        try:
            completion = await self._step(wave.call_model, self.model.name, request, place)
        except (WardmoteError, asyncio.CancelledError):
            self._budget.charge_interrupted(self.model.name)
            raise
        finally:
            wave.began.set()
        self._budget.charge(self.model.name, completion.usage)
        return completion

    def _requests(self, schema: type[R], brief: Brief, seats: list[_Seat[R]]) -> list[Request]:
        tasks = [seat.task + _correction(seat) for seat in seats]
        shared = estimate_tokens(brief.system + brief.shared)
        prompts = [shared + estimate_tokens(task) for task in tasks]
        wanted = brief.reply_tokens * (2 if any(seat.last and seat.last.cut_off for seat in seats) else 1)
        max_tokens = self._budget.allow(self.model.name, prompts, min(wanted, self.model.max_output))
        return [
            Request(
                system=brief.system,
                shared=brief.shared,
                task=task,
                reply_schema=schema.model_json_schema(),
                max_tokens=max_tokens,
                # An entry costs extra to write, and the next round's schema voids it: a lone call gains nothing.
                cache=shared >= _SHORTEST_CACHED and (brief.reused or len(seats) > 1 or seats[0].last is not None),
            )
            for task in tasks
        ]

    async def _watch_for_cancel(self) -> None:
        """Ends only by raising. It is no step: the call that it interrupts records what happened."""
        while True:
            await asyncio.sleep(self._poll_seconds)
            await self._check_cancelled()


def _read(schema: type[R], completion: Completion) -> R | Failure:
    if completion.problem:
        return Failure(completion.problem, completion.cut_off)
    if not completion.text.strip():
        return Failure("the reply was empty")
    try:
        return schema.model_validate_json(completion.text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "reply"
        return Failure(f"the reply did not fit its format (`{place}`: {fault['msg']})")


def _correction(seat: _Seat[R]) -> str:
    if seat.last is None or not isinstance(seat.answer, Failure):
        return ""
    shorter = ", more briefly" if seat.last.cut_off else ""
    return f"\n\nAn earlier attempt at this could not be used, because {seat.answer.cause}. Answer again{shorter}."
