"""Runs the suites, and adds up their marks and their cost."""

from dataclasses import replace
from importlib.resources import files
from typing import Any

import yaml

from bot.command import Context, Result
from bot.errors import OverBudget, UsageError, did_you_mean
from bot.evaluation.suites import BY_NAME_ONLY, SUITES, CaseResult
from bot.text.templates import reply


async def evaluate(ctx: Context, names: list[str]) -> Result:
    """Run the named suites, or the usual ones if none is named, and report each one's scores and cost."""
    if unknown := next((name for name in names if name not in SUITES), None):
        raise UsageError(f"There is no suite `{unknown}`. {did_you_mean(unknown, SUITES)}")
    cases = yaml.safe_load((files(__package__) / "cases.yml").read_bytes())
    alone = replace(ctx, repo=None, thread=None, checkout=None, progress=_unsaid)  # no repository's code sways a score
    suites: list[dict[str, Any]] = []
    stopped = None
    chosen = names or SUITES.keys() - BY_NAME_ONLY
    for name in (name for name in SUITES if name in chosen and not stopped):
        await ctx.progress(f"Suite: {name}")
        before, marks = ctx.agents.budget.spend, []
        try:
            async for mark in SUITES[name](alone, cases[name]):
                marks.append(mark)
        except OverBudget as error:
            stopped = str(error)
        after = ctx.agents.budget.spend
        cost = None if after.cost_usd is None else after.cost_usd - (before.cost_usd or 0)
        facts = {"suite": name, "model": ctx.agents.model.name, "calls": after.calls - before.calls, "cost_usd": cost}
        suites.append(facts | {"scores": _scores(marks), "marks": [mark.model_dump() for mark in marks]})
    is_measured = any(score["of"] > score["unanswered"] for suite in suites for score in suite["scores"])
    data = {"suites": suites, "stopped": stopped}
    text = reply(__package__, "result", is_measured=is_measured, is_default=not names, **data)
    return Result(text, data, ok=is_measured and not stopped)


async def _unsaid(stage: str) -> None:
    """Discard a progress message, as the rounds of each case would bury the names of the suites."""


def _scores(marks: list[CaseResult]) -> list[dict[str, Any]]:
    by_measure = {mark.measure: [other.holds for other in marks if other.measure == mark.measure] for mark in marks}
    return [
        {"measure": measure, "count": held.count(True), "of": len(held), "unanswered": held.count(None)}
        for measure, held in by_measure.items()
    ]
