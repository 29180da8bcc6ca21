"""Skills on the disk of the person who is writing one."""

import errno
import os
import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

from bot.errors import UsageError, WardmoteError
from bot.formats.skills import MAX_FILE_BYTES
from bot.services.git.links import BadLink
from bot.services.skill_files.linked import bundled, destination, readable
from bot.services.skill_files.reading import MAX_FILES, NOT_BUNDLED


@dataclass(frozen=True)
class SkillsOnDisk:
    """The skills in a folder on the user's own disk."""

    root: Path
    is_repository: bool = False
    """Whether links must stay inside `root`. Those in a home folder may lead anywhere."""

    async def names_in(self, folder: str) -> list[str]:
        top = self.root / await self.real_path(folder)
        return [path.name for path in top.iterdir() if path.is_symlink() or path.is_dir()] if top.is_dir() else []

    async def paths_under(self, folder: str) -> list[str]:
        return await bundled(self, folder)

    async def read_all(self, paths: Collection[str]) -> dict[str, bytes]:
        reals = await readable(self, paths)
        return {path: data for path, real in reals.items() if (data := await self.file(real)) is not None}

    async def real_path(self, path: str) -> str:
        return self.follow(path)

    def follow(self, path: str) -> str:
        """Return where a path leads through any links, or raise `BadLink`. It is absolute if that is outside `root`."""
        root = Path(os.path.realpath(self.root))
        real = root
        for part in accumulate(Path(path).parts, posixpath.join):
            if _loops(root / part):
                raise BadLink.at(part, "loop")
            real = Path(os.path.realpath(root / part))
            if self.is_repository and (not real.is_relative_to(root) or ".git" in real.relative_to(root).parts):
                raise BadLink.at(part, "outside")
        return (real.relative_to(root) if real.is_relative_to(root) else real).as_posix()

    async def listing(self, real: str) -> dict[str, bool]:
        """Return the files and links under a real folder, each with whether it is a link. It stops past `MAX_FILES`."""
        top = self.root / real
        paths = islice(walk(top, with_links=True), MAX_FILES + 1)
        return {path.relative_to(top).as_posix(): path.is_symlink() for path in paths}

    async def is_file(self, real: str) -> bool:
        return (self.root / real).is_file()

    async def file(self, path: str) -> bytes | None:
        """Return a file's contents, cut just past the size limit, or None if there is no such file."""
        try:
            with (self.root / path).open("rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except OSError as error:
            raise UsageError(f"`{path}` cannot be read: {error.strerror}.") from None

    async def write(self, folder: str, texts: dict[str, str], deleted: Collection[str] = ()) -> None:
        """Write files into a skill's folder, and delete others, with the folders that this empties."""
        top = self.root / await self.real_path(folder)
        written = {self.root / await destination(self, folder, path): text for path, text in texts.items()}
        removed = [self.root / await destination(self, folder, path, is_deleted=True) for path in deleted]
        try:
            for place in removed:
                place.unlink(missing_ok=True)
                for parent in place.relative_to(top).parents[:-1]:
                    with suppress(OSError):  # it holds other files
                        (top / parent).rmdir()
            for place, text in written.items():
                place.parent.mkdir(parents=True, exist_ok=True)
                place.write_text(text, encoding="utf-8")
        except OSError as error:
            raise WardmoteError(f"`{folder}` could not be written: {error.strerror}.") from None


def _loops(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def walk(top: Path, *, with_links: bool = False) -> Iterator[Path]:
    """Yield every file under a folder, apart from what tools leave behind. `with_links` adds links of every kind."""
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - NOT_BUNDLED)
        for name in sorted([*names, *folders]):
            path = Path(folder, name)
            if (with_links and path.is_symlink()) or path.is_file():
                yield path
