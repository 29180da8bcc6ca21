"""The diffs of GitHub's API, as `Repo.diffs` gave them. Their files come from git."""

from typing import Any
from urllib.parse import quote

from bot.domain import Change, Pull, Value
from bot.services.git.clones import Clones
from bot.services.git.reader import MAX_DIFF_BYTES, GitReader
from bot.services.git.remote import RemoteSource
from bot.services.github.commits import Commits
from bot.services.github.http import Http
from bot.settings import Settings

MAX_TEXT_BYTES = MAX_DIFF_BYTES

_COMPARED_FILES = 300  # the most that a comparison lists


class Entry(Value):
    """A changed file, as the API lists it."""

    path: str
    old_path: str
    status: str
    blob: str | None
    patch: str | None
    """GitHub gives none for a binary file, a very large change or a pure rename."""


class Comparison(Value):
    """A commit as seen from a base, with its changed files."""

    fork: str
    """The commit at which the head left the base."""
    head: str
    entries: tuple[Entry, ...]
    messages: tuple[str, ...]
    is_whole: bool


class Diffs:
    """The diffs of one repository."""

    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._path = repo_path

    async def compare(self, pull: Pull, head: str) -> Comparison:
        """Return the files by commit where that is enough, as a pull request's own list can lag behind a push."""
        data = (await self._http.request("GET", f"{self._path}/compare/{quote(pull.base)}...{head}")).json()
        entries, is_whole = tuple(map(_entry, data.get("files", []))), True
        if len(entries) >= _COMPARED_FILES:
            compared, entries = entries, await self.of_pull(pull.number)
            is_whole = head == pull.head and len(entries) >= pull.changed_files and _blobs(compared) <= _blobs(entries)
        messages = tuple(commit["commit"]["message"] for commit in data["commits"])
        fork = data["merge_base_commit"]["sha"]
        return Comparison(fork=fork, head=head, entries=entries, messages=messages, is_whole=is_whole)

    async def of_pull(self, number: int) -> tuple[Entry, ...]:
        return tuple(map(_entry, await self._http.pages(f"{self._path}/pulls/{number}/files")))

    async def of_commit(self, commit: str, branch: str) -> tuple[Entry, ...]:
        """Return nothing, unless the commit is part of the branch."""
        if await Commits(self._http, self._path).find_in(branch, commit) is None:
            return ()
        return tuple(map(_entry, await self._http.pages(f"{self._path}/commits/{commit}", under="files")))

    async def changes(self, comparison: Comparison) -> list[Change]:
        """Return both sides of each changed file."""

        async def clone_url() -> str:
            return str((await self._http.request("GET", self._path)).json()["clone_url"])

        clones = Clones(Settings.model_construct())
        source = RemoteSource(clones, "0/any/any", clone_url, self._http._credentials, self._http._retry)
        return await GitReader(source).changes(comparison.fork, comparison.head)


def _entry(data: Any) -> Entry:
    return Entry(
        path=data["filename"],
        old_path=data.get("previous_filename") or data["filename"],
        status=data["status"],
        blob=data["sha"],
        patch=data.get("patch"),
    )


def _blobs(entries: tuple[Entry, ...]) -> set[tuple[str, str | None]]:
    return {(entry.path, entry.blob) for entry in entries}
