"""The App's own affairs on GitHub: creating it, its deliveries, and where it is installed."""

from collections.abc import AsyncIterator
from datetime import datetime
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from bot.errors import GitHubError, Outage
from bot.services.github.auth import App, Token
from bot.services.github.http import Http, Pacer
from bot.settings import Settings

MOST_REDELIVERIES = 500
_HOPELESS = (400, 413)  # the payload itself was refused


async def convert(settings: Settings, code: str) -> Any:
    """Exchange a manifest's code for the new App and its credentials. A code works once, so this is never retried."""
    http = Http(settings.github_api_url, Token(settings, ""), Pacer(0))
    return (await http.once("POST", f"/app-manifests/{quote(code, safe='')}/conversions")).json()


async def set_webhook_secret(app: App, secret: str) -> None:
    await app.http.request("PATCH", "/app/hook/config", {"secret": secret})


async def failed_deliveries(app: App, since: float) -> tuple[list[tuple[int, float]], bool]:
    """Return the deliveries that no attempt has got through, and whether the webhook still seems out of reach.

    Each is an id and a time, oldest first. They are picked out here, as GitHub's own filter misses timeouts.
    """
    listed = await app.http.pages("/app/hook/deliveries", lambda last: _time(last) < since)
    settled = {one["guid"] for one in listed if 200 <= one["status_code"] < 300 or one["status_code"] in _HOPELESS}
    waiting = {one["guid"]: one for one in listed if one["guid"] not in settled and _time(one) >= since}
    failed = [(one["id"], _time(one)) for one in sorted(waiting.values(), key=lambda one: (_time(one), one["id"]))]
    return failed, any(one["redelivery"] for one in takewhile(lambda one: not 200 <= one["status_code"] < 300, listed))


async def redeliver(app: App, delivery: int) -> None:
    """Ask GitHub to send a webhook delivery again. One that is too old is passed over."""
    await app.http.request("POST", f"/app/hook/deliveries/{delivery}/attempts", accept=(400, 404, 422))  # too old


async def is_installed(app: App, repo: str, installation: int) -> bool:
    """Return whether this installation still has the repository, and is not suspended."""
    found = (await app.http.request("GET", f"/repos/{repo}/installation", accept=(404,))).json()
    return found.get("id") == installation and not found.get("suspended_at")


async def repositories(app: App) -> AsyncIterator[tuple[int, list[str]]]:
    """Yield the id of each installation that is served, with those of its repositories in which issues can change."""
    for installation in await app.http.pages("/app/installations"):
        if installation.get("suspended_at") or not app.settings.serves(
            (installation["account"] or {}).get("login", "")
        ):
            continue
        account = app.installation(installation["id"])
        try:
            listed = await Http(app.settings.github_api_url, account, account.pacer, app.retry).pages(
                "/installation/repositories", under="repositories"
            )
        except GitHubError as error:
            if isinstance(error, Outage):
                raise
            continue  # it was removed meanwhile
        yield account.id, [repo["full_name"] for repo in listed if repo["has_issues"] and not repo["archived"]]


def _time(delivery: Any) -> float:
    return datetime.fromisoformat(delivery["delivered_at"]).timestamp()
