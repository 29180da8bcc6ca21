"""Makes what a program printed fit to read: no terminal control, and no line cut in two."""

import re

_CONTROL = re.compile(
    r"\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # a link or a title
    r"|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # a colour, or a move of the cursor
    r"|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)
_GAP = re.compile(r"(?m)^\[(\d[\d,]{0,12}) lines? left out\]$")


def plain(text: str) -> str:
    """Return the text without colour codes or other control. A line that was drawn again is left in its last state."""
    text = _CONTROL.sub("", text)
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def head(text: str, characters: int) -> str:
    """Return as many whole lines from the start as fit. Only a first line that is too long by itself is cut."""
    if len(text) <= characters:
        return text
    return text[: characters + 1].rpartition("\n")[0].rstrip() or _marked(text[:characters], at_end=True)


def tail(text: str, characters: int) -> str:
    """Return as many whole lines from the end as fit. Only a last line that is too long by itself is cut."""
    if len(text) <= characters:
        return text
    lines = text[-characters - 1 :].partition("\n")[2]
    return lines if lines.strip() else _marked(text[len(text) - characters :], at_end=False)


def shortened(text: str, start: int = 3_000, end: int = 9_000) -> str:
    """Return the lines in a text's first `start` and last `end` characters, and say how many are left out between."""
    if len(text) <= start + end:
        return text
    first, last = head(text, start), tail(text, end)
    left_out = text.count("\n", len(first), len(text) - len(last)) - bool(first)
    left_out += sum(int(gap.replace(",", "")) - 1 for gap in _GAP.findall(text, len(first), len(text) - len(last)))
    gap = f"[{left_out:,} line{'' if left_out == 1 else 's'} left out]" if left_out > 0 else ""
    return "\n".join(filter(None, (first, gap, last)))


def _marked(part: str, *, at_end: bool) -> str:
    if not part:
        return ""
    return f"{part[:-1]}…" if at_end else f"…{part[1:]}"
