"""The one loop in which agents use tools: ask for a turn, run what it calls, and go on until an answer or a cap.

Every turn and every use of a tool is a step, so a resumed run rebuilds its conversations without repeating any.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError

from bot.agents.asking import Agents
from bot.agents.batch import Agent
from bot.agents.briefs import Failure
from bot.errors import OverBudget
from bot.services.durable.steps import together
from bot.services.models.interface import Conversation, ToolCall, Turn
from bot.text.context import estimate_tokens

A = TypeVar("A", bound=BaseModel)

MOST_CALLS_A_TURN = 12

Ending = Literal["done", "turns", "context", "budget", "model"]

_FULL_CONTEXT = 0.8  # of the model's window
_NEARLY_FULL_CONTEXT = 0.55
_RESULTS_OF_A_TURN = 0.2


@dataclass(frozen=True)
class Tool:
    """Something that an agent can call."""

    definition: dict[str, Any]
    """The tool as the Messages API is told of it."""
    takes: type[BaseModel]
    run: Callable[[Any], Awaitable[str]]
    """A function from an instance of `takes` to the text that the agent is given."""
    is_read_only: bool = False
    """Whether `run` is exactly one step and changes nothing, so that several calls can run at once."""

    @classmethod
    def of(cls, name: str, takes: type[A], run: Callable[[A], Awaitable[str]], *, is_read_only: bool = False) -> Self:
        """Return a tool that the docstring and the fields of `takes` describe."""
        schema = takes.model_json_schema()
        description = " ".join(schema.pop("description").split())
        fields = {key: _untitled(part) for key, part in schema["properties"].items()}
        input_schema = _untitled(schema) | {"properties": fields}
        definition = {"name": name, "description": description, "input_schema": input_schema}
        return cls(definition, takes, run, is_read_only)

    @property
    def name(self) -> str:
        return str(self.definition["name"])


@dataclass
class Session:
    """One agent's conversation with its tools, and how far it has come."""

    agent: Agent
    talk: Conversation
    tools: Sequence[Tool]
    turns: int
    """The most turns that the agent may take."""
    react: Callable[[Turn], Awaitable[str]]
    """A function that is given each turn once its tools have run, and returns a remark for the agent, if any.

    It must remark on a turn that called nothing, unless it ends the session.
    """
    taken: int = 0
    ending: Ending | None = None
    """Why the session is over. A tool or `react` ends it by setting "done", and the loop sets the others."""
    failure: Failure | None = None
    """The cause of the endings "budget" and "model"."""
    seen: list[tuple[ToolCall, str]] = field(default_factory=list)
    """Each call that the agent made, with its result."""
    context: int = 0
    """The tokens that the conversation holds."""

    @property
    def is_nearly_full(self) -> bool:
        """Whether one more turn of results could fill the model's context."""
        return self.context > _NEARLY_FULL_CONTEXT * self.agent.model.window


async def run_sessions(agents: Agents, sessions: Sequence[Session]) -> None:
    """Take turns until every session has an ending. They move in step, so that their calls are made in parallel."""
    while going := [session for session in sessions if session.ending is None]:
        try:
            turns = await agents.converse_each([s.talk for s in going], [s.agent for s in going])
        except OverBudget as error:
            for session in going:
                session.ending, session.failure = "budget", Failure(str(error).rstrip("."), is_lasting=True)
            return
        for session, turn in zip(going, turns, strict=True):
            if isinstance(turn, Failure):
                session.ending, session.failure = "model", turn
            else:
                await _advance(session, turn)


async def _advance(session: Session, turn: Turn) -> None:
    window = session.agent.model.window
    session.taken += 1
    results = _within(await _results(session, turn.calls), int(_RESULTS_OF_A_TURN * window))
    session.seen += zip(turn.calls, results, strict=True)
    session.context = turn.usage.prompt + turn.usage.output + sum(map(estimate_tokens, results))
    remark = await session.react(turn)
    session.talk = session.talk.after(turn, results, remark)
    if session.ending is None and session.taken >= session.turns:
        session.ending = "turns"
    elif session.ending is None and session.context > _FULL_CONTEXT * window:
        session.ending = "context"


async def _results(session: Session, calls: Sequence[ToolCall]) -> list[str]:
    """Run a turn's calls in order, and neighbours that only read all at once."""
    tools = {tool.name: tool for tool in session.tools}
    results: list[str] = []
    wanted = calls[:MOST_CALLS_A_TURN]
    for only_read, group in groupby(wanted, lambda call: call.name in tools and tools[call.name].is_read_only):
        uses = [partial(_use, session, tools.get(call.name), call) for call in group]
        if only_read:
            results += await together(*(use() for use in uses))
        else:
            results += [await use() for use in uses]
    return results + [f"Not run: a turn may make {MOST_CALLS_A_TURN} calls."] * (len(calls) - len(wanted))


async def _use(session: Session, tool: Tool | None, call: ToolCall) -> str:
    if session.ending:
        return "Not run."
    if tool is None:
        return f"Not run: there is no such tool. Choose from {', '.join(known.name for known in session.tools)}."
    # Models that are used to strict schemas give null for what they leave out.
    given = {name: value for name, value in call.input.items() if value is not None}
    try:
        asked = tool.takes.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        return f"Not run: `{'.'.join(map(str, fault['loc']))}`: {fault['msg']}."
    return await tool.run(asked)


def _within(results: list[str], tokens: int) -> list[str]:
    """Return a turn's results, with a notice in place of each that would pass its room. The first is always kept."""
    kept: list[str] = []
    for result in results:
        if kept and estimate_tokens(result) > max(tokens, 100):
            result = "Not shown, as this turn's results are too long together. Ask for it again."
        kept.append(result)
        tokens -= estimate_tokens(result)
    return kept


def _untitled(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key != "title"}
