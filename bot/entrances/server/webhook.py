"""Stores the work that deliveries ask for. A 202 means that a delivery's runs are on disk."""

import asyncio
import time

import structlog
from starlette.types import Receive, Scope, Send

from bot.entrances.listener.intake import MAX_BODY_BYTES, Intake
from bot.entrances.listener.messages import Answer, Work
from bot.entrances.server import metrics
from bot.entrances.server.health import NO_ANSWER, Health
from bot.entrances.server.worker import Worker
from bot.settings import Settings

__all__ = ["MAX_BODY_BYTES", "Webhook"]

log = structlog.get_logger()

_STORE_SECONDS = 4  # GitHub waits for ten


class Webhook:
    """The service's end of `POST /webhook`. The listener calls `store`; as an ASGI handler, it needs no listener."""

    def __init__(self, settings: Settings, secret: str, worker: Worker, health: Health | None = None) -> None:
        self._worker = worker
        self._health = health
        self._intake = Intake(settings, secret, self.store, metrics.count_deliveries)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._intake(scope, receive, send)

    async def store(self, work: Work) -> Answer:
        """Store a delivery's work, and return the answer for GitHub."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                if work.removed:
                    await self._worker.uninstalls.note(work.removed)
                started = [asked.run_id for asked in work.invocations if await self._worker.accept(asked)]
        except TimeoutError:
            cause = (self._health and await self._health.problem()) or NO_ANSWER
            log.error("a delivery was not stored", cause=cause)
            return Answer.json(503, error=f"{cause.capitalize()}. Wardmote will ask for this delivery again.")
        finally:
            metrics.STORING.observe(time.monotonic() - began)
        return Answer.json(202, started=started)
