"""A changed file's two texts, and its diff as lines."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bot.domain import Change, Hunk

MAX_FILE_BYTES = 1_000_000


class DiffLine(NamedTuple):
    """A line of a diff. A removed one has the number of the new file's line that follows it."""

    number: int
    sign: Literal[" ", "-", "+"]
    text: str


def changed(old: str, new: str, before: bytes | None, after: bytes | None) -> Change:
    """Return the change between two versions of a file, as text without a BOM or CRs, or as unread."""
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


def hunks_of(change: Change) -> Sequence[Hunk]:
    """Return the hunks that git found or, for a change that it was not asked about, one that spans all differences."""
    if change.hunks is not None:
        return change.hunks
    before, after = sides(change)
    head = _common_start(before, after)
    tail = _common_start(before[head:][::-1], after[head:][::-1])
    return [] if before == after else [Hunk(head, len(before) - tail, head, len(after) - tail)]


def sides(change: Change) -> tuple[list[str], list[str]]:
    """Return the lines before and after, which hunks count in. A file that is empty or absent has none."""
    before, after = (text.split("\n") if text else [] for text in (change.before, change.after))
    return before, after


def blocks(change: Change, context: int) -> Iterator[list[DiffLine]]:
    """Yield the diff in blocks of neighbouring hunks, with this many unchanged lines around each."""
    before, after = sides(change)

    def kept(start: int, end: int) -> list[DiffLine]:
        return [DiffLine(number, " ", text) for number, text in enumerate(after[start:end], start + 1)]

    block: list[DiffLine] = []
    end = 0
    for hunk in hunks_of(change):
        if block and hunk.start - end > 2 * context:
            yield block + kept(end, end + context)
            block = []
        block += kept(end if block else max(0, hunk.start - context), hunk.start)
        block += [DiffLine(hunk.start + 1, "-", text) for text in before[hunk.old_start : hunk.old_end]]
        block += [line._replace(sign="+") for line in kept(hunk.start, hunk.end)]
        end = hunk.end
    if block:
        yield block + kept(end, end + context)


def with_line_numbers(change: Change) -> str:
    """Return the diff for a model, with three lines of context, and each line after its number in the new file."""
    # What follows a file's last line break is no line.
    if not change.after:
        change = change.but(before=(change.before or "").removesuffix("\n"))
    end = len(sides(change)[1])
    shown = (
        [f"{number} {sign} {text.rstrip()}" for number, sign, text in block if text or number != end or sign == "-"]
        for block in blocks(change, 3)
    )
    return "\n…\n".join(map("\n".join, shown))


def edited_lines(change: Change) -> tuple[list[str], list[str]]:
    """Return the lines that a change removes, and those that it adds, whatever their order and place."""
    lines = [line for block in blocks(change, 0) for line in block]
    removed, added = (sorted(line.text for line in lines if line.sign == sign) for sign in "-+")
    return removed, added


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
