"""The one reader of repositories: files, diffs and history, each at a commit."""

import asyncio
import posixpath
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence, Set
from contextlib import asynccontextmanager
from itertools import accumulate
from pathlib import Path
from typing import Literal

from bot.analysis import diffs
from bot.domain import LINK, Change, Value
from bot.errors import TooLarge
from bot.services.git import objects
from bot.services.git.hunks import with_hunks
from bot.services.git.objects import SUBMODULE, DiffEntry, TreeEntry
from bot.services.git.process import Git
from bot.services.git.sources import SMALL_FILE_BYTES, ObjectSource

_MEDIA_SUFFIXES = "png jpg jpeg gif webp avif ico pdf woff woff2 ttf otf mp3 mp4 webm wav zip gz jar"

MAX_DIFF_FILES = 10_000
MAX_DIFF_BYTES = 60_000_000
"""The most text of one diff that is read. The files past it are reported as too large."""

MEDIA = tuple(f".{suffix}" for suffix in _MEDIA_SUFFIXES.split())

_WITHOUT_MEDIA = [f":(exclude,icase)*{suffix}" for suffix in MEDIA]
_FILES_AT_ONCE = 50
_MOST_LINKS = 4
_MOST_PATHSPECS = 200


class LogEntry(Value):
    """A commit, as history has it."""

    id: str
    parents: tuple[str, ...]
    author: str
    at: str
    message: str


class GitReader:
    """Reads a clone or a checkout, and has fetched only what each answer needs. It checks nothing out."""

    def __init__(self, source: ObjectSource) -> None:
        self.source = source

    async def files(self, commit: str, under: Collection[str] = ()) -> dict[str, TreeEntry]:
        """Return every path of a commit, or only those that are, or lie under, one of these."""
        wanted = {path for path in under if _is_plain(path)}
        if under and not wanted:
            return {}
        # Git cannot find a path by the name that we show, if that has lost bytes which are not UTF-8.
        git_filters = len(wanted) <= _MOST_PATHSPECS and "\ufffd" not in "".join(wanted)
        async with self.source.open(commit) as git:
            literal = git.with_variables(GIT_LITERAL_PATHSPECS="1")
            listed = await literal.run(
                "ls-tree", "-r", "-z", "--full-tree", commit, "--", *(wanted if git_filters else ())
            )
        entries = await asyncio.to_thread(objects.parse_tree, listed)
        return entries if git_filters else await asyncio.to_thread(_only, wanted, entries)

    async def small_files(self, commit: str) -> Mapping[str, int]:
        """Return the size of every plain file under 1 MB. It downloads them all, as a search needs them."""

        async def measure() -> dict[str, int]:
            files = await self.files(commit)
            sizes = await objects.sizes(git, (entry.id for entry in files.values()))
            plain = (
                (path, sizes.get(entry.id)) for path, entry in files.items() if entry.mode not in (LINK, SUBMODULE)
            )
            return {path: size for path, size in plain if size is not None and size < SMALL_FILE_BYTES}

        async with self.source.open(commit, with_small_files=True) as git:
            return await self.source.shared.listing(commit, measure)

    async def read(self, commit: str, path: str, most: int = diffs.MAX_FILE_BYTES) -> bytes | None:
        """Return a file's bytes, or None if there is no such file. See `read_all`."""
        return (await self.read_all(commit, [path], most)).get(path)

    async def read_all(self, commit: str, paths: Collection[str], most: int = diffs.MAX_FILE_BYTES) -> dict[str, bytes]:
        """Return the bytes of those of these files that exist. Those that a clone lacks are fetched together.

        A link is followed within the commit. A file longer than `most` is not read, and stands as `most + 1` spaces.
        """
        leads_to, found = {path: path for path in paths}, dict[str, bytes]()
        for _ in range(_MOST_LINKS):
            if not leads_to:
                break
            listed = await self.files(commit, leads_to.values())
            entries = {path: listed[real] for path, real in leads_to.items() if real in listed}
            blobs = await self.blobs([entry.id for entry in entries.values() if entry.mode != SUBMODULE], most, commit)
            found |= {path: blobs[entry.id] for path, entry in entries.items() if entry.mode not in (LINK, SUBMODULE)}
            leads_to = {
                path: posixpath.normpath(
                    posixpath.join(posixpath.dirname(leads_to[path]), objects.shown(blobs[entry.id]))
                )
                for path, entry in entries.items()
                if entry.mode == LINK
            }
        return found

    async def changes(self, before: str, after: str) -> list[Change]:
        """Return the files that differ between two commits, with both their texts and their hunks.

        An image, a font or the like is known by its name, and is not downloaded.
        """
        async with self.source.open(before, after) as git:
            entries = await objects.diff_entries(git, before, after, find_renames=False)
            if len(entries) > MAX_DIFF_FILES:
                raise TooLarge(f"More than {MAX_DIFF_FILES:,} files changed.")
            media = [_unread(entry, "binary") for entry in entries if _is_media(entry)]
            entries = [entry for entry in entries if not _is_media(entry)]
            sizes = await self.source.fetch_blobs([blob for entry in entries for blob in entry.blobs])
            if any(entry.before is None for entry in entries) and any(entry.after is None for entry in entries):
                entries = await objects.diff_entries(git, before, after, *_WITHOUT_MEDIA, find_renames=True)
            changes = await _read_changes(git, entries, sizes)
        return await with_hunks(sorted([*changes, *media], key=lambda change: change.path))

    async def history(self, commit: str, path: str = "", depth: int = 100) -> list[LogEntry]:
        """Return the commits among the last `depth` first parents that changed a path, or all of them, newest first."""
        if path and not _is_plain(path):
            return []
        async with self.source.open(commit) as git:
            await self.source.deepen(commit, depth + 1)  # the oldest is compared with its parent
            recent = (await git.run("rev-list", "--first-parent", f"--max-count={depth + 1}", commit)).decode().split()
            span = f"{recent[depth]}..{commit}" if len(recent) > depth else commit
            options = ("--first-parent", "--no-commit-header", "--encoding=UTF-8", "--format=%H%n%P%n%an%n%aI%n%B%x00")
            literal = git.with_variables(GIT_LITERAL_PATHSPECS="1")
            output = await literal.run("rev-list", *options, span, "--", *filter(None, [path]))
        rows = (record.lstrip("\n").split("\n", 4) for record in output.decode(errors="replace").split("\0")[:-1])
        return [
            LogEntry(id=id_, parents=tuple(parents.split()), author=author, at=at, message=message.strip())
            for id_, parents, author, at, message in rows
        ]

    @asynccontextmanager
    async def lending(self, commit: str, other: str) -> AsyncIterator[Path]:
        """Return a folder of objects with every file of both commits, for another repository to borrow meanwhile."""
        async with self.source.open(commit, with_small_files=True) as git, self.source.open(other):
            entries = [entry for listed in {commit, other} for entry in (await self.files(listed)).values()]
            await self.source.fetch_blobs([entry.id for entry in entries if entry.mode != SUBMODULE])
            yield git.folder / await git.line("rev-parse", "--git-path", "objects")

    async def blobs(self, ids: Iterable[str], most: int, *commits: str) -> dict[str, bytes]:
        """Return these blobs of these commits, by id. One longer than `most` stands as `most + 1` spaces."""
        async with self.source.open(*commits) as git:
            sizes = await self.source.fetch_blobs(list(ids))
            fitting = await objects.contents(git, {id_: size for id_, size in sizes.items() if size <= most})
        too_long = b" " * (most + 1) if len(fitting) < len(sizes) else b""
        return {id_: fitting.get(id_, too_long) for id_ in sizes}


