"""The App's queue of runs, on DBOS. A run is stored before it is acknowledged, and resumes after a crash."""

import asyncio
import contextvars
import secrets
import socket
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as dbos_error

from bot.services.durable import jobs, location, queues
from bot.services.durable.database import Database
from bot.services.durable.group_commit import GroupCommit
from bot.services.durable.heartbeats import Heartbeats
from bot.services.durable.jobs import UNFINISHED, Job
from bot.services.durable.queues import Placement, Queues
from bot.services.durable.schedules import Chore, Schedules
from bot.services.durable.steps import Diverged, Record, StepBody, Steps
from bot.settings import Settings

__all__ = [
    "Handler",
    "Job",
    "aside",
    "held_back",
    "is_waiting",
    "keep_doing",
    "place",
    "prune",
    "running",
    "submit",
    "unfinished",
]

T = TypeVar("T")

_ALONE = "local"
"""The id of a worker that has its database to itself."""
_WAKE_SECONDS = 0.2
_woken: dict[str, float] = defaultdict(float)

Handler = Callable[[Record, Steps], Awaitable[Record]]
"""A function that runs a job's payload. A true `failed` in its result lets the same job be submitted again."""


class _Launched:
    """What belongs to the one DBOS that a process can have. `running` sets it."""

    queues: Queues
    commit: Database | GroupCommit
    schedules: Schedules


@asynccontextmanager
async def running(settings: Settings, handler: Handler, database: Database | None = None) -> AsyncIterator[None]:
    """Open the database, resume what was unfinished, and work until the block ends."""
    database = database or Database(settings).open()
    me = f"{socket.gethostname()}-{secrets.token_hex(4)}" if database.is_shared else _ALONE
    DBOS(
        config={
            "name": jobs.APPLICATION,
            "system_database_url": location.url(settings).render_as_string(hide_password=False),
            "db_engine_kwargs": {"hide_parameters": True},
            "system_database_engine": None if database.is_shared else database.engine,
            "application_version": jobs.VERSION,
            "executor_id": me,
            "serializer": DBOSPortableJSONSerializer(),
            "notification_listener_polling_interval_sec": 0.5,
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=jobs.WORKFLOW)
    async def work(stored: Record, attempt: int) -> Record:
        job = Job.model_validate(stored)
        try:
            return await handler(job.payload, Steps(_record))
        except Diverged:
            with suppress(dbos_error.DBOSWorkflowIDInUseError):
                await aside(_enqueue(job, attempt + 1))
            return {"started_over": True}

    _Launched.queues, _Launched.schedules = Queues(database, settings.concurrent_runs), Schedules()
    _Launched.commit = database if database.is_shared else GroupCommit(database)
    with ExitStack() as stack:
        heartbeats = Heartbeats(database, me, settings.takeover_seconds, lambda dead: len(DBOS.recover_workflows(dead)))
        if database.is_shared:
            heartbeats.announce()  # before it can claim a run
            stack.enter_context(heartbeats.watching())
        DBOS.launch()
        if database.is_shared:
            await asyncio.to_thread(DBOS.recover_workflows, [_ALONE])  # from a release that knew only one worker
        for queue, places in queues.places(settings.concurrent_runs).items():
            for name, poll_seconds in {queue: 0.25, queue + queues.SPARE: 1}.items():
                await DBOS.register_queue_async(
                    name,
                    partition_concurrency=None if queue == jobs.AT_ONCE else 1,
                    worker_concurrency=places,
                    polling_interval_sec=poll_seconds,
                )
        try:
            yield
        finally:
            drain = settings.drain_seconds
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=drain)


async def submit(job: Job) -> bool:
    """Store the job and return True, or return False if it is already waiting, running or done."""
    return await place(job) is not None


async def place(job: Job) -> Placement | None:
    """Store the job and return where, or return None if it is already waiting, running or done."""
    with suppress(dbos_error.DBOSWorkflowIDInUseError):
        return await _enqueue(job, 1, joins_burst=True)
    attempts = await DBOS.list_workflows_async(workflow_id_prefix=f"{job.key}~", load_input=False)
    failed = all(
        attempt.status not in UNFINISHED and (attempt.status != "SUCCESS" or (attempt.output or {}).get("failed", True))
        for attempt in attempts
    )
    with suppress(dbos_error.DBOSWorkflowIDInUseError):
        return await _enqueue(job, len(attempts) + 1, joins_burst=True) if failed else None
    return None


async def keep_doing(periods: Mapping[Chore, float]) -> None:
    """Have one of the workers do each chore now, and then once in its number of seconds, until cancelled."""
    await _Launched.schedules.keep(periods)


async def aside(work: Coroutine[Any, Any, T]) -> T:
    """Await work that uses the queue from inside a run. In the run's own context, DBOS would take it for a step."""
    return await asyncio.create_task(work, context=contextvars.Context())


async def unfinished() -> Counter[tuple[str, bool]]:
    """Count the unfinished runs, by queue and by whether a worker has taken them."""
    return await _Launched.queues.database(_Launched.queues.unfinished)


async def held_back() -> dict[str, int]:
    """Count, by queue, the runs that wait only for a place on some worker."""
    return await _Launched.queues.database(_Launched.queues.held_back)


async def prune(before: datetime) -> int:
    """Delete the runs that ended before this time, and return how many there were.

    A delivery of theirs would run again, so GitHub must be past sending it.
    """
    ended, pruned = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"], 0
    while old := await DBOS.list_workflows_async(
        status=ended, completed_before=before.isoformat(), limit=200, load_input=False, load_output=False
    ):
        await DBOS.delete_workflows_async([workflow.workflow_id for workflow in old])
        pruned += len(old)
    return pruned


async def is_waiting(job: Job) -> bool:
    """Return whether an earlier job of this job's lane is unfinished."""
    if job.lane is None:
        return False
    twins = [job.queue, job.queue + queues.SPARE]
    first = await DBOS.list_workflows_async(
        workflow_id_prefix=job.lane, queue_name=twins, status=UNFINISHED, limit=1, load_input=False
    )
    return bool(first) and not first[0].workflow_id.startswith(f"{job.key}~")


async def _enqueue(job: Job, attempt: int, *, joins_burst: bool = False) -> Placement | None:
    store = partial(_Launched.queues.store, job=job, attempt=attempt, joins_burst=joins_burst)
    placed = await _Launched.commit(store)
    # Each look at a queue costs more than a job does to store, so a burst is left to the next poll.
    if placed and not placed.must_wait and time.monotonic() > _woken[placed.queue] + _WAKE_SECONDS:
        _woken[placed.queue] = time.monotonic()
        DBOS.wake_queue(placed.queue)
    return placed


async def _record(name: str, run: StepBody) -> Record:
    try:
        return await DBOS.run_step_async({"name": name}, run)
    except dbos_error.DBOSUnexpectedStepError as error:
        raise Diverged(name) from error
