"""Whatever happens at any one write, the backlog ends the same."""

import itertools
import os
import subprocess

import pytest

from bot.services.github.http import Http
from tests.split_prd import script
from tests.split_prd.script import FILED, PRD, SHARE, backlog, slice_
from tests.standins.github.server import Fault
from tests.standins.loopback import Reply, until
from tests.standins.service import WARDMOTE

WRITES = 19


class Killed(BaseException):
    """Nothing in Wardmote catches this, so it ends a run as `kill -9` does."""


def nth_write(number):
    count = itertools.count(1)
    return lambda request: request.verb != "GET" and "access_tokens" not in request.path and next(count) == number


def die_after_write(monkeypatch, number):
    send, count = Http._send, itertools.count(1)

    def dying(self, verb, *arguments):
        response = send(self, verb, *arguments)
        if verb != "GET" and next(count) == number:
            raise Killed
        return response

    monkeypatch.setattr(Http, "_send", dying)


def assert_one_backlog_and_one_reply(world):
    reply, progress = world.replies()
    assert backlog(world.github) == FILED
    assert "| #5 | Final QA | HITL | #3, #4 |" in reply
    assert progress.startswith("**Progress: 0 of 4 issues closed.**")


def test_the_cases_below_cover_every_write(world, claude, github):
    script.good(claude)
    world.say("/split-prd")
    assert len([request for request in github.requests() if request.verb != "GET"]) == WRITES


@pytest.mark.parametrize("write", range(1, WRITES + 1))
def test_stored_and_then_502(world, claude, github, write):
    github.faults.append(Fault(nth_write(write), Reply(502, {"message": "Bad Gateway"}), stored=True))
    script.good(claude)
    world.action(world.comment("/split-prd"))
    assert_one_backlog_and_one_reply(world)


@pytest.mark.parametrize("write", range(1, WRITES + 1))
def test_the_action_killed_after_a_write_and_run_again(world, claude, github, monkeypatch, write):
    die_after_write(monkeypatch, write)
    script.good(claude)
    event = world.comment("/split-prd")
    with pytest.raises(Killed):
        world.action(event)
    if not any("wardmote:chunk" in comment.body or "Progress" in comment.body for comment in world.issue.comments):
        claude.script.clear()  # the plan was not stored yet, and nothing was filed
        script.good(claude)
    world.action(event)
    assert_one_backlog_and_one_reply(world)


@pytest.mark.parametrize("write", range(5, 20))
def test_splitting_again_killed_after_a_write_and_run_again(filed, claude, github, monkeypatch, write):
    filed.issue.body = PRD.replace("by a link", "by email").replace("can remove a product from", "can rename")
    changes = [
        SHARE | {"title": "Share by email", "blocked_by": ["rename"]},
        slice_("rename", ["can rename"], ["save"]),
    ]
    script.amendment(claude, changes, remove=["remove"])
    script.review(claude)
    die_after_write(monkeypatch, write)
    event = filed.comment("/split-prd")
    with pytest.raises(Killed):
        filed.action(event)
    filed.action(event)
    reply, farewell = filed.replies()  # the progress comment ends as it began
    assert "**No longer in the PRD:** A shopper can remove a product from the list." in farewell.replace("\u2060- ", "")
    assert "| #5 | Final QA | HITL | #4 |" in reply
    assert backlog(github) == [
        FILED[0],
        "#3 Remove from a wish list [afk] closed",
        "#4 Share by email [hitl] in #1 after #6",
        "#5 Final QA: Wish lists [hitl] in #1 after #4",
        "#6 Rename from a wish list [afk] in #1 after #2",
    ]


def test_the_real_action_killed_as_an_issue_is_created(world, claude, github):
    script.good(claude)
    event = world.comment("/split-prd")
    github.on("POST", "/issues$", lambda: process.kill())
    with subprocess.Popen([WARDMOTE, "action"], env=os.environ | world.action_environment(event)) as process:
        assert process.wait(60) == -9
    world.action(event)
    assert_one_backlog_and_one_reply(world)


def test_the_service_killed_as_each_kind_of_thing_is_written_resumes_by_itself(world, claude, github, service):
    script.good(claude)
    kills = ["/labels$", "/issues$", "/issues$", "/blocked_by$"]
    for path in kills:
        github.on("POST", path, service.kill)
    service.start().deliver(world.comment("/split-prd"))
    for _ in kills:
        service.process.wait(60)
        service.launch()
    until(service.runs_ended)
    assert_one_backlog_and_one_reply(world)


def test_thirty_issues_wait_out_a_rate_limit_and_resume(world, claude, github):
    world.issue.body = "".join(f"- Shoppers can do thing {n}.\n" for n in range(30))
    script.plan(claude, [slice_(f"thing-{n}", [f"thing {n}."]) for n in range(30)], [])
    script.review(claude)
    world.say("/split-prd")
    github.faults.append(Fault(nth_write(20), Reply(403, {"message": "secondary rate limit"}, {"Retry-After": "1"})))
    world.say("/split-prd apply")
    assert [child.title for child in world.issue.children[:30]] == [f"Thing-{n} from a wish list" for n in range(30)]
    assert len(github.issues) == 32


@pytest.mark.parametrize("write", [8, WRITES - 2])
def test_a_split_by_label_that_was_killed_is_finished_by_running_the_job_again(
    world, claude, github, monkeypatch, write
):
    die_after_write(monkeypatch, write)
    script.good(claude)
    event = github.label_event(world.issue, "prd", by="writer")
    with pytest.raises(Killed):
        world.action(event)
    world.action(event)
    assert_one_backlog_and_one_reply(world)


def killed(world, monkeypatch, write, command):
    die_after_write(monkeypatch, write)
    with pytest.raises(Killed):
        world.action(world.comment(command))


def test_after_a_crash_a_preview_files_nothing_and_the_missing_links_are_not_forgotten(
    world, claude, github, monkeypatch
):
    script.good(claude)
    killed(world, monkeypatch, 11, "/split-prd")
    before = backlog(github)
    assert before[-1] == "#3 Remove from a wish list [afk] in #1"
    world.say("/split-prd --preview")
    assert backlog(github) == before
    world.say("/split-prd apply")
    assert backlog(github) == FILED


def test_an_undo_that_was_killed_leaves_no_broken_backlog_that_passes_for_whole(filed, github, monkeypatch):
    killed(filed, monkeypatch, 6, "/split-prd undo")
    assert backlog(github) != FILED
    filed.say("/split-prd")
    assert backlog(github) == FILED


def test_a_resumed_run_does_not_overwrite_what_people_did_while_it_was_down(world, claude, github, service):
    script.good(claude)
    service.start().deliver(world.comment("/split-prd"))
    until(service.runs_ended)
    github.on("DELETE", "/sub_issue$", service.kill)
    service.deliver(world.comment("/split-prd undo"))
    service.process.wait(60)
    github.issues[4].body += "\nMy notes"
    service.start()
    until(lambda: service.runs_ended() == 2)
    assert "Someone changed #4 during this run" in world.replies()[-1]
    assert (github.issues[4].state, github.issues[4].body[-8:]) == ("open", "My notes")
