"""Makes untrusted text harmless to post: it pings nobody, closes nothing, loads nothing and runs nothing."""

import re
from collections.abc import Callable

from bot.text.budget import TooComplex
from bot.text.markdown import (
    BLOCKS_WITHOUT_HTML,
    CODE_BLOCKS,
    REFERENCES,
    check_backticks,
    code_spans,
    is_closed,
    lines_of,
    tidy,
)
from bot.text.secrets import redact

JOINER = "\u2060"
"""A character that shows as nothing, and stops GitHub from seeing a mention, a reference or a command."""

_MOST_TAGS = 50_000  # past these, escaping them twice would take too long
_AT = r"@|&#0*64;|&#x0*40;|&commat;"
_MENTION = re.compile(rf"(?<![a-z0-9])({_AT})(?=[a-z0-9&\\])", re.IGNORECASE)
_REFERENCE = r"#\d|&#|&num;|gh-\d|[\w.-]{1,100}/[\w.-]{1,100}#\d|https?:"
_CLOSING = re.compile(
    rf"(?<![a-z])(clos|fi|resolv)(?=(?:e[sd]?|xe[sd]|x)[\s*_:~\[\\]*+(?:{_REFERENCE}))", re.IGNORECASE
)
_COMMAND = re.compile(r"^([ \t]*)(?=/[a-z])", re.IGNORECASE | re.MULTILINE)
_ACTIVE = re.compile(r"\\[\\`]|\\?<|`|\\?!(?=\[)")
_INERT = {"<": "&lt;", "\\<": "&lt;", "`": "\\`", "!": f"!{JOINER}", "\\!": f"!{JOINER}"}
_AUTOLINK = re.compile(r"<(https?://[^\s<>`]+)>")
_AT_IN_URL = re.compile(r"(https?://[\w.-]{1,100}/[^\s@]{0,300})@")
_DEFINITION = re.compile(r"\](?=:)")
_BLOCK_START = re.compile(r"(?=#{1,6}(?: |$)|>|~~~|[-+*] |[-=_* ]+$|\d{1,9}[.)] )")


def defuse(text: str) -> str:
    """Make any Markdown safe to post as blocks of its own. Code is left as it is, except for secrets."""
    text = redact(tidy(text)).strip()
    return _checked(_blocks, text)


def defuse_line(text: str, *, spare_code: bool = True) -> str:
    """Make any text safe to post as part of one line."""
    text = " ".join(redact(text).split())
    if _BLOCK_START.match(text):
        text = JOINER + text
    return _checked(_paragraph, text) if spare_code and "`" in text else defuse_code_too(text)


def defuse_plain(text: str) -> str:
    """Make a title or a commit message safe. It is not Markdown, but GitHub still pings and closes from it."""
    return _CLOSING.sub(_join, _MENTION.sub(_join, redact(tidy(text)).replace("\0", "").strip()))


def defuse_code_too(text: str) -> str:
    """Make any Markdown safe to post without parsing it, at the price of how its code looks."""
    return _prose(_COMMAND.sub(_join, text))


def _blocks(text: str) -> str:
    lines = text.split("\n")
    pieces: list[str] = []
    done = 0
    closing = ""
    for token in BLOCKS_WITHOUT_HTML.parse(text):
        span = lines_of(token)
        if token.type not in (*CODE_BLOCKS, "paragraph_open", "heading_open", "tr_open"):
            continue
        pieces += map(_prose, lines[done : span.start])
        source = "\n".join(lines[span.start : span.stop])
        pieces.append(source if token.type in CODE_BLOCKS else _paragraph(source))
        done = span.stop
        unclosed = token.type == "fence" and token.level == 0 and not is_closed(token)
        closing = f"\n{token.markup}" if unclosed else ""
    return "\n".join([*pieces, *map(_prose, lines[done:])]) + closing


def _paragraph(text: str) -> str:
    pieces = [""]
    for is_code, piece in code_spans(_COMMAND.sub(_join, text)):
        # GitHub's autolinker would take the backtick into a URL that touches it, and the code would come alive.
        last_word = pieces[-1].rpartition(" ")[2].rpartition("\n")[2].lower()
        gap = " " if "://" in last_word or "www." in last_word else ""
        pieces.append(gap + piece if is_code else _prose(piece))
    return "".join(pieces)


def _prose(text: str) -> str:
    text = _AUTOLINK.sub(r"\1", text)
    text = _AT_IN_URL.sub(r"\1%40", text)
    text = _ACTIVE.sub(lambda match: _INERT.get(match[0], match[0]), text)
    text = _DEFINITION.sub(f"]{JOINER}", text)  # a link definition would hide its line
    return _CLOSING.sub(_join, _MENTION.sub(_join, text))


def _checked(sparing_code: Callable[[str], str], text: str) -> str:
    """Return the text as `sparing_code` defuses it or, if it is then still live, defused with its code too.

    That happens where something only looked like code: a table can cut a span in two.
    """
    if text.count("<") > _MOST_TAGS:
        return defuse_code_too(text)
    try:
        check_backticks(text)
        defused = sparing_code(text)
    except TooComplex:
        return defuse_code_too(text)
    return defuse_code_too(text) if is_live(defused) else defused


def is_live(text: str) -> bool:
    """Return whether the text, once rendered, may hold HTML, an image, a mention or a closing keyword."""
    if not re.search(r"[<@#&/]|!\[|gh-", text, re.IGNORECASE):
        return False
    try:
        blocks = REFERENCES.parse(text)
    except TooComplex:
        return True
    for block in blocks:
        for token in block.children or [block]:
            if token.type in ("html_block", "html_inline", "image"):
                return True
            if token.type == "text" and (_MENTION.search(token.content) or _CLOSING.search(token.content)):
                return True
    return False


def _join(match: re.Match[str]) -> str:
    return match[1] + JOINER
