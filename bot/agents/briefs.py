"""Turns a brief and its tasks into requests to models, and reads their replies."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from bot.agents import forms
from bot.agents.batch import Agent
from bot.domain import Image
from bot.services.models.budget import Budget
from bot.services.models.interface import (
    IMAGE_TOKENS,
    Completion,
    Conversation,
    Request,
    Turn,
    can_see,
    has_prompt_cache,
)
from bot.text.context import estimate_tokens

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T", str, Conversation)

_SHORTEST_CACHED = 512  # no Claude model caches a shorter prefix
_WORTH_ONE_FORM = 4_000  # below this, the fields that stay empty cost about what the cache saves


@dataclass(frozen=True)
class Brief:
    """What the agents of one round are all told."""

    system: str
    shared: str
    reply_tokens: int = 8_000
    """The most tokens that a reply may take, including the model's thinking."""
    reused: bool = False
    """Whether later calls will share this brief and its schema."""
    form: tuple[type[BaseModel], ...] = ()
    """The schemas of all the rounds that share this brief.

    A new schema voids the prompt cache, so a long brief is sent with one form that merges them all.
    """
    images: tuple[Image, ...] = ()
    """Pictures, which go to those of the agents that can see."""

    @property
    def tokens(self) -> int:
        """An estimate of its size."""
        return estimate_tokens(self.system + self.shared) + IMAGE_TOKENS * len(self.images)

    @property
    def is_cacheable(self) -> bool:
        """Whether it is long enough for a prompt cache to keep."""
        return self.tokens >= _SHORTEST_CACHED


@dataclass(frozen=True)
class Failure:
    """The reason why an agent gave no usable reply."""

    cause: str
    cut_off: bool = False
    is_lasting: bool = False
    """Whether asking again would not help."""
    lacks_tools: bool = False
    """Whether the model turned out to be unable to use tools."""


@dataclass
class SeatedTask(Generic[T, R]):
    """An agent, its task, and what came of asking it so far."""

    agent: Agent
    task: T
    answer: R | Failure = field(default_factory=lambda: Failure("it was not asked"))
    last: Completion | None = None


def build_requests(schema: type[R], brief: Brief, seats: list[SeatedTask[str, R]], budget: Budget) -> list[Request]:
    """Return a request for each seat, sized to the budget, or raise OverBudget if they do not fit."""
    is_one_form = (
        bool(brief.form) and brief.tokens >= _WORTH_ONE_FORM and all(has_prompt_cache(s.agent.model) for s in seats)
    )
    instruction = forms.instruction(schema) if is_one_form else ""
    tasks = [seat.task + instruction + _correction(seat) for seat in seats]
    max_tokens = _allowed(seats, [brief.tokens + estimate_tokens(task) for task in tasks], brief.reply_tokens, budget)
    sharing = Counter(seat.agent.cache_group for seat in seats)
    return [
        Request(
            system=brief.system,
            shared=brief.shared,
            task=task,
            reply_schema=forms.json_schema(*brief.form) if is_one_form else forms.json_schema(schema),
            max_tokens=min(max_tokens, seat.agent.model.max_output),
            effort=seat.agent.effort,
            images=brief.images if can_see(seat.agent.model) else (),
            # An entry costs extra to write, and the next round's schema voids it: a lone call gains nothing.
            cache=brief.is_cacheable
            and (brief.reused or is_one_form or sharing[seat.agent.cache_group] > 1 or bool(seat.last)),
        )
        for seat, task in zip(seats, tasks, strict=True)
    ]


def size_conversations(seats: list[SeatedTask[Conversation, Turn]], budget: Budget) -> list[Conversation]:
    """Return each seat's conversation with its reply sized to the budget, or raise OverBudget if they do not fit."""
    wanted = max(seat.task.max_tokens for seat in seats)
    max_tokens = _allowed(seats, [seat.task.tokens for seat in seats], wanted, budget)
    return [seat.task.but(max_tokens=min(max_tokens, seat.agent.model.max_output)) for seat in seats]


def read_turn(completion: Completion) -> Turn | Failure:
    """Return a turn whose tools may be run, or the reason why it cannot be used."""
    if completion.problem or not isinstance(completion, Turn):
        return _failure(completion)
    return completion


def read_reply(schema: type[R], completion: Completion) -> R | Failure:
    """Return the reply that a completion holds, or the reason why it cannot be used."""
    if completion.problem:
        return _failure(completion)
    if not completion.text.strip():
        return Failure("the reply was empty")
    try:
        return schema.model_validate_json(completion.text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "reply"
        return Failure(f"the reply did not fit its format (`{place}`: {fault['msg']})")


def _allowed(seats: list[SeatedTask[T, R]], prompts: list[int], wanted: int, budget: Budget) -> int:
    """Return the tokens that each reply may take. That is twice what is `wanted` after a reply was cut off."""
    if any(seat.last and seat.last.cut_off for seat in seats):
        wanted *= 2
    longest = min(wanted, max(seat.agent.model.max_output for seat in seats))
    return budget.allow([seat.agent.model.name for seat in seats], prompts, longest)


def _failure(completion: Completion) -> Failure:
    cause = completion.problem or "the reply was empty"
    return Failure(cause, completion.cut_off, not completion.worth_retrying, completion.lacks_tools)


def _correction(seat: SeatedTask[str, R]) -> str:
    if seat.last is None or not isinstance(seat.answer, Failure):
        return ""
    shorter = ", more briefly" if seat.last.cut_off else ""
    return f"\n\nAn earlier attempt at this could not be used, because {seat.answer.cause}. Answer again{shorter}."
