"""Patterns for a line that anyone can write, whose search takes time in proportion to the line."""

import re


class LinePattern:
    """The alternation of a plain pattern and of `START.*END` for each pair.

    `re` would scan the rest of the line again from every START. If the first is followed by no END, none is.
    """

    def __init__(self, plain: str, *pairs: tuple[str, str]) -> None:
        self._plain = re.compile(plain)
        self._pairs = [(re.compile(start), re.compile(f"(?:{start}).*(?:{end})")) for start, end in pairs]

    def search(self, line: str) -> re.Match[str] | None:
        """Return the leftmost match, or None."""
        spans = (whole.match(line, first.start()) for start, whole in self._pairs if (first := start.search(line)))
        return min(filter(None, [self._plain.search(line), *spans]), key=re.Match.start, default=None)
