"""The App's queue of runs, on DBOS. A run is stored before it is acknowledged, and resumes after a crash."""

import asyncio
import contextvars
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, closing, nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from dbos import DBOS, DBOSPortableJSONSerializer, EnqueueOptions
from dbos import error as dbos_error
from filelock import FileLock, Timeout

from bot.domain import Value
from bot.errors import SettingsError
from bot.services.durable.steps import Diverged, Record, Steps, Work
from bot.settings import Settings

T = TypeVar("T")

# Stored runs refer to these names. Changing one strands every run that is in flight during the upgrade.
_WORKFLOW = "run_v1"
_VERSION = "1"
_IN_TURN = "in-turn"
_AT_ONCE = "at-once"
_CHECKS = "checks"

_WAITING = ["ENQUEUED", "DELAYED"]
_UNFINISHED = ["PENDING", *_WAITING]
_DRAIN_SECONDS = 10
_BURSTS = asyncio.Lock()


class Job(Value):
    key: str
    """What caused it. One key gives one run, unless that run failed."""
    lane: str | None
    """Jobs of one lane run one at a time, in order. Their keys start with it."""
    payload: Record
    is_check: bool = False
    """Checks have workers of their own, so that no long command delays them."""
    burst: str | None = None
    """A job that is still waiting stands in for later ones of its burst. Their keys start with it."""
    delay: float = 0

    @property
    def queue(self) -> str:
        return _CHECKS if self.is_check else _IN_TURN if self.lane else _AT_ONCE


Handler = Callable[[Record, Steps], Awaitable[Record]]
"""Runs a job's payload. A true `failed` in its result lets the same job be submitted again."""


@asynccontextmanager
async def running(settings: Settings, handler: Handler) -> AsyncIterator[None]:
    """Open the database, resume what was unfinished, and work until the block ends."""
    DBOS(
        config={
            "name": "wardmote",
            "system_database_url": _database_url(settings),
            "application_version": _VERSION,
            "serializer": DBOSPortableJSONSerializer(),
            "notification_listener_polling_interval_sec": 0.1,
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=_WORKFLOW)
    async def work(stored: Record, attempt: int) -> Record:
        job = Job.model_validate(stored)
        try:
            return await handler(job.payload, Steps(_record))
        except Diverged:
            await aside(_enqueue(job, attempt + 1))
            return {"started_over": True}

    DBOS.launch()
    await DBOS.register_queue_async(_IN_TURN, partition_concurrency=1, worker_concurrency=64, polling_interval_sec=0.25)
    await DBOS.register_queue_async(_AT_ONCE, worker_concurrency=16, polling_interval_sec=0.25)
    await DBOS.register_queue_async(_CHECKS, partition_concurrency=1, worker_concurrency=16, polling_interval_sec=0.25)
    try:
        yield
    finally:
        await asyncio.to_thread(DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=_DRAIN_SECONDS)


def claim(settings: Settings) -> FileLock:
    """Lock the data folder. A second process on one database would run the first one's live steps again."""
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(settings.home / "serve.lock")
        lock.acquire(blocking=False)
    except Timeout:
        raise SettingsError(f"Another `wardmote serve` is using `{settings.home}`.") from None
    except OSError as error:
        raise SettingsError(f"`WARDMOTE_HOME` cannot be used: {error}.") from None
    return lock


async def submit(job: Job) -> bool:
    """Store the job. False if it is already waiting, running or done."""
    async with _BURSTS if job.burst else nullcontext():
        if job.burst and await DBOS.list_workflows_async(
            workflow_id_prefix=job.burst, status=_WAITING, limit=1, load_input=False
        ):
            return False
        return await _submit(job)


async def aside(work: Coroutine[Any, Any, T]) -> T:
    """Use the queue from inside a run. In the run's own context, DBOS would take that for its next step."""
    return await asyncio.create_task(work, context=contextvars.Context())


async def results(prefix: str, within: timedelta) -> list[Record]:
    """Of the jobs whose keys start so, and that were stored this recently."""
    since = (datetime.now(UTC) - within).isoformat()
    ended = await DBOS.list_workflows_async(
        workflow_id_prefix=prefix, status="SUCCESS", start_time=since, load_input=False
    )
    return [workflow.output or {} for workflow in ended]


async def _submit(job: Job) -> bool:
    if await _enqueue(job, 1):
        return True
    attempts = await DBOS.list_workflows_async(workflow_id_prefix=f"{job.key}~", load_input=False)
    failed = all(
        attempt.status not in _UNFINISHED
        and (attempt.status != "SUCCESS" or (attempt.output or {}).get("failed", True))
        for attempt in attempts
    )
    return failed and await _enqueue(job, len(attempts) + 1)


async def is_waiting(job: Job) -> bool:
    """Whether an earlier job of its lane is unfinished."""
    if job.lane is None:
        return False
    first = await DBOS.list_workflows_async(
        workflow_id_prefix=job.lane, queue_name=job.queue, status=_UNFINISHED, limit=1, load_input=False
    )
    return bool(first) and not first[0].workflow_id.startswith(f"{job.key}~")


async def is_reachable() -> bool:
    """DBOS retries a lost database for ever, so only a deadline can tell."""
    try:
        async with asyncio.timeout(2):
            await DBOS.get_workflow_status_async("probe")
    except TimeoutError:
        return False
    return True


async def _enqueue(job: Job, attempt: int) -> bool:
    options: EnqueueOptions = {
        "workflow_name": _WORKFLOW,
        "queue_name": job.queue,
        "workflow_id": f"{job.key}~{attempt}",
        "workflow_id_reuse_policy": "reject",
    }
    if job.lane:
        options["queue_partition_key"] = job.lane
    if job.delay:
        options["delay_seconds"] = job.delay
    try:
        await DBOS.enqueue_workflow_with_options_async(options, job.model_dump(mode="json"), attempt)
    except dbos_error.DBOSWorkflowIDInUseError:
        return False
    DBOS.wake_queue(options["queue_name"])
    return True


async def _record(name: str, run: Work) -> Record:
    try:
        return await DBOS.run_step_async({"name": name}, run)
    except dbos_error.DBOSUnexpectedStepError as error:
        raise Diverged(name) from error


def _database_url(settings: Settings) -> str:
    if settings.database_url:
        return settings.database_url.get_secret_value()
    path = settings.home.resolve() / "wardmote.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("pragma journal_mode=wal")
    return f"sqlite:///{path}"
