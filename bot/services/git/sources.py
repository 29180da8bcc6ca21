"""Where a reader's objects come from: a repository on this machine that has them all, or a clone that fetches them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol

import cachetools

from bot.errors import GitError
from bot.services.git import objects
from bot.services.git.process import Git

SMALL_FILE_BYTES = 1 << 20

Listing = Mapping[str, int]

_MOST_LISTED_FILES = 500_000  # about 80 MB
_SEARCHES_AT_ONCE = 2


class Shared:
    """What the readers of one process share, so that twenty runs take little more memory than one."""

    def __init__(self) -> None:
        self.searching = asyncio.Semaphore(_SEARCHES_AT_ONCE)
        self._listing = asyncio.Lock()
        self._listings: cachetools.LRUCache[str, Listing] = cachetools.LRUCache(_MOST_LISTED_FILES, getsizeof=len)

    async def listing(self, commit: str, make: Callable[[], Awaitable[Listing]]) -> Listing:
        """Return the listing of a commit, which is made once and then kept while there is room."""
        async with self._listing:
            if (listing := self._listings.get(commit)) is None:
                listing = await make()
                if 0 < len(listing) <= _MOST_LISTED_FILES:
                    self._listings[commit] = listing
        return listing


class ObjectSource(Protocol):
    """A git repository, and the means to get what it lacks."""

    @property
    def shared(self) -> Shared: ...

    def open(self, *commits: str, with_small_files: bool = False) -> AbstractAsyncContextManager[Git]:
        """Return git in a repository that has these commits and their trees, and that stays while it is open."""

    async def fetch_blobs(self, ids: Sequence[str]) -> dict[str, int]:
        """Get these blobs into the open repository, and return their sizes."""

    async def deepen(self, commit: str, depth: int) -> None:
        """Get this many generations of a commit's history into the open repository."""

    async def copy_commits(self, into: Git, commit: str, depth: int) -> None:
        """Give another bare repository at least this many generations of a commit, if there are, and their tags."""

    async def copy_trees(self, into: Git, trees: Sequence[str]) -> None:
        """Give these trees, with their small files, to a repository that `copy_commits` has filled."""


class LocalSource:
    """A repository that fetches nothing: a user's checkout, or a workspace's scratch repository."""

    def __init__(self, git: Git) -> None:
        self.shared = Shared()
        self._git = git

    @asynccontextmanager
    async def open(self, *commits: str, with_small_files: bool = False) -> AsyncIterator[Git]:
        yield self._git

    async def fetch_blobs(self, ids: Sequence[str]) -> dict[str, int]:
        sizes = await objects.sizes(self._git, ids)
        if missing := set(ids) - sizes.keys():
            raise GitError(f"The repository lacks the object `{min(missing)}`.")
        return sizes

    async def deepen(self, commit: str, depth: int) -> None:
        """Do nothing, as a shallow checkout is its user's to deepen."""

    async def copy_commits(self, into: Git, commit: str, depth: int) -> None:
        """Lend all objects and tags, and say where a shallow history ends."""
        into.borrow(self._git.folder / await self._git.line("rev-parse", "--git-path", "objects"))
        tags = await self._git.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (into.folder / "packed-refs").write_bytes(tags)
        shallow = self._git.folder / await self._git.line("rev-parse", "--git-path", "shallow")
        if shallow.exists():
            (into.folder / "shallow").write_bytes(shallow.read_bytes())

    async def copy_trees(self, into: Git, trees: Sequence[str]) -> None:
        """Do nothing, as they are lent already."""
