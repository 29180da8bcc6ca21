"""What becomes of an unfinished check when its commit is no longer the one to check."""

import pytest

from tests.done.test_check_service import start
from tests.standins.github import checks
from tests.standins.github.code import commit
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until


def conclusions(gate, sha):
    return [run["conclusion"] for run in checks.own(gate.github, sha)]


@pytest.fixture
def waiting(gate):
    """The check waits for CI on `gate.first`."""
    gate.first = gate.open(ci=None).head
    gate.ci(None)
    assert gate.hear() is None
    return gate


@pytest.mark.parametrize("how", ["one commit", "ten commits", "two force-pushes"])
def test_a_job_ends_the_check_and_the_status_of_a_replaced_head(waiting, how):
    onto = waiting.github.commits[waiting.first].parent if how == "two force-pushes" else None
    for number in range({"one commit": 1, "ten commits": 10, "two force-pushes": 2}[how]):
        waiting.pull.push({"README.md": f"{number}\n"}, onto=onto)
    assert waiting.hear(waiting.ci()) == "success"
    assert conclusions(waiting, waiting.first) == ["cancelled"]
    assert checks.own_statuses(waiting.github, waiting.first)[-1]["description"] == "Superseded"
    assert checks.required(waiting.github, waiting.first) == "failure"


def test_an_advisory_check_does_not_turn_red_for_being_superseded(waiting):
    waiting.configure("done: {mode: advisory}")
    event = waiting.pull.push({"README.md": "Tax.\n"})
    waiting.ci()
    waiting.hear(event)
    assert conclusions(waiting, waiting.first) == ["neutral"]


def test_a_commit_that_becomes_the_head_again_is_checked_again(waiting):
    event = waiting.pull.push({"README.md": "Tax.\n"})
    waiting.ci()
    waiting.hear(event)
    waiting.pull.head = waiting.first
    waiting.hear()
    assert conclusions(waiting, waiting.first) == ["cancelled", None]


def test_another_pull_request_keeps_its_check_on_that_commit(waiting):
    first, waiting.pull = waiting.pull, open_pull(waiting.github, {}, head=waiting.first)
    waiting.hear()
    event = first.push({"README.md": "Tax.\n"})
    waiting.ci(commit=first.head)
    waiting.hear(event)
    assert conclusions(waiting, waiting.first) == ["cancelled", None]
    assert checks.required(waiting.github, waiting.first) == "pending"


def test_a_failure_to_tidy_up_does_not_hold_the_new_check_back(waiting):
    waiting.pull.push({"README.md": "Tax.\n"})
    waiting.github.fail("PATCH", "/check-runs/", 422)
    assert waiting.hear(waiting.ci()) == "success"


def test_the_app_ends_the_check_of_a_replaced_head_and_of_a_closed_pull_request(gate, service):
    start(gate, service)
    first = gate.open(ci=None, draft=True).head
    service.deliver(gate.pull.event())
    until(lambda: conclusions(gate, first) == [None])
    service.deliver(gate.pull.push({"README.md": "Tax.\n"}))
    until(lambda: conclusions(gate, gate.pull.head) == [None])
    assert conclusions(gate, first) == ["cancelled"]
    gate.pull.issue.state = "closed"
    service.deliver(gate.pull.event("closed"))
    until(lambda: conclusions(gate, gate.pull.head) == ["cancelled"])


def test_a_commit_that_leaves_the_merge_queue_has_its_check_ended(gate):
    def merge_group(action):
        group = {"head_sha": queued, "head_ref": f"refs/heads/{branch}", "base_sha": "a" * 40}
        group |= {"base_ref": "refs/heads/main", "head_commit": gate.github.shapes.head_commit(queued)}
        return gate.github.event("merge_group", None, "maintainer", {"action": action, "merge_group": group})

    gate.open()
    gate.hear()
    queued, branch = commit(gate.github, gate.pull.head, {}, "Merge"), f"gh-readonly-queue/main/pr-3-{'a' * 40}"
    gate.github.branches[branch] = queued
    gate.hear(merge_group("checks_requested"))
    assert conclusions(gate, queued) == [None]
    del gate.github.branches[branch]
    gate.hear(merge_group("destroyed"))
    assert conclusions(gate, queued) == ["cancelled"]
    gate.skim()
