"""Databases that earlier versions left. These files are never rewritten: a new format gets a new one."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.operations import in_flight
from tests.operations.stored import FOLDER
from tests.split_prd.script import FILED, backlog
from tests.standins.github import checks, jobs
from tests.standins.github.pulls import open_pulls
from tests.standins.loopback import until
from tests.standins.service import app_settings
from tests.standins.usual import usual


@pytest.mark.parametrize("stored", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_runs_that_were_in_flight_are_finished(world, github, claude, service, stored):
    left = json.loads(stored.read_text())
    (world.folder / "data").mkdir()
    with closing(sqlite3.connect(world.folder / "data/wardmote.sqlite")) as database:
        database.executescript("\n".join(left["database"]))
    for id_, author, body in left["comments"]:
        github.add_comment(world.issue, author, body).id = id_
    for _ in range(10):
        next(github.ids)
    claude.usual = usual
    service.start()
    until(lambda: service.runs_ended() == 2)
    assert ["**Recommendation:**" in reply for reply in world.replies()] == [True, True]
    [oldest] = json.loads(world.terminal("runs", "--json", **app_settings(world.folder)).stdout)[-1:]
    assert world.terminal("runs", "show", oldest["id"], **app_settings(world.folder)).exit_code == 0


@pytest.fixture
def finish(world, github, claude, service):
    """Return a function that finishes the run of a scene, and gives the kinds of model call that this took."""

    def finish(name):
        scene = in_flight.SCENES[name]
        scene.begin(github)
        in_flight.restore(json.loads((in_flight.FOLDER / f"{name}.7d0eb7c.json").read_text()), github, world.folder)
        claude.usual = in_flight.answer
        service.start(**scene.settings, PATH=os.environ["PATH"])
        until(service.runs_ended)
        return [call.kind for call in claude.calls]

    return finish


def test_a_released_debate_goes_on_from_its_last_round(finish, world):
    assert finish("debate") == ["Convergence", "Synthesis"]
    [reply] = world.replies()
    assert "**Recommendation:**" in reply


def test_a_released_split_files_the_rest_of_its_issues(finish, world, github):
    assert finish("split") == []
    assert backlog(github) == FILED
    reply, progress = world.replies()
    assert reply.startswith("### Filed 3 slices")
    assert progress.startswith("**Progress: 0 of 4 issues closed.**")


def test_a_released_check_is_finished_with_the_judgement_that_it_paid_for(finish, world, github, claude):
    finish("check")
    [pull] = open_pulls(github)
    until(lambda: pull.issue.comments)  # a result that is worded anew is posted by a follow-up
    assert {run["conclusion"] for run in checks.own(github, pull.head)} == {"failure"}
    assert claude.calls == []
    [reply] = world.replies()
    assert "`test_discount` is skipped" in reply


@pytest.mark.parametrize(("name", "calls"), [("ship-working", ["Turn"]), ("ship-proposing", [])])
@pytest.mark.usefixtures("sandbox")
def test_a_released_ship_ends_with_one_commit_and_one_pull_request(finish, world, github, name, calls):
    assert finish(name) == calls
    [reply], [pull] = world.replies(), open_pulls(github)
    assert reply.startswith("**Opened #2:** Add tax to the total")
    assert list(github.branches) == ["wardmote/issue-1"]
    assert "tests/test_tax.py" in github.commits[pull.head].files
    assert github.commits[github.commits[pull.head].parent].parent is None


def test_a_released_ship_orders_no_second_job(finish, world, github):
    assert finish("ship-ordering") == []
    assert len(jobs.dispatched(github)) == 1
    [reply] = world.replies()
    assert "This repository's runners" in reply


def test_a_database_of_a_later_format_is_refused_and_left_alone(world):
    (world.folder / "data").mkdir()
    with closing(sqlite3.connect(world.folder / "data/wardmote.sqlite")) as database:
        database.executescript(
            "create table wardmote_marks (name text primary key, at double); "
            "insert into wardmote_marks values ('format', 2)"
        )
        assert "from a later Wardmote" in world.terminal("runs", **app_settings(world.folder)).stderr
        assert database.execute("select at from wardmote_marks").fetchall() == [(2,)]
