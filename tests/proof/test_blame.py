"""What the base's run says of a set-up, and which failures a change must answer for."""

import pytest

from bot.analysis import baseline, blame, proof
from bot.analysis.baseline import BaseCheck, Baseline
from bot.analysis.proof import ReportedTest, Suite
from bot.analysis.runners import steps
from bot.domain import Inspection, ShellRun

INSPECTION = Inspection(needs_red=True, new_tests=("new", "edited"))
ERRORS = 'a.py:3: error: Name "b" is not defined  [name-defined]\nsrc/a.ts(4,2): error TS2322: Wrong type.\n'


def run(output="", passed=False, **more):
    return ShellRun(command="check", passed=passed, output=output, **more)


def suite(tests="", output="", passed=None, fault="", **more):
    """Return a suite from words such as `old:assertion:message`, in which a bare name passes."""
    cases = []
    for name, outcome, message, *_ in ([*word.split(":"), "", ""] for word in tests.split()):
        cases.append(ReportedTest(group="", name=name, outcome=outcome or "passed", message=message))
    if passed is None:
        passed = bool(cases) and not any(case.has_failed for case in cases)
    return Suite(run=run(output, passed, **more), cases=tuple(cases), other_fault=fault)


@pytest.mark.parametrize(
    ("ran", "key", "cause"),
    [
        (suite(output="/bin/bash: line 1: pytest: command not found"), "verify.setup", "`pytest` is missing"),
        (suite(output="sh: 1: vitest: not found"), "verify.setup", "`vitest` is missing"),
        (suite(output="/usr/bin/python3: No module named pytest"), "verify.setup", "`pytest` is missing"),
        (suite("a:setup", "E   ModuleNotFoundError: No module named 'yaml'"), "verify.setup", "module `yaml`"),
        (suite("a:setup b:setup"), "verify.setup", "cannot load any test"),
        (suite(output="dns error: Temporary failure in name resolution"), "verify.setup", "needs the network"),
        (suite(ended_by="it took more than 600 seconds"), "verify.minutes", "600 seconds"),
        (suite(ended_by="it used more than 4,096 MB"), "verify.test", "4,096 MB"),
        (suite(output="no tests ran in 0.01s"), "verify.test", "runs no test"),
        (suite("a:skipped"), "verify.test", "runs no test"),
        (suite(output="3 examples, 1 failure"), "verify.test", "`verify.junit`"),
        (suite("a", passed=False), "verify.test", "something besides its tests"),
        (suite("a b:assertion", fault="coverage is below its floor"), "verify.test", "coverage"),
    ],
)
def test_a_broken_set_up_names_its_cause_and_its_key(ran, key, cause):
    found = baseline.of_runs(ran)
    first_line = found.broken.partition("\n")[0]
    assert (found.key, cause in first_line, f"`{key}`" in first_line) == (key, True, True)


@pytest.mark.parametrize(
    "ran",
    [suite("a"), suite("a b:setup", "sh: less: not found"), suite("a:assertion"), suite(output="OK", passed=True)],
)
def test_a_base_whose_tests_run_is_not_broken(ran):
    assert baseline.of_runs(ran, ran).broken == ""


def test_a_project_with_no_tests_yet_is_not_broken():
    assert baseline.of_runs(suite(output="no tests ran in 0.01s"), has_tests=False).broken == ""


def test_two_runs_tell_failing_tests_from_flaky_ones_and_can_be_stored():
    found = baseline.of_runs(suite("a b:assertion c:assertion d", exit_code=1), suite("a b:assertion c d:exception"))
    assert found.notes == ["Already failing on the base: `b`.", "Failing only sometimes on the base: `c`, `d`."]
    assert Baseline.model_validate_json(found.model_dump_json()) == found


