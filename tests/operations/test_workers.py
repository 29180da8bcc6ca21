"""Several workers on a real PostgreSQL."""

import threading
import time

import psycopg
import pytest

from tests.chaos import chaos
from tests.debate import script
from tests.standins.loopback import until
from tests.standins.usual import usual

ASK = f"/debate {script.QUESTION}"


def start(workers, **settings):
    for worker in workers:
        worker.launch(**settings)
    for worker in workers:
        until(worker.is_ready)


def rows(worker, query):
    with psycopg.connect(worker.environment["WARDMOTE_DATABASE_URL"]) as connection:
        return connection.execute(query).fetchall()


def test_a_survivor_finishes_a_dead_workers_run_and_leaves_a_live_ones_alone(world, claude, workers):
    first, second = workers
    killed = threading.Event()
    script.openings(claude)
    script.defences(claude, hold=killed)
    first.start(WARDMOTE_TAKEOVER_SECONDS="4").deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 6)
    second.start(WARDMOTE_TAKEOVER_SECONDS="4")
    time.sleep(6)
    assert (len(claude.calls), "took over" in second.log.read_text()) == (6, False)
    script.defences(claude)
    script.ending(claude)
    first.kill()
    killed.set()
    until(second.runs_ended)
    assert "**Recommendation:**" in world.replies()[0]
    assert "".join(call.kind[0] for call in claude.calls) == "OOODDDDDDCS"


def test_with_the_database_down_a_delivery_gets_503_and_is_asked_for_again(world, github, postgres, workers):
    worker = workers[0].start(WARDMOTE_REDELIVER_SECONDS="1")
    github.hook.send = worker.deliver
    postgres.crash()
    assert github.hook.deliver(world.comment("/help")) == 503  # the sender gives up after ten seconds, as GitHub does
    assert (worker.get("/readyz").status_code, worker.get("/healthz").status_code) == (503, 200)
    assert "wardmote_database_up 0.0" in worker.get("/metrics").text
    postgres.start()
    until(lambda: worker.runs_ended() and github.hook.log[0]["status_code"] == 202)
    assert len(world.replies()) == 1


def test_the_daily_cap_and_the_pace_of_writes_hold_across_workers(world, github, claude, workers):
    hold = threading.Event()
    claude.usual = lambda call: usual(call, hold=hold)
    # A call may cost $0.001, for its 2,000 tokens of reply, and a little for its prompt.
    start(workers, WARDMOTE_MAX_DAILY_REPO_COST_USD="0.0035", WARDMOTE_WRITE_SECONDS="0.2")
    began = time.time()
    for number in range(10):
        workers[number % 2].deliver(world.comment("/triage", on=github.open_issue(f"Issue {number}")))
        # Or one worker's next look at the queue could take all ten.
        until(lambda number=number: len(github.requests("GET", "/permission$")) > number)
    until(lambda: sum(worker.runs_ended() for worker in workers) == 7)
    assert len(claude.calls) == 3
    hold.set()
    until(lambda: sum(worker.runs_ended() for worker in workers) == 10)
    assert all(worker.runs_ended() for worker in workers)
    assert sum("WARDMOTE_MAX_DAILY_REPO_COST_USD" in reply for reply in world.replies()) == 7
    writes = [request for request, _, _ in github.traffic if request.verb != "GET" and "/repos/" in request.path]
    [(booked_until,)] = rows(workers[0], "select at from wardmote_marks where name = 'pace/7007'")
    assert booked_until >= began + (len(writes) - 5) * 0.2
    assert rows(workers[0], "select sum(usd) from wardmote_spend")[0][0] < 0.0005


@pytest.mark.slow
def test_a_short_chaos_run_breaks_no_promise(postgres):
    audit, tally = chaos(commands=60, kills=3, seed=1, on_postgres=True)
    assert {promise: found for promise, found in audit.items() if found} == {}
    assert tally["model calls checkpointed"] > 100
    assert tally["issues filed"] > 0
