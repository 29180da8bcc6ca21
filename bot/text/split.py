"""Cuts a long reply into parts that GitHub accepts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.text.budget import MAX_STEPS, Budget, TooComplex
from bot.text.markdown import BLOCKS, lines_of
from bot.text.safe import defuse_code_too, defuse_line

MAX_BYTES = 65_536
"""The size limit of one comment.

GitHub states its limits in characters and enforces some in bytes. Bytes are safe for both.
"""

_STEPS_A_CHARACTER = 4  # a reply is many texts, and may be far longer than a comment
_DEEPEST_FOLD = 10
_FOLD = "<details><summary>Continued</summary>\n\n"
_UNFOLD = "\n\n</details>"


@dataclass(frozen=True)
class _Line:
    text: str
    reopen: str
    """What a part that starts at this line must begin with."""
    close: str
    """What a part that ends before this line must end with."""
    is_code: bool
    starts_block: bool


def size(text: str) -> int:
    """Return the text's length in UTF-8 bytes."""
    return len(text.encode())


def split(text: str, limit: int = MAX_BYTES) -> list[str]:
    """Cut Markdown into parts of at most `limit` UTF-8 bytes.

    A fence, table or `<details>` that is cut goes on in the next part.
    """
    if size(text) <= limit:
        return [text]
    try:
        return _parts(list(_lines(text, limit // 8)), limit)
    except TooComplex:
        return _blind_parts(text, limit)


def _blind_parts(text: str, limit: int) -> list[str]:
    """Cut a text that cannot be parsed. Any cut may be inside code, so all that follows the first one is defused."""
    first = text.encode()[:limit].decode(errors="ignore").rpartition("\n")[0]
    rest = defuse_code_too(text[len(first) :].lstrip("\n"))
    parts = _parts([_Line(line, "", "", is_code=False, starts_block=False) for line in rest.split("\n")], limit)
    return [first, *parts] if first else parts


def _parts(whole_lines: list[_Line], limit: int) -> list[str]:
    lines = [piece for line in whole_lines for piece in _shorten(line, limit // 2)]
    parts = []
    start = 0
    while start < len(lines):
        end = _end_of_part(lines, start, limit)
        body = "\n".join(line.text for line in lines[start:end])
        parts.append(lines[start].reopen + body + (lines[end].close if end < len(lines) else ""))
        start = end
    return parts


def _end_of_part(lines: list[_Line], start: int, limit: int) -> int:
    """Return the index of the first line after the part that begins at `start`.

    The part ends as late as fits, and between two blocks if that fills at least half of it.
    """
    used = size(lines[start].reopen)
    between_blocks = None
    for index in range(start, len(lines)):
        if lines[index].starts_block and used > limit // 2:
            between_blocks = index
        used += size(lines[index].text) + 1
        close = lines[index + 1].close if index + 1 < len(lines) else ""
        if used + size(close) > limit and index > start:
            return between_blocks or index
    return len(lines)


def _lines(text: str, longest_opening: int) -> Iterator[_Line]:
    lines = text.split("\n")
    inside: dict[int, tuple[str, str]] = {}
    folds: dict[int, int] = {}
    starts = set()
    for token in BLOCKS.parse(text, {"budget": Budget(max(MAX_STEPS, _STEPS_A_CHARACTER * len(text)))}):
        span = lines_of(token)
        if token.level == 0 and span:
            starts.add(span.start)
        if token.type == "fence":
            ends = _fence_ends(lines[span.start], token.markup, token.info)
            if size(ends[1]) > longest_opening:
                raise TooComplex  # no part would have room for more than the fence
            inside |= dict.fromkeys(span[1:], ends)
        elif token.type == "table_open":
            header = "\n".join(lines[span.start : span.start + 2]) + "\n"
            inside |= dict.fromkeys(span[2:], (header if size(header) < longest_opening else "", ""))
        elif token.type == "html_block":
            folds[span.start] = token.content.count("<details") - token.content.count("</details>")
    depth = 0
    for number, line in enumerate(lines):
        reopen, close = inside.get(number, ("", ""))
        yield _Line(line, _FOLD * depth + reopen, close + _UNFOLD * depth, bool(close), number in starts)
        depth = min(max(0, depth + folds.get(number, 0)), _DEEPEST_FOLD)


def _fence_ends(first_line: str, markup: str, info: str) -> tuple[str, str]:
    """Return the lines that reopen and close a fence where it is cut.

    A fence inside a list is reopened inside empty items of the same depth, as its lines keep their indent.
    """
    prefix = re.sub("[^>]", " ", first_line[: first_line.index(markup)])
    containers = prefix if ">" in prefix else "- " * (len(prefix) // 2) + " " * (len(prefix) % 2)
    return f"{containers}{markup}{info[:40]}\n", f"\n{prefix}{markup}"


def _shorten(line: _Line, limit: int) -> Iterator[_Line]:
    if size(line.text) <= limit:
        yield line
        return
    # A cut can fall inside a code span, so each piece of prose is defused again; that adds at most 4 bytes a character.
    step = max(1, limit // (4 if line.is_code else 5))
    for start in range(0, len(line.text), step):
        piece = line.text[start : start + step]
        piece = piece if line.is_code else defuse_line(piece, spare_code=False)
        yield _Line(piece, line.reopen, line.close, line.is_code, False)
