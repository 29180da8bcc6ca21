"""Asks agents for a structured answer that they may first look things up for, in the tool loop.

An agent is told when a cap makes a turn its last. If it still gives no answer, or turns out to be unable to use tools,
it is asked once more without them, and shown what it has seen.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pydantic import BaseModel

from bot.agents import forms
from bot.agents.asking import Agents
from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure, read_reply
from bot.agents.tool_loop import MOST_CALLS_A_TURN, Session, Tool, run_sessions
from bot.errors import OverBudget
from bot.services.models.interface import Conversation, Request, Turn, can_see, can_use_tools
from bot.text.context import clip, estimate_tokens
from bot.text.templates import prompt

R = TypeVar("R", bound=BaseModel)

_WARNING_TURNS = 3
_REPAIR_TURNS = 2


@dataclass(frozen=True)
class Allowance:
    """The caps on how long agents may go on looking."""

    turns: int = 12
    """The most turns of each agent, with the one that answers. A repair is one more."""
    share: float = 0.5
    """The part of the run's remaining cost, or tokens, after which they must answer."""
    calls_kept: int = 0
    """The model calls that the command still needs afterwards."""


@dataclass(frozen=True)
class Inquiry(Generic[R]):
    """What one agent is asked."""

    task: str
    check: Callable[[R], Awaitable[str]] | None = None
    """A function that returns what is wrong with an answer, in words for the agent, or "". It gets one repair.

    The repaired answer is not checked here, so the caller still verifies whatever it is given.
    """
    agent: Agent | None = None
    answer: R | None = None
    """What the agent has already answered, as part of another request. It is only asked again for a repair."""


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """An agent's answer, or why there is none."""

    answer: R | Failure
    note: str = ""
    """A sentence for the reply, if the agent had no tools or was stopped from looking further."""
    used: frozenset[str] = frozenset()
    """The names of the tools that it called."""


async def investigate(
    agents: Agents, schema: type[R], brief: Brief, inquiry: Inquiry[R], tools: Sequence[Tool], allowance: Allowance
) -> Outcome[R]:
    """Let one agent use the tools until it answers. See `investigate_each`."""
    [outcome] = await investigate_each(agents, schema, brief, [inquiry], tools, allowance)
    return outcome


async def investigate_each(
    agents: Agents,
    schema: type[R],
    brief: Brief,
    inquiries: Sequence[Inquiry[R]],
    tools: Sequence[Tool],
    allowance: Allowance,
) -> list[Outcome[R]]:
    """Let an agent for each inquiry use the tools until it answers. With no tools, each is simply asked.

    It raises OverBudget if the run's caps let none of them answer.
    """
    used, brief = agents.budget.share_used, replace(brief, reused=brief.reused or len(inquiries) > 1)
    caps = _Caps(agents, allowance, last_share=used + allowance.share * (1 - used), agent_count=len(inquiries))
    cases = [_Case(schema, brief, inquiry, inquiry.agent or Agent(agents.model), tools, caps) for inquiry in inquiries]
    for case, inquiry in zip(cases, inquiries, strict=True):
        if inquiry.answer is not None:
            await case.take_plain(inquiry.answer)
    await run_sessions(agents, [case.session for case in cases if case.has_tools and case.answer is None])
    try:
        for _ in range(2):  # the second time is the repair
            if waiting := [case for case in cases if case.needs_plain_request]:
                tasks = [case.plain_task(len(waiting)) for case in waiting]
                panel = [case.session.agent for case in waiting]
                retries = len(waiting) * (2 if len(cases) == 1 else 1)
                answers = await agents.ask_each(schema, brief, tasks, retries=retries, panel=panel)
                for case, answer in zip(waiting, answers, strict=True):
                    await case.take_plain(answer)
    except OverBudget as error:
        for case in cases:
            case.failure = case.failure or Failure(str(error).rstrip("."), is_lasting=True)
        if all(case.answer is None for case in cases):
            raise
    return [case.outcome for case in cases]


@dataclass(frozen=True)
class _Caps:
    """What the agents of one investigation may spend together."""

    agents: Agents
    allowance: Allowance
    last_share: float
    agent_count: int

    def turns_left(self, taken: int) -> int:
        """Return the turns that an agent still has, with the one that must answer. It always has that one."""
        budget = self.agents.budget
        if budget.share_used > self.last_share:
            return 1
        # One call each is held back, for a repair or for asking without tools.
        affordable = (budget.calls_left - self.allowance.calls_kept) // self.agent_count - 1
        return max(1, min(self.allowance.turns - taken, affordable))

    def can_pay(self, agent: Agent, prompts: list[int], reply_tokens: int) -> bool:
        """Return whether the run's caps leave room for requests of these sizes."""
        try:
            allowed = self.agents.budget.allow(agent.model.name, prompts, reply_tokens)
        except OverBudget:
            return False
        return allowed >= reply_tokens


