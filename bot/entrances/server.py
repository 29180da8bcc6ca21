"""The GitHub App: verifies a webhook, stores its runs, and only then answers."""

import asyncio
import hashlib
import hmac
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from urllib.parse import parse_qs

import uvicorn
from fastapi import BackgroundTasks, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, Counter, generate_latest

from bot import runner
from bot.command import Invocation
from bot.errors import SettingsError, UsageError
from bot.registry import BY_NAME
from bot.routing import route
from bot.services import logs, workshop
from bot.services.durable import engine
from bot.services.durable.steps import Record, Steps
from bot.services.github.auth import App
from bot.services.models import catalogue
from bot.settings import Settings
from bot.text.markers import digest

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger
_LARGE_BODY_BYTES = 24_000

DELIVERIES = Counter("wardmote_deliveries", "Webhook deliveries, by the status of the answer.", ["code"])
RUNS = Counter("wardmote_runs", "Runs that ended.", ["command", "status"])


def serve(host: str, port: int) -> None:
    settings = Settings.load()
    logs.configure(settings)
    service = Service(settings)
    with engine.claim(settings):
        workshop.clear(settings)
        if settings.model or settings.anthropic_api_key:
            # Loading a model or its SDK stalls the process, which must not happen while GitHub waits for an answer.
            catalogue.open_model(settings.model or catalogue.DEFAULT, settings)
        uvicorn.run(service.api(), host=host, port=port, access_log=False)


class Service:
    def __init__(self, settings: Settings) -> None:
        if settings.webhook_secret is None:
            raise SettingsError("Set `WARDMOTE_WEBHOOK_SECRET`. Without it, anyone could send Wardmote commands.")
        self._secret = settings.webhook_secret.get_secret_value().encode()
        self._settings = settings
        self._app = App(settings)

    def api(self) -> FastAPI:
        @asynccontextmanager
        async def lifespan(api: FastAPI) -> AsyncIterator[None]:
            async with engine.running(self._settings, self._work):
                yield

        api = FastAPI(lifespan=lifespan, openapi_url=None)
        api.add_route("/webhook", self._webhook, methods=["POST"])
        api.add_route("/healthz", lambda request: JSONResponse({"status": "ok"}))
        api.add_route("/readyz", _ready)
        api.add_route("/metrics", lambda request: Response(generate_latest(), media_type=CONTENT_TYPE_LATEST))
        return api

    async def _webhook(self, request: Request) -> Response:
        try:
            response = await self._store(await self._invocations(request))
        except HTTPException as refusal:
            response = JSONResponse({"error": refusal.detail}, refusal.status_code)
        DELIVERIES.labels(response.status_code).inc()
        return response

    async def _invocations(self, request: Request) -> list[Invocation]:
        body = await _body(request)
        expected = "sha256=" + hmac.new(self._secret, body, hashlib.sha256).hexdigest()
        if not hmac.compare_digest(expected.encode(), request.headers.get("x-hub-signature-256", "").encode()):
            raise HTTPException(401, "The signature is missing or wrong.")
        if "x-github-event" not in request.headers:
            raise HTTPException(400, "The X-GitHub-Event header is missing.")
        try:
            is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
            payload = json.loads(parse_qs(body.decode())["payload"][0] if is_form else body)
            event = request.headers["x-github-event"]
            # Parsing a huge comment takes seconds, in which other deliveries must still be answered.
            is_large = len(body) > _LARGE_BODY_BYTES
            invocations = await asyncio.to_thread(route, event, payload) if is_large else route(event, payload)
        except (ValueError, KeyError, RecursionError):
            raise HTTPException(400, "The body is neither JSON nor a form with a `payload` field.") from None
        except UsageError as error:
            raise HTTPException(400, str(error)) from None
        if any(invocation.installation is None for invocation in invocations):
            raise HTTPException(400, "The payload names no installation. It must come from the App's own webhook.")
        return invocations

    async def _store(self, invocations: list[Invocation]) -> Response:
        started = []
        afterwards = BackgroundTasks()
        for invocation in invocations:
            if await engine.submit(job := _job(invocation)):
                started.append(invocation.run_id)
                afterwards.add_task(self._acknowledge_if_waiting, job, invocation)
        return JSONResponse({"started": started}, 202, background=afterwards)

    async def _acknowledge_if_waiting(self, job: engine.Job, invocation: Invocation) -> None:
        if invocation.comment and await engine.is_waiting(job):
            await runner.acknowledge(invocation, self._host(invocation, Steps()))

    async def _work(self, payload: Record, step: Steps) -> Record:
        invocation = Invocation.model_validate(payload)
        outcome = await runner.run(invocation, self._host(invocation, step))
        RUNS.labels(outcome.command, outcome.status).inc()
        for follow_up in outcome.follow_ups:
            await engine.aside(engine.submit(_job(follow_up)))
        outsider_usd = outcome.spend.cost_usd if outcome.for_outsider else 0
        return outcome.model_dump(mode="json") | {"failed": outcome.failed, "outsider_usd": outsider_usd}

    def _host(self, invocation: Invocation, step: Steps) -> runner.Host:
        async def spent_on_outsiders() -> float:
            results = await engine.aside(engine.results(f"{invocation.repo}#", timedelta(days=1)))
            return float(sum(result.get("outsider_usd") or 0 for result in results))

        account = self._app.installation(invocation.installation or 0)
        return runner.Host(self._settings, account, step, shared=True, spent_on_outsiders=spent_on_outsiders)


def _job(invocation: Invocation) -> engine.Job:
    command = BY_NAME[invocation.command]
    lanes = {
        "in-turn": invocation.place,
        "checks": f"{invocation.place}checks/",
        "triage": f"{invocation.repo}#triage/",
    }
    lane = lanes.get(command.lane)
    start = lane or invocation.place
    burst = f"{start}{digest(command.name, invocation.arguments, invocation.delay)}/" if command.quiet else None
    return engine.Job(
        key=(burst or start) + invocation.key,
        lane=lane,
        payload=invocation.model_dump(mode="json"),
        is_check=command.lane == "checks",
        burst=burst,
        delay=invocation.delay,
    )


async def _ready(request: Request) -> Response:
    ready = await engine.is_reachable()
    return JSONResponse({"status": "ready" if ready else "the database does not answer"}, 200 if ready else 503)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is larger than {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)
