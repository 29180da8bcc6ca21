"""A database as an operator finds it after two weeks: 79 runs, stored by the real queue and paid from the real purse.

Their outcomes are scripted, and their times are then moved back.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from dbos import DBOS

from bot.command import Invocation
from bot.domain import Spend
from bot.entrances.selection import today
from bot.entrances.server.worker import job_for
from bot.follow_ups import CheckPull
from bot.runner import Outcome
from bot.services.durable import engine
from bot.services.durable.database import SPEND, Database
from bot.services.durable.history import RunHistory
from bot.services.durable.spending import DailyPurse
from tests.standins.loopback import until

LONG_NAME = "acme/a-repository-whose-name-goes-on-and-on-for-sixty-characters"
OVERLOADED = "The model gave no usable reply: the Claude API answered 529, Overloaded."
NO_CI = "The results of CI could not be read."


@dataclass
class Planned:
    days_ago: int
    repo: str
    command: str
    usd: float = 0
    reserved: float = 0
    status: str = "done"
    error: str | None = None
    result: dict | None = None
    is_retried: bool = False


RETRIED = Planned(1, "Acme/Billing", "debate", 0.25, status="failed", error=OVERLOADED, is_retried=True)
UNDETERMINED = Planned(1, "acme/shop", CheckPull.command, result={"verdict": "undetermined", "undetermined": [NO_CI]})
CUT_OFF = Planned(0, "acme/shop", "debate", 0.008, 0.8, "cancelled", "It was stopped.")
PLAN = [
    # Over both weeks, these five outspend the two that spent most in the last one.
    *(Planned(9 + number % 3, f"acme/legacy-{number}", "split-prd", 20) for number in range(5)),
    *(Planned(6 - number // 10, f"acme/service-{number % 10}", "triage", 0.05) for number in range(60)),
    *(Planned(days_ago, "Acme/Billing", "ship", 3) for days_ago in (5, 4, 2, 2)),
    *(Planned(days_ago, "acme/shop", "debate", 1.5) for days_ago in (6, 3, 3, 0)),
    Planned(3, LONG_NAME, "consensus", 0.1, status="misconfigured", error=f"No such model: {'x' * 90}"),
    Planned(2, "acme/shop", CheckPull.command, 0.1, result={"verdict": "not-done", "undetermined": []}),
    RETRIED,
    UNDETERMINED,
    CUT_OFF,
]
INVOCATIONS = [
    Invocation(command=one.command, cause=f"comment-{issue}", at="", repo=one.repo, issue=issue, installation=1)
    for issue, one in enumerate(PLAN, 1)
]


def id_of(planned):
    return INVOCATIONS[PLAN.index(planned)].run_id


def fill(settings):
    database = Database(settings).open()
    asyncio.run(_run_all(settings, database))
    schema = "dbos." if database.is_shared else ""
    with database.engine.begin() as connection:
        for planned, invocation in zip(PLAN, INVOCATIONS, strict=True):
            back = planned.days_ago * 86_400_000
            times = f"created_at = created_at - {back}, completed_at = completed_at - {back}"
            update = sa.text(f"update {schema}workflow_status set {times} where authenticated_user = :run")
            connection.execute(update, {"run": invocation.run_id})
            day = (today() - timedelta(planned.days_ago)).isoformat()
            connection.execute(SPEND.update().where(SPEND.c.run == invocation.run_id).values(day=day))
    database.engine.dispose()


async def _run_all(settings, database):
    attempts = Counter()

    async def handle(payload, step):
        invocation = Invocation.from_stored(payload)
        run, planned = invocation.run_id, PLAN[invocation.issue - 1]
        attempts[run] += 1
        if attempts[run] > 1:
            planned = Planned(planned.days_ago, planned.repo, planned.command, 0.5)
        purse = DailyPurse(database, settings, 1, planned.repo, command=planned.command, run=run)
        await purse.reserve(key := f"{run}/{attempts[run]}", 30, 0)
        await purse.settle(key, planned.usd)
        if planned.reserved:
            await purse.reserve(f"{key}/cut-off", planned.reserved, 0)
        ending = {"status": planned.status, "error": planned.error, "result": planned.result}
        outcome = Outcome(command=planned.command, run_id=run, spend=Spend(cost_usd=planned.usd), **ending)
        return outcome.model_dump(mode="json") | {"failed": outcome.failed}

    async with engine.running(settings, handle, database):
        history = RunHistory(database)
        await DBOS.enqueue_workflow_with_options_async({"workflow_name": "not-a-run", "queue_name": "nobody's"})
        for batch in (INVOCATIONS, [INVOCATIONS[PLAN.index(RETRIED)]]):
            for invocation in batch:
                assert await engine.submit(job_for(invocation))
            await asyncio.to_thread(until, lambda: all(run.ended for run in history.newest()), 120)
