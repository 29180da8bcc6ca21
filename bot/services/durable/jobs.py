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
    name: str = ""
    """What people know it by."""

    @property
    def queue(self) -> str:
        return CHECKS if self.is_check else IN_TURN if self.lane else AT_ONCE

    def options(self, attempt: int) -> EnqueueOptions:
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
