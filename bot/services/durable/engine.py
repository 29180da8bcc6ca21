"""The App's queue of runs, on DBOS. A run is stored before it is acknowledged, and resumes after a crash."""

import asyncio
import contextvars
import secrets
import socket
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import ExitStack, asynccontextmanager, nullcontext
from datetime import datetime
from typing import Any, TypeVar

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as dbos_error

from bot.services.durable import jobs, location
from bot.services.durable.database import Database
from bot.services.durable.heartbeats import Heartbeats
from bot.services.durable.jobs import UNFINISHED, WAITING, Job
from bot.services.durable.steps import Diverged, Record, StepBody, Steps
from bot.settings import Settings

__all__ = ["Handler", "Job", "aside", "is_waiting", "prune", "running", "submit", "unfinished"]

T = TypeVar("T")

_ALONE = "local"
"""The id of a worker that has its database to itself."""
_MOST_CLAIMED = (
    5_000  # DBOS knows nothing of repositories, so it hands over all that may start, and a FairLimiter chooses
)
_WAKE_SECONDS = 0.2
_woken: dict[str, float] = defaultdict(float)
_BURSTS = asyncio.Lock()

Handler = Callable[[Record, Steps], Awaitable[Record]]
"""A function that runs a job's payload. A true `failed` in its result lets the same job be submitted again."""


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
            await aside(_enqueue(job, attempt + 1))
            return {"started_over": True}

    with ExitStack() as stack:
        heartbeats = Heartbeats(database, me, settings.takeover_seconds, lambda dead: len(DBOS.recover_workflows(dead)))
        if database.is_shared:
            heartbeats.announce()  # before it can claim a run
            stack.enter_context(heartbeats.watching())
        DBOS.launch()
        if database.is_shared:
            await asyncio.to_thread(DBOS.recover_workflows, [_ALONE])  # from a release that knew only one worker
        for queue in (jobs.IN_TURN, jobs.AT_ONCE, jobs.CHECKS):
            await DBOS.register_queue_async(
                queue,
                partition_concurrency=None if queue == jobs.AT_ONCE else 1,
                worker_concurrency=_MOST_CLAIMED,
                polling_interval_sec=0.25,
            )
        try:
            yield
        finally:
            drain = settings.drain_seconds
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=drain)


async def submit(job: Job) -> bool:
    """Store the job and return True, or return False if it is already waiting, running or done."""
    async with _BURSTS if job.burst else nullcontext():
        if job.burst and await DBOS.list_workflows_async(
            workflow_id_prefix=job.burst, status=WAITING, limit=1, load_input=False
        ):
            return False
        return await _submit(job)


async def aside(work: Coroutine[Any, Any, T]) -> T:
    """Await work that uses the queue from inside a run. In the run's own context, DBOS would take it for a step."""
    return await asyncio.create_task(work, context=contextvars.Context())


async def unfinished() -> Counter[tuple[str, bool]]:
    """Count the unfinished runs, by queue and by whether a worker has taken them."""
    listed = await DBOS.list_workflows_async(status=UNFINISHED, load_input=False, load_output=False)
    return Counter((workflow.queue_name or "", workflow.status not in WAITING) for workflow in listed)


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


async def _submit(job: Job) -> bool:
    if await _enqueue(job, 1):
        return True
    attempts = await DBOS.list_workflows_async(workflow_id_prefix=f"{job.key}~", load_input=False)
    failed = all(
        attempt.status not in UNFINISHED and (attempt.status != "SUCCESS" or (attempt.output or {}).get("failed", True))
        for attempt in attempts
    )
    return failed and await _enqueue(job, len(attempts) + 1)


async def is_waiting(job: Job) -> bool:
    """Return whether an earlier job of this job's lane is unfinished."""
    if job.lane is None:
        return False
    first = await DBOS.list_workflows_async(
        workflow_id_prefix=job.lane, queue_name=job.queue, status=UNFINISHED, limit=1, load_input=False
    )
    return bool(first) and not first[0].workflow_id.startswith(f"{job.key}~")


async def _enqueue(job: Job, attempt: int) -> bool:
    try:
        await DBOS.enqueue_workflow_with_options_async(job.options(attempt), job.model_dump(mode="json"), attempt)
    except dbos_error.DBOSWorkflowIDInUseError:
        return False
    # Each look at a queue costs more than a job does to store, so a burst is left to the next poll.
    if time.monotonic() > _woken[job.queue] + _WAKE_SECONDS:
        _woken[job.queue] = time.monotonic()
        DBOS.wake_queue(job.queue)
    return True


async def _record(name: str, run: StepBody) -> Record:
    try:
        return await DBOS.run_step_async({"name": name}, run)
    except dbos_error.DBOSUnexpectedStepError as error:
        raise Diverged(name) from error
