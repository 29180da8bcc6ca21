"""Databases that earlier versions left. These files are never rewritten: a new format gets a new one."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.operations.stored import FOLDER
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


def test_a_database_of_a_later_format_is_refused_and_left_alone(world):
    (world.folder / "data").mkdir()
    with closing(sqlite3.connect(world.folder / "data/wardmote.sqlite")) as database:
        database.executescript(
            "create table wardmote_marks (name text primary key, at double); insert into wardmote_marks values ('format', 2)"
        )
        assert "from a later Wardmote" in world.terminal("runs", **app_settings(world.folder)).stderr
        assert database.execute("select at from wardmote_marks").fetchall() == [(2,)]
