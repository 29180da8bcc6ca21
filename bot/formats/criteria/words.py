"""What the words of an issue's line hint at: a heading for criteria, a placeholder, a template's hint or a footer."""

import re
import unicodedata

from bot.formats.passages.words import EXCLUSION, is_demand

_NAME = (
    r"acceptance(?: (?:criteri(?:as?|on)|tests?|testing|scenarios?|conditions?|checks?|requirements?))?"
    r"|(?:success|completion|exit|done) criteria|criteria (?:for|of) (?:acceptance|completion|success|done)"
    r"|definition of done|done (?:when|means)|ac|dod"
    r"|(?:akzeptanz|abnahme|erfolgs)[ -]?kriteri(?:en|um)|(?:crit[èe]res?|tests?|conditions?) d['’]accepta(?:tion|nce)"
    r"|(?:crit[ée]rios?|pruebas) de (?:aceptaci[óo]n|aceita[çc][ãa]o|aceite)"
    r"|criteri di accettazione|acceptatiecriteria|kryteria akceptacji|критерии (?:при[её]мки|готовности)"
    r"|验收(?:标准|条件)|驗收(?:標準|條件)|完成标准|受け?入れ?(?:条件|基準)|完了(?:条件|基準|の定義)"
    r"|(?:인수|완료|수용) ?(?:조건|기준)"
)
_NUMBERING = r"[\W\d]{0,12}(?:(?:[一二三四五六七八九十]{1,3}、|(?:[a-z]|[ivx]{2,4})[.)]) ?)?"
_KIND = r"(?:(?:proposed|suggested|updated|revised|additional|(?:non-)?functional|technical|user) )?"
_REMARK = r" ?[(（\[][^()（）\[\]]{0,60}[)）\]]| checklist| ?[/&|] ?[^.:：]{1,40}| (?:for|of|and|[-–—]) [^.:]{1,60}"
_HEADING = re.compile(rf"{_NUMBERING}{_KIND}(?:{_NAME})(?:{_REMARK})?\W*+", re.IGNORECASE)
_LONGEST_HEADING = 200
_DECORATION = re.compile(r"<[^<>]*>|:[a-z0-9_+-]+:(?= |$)|[*_]")
_COLON = re.compile(r"[:：][*_ ]*")
_EMOJI_CODE = re.compile(r"^[*_]*:[a-z0-9_+-]+: ?")
_MENTION = re.compile(rf"(?<![a-z])(?:{_NAME})(?![a-z])")
# Every comment is looked at, and these are twenty times quicker. Each name in ASCII holds one of them.
_STEMS = ("accept", "acept", "crit", "krit", "kryt", "done", "dod")
_AC = re.compile("ac(?![a-z])")

_LABEL = re.compile(r"[^\w*]{0,4}(\*\*|__)[^*_]{1,60}\1[:：]?|[^.!?:]{1,40}[:：][*_]{0,2}")
_ASIDE = (
    r"(?:(?:technical|implementation|additional|dev|developer|open|other) )?"
    r"(?:notes?|context|background|info(?:rmation)?|links|references|questions|screenshots?)"
    r"|related(?: issues)?|blocked by|depends on|see also"
)
_ASIDE_TITLE = re.compile(rf"(?i)[\W_]*+(?:{_ASIDE})[\W_]*")
_BARE_TITLE = re.compile(rf"(?i){_ASIDE}|tasks|testing|dependencies|out of scope|non-goals")
_OTHER_SECTION = re.compile(
    r"(?i)[\W_]*+(?:[\w-]+ )?(?:notes?|context|background|checklist|links|references|related|dependencies"
    r"|screenshots?|design|tasks|questions|steps to reproduce|how to \w+)[\W_]*|testing"
)
_FIELD = re.compile(
    r"(?i)[\W_]*+(?:(?:priority|estimate|estimated \w+|effort|(?:story )?points|sprint|epic|milestone|assignees?"
    r"|related(?: to)?|blocked by|depends on|refs?)[*_]*[:：].{0,24}|cc:? @.*"
    r"|(?:part of|related to|depends on|blocked by|see also|refs?|closes|fixes):? #\d.{0,24}"
    r"|(?:overall|progress|completed?)[*_]*:[*_]* \d.{0,16})"
)
_PLACEHOLDER = re.compile(
    r"(?i)[\W\d_]*+(?:no response|n/?a|none|tb[ad]|todo|to be (?:defined|determined)"
    r"|(?:acceptance )?criteri(?:on|a) ?#?\d*|(?:ac|item|requirement|condition)[ -]?#?\d+"
    r"|(?:first|second|third) (?:acceptance )?criteri(?:on|a)"
    r"|(?:given\W*+)?(?:when\W*+)?(?:then)?|(?:add|describe|list) .{0,40}\bhere)[\W_]*"
    r"|\[[^\]]*\]|<[^>]*>|\{\{?[\w ]*\}\}?"
)
_SIGNATURE = re.compile(
    r"(?i)[\W_]*+(?:this )?(?:issue (?:is |was )?)?(?:(?:auto-?|automatically )?(?:generated|created|filed|imported"
    r"|migrated|synchroni[sz]ed|synced) (?:with|by|from|via)\b|co-authored-by:|thanks\b|thank you\b)"
)
_LINK = re.compile(r"!?\[[^\[\]]*\]\([^()]*\)|<[^<>]*>|https?://\S+")
_ITALIC = re.compile(r"_[^_]+_|\*[^*]+\*|<(i|em|sub|sup)>.*</\1>|\([^()]*\)")
_PROMPT = re.compile(r"(?i)\W*+(?:please|describe|list|define|specify|what|how|e\.g|for example)\b")
_ABOUT_THE_LIST = re.compile(
    r"(?i)\bcriteri|\b(?:the following|(?:this|the) (?:issue|story|ticket|task)|considered (?:done|complete))\b"
)
_ABOUT_WRITING = re.compile(
    r"(?i)^\W*+acceptance criteria [a-z]{2}|\byour (?:user )?stor(?:y|ies)\b"
    r"|(?<![a-z])(?:what|that) must be (?:true|met|satisfied)\b"
)
_ID = re.compile(r"(?i)[*_\[]{0,3}(?:ac|ca|sc|acceptance criteri(?:a|on))[ -]?#?\d")


