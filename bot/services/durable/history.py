"""The runs in the database, for an operator. It starts no worker, so it is safe beside a running service."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from dbos import DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_error

from bot.domain import Spend, Value
from bot.errors import SettingsError, UsageError
from bot.services.durable import jobs
from bot.services.durable.database import Database
from bot.services.durable.jobs import Job
from bot.services.durable.steps import Record

STATUSES = ("waiting", "running", "done", "failed", "misconfigured", "invalid", "refused", "cancelled", "skipped")
_SEARCHED = 5_000
_PAGE = 250


class StoredRun(Value):
    """One attempt at a job."""

    key: str
    job: Job
    attempt: int
    status: str
    worker: str | None
    created: datetime
    ended: datetime | None
    error: str | None = None
    url: str | None = None
    spend: Spend = Spend()


class StoredStep(Value):
    """One recorded step of a run, with its result or its error."""

    name: str
    started: float
    ended: float
    value: Any = None
    error: str | None = None


class RunHistory:
    """The runs in the database, which an operator can list, inspect and start again."""

    def __init__(self, database: Database) -> None:
        if not database.has_runs():
            raise SettingsError("No App has used this database yet. Check `WARDMOTE_DATABASE_URL`.")
        self.database = database
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=jobs.APPLICATION,
            retry_connection_errors=False,
        )

    def newest(self, prefix: str | None = None, name: str | None = None) -> Iterator[StoredRun]:
        """Yield the runs with this key prefix and name, newest first.

        Only the last few thousand that match are searched, and only as far as the caller reads.
        """
        for offset in range(0, _SEARCHED, _PAGE):
            page = self._client.list_workflows(
                name=jobs.WORKFLOW, workflow_id_prefix=prefix, user=name, sort_desc=True, limit=_PAGE, offset=offset
            )
            yield from (run.but(status="waiting") if self._has_no_place(run) else run for run in map(_stored, page))
            if len(page) < _PAGE:
                return

    def _has_no_place(self, run: StoredRun) -> bool:
        return run.status == "running" and not self._client.list_workflow_steps(run.key, load_output=False, limit=1)

    def steps(self, run: StoredRun) -> list[StoredStep]:
        return [
            StoredStep(
                name=step["function_name"],
                started=(step["started_at_epoch_ms"] or 0) / 1000,
                ended=(step["completed_at_epoch_ms"] or 0) / 1000,
                value=(step["output"] or {}).get("value"),
                error=(step["output"] or {}).get("message"),
            )
            for step in self._client.list_workflow_steps(run.key)
        ]

    def again(self, run: StoredRun) -> None:
        """Queue a new attempt at the run's job, with no delay."""
        job = run.job.but(delay=0)
        try:
            self._client.enqueue(job.options(run.attempt + 1), job.model_dump(mode="json"), run.attempt + 1)
        except dbos_error.DBOSWorkflowIDInUseError:
            raise UsageError("It has just been started again.") from None

    def hurry(self, run: StoredRun) -> None:
        """End any delay that the run is waiting out."""
        self._client.set_workflow_delay(run.key, delay_seconds=0)


def stop_mark(name: str) -> str:
    """Return the name of the database mark that tells the run with this id to stop."""
    return f"stop/{name}"


def _headline(output: Record) -> str | None:
    """Return the first line of text in a failed run's reply, which says how it failed, or None for any other run."""
    lines = (line for line in output.get("markdown", "").split("\n") if line.strip() and not line.startswith("#"))
    return next(lines, "").replace("**", "") if output.get("failed") else None


def _stored(workflow: WorkflowStatus) -> StoredRun:
    job, attempt = workflow.input["args"] if workflow.input else ()
    output = workflow.output or {}
    states = {
        "ENQUEUED": "waiting",
        "DELAYED": "waiting",
        "PENDING": "running",
        "SUCCESS": output.get("status", "skipped"),
    }
    crash = None if workflow.status in states else f"The worker gave it up ({workflow.status})."
    return StoredRun(
        key=workflow.workflow_id,
        job=job,
        attempt=attempt,
        status=states.get(workflow.status, "failed"),
        worker=workflow.executor_id,
        created=datetime.fromtimestamp((workflow.created_at or 0) / 1000, UTC),
        ended=datetime.fromtimestamp(workflow.completed_at / 1000, UTC) if workflow.completed_at else None,
        error=output.get("error") or crash or _headline(output),
        url=output.get("url"),
        spend=output.get("spend", {}),
    )
