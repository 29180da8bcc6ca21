"""Adapters for what a Repo and its parts could do."""

from collections.abc import Mapping
from typing import IO

from bot.domain import Edit
from bot.legacy.diffs import Diffs
from bot.services.github.proposals import Proposals
from bot.services.github.repo import Repo


def _diffs(self: Repo) -> Diffs:
    return Diffs(self._http, self._path)


diffs = property(_diffs)


async def listing(self: Repo, folder: str, commit: str) -> dict[str, bool]:
    """Return each name in a folder, with whether it is a folder too."""
    found = await self.commit(commit)
    paths = await self.reader.files(found, [folder] if folder else []) if found else {}
    parts = (path.removeprefix(f"{folder}/").partition("/") for path in paths if path != folder)
    return {name: bool(slash) for name, slash, _ in parts}


async def is_private(self: Repo) -> bool:
    """Return True also for a repository that cannot be seen."""
    return await self.visibility() != "public"


async def is_known_private(self: Repo) -> bool:
    """Return whether GitHub says that the repository is private."""
    return (await self._http.request("GET", self._path)).json().get("private") is True


async def token(self: Repo) -> str:
    """Return the account's token."""
    return await self.remote.credentials.token()


async def archive(self: Repo, commit: str, into: IO[bytes], max_bytes: int) -> None:
    """Download a commit as a tar file."""
    await self._http.download(f"{self._path}/tarball/{commit}", into, max_bytes)


async def push(self: Proposals, branch: str, start: str, files: Mapping[str, str], message: str) -> str:
    """Make the branch add these texts and no others, and return its commit."""
    return await self.replace(branch, start, [Edit.of(path, text.encode()) for path, text in files.items()], message)
