"""Finds the issues that were filed for a parent, in a few requests however many others the repository has."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from bot.services.github.http import Http

_PAGE = 100
_NEWEST_FIRST: dict[str, Any] = {"state": "all", "sort": "created", "direction": "desc"}
_RUN_MARKER = "<!-- wardmote:run:"


class FiledIssues:
    """The issues of one repository that carry an issue marker, as GitHub's JSON.

    Anyone can paste a marker, so no text is parsed here. The caller first asks who wrote it.
    """

    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._repo = repo_path.removeprefix("/repos/")
        self._path = f"{repo_path}/issues"

    async def of(self, parent: int, *, thorough: bool) -> list[Any]:
        """Return the issues whose marker names this parent, oldest first.

        They are among its sub-issues, or else among the issues that mention it. A mention reaches the timeline late,
        which the newest issues make up for, and GitHub hides mentions from some tokens. So if there is none, or to be
        `thorough`, this also lists what was opened by the accounts that Wardmote has run as on the parent.
        """
        if not parent:
            return _naming(parent, await self._newer_than(parent))
        newest = await self._newest()
        if len(newest) < _PAGE or newest[-1]["number"] <= parent:
            return _naming(parent, newest)

        here = newest[0]["repository_url"]  # as GitHub spells it, which a rename changes
        children = await self._children(parent)
        timeline = await self._http.pages(f"{self._path}/{parent}/timeline")
        sources = [(event.get("source") or {}).get("issue") for event in timeline]
        mentions = _naming(parent, [issue for issue in sources if issue and issue["repository_url"] == here])
        found = [*mentions, *newest, *(issue for issue in children if issue["repository_url"] == here)]
        if thorough or not mentions:
            for login, since in _first_runs(timeline).items():
                if await self._may_have_filed(login):
                    found += await self._newer_than(parent, creator=login, since=since)
        return _naming(parent, found)

    async def without_parent(self, login: str, words: str) -> list[Any]:
        """Return the issues whose marker names no parent, oldest first: this login's, and others' with these words.

        Only search can find the others', and it lags behind. So one's own come from a listing, and are never missed.
        """
        newest = await self._newest()
        if len(newest) < _PAGE:
            return _naming(0, newest)
        query = {"q": f'repo:{self._repo} is:issue in:body "{words}"', "per_page": _PAGE}
        searched = (await self._http.request("GET", "/search/issues", query=query, accept=(403, 404, 422))).json()
        if searched.get("incomplete_results", True) or searched["total_count"] > _PAGE:
            return _naming(0, await self._newer_than(0))
        return _naming(0, [*searched["items"], *newest, *await self._newer_than(0, creator=login)])

    async def _may_have_filed(self, login: str) -> bool:
        """Return whether this is an App or a writer. Anyone else who comments as Wardmote has pasted its marker."""
        if login.endswith("[bot]"):
            return True
        path = f"/repos/{self._repo}/collaborators/{quote(login, safe='')}/permission"
        return (await self._http.request("GET", path, accept=(404,))).json().get("permission") in ("write", "admin")

    async def _newest(self) -> list[Any]:
        return await self._http.pages(self._path, lambda last: True, **_NEWEST_FIRST)

    async def _children(self, parent: int) -> list[Any]:
        """Return the sub-issues, which fit on one page, or none where the server lacks the feature."""
        path = f"{self._path}/{parent}/sub_issues"
        response = await self._http.request("GET", path, query={"per_page": _PAGE}, accept=(404, 410))
        return list(response.json()) if response.status == 200 else []

    async def _newer_than(self, number: int, **filters: Any) -> list[Any]:
        return await self._http.pages(self._path, lambda last: last["number"] <= number, **_NEWEST_FIRST, **filters)


def _naming(parent: int, issues: Iterable[Any]) -> list[Any]:
    """Return each issue once, by number, that has a line which starts like the marker of this parent's issues."""
    marker = re.compile(rf'^<!-- wardmote:issue:\d+ \{{"parent":{parent},', re.MULTILINE)
    found = {
        issue["number"]: issue
        for issue in issues
        if "pull_request" not in issue and marker.search(issue.get("body") or "")
    }
    return [found[number] for number in sorted(found)]


def _first_runs(timeline: list[Any]) -> dict[str, str]:
    """Return when each account first commented as Wardmote, which stores a plan that way before it files anything."""
    first: dict[str, str] = {}
    for event in timeline:
        if event.get("event") == "commented" and event["user"] and (event.get("body") or "").startswith(_RUN_MARKER):
            first.setdefault(event["user"]["login"], event["created_at"])
    return first