def side_of(entry: TreeEntry | None, blobs: Mapping[str, bytes]) -> bytes | None:
    """Return the bytes of one side of a changed path. A submodule reads as it does in git's own diff."""
    if entry is None:
        return None
    if entry.mode == SUBMODULE:
        return f"Subproject commit {entry.id}\n".encode()
    return blobs[entry.id]


def change_of(entry: DiffEntry, before: bytes | None, after: bytes | None) -> Change:
    """Return the change of a path whose two sides have these bytes."""
    change = diffs.changed(objects.shown(entry.old_path), objects.shown(entry.path), before, after)
    return change.but(is_submodule=entry.is_submodule)


def _is_plain(path: str) -> bool:
    """Return whether a tree can have this path, as git fails on one that leads outside."""
    return "\0" not in path and not {"", ".", ".."} & set(path.split("/"))


def _only(wanted: Set[str], entries: Mapping[str, TreeEntry]) -> dict[str, TreeEntry]:
    def with_folders(path: str) -> Iterable[str]:
        return accumulate(path.split("/"), lambda folder, name: f"{folder}/{name}")

    return {path: entry for path, entry in entries.items() if not wanted.isdisjoint(with_folders(path))}


def _is_media(entry: DiffEntry) -> bool:
    return objects.shown(entry.path).lower().endswith(MEDIA)


def _unread(entry: DiffEntry, why: Literal["binary", "too large"]) -> Change:
    return Change(path=objects.shown(entry.path), old_path=objects.shown(entry.old_path), unread=why)


async def _read_changes(git: Git, entries: Sequence[DiffEntry], sizes: Mapping[str, int]) -> list[Change]:
    """Return the entries with their texts. They are read in batches, as only text counts towards the limit."""
    changes: list[Change] = []
    room = MAX_DIFF_BYTES
    for start in range(0, len(entries), _FILES_AT_ONCE):
        batch = entries[start : start + _FILES_AT_ONCE]
        wanted = {blob: sizes[blob] for entry in batch for blob in entry.blobs if sizes[blob] <= diffs.MAX_FILE_BYTES}
        blobs = await objects.contents(git, wanted) if room > 0 else {}
        changes += await asyncio.to_thread(_changes, batch, blobs)
        room -= sum(len(change.before or "") + len(change.after or "") for change in changes[start:])
    return changes


def _changes(entries: Sequence[DiffEntry], blobs: Mapping[str, bytes]) -> list[Change]:
    return [
        change_of(entry, side_of(entry.before, blobs), side_of(entry.after, blobs))
        if all(blob in blobs for blob in entry.blobs)
        else _unread(entry, "too large")
        for entry in entries
    ]
