"""In the Action, GitHub can hide the check run. A commit status of the same name keeps the merge box right."""

import pytest

from bot.routing import route
from tests.done.conftest import SKIP
from tests.standins.github import checks
from tests.standins.github.server import MANIFEST, Holder
from tests.standins.loopback import Reply


def required(gate):
    return checks.required(gate.github, gate.pull.head)


def statuses(gate):
    return [(status["state"], status["description"]) for status in checks.own_statuses(gate.github, gate.pull.head)]


@pytest.fixture
def released(gate):
    """The token of the workflows that were released, which may only read statuses."""
    gate.github.tokens["workflow-token"] = Holder("github-actions[bot]", MANIFEST["default_permissions"])
    return gate


def test_the_status_follows_the_check_and_is_written_only_when_that_changes(gate):
    gate.judged()
    gate.open(body="Closes #2", ci=None)
    gate.ci(None)
    gate.hear()
    for _ in range(2):
        gate.hear(gate.ci("success"))
    assert statuses(gate) == [("pending", "Judging the criteria"), ("pending", "Waiting for CI"), ("success", "Done")]
    assert checks.own_statuses(gate.github, gate.pull.head)[-1]["target_url"] == gate.run["html_url"]


@pytest.mark.parametrize(
    ("config", "status"),
    [
        ("", ("failure", "Not done: 1 thing to fix")),
        ("done: {mode: advisory}", ("success", "Not done: 1 thing to fix (advisory)")),
        ("done: [", ("failure", "Undetermined")),
    ],
)
def test_the_status_passes_only_where_the_check_does(gate, config, status):
    gate.configure(config)
    gate.open(SKIP)
    gate.hear()
    assert statuses(gate) == [status]
    gate.skim()


@pytest.mark.parametrize("how", ["re-run", "new run"])
def test_the_required_check_outlasts_another_run_of_the_workflow_that_it_joined(gate, how):
    gate.open()
    gate.hear()
    if how == "re-run":
        checks.rerun(gate.github, gate.pull.head)
    gate.hear(gate.ci(again=how == "new run"))
    assert required(gate) == "success"
    gate.github.statuses.clear()
    assert required(gate) == "expected"


def test_done_always_publishes_anew(gate):
    gate.open()
    gate.hear()
    assert [gate.say("/done"), gate.say("/done")] == ["success", "success"]
    assert (len(gate.runs), len(statuses(gate))) == (3, 3)


def test_without_the_permission_done_brings_a_hidden_check_back_and_the_job_says_what_to_add(released):
    released.open()
    assert (released.hear(), released.result.exit_code, statuses(released)) == ("success", 0, [])
    assert "give the job `statuses: write`" in (released.world.folder / "summary.md").read_text()
    checks.rerun(released.github, released.pull.head)
    assert required(released) == "expected"
    released.say("/done")
    assert required(released) == "success"


def test_after_done_no_result_goes_into_a_hidden_run_that_was_unfinished(released):
    released.open(ci=None)
    released.ci(None)
    released.hear()
    checks.rerun(released.github, released.pull.head)
    released.say("/done")
    assert required(released) == "pending"
    released.hear(released.ci("success"))
    assert (required(released), [run["conclusion"] for run in released.runs]) == ("success", ["cancelled", "success"])


def test_a_status_that_was_not_written_is_made_good_by_the_next_event(gate):
    gate.open()
    gate.hear()
    gate.github.statuses.clear()
    gate.hear()
    assert (len(gate.runs), statuses(gate)) == (1, [("success", "Done")])


@pytest.mark.parametrize("status", [502, 403])
def test_a_green_status_that_cannot_be_replaced_fails_the_job_and_leaves_the_verdict(gate, status):
    gate.open()
    gate.hear()
    gate.github.fail("POST", "/statuses/", status, times=99)
    assert (gate.hear(gate.ci("failure")), gate.result.exit_code) == ("failure", 1)
    assert "The commit status may show an older result." in (gate.world.folder / "summary.md").read_text()
    gate.skim()


def test_a_slow_jobs_green_status_does_not_cover_a_newer_red(gate):
    def another_job_finds_ci_red():
        newer = gate.run | {"id": next(gate.github.ids), "conclusion": "failure"}
        gate.github.check_runs.append(newer | {"output": newer["output"] | {"title": "Not done"}})
        return Reply(201, {})

    gate.open()
    gate.github.on("POST", "/statuses/", another_job_finds_ci_red)
    gate.hear()
    assert statuses(gate) == [("success", "Done"), ("failure", "Not done")]


@pytest.mark.parametrize("context", [checks.NAME, checks.NAME.upper()])
def test_its_own_status_is_no_ci_and_starts_nothing(gate, context):
    gate.open(ci=None)
    assert route(*checks.status(gate.github, gate.pull.head, context, "success")) == []
    assert gate.hear() == "failure"
    assert "No CI has reported on this commit." in gate.replies()[0]
    assert gate.hear(gate.ci()) == "success"  # though its own status is now red
    gate.skim()
