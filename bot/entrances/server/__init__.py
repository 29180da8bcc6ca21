"""The GitHub App: verifies a webhook, stores its runs, and only then answers."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.entrances.listener.intake import is_delivery
from bot.entrances.listener.messages import Start
from bot.entrances.server import metrics
from bot.entrances.server.admin import Admin
from bot.entrances.server.chores import Chores
from bot.entrances.server.health import Health
from bot.entrances.server.listening import ListenerProcess
from bot.entrances.server.metrics import DELIVERIES, RUNS
from bot.entrances.server.webhook import MAX_BODY_BYTES, Webhook
from bot.entrances.server.worker import Worker
from bot.errors import SettingsError
from bot.services import credentials, logs, workspaces
from bot.services.durable import engine, location
from bot.services.durable.database import Database
from bot.services.github.auth import App
from bot.services.models import catalogue
from bot.settings import Settings

__all__ = ["DELIVERIES", "MAX_BODY_BYTES", "RUNS", "Service", "serve"]

_DATABASE_PATIENCE_SECONDS = 30


def serve(host: str, port: int) -> None:
    """Run the App until it is stopped. Without credentials, serve the set-up page first."""
    settings = credentials.with_stored(Settings.load())
    with location.claimed(settings) as own:
        logs.configure(settings)
        logs.include_libraries()
        if not credentials.are_in(settings):
            from bot.entrances.server.setup import set_up

            if (created := set_up(settings, host, port)) is None:
                return
            logs.configure(own := created.added_to(own))
        service = Service(own)
        service.open_database()
        workspaces.clear(own)
        if own.model or own.anthropic_api_key:
            # Loading a model or its SDK stalls the process, which must not happen while GitHub waits for an answer.
            catalogue.open_model(own.model or catalogue.DEFAULT, own)
        gc.freeze()  # or each full collection would walk the SDKs' types
        gc.set_threshold(20_000)
        if sys.platform == "win32":  # where a socket cannot be a process's standard input
            uvicorn.run(service.asgi(), host=host, port=port, access_log=False, log_config=None)
        else:
            service.run(host, port)


class Service:
    """One worker of the App: its HTTP routes, its runs and its database."""

    def __init__(self, settings: Settings) -> None:
        if settings.webhook_secret is None:
            raise SettingsError("Set `WARDMOTE_WEBHOOK_SECRET`. Without it, anyone could send Wardmote commands.")
        self._settings = settings
        self._app = App(settings)
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database = Database(settings)
        self._is_open = False
        self._worker = Worker(settings, self._app, self.database)
        self._health = Health(settings, self.database)
        self._secret = settings.webhook_secret.get_secret_value()
        self._webhook = Webhook(settings, self._secret, self._worker, self._health)

    def open_database(self) -> Database:
        """Return the database, which the first call opens."""
        if not self._is_open:
            self.database.open(_DATABASE_PATIENCE_SECONDS if self.database.is_shared else 0)
            self._is_open = True
        return self.database

    def run(self, host: str, port: int) -> None:
        """Work behind a listener on this port, until a signal stops either process. Exit if the listener fails."""

        @asynccontextmanager
        async def lifespan(api: FastAPI) -> AsyncIterator[None]:
            start = Start(self._settings, self._secret, host, port)
            async with self._lifespan(api, listener.port_open), listener.opened(start):
                yield

        def stop() -> None:
            server.should_exit = True

        loop = "asyncio" if self._settings.run_code else "auto"  # uvloop raises on the pipe of a process that has ended
        server = uvicorn.Server(uvicorn.Config(FastAPI(lifespan=lifespan), log_config=None, ws="none", loop=loop))
        listener = ListenerProcess(self._webhook, self.api(), on_exit=stop)
        with suppress(KeyboardInterrupt):
            server.run(sockets=[])  # with no socket, uvicorn only runs the lifespan and heeds signals
        if listener.exit_status:
            sys.exit(listener.exit_status)

    def api(self) -> FastAPI:
        """Return the web application with all its routes. The worker and the chores run for as long as it does."""
        api = FastAPI(lifespan=self._lifespan, openapi_url=None)
        api.router.routes.append(Route("/webhook", self._webhook, methods=["POST"]))
        api.add_route("/healthz", _alive)
        api.add_route("/readyz", self._ready)
        api.add_route("/metrics", self._metrics)
        if self._settings.admin_token:
            admin = Admin(self._settings.admin_token.get_secret_value(), self.database)
            api.add_route("/admin", admin.overview)
            api.add_route("/admin/runs/{id}", admin.run)
        return api

    def asgi(self) -> ASGIApp:
        """Return the App as one ASGI application, with no listener.

        Deliveries go straight to the webhook and the rest to `api`, as most would spend their time in the framework.
        """
        api = self.api()

        async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
            await (self._webhook if is_delivery(scope) else api)(scope, receive, send)

        return dispatch

    @asynccontextmanager
    async def _lifespan(self, api: FastAPI, port_open: asyncio.Event | None = None) -> AsyncIterator[None]:
        async with engine.running(self._settings, self._worker.work, self.open_database()):
            chores = asyncio.create_task(Chores(self._settings, self._app, self.database).keep_up(port_open))
            sweeping = asyncio.create_task(self._worker.uninstalls.keep_sweeping())
            yield
            chores.cancel()
            sweeping.cancel()
            self._worker.start_no_more()

    async def _ready(self, request: Request) -> Response:
        problem = await self._health.problem()
        return JSONResponse({"status": problem or "ready"}, 503 if problem else 200)

    async def _metrics(self, request: Request) -> Response:
        metrics.DISK.set(self._health.free_bytes())
        return await metrics.page(is_ready=await self._health.problem() is None)


async def _alive(request: Request) -> Response:
    return JSONResponse({"status": "ok"})
