"""Comments on issues and pull requests."""

import copy
import math
from collections.abc import Awaitable, Callable
from typing import Any

from bot.domain import Comment
from bot.services.durable.steps import step_named
from bot.services.github.etags import PAGE_SIZE
from bot.services.github.history import login_of
from bot.services.github.http import Http
from bot.services.github.issues import author_of
from bot.text.markers import RunMarker

_COMMENT = "fullDatabaseId id url body createdAt updatedAt author { __typename login }"
_COMMENTS_OF_ISSUE = f"{{ comments(first: {PAGE_SIZE}) {{ nodes {{ {_COMMENT} }} }} }}"


class Comments:
    """The comments on one repository's issues and pull requests."""

    def __init__(self, http: Http, repo_path: str, bots: Callable[[], Awaitable[frozenset[str]]]) -> None:
        self._http = http
        self._path = f"{repo_path}/issues"
        self._bots = bots
        self._searched: dict[str, Any] = {}

    def since(self, time: str) -> "Comments":
        """Return a client that looks for a marker only in the comments from this time on."""
        return self._searching({"since": time})

    def from_number(self, count: int) -> "Comments":
        """Return a client that looks for a marker only from the page on that holds an issue's `count`th comment."""
        return self._searching({"page": math.ceil(count / PAGE_SIZE)} if count > PAGE_SIZE else {})

    @step_named("on")
    async def on(self, number: int, *, since: str | None = None) -> tuple[Comment, ...]:
        """Return an issue's comments, or only those written or edited `since` a time."""
        query: dict[str, Any] = {"since": since} if since else {}
        return tuple(map(comment_from, await self._http.pages(f"{self._path}/{number}/comments", **query)))

    @step_named("on_each")
    async def on_each(self, numbers: list[int]) -> dict[int, tuple[Comment, ...]]:
        """Return the comments of these issues, in one request and a listing for each that has more than a page."""
        if not numbers:
            return {}
        owner, name = self._path.split("/")[2:4]
        fields = " ".join(f"i{number}: issue(number: {number}) {_COMMENTS_OF_ISSUE}" for number in numbers)
        query = f"""query Comments($owner: String!, $name: String!) {{
          repository(owner: $owner, name: $name) {{ {fields} }}
        }}"""
        issues = (await self._http.graphql(query, owner=owner, name=name))["repository"] or {}
        found = {}
        for number in numbers:
            nodes = issue["comments"]["nodes"] if (issue := issues.get(f"i{number}")) else []
            is_whole = len(nodes) < PAGE_SIZE
            found[number] = tuple(map(_from_graph, filter(None, nodes))) if is_whole else await self.on(number)
        return found

    async def react(self, comment_id: int) -> None:
        """React to a comment with eyes. It is a courtesy, so a deleted comment or a locked thread is no failure."""
        path = f"{self._path}/comments/{comment_id}/reactions"
        await self._http.request("POST", path, {"content": "eyes"}, accept=(403, 404))

    async def react_to_issue(self, number: int) -> None:
        """React with eyes to an issue's own text."""
        await self._http.request("POST", f"{self._path}/{number}/reactions", {"content": "eyes"}, accept=(403, 404))

    @step_named("put")
    async def put(self, number: int, marker: RunMarker, text: str, known_id: int | None = None) -> Comment:
        """Make the one comment with this marker's key and part say `text`."""
        body = f"{marker}\n{text}"
        if known_id is not None and (edited := await self._edit(known_id, body)):
            return edited

        async def create() -> Comment:
            return comment_from(
                (await self._http.once("POST", f"{self._path}/{number}/comments", {"body": body})).json()
            )

        return await self._http.find_or_create(lambda: self._rewrite(number, marker, body), create)

    @step_named("keep")
    async def keep(self, number: int, marker: RunMarker, text: str, *, create: bool) -> Comment | None:
        """Update the comment with this marker, as `put` does.

        If there is none, post one only with `create`, and only if the hour's writes are not needed for answers.
        """
        if create and not await self._http.is_scarce():
            return await self.put(number, marker, text)
        return await self._rewrite(number, marker, f"{marker}\n{text}")

    def _searching(self, query: dict[str, Any]) -> "Comments":
        client = copy.copy(self)
        client._searched = query
        return client

    async def _rewrite(self, number: int, marker: RunMarker, body: str) -> Comment | None:
        bots = await self._bots()
        for comment in map(comment_from, await self._http.pages(f"{self._path}/{number}/comments", **self._searched)):
            found = RunMarker.believed(comment, bots)
            if found and (found.key, found.part) == (marker.key, marker.part):
                return comment if comment.body == body else await self._edit(comment.id, body)
        return None

    async def _edit(self, comment_id: int, body: str) -> Comment | None:
        path = f"{self._path}/comments/{comment_id}"
        response = await self._http.request("PATCH", path, {"body": body}, accept=(404,))
        return comment_from(response.json()) if response.status == 200 else None


def comment_from(data: Any) -> Comment:
    """Return a comment from GitHub's JSON, which has the same fields for one on a diff's lines."""
    more = {name: data.get(name, "") for name in ("node_id", "created_at", "updated_at")}
    return Comment(id=data["id"], author=author_of(data), body=data.get("body") or "", url=data["html_url"], **more)


def _from_graph(node: Any) -> Comment:
    return Comment(
        id=int(node["fullDatabaseId"]),
        node_id=node["id"],
        author=login_of(node["author"]),
        body=node["body"],
        url=node["url"],
        created_at=node["createdAt"],
        updated_at=node["updatedAt"],
    )
