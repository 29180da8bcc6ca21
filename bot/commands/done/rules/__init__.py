"""The rules, each a pure function from a snapshot to findings, and the verdict that they add up to."""

from collections.abc import Callable, Iterator
from typing import Literal

from bot.commands.done.rules.gates import weakened_gates
from bot.commands.done.rules.logic import logic_without_tests, shortcuts
from bot.commands.done.rules.weakened_tests import weakened_tests
from bot.commands.done.snapshot import Criterion, Finding, Snapshot
from bot.config import Done, Level
from bot.domain import Value

Verdict = Literal["done", "not-done", "needs-human", "undetermined"]


class Evaluation(Value):
    verdict: Verdict
    criteria: tuple[Criterion, ...]
    findings: tuple[Finding, ...]
    undetermined: tuple[str, ...]
    """What could not be evaluated."""
    notes: tuple[str, ...]


def evaluate(snapshot: Snapshot, config: Done) -> Evaluation:
    levels = config.rules
    rules: list[tuple[Level, Callable[[], Iterator[Finding]]]] = [
        (levels.criteria, lambda: _criteria(snapshot, config)),
        (levels.ci, lambda: _checks(snapshot)),
        (levels.logic_needs_tests, lambda: logic_without_tests(snapshot.files, config.logic_paths)),
        (levels.weakening, lambda: _weakening(snapshot)),
    ]
    findings = [
        finding.but(severity=level or finding.severity) for level, rule in rules if level != "off" for finding in rule()
    ]
    # A rule that only warns cannot hold a change back by being unknown, either.
    statuses = {criterion.status for criterion in snapshot.criteria if levels.criteria in (None, "block")}
    unknown = {
        "Not every criterion was judged.": "undetermined" in statuses,
        "Typecheck and tests were not run.": snapshot.checks is None and levels.ci in (None, "block"),
        **{
            f"`{f.path}` could not be read, as it is {f.change.unread}.": f.is_source
            for f in snapshot.files
            if f.change.unread
        },
    }
    undetermined = tuple(reason for reason, holds in unknown.items() if holds)
    outcomes: dict[Verdict, bool] = {
        "not-done": any(finding.severity == "block" for finding in findings),
        "undetermined": bool(undetermined),
        "needs-human": "needs-human" in statuses or (snapshot.is_hitl and levels.hitl in (None, "block")),
        "done": True,
    }
    return Evaluation(
        verdict=next(verdict for verdict, holds in outcomes.items() if holds),
        criteria=tuple(snapshot.criteria),
        findings=tuple(sorted(findings, key=lambda f: (f.severity, f.path or "", f.line or 0))),
        undetermined=undetermined,
        notes=tuple(_notes(snapshot, config)),
    )


def _criteria(snapshot: Snapshot, config: Done) -> Iterator[Finding]:
    if config.require_issue and not snapshot.has_issue:
        yield Finding(kind="no-issue", severity="block", message="This repository requires an issue. Add `--issue`.")
    for criterion in snapshot.criteria:
        if criterion.status == "not-met":
            yield Finding(
                kind="criterion-unmet", severity="block", message=f"{criterion.id} is not met. {criterion.reason}"
            )


def _checks(snapshot: Snapshot) -> Iterator[Finding]:
    if snapshot.checks is not None and all(check.name != "test" for check in snapshot.checks):
        message = "No tests ran. Set `verify.test` in `.github/wardmote.yml` on the base branch."
        yield Finding(kind="ci-missing", severity="block", message=message)
    for check in snapshot.checks or ():
        if not check.passed:
            yield Finding(kind="ci-failed", severity="block", message=f"`verify.{check.name}` failed.")


def _weakening(snapshot: Snapshot) -> Iterator[Finding]:
    for rule in (weakened_tests, weakened_gates, shortcuts):
        yield from rule(snapshot.files)


def _notes(snapshot: Snapshot, config: Done) -> Iterator[str]:
    if not snapshot.has_issue:
        yield "No issue was given, so there are no criteria, and only the other rules apply."
    if snapshot.is_hitl and config.rules.hitl != "off":
        yield "The issue is labelled `hitl`, so a person must approve this work."
    groups = {
        "Not checked for weakened tests, as the language is not covered": [
            file for file in snapshot.files if file.is_source and not file.is_covered
        ],
        "Read only in part, because of a syntax error": [f for f in snapshot.files if f.after.has_syntax_error],
        "Not read, as binary or too large": [f for f in snapshot.files if f.change.unread and not f.is_source],
    }
    for what, files in groups.items():
        if files:
            more = f", and {len(files) - 5:,} more" if files[5:] else ""
            yield f"{what}: {', '.join(f'`{file.path}`' for file in files[:5])}{more}."
