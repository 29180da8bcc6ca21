"""The runs in the database, for an operator. It starts no worker, so it is safe beside a running service."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import partial
from typing import Any

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_error

from bot.domain import Spend, Value
from bot.errors import SettingsError, UsageError
from bot.services.durable import jobs
from bot.services.durable.database import Database
from bot.services.durable.jobs import Job
from bot.services.durable.queues import Queues
from bot.services.durable.steps import Record

STATUSES = ("waiting", "running", "done", "failed", "misconfigured", "invalid", "refused", "cancelled", "skipped")
_PAGE = 100
_DAY_MILLISECONDS = 86_400_000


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
    verdict: str | None = None
    """The verdict of a check. A run that is `done` can still leave its check `undetermined`."""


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
        self._table = sa.table(
            "workflow_status",
            *(sa.column(name, sa.Text) for name in ("workflow_uuid", "name", "authenticated_user")),
            *(sa.column(name, sa.BigInteger) for name in ("created_at", "rowid")),
            schema="dbos" if database.is_shared else None,
        )
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=jobs.APPLICATION,
            retry_connection_errors=False,
        )

    def newest(
        self,
        prefix: str | None = None,
        name: str | None = None,
        *,
        since: date | None = None,
        until: date | None = None,
        before: str | None = None,
    ) -> Iterator[StoredRun]:
        """Yield the runs with this name and key prefix, in any letter case, newest first and as the caller reads.

        `since` and `until` are days in UTC, both included. `before` is the key of the run after which to go on.
        """
        runs = self._table.c
        query = sa.select(runs.workflow_uuid).where(runs.name == jobs.WORKFLOW)
        if prefix:
            query = query.where(runs.workflow_uuid.istartswith(prefix, autoescape=True))
        if name:
            query = query.where(runs.authenticated_user == name)
        elif name is not None:
            query = query.where(sa.or_(runs.authenticated_user.is_(None), runs.authenticated_user == ""))
        if since:
            query = query.where(runs.created_at >= _midnight(since))
        if until:
            query = query.where(runs.created_at < _midnight(until) + _DAY_MILLISECONDS)
        while keys := self._keys(query, before):
            found = {workflow.workflow_id: workflow for workflow in self._client.list_workflows(workflow_ids=keys)}
            yield from (_stored(found[key]) for key in keys if key in found)  # one may just have been pruned
            if len(keys) < _PAGE:
                return
            before = keys[-1]

    def _keys(self, query: sa.Select[Any], before: str | None) -> list[str]:
        """Return the next page of keys. DBOS's own listing heeds letter case, and its pages shift as runs arrive."""
        runs = self._table.c
        # SQLite keeps these times in whole seconds, so only the order of its rows tells which came first.
        order = (runs.created_at, runs.workflow_uuid if self.database.is_shared else runs.rowid)
        with self.database.engine.connect() as connection:
            if before:
                last = connection.execute(sa.select(*order).where(runs.workflow_uuid == before)).first()
                if last is None:
                    return []
                query = query.where(sa.tuple_(*order) < tuple(last))
            return list(connection.scalars(query.order_by(*map(sa.desc, order)).limit(_PAGE)))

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
        try:
            self.database.run_once(
                partial(Queues(self.database).store, job=run.job.but(delay=0), attempt=run.attempt + 1)
            )
        except dbos_error.DBOSWorkflowIDInUseError:
            raise UsageError("It has just been started again.") from None

    def hurry(self, run: StoredRun) -> None:
        """End any delay that the run is waiting out."""
        self._client.set_workflow_delay(run.key, delay_seconds=0)


def stop_mark(name: str) -> str:
    """Return the name of the database mark that tells the run with this id to stop."""
    return f"stop/{name}"


def _midnight(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp()) * 1000


def _explanation(output: Record) -> str | None:
    """Return why a run that raised no error still did not do its job, or None if it did."""
    result = output.get("result") or {}
    if output.get("started_over"):
        return "It started over, as its steps had changed since it began."
    if result.get("verdict") == "undetermined":
        return " ".join(result.get("undetermined", ()))
    lines = (line for line in output.get("markdown", "").split("\n") if line.strip() and not line.startswith("#"))
    return next(lines, "").replace("**", "") if output.get("failed") else None


def _stored(workflow: WorkflowStatus) -> StoredRun:
    stored, attempt = workflow.input["args"] if workflow.input else ()
    job, output = Job.model_validate(stored), workflow.output or {}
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
        error=output.get("error") or crash or _explanation(output),
        url=output.get("url"),
        spend=output.get("spend", {}),
        verdict=(output.get("result") or {}).get("verdict") if job.is_check else None,
    )
