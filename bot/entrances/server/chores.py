"""What the App does by the clock. One worker does each chore for all."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import structlog

from bot.entrances.server import metrics, uninstalls
from bot.entrances.server.worker import job_for
from bot.routing import route
from bot.services.durable import engine, spending
from bot.services.durable.database import Database, Transaction
from bot.services.durable.history import stop_mark
from bot.services.github import registration
from bot.services.github.auth import App
from bot.settings import Settings

log = structlog.get_logger()

_HOUR = 3_600
_REDELIVERY_WINDOW = 7 * 24 * _HOUR  # on Enterprise Server; github.com keeps three days
_OVERLAP = 600  # a delivery can be listed late
_BETWEEN_REPOSITORIES = 10  # seconds, so that a large installation keeps most of its rate limit


@dataclass
class Chores:
    """The App's periodic tasks: redelivery, pruning and the daily round."""

    settings: Settings
    app: App
    database: Database

    async def keep_up(self, port_open: asyncio.Event | None = None) -> None:
        """Do each chore that is turned on whenever it is due, until cancelled.

        None starts before the port is open, as GitHub would redeliver in vain. Without the event, that takes a second.
        """
        await (port_open.wait() if port_open else asyncio.sleep(1))
        await engine.keep_doing(
            {
                self.redeliver: self.settings.redeliver_seconds,
                self.prune: _HOUR,
                self.daily_round: _HOUR if self.settings.daily_round else 0,
            }
        )

    async def redeliver(self) -> None:
        """Ask GitHub to send again the deliveries that have failed since the last sweep."""
        now, swept = await self.database(lambda transaction: (transaction.now(), transaction.get("swept") or 0))
        failed, is_shut = await registration.failed_deliveries(
            self.app, max(swept - _OVERLAP, now - _REDELIVERY_WINDOW)
        )
        most = 1 if is_shut else registration.MOST_REDELIVERIES  # one is enough to find out whether it has opened
        for delivery, _ in failed[:most]:
            await registration.redeliver(self.app, delivery)
            metrics.REDELIVERIES.inc()
            await asyncio.sleep(self.settings.write_seconds / 2)
        # An attempt that fails again is a newer entry, which a later sweep finds.
        reached = next((at for _, at in failed[most:]), now)
        await self.database(lambda transaction: transaction.put("swept", reached))
        if failed:
            log.warning("asked for redelivery", failed=len(failed))

    async def prune(self) -> None:
        """Delete the runs, spending records and marks that are older than `keep_days`."""
        before = datetime.now(UTC) - timedelta(days=self.settings.keep_days)

        def forget(transaction: Transaction) -> None:
            spending.forget(transaction, before.date())
            for prefix in (stop_mark(""), uninstalls.MARK):
                for name, at in transaction.under(prefix).items():
                    if at < before.timestamp():
                        transaction.drop(prefix + name)

        await self.database(forget)
        if pruned := await engine.prune(before):
            log.info("pruned", runs=pruned)

    async def daily_round(self) -> None:
        """Queue today's scheduled runs for every repository.

        It is tried each hour until it is complete. A day's runs have keys of their own, so none starts twice.
        """
        today = float(datetime.now(UTC).toordinal())
        if await self.database(lambda transaction: transaction.get("round")) == today:
            return
        async for installation, repos in registration.repositories(self.app):
            for place, repo in enumerate(repos):
                payload = {"repository": {"full_name": repo}, "installation": {"id": installation}}
                for invocation in route("schedule", payload):
                    await engine.submit(job_for(invocation).but(delay=place * _BETWEEN_REPOSITORIES % (20 * _HOUR)))
        await self.database(lambda transaction: transaction.put("round", today))
