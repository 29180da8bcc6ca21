"""Finds the slash commands that the author of a comment typed."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from bot.text.markdown import BLOCKS, CODE_BLOCKS, code_spans, lines_of, tidy

_COMMAND = re.compile(r"^\s*/([a-z][\w-]*)(?:\s+|\s*[:,：，]\s*|[.!?]?$)", re.IGNORECASE)
_ADDRESSED = re.compile(r"^\s*@[\w\[\]-]+[:,]?\s+(?=/)")
_BACKTICKED = re.compile(r"`+ ?/([a-z][\w-]*)(?:\s[^`]*)?`+", re.IGNORECASE)
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|^ {0,3}<(pre|code|blockquote)[\s>].*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL | re.MULTILINE
)
_MAIL_TRAILER = re.compile(
    r"""^(?:
        -{2,}[ ]?(?:Original|Forwarded)[ ]Message[ ]?-{2,}
      | (?:_{10,}\n+)?\**(?:From|Von|De):.*\n\**(?:Sent|Date|Gesendet|Envoyé)[ ]?:.*
      | (?:On|Am|Le|El|Op|Em|Il)[ ](?=.{0,200}(?:[ /.]20\d\d\b|\d:\d\d|@)).{0,300}?(?:\n.{0,200}?)?
            (?:wrote|schrieb|a[ ]écrit|escribió|schreef|escreveu|ha[ ]scritto)(?:[ ].{0,200})?[ ]?:
      | .{0,200}(?:notifications@github\.com|\*\*\*@\*\*\*\.\*\*\*).{0,100}[:：]
      | (?:Sent[ ]from[ ](?:my|Mail|Outlook)|Get[ ]Outlook[ ]for)\b.{0,60}
      | (?P<sign_off>--[ ]|(?<=\n\n)--|(?:Thanks|Thank[ ]you|Cheers|Best|(?:(?:Best|Kind|Warm)[ ])?regards|Sincerely),)
    )[ ]*$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Typed:
    """A slash command in a comment: its name, and the text after it."""

    name: str
    text: str


def find(body: str, names: Collection[str]) -> list[Typed]:
    """Return the known commands that start a line, each with the text up to the next one."""
    if not any(match[1].lower() in names for match in map(_COMMAND.match, tidy(body).split("\n")) if match):
        return []  # as for most comments, which are then never parsed
    lines, visible = _own_words(body)
    starts = [
        (number, match)
        for number, line in enumerate(visible)
        if (match := _COMMAND.match(line)) and match[1].lower() in names
    ]
    ends = [number for number, _ in starts[1:]] + [len(lines)]
    return [
        Typed(match[1].lower(), "\n".join([_COMMAND.sub("", lines[number], count=1), *lines[number + 1 : end]]).strip())
        for (number, match), end in zip(starts, ends, strict=False)
    ]


def near_miss(body: str, names: Collection[str]) -> str | None:
    """Return the command that was probably meant by a comment in which `find` sees none, if there is one."""
    if (match := _BACKTICKED.fullmatch(tidy(body).strip())) and match[1].lower() in names:
        return match[1].lower()
    if not any(_meant(line, names) for line in tidy(body).split("\n")):
        return None
    lines, visible = _own_words(body)
    if meant := next(filter(None, (_meant(line, names) for line in visible)), None):
        return meant
    # Without a blank line between them, Markdown counts a line below a quote as part of it.
    for above, line in pairwise(_without_code(lines)):
        if above.startswith(">") and (match := _COMMAND.match(line)) and match[1].lower() in names:
            return match[1].lower()
    return None


def _meant(line: str, names: Collection[str]) -> str | None:
    match = _COMMAND.match(_ADDRESSED.sub("", line))
    return next((name for name in names if _resembles(match[1], name)), None) if match else None


def _resembles(typed: str, name: str) -> bool:
    typed = typed.lower()
    if re.sub("[-_]", "", typed) == name.replace("-", "") or typed == name.partition("-")[0]:
        return True
    # `/debates` may be another bot's command, and short names are a slip away from many words.
    if typed.startswith(name) or len(name) < 5 or abs(len(typed) - len(name)) > 1 or typed[:2] != name[:2]:
        return False
    return SequenceMatcher(a=typed, b=name).ratio() > 0.8


def _own_words(body: str) -> tuple[list[str], list[str]]:
    """Return the lines above any mail trailer, twice: as typed, and with code, quotes and hidden text masked."""
    lines = tidy(body).split("\n")
    masked = _without_code(lines)
    if (end := _start_of_trailer("\n".join(masked))) is not None:
        lines = lines[:end]
        masked = _without_code(lines)
    for token in BLOCKS.parse("\n".join(lines)):
        if token.type == "blockquote_open":
            for number in lines_of(token):
                masked[number] = ""
    return lines, masked


def _start_of_trailer(text: str) -> int | None:
    slash = re.search(r"(?m)^[^\S\n]*/", text)
    for trailer in _MAIL_TRAILER.finditer(text):
        # Above the first command, "Thanks," is no sign-off, and a reply can be written below a proper quote.
        is_quoted = text[trailer.end() : trailer.end() + 9].lstrip().startswith(">")
        if (slash and slash.start() < trailer.start()) or not (trailer["sign_off"] or is_quoted):
            return text.count("\n", 0, trailer.start())
    return None


def _without_code(lines: list[str]) -> list[str]:
    masked = list(lines)
    for token in BLOCKS.parse("\n".join(lines)):
        span = slice(*token.map or (0, 0))
        source = "\n".join(lines[span])
        if token.type in CODE_BLOCKS:
            masked[span] = _mask(source).split("\n")
        elif token.type in ("paragraph_open", "heading_open"):
            masked[span] = "".join(_mask(text) if code else text for code, text in code_spans(source)).split("\n")
    return _HIDDEN.sub(lambda match: _mask(match[0]), "\n".join(masked)).split("\n")


def _mask(text: str) -> str:
    return re.sub(r"\S", "\0", text)
