"""Red, then green: in a terminal, and as a rule of the check."""

import json

import pytest

from bot import config
from bot.analysis import proof
from bot.analysis.proof import Suite
from bot.commands.done import inspect
from bot.domain import Change, Inspection, ShellRun
from tests.ship.conftest import CART, CONFIG, PYTEST, TAXED, TEST_CART, TEST_TAX, git
from tests.ship.test_app import handle
from tests.standins.github import checks, jobs
from tests.standins.github.git import downloads
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until

TESTS = """\
import pytest
from shop import cart


def test_passes_anyway():
    assert cart.total([5]) == 5


@pytest.mark.parametrize("price", [10])
def test_asserts(price):
    assert cart.total.__defaults__ == (False,)


def test_raises():
    assert cart.total([10], taxed=True) == 12
"""
ANYWAY = TEST_CART.replace("test_total", "test_one").replace("[1, 2]", "[3]")


def prove(shop, checkout, files, *flags):
    git("checkout", "-qb", "work")
    for path, text in files.items():
        (checkout / path).write_text(text)
    return json.loads(shop.world.terminal("done", "--base", "main", "--prove", "--json", *flags).stdout)


def test_each_new_test_is_reported_with_how_it_failed_on_the_base(shop, checkout):
    imported = "from shop.rates import RATE\n\n\ndef test_imports():\n    assert RATE == 5\n"
    files = {
        "shop/cart.py": TAXED,
        "shop/rates.py": "RATE = 5\n",
        "tests/test_a.py": TESTS,
        "tests/test_b.py": imported,
    }
    report = prove(shop, checkout, files)
    assert (report["verdict"], report["findings"]) == ("done", [])
    assert {row["name"]: row["before"] for row in report["proof"]["tests"]} == {
        "test_passes_anyway": "passed",
        "test_asserts[10]": "assertion",
        "test_raises": "exception",
        "test_imports": "setup",
    }


@pytest.mark.parametrize(
    ("files", "verdict", "said"),
    [
        ({"shop/cart.py": TAXED, "tests/test_a.py": ANYWAY}, "not-done", "no new test fails without the change"),
        ({"shop/cart.py": TAXED}, "not-done", "no test was added or changed"),
        (
            {
                "shop/cart.py": CART + "\n\ndef one():\n    return 1\n",
                "tests/test_a.py": "from shop.cart import one\n\n\ndef test_one():\n    assert one() == 1\n",
            },
            "done",
            "only fail to import",
        ),
        ({"shop/cart.py": TAXED, "tests/test_a.py": TEST_TAX.replace("12", "13")}, "not-done", "`verify.test` failed"),
        ({"tests/test_a.py": ANYWAY}, "done", ""),
    ],
    ids=["passes without the change", "no test", "only an import", "never green", "no logic"],
)
def test_the_verdict(shop, checkout, files, verdict, said):
    report = prove(shop, checkout, files)
    assert report["verdict"] == verdict
    assert said in " ".join(finding["message"] for finding in report["findings"])


@pytest.mark.parametrize("flags", [["--prove"], []])
def test_zero_tests_run_is_no_pass(shop, checkout, flags):
    (checkout / CONFIG).write_text(f"verify:\n  test: {PYTEST} -k nothing || true\n")
    git("commit", "-qam", "Config")
    (checkout / "README.md").write_text("Shop\n")
    assert shop.world.terminal("done", "--base", "main", *flags).exit_code == 1


@pytest.mark.parametrize(
    ("output", "ran"),
    [
        ("?   \tshop\t[no test files]", False),
        ("?   \ta\t[no test files]\nok  \tb\t0.1s", True),
        ("ok  \tb\t0.1s [no tests to run]", False),
        ("running 0 tests\n0 passed\nrunning 2 tests\n2 passed", True),
        ("running 0 tests\ntest result: ok. 0 passed", False),
        ("# pass 0", False),
        ("10 passed", True),
        ("All good", True),
    ],
)
def test_without_a_report_the_output_tells_whether_any_test_ran(output, ran):
    suite = Suite(run=ShellRun(command="test", passed=True, output=output))
    assert proof.judge(Inspection(), None, suite, None).faults == (() if ran else ("No test ran.",))


