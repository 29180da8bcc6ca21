"""Readers of what earlier releases left on GitHub. These forms are frozen, and nothing writes them any more."""

import re
from difflib import unified_diff

from bot.domain import Change
from bot.text.markers import Ruling, digest

_FIRST_SUMMARY = re.compile(r"A debate on “(.*?)” recommended: (.*)", re.DOTALL)
_MOST_HUNKS = 200  # difflib takes time in proportion to the hunks times the lines


def first_ruling(summary: str) -> Ruling:
    """Return the ruling of a debate whose reply has no `debate` marker, from the one form that its summary had."""
    found = _FIRST_SUMMARY.fullmatch(summary)
    return Ruling(question=found[1], recommendation=found[2]) if found else Ruling(question="", recommendation=summary)


def first_patch_id(change: Change) -> str | None:
    """Return the id by which a waiver named this change while difflib made the diffs, which can align them otherwise.

    It is None for a change that would take difflib too long.
    """
    if len(change.hunks or ()) > _MOST_HUNKS:
        return None
    before, after = ((text or "").split("\n") for text in (change.before, change.after))
    lines = [line for line in unified_diff(before, after) if not line.startswith("@@")]
    return digest(change.old_path, change.path, change.unread, lines)
