"""Has git find the lines that differ between the two sides of changed files."""

import asyncio
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bot.domain import Change, Hunk
from bot.services.git.process import Git

_HEADER = re.compile(rb"(?m)^(?:diff --git a/before/(\d+) |@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)")
_OPTIONS = ("--no-index", "--text", "--unified=0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv")


async def with_hunks(changes: Sequence[Change]) -> list[Change]:
    """Return the changes with their hunks, from one run of git.

    It compares the texts and not the blobs, as a text has lost its BOM and its CRs, and may be in no commit.
    """
    edited = {
        place: change
        for place, change in enumerate(changes)
        if change.before and change.after and change.before != change.after
    }
    if not edited:
        return list(changes)
    with tempfile.TemporaryDirectory() as name:
        await asyncio.to_thread(_write_sides, Path(name), edited)
        patch = await Git.isolated(Path(name)).run("diff", *_OPTIONS, "before", "after", accept=(1,))
    hunks = await asyncio.to_thread(_parse, patch)
    return [change.but(hunks=tuple(hunks[place])) if place in hunks else change for place, change in enumerate(changes)]


def _write_sides(folder: Path, changes: dict[int, Change]) -> None:
    for side in ("before", "after"):
        (folder / side).mkdir()
        for place, change in changes.items():
            # With one more line break, git's lines are those of `text.split("\n")`.
            (folder / side / str(place)).write_bytes(f"{getattr(change, side)}\n".encode())


def _parse(patch: bytes) -> dict[int, list[Hunk]]:
    hunks: dict[int, list[Hunk]] = {}
    current: list[Hunk] = []
    for place, old_line, old_count, line, count in _HEADER.findall(patch):
        if place:
            current = hunks[int(place)] = []
        else:
            current.append(Hunk(*_span(old_line, old_count), *_span(line, count)))
    return hunks


def _span(line: bytes, count: bytes) -> tuple[int, int]:
    """Return a hunk's side as a slice. An empty side is named by the line before it."""
    length = int(count or 1)
    start = int(line) - 1 if length else int(line)
    return start, start + length