def test_without_a_report_a_base_that_already_fails_proves_nothing(shop, checkout):
    (checkout / CONFIG).write_text(f"verify:\n  test: {PYTEST} -p no:junitxml\n")
    (checkout / "tests/test_tax.py").write_text(TEST_TAX)
    git("add", ".")
    git("commit", "-qm", "Broken")
    report = prove(shop, checkout, {"shop/cart.py": TAXED, "tests/test_a.py": ANYWAY})
    assert "The base's own tests fail" in report["findings"][0]["message"]


def test_a_test_of_a_hang_is_red():
    hung = Suite(run=ShellRun(command="test", passed=False, output="", ended_by="it took more than 600 seconds"))
    passed = Suite(run=ShellRun(command="test", passed=True, output="1 passed"))
    assert proof.judge(Inspection(needs_red=True), hung, passed, None).faults == ()


def test_a_new_rust_module_is_declared_on_the_old_code_and_its_logic_is_left_out():
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_two() { assert_eq!(super::a(), 2); }\n}\n"
    lib = Change(path="src/lib.rs", old_path="src/lib.rs", before="", after="pub mod tax;\n")
    tax = Change(
        path="src/tax.rs", old_path="src/tax.rs", after="#[cfg(test)]\nuse std::fmt;\nfn a() -> u8 { 2 }\n" + tests
    )
    assert inspect([lib, tax], config.Done()).inline_tests == {
        "src/lib.rs": "\npub mod tax;",
        "src/tax.rs": f"\n{tests}",
    }


def test_rusts_inline_tests_are_put_on_the_old_code():
    old, new = "fn a() -> u8 { 1 }\n", "fn a() -> u8 { 2 }\n"
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_two() { assert_eq!(super::a(), 2); }\n}\n"
    found = inspect([Change(path="src/lib.rs", old_path="src/lib.rs", before=old, after=new + tests)], config.Done())
    assert (found.needs_red, found.new_tests, found.inline_tests) == (
        True,
        ("is_two",),
        {"src/lib.rs": f"{old}\n{tests}"},
    )


@pytest.fixture
def gated(shop):
    shop.github.files |= {
        jobs.PATH: "on: workflow_dispatch",
        CONFIG: shop.github.files[CONFIG] + "done: {rules: {proof: block}}",
    }

    def open_(test, **more):
        pull = open_pull(shop.github, {"shop/cart.py": TAXED, "tests/test_a.py": test}, **more)
        checks.job(shop.github, pull.head, "test", "success")
        return pull

    shop.open, shop.check = open_, lambda: checks.own(shop.github, shop.pull.head)[-1]
    yield shop
    shop.replies()


@pytest.mark.parametrize(("test", "conclusion"), [(TEST_TAX, "success"), (ANYWAY, "failure")], ids=["red", "never red"])
def test_in_actions_a_forks_code_runs_once_in_a_job_without_secrets(gated, test, conclusion):
    github = gated.github
    github.branches["release/1+"] = github.files
    pull = gated.open(test, fork=True, author="guest", base="release/1+")
    for _ in range(2):
        gated.world.action(pull.event(), "--lane", "checks")
    assert (gated.check()["conclusion"], len(jobs.dispatched(github))) == (None, 1)
    assert all("filter blob:none" in download for download in downloads(github))  # the diff, and no workspace
    assert b"refs/pull/" not in b"".join(github.fetches)

    jobs.finish(github, jobs.dispatched(github)[0], gated.run_job(ANTHROPIC_API_KEY=""))
    assert b"refs/pull/3/head" in b"".join(github.fetches)
    gated.world.action(jobs.job_event(github, gated.run), "--lane", "checks")
    assert gated.check()["conclusion"] == conclusion
    assert "| New or changed test | Without the change | With it |" in gated.check()["output"]["summary"]
    github.workflow_runs.clear()
    gated.world.action(pull.event(), "--lane", "checks")
    assert (gated.check()["conclusion"], jobs.dispatched(github)) == (conclusion, [])


