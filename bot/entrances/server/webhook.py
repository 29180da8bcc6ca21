"""`POST /webhook`, as bare ASGI. A 202 means that the delivery's runs are on disk."""

import asyncio
import hmac
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs
from weakref import WeakValueDictionary

import structlog
from pydantic_core import from_json, to_json
from starlette.types import Receive, Scope, Send

from bot.command import Invocation
from bot.entrances.server import metrics, uninstalls
from bot.entrances.server.health import NO_ANSWER, Health
from bot.entrances.server.worker import Worker
from bot.errors import UsageError
from bot.routing import route
from bot.settings import Settings
from bot.text.budget import NotQuick, hurried

log = structlog.get_logger()

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger
_LARGE_BODY_BYTES = 64_000
_QUICK_STEPS = 5_000  # about 3 ms
_STORE_SECONDS = 4  # GitHub waits for ten
_JSON = (b"content-type", b"application/json")
_SENDERS: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class _Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


class Webhook:
    """The ASGI handler that verifies a delivery, stores its runs, and then answers."""

    def __init__(self, settings: Settings, secret: str, worker: Worker, health: Health | None = None) -> None:
        self._settings = settings
        self._secret = secret.encode()
        self._worker = worker
        self._health = health
        self._counters = {status: metrics.DELIVERIES.labels(status) for status in (202, 400, 401, 413, 503)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        started: list[Invocation] = []
        try:
            invocations, removed = await self._read(headers, await _body(headers, receive))
            if invocations or removed:
                started = await self._store(invocations, removed)
            status, answer = 202, to_json({"started": [invocation.run_id for invocation in started]})
        except _Refusal as refusal:
            status, answer = refusal.status, to_json({"error": refusal.reason})
        self._counters[status].inc()
        await send(
            {
                "type": "http.response.start",
                "status": status,
                "headers": [_JSON, (b"content-length", b"%d" % len(answer))],
            }
        )
        await send({"type": "http.response.body", "body": answer})

    async def _read(self, headers: Mapping[bytes, bytes], body: bytes) -> tuple[list[Invocation], list[str]]:
        """Return the runs that a delivery asks for, and what it uninstalls."""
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
            removed = uninstalls.removed_by(event, payload)
        except (ValueError, KeyError, RecursionError):
            raise _Refusal(400, "The body is neither JSON nor a form with a `payload` field.") from None
        except UsageError as error:
            raise _Refusal(400, str(error)) from None
        if any(invocation.installation is None for invocation in invocations):
            raise _Refusal(400, "The payload names no installation. It must come from the App's own webhook.")
        return [invocation for invocation in invocations if self._settings.serves(invocation.repo or "")], removed

    async def _store(self, invocations: list[Invocation], removed: list[str]) -> list[Invocation]:
        began = time.monotonic()
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                if removed:
                    await self._worker.uninstalls.note(removed)
                return [invocation for invocation in invocations if await self._worker.accept(invocation)]
        except TimeoutError:
            cause = (self._health and await self._health.problem()) or NO_ANSWER
            log.error("a delivery was not stored", cause=cause)
            raise _Refusal(503, f"{cause.capitalize()}. Wardmote will ask for this delivery again.") from None
        finally:
            metrics.STORING.observe(time.monotonic() - began)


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
