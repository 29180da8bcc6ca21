"""Reads skills' folders, on GitHub or on disk. Not from an archive, from which `.claude` is often left out."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

from bot.errors import UsageError, WardmoteError
from bot.services.github.repo import Repo
from bot.text.skills import ENTRY, HOME, MAX_FILE_BYTES, entry_of

MAX_FILES = 500
MAX_SKILLS = 200
_NOT_BUNDLED = {".git", "__pycache__", "node_modules", ".venv"}


class Shelf(Protocol):
    async def names_in(self, folder: str) -> list[str]: ...

    async def paths_under(self, folder: str) -> list[str]:
        """From that folder on. It may stop once it has more than `MAX_FILES`."""

    async def file(self, path: str) -> bytes | None: ...


async def entries(shelf: Shelf) -> dict[str, str]:
    """The `SKILL.md` of each skill, by the name of its folder."""
    names = await shelf.names_in(HOME)
    if len(names) > MAX_SKILLS:
        raise UsageError(f"`{HOME}` holds more than {MAX_SKILLS} skills.")
    found = {name: await shelf.file(f"{HOME}/{name}/{ENTRY}") for name in sorted(names)}
    return {name: _text(data) or "" for name, data in found.items() if data is not None}


async def files(shelf: Shelf, folder: str, only: Collection[str] | None = None) -> dict[str, str | None]:
    """A skill's files. With `only`, no others but `SKILL.md` are read."""
    found: dict[str, str | None] = dict.fromkeys(sorted(await shelf.paths_under(folder)))
    if len(found) > MAX_FILES:
        raise UsageError(f"The skill `{folder}` has more than {MAX_FILES} files.")
    entry = entry_of(found)
    for path in found:
        if only is None or path in (entry, *only):
            found[path] = _text(await shelf.file(f"{folder}/{path}"))
    return found


def _text(data: bytes | None) -> str | None:
    with suppress(UnicodeDecodeError):
        return (
            data.decode("utf-8-sig") if data is not None and len(data) <= MAX_FILE_BYTES and b"\0" not in data else None
        )
    return None


@dataclass(frozen=True)
class OnGitHub:
    repo: Repo
    commit: str

    async def names_in(self, folder: str) -> list[str]:
        return [name for name, is_folder in (await self.repo.listing(folder, self.commit)).items() if is_folder]

    async def paths_under(self, folder: str) -> list[str]:
        paths, waiting = list[str](), [""]
        while waiting and len(paths) + len(waiting) <= MAX_FILES:
            inside = waiting.pop()
            for name, is_folder in (await self.repo.listing(f"{folder}/{inside}".rstrip("/"), self.commit)).items():
                if not is_folder:
                    paths.append(inside + name)
                elif name not in _NOT_BUNDLED:
                    waiting.append(f"{inside}{name}/")
        return paths + waiting

    async def file(self, path: str) -> bytes | None:
        try:
            return await self.repo.file(path, self.commit)
        except UsageError:  # too large, or no file
            return None


@dataclass(frozen=True)
class OnDisk:
    root: Path

    async def names_in(self, folder: str) -> list[str]:
        return [path.name for path in (self.root / folder).glob("*/")]

    async def paths_under(self, folder: str) -> list[str]:
        top = self.root / folder
        return [path.relative_to(top).as_posix() for path in islice(walk(top), MAX_FILES + 1)]

    async def file(self, path: str) -> bytes | None:
        try:
            with (self.root / path).open("rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except OSError as error:
            raise UsageError(f"`{path}` cannot be read: {error.strerror}.") from None

    async def write(self, folder: str, texts: dict[str, str]) -> None:
        """The folder may be a link, but no link inside it may lead a file out."""
        top = (self.root / folder).resolve()
        if outside := [path for path in texts if not (top / path).resolve().is_relative_to(top)]:
            raise UsageError(f"`{folder}/{outside[0]}` leads out of the skill's folder, so nothing was written.")
        try:
            for path, text in texts.items():
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                (top / path).write_text(text, encoding="utf-8")
        except OSError as error:
            raise WardmoteError(f"`{folder}` could not be written: {error.strerror}.") from None


def walk(top: Path) -> Iterator[Path]:
    """Every file, apart from what tools leave behind."""
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _NOT_BUNDLED)
        yield from (path for name in sorted(names) if (path := Path(folder, name)).is_file())
