"""Criteria that ask, wholly or in part, that checks pass. They follow the results as those are now."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.commands.done.rules import ci, evidence
from bot.commands.done.snapshot import Criterion, VerifyRun
from bot.domain import Reported

ALL_OF_CI = "CI"
"""What the judge gives where it cannot name a check."""


def follows_ci(criterion: Criterion) -> bool:
    """Return whether CI's results can decide a criterion."""
    return evidence.is_about_ci(criterion) or _awaits_checks(criterion)


def with_ci(criterion: Criterion, standing: ci.CiStanding, reported: Sequence[Reported]) -> Criterion:
    """Return a criterion that `follows_ci`, as CI now leaves it.

    The checks that the judge or the criterion names must have passed even if they are optional.
    """
    answer = ci.answer(criterion.but(status="undetermined"), standing)
    if evidence.is_about_ci(criterion) or answer.status != "met":
        return answer
    for name, states in _named(criterion, reported):
        if "pending" in states:
            return criterion.but(status="undetermined", reason=f"`{name}` has not finished.")
        if "failed" in states or states == {"skipped"}:
            return criterion.but(status="not-met", reason=f"`{name}` failed, or was skipped.")
    return criterion.but(reason=f"{criterion.reason} {answer.reason}")


def _named(criterion: Criterion, reported: Sequence[Reported]) -> Iterator[tuple[str, set[str]]]:
    """Yield each check that the judge or the criterion names, with its states.

    The judge can name no check that had not reported when it was asked. A name that stands for a matrix counts only
    while none of its jobs has passed, as the others may be optional.
    """
    for name in criterion.checks:
        yield name, {check.state for check in reported if check.name == name != ALL_OF_CI}
    jobs: dict[str, set[str]] = {}
    for check in reported:
        if not (check.is_aside or check.is_workflow or check.state == "skipped"):
            jobs.setdefault(check.name.partition(" (")[0].partition(" / ")[0].lower(), set()).add(check.state)
    names = {*re.findall(r"[\w-]+", criterion.text.lower()), *map(str.lower, criterion.checks)} - {ALL_OF_CI.lower()}
    yield from ((name, states) for name, states in jobs.items() if name in names and "passed" not in states)


def with_runs(criterion: Criterion, runs: Sequence[VerifyRun] | None) -> Criterion:
    """Return a judged criterion as a terminal's own typecheck and tests leave it."""
    if not _awaits_checks(criterion):
        return criterion
    if not runs:
        return criterion.but(status="undetermined", reason="Typecheck and tests were not run.")
    if failed := [run.name for run in runs if not run.passed]:
        return criterion.but(status="not-met", reason=f"`verify.{failed[0]}` failed.")
    return criterion.but(reason=f"{criterion.reason} The checks passed.")


def _awaits_checks(criterion: Criterion) -> bool:
    return bool(criterion.checks) and criterion.status in ("met", "needs-human")


def ci_results(reported: Sequence[Reported]) -> list[str]:
    """Return a line for the judge about each check on a commit."""
    lines = {f"{check.name[:100]}: {check.state}" for check in reported if not check.is_aside}
    return sorted(lines, key=lambda line: (len(line), line))  # a matrix has long names, and goes last


def run_results(commands: Mapping[str, str], runs: Sequence[VerifyRun] | None) -> list[str]:
    """Return the lines for the judge about a terminal's own checks, which stand in for CI."""
    states = {run.name: "passed" if run.passed else "failed" for run in runs or ()}
    lines = [f"{name}: {states.get(name, 'not run')}, by `{command[:300]}`" for name, command in commands.items()]
    if not lines:
        return ["There is no CI here, and no command is set up to run tests or tools."]
    return ["Here, CI is only these commands:", *lines]
