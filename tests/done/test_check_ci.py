"""Rule 2 on a pull request: only CI that ran and passed counts."""

import pytest

from bot.commands.done.rules.ci import standing
from bot.domain import Reported
from tests.standins.github import checks


def verdict(reported, named=(), *, may_start=False, needs_tests=True):
    ci = [Reported(name=name.lstrip("@"), state=state, is_workflow=name[0] == "@") for name, state in reported.items()]
    found = standing(ci, named, may_start=may_start, needs_tests=needs_tests)
    return "failed" if found.failed else "missing" if found.missing else "waits" if found.is_waiting else "green"


@pytest.mark.parametrize(
    ("reported", "named", "expected"),
    [
        ({}, (), "missing"),
        ({"test": "passed"}, (), "green"),
        ({"test": "passed", "deploy": "skipped"}, (), "green"),
        ({"test": "passed", "lint": "pending"}, (), "waits"),
        ({"test": "pending", "lint": "failed"}, (), "failed"),
        ({"lint": "passed", "@CI": "pending"}, (), "waits"),
        ({"test": "skipped", "@CI": "passed"}, (), "missing"),
        ({"lint": "passed", "unit-tests": "skipped"}, (), "missing"),
        ({"test-api": "passed", "test-web": "skipped"}, (), "green"),
        ({"license/cla": "passed", "Vercel": "passed"}, (), "missing"),
        ({"GitGuardian Security Checks": "passed", "lint": "passed"}, (), "missing"),
        ({"build (ubuntu)": "passed"}, (), "green"),
        ({"@CI": "failed"}, (), "failed"),
        ({"test": "passed", "flaky": "failed", "bot": "pending"}, ["Test"], "green"),
        ({"lint": "passed"}, ["lint", "test"], "missing"),
        ({"lint": "passed", "@CI": "pending"}, ["lint", "test"], "waits"),
        ({"lint": "passed", "test": "skipped"}, ["lint", "test"], "missing"),
        ({"test (3.11)": "passed", "test (3.12)": "failed"}, ["test"], "failed"),
        ({"test (3.11)": "passed", "test (3.12)": "skipped"}, ["test"], "missing"),
        ({"ci/circleci: unit": "passed"}, ["ci/circleci*"], "green"),
        ({"testing-docs": "passed"}, ["test"], "missing"),
    ],
)
def test_how_ci_stands(reported, named, expected):
    assert verdict(reported, named) == expected


def test_ci_is_awaited_on_a_new_commit_and_docs_need_no_test_job():
    assert verdict({}, may_start=True) == "waits"
    assert verdict({"lint": "passed", "test": "skipped"}, needs_tests=False) == "green"


def test_no_ci_at_all_never_passes_and_wardmotes_own_jobs_are_no_ci(gate):
    head = gate.open(ci=None).head
    for path, conclusion in (("wardmote-relay.yml", "success"), ("gate.yml", None)):
        checks.workflow(gate.github, head, conclusion, path=path)
        checks.job(gate.github, head, "test", conclusion, path=path)
    assert gate.hear(GITHUB_WORKFLOW_REF="acme/shop/.github/workflows/gate.yml@refs/pull/3/merge") == "failure"
    assert "No CI has reported on this commit." in gate.replies()[0]


@pytest.mark.parametrize(
    ("paths", "ci", "conclusion"),
    [
        (["doc/adr/0002-b.md"], None, "success"),
        (["doc/adr/0002-b.md"], "failure", "failure"),
        (["doc/adr/0002-b.md", "NOTES.md"], None, "failure"),
        (["doc/adr/0002-b.md", "doc/adr/conf.py"], None, "failure"),
        (["doc/adr/0001-a.md"], None, "failure"),
        (["doc/adr/AGENTS.md"], None, "failure"),
    ],
    ids=["a new record", "red CI", "another file too", "code too", "an edited record", "no record"],
)
def test_a_new_decision_record_alone_needs_no_ci(gate, paths, ci, conclusion):
    gate.github.files["doc/adr/0001-a.md"] = "# 1. Tabs\n"
    gate.open(dict.fromkeys(paths, "# Spaces\n"), ci=ci)
    assert gate.hear(gate.pull.event("reopened")) == conclusion
    assert len(gate.replies()) == (conclusion == "failure")


