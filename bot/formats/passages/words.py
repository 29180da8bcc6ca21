"""What a text's words hint at. Cutting rests on shape, so an unknown language only means less is called filler."""

import re

_LABEL_WORDS = frozenset(
    """
    a about acceptance additional alternatives an and appendix approach assignees assumptions audience author authors
    background benefit business case cases considerations considered constraints contents context created criteria
    criterion date decisions definition dependencies describe description design details doc document done draft
    example executive feature features fr functional further future given glossary goal goals i id implementation in
    introduction key labels last metrics milestones motivation name nfr non notes objective objectives of open out
    overview owner personas plan prd priority problem product project proposal proposed purpose questions references
    req requirement requirements risks role scenario scenarios scope so solution spec specification stakeholders
    statement status stories story success summary table target technical testing that the then timeline title to
    updated us user users version want when work as
    anforderungen ziele nicht überblick objectifs exigences contexte hors périmètre objetivos requisitos alcance
    fuera de цели требования обзор 背景 目标 非目标 需求 概述 功能需求 验收标准 用户故事 概要 目的 要件
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W\d_]+")
_DEMAND = re.compile(
    r"\b(?:must|shall|should|can|cannot|will|never|muss|müssen|soll|doit|doivent|debe|deben|deve|долж\w+)\b"
    r"|必须|应当|支持|不得|^\W*[A-Z]{1,5}-\d",
    re.IGNORECASE,
)
_PROMPT = re.compile(
    r"\W*(?:describe|insert|enter|your|brief|briefly|what|why|who|how|e\.g|todo|tbd|placeholder)\b|.*\bhere\W*$",
    re.IGNORECASE,
)
_BLANK = re.compile(r"\W*(?:_?no response_?|_?tb[dca]_?|todo|n/a|to be (?:determined|decided|defined)|待定)\W*", re.I)
_SLOT = re.compile(
    r"\[[^\[\]]{1,200}\](?![(\[:])|<(?!\w+[:@])[^\W\d][^<>]{0,200}>|\{\{[^{}]{1,200}\}\}|\b(?:TBD|TODO)\b"
)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_EXCLUSION = (
    r"out[ -]of[ -]scope|not in scope|non[- ]?goals?|excluded|exclusions?|won['’]t (?:do|have)|not included"
    r"|nicht[- ]ziele|hors périmètre|fuera de alcance|fora do escopo|非目标|不做|范围外|対象外"
)
EXCLUSION = re.compile(rf"[\W_]*(?:{_EXCLUSION})", re.IGNORECASE)
BEFORE_EXCLUSION = re.compile(rf"(?:(?<=[.;!?]) |(?<=[。；]))(?=[*_]{{0,2}}(?:{_EXCLUSION})[*_]{{0,2}} ?[:：])", re.I)

_STEP = re.compile(
    r"[*_]{0,2}(?:"
    r"(?P<title>(?:scenario(?: outline)?|szenario|scénario|escenario|cenário|сценарий|场景)[ \d*]{0,6}[:：])"
    r"|(?P<given>(?:given|as an?|angenommen|gegeben|étant donné|soit|dado|dada|дано|допустим)\b|假如|假设)"
    r"|(?P<when>(?:when|wenn|quand|lorsque|cuando|quando|когда)\b|当)"
    r"|(?P<then>(?:then|and|but|i want|so that|so i|examples|dann|und|alors|et|entonces|y|então|тогда|и)\b|那么|而且))",
    re.IGNORECASE,
)


def step(line: str) -> str:
    """Return the part that a line plays in a scenario: `title`, `given`, `when`, `then`, or an empty string."""
    return (found.lastgroup or "") if (found := _STEP.match(line)) else ""


def continues_scenario(first: str, previous: str, following: str) -> bool:
    """Return whether a scenario goes on, given the steps of its first, its last and its next line."""
    if following == "given":
        return previous == "title"
    if following == "when":
        return first in ("title", "given")
    return following == "then" and bool(first)


def is_label(text: str) -> bool:
    """Return whether a text only names a usual part of a PRD."""
    return len(text) <= 80 and _LABEL_WORDS.issuperset(_WORD.findall(text.lower()))


def is_demand(text: str) -> bool:
    """Return whether a text reads as a requirement, by a word such as "must" or an id such as `FR-2`."""
    return "?" not in text and bool(_DEMAND.search(text))


def is_filler(text: str) -> bool:
    """Return whether a text is only comments, placeholders and their labels."""
    if "<!--" in text:
        text = _COMMENT.sub("", text)
    if not any(map(str.isalnum, text)) or _BLANK.fullmatch(text):
        return True
    if not _SLOT.search(text):
        return False
    rest = _SLOT.sub("", text)
    if not is_label(rest):
        return False
    return all(_is_placeholder(slot, alone=not _WORD.search(rest)) for slot in _SLOT.findall(text))


def _is_placeholder(slot: str, *, alone: bool) -> bool:
    """Return whether a slot, such as `[Your name]`, is a blank that is still to be filled in.

    Brackets also hold real things, such as `[Save]`, `[30 days]` or a template filled in between them.
    """
    if _PROMPT.match(slot) or slot.startswith("{{"):
        return True
    words = _WORD.findall(slot)
    if not words or is_demand(slot):
        return False
    if is_label(slot):
        return True
    return not alone and len(words) == 1 and slot.islower() and not any(map(str.isdigit, slot))
