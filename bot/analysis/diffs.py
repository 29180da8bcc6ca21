"""A changed file's two texts, and its diff as lines."""

from collections.abc import Iterator, Sequence
from itertools import count, repeat

from bot.domain import Change, Hunk

MAX_FILE_BYTES = 1_000_000


DiffLine = tuple[int, str, str]
"""A line's number in the new file, its sign and its text. A removed line has the number of the one that follows it."""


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

    block: list[DiffLine] = []

    def add(sign: str, start: int, end: int) -> None:
        block.extend(zip(count(start + 1), repeat(sign), after[start:end]))

    end = 0
    for hunk in hunks_of(change):
        if block and hunk.start - end > 2 * context:
            add(" ", end, end + context)
            yield block
            block = []
        add(" ", end if block else max(0, hunk.start - context), hunk.start)
        block.extend(zip(repeat(hunk.start + 1), repeat("-"), before[hunk.old_start : hunk.old_end]))
        add("+", hunk.start, hunk.end)
        end = hunk.end
    if block:
        add(" ", end, end + context)
        yield block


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
    removed, added = (sorted(text for _, sign, text in lines if sign == wanted) for wanted in "-+")
    return removed, added


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
