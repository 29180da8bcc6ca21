"""The two sides of a changed file: from their bytes, or from one side and the patch."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bot.domain import Change

MAX_FILE_BYTES = 1_000_000

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")


def changed(old: str, new: str, before: bytes | None, after: bytes | None) -> Change:
    old, new = (path.encode(errors="surrogateescape").decode(errors="replace") for path in (old, new))
    sides = [side for side in (before, after) if side is not None]
    if any(b"\0" in side for side in sides):
        return Change(path=new, old_path=old, unread="binary")
    if any(len(side) > MAX_FILE_BYTES for side in sides):
        return Change(path=new, old_path=old, unread="too large")
    texts = [
        None if side is None else side.decode("utf-8-sig", "replace").replace("\r\n", "\n") for side in (before, after)
    ]
    return Change(path=new, old_path=old, before=texts[0], after=texts[1])


def unpatched(after: bytes, patch: str) -> bytes | None:
    """The file before a patch, which is hunks alone, as GitHub gives it. None if the patch does not lead to `after`."""
    lines = re.findall(rb"[^\n]*\n|[^\n]+", after)
    before: list[bytes] = []
    place = 0
    for line in _lines(patch):
        if hunk := _HUNK.match(line):
            start = int(hunk[1]) - (hunk[2] != "0")
            before += lines[place:start]
            place = start
            continue
        text = line[1:].encode()
        if line[0] != "-" and lines[place : place + 1] != [text]:
            return None
        before += [text] * (line[0] != "+")
        place += line[0] != "-"
    return b"".join([*before, *lines[place:]])


def added(patch: str) -> bytes:
    return "".join(line[1:] for line in _lines(patch) if line[0] == "+").encode()


def numbered(patch: str) -> str:
    """Each line after its number in the new file."""
    lines, number = [], 0
    for line in _lines(patch):
        hunk = _HUNK.match(line)
        lines.append("…" if hunk else f"{number} {line[0]} {line[1:].rstrip()}")
        number = int(hunk[1]) if hunk else number + (line[0] != "-")
    return "\n".join(lines[1:])


def edits(patch: str) -> tuple[list[str], list[str]]:
    """The lines that a patch removes, and those that it adds, whatever their order and place."""
    removed, new = (sorted(line[1:] for line in _lines(patch) if line[0] == sign) for sign in "-+")
    return removed, new


def _lines(patch: str) -> Iterator[str]:
    """Each with its line end, unless the patch says that it has none."""

    for line, following in pairwise([*patch.split("\n"), ""]):
        if line and not line.startswith("\\"):
            yield line + "\n" * (not following.startswith("\\"))
