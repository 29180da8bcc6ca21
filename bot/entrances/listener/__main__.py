"""The listener's process. Its standard input is its link to the service."""

import asyncio
import gc
import os
import socket
import sys
from collections import Counter
from contextlib import suppress
from itertools import count

import uvicorn
import uvloop
from starlette.types import Receive, Scope, Send

from bot.entrances.listener.intake import Intake, is_delivery
from bot.entrances.listener.link import Link
from bot.entrances.listener.messages import Answer, Opened, Page, Start, Work
from bot.entrances.listener.protocol import JoiningProtocol
from bot.services import logs

# While a thread parses a costly comment, every other delivery waits this long after each of its system calls.
_SWITCH_SECONDS = 0.0005


class Listener:
    """The ASGI application, which asks the service for whatever it cannot answer itself."""

    def __init__(self, link: Link, start: Start) -> None:
        self._link = link
        self._intake = Intake(start.settings, start.secret, self._ask, self._count)
        self._numbers = count()
        self._asked: dict[int, asyncio.Future[Answer]] = {}
        self._answered = Counter[int]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if is_delivery(scope):
            await self._intake(scope, receive, send)
            return
        answered, self._answered = self._answered, Counter()
        answer = await self._ask(Page(dict(scope), answered))
        await answer.send(send)

    async def take_answers(self) -> None:
        """Hand each answer to the request that waits for it, and end this process as soon as the service is gone."""
        async for number, answer in self._link.messages():
            waiting = self._asked.pop(number)
            if not waiting.cancelled():
                waiting.set_result(answer)
        os._exit(1)  # it was killed, and its successor needs the port

    async def _ask(self, question: Work | Page) -> Answer:
        number = next(self._numbers)
        answer = self._asked[number] = asyncio.Future[Answer]()
        await self._link.send((number, question))
        return await answer

    def _count(self, status: int) -> None:
        self._answered[status] += 1


class _Server(uvicorn.Server):
    """A server that tells the service when it has opened the port."""

    def __init__(self, config: uvicorn.Config, link: Link) -> None:
        super().__init__(config)
        self._link = link

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        await self._link.send((None, Opened()))


async def _listen() -> None:
    link = await Link.over(socket.socket(fileno=sys.stdin.fileno()))
    start: Start | None = await anext(link.messages(), None)
    if start is None:
        return
    logs.configure(start.settings)
    logs.include_libraries()
    listener = Listener(link, start)
    config = uvicorn.Config(
        listener,
        host=start.host,
        port=start.port,
        access_log=False,
        log_config=None,
        proxy_headers=False,
        server_header=False,
        http=JoiningProtocol,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=10,  # after which GitHub has given up
    )
    answers = asyncio.create_task(listener.take_answers())
    await _Server(config, link).serve()
    answers.cancel()


if __name__ == "__main__":
    gc.freeze()
    gc.set_threshold(20_000)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with suppress(KeyboardInterrupt):
        uvloop.run(_listen())
