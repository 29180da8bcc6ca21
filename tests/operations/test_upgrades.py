"""Databases that earlier versions left. These files are never rewritten: a new format gets a new one."""

import asyncio
import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest
import sqlalchemy as sa

from bot.entrances import costs
from bot.entrances.selection import Selection
from bot.errors import OverDailyCap, SettingsError
from bot.services.durable.database import FORMAT, Database
from bot.services.durable.spending import Amount, DailyPurse
from bot.settings import Settings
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


def test_a_released_debate_starts_over_and_ends_with_one_reply(finish, world):
    """Its scout was asked in other words, so none of its answers can be replayed."""
    assert finish("debate") == ["Report", *["Opening"] * 3, *["Defence"] * 3, "Convergence", "Synthesis"]
    [reply] = world.replies()
    assert "**Recommendation:**" in reply


def test_a_released_split_files_the_rest_of_its_issues(finish, world, github):
    assert finish("split") == []
    assert backlog(github) == FILED
    reply, progress = world.replies()
    assert reply.startswith("### Updated the backlog: 3 slices and a final QA issue")
    assert progress.startswith("**Progress: 0 of 4 issues closed.**")


def test_a_released_check_is_finished_with_the_judgement_that_it_paid_for(finish, world, github, claude):
    finish("check")
    [pull] = open_pulls(github)
    until(lambda: pull.issue.comments)  # a result that is worded anew is posted by a follow-up
    assert {run["conclusion"] for run in checks.own(github, pull.head)} == {"failure"}
    assert claude.calls == []
    [reply] = world.replies()
    assert "`test_discount` is skipped" in reply


@pytest.mark.parametrize(
    ("name", "calls", "said"),
    [
        ("ship-working", ["Turn", "Turn", "Judgement"], "**Opened #2:** Add tax to the total"),
        ("ship-proposing", [], "#2 is open for this."),
    ],
    ids=["working", "proposing"],
)
@pytest.mark.usefixtures("sandbox")
def test_a_released_ship_starts_over_and_ends_with_one_commit_and_one_pull_request(
    finish, world, github, name, calls, said
):
    """Its agent had other tools, so its turns cannot be replayed."""
    assert finish(name) == calls
    [reply], [pull] = world.replies(), open_pulls(github)
    assert said in reply
    assert list(github.branches) == ["wardmote/issue-1"]
    assert "tests/test_tax.py" in github.commits[pull.head].files
    assert github.commits[github.commits[pull.head].parent].parent is None


def test_a_released_ship_orders_no_second_job(finish, world, github):
    assert finish("ship-ordering") == []
    assert len(jobs.dispatched(github)) == 1
    [reply] = world.replies()
    assert "This repository's runners" in reply


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.app)])
def format_1(request, tmp_path):
    """A database, not yet opened, with Wardmote's own tables as format 1 left them."""
    url = request.getfixturevalue("postgres").database() if request.param == "postgresql" else None
    database = Database(Settings(home=tmp_path, database_url=url, max_daily_repo_cost_usd=1))
    with database.engine.begin() as connection:
        for statement in json.loads((FOLDER / "format_1.json").read_text())["database"]:
            if "wardmote_" in statement:
                if database.is_shared:
                    statement = statement.replace("DOUBLE", "DOUBLE PRECISION").replace("',0,", "',false,")
                connection.exec_driver_sql(statement)
    yield database
    database.engine.dispose()


def contents(database):
    """Return the marks, and each row of spend."""
    with database.engine.connect() as connection:
        marks = dict(connection.exec_driver_sql("select name, at from wardmote_marks").all())
        return marks, connection.exec_driver_sql("select * from wardmote_spend order by key").all()


def test_format_1_opens_whole_even_when_workers_start_together(format_1):
    marks, spend = contents(format_1)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: Database(format_1.settings).open().engine.dispose(), range(4)))
    assert (marks["format"], len(spend)) == (1, 6)
    assert contents(format_1) == (marks | {"format": 2}, [(*row, "", "", 0, False) for row in spend])
    indexes = {index["name"] for index in sa.inspect(format_1.engine).get_indexes("wardmote_spend")}
    assert indexes == {"wardmote_spend_by_day", "wardmote_spend_by_run"}
    report = costs.report(format_1, Selection(until=date(2026, 12, 26))).facts()
    assert report["commands"] == [{"command": None, "spent_usd": pytest.approx(0.2476155), "reserved_usd": 0}]


def test_a_migration_that_fails_half_way_changes_nothing(format_1):
    before = contents(format_1)
    with format_1.engine.begin() as connection:
        connection.exec_driver_sql("create table wardmote_spend_by_run (taken integer)")
    with pytest.raises(SettingsError, match="wardmote_spend_by_run"):
        format_1.open()
    assert contents(format_1) == before


def test_what_a_worker_of_format_1_books_after_the_migration_counts_against_the_caps(format_1):
    with format_1.open().engine.begin() as connection:
        connection.exec_driver_sql("delete from wardmote_spend")
        connection.exec_driver_sql(
            "insert into wardmote_spend (key, day, installation, repo, is_for_outsider, usd) "
            f"values ('old', '{Selection().days()[-1]}', 1, 'acme/shop', false, 0.75)"
        )
    purse = DailyPurse(format_1, format_1.settings, 1, "acme/shop", command="ship", run="new")
    assert asyncio.run(purse.reserve("job", 5, 0.1)) == 0.25
    with pytest.raises(OverDailyCap):
        asyncio.run(purse.reserve("call", 0.1, 0.1))
    assert costs.report(format_1, Selection()).commands.totals == {
        "(not recorded)": Amount(spent_usd=0.75),
        "ship": Amount(reserved_usd=0.25),
    }


def test_a_database_of_a_later_format_is_refused_and_left_alone(world):
    (world.folder / "data").mkdir()
    with closing(sqlite3.connect(world.folder / "data/wardmote.sqlite")) as database:
        database.executescript(
            "create table wardmote_marks (name text primary key, at double); "
            f"insert into wardmote_marks values ('format', {FORMAT + 1})"
        )
        assert "from a later Wardmote" in world.terminal("runs", **app_settings(world.folder)).stderr
        assert database.execute("select at from wardmote_marks").fetchall() == [(FORMAT + 1,)]
