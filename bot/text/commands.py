"""Finds the commands that the author of a comment typed."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice, pairwise

from markdown_it.token import Token

from bot.domain import BOT_NAME
from bot.text import email_replies
from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, CODE_BLOCKS, check_backticks, code_spans, lines_of, tidy

_MOST_GUESSES = 100
_MOST_MENTIONS = 500  # with those in code and quotes
_MOST_OTHER_MENTIONS = 10
_REQUEST_STARTS = ("/", f"@{BOT_NAME}")
_COMMAND = re.compile(r"^\s*/([a-z][\w-]*)(?:\s+|\s*[:,：，]\s*|[.!?]?$)", re.IGNORECASE)
_ADDRESSED = re.compile(rf"^\s*@{BOT_NAME}(?:\[bot\])?[:,]?\s+(?=/)", re.IGNORECASE)
_MENTIONED = re.compile(rf"@{BOT_NAME}(?:\[bot\])?(?:[\s:,]|$)", re.IGNORECASE)
_BACKTICKED = re.compile(r"`+ ?/([a-z][\w-]*)(?:\s[^`]*)?`+", re.IGNORECASE)
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|^ {0,3}<(pre|code|blockquote)[\s>].*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL | re.MULTILINE
)


@dataclass(frozen=True)
class Typed:
    """A command in a comment: its name, and the text after it."""

    name: str
    text: str
    to: str = ""
    """The name that was mentioned, in lower case, where it is not yet known whether that is one of Wardmote's."""


MentionReader = Callable[[str], Typed | None]
"""A function that returns what a line which starts with a mention asks for."""


def find(
    body: str, names: Collection[str], *, one_line: bool = False, read_mention: MentionReader | None = None
) -> list[Typed]:
    """Return the known commands that start a line, each with the text up to the next one, or only `one_line`.

    Raise `TooComplex` if it cannot be told which of them are in code or in a quote.
    """
    lines = tidy(body).split("\n")
    starts = _starts(lines, names, read_mention)
    if not starts:
        return []  # as for most comments, which are then never parsed
    try:
        _, visible = _own_words(lines)
        starts = {n: typed for n, typed in starts.items() if n < len(visible) and visible[n].lstrip()[:1] in ("/", "@")}
    except TooComplex:
        is_first_safe = lines[0].startswith(("/", "@"))  # nothing can enclose the first line
        if any(not typed.to and (number > 0 or not is_first_safe) for number, typed in starts.items()):
            raise
        starts, visible = {0: starts[0]} if 0 in starts and is_first_safe else {}, lines
    for number in [number for number, typed in starts.items() if typed.to][_MOST_OTHER_MENTIONS:]:
        del starts[number]
    return [
        replace(typed, text="\n".join([typed.text, *([] if one_line else lines[number + 1 : end])]).strip())
        for (number, typed), end in zip(starts.items(), _ends(starts, len(visible)), strict=True)
    ]


def at_start(line: str, names: Collection[str]) -> Typed | None:
    """Return the known slash command that starts a line, with the rest of that line."""
    match = _COMMAND.match(line)
    return Typed(match[1].lower(), line[match.end() :]) if match and match[1].lower() in names else None


def is_for_wardmote(body: str) -> bool:
    """Return whether a comment starts like a command or with `@wardmote`, and so is no part of people's discussion."""
    return tidy(body).lstrip()[:20].lower().startswith(_REQUEST_STARTS)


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
    return next((typed.name for typed in _starts(_below_quotes(without_code), names).values()), None)


def has_mention_below_quote(body: str) -> bool:
    """Return whether a line that starts with `@wardmote` was lost to the quote directly above it."""
    lines = tidy(body).split("\n")
    if not any(map(_MENTIONED.match, _below_quotes(lines))):
        return False
    try:
        without_code, _ = _own_words(lines)
    except TooComplex:
        return False
    return any(map(_MENTIONED.match, _below_quotes(without_code)))


def _below_quotes(lines: list[str]) -> list[str]:
    """Return the lines that Markdown counts as part of the quote above them, as no blank line comes between."""
    return [line for above, line in pairwise(lines) if above.startswith(">")]


def _starts(lines: list[str], names: Collection[str], read_mention: MentionReader | None = None) -> dict[int, Typed]:
    """Return what each line that starts with a known command or a mention asks for, by the line's number."""
    starts, mentions = {}, 0
    for number, line in enumerate(lines):
        typed = at_start(line, names) if "/" in line else None
        if typed is None and read_mention and mentions < _MOST_MENTIONS and line.lstrip().startswith("@"):
            typed, mentions = read_mention(line), mentions + 1
        if typed:
            starts[number] = typed
    return starts


def _ends(starts: dict[int, Typed], last: int) -> list[int]:
    """Return the line before which each command's text ends. A mention of someone else is part of that text."""
    ends, following = [], {"": last}
    for number, typed in reversed(starts.items()):
        ends.append(min(following[""], following.get(typed.to, last)))
        following[typed.to] = number
    return ends[::-1]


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
    end = email_replies.own_lines(without_code, _first_request(visible))
    return without_code[:end], visible[:end]


def _first_request(lines: list[str]) -> int:
    """Return the number of the first line that may be a command, or failing that, of the first mention of anyone."""
    openings = [line.lstrip()[:20].lower() for line in lines]
    for start in (_REQUEST_STARTS, ("@",)):
        for number, opening in enumerate(openings):
            if opening.startswith(start):
                return number
    return len(lines)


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
