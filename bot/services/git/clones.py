"""The clones on this machine: one bare repository for each, shared by runs, and removed when it is not wanted."""

import asyncio
import shutil
import tempfile
import time
import weakref
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bot.services.git.process import Git
from bot.services.git.sources import Shared
from bot.settings import Settings

DIRTY = "dirty"
"""A file in a clone that is being written. A clone that still has it when nobody uses it is thrown away."""

_IDLE_SECONDS = 7 * 24 * 3_600
_RUNS_END_SECONDS = 3_600  # a run that is in flight at an uninstall can still clone a public repository
_MOST_PACKS = 500  # each download adds one, and git slows down with their number


class Clones:
    """A cache of clones, by keys such as `7007/acme/shop`. Without a folder, it lasts as long as this object."""

    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        self.most_bytes = settings.max_clone_mb << 20
        self.shared = Shared()
        self._most_in_all = settings.max_clones_mb << 20
        self._folder = folder and folder.resolve()
        self._unmeasured = 0
        self._users = Counter[Path]()
        self._downloading: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def folder(self) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="wardmote-clones-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        return self._folder

    @asynccontextmanager
    async def use(self, key: str) -> AsyncIterator[Git]:
        """Return git in the clone with this key, which is created if need be. No clone is removed while it is used."""
        git = Git.isolated(self.folder / f"{key.lower()}.git")
        is_first = not self._users[git.folder]
        self._users[git.folder] += 1
        try:
            damaged = self._set_aside(git.folder) if is_first and not _is_sound(git.folder) else None
            if not git.folder.exists():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                git.create()
            (git.folder / "info").touch()  # its time is that of the last use
            await _delete(damaged)
            yield git
        finally:
            self._users -= Counter([git.folder])
            if not _is_sound(git.folder):
                await self._remove(git.folder)

    def downloading(self, git: Git) -> asyncio.Lock:
        """Return the lock that a download into this clone must hold."""
        return self._downloading[git.folder]

    async def note_download(self, size: int) -> None:
        """Make room once a hundredth of the cache has been downloaded, as that means measuring every clone."""
        self._unmeasured += size
        if self._unmeasured > self._most_in_all // 100:
            await self._make_room()

    async def _make_room(self) -> None:
        """Remove the clones that have outgrown their cap, and then the least recently used until the rest fit."""
        self._unmeasured = 0
        sizes = await asyncio.to_thread(lambda: {clone: size_of(clone) for clone in self._oldest_first()})
        total = sum(sizes.values())
        for clone, size in sizes.items():
            if (size > self.most_bytes or total > self._most_in_all) and await self._remove(clone):
                total -= size

    async def sweep(self, uninstalled: Mapping[str, float]) -> None:
        """Remove what is no longer wanted. `uninstalled` has when each installation or repository was removed."""
        for clone in await asyncio.to_thread(self._oldest_first):
            key = clone.relative_to(self.folder).as_posix().removesuffix(".git")
            removed_at = max(uninstalled.get(name, 0) for name in (key, key.partition("/")[0]))
            is_idle = _time_of(clone / "info") < time.time() - _IDLE_SECONDS
            is_fragmented = len(list(clone.glob("objects/pack/*.pack"))) > _MOST_PACKS
            if is_idle or is_fragmented or _time_of(clone / "HEAD") < removed_at + _RUNS_END_SECONDS:
                await self._remove(clone)
        for left in self.folder.glob(".removed-*"):  # by a process that was killed
            await _delete(left)
        await self._make_room()

    def _oldest_first(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*/*/*.git"), key=lambda clone: _time_of(clone / "info"))

    async def _remove(self, clone: Path) -> bool:
        if self._users[clone]:
            return False
        self._downloading.pop(clone, None)
        await _delete(self._set_aside(clone))
        return True

    def _set_aside(self, clone: Path) -> Path | None:
        """Move a clone out of the way in one step, so that no run can meet it half deleted. Return where it is now."""
        if not clone.exists():
            return None
        aside = Path(tempfile.mkdtemp(prefix=".removed-", dir=self.folder))
        clone.rename(aside / "clone")
        return aside


def size_of(clone: Path) -> int:
    """Return the bytes of a clone's packs, with one that is still arriving."""
    size = 0
    for pack in clone.glob("objects/pack/*"):
        with suppress(FileNotFoundError):
            size += pack.stat().st_size
    return size


def _is_sound(clone: Path) -> bool:
    return (clone / "HEAD").exists() and not (clone / DIRTY).exists()


def _time_of(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0


async def _delete(folder: Path | None) -> None:
    if folder:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
