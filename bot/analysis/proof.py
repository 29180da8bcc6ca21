"""Judges what two runs of the tests prove: that new tests fail without a change (red), and pass with it (green)."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from pydantic import Field

from bot.domain import Inspection, ShellRun, Value
from bot.text.templates import Trusted, reply

CaseOutcome = Literal["passed", "skipped", "assertion", "exception", "setup"]
Fate = Literal["fails", "unbuilt", "gone", "replaced"]
"""What became of a test of the base. One that is gone while new tests appear is `replaced`."""

_MOST_ROWS = 31
_OUTPUT_CHARACTERS = 1_500
_RED = ("assertion", "exception", "setup")
_SETUP = re.compile(
    r"ImportError|ModuleNotFound|Cannot find module|MODULE_NOT_FOUND|does not provide an export|SyntaxError"
    r"|NoClassDefFound|COMPILATION ERROR|cannot find symbol|\[build failed\]|could not compile"
    r"|errors? during collection"
)
_ASSERTION = re.compile(r"(?i)assert|\bexpect|DID NOT RAISE|ComparisonFailure|--- FAIL")
_SOME_RAN = re.compile(
    r"(?m)\b[1-9]\d* (passed|passing)\b|\bpass [1-9]|^Ran [1-9]\d* tests?|Tests run: [1-9]|^ok\s(?!.*no tests to run)"
)
_NONE_RAN = re.compile(
    r"(?mi)no tests? (ran|found|to run|files)|\b0 (passed|passing)\b|\bpass 0\b|^Ran 0 tests|Tests run: 0"
    r"|^running 0 tests|^=* ?\d+ (skipped|deselected)\b"
)


class ReportedTest(Value):
    """One test's result in a JUnit XML report."""

    group: str
    name: str
    outcome: CaseOutcome
    message: str = ""
    """The start of what a failure said."""


class Suite(Value):
    """One run of a project's tests."""

    run: ShellRun
    cases: tuple[ReportedTest, ...] = ()
    """The result of each test. It is empty without JUnit XML."""


class ProofRow(Value):
    """One test's outcome without the change, and with it."""

    name: str
    before: CaseOutcome
    after: CaseOutcome


class AlteredTest(Value):
    """A test that passed on the base, and does not with the change. With no name, it stands for the whole suite."""

    group: str = ""
    name: str = ""
    now: Fate
    said: str = ""
    """What its failure said."""


class Proof(Value):
    """The verdict on a change's tests, and the runs behind it: `red` without the change, and `green` with it."""

    faults: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    tests: tuple[ProofRow, ...] = ()
    """The new and changed tests, where there is JUnit XML."""
    red: ShellRun | None = None
    red_kind: CaseOutcome | None = None
    green: ShellRun | None = None
    typecheck: ShellRun | None = None
    altered: tuple[AlteredTest, ...] = Field(default=(), exclude_if=lambda altered: not altered)
    """The base's tests that fail on the new code or are gone, where those were run."""
    more_altered: int = Field(default=0, exclude_if=lambda count: not count)
    """How many more there are than `altered` holds."""

    @property
    def markdown(self) -> Trusted:
        return reply("bot", "proof", proof=self)

    def cut_to(self, characters: int) -> "Proof":
        """Return the proof with what its runs printed, and what its failures said, cut to this length."""

        def cut(run: ShellRun | None) -> ShellRun | None:
            return run and run.but(output=run.output[-characters:] if characters else "")

        altered = tuple(test.but(said=test.said[:characters]) for test in self.altered)
        return self.but(red=cut(self.red), green=cut(self.green), typecheck=cut(self.typecheck), altered=altered)


def failure_kind(said: str, details: str = "", *, is_error: bool = False) -> CaseOutcome:
    """Tell from a failure's message whether an assertion failed, code raised, or the test could not be set up."""
    if _SETUP.search(said) or (is_error and re.search(r"(?i)setup|collection|teardown", said)):
        return "setup"
    # Runners that give the exception's name give it first. The details also hold the test's source.
    is_named = re.search(r"\w(Error|Exception)\b", said)
    return "assertion" if _ASSERTION.search(said if is_named else said + details) else "exception"


def ran_nothing(output: str) -> bool:
    """Return whether a test runner's output says that no test ran."""
    return bool(_NONE_RAN.search(output)) and not _SOME_RAN.search(output)