@pytest.mark.parametrize(
    ("first", "second", "blamed"),
    [
        (suite("a new old:assertion:other"), None, ""),
        (suite("a new old flaky:exception"), None, ""),
        (suite("a new edited:assertion:same"), None, ""),
        (suite("a:assertion new old:assertion"), suite("a new old:assertion"), ""),
        (suite("a new edited:assertion:other"), None, "New failures: `edited`."),
        (suite("a new:assertion old:assertion"), None, "New failures: `new`."),
        (suite("a new old:exception"), suite("a new old:exception"), "New failures: `old`."),
        (suite("new old:assertion old:assertion"), suite("new old:assertion old:assertion"), "New failures: `old`."),
        (suite("a:assertion new"), suite("new old:assertion"), "New failures: `a`."),
        (suite("a:assertion new"), suite("a new:assertion"), "only sometimes proves nothing: `new`."),
        (suite("a new old:assertion", fault="it crashed"), None, "The tests fail, as it crashed."),
        (suite("a new old:assertion", ended_by="it took too long"), None, "The tests fail, as it took too long."),
        (suite("a new", passed=False), None, "The tests fail."),
        (suite("old:assertion"), None, "The tests fail."),
        (suite(), None, "The tests fail."),
        (suite("a file:setup"), None, "The new tests did not run"),
    ],
)
def test_a_change_answers_only_for_its_own_failures(first, second, blamed):
    old = "a old:assertion edited:assertion:same file:setup"
    base = baseline.of_runs(suite(f"{old} flaky:assertion"), suite(f"{old} flaky"))
    assert blame.is_worth_repeating(first, base, INSPECTION) == bool(second)
    found, _ = blame.of_tests(first, second, base, INSPECTION)
    assert blamed in found if blamed else not found


def test_a_flaky_test_that_the_change_edits_must_pass():
    base = baseline.of_runs(suite("a edited:assertion"), suite("a edited"))
    assert "New failures: `edited`." in blame.of_tests(suite("a new edited:assertion"), None, base, INSPECTION)[0]
    assert blame.of_tests(suite("a new edited"), None, base, INSPECTION)[0] == ""


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("new old:assertion", "new old:assertion", None),
        ("old:assertion", "unnamed old:assertion", None),
        ("edited:assertion a", "edited:assertion a", None),
        ("new:flaky old:assertion", "new old:assertion", None),
        ("new:exception old:assertion", "new old:assertion", "exception"),
        ("file:setup old:assertion", "new old:assertion", "setup"),
        ("new old:assertion", "new old", "assertion"),
    ],
)
def test_only_a_test_that_turns_green_is_the_red(before, after, kind):
    assert proof.judge(INSPECTION, suite(before), suite(after), None, excused=["test"]).red_kind == kind


def test_before_the_change_is_written_an_old_failure_is_not_red():
    base = baseline.of_runs(suite("old:assertion flaky:assertion"), suite("old:assertion flaky"))
    before = blame.without_old_failures(suite("unnamed old:assertion flaky:assertion"), base, INSPECTION)
    assert proof.red_kind(INSPECTION.new_tests, before) is None


@pytest.mark.parametrize(
    ("later", "is_excused"),
    [
        (run(ERRORS.replace(":3:", ":30:").replace("(4,2)", "(9,1)") + "Found 2 errors in 2 files"), True),
        (run(ERRORS.partition("\n")[0]), True),
        (run(ERRORS + ERRORS), False),
        (run(ERRORS + "b.py: error: An error with no line  [misc]"), False),
        (run(ERRORS + "error TS2318: Cannot find global type 'Array'."), False),
        (run(ERRORS.replace('"b"', '"c"')), False),
        (run(ERRORS.replace("a.py", "b.py")), False),
        (run(ERRORS + "Found 2 errors (errors prevented further checking)"), False),
        (run(ERRORS, ended_by="it took too long"), False),
        (run(ERRORS, exit_code=137), False),
        (run("Something else"), False),
    ],
)
def test_a_typecheck_is_excused_only_for_the_bases_own_errors(later, is_excused):
    assert BaseCheck.of(run(ERRORS)).excuses(later) == is_excused


@pytest.mark.parametrize(
    ("command", "output", "key"),
    [
        ("make types && mypy", ERRORS, ""),
        ("mypy && pyright", ERRORS, "verify.typecheck"),
        ("mypy", "Cannot read its config", "verify.typecheck"),
        ("mypy", "bash: mypy: command not found", "verify.setup"),
    ],
)
def test_a_typecheck_whose_failure_could_hide_new_errors_is_a_broken_set_up(command, output, key):
    assert baseline.of_runs(suite("a"), None, BaseCheck.of(run(output), steps.split(command))).key == key
