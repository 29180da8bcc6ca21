"""Reads `apply`, `discard`, `revise` and `undo` at the start of what follows `/split-prd`."""

import re
from dataclasses import dataclass

_VERB = re.compile(r"(?:please,? +)?`?(apply|discard|revise|undo)`?(?=[\s:,.!]|$)", re.IGNORECASE)
_END_OF_CLAUSE = re.compile(r"[:;,.!(—–]| - ")
# Words that ask for no more and no less than the verb alone.
_IDLE_WORD = re.compile(
    r"it|this|the|all|everything|whole|waiting|plan|split|backlog|slices|issues|offer|changes?|revision"
    r"|please|pls|now|again|thanks?|you|looks|good|lgtm"
)
_ONE_PART = re.compile(r"#\d|\([a-z]{1,2}\)|\b(?:only|except|but|without)\b")
_ONE_STEP = re.compile(r"\b(?:last|revision|change)s?\b")


@dataclass(frozen=True)
class Verb:
    """What a command asks for, if that is not a split."""

    name: str
    rest: str
    """The words after it."""
    is_plain: bool
    """Whether those are no more than a courtesy or a remark, as in "apply please", and unlike "undo the fold"."""


def read(typed: str) -> Verb | None:
    """Return the verb that the text starts with, or None if it is a path or free text."""
    found = _VERB.match(typed)
    if found is None or re.match(r"\.\w", typed[found.end() :]):  # `undo.md` is a file
        return None
    name, after = found[1].lower(), typed[found.end() :]
    line = after.partition("\n")[0].lower()
    words = re.findall(r"\w+", _END_OF_CLAUSE.split(line)[0])
    asks_for_less = _ONE_PART.search(line) or (name == "undo" and _ONE_STEP.search(line))
    is_plain = all(map(_IDLE_WORD.fullmatch, words)) and not asks_for_less
    if name == "discard" and not is_plain:
        return None  # "discard the second slice" is feedback
    return Verb(name, re.sub(r"^[:,.!]", "", after).strip(), is_plain)
