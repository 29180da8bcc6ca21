"""What the listener asks of the service, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json
from starlette.types import Send

from bot.command import Invocation
from bot.settings import Settings


@dataclass(frozen=True)
class Start:
    """The service's first message, which tells the listener to open the port."""

    settings: Settings
    secret: str
    host: str
    port: int


@dataclass(frozen=True)
class Opened:
    """The listener's word that the port is open. It gets no answer."""


@dataclass(frozen=True)
class Work:
    """What a verified delivery asks for: runs, and the installations or repositories that it takes from the App."""

    invocations: list[Invocation]
    removed: list[str]


@dataclass(frozen=True)
class Page:
    """A request for anything but the webhook. Its body is left behind, as no page reads one."""

    scope: dict[str, Any]
    answered: Mapping[int, int]
    """The deliveries that were answered since the last such request, by status, so that `/metrics` is never behind."""


@dataclass(frozen=True)
class Answer:
    """A whole HTTP response."""

    status: int
    headers: Sequence[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def json(cls, status: int, **fields: object) -> "Answer":
        """Return a response whose body is a JSON object with these fields."""
        body = to_json(fields)
        return cls(status, [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))], body)

    async def send(self, send: Send) -> None:
        """Hand the response to an ASGI server."""
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers})
        await send({"type": "http.response.body", "body": self.body})
