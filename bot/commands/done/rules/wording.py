"""What an issue asks for, and which of its edits count: those that someone with write access made or accepted."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from bot.commands.done.snapshot import Acceptance, Wording
from bot.formats import criteria

UNKNOWN = ""
"""The editor of the versions that GitHub has dropped from a long history."""

_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
_TICK = re.compile(r"\[[xX]\]")


class Version(NamedTuple):
    """An issue's title and body as one text, after one edit."""

    at: str
    by: str
    text: str | None
    """None if GitHub no longer has it."""
    is_rename: bool = False


@lru_cache(maxsize=64)
def reading(text: str) -> criteria.Reading:
    """Return the criteria in a text, and what was left out beside them. It is cached, as `read` is."""
    return criteria.read(text)


@lru_cache(maxsize=64)
def read(text: str) -> Wording:
    """Return what a text asks for. An evaluation needs that several times, so it is cached."""
    lines = criteria.without_comments(text).strip().split("\n")
    return Wording(listed=reading(text).criteria, lines=tuple(lines))


def start_of(versions: Sequence[Version], writers: Collection[str], opened_by_writer_at: str = "") -> int:
    """Return the position of the version that needs nobody's acceptance.

    That is the original, or else the issue as a writer saw it when they opened the pull request. Opening one accepts
    nothing that came after a writer's own text, or that may have.
    """
    start = 0
    for position, version in enumerate(versions):
        if version.at >= opened_by_writer_at or version.by == UNKNOWN:
            break
        start = position
        if version.by in writers and not version.is_rename:
            break
    while start + 1 < len(versions) and versions[start + 1].by in writers:
        start += 1
    return start


def standing(
    versions: Sequence[Version], start: int, writers: Collection[str], accepted: Acceptance | None = None
) -> Wording | None:
    """Return the wording that counts after these versions, or None if it needs a version that is gone.

    A writer's edit counts only for what it changes. Otherwise, ticking a box would accept an outsider's edit unseen.
    """
    wording = accepted.wording if accepted else _read(versions[start])
    if accepted:
        start = max((position for position, version in enumerate(versions) if version.at <= accepted.at), default=0)
        if wording and (now := _read(versions[start])) and now.lines == wording.lines:
            wording = now  # an earlier release may have found other criteria in the text that was accepted
    for is_writer, run in groupby(range(start + 1, len(versions)), lambda position: versions[position].by in writers):
        positions = list(run)
        if is_writer and wording:
            wording = _edited(wording, _read(versions[positions[0] - 1]), _read(versions[positions[-1]]))
        elif any(versions[position].by == UNKNOWN for position in positions):
            return None  # writers' edits may be among those that GitHub has dropped
    return wording


def unticked(text: str) -> str:
    """Return the text with every box empty, as a tick changes nothing that is asked for."""
    return _TICK.sub("[ ]", text)


def _read(version: Version) -> Wording | None:
    return None if version.text is None else read(version.text)


def _edited(wording: Wording, before: Wording | None, after: Wording | None) -> Wording | None:
    if before is None or after is None:
        return None
    old, new = before.listed, after.listed
    if wording.listed and not (old or new):  # an outsider spoilt the heading, and the writer may not have noticed
        old, new = _items(before), _items(after)
    return Wording(listed=_patched(wording.listed, old, new), lines=_patched(wording.lines, before.lines, after.lines))


def _items(wording: Wording) -> tuple[str, ...]:
    """Return the items of a text's lists, as they would be read below a heading for criteria."""
    return read("\n".join(["# Acceptance criteria", *filter(_ITEM.match, wording.lines)])).listed


def _patched(items: tuple[str, ...], before: tuple[str, ...], after: tuple[str, ...]) -> tuple[str, ...]:
    if items == before:
        return after
    held, old, new = ({unticked(item) for item in group} for group in (items, before, after))
    removed, added = old - new, new - old - held
    kept = [item for item in items if unticked(item) not in removed]
    return (*kept, *(item for item in after if unticked(item) in added))
