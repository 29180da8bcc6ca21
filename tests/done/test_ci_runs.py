"""Several runs of one workflow on a commit, and jobs that may fail."""

import itertools

import pytest

from bot.commands.done.rules.ci import standing, until_workflows_end
from bot.services.github.ci_runs import latest
from tests.standins.github import checks

MATRIX = "test (${{ matrix.python }})"
GREEN = {"test (3.12)": "success", "all-green": "success"}
CUT_OFF = {MATRIX: "cancelled", "all-green": "failure"}


def run(conclusion, jobs, event="pull_request", path="ci.yml", **more):
    return {"conclusion": conclusion, "jobs": jobs, "event": event, "path": path} | more


def reported(*runs):
    """A job is its conclusion, or the fields of its check run. Each starts when the one before it has ended."""
    ids, workflows, jobs = itertools.count(10), [], []
    for one in runs:
        suite = next(ids)
        status = "completed" if one["conclusion"] else "in_progress"
        workflows.append({"id": suite, "check_suite_id": suite, "name": "CI", "status": status} | one)
        for name, outcome in one["jobs"].items():
            id_ = next(ids)
            job = {"id": id_, "name": name, "check_suite": {"id": suite}, "app": {"slug": "github-actions"}}
            job |= {"started_at": f"T{id_}", "completed_at": f"T{id_ + 1}", "output": {"title": None}}
            jobs.append(job | (outcome if isinstance(outcome, dict) else {"conclusion": outcome}))
    return latest(jobs, workflows, lambda path: False)


def verdict(ci, named=()):
    found = standing(ci, named, may_start=False)
    if found.failed:
        return f"failed: {', '.join(found.failed)}"
    if found.missing or found.is_waiting:
        return "missing" if found.missing else "waits"
    return f"warns: {', '.join(found.optional)}" if found.optional else "green"


@pytest.mark.parametrize("named", [(), ["test"], ["CI"]])
@pytest.mark.parametrize(
    "earlier",
    [
        run("cancelled", CUT_OFF),
        run("cancelled", CUT_OFF, "push"),
        run("cancelled", {"test ${{ matrix.os }}": "cancelled", "test": "skipped", "report": None}, "push"),
        run("cancelled", {MATRIX: "cancelled", "runs only after a fault": "failure"}, "push"),
        run("failure", {"test (3.12)": "failure", "runs only after a fault": "failure"}),
        run("failure", {"test (3.9)": "failure"}),
        run("skipped", {MATRIX: "skipped"}),
        run("startup_failure", {}),
    ],
)
def test_a_cancelled_or_superseded_run_is_void_once_a_later_one_has_passed(earlier, named):
    assert verdict(reported(earlier, run("success", GREEN | {"runs only after a fault": "skipped"})), named) == "green"
    assert verdict(reported(earlier, run(None, {})), named) == "waits"


PARALLEL = {"conclusion": "failure", "started_at": "T00"}
REPORT = {"conclusion": "failure", "output": {"title": "3 tests failed"}}


@pytest.mark.parametrize(
    ("earlier", "later", "failed"),
    [
        (run("failure", {"e2e": "failure"}, "push"), run("success", GREEN), "e2e"),
        (run("failure", {"e2e": "failure"}), run("success", GREEN, path="other.yml"), "e2e"),
        (run("failure", {"test": "failure"}), run("success", {"test": "skipped"}), "test"),
        (run("failure", {"e2e (1)": "failure"}), run("success", GREEN | {"e2e": "skipped"}), "e2e (1)"),
        (
            run("failure", {"e2e": "failure", "all-green": "failure"}),
            run("success", GREEN | {"e2e": "skipped"}),
            "e2e",
        ),
        (
            run("failure", {"test (3.12)": "failure", "e2e": PARALLEL}),
            run("success", GREEN | {"e2e": "skipped"}),
            "e2e",
        ),
        (
            run("failure", {"ci / e2e": "failure"}),
            run("success", {"ci / e2e": "skipped", "ci / test": "success"}),
            "ci / e2e",
        ),
        (run("cancelled", {"test": "cancelled"}), run("success", GREEN, "pull_request_review"), "test"),
        (run("cancelled", {"Test results": REPORT}), run("success", GREEN), "Test results"),
        (run("success", GREEN), run("cancelled", {"test (3.12)": "failure"}), "test (3.12)"),
        (run("failure", {"e2e": "failure"}, run_started_at="T2"), run("success", GREEN, run_started_at="T1"), "e2e"),
    ],
    ids=[
        "another event",
        "another workflow",
        "all skipped",
        "that job skipped",
        "only its summary passed",
        "only a job beside it passed",
        "only another job of a called workflow passed",
        "a review's run",
        "a report that another run may have posted",
        "the pass came first",
        "the first was run again",
    ],
)
def test_a_later_run_hides_no_real_failure(earlier, later, failed):
    assert verdict(reported(earlier, later)) == f"failed: {failed}"


def test_a_duplicate_that_never_started_its_matrix_says_nothing():
    for conclusion in ("cancelled", "skipped"):
        assert verdict(reported(run("success", GREEN), run(conclusion, {MATRIX: conclusion})), ["test"]) == "green"


def test_what_failed_before_a_run_was_started_again_is_void():
    jobs = {MATRIX: "cancelled", "summary": "failure", "test (3.12)": "success"}
    assert verdict(reported(run("success", jobs, run_attempt=2, run_started_at="T13"))) == "green"


@pytest.mark.parametrize(
    ("jobs", "named", "expected"),
    [
        (GREEN | {"nightly": "failure"}, (), "warns: nightly"),
        (GREEN | {"nightly": "timed_out"}, (), "warns: nightly"),
        (GREEN | {"nightly": "failure"}, ["nightly"], "failed: nightly"),
        (GREEN | {"nightly": "failure"}, ["test"], "green"),
        ({"test": "failure"}, (), "missing"),
        (GREEN | {"Test results": REPORT}, (), "failed: Test results"),
    ],
)
def test_a_job_that_fails_in_a_successful_workflow_only_warns(jobs, named, expected):
    assert verdict(reported(run("success", jobs)), named) == expected


def test_a_merge_queue_waits_to_learn_whether_a_failed_job_is_optional():
    running, ended = (reported(run(conclusion, GREEN | {"nightly": "failure"})) for conclusion in (None, "failure"))
    assert verdict(running) == "failed: nightly"
    assert verdict(until_workflows_end(running)) == "waits"
    assert verdict(until_workflows_end(ended)) == "failed: nightly"


def test_the_check_passes_after_a_cancelled_run_and_warns_of_an_optional_job(gate):
    gate.configure("done: {rules: {ci: block}}")
    head = gate.open(ci=None).head
    for event, conclusion, jobs in (("push", "cancelled", CUT_OFF), ("pull_request", "success", {"beta": "failure"})):
        checks.workflow(gate.github, head, conclusion, again=True, event=event)
        for name, outcome in (GREEN | jobs if conclusion == "success" else jobs).items():
            checks.job(gate.github, head, name, outcome, path="ci.yml")
    assert gate.hear() == "success"
    assert gate.run["output"]["title"] == "Done, with 1 warning"
    assert "⚠️ `beta` failed, but its workflow passed, so it is optional." in gate.summary
