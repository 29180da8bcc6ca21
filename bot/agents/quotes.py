"""Finds a model's quote in a file: as it is, or piece by piece where the model left something out."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

_SHORTEST_QUOTE = 8
_MOST_PLACES = 50
_LINES_IN_BRACKETS = 60
_TOKEN = re.compile(r"\d[\w.]*\w|\w+|[^\s\0]", re.ASCII)
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?::| [-+ ]| ?\||\t) ?")
_DOTS = r"(?:\.{3,9}|…{1,3}|⋮)"
_ELISION = re.compile(
    rf"""
      (?:/\*|<!--)[ ]?{_DOTS}[^\n]{{0,80}}?(?:\*/|-->)    # /* ... */
    | (?<!\S)(?:\#|//|--|;)[ ]?[\[(]?{_DOTS}.*            # a comment that starts with dots, to the end of its line
    | (?<!\S){_DOTS}[ ][\[(][\w ]{{1,40}}[\])](?:[ ]{_DOTS})?[ \r]?$  # ... (12 more lines)
    | \[[ ]?{_DOTS}[ ]?\]
    | (?<!\S)\({_DOTS}\)(?!\S)
    | {_DOTS}
    """,
    re.VERBOSE | re.MULTILINE,
)


def tokens(text: str) -> str:
    """Return the text as delimited tokens, for finding one piece of code in another.

    Only white space may differ between two texts that match, and `retries = 3` is not found in `retries = 30`.
    """
    found = _TOKEN.findall(text)
    return "\0" + "\0\0".join(found) + "\0" if found else ""


@dataclass(frozen=True)
class Span:
    """The first and the last line of one piece of a quote, counted from 1."""

    first: int
    last: int


class Haystack:
    """A file's lines, prepared for looking up quotes in which only white space may differ."""

    def __init__(self, lines: Sequence[str]) -> None:
        tokenised = [tokens(line) for line in lines]
        self._lines = set(tokenised)
        self._whole = "".join(tokenised)
        self._starts = [0, *accumulate(map(len, tokenised))]

    def find(self, quote: str, near: int) -> list[Span]:
        """Return the lines of each piece of the quote, as close to the line `near` as they occur, or else nothing.

        Real code can hold `...`, and can start with a number, so the quote is first tried as it is.
        """
        readings = (quote, _LINE_NUMBER.sub("", quote))
        offset = self._starts[min(max(near, 1), len(self._starts)) - 1]
        for pieces in [*([reading] for reading in readings), *map(_ELISION.split, reversed(readings))]:
            if spans := self._in_order(list(filter(None, map(tokens, pieces))), offset):
                return spans
        return []

    def as_checked(self, quote: str) -> str:
        """Return a quote that was found, without the unchecked words in its gaps, as in `# ... and so on`."""
        return quote if tokens(quote) in self._whole else _ELISION.sub("…", quote)

    def fault(self, quote: str) -> str:
        """Return why a quote was not found, as words that follow "because"."""
        pieces = _ELISION.split(_LINE_NUMBER.sub("", quote))
        for line in (line.strip() for piece in pieces for line in piece.split("\n")):
            if tokens(line) not in self._whole:
                return f"the file does not have this text: {line[:200]}"
        if not any(self._stands_alone(tokens(piece)) for piece in pieces):
            return "it is too short to identify any code, so quote a whole line"
        if any(tokens(piece) not in self._whole for piece in pieces):
            return "its lines do not follow each other in the file, and no `...` marks the gap"
        return "its pieces are in another order in the file, or one of them is too short to place"

    def _in_order(self, pieces: list[str], near: int) -> list[Span]:
        """Find the longest piece, and then each of the others as close to it as their order allows."""
        if not any(map(self._stands_alone, pieces)):
            return []
        anchor = pieces.index(max(pieces, key=len))
        places = (match.start() for match in re.finditer(re.escape(pieces[anchor]), self._whole))
        for place in heapq.nsmallest(_MOST_PLACES, places, key=lambda place: abs(place - near)):
            spans = self._around(pieces, anchor, place)
            if spans and all(self._is_placed(pieces, spans, index) for index in range(len(pieces))):
                return spans
        return []

    def _around(self, pieces: list[str], anchor: int, place: int) -> list[Span]:
        """Go back from the anchor to the first piece, and then forward, so that a `)` closes the bracket before it."""
        start = place
        for piece in reversed(pieces[:anchor]):
            if (start := self._whole.rfind(piece, 0, start)) < 0:
                return []
        spans = []
        for index, piece in enumerate(pieces):
            if (start := place if index == anchor else self._whole.find(piece, start)) < 0:
                return []
            spans.append(Span(self._line_at(start), self._line_at(start + len(piece) - 1)))
            start += len(piece)
        return spans

    def _is_placed(self, pieces: list[str], spans: list[Span], index: int) -> bool:
        """Return whether a piece was found where it belongs.

        A scrap such as `5` is found almost anywhere, so it must share a line with a neighbour, or a pair of brackets.
        """

        def are_close(first: int) -> bool:
            reach = _LINES_IN_BRACKETS if any(map(_cuts_brackets, pieces[first : first + 2])) else 0
            return 0 <= first < len(pieces) - 1 and spans[first + 1].first - spans[first].last <= reach

        return self._stands_alone(pieces[index]) or are_close(index - 1) or are_close(index)

    def _stands_alone(self, piece: str) -> bool:
        return bool(piece) and (len(piece.replace("\0", "")) >= _SHORTEST_QUOTE or piece in self._lines)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)


def _cuts_brackets(piece: str) -> bool:
    return sum(map(piece.count, "([{")) != sum(map(piece.count, ")]}"))
