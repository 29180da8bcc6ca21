"""Turns a brief and its tasks into requests to models, and reads their replies."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from bot.agents import forms
from bot.agents.batch import Agent
from bot.services.models.budget import Budget
from bot.services.models.interface import Coder, Completion, Request
from bot.text.context import estimate_tokens

R = TypeVar("R", bound=BaseModel)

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


@dataclass(frozen=True)
class Failure:
    """The reason why an agent gave no usable reply."""

    cause: str
    cut_off: bool = False
    is_lasting: bool = False
    """Whether asking again would not help."""


@dataclass
class SeatedTask(Generic[R]):
    """An agent, its task, and what came of asking it so far."""

    agent: Agent
    task: str
    answer: R | Failure = field(default_factory=lambda: Failure("it was not asked"))
    last: Completion | None = None


def build_requests(schema: type[R], brief: Brief, seats: list[SeatedTask[R]], budget: Budget) -> list[Request]:
    """Return a request for each seat, sized to the budget, or raise OverBudget if they do not fit."""
    shared = estimate_tokens(brief.system + brief.shared)
    # Only Claude, which alone is a Coder, has a cache of this kind.
    is_one_form = (
        bool(brief.form) and shared >= _WORTH_ONE_FORM and all(isinstance(s.agent.model, Coder) for s in seats)
    )
    instruction = forms.instruction(schema) if is_one_form else ""
    tasks = [seat.task + instruction + _correction(seat) for seat in seats]
    prompts = [shared + estimate_tokens(task) for task in tasks]
    wanted = brief.reply_tokens * (2 if any(seat.last and seat.last.cut_off for seat in seats) else 1)
    longest = min(wanted, max(seat.agent.model.max_output for seat in seats))
    max_tokens = budget.allow([seat.agent.model.name for seat in seats], prompts, longest)
    sharing = Counter(seat.agent.cache_group for seat in seats)
    return [
        Request(
            system=brief.system,
            shared=brief.shared,
            task=task,
            reply_schema=forms.json_schema(*brief.form) if is_one_form else forms.json_schema(schema),
            max_tokens=min(max_tokens, seat.agent.model.max_output),
            effort=seat.agent.effort,
            # An entry costs extra to write, and the next round's schema voids it: a lone call gains nothing.
            cache=shared >= _SHORTEST_CACHED
            and (brief.reused or is_one_form or sharing[seat.agent.cache_group] > 1 or bool(seat.last)),
        )
        for seat, task in zip(seats, tasks, strict=True)
    ]


def read_reply(schema: type[R], completion: Completion) -> R | Failure:
    """Return the reply that a completion holds, or the reason why it cannot be used."""
    if completion.problem:
        return Failure(completion.problem, completion.cut_off, not completion.worth_retrying)
    if not completion.text.strip():
        return Failure("the reply was empty")
    try:
        return schema.model_validate_json(completion.text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "reply"
        return Failure(f"the reply did not fit its format (`{place}`: {fault['msg']})")


def _correction(seat: SeatedTask[R]) -> str:
    if seat.last is None or not isinstance(seat.answer, Failure):
        return ""
    shorter = ", more briefly" if seat.last.cut_off else ""
    return f"\n\nAn earlier attempt at this could not be used, because {seat.answer.cause}. Answer again{shorter}."