def test_commit_statuses_count_and_refresh_the_check(gate):
    head = gate.open(ci=None).head
    states = ("pending", "success", "error")
    conclusions = [gate.hear(checks.status(gate.github, head, "jenkins", state)) for state in states]
    assert conclusions == [None, "success", "failure"]
    gate.skim()


@pytest.mark.parametrize(
    ("runs", "conclusion"),
    [
        (["failure", "success"], "success"),
        (["success", "failure"], "failure"),
        (["failure", "skipped"], "failure"),
        (["cancelled"], "failure"),
        (["push cancelled", "success"], "success"),
        (["success", "push skipped"], "success"),
        (["push failure", "success"], "failure"),
        (["success", "dynamic failure"], "success"),
    ],
)
def test_of_several_runs_on_one_commit_the_latest_that_ran_counts(gate, runs, conclusion):
    head = gate.open(ci=None).head
    checks.job(gate.github, head, "test-docs", "success")
    for run in runs:
        event, _, outcome = run.rpartition(" ")
        gate.ci(outcome, again=True, event=event or "pull_request")
    assert gate.hear() == conclusion
    gate.skim()


def test_naming_a_workflow_does_not_excuse_its_skipped_tests(gate):
    gate.configure("done: {checks: [CI]}")
    gate.open(ci="skipped")
    assert gate.hear(checks.workflow(gate.github, gate.pull.head, "success")) == "failure"
    assert "`test` was skipped" in gate.replies()[0]


def test_a_pending_check_names_what_it_waits_for(gate):
    gate.open(ci=None)
    gate.ci(None)
    gate.hear()
    assert "CI has not finished. Last seen running: `CI`. If this stays once it has, comment `/done`." in gate.summary


def test_a_forks_ci_that_waits_for_approval_is_pending(gate):
    gate.open(ci=None, fork=True)
    assert gate.hear(checks.workflow(gate.github, gate.pull.head, "action_required")) is None
    assert gate.run["output"]["title"] == "Waiting for someone to approve CI"
    assert "- ⏳ CI waits for approval: `CI`. Someone with write access can give it" in gate.summary
    assert "Last seen running" not in gate.summary


@pytest.mark.parametrize(
    ("config", "author", "said"),
    [
        ("", "writer", "No CI has reported on this commit. CI may be about to start"),
        ("done: {checks: [test]}", "writer", "`test`, which `done.checks` names, has not reported on this commit."),
        ("", "github-actions[bot]", "As a workflow opened this, someone may have to approve its CI"),
    ],
)
def test_a_new_pull_request_says_that_it_waits_for_ci_to_start(gate, config, author, said):
    gate.configure(config)
    gate.github.clock_offset = 0
    gate.open(ci=None, author=author)
    assert (gate.hear(), gate.run["output"]["title"], gate.replies()) == (None, "Waiting for CI to start", [])
    assert said in gate.summary
    assert gate.hear(gate.ci()) == "success"


@pytest.mark.parametrize(
    ("config", "job", "conclusion"),
    [
        ("done: {mode: advisory}", None, "neutral"),
        ("done: {checks: [test]}", ("test", "skipped"), "failure"),
        ("", ("license/cla", "success"), None),
    ],
)
def test_a_job_leaves_a_new_commit_pending_only_to_spare_it_a_red_for_having_no_ci(gate, config, job, conclusion):
    gate.configure(config)
    gate.github.clock_offset = 0
    head = gate.open(ci=None).head
    if job:
        checks.job(gate.github, head, *job)
    assert gate.hear() == conclusion
    gate.skim()


def test_ci_that_has_not_started_in_time_is_missing_at_the_next_look(gate):
    gate.github.clock_offset = 0
    gate.open(ci=None)
    assert gate.hear() is None
    gate.configure("done: {ci_start_seconds: 0}")
    assert gate.say("/done") == "failure"
    assert "No CI has reported on this commit." in gate.replies()[0]


def test_the_check_does_not_answer_its_own_events(gate):
    gate.open()
    gate.hear()
    asked = len(gate.github.traffic)
    gate.hear(checks.check_event(gate.github, gate.run, "completed"))
    assert len(gate.github.traffic) == asked


@pytest.mark.parametrize(("level", "conclusion"), [("warn", "success"), ("block", None)])
def test_ci_that_only_warns_is_not_awaited(gate, level, conclusion):
    gate.configure(f"done: {{rules: {{ci: {level}}}}}")
    gate.open(ci=None)
    gate.ci(None)
    assert gate.hear() == conclusion
