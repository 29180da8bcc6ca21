"""Work on the patches of GitHub's API, which are hunks without a header."""

import re
from collections.abc import Iterator
from itertools import pairwise

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")


def unpatched(after: bytes, patch: str) -> bytes | None:
    """Return the file before a patch, or None if the patch does not lead to `after`."""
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
        if line[0] != "+":
            before.append(text)
        if line[0] != "-":
            place += 1
    return b"".join([*before, *lines[place:]])


def added(patch: str) -> bytes:
    return "".join(line[1:] for line in _lines(patch) if line[0] == "+").encode()


def numbered(patch: str) -> str:
    """Return each line after its number in the new file."""
    lines, number = [], 0
    for line in _lines(patch):
        hunk = _HUNK.match(line)
        lines.append("…" if hunk else f"{number} {line[0]} {line[1:].rstrip()}")
        number = int(hunk[1]) if hunk else number + (line[0] != "-")
    return "\n".join(lines[1:])


def edits(patch: str) -> tuple[list[str], list[str]]:
    """Return the lines that a patch removes, and those that it adds, whatever their order and place."""
    removed, new = (sorted(line[1:] for line in _lines(patch) if line[0] == sign) for sign in "-+")
    return removed, new


def _lines(patch: str) -> Iterator[str]:
    """Yield each with its line end, unless the patch says that it has none."""

    for line, following in pairwise([*patch.split("\n"), ""]):
        if line and not line.startswith("\\"):
            yield line if following.startswith("\\") else line + "\n"
