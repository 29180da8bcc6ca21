"""A pull request's changed files, whole and on both sides, in few requests."""

import asyncio
import base64
import hashlib
import re
import tarfile
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any
from urllib.parse import quote

from bot.domain import Change, Pull, Value
from bot.errors import GitHubError
from bot.services.github.http import Http
from bot.services.repository import MAX_ARCHIVE_BYTES
from bot.text import changes

MAX_TEXT_BYTES = 60_000_000
_COMPARED_FILES = 300  # the most that a comparison lists
_FILES_BEFORE_ARCHIVE = 30
_MEDIA = re.compile(r"(?i)\.(png|jpe?g|gif|webp|avif|ico|pdf|woff2?|ttf|otf|mp[34]|webm|wav|zip|gz|jar)$")


class Entry(Value):
    path: str
    old_path: str
    status: str
    blob: str | None
    patch: str | None
    """GitHub gives none for a binary file, a very large change or a pure rename."""


class Comparison(Value):
    fork: str
    """The commit at which the head left the base."""
    head: str
    entries: tuple[Entry, ...]
    messages: tuple[str, ...]
    is_whole: bool


class Diffs:
    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._path = repo_path

    async def compare(self, pull: Pull, head: str) -> Comparison:
        """By commit where that is enough, as the pull request's own list can lag behind a push."""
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
        """Nothing, unless the commit is part of the branch."""
        found = await self._http.request("GET", f"{self._path}/compare/{quote(branch)}...{commit}", accept=(404,))
        if found.status == 404 or found.json()["ahead_by"]:
            return ()
        return tuple(map(_entry, await self._http.pages(f"{self._path}/commits/{commit}", under="files")))

    async def changes(self, comparison: Comparison) -> list[Change]:
        wanted = {e.path: e.blob for e in comparison.entries if e.status != "removed" and not _is_media(e)}
        fetched = sum(e.path in wanted and not (e.status == "added" and e.patch) for e in comparison.entries)
        known = await self._from_archive(comparison.head, wanted) if fetched > _FILES_BEFORE_ARCHIVE else {}
        renamed = {e.old_path: e.blob for e in comparison.entries if e.status == "renamed" and e.path in wanted}
        moved = await self._from_archive(comparison.fork, renamed) if len(renamed) > _FILES_BEFORE_ARCHIVE else {}
        found, size = [], 0
        for entry in comparison.entries:
            if _is_media(entry) or size > MAX_TEXT_BYTES:
                unread = "binary" if _is_media(entry) else "too large"
                found.append(Change(path=entry.path, old_path=entry.old_path, unread=unread))
                continue
            after = known.pop(entry.path) if entry.path in known else await self._after(entry, comparison.head)
            before = after if entry.old_path in moved else await self._before(entry, after, comparison.fork)
            found.append(changes.changed(entry.old_path, entry.path, before, after))
            size += len(found[-1].before or "") + len(found[-1].after or "")
        return found

    async def _after(self, entry: Entry, head: str) -> bytes | None:
        if entry.status == "removed":
            return None
        whole = changes.added(entry.patch or "")
        return whole if _blob_id(whole) == entry.blob else await self._file(entry.path, head)

    async def _before(self, entry: Entry, after: bytes | None, fork: str) -> bytes | None:
        if entry.status in ("added", "copied"):
            return None
        rebuilt = changes.unpatched(after or b"", entry.patch) if entry.patch else None
        return await self._file(entry.old_path, fork) if rebuilt is None else rebuilt

    async def _file(self, path: str, commit: str) -> bytes:
        """A submodule or a dangling link is empty. A file past the limit is only as long as shows that."""
        data = (await self._http.request("GET", f"{self._path}/contents/{quote(path)}", query={"ref": commit})).json()
        if isinstance(data, dict) and data.get("size", 0) > changes.MAX_FILE_BYTES:
            return b" " * (changes.MAX_FILE_BYTES + 1)
        return base64.b64decode(data.get("content", "")) if isinstance(data, dict) else b""

    async def _from_archive(self, commit: str, wanted: Mapping[str, str | None]) -> dict[str, bytes]:
        with tempfile.TemporaryFile() as archive, suppress(GitHubError, tarfile.TarError):
            await self._http.download(f"{self._path}/tarball/{commit}", archive, MAX_ARCHIVE_BYTES)
            archive.seek(0)
            return await asyncio.to_thread(_extracted, archive, wanted)
        return {}


def _extracted(archive: IO[bytes], wanted: Mapping[str, str | None]) -> dict[str, bytes]:
    """`.gitattributes` can leave a file out of an archive or rewrite it, so each must match its id."""
    files, size = {}, 0
    with tarfile.open(fileobj=archive, mode="r|*") as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            fits = member.size <= changes.MAX_FILE_BYTES and size < MAX_TEXT_BYTES
            file = tar.extractfile(member) if path in wanted and member.isfile() and fits else None
            if file and _blob_id(data := file.read()) == wanted[path]:
                files[path], size = data, size + len(data)
    return files


def _entry(data: Any) -> Entry:
    return Entry(
        path=data["filename"],
        old_path=data.get("previous_filename") or data["filename"],
        status=data["status"],
        blob=data["sha"],
        patch=data.get("patch"),
    )


def _is_media(entry: Entry) -> bool:
    return not entry.patch and all(_MEDIA.search(path) for path in (entry.path, entry.old_path))


def _blobs(entries: tuple[Entry, ...]) -> set[tuple[str, str | None]]:
    return {(entry.path, entry.blob) for entry in entries}


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
