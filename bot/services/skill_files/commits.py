"""Skills as a commit holds them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from bot.domain import LINK
from bot.formats.skills import MAX_FILE_BYTES
from bot.services.git.links import LinkedTree
from bot.services.git.reader import GitReader
from bot.services.skill_files.linked import bundled, readable
from bot.services.skill_files.reading import NOT_BUNDLED


@dataclass(frozen=True)
class CommittedSkills:
    """The skills of a commit."""

    reader: GitReader
    commit: str

    async def names_in(self, folder: str) -> list[str]:
        listed = await self.listing(await self.real_path(f"{folder}/"))
        return sorted({path.partition("/")[0] for path, is_link in listed.items() if is_link or "/" in path})

    async def paths_under(self, folder: str) -> list[str]:
        return await bundled(self, folder)

    async def read_all(self, paths: Collection[str]) -> dict[str, bytes]:
        reals = await readable(self, paths)
        found = await self.reader.read_all(self.commit, set(reals.values()), MAX_FILE_BYTES)
        return {path: found[real] for path, real in reals.items() if real in found}

    async def real_path(self, path: str) -> str:
        return await self._tree.real_path(path)

    async def listing(self, real: str) -> dict[str, bool]:
        entries = await self._tree.under(real)
        return {
            path: entry.mode == LINK for path, entry in entries.items() if NOT_BUNDLED.isdisjoint(path.split("/")[:-1])
        }

    async def is_file(self, real: str) -> bool:
        return await self.mode(real) is not None

    async def mode(self, real: str) -> str | None:
        """Return git's mode of a file, or None if there is no such file."""
        entry = await self._tree.entry(real)
        return entry.mode if entry else None

    @cached_property
    def _tree(self) -> LinkedTree:
        return LinkedTree(self.reader, self.commit)
