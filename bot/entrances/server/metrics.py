"""What Prometheus sees. No label names an account, a repository or a model."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest

from bot.runner import Outcome
from bot.services.durable import engine

_LONG = (0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 900, 1_800)

DELIVERIES = Counter("wardmote_deliveries", "Webhook deliveries, by the status of the answer.", ["code"])
REDELIVERIES = Counter("wardmote_redeliveries", "Failed deliveries that GitHub was asked to send again.")
STORING = Histogram("wardmote_store_seconds", "From a delivery that needs work to its runs being stored.")
RUNS = Counter("wardmote_runs", "Runs that ended.", ["command", "status"])
WAITS = Histogram("wardmote_wait_seconds", "From an event to the start of its run.", ["queue"], buckets=_LONG)
DURATIONS = Histogram("wardmote_run_seconds", "From the start of a run to its reply.", ["command"], buckets=_LONG)
TOKENS = Counter("wardmote_tokens", "Tokens of the runs that ended.", ["kind"])
COST = Counter("wardmote_cost_usd", "Cost of the runs that ended, where the price is known.", ["command"])
QUEUE = Gauge("wardmote_queue", "Unfinished runs of all workers: `waiting`, or `taken` by one.", ["queue", "state"])
HELD_BACK = Gauge("wardmote_held_back", "Runs of all workers that wait only for a place.", ["queue"])
DATABASE = Gauge("wardmote_database_up", "Whether the database answers, and has room to be written to.")
DISK = Gauge("wardmote_disk_free_bytes", "Room on the disk of the data folder or the SQLite file, whichever has less.")

for _status in (202, 400, 401, 413, 503):  # so that each is there at 0, and its first increase can be seen
    DELIVERIES.labels(_status)


def count_deliveries(status: int, deliveries: int = 1) -> None:
    """Add deliveries that were answered with this status to the metrics."""
    DELIVERIES.labels(status).inc(deliveries)


def count(outcome: Outcome) -> None:
    """Add a run that has ended to the metrics."""
    RUNS.labels(outcome.command, outcome.status).inc()
    DURATIONS.labels(outcome.command).observe(outcome.seconds)
    COST.labels(outcome.command).inc(max(0, outcome.spend.cost_usd or 0))
    for kind, tokens in outcome.spend.tokens:
        TOKENS.labels(kind).inc(max(0, tokens))


async def page(held_back: Mapping[str, int] | None = None, *, is_ready: bool) -> Response:
    """Update the gauges, and return the response for `/metrics`. `held_back` is counted here unless it is given."""
    DATABASE.set(is_ready)
    if is_ready:
        with suppress(TimeoutError):
            async with asyncio.timeout(3):
                unfinished, held_back = await engine.unfinished(), held_back or await engine.held_back()
            for queue in held_back:
                QUEUE.labels(queue, "taken").set(unfinished[queue, True])
                QUEUE.labels(queue, "waiting").set(unfinished[queue, False])
    for queue, held in (held_back or {}).items():
        HELD_BACK.labels(queue).set(held)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
