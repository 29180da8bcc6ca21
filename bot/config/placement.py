"""The names of assignees and labels for a backlog, which the config and the flags of `/split-prd` give alike."""

import re
from collections.abc import Iterable

from bot.config.base import OWN_LABELS

NONE = "none"
"""The value that stands for no name at all."""

_MOST_ASSIGNEES = 10  # GitHub's limit
_MOST_LABELS = 20


def checked_logins(typed: Iterable[str]) -> list[str]:
    """Return the logins without their `@`, which only `@me` keeps. Raise ValueError for what is no login."""
    names = [name.strip() for text in typed for name in re.split(r"[,\s]+", text) if name.strip()]
    for name in names:
        if "/" in name:
            raise ValueError("takes people, as GitHub cannot assign an issue to a team")
        if not re.fullmatch(r"@?[A-Za-z0-9][A-Za-z0-9_-]{0,38}", name):
            raise ValueError("takes logins, such as `@octocat` or `@me`")
    if len(names) > _MOST_ASSIGNEES:
        raise ValueError(f"takes {_MOST_ASSIGNEES} people at most, as GitHub does")
    return ["@me" if name.lower() == "@me" else name.removeprefix("@") for name in _unless_none(names)]


def checked_labels(typed: Iterable[str]) -> list[str]:
    """Return the labels' names, which commas may divide. Raise ValueError for one that a slice cannot be given."""
    names = [name.strip() for text in typed for name in text.split(",") if name.strip()]
    for name in names:
        if name.lower() in OWN_LABELS:
            raise ValueError(f"cannot have `{name}`, as Wardmote acts on that label")
        if len(name) > 50 or re.search(r"[\x00-\x1f]", name):
            raise ValueError("takes names of one line, and of 50 characters at most")
    if len(names) > _MOST_LABELS:
        raise ValueError(f"takes {_MOST_LABELS} labels at most")
    return _unless_none(names)


def _unless_none(names: list[str]) -> list[str]:
    if NONE not in map(str.lower, names):
        return names
    if len(names) > 1:
        raise ValueError(f"takes either names or `{NONE}`")
    return []
