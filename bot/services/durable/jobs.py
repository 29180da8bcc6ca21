"""How a job is stored. Stored runs refer to these names: changing one strands every run in flight at an upgrade."""

from dbos import EnqueueOptions

from bot.domain import Value
from bot.services.durable.steps import Record

APPLICATION = "wardmote"
WORKFLOW = "run_v1"
VERSION = "1"
IN_TURN = "in-turn"
AT_ONCE = "at-once"
CHECKS = "checks"

WAITING = ["ENQUEUED", "DELAYED"]
UNFINISHED = ["PENDING", *WAITING]


class Job(Value):
    """A piece of work for the App's queue, with the rules for when it may start."""

    key: str
    """The name of what caused the job. One key gives one run, unless that run failed."""
    lane: str | None
    """The name of a group of jobs that run one at a time, in order. Their keys start with it."""
    payload: Record
    is_check: bool = False
    """Whether the job is a check. Checks have workers of their own, so that no long command delays them."""
    burst: str | None = None
    """The name of a group of jobs in which one that is waiting stands in for later ones. Their keys start with it."""
    delay: float = 0
    name: str = ""
    """The name by which people know the job."""

    @property
    def queue(self) -> str:
        return CHECKS if self.is_check else IN_TURN if self.lane else AT_ONCE

    def options(self, attempt: int) -> EnqueueOptions:
        """Return the options with which DBOS queues this attempt at the job."""
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": self.queue,
            "workflow_id": f"{self.key}~{attempt}",
            "workflow_id_reuse_policy": "reject",
            "authenticated_user": self.name,  # the one free field that DBOS can search on SQLite too
        }
        if self.lane:
            options["queue_partition_key"] = self.lane
        if self.delay:
            options["delay_seconds"] = self.delay
        return options
