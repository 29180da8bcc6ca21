"""Tells the failures that a change caused from those that were there before it, or come only sometimes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from bot.analysis import proof
from bot.analysis.baseline import Baseline, listed, split
from bot.analysis.proof import ReportedTest, Suite
from bot.domain import Inspection

_ADDRESS = re.compile(r"0x[0-9a-fA-F]+")


def new_failures(suite: Suite, baseline: Baseline, inspection: Inspection) -> list[ReportedTest]:
    """Return the tests that fail here, and do not fail in the same way on the base.

    Tests may share a name, so each old failure excuses only one. A test that the change edits must also say the same,
    and has no excuse in having been flaky.
    """
    edited = set(proof.new_among(suite.failures, inspection))
    flaky = {case.id for case in baseline.flaky}
    said = {(case.id, _said(case)) for case in baseline.failing if case.message}
    left = Counter((case.id, case.outcome) for case in baseline.failing)
    found = []
    for case in suite.failures:
        left[case.id, case.outcome] -= 1
        is_old = left[case.id, case.outcome] >= 0 and (case not in edited or (case.id, _said(case)) in said)
        if not is_old and (case in edited or case.id not in flaky):
            found.append(case)
    return found


def is_worth_repeating(suite: Suite, baseline: Baseline, inspection: Inspection) -> bool:
    """Return whether a second run could clear the change. It cannot if one of the change's own tests has failed."""
    fresh = new_failures(suite, baseline, inspection)
    return bool(fresh) and not suite.run.ended_by and not proof.new_among(fresh, inspection)


def of_tests(
    first: Suite, second: Suite | None, baseline: Baseline, inspection: Inspection
) -> tuple[str, list[ReportedTest]]:
    """Return why the change must answer for one or two failed runs, or "" if it need not, and the flaky tests."""
    last = second or first
    failing, flaky = split(first, last)
    if own := proof.new_among(new_failures(last.but(cases=tuple(flaky)), baseline, inspection), inspection):
        return f"A new test that fails only sometimes proves nothing: {listed(own)}.", flaky
    passed = {case.id for case in last.cases if case.outcome == "passed"}
    unseen = [case for case in new_failures(first, baseline, inspection) if case.id not in passed]
    fresh = new_failures(last.but(cases=tuple(failing)), baseline, inspection) or unseen
    if fresh and (baseline.failing or baseline.flaky or flaky):
        return f"The tests fail{last.run.why}. New failures: {listed(fresh)}.", flaky
    if fresh or last.run.ended_by or not (last.is_green or (passed and (last.failures or last.other_fault))):
        return f"The tests fail{last.run.why}.", flaky
    if last.other_fault and not last.is_green:
        return f"The tests fail, as {last.other_fault}.", flaky
    is_unloaded = any(case.outcome == "setup" for case in failing)
    if is_unloaded and inspection.new_tests and not proof.new_among(last.cases, inspection):
        return "The new tests did not run, and some tests cannot be loaded, as on the base.", flaky
    return "", flaky


def has_mended(suite: Suite, baseline: Baseline) -> bool:
    """Return whether a test passes here that always fails on the base."""
    passed = {case.id for case in suite.cases if case.outcome == "passed"}
    return any(case.id in passed for case in baseline.failing)


def with_flaky(suite: Suite, flaky: Iterable[ReportedTest]) -> Suite:
    """Return the suite with these tests marked as flaky, so that they count neither as red nor as green."""
    ids = {case.id for case in flaky}
    return suite.but(cases=tuple(case.but(outcome="flaky") if case.id in ids else case for case in suite.cases))


def without_old_failures(suite: Suite, baseline: Baseline, inspection: Inspection) -> Suite:
    """Return a run on the old code, in which no test is red that fails there anyway, unless the change edits it."""
    old = {case.id for case in baseline.failing} - {case.id for case in proof.new_among(suite.cases, inspection)}
    cases = tuple(case.but(outcome="skipped") if case.id in old else case for case in suite.cases)
    return with_flaky(suite.but(cases=cases), baseline.flaky)


def notes(baseline: Baseline, after: Suite, flaky: Sequence[ReportedTest], *, has_old_errors: bool) -> list[str]:
    """Return sentences that report what fails through no fault of the change."""
    failed = {case.id for case in after.failures}
    found = []
    if still := [case for case in baseline.failing if case.id in failed]:
        found.append(f"Already failing on the base, and not held against the change: {listed(still)}.")
    if unsteady := list({case.id: case for case in (*baseline.flaky, *flaky)}.values()):
        found.append(f"Failing only sometimes, and counted neither as red nor as green: {listed(unsteady)}.")
    if has_old_errors:
        found.append("The typecheck already fails on the base, and the change adds no error to it.")
    return found


def _said(case: ReportedTest) -> str:
    return _ADDRESS.sub("", case.message)
