"""What each runner reports, from recordings of the real ones, and the flags that ask them for it."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from bot.analysis import junit, runners
from bot.analysis.proof import ReportedTest
from bot.analysis.runners import flags, jest, steps
from bot.analysis.runners.report import CRASHED, UNREAD
from bot.domain import ShellRun

OUTPUTS = Path(__file__).with_name("outputs")
FAILED = ReportedTest(group="a", name="test_a", outcome="assertion")
PYTEST = "--continue-on-collection-errors --maxfail=0"
NODE = {
    "cart > adds": "passed",
    "cart > taxes #1": "assertion",
    "cart > later": "skipped",
    "raises": "exception",
    "some day": "skipped",
    "/workspace/rates.test.js": "setup",
}
CART = {"cart > adds": "passed", "cart > taxes": "assertion", "cart > later": "skipped", "cart > raises": "exception"}
EXPECTED = {
    "go": {
        "TestTotal": "passed",
        "TestTax": "assertion",
        "TestTax/zero_rate": "passed",
        "TestTax/full": "assertion",
        "TestLater": "skipped",
        "shop/b": "setup",
        "TestPanics": "exception",
    },
    "cargo": {
        "tests::later": "skipped",
        "tests::adds": "passed",
        "tests::refuses": "assertion",
        "tests::taxes": "assertion",
        "tests::unwraps": "exception",
        "adds": "passed",
        "src/lib.rs - total": "passed",
    },
    "node-tap": NODE,
    "node-spec": NODE,
    "mocha": {
        "cart > adds": "passed",
        "cart > later": "skipped",
        "cart > raises": "exception",
        "cart > with tax > taxes": "assertion",
        "cart > with tax > is slow": "passed",
        'rates > "before all" hook for "loads"': "setup",
    },
    "unittest": {
        "test_adds": "passed",
        "test_later": "skipped",
        "test_raises": "exception",
        "test_rates": "setup",
        "test_rates[(n=2)]": "assertion",
        "test_taxes": "assertion",
    },
}


def recorded(name):
    return (OUTPUTS / f"{name}.txt").read_text(encoding="utf-8")


def read(output, command="make test", reported=(), scripts=None, **more):
    run = ShellRun(command=command, passed=False, output=output, **more)
    return runners.suite(run, steps.expanded(command, scripts or {}), reported)


def outcomes(cases):
    return {case.title: case.outcome for case in cases}


@pytest.mark.parametrize("ending", ["\n", "\x1b[0m\r\n"], ids=["plain", "colours and CRLF"])
@pytest.mark.parametrize("runner", EXPECTED)
def test_each_test_is_read_from_the_output(runner, ending):
    suite = read(recorded(runner).replace("\n", ending))
    assert outcomes(suite.cases) == EXPECTED[runner]
    assert suite.other_fault == (CRASHED if runner == "go" else "")


def test_each_test_is_read_from_the_reports_of_jest_and_vitest():
    of_jest = jest.cases((OUTPUTS / "jest.json").read_bytes())
    assert outcomes(of_jest) == CART | {"/workspace/t/rates.test.js": "setup"}
    assert of_jest[1].message.endswith("toBe(expected) // Object.is equality Expected: 12 Received: 10")
    assert outcomes(junit.cases((OUTPUTS / "vitest.xml").read_bytes())) == CART | {"t/rates.test.js": "setup"}


@pytest.mark.parametrize(
    "report", [None, b"", b"[]", b'{"testResults": [1]}', b"\xff", b'<?xml version="1.0" encoding="x"?>']
)
def test_a_damaged_report_holds_no_test(report):
    assert jest.cases(report) == junit.cases(report) == []


@pytest.mark.parametrize("escape", ["\x1b", "#x1B", "&#27;", "&amp#27;", "&#x1b;", ""])
def test_a_junit_message_loses_its_colours_however_they_were_written(escape):
    said = f"assert {escape}[31m1{escape}[0m == 2"
    [case] = junit.cases(f'<a><testcase name="test_a[5m]"><failure message="{said}"/></testcase></a>'.encode())
    assert (case.name, case.message) == ("test_a[5m]", "assert 1 == 2")


def test_a_parameter_that_looks_like_a_colour_stays_in_the_tests_name():
    [case] = junit.cases(b'<a><testcase name="test_wait[5m-300]"/></a>')
    assert case.name == "test_wait[5m-300]"


def test_gos_json_is_read_as_its_text_and_its_short_output_gives_no_table():
    lines = recorded("go").splitlines(keepends=True)
    events = "".join(json.dumps({"Action": "output", "Package": "a", "Output": line}) + "\n" for line in lines)
    assert outcomes(read(events).cases) == EXPECTED["go"]
    assert read("--- FAIL: TestTax (0.00s)\nFAIL\nFAIL\tshop/a\t0.1s\n").cases == ()


@pytest.mark.parametrize(
    ("runner", "kept", "dropped"), [("go", "got 10, want 12", "TestTotal"), ("cargo", "left: 3", "tests/cart.rs")]
)
def test_the_log_leaves_out_what_passes(runner, kept, dropped):
    log = read(recorded(runner)).run.output
    assert (kept in log, dropped in log) == (True, False)


@pytest.mark.parametrize(("first", "second"), list(permutations(["go", "cargo", "unittest"], 2)))
def test_two_runners_in_one_command_are_both_read(first, second):
    commands = {"go": "go test -v ./...", "cargo": "cargo test", "unittest": "python -m unittest -v"}
    suite = read(recorded(first) + recorded(second), f"{commands[first]}; {commands[second]}")
    assert outcomes(suite.cases) == EXPECTED[first] | EXPECTED[second]


def test_output_that_a_test_prints_is_not_taken_for_another_runners():
    assert read(recorded("go"), "pytest", [FAILED]).cases == (FAILED,)
    assert len(read(recorded("go"), "pytest; go test ./...", [FAILED]).cases) == 8


@pytest.mark.parametrize(
    ("output", "fault"),
    [
        (recorded("cargo").partition("     Running tests/")[0], "Cargo stops at the first target"),
        (recorded("cargo").partition("\nfailures:")[0], CRASHED),
        (recorded("cargo").replace("3 failed", "4 failed"), UNREAD),
        (recorded("mocha").replace("3 failing", "4 failing"), UNREAD),
        (recorded("node-tap").replace("# fail 3", "# fail 9"), UNREAD),
        (recorded("unittest").replace("errors=2", "errors=3"), UNREAD),
        ("=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nleaked\nFAIL\tshop\t0.1s\n", CRASHED),
    ],
    ids=["cargo stops", "cargo dies", "cargo", "mocha", "node", "unittest", "TestMain"],
)
def test_a_run_that_is_not_all_accounted_for_has_another_fault(output, fault):
    assert fault in read(output).other_fault


@pytest.mark.parametrize(
    ("command", "output", "fault"),
    [
        ("pytest", "FAIL Required test coverage of 90% not reached. Total coverage: 80%", "coverage"),
        ("pytest", "Required test coverage of 90% reached. Total coverage: 95%", ""),
        ("jest", 'Jest: "global" coverage threshold for lines (100%) not met: 90%', "coverage"),
        ("vitest", "Vitest caught 1 unhandled error during the test run.", "outside its tests"),
        ("make test", "!!!!!! stopping after 1 failures !!!!!!", "stops at a failure"),
        ("mocha --bail", "", "stops at a failure"),
        ("go test -failfast ./...", "", "stops at a failure"),
        ("mvn test", "[INFO] shop-web ........ SKIPPED", "stops at a failure"),
        ("pytest && mypy", "", "`mypy`"),
        ("pytest; coverage report", "", "`coverage report`"),
        ("pytest a && pytest b", "", "`pytest b`"),
        ("./run-tests && ./other", "", "`./other`"),
        ("npm run both", "", "`tsc`"),
        ("npm run hooked", "", "`eslint .`"),
        ("npm test -- --bail 1", "", "stops at a failure"),
        ("pnpm -r unit", "\u2009ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL\u2009 shop@1.0.0 unit: `jest`", "stops at a failure"),
        ("bun run both", "", "`tsc`"),
        ("node --run both", "", "`tsc`"),
        ("run-s test lint", "", "`eslint test`"),
        ("npm-run-all test 'l*'", "", "`eslint test`"),
        ("run-p lint test", "", "several scripts at once"),
        ("npx concurrently npm:lint npm:test", "", "several scripts at once"),
        ("set -eu\npytest a\npytest b", "", "`pytest b`"),
        ("pytest a || exit 1; pytest b", "", "`pytest b`"),
        ("pytest && python - <<END\nimport shop\nEND", "", "here-document"),
        ("run-s lint test", "", ""),
        ("run-p lint lint && jest", "", ""),
        ("set -e; pytest || exit 1", "", ""),
        ("pytest a; pytest b", "", ""),
        ("cd api && ruff check tests && pytest | tee log || true", "", ""),
        ("pnpm test", "", ""),
    ],
)
def test_a_command_that_fails_for_more_than_its_tests_has_another_fault(command, output, fault):
    scripts = {"test": "pnpm lint && vitest", "lint": "eslint test", "both": "npm test && tsc"}
    found = read(output, command, [FAILED], scripts | {"hooked": "jest", "posthooked": "eslint ."}).other_fault
    assert fault in found if fault else not found


def test_a_signal_is_a_crash():
    assert read("", "pytest", [FAILED], exit_code=139).other_fault == CRASHED


@pytest.mark.parametrize(
    ("command", "flagged"),
    [
        ("pytest -x", f"pytest -x {PYTEST} --junitxml=r/0.xml"),
        ("A='a b' .venv/bin/pytest -- a.py", f"A='a b' .venv/bin/pytest {PYTEST} --junitxml=r/0.xml -- a.py"),
        ("uv run --no-sync pytest 2>&1 | tail", f"uv run --no-sync pytest 2>&1 {PYTEST} --junitxml=r/0.xml | tail"),
        (
            "(cd a && coverage run -m pytest) # all",
            f"(cd a && coverage run -m pytest {PYTEST} --junitxml=r/1.xml) # all",
        ),
        ('pytest -k "a; b" $(ls a)\n', f'pytest -k "a; b" $(ls a) {PYTEST} --junitxml=r/0.xml\n'),
        ("pytest --junitxml=out.xml", f"pytest --junitxml=out.xml {PYTEST}"),
        ("go vet ./... && go test -race ./...", "go vet ./... && go test -v -race ./..."),
        ("cargo +nightly test -q -- --ignored", "cargo +nightly test --no-fail-fast -- --ignored"),
        ("python -m unittest discover", "python -m unittest discover -v"),
        ("./gradlew test", "./gradlew test --continue"),
        ("npm run esm", "npm run esm -- --ci --json --outputFile=r/0.json"),
        ("pnpm esm", "pnpm esm --ci --json --outputFile=r/0.json"),
    ],
)
def test_a_runner_gets_the_flags_for_a_report(command, flagged):
    assert flags.reporting(command, {"esm": "NODE_OPTIONS=--experimental-vm-modules jest"}, "r") == flagged


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "make pytest",
        "tox -e pytest",
        "uv pip install pytest",
        "uv run --with pytest run.py",
        "go test -json ./...",
        "docker run a sh -c 'cd b; pytest'",
        "sh -c 'python -m pytest -q'",
        "bash <<END\npytest\nEND",
    ],
)
def test_a_command_that_only_mentions_a_runner_is_left_alone(command):
    assert flags.reporting(command, {"test": "jest"}, "r") == command


@pytest.mark.parametrize(
    ("package", "scripts"),
    [(b'\xef\xbb\xbf{"scripts": {"a": "b", "c": 1}}', {"a": "b"}), (b"[]", {}), (b'{"scripts": 1}', {}), (None, {})],
)
def test_scripts_are_read_from_any_package_json(package, scripts):
    assert steps.scripts_of(package) == scripts


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("npm test", "package.json"),
        ("cd web && npm test", "web/package.json"),
        ("cd './my app/' && npm test", "my app/package.json"),
    ],
)
def test_the_scripts_are_those_of_the_folder_that_a_command_goes_into(command, path):
    assert steps.package_of(command) == path


@pytest.mark.parametrize(("summary", "is_green"), [("1 written", False), ("2 obsolete", True)])
def test_vitest_does_not_pass_by_writing_a_missing_snapshot(summary, is_green):
    output = f"  Snapshots  {summary}\n Test Files  1 passed (1)\n      Tests  1 passed (1)\n"
    suite = runners.suite(ShellRun(command="vitest", passed=True, output=output), [], [FAILED.but(outcome="passed")])
    assert (suite.is_green, "snapshots that are missing" in suite.other_fault) == (is_green, not is_green)
