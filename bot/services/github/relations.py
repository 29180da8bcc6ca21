"""Sub-issues and blocked-by links. Paths take an issue's number, and bodies its id.

Some Enterprise servers lack these routes, so each write says whether the link now exists.
"""

from bot.services.durable.steps import step_named
from bot.services.github.http import Http

MAX_CHILDREN = 100
MAX_LINKS = 50


class Relations:
    """The sub-issue and blocked-by links between one repository's issues."""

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
