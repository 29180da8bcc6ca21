"""What an earlier commit changed, and which commit last changed each line. Both follow first parents only."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bot.analysis import diffs
from bot.domain import Change
from bot.services.git import objects
from bot.services.git.hunks import with_hunks
from bot.services.git.objects import DiffEntry
from bot.services.git.reader import GitReader, LogEntry, change_of, side_of

DEPTH = 2_000
"""How many commits back history is read."""

_MOST_FILES_SHOWN = 50
_MOST_VERSIONS = 300
_BLAMED = re.compile(r"(?m)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$")


class Blamed(NamedTuple):
    """Neighbouring lines that one commit changed last."""

    first_line: int
    last_line: int
    commit: LogEntry
    is_oldest: bool
    """Whether the commit is the oldest that was looked at, so that the lines may be older."""


class GitHistory:
    """The history of one commit. No other commit is opened, as a clone would fetch that without its parents."""

    def __init__(self, reader: GitReader, head: str) -> None:
        self._reader = reader
        self._head = head

    async def log(self, path: str = "") -> list[LogEntry]:
        """Return the commits that changed a file or folder, or all of them, newest first."""
        return await self._reader.history(self._head, path, DEPTH)

    async def is_whole(self) -> bool:
        """Return whether `log` reaches the first commit."""
        oldest = (await self.log())[-1]
        async with self._reader.source.open(self._head) as git:
            # A shallow repository hides the parents of its oldest commits, except from this.
            headers = (await git.run("cat-file", "commit", oldest.id)).partition(b"\n\n")[0]
        return b"\nparent " not in headers

    async def moved_from(self, commit: LogEntry, path: str) -> str | None:
        """Return the path that a commit seems to have moved a file from: one that it deleted, of that text or name."""
        entries = await self._entries([commit])
        added = next((one for one in entries if one.before is None and objects.shown(one.path) == path), None)
        if added is None:
            return None
        deleted = {objects.shown(one.path): one.blobs for one in entries if one.after is None}
        name = path.rpartition("/")[2]
        same_text = [old for old, blobs in deleted.items() if blobs == added.blobs]
        same_name = [old for old in same_text or deleted if old.rpartition("/")[2] == name]
        likely = same_name or same_text
        return likely[0] if len(likely) == 1 else None

    async def changes(self, commit: LogEntry, wanted: Callable[[DiffEntry], bool]) -> tuple[list[Change], list[str]]:
        """Return the first of the wanted files that a commit changed, and the paths of all the others."""
        entries = await self._entries([commit])
        shown = [entry for entry in entries if wanted(entry)][:_MOST_FILES_SHOWN]
        ids = [blob for entry in shown for blob in entry.blobs]
        blobs = await self._reader.blobs(ids, diffs.MAX_FILE_BYTES, self._head)
        changes = [change_of(entry, side_of(entry.before, blobs), side_of(entry.after, blobs)) for entry in shown]
        return await with_hunks(changes), [objects.shown(entry.path) for entry in entries if entry not in shown]

    async def blame(self, path: str, first: int, last: int) -> list[Blamed]:
        """Return who last changed these lines of a file, back to where it got this path."""
        log = (await self.log(path))[:_MOST_VERSIONS]
        entries = [entry for entry in await self._entries(log, path) if objects.shown(entry.path) == path]
        # Git would follow a move to another path, whose versions are not here and which may be a secret's.
        added = next((place for place, entry in enumerate(entries) if entry.before is None), len(entries) - 1)
        log, entries = log[: added + 1], entries[: added + 1]
        if not log:
            return []
        if len(log) == 1:  # it wrote every line. If it is the head, git would take the empty range for the working tree
            return [Blamed(first, last, log[0], True)]
        async with self._reader.source.open(self._head) as git:
            await self._reader.source.fetch_blobs([blob for entry in entries for blob in entry.blobs])
            options = ("--first-parent", "--incremental", "--no-textconv", "--no-ignore-revs-file")
            output = await git.run("blame", *options, f"-L{first},{last}", f"{log[-1].id}..{self._head}", "--", path)
        commits = {commit.id: commit for commit in log}
        found = [
            Blamed(
                int(start),
                int(start) + int(count) - 1,
                commits.get(id_, log[-1]),
                id_ not in commits or id_ == log[-1].id,
            )
            for id_, start, count in _BLAMED.findall(output.decode(errors="replace"))
        ]
        return sorted(found, key=lambda lines: lines.first_line)

    async def _entries(self, commits: list[LogEntry], *paths: str) -> list[DiffEntry]:
        """Return how each commit differs from its first parent, in the commits' order. It reads no blob."""
        pairs = objects.as_lines(" ".join([commit.id, *commit.parents[:1]]) for commit in commits)
        options = ("--stdin", "--root", "--no-commit-id", "-r", "-z", "--no-renames", "--ignore-submodules=none")
        async with self._reader.source.open(self._head) as git:
            literal = git.with_variables(GIT_LITERAL_PATHSPECS="1")
            return list(objects.parse_diff(await literal.run("diff-tree", *options, "--", *paths, given=pairs)))
