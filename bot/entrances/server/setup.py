"""The set-up page: GitHub's manifest flow. It is served only while there are no credentials."""

import asyncio
import json
import re
import secrets
import sys
from typing import Any
from urllib.parse import urlencode, urlsplit

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from bot.entrances.manifest import manifest
from bot.entrances.server import addresses
from bot.entrances.server.pages import page
from bot.errors import GitHubError
from bot.services import credentials
from bot.services.credentials import AppCredentials
from bot.services.github import registration
from bot.services.github.auth import App
from bot.services.github.http import Unclear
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
        self._apps_url = f"{settings.github_web_url}/settings/apps"
        self._made: Any = None
        """GitHub's answer to the code. It is given only once, so it is kept until it is stored."""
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
        address = given.get("address", "" if addresses.fault(here) else here)
        address = address.strip().rstrip("/").removesuffix("/webhook")
        owner, name = given.get("organisation", "").strip().lstrip("@"), given.get("name", "").strip()
        values: dict[str, Any] = {
            "address": address,
            "organisation": owner,
            "name": name,
            "web": self._settings.github_web_url,
        }
        if "address" not in given or "edit" in given:
            return page("setup", token=self.token, fault="", **values)
        if fault := _fault(address, owner, name):
            return page("setup", token=self.token, fault=fault, **values)
        asked = manifest() | {"name": name, "url": address, "hook_attributes": {"url": f"{address}/webhook"}}
        # The browser comes back the way that it came, which may be a tunnel.
        asked["redirect_url"] = f"{address if urlsplit(address).netloc == request.url.netloc else here}/setup/done"
        account = f"/organizations/{owner}" if owner else ""
        self._apps_url = f"{values['web']}{account}/settings/apps"
        return page(
            "create",
            asked=asked,
            manifest=json.dumps(asked),
            target=f"{self._apps_url}/new?state={self._state}",
            warning=addresses.warning(address, self._settings.github_web_url),
            edit="?" + urlencode({**given, "edit": "yes"}),
            **values,
        )

    async def _finish(self, request: Request) -> Response:
        async with self._converting:
            if not self._is_let_in(request.query_params.get("state", ""), self._state):
                return _closed()
            try:
                created = await self._take_over(request.query_params.get("code", "none"))
            except Unclear:
                return self._unfinished(request, 502, "GitHub did not answer, or answered with an error of its own.")
            except GitHubError:
                cause = "GitHub refused the code for its credentials, which works once and for an hour."
                return self._unfinished(request, 502, cause, may_pass=False)
            except OSError as error:
                cause = f"Its credentials could not be stored in {self._settings.home}: {error.strerror}. Mend that."
                return self._unfinished(request, 507, cause)
            self.created = created
            has_secret = bool(self._made["webhook_secret"]) or await self._give_secret(created)
        self.server.should_exit = True
        install = f"{self._made['html_url']}/installations/new"
        print(f"The App is created. Install it on your repositories:\n\n    {install}\n", file=sys.stderr, flush=True)
        return page("created", slug=created.app_slug, install=install, has_secret=has_secret)

    async def _take_over(self, code: str) -> AppCredentials:
        """Exchange GitHub's code for the App's credentials, and store them. After a failure it can be called again."""
        made = self._made = self._made or await registration.convert(self._settings, code)
        created = AppCredentials(
            app_id=str(made["id"]),
            app_slug=made["slug"],
            private_key=made["pem"],
            webhook_secret=made["webhook_secret"] or secrets.token_hex(32),
            github_api_url=self._settings.github_api_url,
        )
        credentials.store(self._settings, created)
        return created

    def _unfinished(self, request: Request, status: int, cause: str, *, may_pass: bool = True) -> Response:
        """Return the page for an App that GitHub may have created, and whose credentials are not stored."""
        again = f"?{request.url.query}"
        return page("unfinished", status, cause=cause, may_pass=may_pass, again=again, apps=self._apps_url)

    async def _give_secret(self, created: AppCredentials) -> bool:
        try:
            await registration.set_webhook_secret(App(created.added_to(self._settings)), created.webhook_secret)
        except GitHubError:
            return False
        return True

    def _is_let_in(self, given: str, wanted: str) -> bool:
        return self.created is None and secrets.compare_digest(given.encode(), wanted.encode())


def _fault(address: str, owner: str, name: str) -> str:
    faults = [addresses.fault(address)]
    if not re.fullmatch(r"[A-Za-z0-9_-]{0,39}", owner):
        faults.append("Give the organisation's short name, as it is in its address.")
    if not 0 < len(name) <= 34:
        faults.append("The App needs a name of up to 34 characters.")
    return " ".join(filter(None, faults))


def _closed() -> Response:
    return page("message", 404, title="This link is not valid", text="Use the one that `wardmote serve` printed.")