def test_the_check_does_not_hold_an_old_failure_against_a_pull_request(gated):
    github = gated.github
    github.files |= {"tests/test_aged.py": "def test_old():\n    assert 1 == 2\n"}
    pull = gated.open(TEST_TAX)
    gated.world.action(pull.event(), "--lane", "checks")
    jobs.finish(github, jobs.dispatched(github)[0], gated.run_job(ANTHROPIC_API_KEY=""))
    gated.world.action(jobs.job_event(github, gated.run), "--lane", "checks")
    assert gated.check()["conclusion"] == "success"
    assert "not held against the change: `test_old`." in gated.check()["output"]["summary"]


def test_a_job_that_leaves_no_proof_never_passes_and_done_tries_again(gated):
    pull = gated.open(TEST_TAX)
    gated.world.action(pull.event(), "--lane", "checks")
    gated.world.action(jobs.job_event(gated.github, jobs.dispatched(gated.github)[0]), "--lane", "checks")
    assert gated.check()["conclusion"] == "action_required"
    jobs.finish(gated.github, jobs.dispatched(gated.github)[0], None)
    gated.world.action(gated.world.comment("/done", on=pull.issue))
    assert (gated.check()["conclusion"], len(jobs.dispatched(gated.github))) == (None, 2)


def test_a_proof_from_a_run_that_a_person_started_is_not_believed(gated):
    pull = gated.open(ANYWAY)
    gated.world.action(pull.event(), "--lane", "checks")
    [run] = jobs.dispatched(gated.github)
    run["actor"] = gated.github.shapes.user("writer")
    gated.world.action(jobs.finish(gated.github, run, json.dumps({"result": {}})), "--lane", "checks")
    assert gated.check()["conclusion"] is None


def test_refactor_is_exempt(gated):
    pull = gated.open(ANYWAY)
    gated.world.action(gated.github.label_event(pull.issue, "refactor", "maintainer"))
    assert (gated.check()["conclusion"], jobs.dispatched(gated.github)) == ("success", [])


def test_an_app_that_runs_code_proves_its_own_branches_and_hands_a_fork_over(gated, service):
    gated.github.files[CONFIG] = gated.github.files[CONFIG].replace("done: {", "done: {ci_start_seconds: 0, ")
    handle(service.start(WARDMOTE_RUN_CODE="true"), gated.open(TEST_TAX).event())
    assert (gated.check()["conclusion"], jobs.dispatched(gated.github)) == ("success", [])
    gated.pull.issue.state = "closed"
    handle(service, gated.open(ANYWAY, fork=True).event())
    service.deliver(jobs.finish(gated.github, jobs.dispatched(gated.github)[0], gated.run_job()))
    until(lambda: service.runs_ended() == 3)
    assert gated.check()["conclusion"] == "failure"


def test_the_bases_tests_run_on_the_new_code_and_those_that_fail_go_to_the_reviewer(shop, checkout):
    files = {
        "shop/cart.py": CART.replace("sum(prices)", "max(prices)"),
        "tests/test_cart.py": TEST_CART.replace("== 3", "== 2"),
    }
    weakened = {
        "numbers": [1, 2],
        "reason": "That is no total.",
        "account": "weakened",
        "path": "",
        "quote": "",
        "line": 0,
    }
    shop.claude.expect("Accounting", {"accounts": [weakened], "unlisted": []}, times=2)
    report = prove(shop, checkout, files)
    assert [(test["name"], test["now"]) for test in report["proof"]["altered"]] == [("test_total", "fails")]
    assert {found["kind"] for found in report["findings"] if found["severity"] == "block"} == {
        "behaviour-changed",
        "expected-changed",
    }
    assert "assert 2 == 3" in shop.claude.calls[0].shared


def test_without_a_report_the_bases_whole_suite_is_one_alteration(shop, checkout):
    (checkout / CONFIG).write_text(f"verify:\n  test: {PYTEST} -p no:junitxml\n")
    git("commit", "-qam", "No report")
    files = {"shop/cart.py": CART.replace("sum(", "max("), "tests/test_cart.py": TEST_CART.replace("== 3", "== 2")}
    report = prove(shop, checkout, files, "--no-model")
    [suite] = report["proof"]["altered"]
    assert (suite["name"], suite["now"], "assert 2 == 3" in suite["said"]) == ("", "fails", True)
    warned = [found["message"] for found in report["findings"] if found["kind"] == "behaviour-changed"]
    assert (report["verdict"], warned) == ("done", ["The base's tests passed on the base, and fail on the new code."])
