"""Pull requests and their reviews."""

from typing import Any
from urllib.parse import quote

from bot.domain import Pull, Value
from bot.services.durable.steps import step_named
from bot.services.github.http import Http
from bot.services.github.issues import author_of


class Approval(Value):
    """An approving review, with the commit that it approved."""

    by: str
    commit: str
    url: str


class ChangeRequest(Value):
    """A review that requests changes, with the commit that it is of."""

    id: int
    by: str
    commit: str
    at: str


class ChangedFile(Value):
    """A file that a pull request changes."""

    path: str
    status: str
    """GitHub's word for the change, such as `added` or `renamed`."""
    additions: int
    deletions: int


class Pulls:
    """The pull requests of one repository."""

    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._repo_path = repo_path
        self._path = f"{repo_path}/pulls"

    @step_named("get")
    async def get(self, number: int) -> Pull | None:
        response = await self._http.request("GET", f"{self._path}/{number}", accept=(404,))
        if response.status == 404:
            return None
        data = response.json()
        return Pull(
            number=data["number"],
            body=data.get("body") or "",
            author=author_of(data),
            url=data["html_url"],
            is_open=data["state"] == "open",
            is_draft=bool(data.get("draft")),
            is_fork=(data["head"].get("repo") or {}).get("full_name") != data["base"]["repo"]["full_name"],
            is_merged=bool(data.get("merged")),
            labels=tuple(label["name"].lower() for label in data["labels"]),
            head=data["head"]["sha"],
            base=data["base"]["ref"],
            base_commit=data["base"]["sha"],
            branch=data["head"]["ref"],
            changed_files=data["changed_files"],
            has_comments=bool(data["comments"]),
            created_at=data["created_at"],
            updated_at=data["updated_at"],
        )

    async def first_files(self, number: int) -> list[ChangedFile]:
        """Return the first hundred files that a pull request changes."""
        listed = await self._http.pages(f"{self._path}/{number}/files", lambda last: True)
        return [ChangedFile.model_validate(entry | {"path": entry["filename"]}) for entry in listed]

    @step_named("open_at")
    async def open_at(self, commit: str) -> list[int]:
        """Return the numbers of the open pull requests whose head is this commit.

        It lists them all, as the route that gives a commit's pull requests knows nothing of forks.
        """
        listed = await self._http.pages(self._path, state="open")
        return [pull["number"] for pull in listed if pull["head"]["sha"] == commit]

    @step_named("is_queued_at")
    async def is_queued_at(self, pull: Pull, commit: str) -> bool:
        """Return whether this commit is the merge queue's commit for the pull request.

        Anyone can give a branch of theirs a queue's name, but that is in a fork, or is a pull request's head.
        """
        prefix = quote(f"heads/gh-readonly-queue/{pull.base}/pr-{pull.number}-")
        refs = (await self._http.request("GET", f"{self._repo_path}/git/matching-refs/{prefix}")).json()
        return any(ref["object"]["sha"] == commit for ref in refs) and not await self.open_at(commit)

    async def review(self, number: int, review_id: int) -> dict[str, Any] | None:
        """Return a pull request's review as its event would have it, or None if there is no such review."""
        response = await self._http.request("GET", f"{self._path}/{number}/reviews/{review_id}", accept=(404,))
        return dict(response.json()) if response.status == 200 else None

    async def review_comment(self, number: int, comment_id: int) -> dict[str, Any] | None:
        """Return a comment on a pull request's lines as its event would have it, or None if it has no such comment."""
        response = await self._http.request("GET", f"{self._path}/comments/{comment_id}", accept=(404,))
        is_found = response.status == 200 and response.json()["pull_request_url"].endswith(f"/pulls/{number}")
        return dict(response.json()) if is_found else None

    @step_named("approvals")
    async def approvals(self, number: int) -> list[Approval]:
        """Return the approving reviews that their authors have not taken back, and that nobody has dismissed."""
        return [
            Approval(by=author_of(review), commit=review["commit_id"] or "", url=review["html_url"])
            for review in await self._standing(number, "APPROVED")
        ]

    @step_named("change_requests")
    async def change_requests(self, number: int) -> list[ChangeRequest]:
        """Return the requests for changes that have been neither taken back nor dismissed, newest first."""
        found = [
            ChangeRequest(id=r["id"], by=author_of(r), commit=r["commit_id"] or "", at=r.get("submitted_at") or "")
            for r in await self._standing(number, "CHANGES_REQUESTED")
        ]
        return sorted(found, key=lambda request: (request.at, request.id), reverse=True)

    async def _standing(self, number: int, state: str) -> list[Any]:
        """Return the reviews in this state that are their authors' last verdicts."""
        reviews = await self._http.pages(f"{self._path}/{number}/reviews")
        last = {author_of(review): review for review in reviews if review["state"] not in ("COMMENTED", "PENDING")}
        return [review for review in last.values() if review["state"] == state]
