"""Finds the slash commands that the author of a comment typed."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, pairwise

from markdown_it.token import Token

from bot.text import email_replies
from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, CODE_BLOCKS, check_backticks, code_spans, lines_of, tidy

_MOST_GUESSES = 100
_COMMAND = re.compile(r"^\s*/([a-z][\w-]*)(?:\s+|\s*[:,：，]\s*|[.!?]?$)", re.IGNORECASE)
_ADDRESSED = re.compile(r"^\s*@[\w\[\]-]+[:,]?\s+(?=/)")
_BACKTICKED = re.compile(r"`+ ?/([a-z][\w-]*)(?:\s[^`]*)?`+", re.IGNORECASE)
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|^ {0,3}<(pre|code|blockquote)[\s>].*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL | re.MULTILINE
)


@dataclass(frozen=True)
class Typed:
    """A slash command in a comment: its name, and the text after it."""

    name: str
    text: str


def find(body: str, names: Collection[str], *, one_line: bool = False) -> list[Typed]:
    """Return the known commands that start a line, each with the text up to the next one, or only `one_line`.

    Raise `TooComplex` if it cannot be told which of them are in code or in a quote.
    """
    lines = tidy(body).split("\n")
    possible = _starts(lines, names)
    if not possible:
        return []  # as for most comments, which are then never parsed
    try:
        _, visible = _own_words(lines)
    except TooComplex:
        if len(possible) > 1 or possible[0][0] > 0 or not lines[0].startswith("/"):
            raise
        visible = lines  # nothing can enclose the first line
    starts = _starts(visible, names)
    ends = [number for number, _ in starts[1:]] + [len(visible)]
    if one_line:
        ends = [number + 1 for number, _ in starts]
    return [
        Typed(name, "\n".join([_COMMAND.sub("", lines[number], count=1), *lines[number + 1 : end]]).strip())
        for (number, name), end in zip(starts, ends, strict=False)
    ]


def near_miss(body: str, names: Collection[str]) -> str | None:
    """Return the command that was probably meant by a comment in which `find` sees none, if there is one."""
    if (match := _BACKTICKED.fullmatch(tidy(body).strip())) and match[1].lower() in names:
        return match[1].lower()
    lines = tidy(body).split("\n")
    if not _meant(lines, names):
        return None
    try:
        without_code, visible = _own_words(lines)
    except TooComplex:
        return None
    if meant := _meant(visible, names):
        return meant
    # Without a blank line between them, Markdown counts a line below a quote as part of it.
    below_quotes = _starts([line for above, line in pairwise(without_code) if above.startswith(">")], names)
    return below_quotes[0][1] if below_quotes else None


def _starts(lines: list[str], names: Collection[str]) -> list[tuple[int, str]]:
    """Return the number of each line that starts with a known command, and that command."""
    matches = ((number, _COMMAND.match(line)) for number, line in enumerate(lines) if "/" in line)
    return [(number, match[1].lower()) for number, match in matches if match and match[1].lower() in names]


def _meant(lines: list[str], names: Collection[str]) -> str | None:
    """Return the first command that the start of one of these lines resembles."""
    matches = (_COMMAND.match(_ADDRESSED.sub("", line)) for line in lines if "/" in line)
    words = islice(dict.fromkeys(match[1] for match in matches if match), _MOST_GUESSES)
    return next((name for word in words for name in names if _resembles(word, name)), None)


def _resembles(typed: str, name: str) -> bool:
    typed = typed.lower()
    if typed.replace("-", "").replace("_", "") == name.replace("-", "") or typed == name.partition("-")[0]:
        return True
    # `/debates` may be another bot's command, and short names are a slip away from many words.
    if typed.startswith(name) or len(name) < 5 or abs(len(typed) - len(name)) > 1 or typed[:2] != name[:2]:
        return False
    return SequenceMatcher(a=typed, b=name).ratio() > 0.8


def _own_words(lines: list[str]) -> tuple[list[str], list[str]]:
    """Return the lines above any mail trailer, twice: with code and hidden text masked, and without quotes too."""
    check_backticks(text := "\n".join(lines))
    tokens = BLOCKS.parse(text)
    without_code = _without_code(lines, tokens)
    visible = list(without_code)
    for token in tokens:
        if token.type == "blockquote_open":
            for number in lines_of(token):
                visible[number] = ""
    first = next((number for number, line in enumerate(visible) if line.lstrip().startswith("/")), len(lines))
    end = email_replies.own_lines(without_code, first)
    return without_code[:end], visible[:end]


def _without_code(lines: list[str], tokens: list[Token]) -> list[str]:
    masked = list(lines)
    for token in tokens:
        span = slice(*token.map or (0, 0))
        if token.type in CODE_BLOCKS:
            masked[span] = _mask("\n".join(lines[span])).split("\n")
        elif token.type in ("paragraph_open", "heading_open"):
            pieces = code_spans("\n".join(lines[span]))
            masked[span] = "".join(_mask(text) if code else text for code, text in pieces).split("\n")
    return _HIDDEN.sub(lambda match: _mask(match[0]), "\n".join(masked)).split("\n")


def _mask(text: str) -> str:
    return re.sub(r"\S", "\0", text)