class _Case(Generic[R]):
    """One inquiry on its way to an answer."""

    def __init__(
        self, schema: type[R], brief: Brief, inquiry: Inquiry[R], agent: Agent, tools: Sequence[Tool], caps: _Caps
    ) -> None:
        self._schema, self._brief, self._inquiry, self._caps = schema, brief, inquiry, caps
        self.has_tools = bool(tools) and can_use_tools(agent.model)
        self.answer: R | None = None
        self.failure: Failure | None = None
        self._faults = ""
        self._is_settled = self._was_misfit = False
        self._lacks_tools = bool(tools) and not self.has_tools
        turns = caps.turns_left(taken=0)
        self._must_answer = turns == 1
        self._was_stopped = self.has_tools and self._must_answer
        talk = _opening(
            schema,
            brief,
            prompt(__package__, "inquiry", task=inquiry.task, turns=turns, calls=MOST_CALLS_A_TURN),
            agent,
            tools,
        )
        self.session = Session(agent, talk, tools, turns=caps.allowance.turns + _REPAIR_TURNS, react=self._react)

    @property
    def needs_plain_request(self) -> bool:
        """Whether the agent should be asked without tools. One that failed for another reason would fail again."""
        failure = self.session.failure
        has_failed = failure is not None and self.session.ending == "model" and not failure.lacks_tools
        return not (self._is_settled or has_failed or self.failure)

    @property
    def outcome(self) -> Outcome[R]:
        failure = self.failure or self.session.failure or Failure("it gave no answer")
        used = frozenset(call.name for call, _ in self.session.seen)
        return Outcome(failure if self.answer is None else self.answer, self._note(), used)

    def plain_task(self, at_once: int) -> str:
        """Return the task for a request without tools, with the latest results that fit and any faults to repair."""
        seen: list[str] = []
        room = self._room(at_once)
        for call, result in reversed(self.session.seen):
            look = f"{call.name} {clip(json.dumps(call.input, ensure_ascii=False), 200)}\n{result}"
            if (room := room - estimate_tokens(look)) >= 0:
                seen.insert(0, look)
        earlier = self.answer.model_dump_json() if self.answer else ""
        values = {"seen": seen, "had_tools": bool(self.session.tools), "earlier": earlier, "faults": self._faults}
        return prompt(__package__, "without_tools", task=self._inquiry.task, **values)

    async def take_plain(self, answer: R | Failure) -> None:
        """Take the answer to a request without tools."""
        if isinstance(answer, Failure):
            self.failure = answer
        else:
            self._was_stopped |= self.answer is None and self.session.failure is not None
            await self._take(answer)

    def _room(self, at_once: int) -> int:
        """Return the tokens for results in a plain request: so few that the run can pay for `at_once` of those."""
        agent, brief = self.session.agent, self._brief
        room, rest = agent.model.window // 2 - brief.tokens, brief.tokens + estimate_tokens(self._inquiry.task)
        while room > 0 and not self._caps.can_pay(agent, [rest + room] * at_once, brief.reply_tokens // 2):
            room = room * 3 // 4
        return room

    async def _take(self, answer: R) -> None:
        is_first, self.answer = self.answer is None, answer
        self._faults = await self._inquiry.check(answer) if is_first and self._inquiry.check else ""
        self._is_settled = not self._faults

    async def _react(self, turn: Turn) -> str:
        if turn.calls:
            return self._after_looking()
        answer = read_reply(self._schema, turn)
        if isinstance(answer, Failure):
            if self._was_misfit:  # as when a server drops the tools without a word
                self._lacks_tools, self.session.ending = not self.session.seen, "done"
            self._was_misfit = True
            return f"That could not be used, because {answer.cause}. Give your final answer again, in its format."
        await self._take(answer)
        if self._is_settled:
            self.session.ending = "done"
            return ""
        # A repair may take one more look, where there is room for it.
        self._must_answer = self._turns_left() == 1
        return prompt(__package__, "repair", faults=self._faults, may_look=not self._must_answer)

    def _after_looking(self) -> str:
        if self._must_answer:
            self._was_stopped |= self.answer is None
            self.session.ending = "turns"
            return ""
        left = 1 if self.answer else self._turns_left()
        if left == 1:
            self._was_stopped |= self.answer is None
            self._must_answer = True
            return "This is your last turn, so call no more tools. Answer now, and say what you could not find out."
        return f"You have {left} turns left, with the one that answers." if left <= _WARNING_TURNS else ""

    def _turns_left(self) -> int:
        return 1 if self.session.is_nearly_full else self._caps.turns_left(self.session.taken)

    def _note(self) -> str:
        lost_tools = self.session.failure is not None and self.session.failure.lacks_tools
        if self._lacks_tools or (lost_tools and not self.session.seen):
            return f"`{self.session.agent.model.name}` cannot use tools, so it answered without reading the code."
        if self._was_stopped:
            return "The agent reached its limit on reading, and answered from what it had seen."
        return ""


def _opening(schema: type[R], brief: Brief, task: str, agent: Agent, tools: Sequence[Tool]) -> Conversation:
    request = Request(
        system=brief.system,
        shared=brief.shared,
        task=task,
        reply_schema=forms.json_schema(schema),
        max_tokens=brief.reply_tokens,
        cache=brief.reused and brief.is_cacheable,
        images=brief.images if can_see(agent.model) else (),
    )
    return Conversation(
        system=request.system,
        tools=tuple(tool.definition for tool in tools),
        messages=({"role": "user", "content": request.blocks},),
        max_tokens=request.max_tokens,
        reply_schema=request.reply_schema,
    )
