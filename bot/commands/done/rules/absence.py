"""Absence as evidence: a path or a definition that a change leaves alone, or a search that finds nothing."""

import re
from collections.abc import Sequence

from bot.analysis import diffs
from bot.analysis.outline import definitions
from bot.domain import Change

_SHORTEST_SEARCH = 3


def changes_at(path: str, changes: Sequence[Change]) -> list[Change]:
    """Return the changes to this file, or to any file in this folder. A move counts at both of its ends."""
    return [
        change
        for change in changes
        if any(end == path or end.startswith(f"{path}/") for end in (change.path, change.old_path))
    ]


def is_definition_unchanged(changes: Sequence[Change], name: str) -> bool | None:
    """Return whether a definition has the same text on both sides of one file.

    Return None if neither side has it, or the file cannot be outlined. This parses, so run it through `apply_rules`.
    """
    [change] = changes
    before, after = _texts_of(name, change.old_path, change.before), _texts_of(name, change.path, change.after)
    return before == after if before or after else None


def _texts_of(name: str, path: str, text: str | None) -> list[list[str]]:
    """Return the lines of each definition that is called `name`, which may start with the names of those around it."""
    lines, wanted = (text or "").split("\n"), _parts(name)
    around: list[str] = []
    found = []
    for one in definitions(path, text or "") or ():
        around[one.depth :] = [one.name]
        # A method in Go is not inside its type, which only its signature names.
        is_method = one.name == wanted[-1] and _mentions(one.signature, name)
        if one.name == name or around[-len(wanted) :] == wanted or is_method:
            found.append(lines[one.first_line - 1 : one.last_line])
    return found


def _parts(name: str) -> list[str]:
    return re.split(r"\.|::|#", name.removesuffix("()"))


def _mentions(text: str, name: str) -> bool:
    """Return whether the text has each part of a name, such as `Signer.sign`, as a word of its own."""
    return all(part and re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text) for part in _parts(name))


def is_worth_seeking(text: str, criterion: str, changes: Sequence[Change]) -> bool:
    """Return whether it means anything that this text is absent, as nonsense is absent everywhere.

    It does if the criterion names the text, or the change deletes it.
    """
    if len(core := text.strip(" .([{\"'`")) < _SHORTEST_SEARCH:
        return False
    return core in criterion or any(text in line for change in changes for line in diffs.edited_lines(change)[0])
