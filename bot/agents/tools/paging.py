"""Cuts a long result into pages, each of which says that there is more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, Field

from bot.text.context import estimate_tokens

_MOST_TOKENS = 10_000
_LONGEST_LINE = 2_000
_NOTICE_CHARACTERS = 40  # a cut must save more than its notice takes


class Paged(BaseModel):
    page: int = Field(default=1, ge=1, le=1_000, description="The page of a long result.")


@dataclass(frozen=True)
class Pager:
    """The size of a page, in tokens."""

    tokens: int

    @classmethod
    def for_window(cls, window: int) -> Self:
        """Return pages that suit a model with this context window."""
        return cls(min(_MOST_TOKENS, window // 12))

    def page(self, lines: Sequence[str], number: int) -> str:
        """Return one page of these lines, and say how to get the next."""
        pages = self.split(lines)
        if number > len(pages):
            return f"There is no page {number}. The last is {len(pages)}."
        text = "\n".join(pages[number - 1])
        if number < len(pages):
            return f"{text}\n[Page {number} of {len(pages)}. For more, ask again with page={number + 1}.]"
        return f"{text}\n[Page {number} of {number}.]" if number > 1 else text

    def split(self, lines: Iterable[str]) -> list[list[str]]:
        """Return the lines in pages, of which there is at least one. A very long line is cut, and says so."""
        pages: list[list[str]] = [[]]
        room = self.tokens
        for line in map(shortened, lines):
            if pages[-1] and estimate_tokens(line) > room:
                pages.append([])
                room = self.tokens
            pages[-1].append(line)
            room -= estimate_tokens(line)
        return pages


def shortened(line: str, most: int = _LONGEST_LINE) -> str:
    """Return a line without trailing space and, if it is long, only its start."""
    line = line.rstrip()
    return line if len(line) <= most + _NOTICE_CHARACTERS else f"{line[:most]} [{len(line) - most:,} more characters]"