def heading(line: str) -> str | None:
    """Return what follows the colon, or "", if a line is a heading for criteria. Return None if it is not one."""
    line = _EMOJI_CODE.sub("", line)
    name, *rest = _COLON.split(line, maxsplit=1)
    if _is_name(name):
        return "".join(rest)
    return "" if rest and _is_name(line) else None


def _is_name(text: str) -> bool:
    if len(text) > _LONGEST_HEADING:
        return False
    return bool(_HEADING.fullmatch(unicodedata.normalize("NFC", _DECORATION.sub("", text)).strip()))


def may_hold(body: str) -> bool:
    """Return whether a text may hold acceptance criteria. It is a quick look, as most texts have none."""
    text = unicodedata.normalize("NFC", body).lower()
    is_possible = not text.isascii() or any(stem in text for stem in _STEMS) or _AC.search(text)
    return bool(is_possible and _MENTION.search(text))


def is_label(line: str) -> bool:
    """Return whether a line of prose serves as a heading, as it is bold, ends in a colon or is a usual title."""
    return bool(_LABEL.fullmatch(line) or _BARE_TITLE.fullmatch(line))


def is_aside(title: str) -> bool:
    """Return whether a title among the criteria introduces something else, such as notes or non-goals."""
    return bool(EXCLUSION.match(title) or _ASIDE_TITLE.fullmatch(title))


def is_other_section(label: str) -> bool:
    """Return whether a label names one of an issue's usual sections, and so is no group of criteria."""
    return is_aside(label) or bool(_OTHER_SECTION.fullmatch(label))


def is_blank(text: str) -> bool:
    """Return whether a text says nothing, as with `N/A`, `Criterion 2` or a count."""
    return bool(_PLACEHOLDER.fullmatch(text))


def is_field(text: str) -> bool:
    """Return whether a text is about the ticket and not the work, as with `Priority: high` or `Part of #3`."""
    return bool(_FIELD.fullmatch(text))


def is_footer(text: str) -> bool:
    """Return whether a line of prose is a tool's signature, or only links and pictures."""
    return bool(_SIGNATURE.match(text)) or not any(map(str.isalpha, _LINK.sub("", text)))


def is_hint(text: str, *, is_item: bool) -> bool:
    """Return whether a text is a template's advice on what to write. In a list, italics alone do not make it one."""
    asks = bool(_PROMPT.match(text.lstrip("_"))) or text.rstrip("*_)").endswith(("?", "？"))
    if _ITALIC.fullmatch(text):
        return asks or not is_item
    if is_item:
        return False
    return bool(_ABOUT_WRITING.search(text) or (asks and (text.endswith("?") or _ABOUT_THE_LIST.search(text))))


def introduces(text: str) -> bool:
    """Return whether a text leads into what follows it."""
    return text.rstrip("*_ ").endswith((":", "："))


def is_requirement(text: str) -> bool:
    """Return whether prose states a requirement so clearly that it counts beside a list."""
    if introduces(text):
        return False
    return bool(_ID.match(text)) or (is_demand(text) and not _ABOUT_THE_LIST.search(text))
