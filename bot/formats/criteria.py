"""The acceptance criteria in an issue, however they were headed and listed."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, tidy

_NAME = (
    r"acceptance (?:criteri(?:a|on)|tests?)|definition of done|done (?:when|means)|success criteria|ac|dod"
    r"|akzeptanzkriterien|abnahmekriterien|crit[èe]res d['’]acceptation|crit[ée]rios de (?:aceptación"
    r"|aceitação|aceite)"
    r"|criteri di accettazione|acceptatiecriteria|kryteria akceptacji|критерии при[её]мки|验收标准|驗收標準|验收条件"
    r"|受け入れ(?:条件|基準)|完了条件|인수 조건|완료 조건"
)
_HEADING = re.compile(
    rf"[\W\d_]{{0,12}}(?:{_NAME})(?: \([^()]{{0,40}}\)| (?:for|of|[-–—]) [^.:]{{1,60}})?"
    r"(?:[\W_]*+$|[*_ ]*[:：][*_ ]*(.+))",
    re.IGNORECASE,
)
_MENTION = re.compile(rf"(?<![a-z])(?:{_NAME})(?![a-z])")
# Every comment is looked at, and these are twenty times quicker. Each name in ASCII holds one of them.
_STEMS = ("accept", "crit", "krit", "kryt", "done", "dod")
_AC = re.compile("ac(?![a-z])")
_LABEL = re.compile(r"(\*\*|__)[^*_]{1,60}\1:?|[^.!?:]{1,40}[:：]")
_OTHER_SECTION = re.compile(
    r"(?i)\W*(?:[\w-]+ )?(?:notes?|context|background|out of scope|non-goals?|checklist|links|references|related"
    r"|blocked by|dependencies|screenshots?|design|tasks|questions|steps to reproduce|how to \w+)\W*"
)
_HTML_HEADING = re.compile(r"(?i)<(?:h([1-6])|summary)\b[^<>]*>(.{0,200}?)</(?:h[1-6]|summary)>")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_BOX = re.compile(r"^(?:[•◦▪☐☑] *)?(?:\[[ xX]?\] *)?")
_STEP = re.compile(
    r"(?i)[*_]*(?:(?P<start>scenario|given|angenommen|étant donné|dado|假如)|when|then|and|but|wenn|dann"
    r"|und|quand|alors|et|cuando|entonces|y)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*+(?:no response|n/?a|none|tb[ad]|todo|criteri(?:on|a) ?\d*|(?:add|describe"
    r"|list) .{0,40}\bhere|)[\W_]*"
    r"|\[[^\]]*\]|<[^>]*>"
)
_LABEL_LEVEL = 7


def extract(body: str) -> list[str]:
    """Return the acceptance criteria in an issue's text, in order and each once.

    A ticked box is only a claim, so ticks are dropped. A text that is too complex to parse is one criterion as a
    whole, so that nothing which it demands is lost.
    """
    try:
        tokens = BLOCKS.parse(_as_markdown(body))
    except TooComplex:
        return [whole] if may_hold(whole := without_comments(body).strip()) else []
    lines: list[str] = []
    level = 0
    for rank, text in _entries(tokens):
        named = _HEADING.fullmatch(text) if rank >= 0 else None
        if named:
            level = rank or _LABEL_LEVEL
            lines += filter(None, [named[1]])
        elif rank > 0 and (rank <= level or level == _LABEL_LEVEL):
            level = 0
        elif rank == 0 and _LABEL.fullmatch(text) and not _STEP.match(text):
            # Any other label is taken to group criteria, as one too many is safer than one dropped.
            level = 0 if level == _LABEL_LEVEL and _OTHER_SECTION.fullmatch(text) else level
        elif level and rank <= 0:
            lines.append(text)
    criteria = (_BOX.sub("", text).strip() for text in _joined(lines))
    return list(dict.fromkeys(text for text in criteria if not _PLACEHOLDER.fullmatch(text)))


def may_hold(body: str) -> bool:
    """Return whether a text may hold acceptance criteria. It is a quick look, as most texts have none."""
    text = body.lower()
    is_possible = not text.isascii() or any(stem in text for stem in _STEMS) or _AC.search(text)
    return bool(is_possible and _MENTION.search(text))


def without_comments(body: str) -> str:
    """Return the text without its HTML comments."""
    return _COMMENT.sub("", tidy(body))


def _as_markdown(body: str) -> str:
    text = without_comments(body).replace("\u00a0", " ")
    text = _HTML_HEADING.sub(
        lambda match: f"\n\n{'#' * int(match[1] or 6)} {re.sub('<[^>]*>', '', match[2])}\n\n", text
    )
    return re.sub(
        r"(?i)</?(?:[uo]l|li|p|details)>",
        lambda match: {"<li>": "\n- ", "</details>": "\n\n###### ·\n\n"}.get(match[0].lower(), "\n"),
        text,
    )


def _entries(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """Yield a rank and a text: a heading's level, 0 for a line of prose, or -1 for an item, row or scenario line."""
    items = 0
    row: list[str] | None = None
    for position, token in enumerate(tokens):
        items += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        opener = tokens[position - 1]
        if token.type == "fence" and (token.info in ("gherkin", "feature") or _STEP.match(token.content.lstrip())):
            yield from ((-1, line.strip()) for line in token.content.split("\n") if _STEP.match(line.strip()))
        elif token.type == "tr_close" and row:
            yield -1, " — ".join(cell for cell in row if re.search(r"[^\W\d]{2}", cell))
            row = None
        elif token.type == "inline" and opener.type == "td_open":
            row = [*(row or []), token.content]
        elif token.type == "inline" and opener.type == "heading_open":
            yield int(opener.tag[1]), token.content
        elif token.type == "inline" and opener.type == "paragraph_open":
            yield from [(-1, " ".join(token.content.split()))] if items else _prose(token.content)


def _prose(paragraph: str) -> Iterator[tuple[int, str]]:
    """Yield a paragraph's lines with rank 0. A line that starts in lower case continues the one above it."""
    for line in re.split(r"(?<=[:：*])\n|\n(?![a-z])", paragraph):
        yield 0, " ".join(line.split())


def _joined(lines: list[str]) -> list[str]:
    """Join the Given, When and Then lines of each scenario into one criterion."""
    joined: list[list[str]] = []
    in_scenario = is_title_only = False
    for line in lines:
        words = _BOX.sub("", line)
        step = _STEP.match(words)
        if step and in_scenario and (not step["start"] or is_title_only):
            joined[-1].append(words)
        else:
            joined.append([line])
            in_scenario = bool(step and step["start"])
            is_title_only = words.lower().strip("*_").startswith("scenario")
        is_title_only = is_title_only and not re.search(r"(?i)\bgiven\b", words)
    return [" ".join(steps) for steps in joined]
