"""Sub-issues, blocked-by links and closing pull requests. Paths take an issue's number, and bodies its id.

Some Enterprise servers lack these routes, so each write says whether the link now exists.
"""

import asyncio
from functools import cache
from typing import Any, Literal
from urllib.parse import urlsplit

from bot.domain import IssueRef, Value
from bot.formats import links
from bot.services.durable.steps import step_named
from bot.services.github.http import Http

MAX_CHILDREN = 100
MAX_LINKS = 50

_PULL = "number state isDraft repository { nameWithOwner }"
_PULLS_OF_ISSUE = f"""{{
  closedByPullRequestsReferences(first: 20, includeClosedPrs: true) {{ nodes {{ {_PULL} }} }}
  timelineItems(last: 30, itemTypes: [CROSS_REFERENCED_EVENT]) {{
    nodes {{ ... on CrossReferencedEvent {{ source {{ ... on PullRequest {{ {_PULL} body }} }} }} }}
  }}
}}"""


class ClosingPull(Value):
    """A pull request that closes an issue when it is merged."""

    number: int
    state: Literal["open", "draft", "merged"]


class Relations:
    """The links between one repository's issues, and from its pull requests to them."""

    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._path = f"{repo_path}/issues"

    @step_named("attach")
    async def attach(self, parent: int, child: int, child_id: int) -> bool:
        """Make an issue a sub-issue of `parent`, and return whether it now is one."""
        path = f"{self._path}/{parent}/sub_issues"
        response = await self._http.request("POST", path, {"sub_issue_id": child_id}, accept=(404, 422))
        if response.status != 422:
            return response.status != 404
        # The refusal does not tell "already ours" from "has another parent".
        actual = await self._http.request("GET", f"{self._path}/{child}/parent", accept=(404,))
        return bool(actual.json().get("number") == parent)

    @step_named("detach")
    async def detach(self, parent: int, child_id: int) -> None:
        """Remove an issue from the sub-issues of `parent`, if it is among them."""
        path = f"{self._path}/{parent}/sub_issue"
        await self._http.request("DELETE", path, {"sub_issue_id": child_id}, accept=(400, 404))

    @step_named("block")
    async def block(self, number: int, blocker_id: int) -> bool:
        """Mark an issue as blocked by another, and return whether that link now exists."""
        path = f"{self._path}/{number}/dependencies/blocked_by"
        response = await self._http.request("POST", path, {"issue_id": blocker_id}, accept=(404, 422))
        return response.status < 300 or "already been taken" in response.text

    @step_named("open_blockers")
    async def open_blockers(self, number: int) -> list[int]:
        """Return the numbers of the open issues that block this one."""
        path = f"{self._path}/{number}/dependencies/blocked_by"
        response = await self._http.request("GET", path, query={"per_page": 100}, accept=(404,))
        return (
            [issue["number"] for issue in response.json() if issue["state"] == "open"] if response.status == 200 else []
        )

    @step_named("unblock")
    async def unblock(self, number: int, blocker_id: int) -> None:
        await self._http.request("DELETE", f"{self._path}/{number}/dependencies/blocked_by/{blocker_id}", accept=(404,))

    @step_named("closing_pulls")
    async def closing_pulls(self, repo_url: str, numbers: list[int]) -> dict[int, int]:
        """Return, for each of these issues that has one, the newest open pull request that would close it."""
        found = await self.pulls_of(repo_url, numbers)
        # They are in order, so the newest is the one that stays.
        return {number: pull.number for number, pulls in found.items() for pull in pulls if pull.state != "merged"}

    @step_named("pulls_of")
    async def pulls_of(self, repo_url: str, numbers: list[int]) -> dict[int, list[ClosingPull]]:
        """Return, for each of these issues, the open and merged pull requests that close it, oldest first.

        GitHub links only those into the default branch, so the descriptions of those that mention it are read too.
        """
        if not numbers:
            return {}
        repo = urlsplit(repo_url).path[1:].lower()
        owner, name = repo.split("/")
        fields = " ".join(f"i{number}: issue(number: {number}) {_PULLS_OF_ISSUE}" for number in numbers)
        query = f"""query Closing($owner: String!, $name: String!) {{
          repository(owner: $owner, name: $name) {{ {fields} }}
        }}"""
        issues = (await self._http.graphql(query, owner=owner, name=name))["repository"] or {}
        return await asyncio.to_thread(_closers, issues, numbers, repo, repo_url)  # anyone's text may be slow to parse


def _closers(issues: Any, numbers: list[int], repo: str, repo_url: str) -> dict[int, list[ClosingPull]]:
    closed_by = cache(links.closed_by)  # one description may mention every issue
    found = {}
    for number in numbers:
        issue, ref = issues.get(f"i{number}") or {}, IssueRef(repo=repo, number=number)
        linked = _open_or_merged(repo, _nodes(issue, "closedByPullRequestsReferences"))
        mentions = _open_or_merged(repo, [event.get("source") for event in _nodes(issue, "timelineItems")])
        pulls = {pull["number"]: pull for pull in linked}
        unlinked = (pull for pull in mentions if pull["number"] not in pulls)
        pulls |= {pull["number"]: pull for pull in unlinked if ref in closed_by(pull["body"], repo_url)}
        found[number] = [_closing_pull(pulls[key]) for key in sorted(pulls)]
    return found


def _closing_pull(pull: Any) -> ClosingPull:
    if pull["state"] == "MERGED":
        return ClosingPull(number=pull["number"], state="merged")
    return ClosingPull(number=pull["number"], state="draft" if pull["isDraft"] else "open")


def _nodes(issue: Any, connection: str) -> list[Any]:
    return [node for node in (issue.get(connection) or {}).get("nodes") or () if node]


def _open_or_merged(repo: str, pulls: list[Any]) -> list[Any]:
    return [p for p in pulls if p and p["state"] != "CLOSED" and p["repository"]["nameWithOwner"].lower() == repo]