def judge(
    inspection: Inspection,
    before: Suite | None,
    after: Suite,
    typecheck: ShellRun | None,
    *,
    was_broken: bool = False,
) -> Proof:
    """Judge whether the checks pass with a change and, where logic changed, whether a new test fails without it.

    `was_broken` says that the base's own tests fail, and that no report tells their failures from the new tests'.
    """
    rows = _rows(inspection.new_tests, before, after) if before else []
    kind = red_kind(inspection.new_tests, before, rows) if before else None
    faults = [*_not_green(after, typecheck), *_not_red(inspection, before, kind)]
    if was_broken:
        faults.append("The base's own tests fail, and without JUnit XML that cannot be told from a new test's failure.")
    warnings = []
    if kind == "setup":
        warnings.append(
            "On the base, the new tests only fail to import, compile or set up, which says little of what they assert."
        )
    return Proof(
        faults=tuple(faults),
        warnings=tuple(warnings),
        tests=tuple(rows[:_MOST_ROWS]),
        red=_brief(before.run) if before else None,
        red_kind=kind,
        green=_brief(after.run),
        typecheck=_brief(typecheck) if typecheck else None,
    )


def red_kind(new_tests: Sequence[str], before: Suite, rows: Sequence[ProofRow] = ()) -> CaseOutcome | None:
    """Return the most telling way in which a new test fails on the base, or None if none fails."""
    if before.run.passed or before.run.ended_by:
        return "exception" if before.run.ended_by else None  # a test of a hang never reports
    outcomes = {row.before for row in rows if row.after == "passed"}
    if not rows:
        named = _among(before.cases, new_tests)
        outcomes = {case.outcome for case in named or before.cases} or {failure_kind(before.run.output)}
    return next((kind for kind in ("assertion", "exception", "setup") if kind in outcomes), None)


def _rows(new_tests: Sequence[str], before: Suite, after: Suite) -> list[ProofRow]:
    """Return the outcomes of the new tests, before and after the change.

    Where no name is known, as for a table of cases, the tests that were red before stand in.
    """
    was = {(case.group, case.name): case.outcome for case in before.cases}
    is_broken = not before.run.passed and (not was or any(outcome in _RED for outcome in was.values()))
    absent: CaseOutcome = "setup" if is_broken else "skipped"
    rows = {
        case: ProofRow(name=case.name[:150], before=was.get((case.group, case.name), absent), after=case.outcome)
        for case in after.cases
    }
    named = [rows[case] for case in _among(rows, new_tests)]
    return named or [row for row in rows.values() if row.before in _RED]


def _among(cases: Iterable[ReportedTest], names: Sequence[str]) -> list[ReportedTest]:
    """Return the reported tests that have one of these names.

    A report adds a test's parameters after its name, and its suites before.
    """
    wanted = set(names)
    lengths = sorted({len(name) for name in wanted})

    def is_wanted(name: str) -> bool:
        bare = re.split(r"[\[(]" if name.endswith(")") else r"\[", name, maxsplit=1)[0]
        starts = (len(bare) - length for length in lengths[: bisect_left(lengths, len(bare))])
        ends = (bare[start:] for start in starts if bare.endswith((" ", "::", "."), 0, start))
        return not wanted.isdisjoint(chain((name, bare, bare.partition("/")[0]), ends))

    return [case for case in cases if is_wanted(case.name)]


def _not_green(after: Suite, typecheck: ShellRun | None) -> Iterator[str]:
    if typecheck and not typecheck.passed:
        yield f"The typecheck fails{typecheck.why}."
    outcomes = {case.outcome for case in after.cases}
    if not after.run.passed or outcomes & set(_RED):
        yield f"The tests fail{after.run.why}."
    elif "passed" not in outcomes if after.cases else ran_nothing(after.run.output):
        yield "No test ran."


def _not_red(inspection: Inspection, before: Suite | None, kind: CaseOutcome | None) -> Iterator[str]:
    if not inspection.needs_red or kind:
        return
    if before is None:
        yield "Logic changed, and no test was added or changed."
    else:
        yield "Logic changed, and no new test fails without the change."


def _brief(run: ShellRun) -> ShellRun:
    return run.but(output=run.output[-_OUTPUT_CHARACTERS:])
