"""Adapters for an origin of the caller's own, which gives a commit as a tar file."""

import tarfile
import tempfile
from collections.abc import AsyncGenerator, Collection
from types import SimpleNamespace
from typing import IO, Any, Protocol

from bot.agents import code_tools
from bot.agents import scout as scouting
from bot.agents.asking import Agents
from bot.errors import WardmoteError
from bot.services.durable.steps import Steps
from bot.services.git.objects import is_commit_id

MAX_ARCHIVE_BYTES = 200 << 20
MAX_TEXT_BYTES = 100 << 20


class Origin(Protocol):
    """A source of commits as archives."""

    async def commit(self) -> str | None: ...

    async def archive(self, commit: str, into: IO[bytes], max_bytes: int) -> None: ...


class Repository(code_tools.CodeTools):
    """The tools of an agent, over any origin."""

    def __init__(self, origin: Origin, commit: str) -> None:
        named = SimpleNamespace(reader=_ArchiveReader(origin))  # a clone knows no branch
        super().__init__(_with_reader(origin) if is_commit_id(commit) else named, commit)


async def scout(
    origin: Origin | None, purpose: str, agents: Agents, step: Steps, *, records: str = ""
) -> scouting.Findings:
    """Return what the scout finds in any origin."""
    return await scouting.scout(_with_reader(origin) if origin else None, purpose, agents, step, records=records)


def _with_reader(origin: Origin) -> Any:
    return origin if hasattr(origin, "reader") else SimpleNamespace(commit=origin.commit, reader=_ArchiveReader(origin))


class _ArchiveReader:
    """As much of a GitReader as the tools use."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._files: dict[str, bytes] = {}

    async def small_files(self, commit: str) -> dict[str, int]:
        if not self._files:
            with tempfile.TemporaryFile() as archive:
                await self._origin.archive(commit, archive, MAX_ARCHIVE_BYTES)
                archive.seek(0)
                self._files = _small_files(archive)
        return {path: len(data) for path, data in self._files.items()}

    async def read_all(self, commit: str, paths: Collection[str]) -> dict[str, bytes]:
        return {path: self._files[path] for path in paths}

    async def search(self, commit: str, text: str) -> AsyncGenerator[str, None]:
        for path in self._files:  # the tools look for the lines themselves
            yield path


def _small_files(archive: IO[bytes]) -> dict[str, bytes]:
    files, size = {}, 0
    try:
        with tarfile.open(fileobj=archive, mode="r|*") as tar:
            for member in tar:
                if member.isfile() and member.size <= code_tools.MAX_FILE_BYTES and (file := tar.extractfile(member)):
                    files[member.name.partition("/")[2]], size = file.read(), size + member.size
                if size > MAX_TEXT_BYTES:
                    raise WardmoteError(f"It holds more than {MAX_TEXT_BYTES >> 20} MB of text.")
    except tarfile.TarError:
        raise WardmoteError("Its archive is damaged.") from None
    return files
