"""The set-up page: GitHub's manifest flow. It is served only while there are no credentials."""

import asyncio
import json
import re
import secrets
import sys
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from bot.entrances.manifest import manifest
from bot.entrances.server.pages import page
from bot.errors import GitHubError
from bot.services import credentials
from bot.services.credentials import AppCredentials
from bot.services.github import registration
from bot.services.github.auth import App
from bot.settings import Settings


def set_up(settings: Settings, host: str, port: int) -> AppCredentials | None:
    """Serve the set-up page until the App exists. Return its credentials, or None if the server was stopped first."""
    flow = _Flow(settings, host, port)
    shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    print(
        "Wardmote has no GitHub App yet. To create one, open this link, which works once:\n\n"
        f"    http://{shown}:{port}/setup?token={flow.token}\n\n"
        "Or set `WARDMOTE_APP_ID`, `WARDMOTE_PRIVATE_KEY` and `WARDMOTE_WEBHOOK_SECRET`.",
        file=sys.stderr,
        flush=True,
    )
    flow.server.run()
    return flow.created


class _Flow:
    def __init__(self, settings: Settings, host: str, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self.created: AppCredentials | None = None
        self._state = secrets.token_urlsafe(24)
        self._settings = settings
        self._converting = asyncio.Lock()
        api = FastAPI(openapi_url=None)
        api.add_route("/setup", self._ask)
        api.add_route("/setup/done", self._finish)
        api.add_route("/healthz", lambda request: JSONResponse({"status": "ok"}))
        for path in ("/readyz", "/webhook"):
            api.add_route(path, lambda request: JSONResponse({"status": "not set up"}, 503), methods=["GET", "POST"])
        self.server = uvicorn.Server(uvicorn.Config(api, host=host, port=port, access_log=False, log_config=None))

    async def _ask(self, request: Request) -> Response:
        given = request.query_params
        if not self._is_let_in(given.get("token", ""), self.token):
            return _closed()
        here = str(request.base_url).rstrip("/")
        address = given.get("address", "" if request.url.hostname in ("localhost", "127.0.0.1") else here)
        address = address.strip().rstrip("/").removesuffix("/webhook")
        owner, name = given.get("organisation", "").strip().lstrip("@"), given.get("name", "").strip()
        values: dict[str, Any] = {
            "address": address,
            "organisation": owner,
            "name": name,
            "web": self._settings.github_web_url,
        }
        if "address" not in given or (fault := _fault(address, owner, name)):
            return page("setup", token=self.token, fault=fault if "address" in given else "", **values)
        asked = manifest() | {"name": name, "url": address, "hook_attributes": {"url": f"{address}/webhook"}}
        # The browser comes back the way that it came, which may be a tunnel.
        asked["redirect_url"] = f"{address if urlsplit(address).netloc == request.url.netloc else here}/setup/done"
        account = f"/organizations/{owner}" if owner else ""
        target = f"{values['web']}{account}/settings/apps/new?state={self._state}"
        return page("create", asked=asked, manifest=json.dumps(asked), target=target, **values)

    async def _finish(self, request: Request) -> Response:
        async with self._converting:
            if not self._is_let_in(request.query_params.get("state", ""), self._state):
                return _closed()
            try:
                made = await registration.convert(self._settings, request.query_params.get("code", "none"))
            except GitHubError:
                advice = (
                    "GitHub did not hand the App over. Its code works once, for an hour. Open the set-up link again."
                )
                return page("message", 502, title="That did not work", text=advice)
            secret = made["webhook_secret"] or secrets.token_hex(32)
            self.created = AppCredentials(
                app_id=str(made["id"]),
                app_slug=made["slug"],
                private_key=made["pem"],
                webhook_secret=secret,
                github_api_url=self._settings.github_api_url,
            )
            credentials.store(self._settings, self.created)
            has_secret = bool(made["webhook_secret"]) or await self._give_secret(self.created)
        self.server.should_exit = True
        return page(
            "created", slug=made["slug"], install=f"{made['html_url']}/installations/new", has_secret=has_secret
        )

    async def _give_secret(self, created: AppCredentials) -> bool:
        try:
            await registration.set_webhook_secret(App(created.added_to(self._settings)), created.webhook_secret)
        except GitHubError:
            return False
        return True

    def _is_let_in(self, given: str, wanted: str) -> bool:
        return self.created is None and secrets.compare_digest(given.encode(), wanted.encode())


def _fault(address: str, owner: str, name: str) -> str:
    faults = {
        "The address must be a URL that GitHub can reach, such as https://wardmote.example.com.": not re.fullmatch(
            r"https?://(?!localhost\b|127\.)[\w.-]+(:\d+)?(/[\w./~-]*)?", address
        ),
        "Give the organisation's short name, as it is in its address.": not re.fullmatch(r"[A-Za-z0-9_-]{0,39}", owner),
        "The App needs a name of up to 34 characters.": not 0 < len(name) <= 34,
    }
    return " ".join(fault for fault, holds in faults.items() if holds)


def _closed() -> Response:
    return page("message", 404, title="This link is not valid", text="Use the one that `wardmote serve` printed.")
