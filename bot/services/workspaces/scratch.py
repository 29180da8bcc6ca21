"""A scratch git repository that the sandbox never sees, so no hook or setting of the workspace's can reach git."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from bot.domain import Change, Edit
from bot.errors import TooLarge
from bot.services.git import objects
from bot.services.git.objects import SUBMODULE
from bot.services.git.process import Git
from bot.services.git.reader import GitReader
from bot.services.git.sources import LocalSource
from bot.services.workspaces import metadata

MAX_FILES = 500
MAX_PATCH_BYTES = 5_000_000
MAX_UNDONE = (5_000, 200_000_000)
"""The most files and bytes of the base that a proof puts back."""

_LITTER = "__pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .coverage *.egg-info/ node_modules/"


class ScratchRepo:
    """A git repository that turns commits into folders, and folders into edits.

    It borrows the objects of a clone, and writes none there.
    """

    def __init__(self, folder: Path) -> None:
        self.git = Git.isolated(folder)
        self.reader = GitReader(LocalSource(self.git))
        self._indexing = asyncio.Lock()

    def create(self, borrowing: Path | None) -> None:
        """Make the repository, which can then read the objects in the folder `borrowing`."""
        if not self.git.folder.exists():
            self.git.create()
        (self.git.folder / "info/exclude").write_text("\n".join(_LITTER.split()))
        if borrowing:
            self.git.borrow(borrowing)

    async def unpack(self, commit: str, into: Path) -> None:
        """Write a commit's files into a folder."""
        await self._working_in(into).run("read-tree", "--reset", "-u", commit)

    async def snapshot(self, folder: Path) -> str:
        """Return the tree of all in a folder that is not ignored."""
        async with self._indexing, metadata.hidden(folder, self.git.folder / "hidden"):
            await self._working_in(folder).run("add", "--all")
            return await self.git.line("write-tree")

    async def edits(
        self, before: str, after: str, most: tuple[int, int] = (MAX_FILES, MAX_PATCH_BYTES)
    ) -> tuple[Edit, ...]:
        """Return the edits that lead from one tree to another. An edit cannot move a submodule."""
        differences = await objects.diff_entries(self.git, before, after, find_renames=False)
        sides = {
            objects.shown(entry.path): entry.after
            for entry in differences
            if all(side.mode != SUBMODULE for side in (entry.before, entry.after) if side)
        }
        sizes = await objects.sizes(self.git, (side.id for side in sides.values() if side))
        if len(sides) > most[0] or sum(sizes[side.id] for side in sides.values() if side) > most[1]:
            raise TooLarge(f"The change is larger than {most[0]:,} files or {most[1]:,} bytes.")
        blobs = await objects.contents(self.git, sizes)
        return tuple(
            Edit.of(path, blobs[side.id], side.mode) if side else Edit.of(path, None) for path, side in sides.items()
        )

    async def changes(self, before: str, after: str) -> list[Change]:
        """Return the files that differ between two trees."""
        return await self.reader.changes(before, after)

    async def tree(self, start: str, edits: Sequence[Edit]) -> str:
        """Return the tree that these edits make of a commit."""
        return await objects.write_tree(self.git, start, edits)

    def _working_in(self, folder: Path) -> Git:
        return Git(folder, self.git.environment).with_variables(GIT_DIR=str(self.git.folder), GIT_WORK_TREE=str(folder))
