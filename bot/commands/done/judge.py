"""A model judges each criterion against the diff. Its "met" counts only with a quote that code has found."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.command import Context
from bot.commands.done.rules import evidence
from bot.commands.done.snapshot import Criterion, Evidence, File
from bot.errors import OverBudget
from bot.text.templates import prompt

PART_TOKENS = 60_000
_AT_ONCE = 8


# The model's answer about one criterion. No docstring, as pydantic would send it to the model.
class Judgement(BaseModel):
    evidence: list[Evidence]
    explanation: str
    status: Annotated[Literal["met", "not-met", "needs-human"], BeforeValidator(lambda value: str(value).lower())]


async def judge(ctx: Context, criteria: Sequence[Criterion], files: Sequence[File]) -> list[Criterion]:
    """Have the model judge each criterion against the diff, and return the criteria with their statuses.

    Each criterion gets a call of its own for each part of the diff, and carries its evidence to the next part.
    """
    judged = {criterion.id: criterion for criterion in criteria}
    by_path = {file.path: file for file in files}
    parts = await asyncio.to_thread(evidence.diff_parts, files, min(PART_TOKENS, ctx.agents.model.window // 2))
    failed: dict[str, str] = {}
    judges = {criterion.id: Agent(ctx.agents.model) for criterion in criteria}
    for number, part in enumerate(parts, 1):
        await ctx.progress("Judging the criteria" + (f", part {number} of {len(parts)}" if parts[1:] else ""))
        brief = Brief(
            prompt(__package__, "system"), prompt(__package__, "diff", diff=part), reused=len(criteria) > _AT_ONCE
        )
        waiting = [criterion for criterion in judged.values() if criterion.id not in failed]
        for start in range(0, len(waiting), _AT_ONCE):
            batch = waiting[start : start + _AT_ONCE]
            tasks = [prompt(__package__, "criterion", criterion=c, part=number, parts=len(parts)) for c in batch]
            panel = [judges[criterion.id] for criterion in batch]
            try:
                answers = await ctx.agents.ask_each(Judgement, brief, tasks, retries=len(batch), panel=panel)
            except OverBudget as error:
                answers = [Failure(str(error).rstrip("."))] * len(batch)
            for criterion, answer in zip(batch, answers, strict=True):
                if isinstance(answer, Failure):
                    failed[criterion.id] = answer.cause
                else:
                    judged[criterion.id] = await asyncio.to_thread(_checked, criterion, answer, by_path)
    for id_, agent in judges.items():
        if fallback := ctx.agents.fallback_of(agent):  # a check has no footer to say it in
            judged[id_] = judged[id_].but(reason=f"({fallback}.) {judged[id_].reason}")
    return [
        c.but(status="undetermined", reason=f"Not judged: {failed[c.id]}.") if c.id in failed else c
        for c in judged.values()
    ]


def _checked(criterion: Criterion, judgement: Judgement, files: Mapping[str, File]) -> Criterion:
    verified = filter(None, (evidence.verify(cited, files) for cited in judgement.evidence))
    found = tuple(dict.fromkeys([*criterion.evidence, *verified]))
    if judgement.status == "met" and not found:
        return criterion.but(
            status="not-met", reason="The model called it met, but the code that it quoted is not in the change."
        )
    return criterion.but(status=judgement.status, reason=judgement.explanation, evidence=found)
