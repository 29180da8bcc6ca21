"""Chooses a job's queue and stores the job in it.

DBOS gives a worker only as many jobs as it has places for, and knows nothing of repositories. So that a busy one cannot
starve the others, each queue has a spare twin, which takes a quiet repository's jobs while the queue itself is full.
"""

from collections import Counter
from dataclasses import dataclass

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer

from bot.services.durable import jobs
from bot.services.durable.database import Database, Transaction
from bot.services.durable.jobs import Job

NAMES = (jobs.IN_TURN, jobs.AT_ONCE, jobs.CHECKS)
SPARE = "-spare"

_QUIET_SHARE = 8  # a repository is quiet while its jobs would fill less than an eighth of a queue's places
# DBOS's own listing would read every run that is kept. Each half of this has an index of only the unfinished.
_UNFINISHED = """
with unfinished as (
    select workflow_uuid as id, queue_name as queue, queue_partition_key as lane, status from {table}
    where queue_name in (:queue, :spare) and status in ('ENQUEUED', 'PENDING')
    union all
    select workflow_uuid, queue_name, queue_partition_key, status from {table}
    where status = 'DELAYED' and queue_name in (:queue, :spare)
)
"""
_SURVEY = """
select
    max(queue) filter (where lane = :lane) as queue_of_lane,
    count(*) filter (where lane = :lane and status != 'DELAYED') as in_lane,
    count(*) filter (where substr(id, 1, length(:burst)) = :burst and status != 'PENDING') as in_burst,
    count(*) filter (where substr(id, 1, length(:repo)) = :repo and status != 'DELAYED') as of_repo,
    count(distinct coalesce(lane, id)) filter (where queue = :queue and status != 'DELAYED') as places_wanted
from unfinished
"""
_CENSUS = """
select
    count(*) filter (where status = 'PENDING') as taken,
    count(*) filter (where status != 'PENDING') as waiting,
    count(distinct coalesce(lane, id)) filter (where status != 'DELAYED') as places_wanted
from unfinished
"""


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
        unfinished = _UNFINISHED.format(table="dbos.workflow_status" if database.is_shared else "workflow_status")
        self._survey, self._census = sa.text(unfinished + _SURVEY), sa.text(unfinished + _CENSUS)

    def store(self, transaction: Transaction, job: Job, attempt: int, *, joins_burst: bool = False) -> Placement | None:
        """Store this attempt at a job. With `joins_burst`, return None if a waiting job stands in for it.

        Raise DBOSWorkflowIDInUseError if the attempt is already stored.
        """
        repo, connection = job.key.partition("#")[0] + "#", transaction.connection
        if self.database.is_shared:  # or two workers could put one lane into two queues
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(repo))))
        asked = _twins(job.queue) | {"lane": job.lane or "", "burst": job.burst or "", "repo": repo}
        found = connection.execute(self._survey, asked).one()
        if joins_burst and job.burst and found.in_burst:
            return None
        most = self._places.get(job.queue)
        is_full = most is not None and found.places_wanted >= most
        is_quiet = found.of_repo < max(1, (most or 0) // _QUIET_SHARE)
        queue = found.queue_of_lane or (job.queue + SPARE if is_full and is_quiet else job.queue)
        options = job.options(attempt)
        options["queue_name"] = queue
        self._client.enqueue_in_transaction(connection, options, job.model_dump(mode="json"), attempt)
        return Placement(queue, must_wait=bool(found.in_lane) or (is_full and queue == job.queue))

    def unfinished(self, transaction: Transaction) -> Counter[tuple[str, bool]]:
        """Count the unfinished jobs, by queue and by whether a worker has taken them."""
        counts = Counter[tuple[str, bool]]()
        for queue in NAMES:
            found = transaction.connection.execute(self._census, _twins(queue)).one()
            counts[queue, True], counts[queue, False] = found.taken, found.waiting
        return +counts

    def held_back(self, transaction: Transaction) -> dict[str, int]:
        """Count, by queue, the jobs that wait only for a place."""
        rows = {queue: transaction.connection.execute(self._census, _twins(queue)).one() for queue in NAMES}
        return {queue: max(0, row.places_wanted - row.taken) for queue, row in rows.items()}


def _twins(queue: str) -> dict[str, str]:
    return {"queue": queue, "spare": queue + SPARE}
