"""Checks the quotes in a panel's replies, and gives each agent whose quote failed one chance to repair it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pydantic import BaseModel

from bot.agents.asking import Agents
from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.agents.citations import Citation, repair_note
from bot.agents.grounding import Grounds
from bot.errors import OverBudget
from bot.services.durable.steps import Steps
from bot.text.templates import prompt

R = TypeVar("R", bound=BaseModel)


@dataclass(frozen=True)
class Checked(Generic[R]):
    """An agent's reply, with a checked citation for each entry of its `citations`, if it has that field."""

    reply: R
    citations: tuple[Citation, ...]

    @property
    def has_failed_quote(self) -> bool:
        return not all(citation.verified for citation in self.citations)


@dataclass(frozen=True)
class QuoteCheck:
    """The check on what the agents of one brief cite."""

    agents: Agents
    step: Steps
    grounds: Grounds
    brief: Brief

    async def check(self, answers: Sequence[R | Failure]) -> list[Checked[R] | Failure]:
        """Return each reply with its quotes looked up."""
        return [
            answer
            if isinstance(answer, Failure)
            else Checked(answer, tuple(await self.grounds.check(getattr(answer, "citations", []), self.step)))
            for answer in answers
        ]

    async def repair(
        self, answers: Sequence[Checked[R] | Failure], tasks: Sequence[str], panel: Sequence[Agent], *, most: int
    ) -> dict[int, Checked[R]]:
        """Ask up to `most` of the agents whose quotes failed once more, and return their new replies by place.

        A repair that is unusable, or that the budget has no room for, is left out, so the first reply stands.
        """
        failed = [(n, one) for n, one in enumerate(answers) if isinstance(one, Checked) and one.has_failed_quote]
        if not (failed := failed[: max(0, most)]):
            return {}
        again = [
            prompt(
                "bot.agents",
                "repair_quotes",
                task=tasks[n],
                reply=one.reply.model_dump_json(),
                note=repair_note(one.citations),
            )
            for n, one in failed
        ]
        schema, brief = type(failed[0][1].reply), replace(self.brief, reused=True)  # it reads the round's cache entry
        try:
            replies = await self.agents.ask_each(schema, brief, again, retries=0, panel=[panel[n] for n, _ in failed])
        except OverBudget:
            return {}
        checked = zip(failed, await self.check(replies), strict=True)
        return {place: second for (place, _), second in checked if isinstance(second, Checked)}
