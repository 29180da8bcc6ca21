"""A model judges each criterion, and may look beyond the diff. Its "met" counts only with a quote that code found."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.agents.code_tools import CodeTools
from bot.agents.investigation import Allowance, Inquiry, Outcome, investigate_each
from bot.agents.tools import read_only
from bot.command import Context
from bot.commands.done.rules import evidence, of_changes
from bot.commands.done.snapshot import Criterion, Evidence, File
from bot.domain import TOO_COSTLY
from bot.errors import OverBudget
from bot.services.processes.changes import apply_rules, apply_to_all
from bot.text.templates import prompt

PART_TOKENS = 60_000
_AT_ONCE = 8
_TURNS = 6
_SHARE_OF_BUDGET = 0.6


# The model's answer about one criterion. No docstring, as pydantic would send it to the model.
class Judgement(BaseModel):
    evidence: list[Evidence]
    explanation: str
    status: Annotated[Literal["met", "not-met", "needs-human"], BeforeValidator(lambda value: str(value).lower())]


async def judge(
    ctx: Context, criteria: Sequence[Criterion], files: Sequence[File], author: str = "", code: CodeTools | None = None
) -> list[Criterion]:
    """Have the model judge each criterion against the diff, and return the criteria with their statuses.

    Each criterion gets an agent of its own for each part of the diff, and carries its evidence to the next part. The
    agents can look up what the diff does not show in `code`, which is the repository with the change made.
    """
    judged = {criterion.id: criterion for criterion in criteria}
    quotes = _Quotes(files, author)
    tokens = min(PART_TOKENS, ctx.agents.model.window // 2)
    parts = await apply_to_all(of_changes.diff_parts, [file.change for file in files], tokens, author=author)
    tools = read_only(code, ctx.step, window=ctx.agents.model.window)
    notes: dict[str, str] = {}
    failed: dict[str, str] = {}
    judges = {criterion.id: Agent(ctx.agents.model) for criterion in criteria}
    for number, part in enumerate(parts, 1):
        waiting = [criterion for criterion in judged.values() if criterion.id not in failed]
        if not waiting:
            break
        await ctx.progress("Judging the criteria" + (f", part {number} of {len(parts)}" if parts[1:] else ""))
        brief = Brief(
            prompt(__package__, "system"), prompt(__package__, "diff", diff=part), reused=len(criteria) > _AT_ONCE
        )
        for start in range(0, len(waiting), _AT_ONCE):
            batch = waiting[start : start + _AT_ONCE]
            inquiries = [
                Inquiry(
                    prompt(__package__, "criterion", criterion=criterion, part=number, parts=len(parts)),
                    partial(quotes.faults, criterion),
                    judges[criterion.id],
                )
                for criterion in batch
            ]
            later = len(waiting) * (len(parts) - number + 1) - start - len(batch)
            allowance = Allowance(_TURNS, share=_SHARE_OF_BUDGET * len(batch) / (len(batch) + later), calls_kept=later)
            try:
                outcomes = await investigate_each(ctx.agents, Judgement, brief, inquiries, tools, allowance)
            except OverBudget as error:
                outcomes = [Outcome(Failure(str(error).rstrip(".")))] * len(batch)
            for criterion, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome.answer, Failure):
                    failed[criterion.id] = outcome.answer.cause
                else:
                    judged[criterion.id] = await quotes.checked(criterion, outcome.answer)
                    notes[criterion.id] = outcome.note or notes.get(criterion.id, "")
    for id_, agent in judges.items():  # a check has no footer to say these in
        if fallback := ctx.agents.fallback_of(agent):
            judged[id_] = judged[id_].but(reason=f"({fallback}.) {judged[id_].reason}")
        if note := notes.get(id_):
            judged[id_] = judged[id_].but(reason=f"{judged[id_].reason} ({note})")
    return [
        c.but(status="undetermined", reason=f"Not judged: {failed[c.id]}.") if c.id in failed else c
        for c in judged.values()
    ]


class _Quotes:
    """The check of what the judge quotes. A file is parsed for its comments when it is first cited."""

    def __init__(self, files: Sequence[File], author: str) -> None:
        self._files = {file.path: file for file in files}
        self._author = author
        self._comments: dict[str, list[str] | None] = {}

    async def checked(self, criterion: Criterion, judgement: Judgement) -> Criterion:
        """Return the criterion as it was judged, except that "met" needs a quote which is really in the change."""
        verified, costly = list(criterion.evidence), None
        for cited in judgement.evidence:
            if (comments := await self._comments_in(evidence.path_of(cited))) is None:
                costly = evidence.path_of(cited)
            elif real := await asyncio.to_thread(evidence.verify, cited, self._files, comments):
                verified.append(real)
        if verified or judgement.status != "met":
            found = tuple(dict.fromkeys(verified))
            return criterion.but(status=judgement.status, reason=judgement.explanation, evidence=found)
        if costly:
            reason = f"The model called it met, but its quote cannot be checked, as `{costly}` is {TOO_COSTLY}."
            return criterion.but(status="undetermined", reason=reason)
        reason = "The model called it met, but the code that it quoted is not in the change."
        return criterion.but(status="not-met", reason=reason)

    async def faults(self, criterion: Criterion, judgement: Judgement) -> str:
        """Return the words that ask for a repair, if the judge said "met" and none of its quotes counts."""
        is_rejected = judgement.status == "met" and (await self.checked(criterion, judgement)).status == "not-met"
        return prompt(__package__, "unquoted") if is_rejected else ""

    async def _comments_in(self, path: str) -> list[str] | None:
        if path in self._files and path not in self._comments:
            self._comments |= await apply_rules(of_changes.comments, [self._files[path].change], author=self._author)
        return self._comments.get(path, [])
