"""Asks fresh agents for structured replies. Each call is a step, is checked against the budget, and is validated."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from bot.agents.batch import Agent, CallBatch, coder
from bot.agents.briefs import Brief, Failure, SeatedTask, build_requests, read_reply, read_turn, size_conversations
from bot.agents.memory import BriefMemory
from bot.agents.outages import Patience
from bot.config import Seat
from bot.domain import Fallback
from bot.errors import ModelError, OverBudget, OverDailyCap, WardmoteError
from bot.services.durable.steps import Steps, together
from bot.services.models.budget import Budget
from bot.services.models.choice import ModelChooser
from bot.services.models.interface import Completion, Conversation, Counts, Model, Request, Turn, blocks_of
from bot.text.markers import digest
from bot.text.templates import prompt

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T", str, Conversation)

TRIES = 3

_Prompt = Request | Conversation


@dataclass(frozen=True)
class _Round(Generic[T, R]):
    """How the seats of one round are asked, and how their replies are read."""

    build: Callable[[list[SeatedTask[T, R]]], Sequence[_Prompt]]
    read: Callable[[Completion], R | Failure]


class Agents:
    """A run's access to models, which keeps each call within the budget and handles retries and refusals."""

    def __init__(
        self,
        open_model: Callable[[], Model],
        budget: Budget,
        step: Steps,
        *,
        check_cancelled: Callable[[], Awaitable[None]],
        poll_seconds: float,
        choice: ModelChooser | None = None,
        outage_seconds: float = 0,
        retry_seconds: float = 1,
        say: Callable[[str], None] = lambda note: None,
        before_spending: Callable[[], Awaitable[None]] | None = None,
        language: str | None = None,
        briefs: BriefMemory | None = None,
    ) -> None:
        """Wait for models that are out for `outage_seconds` in all, and `say` so.

        `before_spending` is awaited once, ahead of the first call, and may lower the budget. With a `language`, every
        agent is told to write in it.
        """
        self.language = language
        self.has_dropped_images = False
        """Whether an API refused the run's pictures, after which it went on without them."""
        self.briefs = briefs or BriefMemory()
        self._patience = Patience(outage_seconds, retry_seconds, budget, step, self._watch_for_cancel, say)
        self._before_spending = before_spending
        self._choice = choice
        self._served: dict[str, str] = {}
        self._replaced: dict[Agent, Agent] = {}
        self._cached: set[object] = set()
        self._open_model = open_model
        self._budget = budget
        self._step = step
        self._check_cancelled = check_cancelled
        self._poll_seconds = poll_seconds

    @cached_property
    def model(self) -> Model:
        """The model that answers unless a panel's seat has its own. It is opened when first needed."""
        return self._open_model()

    @property
    def calls(self) -> int:
        """The number of model calls that the run has made."""
        return self._budget.spend.calls

    @property
    def budget(self) -> Budget:
        return self._budget

    @property
    def outage(self) -> Completion | None:
        """The last outage that the run gave up on, after which the same run can succeed later."""
        return self._patience.gave_up_on

    def use_cheap_model(self, name: str | None) -> None:
        """Switch the run to the model for work that needs little thought. `name` is the config's choice, if any."""
        if self._choice:
            self.model = self._choice.cheap(name)

    async def count_tokens(self, contexts: Sequence[tuple[str, list[dict[str, Any]]]]) -> list[int] | None:
        """Return how many tokens each system prompt, with its tools, adds to a request.

        Return None if the model cannot count them. Counting is free.
        """
        if not isinstance(model := self.model, Counts):
            return None
        bare, *counts = await together(*(self._step(model.count_tokens, *context) for context in [("", []), *contexts]))
        added = [count - bare for count in counts if count is not None and bare is not None]
        return added if len(added) == len(contexts) else None

    def require_tools(self) -> None:
        """Raise SettingsError unless the run's model can use tools."""
        coder(self.model)

    async def converse(self, talk: Conversation) -> Turn:
        """Return the model's next turn in a conversation with tools, or raise ModelError if none is usable."""
        [turn] = await self.converse_each([talk], [self._lone_agent])
        if isinstance(turn, Failure):
            raise ModelError(f"The model gave no usable reply: {turn.cause}.")
        return turn

    async def converse_each(self, talks: Sequence[Conversation], panel: Sequence[Agent]) -> list[Turn | Failure]:
        """Return each agent's next turn in its conversation, asked for in parallel.

        An unusable turn is asked for again. It is never returned, as none of its tools may be run. An agent that moves
        to a fallback model stays there, since every later turn holds what was refused.
        """
        seats = [
            SeatedTask[Conversation, Turn](self._seated(agent), talk.but(system=self._in_language(talk.system)))
            for agent, talk in zip(panel, talks, strict=True)
        ]
        round_ = _Round[Conversation, Turn](lambda waiting: size_conversations(waiting, self._budget), read_turn)
        return await self._hold(round_, seats, retries=(TRIES - 1) * len(seats))

    def seat(self, seats: Sequence[Seat], *, picked: bool) -> list[Agent]:
        """Return an agent for each seat of a panel. `picked` says that a flag named the models, and not the config.

        Where every seat has a model and the run has none, the first seat's does the rest of the work too, so that a
        panel on the premises stays there.
        """
        models = [
            self._choice.for_seat(seat.model, picked=picked) if self._choice and seat.model else None for seat in seats
        ]
        if self._choice and not self._choice.has_default and models[0] and all(models):
            self.model = models[0]
        return [Agent(model or self.model, seat.effort) for model, seat in zip(models, seats, strict=True)]

    def name_of(self, agent: Agent) -> str:
        """Return the name of the model that really answered for an agent, which may not be the one asked."""
        name = self._replaced.get(agent, agent).model.name
        return self._served.get(name, name)

    def fallback_of(self, agent: Agent) -> Fallback | None:
        """Say which model took an agent's seat, if its own refused."""
        if replacement := self._replaced.get(agent):
            return Fallback(refused_by=agent.model.name, sent_to=replacement.model.name)
        return None

    async def ask(self, schema: type[R], brief: Brief, task: str, *, retries: int = TRIES - 1) -> R:
        """Ask one agent for a reply that fits the schema, and raise ModelError if it gives no usable one."""
        [answer] = await self.ask_each(schema, brief, [task], retries=retries)
        if isinstance(answer, Failure):
            raise ModelError(f"The model gave no usable reply: {answer.cause}.")
        return answer

    async def ask_each(
        self, schema: type[R], brief: Brief, tasks: Sequence[str], *, retries: int, panel: Sequence[Agent] = ()
    ) -> list[R | Failure]:
        """Ask one agent for each task, in parallel. Those that fail are asked again, `retries` times in all.

        A refused task goes to a fallback model even when no retry is left.
        """
        brief = replace(brief, system=self._in_language(brief.system))
        agents = panel or [Agent(self.model) for _ in tasks]
        seats = [SeatedTask[str, R](self._seated(agent), task) for agent, task in zip(agents, tasks, strict=False)]
        round_ = _Round(
            lambda waiting: build_requests(schema, brief, waiting, self._budget), partial(read_reply, schema)
        )
        return await self._hold(round_, seats, retries=retries)

    @cached_property
    def _lone_agent(self) -> Agent:
        return Agent(self.model)

    def _seated(self, agent: Agent) -> Agent:
        return self._replaced.get(agent, agent)

    def _in_language(self, system: str) -> str:
        return prompt(__package__, "language", system=system, language=self.language) if self.language else system

    async def _hold(self, round_: _Round[T, R], seats: list[SeatedTask[T, R]], *, retries: int) -> list[R | Failure]:
        """Ask every seat, and again those that failed or were refused. Raise OverBudget if none could be answered."""
        prepare, self._before_spending = self._before_spending, None
        if prepare:
            await prepare()
        waiting = seats
        for tries_left in reversed(range(TRIES)):
            if not waiting:
                break
            try:
                requests = round_.build(waiting)
            except OverBudget:
                if len(waiting) == len(seats):
                    raise
                break  # the others' answers are paid for
            await self._answer(round_, waiting, requests)
            moved = [seat for seat in waiting if tries_left and self._move_to_fallback(seat)]
            failed = [s for s in waiting if isinstance(s.answer, Failure) and s.last and s.last.worth_retrying]
            waiting = moved + failed[: max(0, retries - len(moved))]
            retries -= len(waiting)
        return [seat.answer for seat in seats]

    async def _answer(self, round_: _Round[T, R], seats: list[SeatedTask[T, R]], requests: Sequence[_Prompt]) -> None:
        """Give each seat its answer or its failure. A call that meets an outage is made again, after a pause."""
        while True:
            unanswered: list[tuple[SeatedTask[T, R], Completion]] = []
            completions = await self._call_all([seat.agent for seat in seats], requests)
            if not self.has_dropped_images and any(map(_is_refused_for_images, requests, completions)):
                self.has_dropped_images = True  # or whoever attached it could stop every command on the thread
                requests = round_.build(seats)
                continue
            for seat, completion in zip(seats, completions, strict=True):
                if completion.is_outage:
                    unanswered.append((seat, completion))
                else:
                    seat.last, seat.answer = completion, round_.read(completion)
            if not unanswered:
                self._patience.recover()
                return
            if not await self._patience.wait([failure for _, failure in unanswered]):
                break
            seats = [seat for seat, _ in unanswered]
            try:
                requests = round_.build(seats)
            except OverBudget:  # tries that broke off have used it up, so the outage is still the cause
                break
        for seat, failure in unanswered:
            seat.last, seat.answer = failure, Failure(self._patience.cause(failure), is_lasting=True)

    def _batch(self, agents: list[Agent]) -> CallBatch:
        watch = asyncio.create_task(self._watch_for_cancel())
        return CallBatch(agents, self._budget, watch, retry_seconds=self._patience.retry_seconds)

    def _move_to_fallback(self, seat: SeatedTask[T, R]) -> bool:
        """Give a refused seat to another model, which gets the task as it first was. A seat moves only once."""
        if seat.last is None or seat.agent in self._replaced.values():
            return False
        if (model := self._fallback_after(seat.last, seat.agent.model)) is None:
            return False
        self._replaced[seat.agent] = Agent(model, seat.agent.effort)
        seat.agent, seat.last = self._replaced[seat.agent], None
        return True

    def _fallback_after(self, completion: Completion, refuser: Model) -> Model | None:
        model = self._choice.fallback(refuser.name) if self._choice and completion.wants_fallback else None
        if model:
            self._budget.note_fallback(Fallback(refused_by=refuser.name, sent_to=model.name))
        return model

    async def _call_all(self, agents: list[Agent], requests: Sequence[_Prompt]) -> list[Completion]:
        if self.calls or self._patience.waited:
            await self._step(self._check_cancelled)
        if self.has_dropped_images:
            requests = [request.without_images() for request in requests]
        batch = self._batch(agents)
        entries = [(agent.cache_group, _prefix(request)) for agent, request in zip(agents, requests, strict=True)]
        for place in (place for place, entry in enumerate(entries) if entry in self._cached):
            batch.began(place).set()  # the last batch wrote it, so nobody need wait
        try:
            answers = await together(*(self._call(batch, request, place) for place, request in enumerate(requests)))
        finally:
            batch.cancellation.cancel()
        self._cached = {entry for entry, answer in zip(entries, answers, strict=True) if not answer.was_turned_away}
        return answers

    async def _call(self, batch: CallBatch, request: _Prompt, place: int) -> Completion:
        name = batch.agents[place].model.name
        try:
            if isinstance(request, Request):
                completion = await self._step(batch.call_model, name, request, place)
            else:
                completion = await self._step(batch.take_turn, name, request, place)
        except (WardmoteError, asyncio.CancelledError) as error:
            self._note_interruption(name, error)
            raise
        finally:
            batch.began(place).set()
        self._served[name] = completion.served_by or self._served.get(name, name)
        if not completion.was_turned_away:
            self._budget.charge(name, completion.usage, self._served[name])
        return completion

    def _note_interruption(self, name: str, error: BaseException) -> None:
        if not isinstance(error, OverDailyCap):
            self._budget.charge_interrupted(name)

    async def _watch_for_cancel(self) -> None:
        """Poll until the run is cancelled, and then raise. It never returns.

        This is not a step: the call that it interrupts records what happened.
        """
        while True:
            await asyncio.sleep(self._poll_seconds)
            await self._check_cancelled()


def _is_refused_for_images(request: _Prompt, completion: Completion) -> bool:
    return completion.blames_images and request.tokens > request.without_images().tokens


def _prefix(request: _Prompt) -> str | None:
    """Return a name for the start that a request may share with others through the cache."""
    if isinstance(request, Conversation):
        return digest(request.system, request.tools, request.reply_schema, blocks_of(request.messages[0])[:-1])
    return digest(request.system, request.shared, request.reply_schema) if request.cache else None
