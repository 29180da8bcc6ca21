"""The socket between the service and its listener. Only those two hold it, so what it carries can be pickled."""

import asyncio
import pickle
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

_LENGTH_BYTES = 4


class Link:
    """One end of the socket, which sends and receives whole messages."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def over(cls, end: socket.socket) -> "Link":
        """Return a link over one of a pair of connected sockets."""
        return cls(*await asyncio.open_connection(sock=end))

    async def send(self, message: object) -> None:
        """Send a message, and wait while the other end is far behind. If that end is gone, `messages` shows it."""
        if self._writer.is_closing():
            return
        data = pickle.dumps(message)
        with suppress(ConnectionError):
            self._writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)
            await self._writer.drain()

    async def messages(self) -> AsyncIterator[Any]:
        """Yield each message that arrives, until the process at the other end is gone."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
                yield pickle.loads(await self._reader.readexactly(length))
