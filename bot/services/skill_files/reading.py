"""Reads skills from any source of files, within limits on their number and size."""

from collections.abc import Collection
from contextlib import suppress
from typing import Protocol

from bot.errors import UsageError
from bot.formats.skills import ENTRY, HOME, MAX_FILE_BYTES, entry_of

MAX_FILES = 500
MAX_SKILLS = 200
NOT_BUNDLED = {".git", "__pycache__", "node_modules", ".venv"}


class SkillFiles(Protocol):
    """A source of skills' files: a commit, or a folder on disk. Paths may lead through links."""

    async def names_in(self, folder: str) -> list[str]:
        """Return the names of the folders directly inside a folder."""

    async def paths_under(self, folder: str) -> list[str]:
        """Return the paths of the files under a folder, relative to it. It may stop once past `MAX_FILES`."""

    async def read_all(self, paths: Collection[str]) -> dict[str, bytes]:
        """Return the contents of those of these files that exist.

        For one that is too large, return just enough bytes to show that it is past `MAX_FILE_BYTES`.
        """


async def entries(source: SkillFiles) -> dict[str, str]:
    """Return the `SKILL.md` of each skill, by the name of its folder."""
    names = await source.names_in(HOME)
    if len(names) > MAX_SKILLS:
        raise UsageError(f"`{HOME}` holds more than {MAX_SKILLS} skills.")
    paths = {name: f"{HOME}/{name}/{ENTRY}" for name in sorted(names)}
    found = await source.read_all(paths.values())
    return {name: _text(found[path]) or "" for name, path in paths.items() if path in found}


async def files(source: SkillFiles, folder: str, only: Collection[str] | None = None) -> dict[str, str | None]:
    """Return the text of each of a skill's files by its path, or None for one that is binary, too large or unread.

    With `only`, just those files and `SKILL.md` are read.
    """
    paths = sorted(await source.paths_under(folder))
    if len(paths) > MAX_FILES:
        raise UsageError(f"The skill `{folder}` has more than {MAX_FILES} files.")
    entry = entry_of(dict.fromkeys(paths))
    found = await source.read_all([f"{folder}/{path}" for path in paths if only is None or path in (entry, *only)])
    return {path: _text(found.get(f"{folder}/{path}")) for path in paths}


def _text(data: bytes | None) -> str | None:
    with suppress(UnicodeDecodeError):
        return (
            data.decode("utf-8-sig") if data is not None and len(data) <= MAX_FILE_BYTES and b"\0" not in data else None
        )
    return None
