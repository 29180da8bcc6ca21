"""Which queue a job is stored in, and which worker takes it."""

import threading
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

import pytest
from croniter import croniter
from dbos import run_dbos_database_migrations

from bot.services.durable import location
from bot.services.durable.database import Database
from bot.services.durable.jobs import Job
from bot.services.durable.queues import Queues
from bot.services.durable.schedules import cron
from bot.settings import Settings
from tests.standins.loopback import until
from tests.standins.usual import usual


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.app)])
def queues(request, tmp_path):
    """With two places, and no worker."""
    url = request.getfixturevalue("postgres").database() if request.param == "postgres" else None
    settings = Settings(home=tmp_path, database_url=url)
    database = Database(settings).open()
    run_dbos_database_migrations(location.url(settings).render_as_string(hide_password=False))
    yield Queues(database, concurrent_runs=2)
    database.engine.dispose()


def store(queues, lane, name, **more):
    job = Job(key=more.get("burst", lane) + name, lane=lane, payload={}, **more)
    placed = queues.database.run_once(partial(queues.store, job=job, attempt=1, joins_burst=True))
    return placed and (placed.queue, placed.must_wait)


def test_only_a_quiet_repository_gets_a_spare_place_and_only_while_the_queue_is_full(queues):
    busy = [store(queues, f"a/busy#{issue}/", "x") for issue in range(3)]
    assert busy == [("in-turn", False), ("in-turn", False), ("in-turn", True)]
    assert store(queues, "a/bus#1/", "x") == ("in-turn-spare", False)
    assert store(queues, "a/bus#2/", "x") == ("in-turn", True)
    assert queues.database.run_once(queues.unfinished) == {("in-turn", False): 5}


def test_the_jobs_of_a_lane_stay_in_one_queue_so_that_they_take_turns(queues):
    assert store(queues, "a/early#1/", "delayed", delay=600) == ("in-turn", False)
    for issue in range(2):
        store(queues, f"a/busy#{issue}/", "x")
    assert store(queues, "a/early#1/", "now")[0] == "in-turn"
    assert [store(queues, "a/late#1/", name) for name in "xy"] == [("in-turn-spare", False), ("in-turn-spare", True)]


def test_a_waiting_job_stands_in_for_its_own_burst_only(queues):
    lane = "a/b_c#1/"
    assert store(queues, lane, "x", burst=f"{lane}one/")
    assert store(queues, lane, "y", burst=f"{lane}one/") is None
    assert store(queues, lane, "y", burst=f"{lane}two/")


def test_a_recovered_job_stands_in_for_none_as_it_has_read_github_already(queues):
    lane, schema = "a/b#1/", "dbos." if queues.database.is_shared else ""
    store(queues, lane, "x", burst=f"{lane}one/")
    step = f"insert into {schema}operation_outputs (workflow_uuid, function_id) values ('{lane}one/x~1', 1)"
    queues.database.run_once(lambda transaction: transaction.connection.exec_driver_sql(step))
    assert [store(queues, lane, name, burst=f"{lane}one/") for name in "yz"] == [("in-turn", True), None]


def test_a_worker_that_joins_takes_its_share_of_a_backlog(world, github, claude, workers):
    hold = threading.Event()
    claude.usual = lambda call: usual(call, hold=hold)
    first, second = workers
    first.start(WARDMOTE_CONCURRENT_RUNS="2")
    for number in range(7):
        first.deliver(world.comment("/triage", on=github.open_issue(f"Issue {number}")))
    until(lambda: len(claude.calls) == 2)
    second.start(WARDMOTE_CONCURRENT_RUNS="2")
    until(lambda: len(claude.calls) == 4)
    assert 'wardmote_held_back{queue="in-turn"} 3.0' in second.get("/metrics").text
    hold.set()
    until(lambda: first.runs_ended() + second.runs_ended() == 7)
    assert (len(world.replies()), len(claude.calls), second.runs_ended() >= 2) == (7, 7, True)


@pytest.mark.parametrize("seconds", [0.5, 1, 7, 59.9, 60, 300, 1_000, 3_600, 20_000, 10**6])
def test_a_chore_is_done_at_least_as_often_as_asked(seconds):
    ticks = croniter(cron(seconds), datetime(2026, 1, 1, tzinfo=UTC), second_at_beginning=True)
    longest = max(later - earlier for earlier, later in pairwise(ticks.get_next(float) for _ in range(70)))
    assert min(seconds, 12 * 3_600) / 2 < longest <= max(1, seconds)
