"""Issues."""

from typing import Any

from bot.domain import Issue
from bot.services.github.http import Http


class Issues:
    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._path = f"{repo_path}/issues"

    async def get(self, number: int) -> Issue | None:
        response = await self._http.request("GET", f"{self._path}/{number}", accept=(404, 410))
        return _issue(response.json()) if response.status == 200 else None


def author_of(data: Any) -> str:
    """GitHub gives no user for an account that was deleted."""
    return str((data["user"] or {}).get("login", "ghost"))


def _issue(data: Any) -> Issue:
    return Issue(
        id=data["id"],
        number=data["number"],
        title=data["title"],
        body=data.get("body") or "",
        author=author_of(data),
        url=data["html_url"],
        is_pull_request="pull_request" in data,
    )
