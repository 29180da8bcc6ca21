"""`POST /webhook`, as bare ASGI: verifies a delivery, finds its work, and answers once that is stored."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs
from weakref import WeakValueDictionary

from pydantic_core import from_json
from starlette.types import Receive, Scope, Send

from bot.command import Invocation
from bot.entrances.listener.messages import Answer, Work
from bot.errors import UsageError
from bot.routing import route
from bot.routing.removals import removed_by
from bot.settings import Settings
from bot.text.budget import NotQuick, hurried

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger
_LARGE_BODY_BYTES = 64_000
_QUICK_STEPS = 5_000  # about 3 ms
_NOTHING_STARTED = Answer.json(202, started=[])
_SENDERS: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class _Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.answer = Answer.json(status, error=reason)


def is_delivery(scope: Scope) -> bool:
    """Return whether a request is for the webhook."""
    return scope.get("path") == "/webhook" and scope.get("method") == "POST"


class Intake:
    """The ASGI handler for deliveries. `store` answers those that need work, and `count` is told of every status."""

    def __init__(
        self, settings: Settings, secret: str, store: Callable[[Work], Awaitable[Answer]], count: Callable[[int], None]
    ) -> None:
        self._settings = settings
        self._secret = secret.encode()
        self._store = store
        self._count = count

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        try:
            work = await self._read(headers, await _body(headers, receive))
        except _Refusal as refusal:
            answer = refusal.answer
        else:
            answer = await self._store(work) if work else _NOTHING_STARTED
        self._count(answer.status)
        await answer.send(send)

    async def _read(self, headers: Mapping[bytes, bytes], body: bytes) -> Work | None:
        """Return what a delivery asks for, or None if that is nothing."""
        expected = b"sha256=" + hmac.digest(self._secret, body, "sha256").hex().encode()
        if not hmac.compare_digest(expected, headers.get(b"x-hub-signature-256", b"")):
            raise _Refusal(401, "The signature is missing or wrong.")
        if b"x-github-event" not in headers:
            raise _Refusal(400, "The X-GitHub-Event header is missing.")
        try:
            is_form = headers.get(b"content-type", b"").startswith(b"application/x-www-form-urlencoded")
            payload = from_json(parse_qs(body.decode())["payload"][0] if is_form else body)
            event = headers[b"x-github-event"].decode()
            invocations = await _routed(event, payload, len(body))
            removed = removed_by(event, payload)
        except (ValueError, KeyError, RecursionError):
            raise _Refusal(400, "The body is neither JSON nor a form with a `payload` field.") from None
        except UsageError as error:
            raise _Refusal(400, str(error)) from None
        if any(invocation.installation is None for invocation in invocations):
            raise _Refusal(400, "The payload names no installation. It must come from the App's own webhook.")
        served = [invocation for invocation in invocations if self._settings.serves(invocation.repo or "")]
        return Work(served, removed) if served or removed else None


async def _routed(event: str, payload: Any, size: int) -> list[Invocation]:
    """Return a delivery's invocations. A text that is slow to parse goes to a thread, one a sender at a time."""
    if size <= _LARGE_BODY_BYTES or not isinstance(payload, dict):
        with suppress(NotQuick), hurried(_QUICK_STEPS):
            return route(event, payload)
    async with _SENDERS.setdefault(str(payload.get("sender")), asyncio.Lock()):
        return await asyncio.to_thread(route, event, payload)


async def _body(headers: Mapping[bytes, bytes], receive: Receive) -> bytes:
    chunks, size, more = [], 0, int(headers.get(b"content-length", 0)) <= MAX_BODY_BYTES
    while more and size <= MAX_BODY_BYTES:
        message = await receive()
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
    if not chunks or size > MAX_BODY_BYTES:
        raise _Refusal(413, f"The body is larger than {MAX_BODY_BYTES:,} bytes.")
    return b"".join(chunks)
