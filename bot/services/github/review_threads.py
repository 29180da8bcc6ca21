"""The comments on lines of a pull request's diff. GitHub keeps them apart from the conversation."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from bot.domain import Comment, CommentedLines
from bot.errors import Gone
from bot.services.github.comments import comment_from
from bot.services.github.http import Http
from bot.text.markers import RunMarker


@dataclass(frozen=True)
class ReviewThread:
    """One comment on a pull request's lines, with the replies to it."""

    http: Http
    repo_path: str
    bots: Callable[[], Awaitable[frozenset[str]]]
    first: int
    """The id of the thread's first comment, which every reply must name."""
    since: str | None = None
    """The time from which a marker is sought. Without one, it is sought on the newest page of the pull request's."""

    async def read(self, number: int) -> tuple[tuple[Comment, ...], CommentedLines | None]:
        """Return the thread's comments, oldest first, and the lines that they are on. A deleted thread has neither."""
        listed = await self.http.pages(f"{self.repo_path}/pulls/{number}/comments")
        own = [data for data in listed if self.first in (data["id"], data.get("in_reply_to_id"))]
        return tuple(comment_from(data).but(typed_in="line") for data in own), _lines(own[0]) if own else None

    async def react(self, comment_id: int) -> None:
        """React to a comment with eyes. It is a courtesy, so a deleted comment or a locked thread is no failure."""
        path = f"{self.repo_path}/pulls/comments/{comment_id}/reactions"
        await self.http.request("POST", path, {"content": "eyes"}, accept=(403, 404))

    async def put(self, number: int, marker: RunMarker, text: str, known_id: int | None = None) -> Comment:
        """Make the one reply with this marker's key and part say `text`. Raise Gone if the thread was deleted."""
        body = f"{marker}\n{text}"
        if known_id is not None and (edited := await self._edit(known_id, body)):
            return edited

        async def create() -> Comment:
            path = f"{self.repo_path}/pulls/{number}/comments/{self.first}/replies"
            response = await self.http.once("POST", path, {"body": body}, accept=(404,))
            if response.status == 404:
                raise Gone("The review comment was deleted.")
            return comment_from(response.json())

        return await self.http.find_or_create(lambda: self._rewrite(number, marker, body), create)

    async def _rewrite(self, number: int, marker: RunMarker, body: str) -> Comment | None:
        path, bots = f"{self.repo_path}/pulls/{number}/comments", await self.bots()
        if self.since:
            listed = await self.http.pages(path, since=self.since)
        else:
            listed = await self.http.pages(path, lambda last: True, sort="created", direction="desc")
        for comment in map(comment_from, listed):
            found = RunMarker.believed(comment, bots)
            if found and (found.key, found.part) == (marker.key, marker.part):
                return comment if comment.body == body else await self._edit(comment.id, body)
        return None

    async def _edit(self, comment_id: int, body: str) -> Comment | None:
        path = f"{self.repo_path}/pulls/comments/{comment_id}"
        response = await self.http.request("PATCH", path, {"body": body}, accept=(404,))
        return comment_from(response.json()) if response.status == 200 else None


def _lines(data: Any) -> CommentedLines:
    """Return the lines as they were when the comment was made, as its piece of the diff is never brought up to date."""
    last = None if data.get("subject_type") == "file" else data.get("original_line") or data.get("line")
    return CommentedLines(
        path=data["path"],
        first_line=last and (data.get("original_start_line") or last),
        last_line=last,
        is_old_side=data.get("side") == "LEFT",
        commit=data["original_commit_id"],
        diff=data.get("diff_hunk") or "",
    )
