"""Starts the listener's process, and answers what it asks."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import structlog
from starlette.types import ASGIApp, Message

from bot.entrances.listener.link import Link
from bot.entrances.listener.messages import Answer, Opened, Page, Start, Work
from bot.entrances.server import metrics
from bot.entrances.server.webhook import Webhook
from bot.services.processes import start_module

log = structlog.get_logger()


class ListenerProcess:
    """The service's hold on its listener. `on_exit` is called once that is gone, whatever the cause."""

    def __init__(self, webhook: Webhook, pages: ASGIApp, on_exit: Callable[[], None]) -> None:
        self._webhook = webhook
        self._pages = pages
        self._on_exit = on_exit
        self.port_open = asyncio.Event()
        self.exit_status = 0
        """The status with which the service should exit, which is 0 unless the listener failed or was killed."""

    @asynccontextmanager
    async def opened(self, start: Start) -> AsyncIterator[None]:
        """Keep the port open until the block ends, and then wait for the requests in flight to be answered."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = start_module("bot.entrances.listener", stdin=theirs.fileno())
        link = await Link.over(ours)
        await link.send(start)
        # Kept on the object, as asyncio holds tasks and streams weakly, and would collect this one during shutdown.
        self._answering = asyncio.create_task(self._answer_all(link))
        try:
            yield
        finally:
            process.terminate()
            await self._answering
            if (status := await asyncio.to_thread(process.wait)) not in (0, -signal.SIGTERM, -signal.SIGINT):
                log.error("the listener failed", status=status)
                self.exit_status = max(1, status)

    async def _answer_all(self, link: Link) -> None:
        async with asyncio.TaskGroup() as answers:
            async for number, message in link.messages():
                if isinstance(message, Opened):
                    self.port_open.set()
                else:
                    answers.create_task(self._answer(link, number, message))
            self._on_exit()

    async def _answer(self, link: Link, number: int, question: Work | Page) -> None:
        try:
            answer = await (self._webhook.store(question) if isinstance(question, Work) else self._page(question))
        except Exception:
            log.exception("a request failed")
            answer = Answer.json(500, error="Wardmote hit a bug. Its log has the details.")
        await link.send((number, answer))

    async def _page(self, page: Page) -> Answer:
        async def receive() -> Message:
            return {"type": "http.request"}

        async def send(message: Message) -> None:
            sent.append(message)

        for status, count in page.answered.items():
            metrics.count_deliveries(status, count)
        sent: list[Message] = []
        await self._pages(page.scope, receive, send)
        head, *parts = sent
        return Answer(head["status"], head["headers"], b"".join(part["body"] for part in parts))
