"""Follows the links to skills and inside them, in the same way for a commit and for a disk."""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Protocol, runtime_checkable

from bot.errors import UsageError
from bot.formats.skills import ENTRY, HOME
from bot.services.git.links import BadLink
from bot.services.skill_files.reading import MAX_FILES, SkillFiles
from bot.text.secrets import holds_secrets

_MOST_LINKED_FOLDERS = 50


@runtime_checkable
class LinkedSource(SkillFiles, Protocol):
    """A source that can say where a link leads."""

    async def real_path(self, path: str) -> str:
        """Return where a path leads through any links, or raise `BadLink`."""

    async def listing(self, real: str) -> dict[str, bool]:
        """Return the files and links under a real folder, each with whether it is a link."""

    async def is_file(self, real: str) -> bool:
        """Return whether a real path is that of a file."""


async def real_folders(source: LinkedSource) -> dict[str, str | BadLink]:
    """Return where each folder in `.claude/skills` really is, or why it cannot be reached, by its name."""
    found: dict[str, str | BadLink] = {}
    for name in await source.names_in(HOME):
        try:
            found[name] = await source.real_path(f"{HOME}/{name}")
            await source.real_path(f"{HOME}/{name}/{ENTRY}")
        except BadLink as error:
            if error.kind != "file":  # such as a link to a README
                found[name] = error
    return found


async def links(source: SkillFiles) -> tuple[dict[str, list[str]], list[BadLink]]:
    """Return the names under which `.claude/skills` reaches each folder elsewhere, and its links that leave or loop."""
    try:
        found = await real_folders(source) if isinstance(source, LinkedSource) else {}
    except BadLink as error:
        found = {"": error}
    linked = defaultdict(list)
    for name, real in found.items():
        if isinstance(real, str) and real != f"{HOME}/{name}":
            linked[real].append(name)
    return linked, [real for real in found.values() if isinstance(real, BadLink) and real.kind in ("outside", "loop")]


async def destination(source: LinkedSource, folder: str, path: str, *, is_deleted: bool = False) -> str:
    """Return the real path at which a skill's file is written or deleted. Deleting a link keeps its target.

    No link inside the skill's folder may lead a file out of it, but for a `SKILL.md` that is a link to another.
    """
    top = await source.real_path(folder)
    parent, name = posixpath.split(f"{folder}/{path}")
    if is_deleted:
        real = posixpath.normpath(f"{await source.real_path(parent)}/{name}")
    else:
        real = await source.real_path(f"{parent}/{name}")
    if not (_holds(top, real) or path == ENTRY == posixpath.basename(real)):
        raise UsageError(f"`{folder}/{path}` leads out of the skill's folder, so nothing was written.")
    return real


async def bundled(source: LinkedSource, folder: str) -> list[str]:
    """Return the paths of a skill's files, with those behind its links.

    A link that cannot be followed, or that leads to too many files, stands as a file that cannot be read.
    """
    found: list[str] = []
    folders = [("", [await source.real_path(folder)])]  # each with the real folders through which it was reached
    for place, (link, tops) in enumerate(folders):
        listed = await source.listing(tops[-1]) if place <= _MOST_LINKED_FOLDERS else None
        if listed is None or (link and len(found) + len(listed) + len(folders) > MAX_FILES):
            found.append(link)
            continue
        for path, is_link in listed.items():
            shown = posixpath.join(link, path)
            try:
                real = await source.real_path(f"{tops[-1]}/{path}") if is_link else None
            except BadLink:
                real = None
            if real is None or await source.is_file(real) or any(_holds(real, top) for top in tops):
                found.append(shown)
            else:
                folders.append((shown, [*tops, real]))
    return found


async def readable(source: LinkedSource, paths: Collection[str]) -> dict[str, str]:
    """Return the real path of each file, without those whose link cannot be followed or hides a file of secrets."""
    reals = {}
    for path in paths:
        with suppress(BadLink):
            real = await source.real_path(path)
            if holds_secrets(path) or not holds_secrets(real):
                reals[path] = real
    return reals


def _holds(folder: str, path: str) -> bool:
    return Path(path).is_relative_to(folder)
