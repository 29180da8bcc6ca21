"""Chooses a job's queue and stores the job in it.

DBOS gives a worker only as many jobs as it has places for, and knows nothing of repositories. So that a busy one cannot
starve the others, each queue has a spare twin, which takes a quiet repository's jobs while the queue itself is full.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer

from bot.services.durable import jobs
from bot.services.durable.database import Database, Transaction
from bot.services.durable.jobs import Job

NAMES = (jobs.IN_TURN, jobs.AT_ONCE, jobs.CHECKS)
SPARE = "-spare"

_QUIET_SHARE = 8  # a repository is quiet while its jobs would fill less than an eighth of a queue's places
# DBOS's own listing would read every run that is kept. These conditions match its indexes of the unfinished ones.
_DUE = "from {schema}workflow_status where queue_name in (:queue, :spare) and status in ('ENQUEUED', 'PENDING')"
_DELAYED = "from {schema}workflow_status where status = 'DELAYED' and queue_name in (:queue, :spare)"
_IN_LANE = "queue_partition_key = :lane"
# A run that was recovered waits too, but would replay what it read before the event that it is to stand in for.
_IN_BURST = (
    "status != 'PENDING' and substr(workflow_uuid, 1, length(:burst)) = :burst and not exists "
    "(select 1 from {schema}operation_outputs step where step.workflow_uuid = workflow_status.workflow_uuid)"
)
_PLACE = "coalesce(queue_partition_key, workflow_uuid)"
_QUERIES = {
    "lane": f"select queue_name, true {_DUE} and {_IN_LANE} "
    f"union all select queue_name, false {_DELAYED} and {_IN_LANE} limit 1",
    "burst": f"select 1 {_DUE} and {_IN_BURST} union all select 1 {_DELAYED} and {_IN_BURST} limit 1",
    "places wanted": f"select distinct {_PLACE} {_DUE} and queue_name = :queue limit :most",
    "of repo": f"select 1 {_DUE} and substr(workflow_uuid, 1, length(:repo)) = :repo limit :most",
    "census": f"select count(*), count(*) filter (where status = 'PENDING'), count(distinct {_PLACE}), "
    f"(select count(*) {_DELAYED}) {_DUE}",
}


@dataclass(frozen=True)
class Placement:
    """Where a job was stored."""

    queue: str
    must_wait: bool
    """Whether its lane was busy or its queue full."""


def places(concurrent_runs: int) -> dict[str, int]:
    """Return how many jobs of each queue a worker runs at a time. Its spare twin has as many places again."""
    few = max(1, concurrent_runs // 4)
    return {jobs.IN_TURN: concurrent_runs, jobs.AT_ONCE: few, jobs.CHECKS: few}


class Queues:
    """The queues in one database."""

    def __init__(self, database: Database, concurrent_runs: int | None = None) -> None:
        """Without `concurrent_runs`, no queue counts as full."""
        self.database = database
        self._places = places(concurrent_runs) if concurrent_runs else {}
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=jobs.APPLICATION,
        )
        schema = "dbos." if database.is_shared else ""
        self._queries = {name: sa.text(query.format(schema=schema)) for name, query in _QUERIES.items()}

    def store(self, transaction: Transaction, job: Job, attempt: int, *, joins_burst: bool = False) -> Placement | None:
        """Store this attempt at a job. With `joins_burst`, return None if a waiting job stands in for it.

        Raise DBOSWorkflowIDInUseError if the attempt is already stored.
        """
        if self.database.is_shared:  # or two workers could put one lane into two queues
            transaction.connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(_repo(job)))))
        if joins_burst and job.burst and self._rows(transaction, "burst", job.queue, burst=job.burst):
            return None
        placement = self._placement(transaction, job)
        options = job.options(attempt)
        options["queue_name"] = placement.queue
        self._client.enqueue_in_transaction(transaction.connection, options, job.model_dump(mode="json"), attempt)
        return placement

    def unfinished(self, transaction: Transaction) -> Counter[tuple[str, bool]]:
        """Count the unfinished jobs, by queue and by whether a worker has taken them."""
        counts = Counter[tuple[str, bool]]()
        for queue in NAMES:
            [(due, taken, _, delayed)] = self._rows(transaction, "census", queue)
            counts[queue, True], counts[queue, False] = taken, due - taken + delayed
        return +counts

    def held_back(self, transaction: Transaction) -> dict[str, int]:
        """Count, by queue, the jobs that wait only for a place."""
        counts = {}
        for queue in NAMES:
            [(_, taken, places_wanted, _)] = self._rows(transaction, "census", queue)
            counts[queue] = places_wanted - taken
        return counts

    def _placement(self, transaction: Transaction, job: Job) -> Placement:
        if job.lane and (found := self._rows(transaction, "lane", job.queue, lane=job.lane)):
            [(queue, is_due)] = found
            return Placement(queue, must_wait=bool(is_due))
        most = self._places.get(job.queue)
        if most is None or len(self._rows(transaction, "places wanted", job.queue, most=most)) < most:
            return Placement(job.queue, must_wait=False)
        busy = max(1, most // _QUIET_SHARE)
        if len(self._rows(transaction, "of repo", job.queue, repo=_repo(job), most=busy)) < busy:
            return Placement(job.queue + SPARE, must_wait=False)
        return Placement(job.queue, must_wait=True)

    def _rows(self, transaction: Transaction, query: str, queue: str, **more: object) -> Sequence[Sequence[Any]]:
        values = {"queue": queue, "spare": queue + SPARE, **more}
        return transaction.connection.execute(self._queries[query], values).all()


def _repo(job: Job) -> str:
    return job.key.partition("#")[0] + "#"
