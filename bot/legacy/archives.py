"""An agent's released tools, and adapters for an origin of the caller's own, which gives a commit as a tar file."""

import re
import tarfile
import tempfile
from collections.abc import Collection, Sequence
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any, Protocol

from pydantic import Field

from bot.agents import citations, code_tools
from bot.agents import scout as scouting
from bot.agents.asking import Agents
from bot.agents.citations import Cited
from bot.domain import Reply
from bot.errors import WardmoteError
from bot.formats.decisions import Conflict
from bot.services.durable.steps import Steps, step_named
from bot.services.git.grep import Query
from bot.services.git.objects import is_commit_id
from bot.services.models.interface import can_use_tools
from bot.text.secrets import redact, redact_lines

MAX_ARCHIVE_BYTES = 200 << 20
MAX_TEXT_BYTES = 100 << 20
MAX_FILE_BYTES = 300_000
LOOKS_A_TURN = 6

_LISTED = 400
_READ_CHARACTERS = 12_000
_MATCHES = 25
_AROUND = 8


class Move(Reply):
    """One turn of the released scout."""

    read: list[str]
    search: list[str]
    brief: str
    excerpts: list[Cited] = Field(default_factory=list)
    conflicts: list[Conflict] = Field(default_factory=list)


class Origin(Protocol):
    """A source of commits as archives."""

    async def commit(self) -> str | None: ...

    async def archive(self, commit: str, into: IO[bytes], max_bytes: int) -> None: ...


class Repository(code_tools.CodeTools):
    """The code of any origin, with the released tools over it."""

    def __init__(self, origin: Origin, commit: str) -> None:
        self.has_history = hasattr(origin, "reader") and is_commit_id(commit)  # a clone knows no branch
        source: Any = origin if self.has_history else SimpleNamespace(reader=_ArchiveReader(origin))
        super().__init__(source, commit)

    @step_named("read")
    async def read(self, path: str) -> str:
        """Return a file's start, or a folder's paths."""
        path = code_tools.plain_path(path)
        if (text := (await self.texts([path])).get(path)) is None:
            inside = sorted(known for known in await self.sizes() if known.startswith(f"{path}/"))
            more = [f"[{len(inside) - _LISTED:,} more]"] if inside[_LISTED:] else []
            return "\n".join(inside[:_LISTED] + more) or "There is no such text file."
        text = redact(text)
        rest = len(text) - _READ_CHARACTERS
        return text[:_READ_CHARACTERS] + (f"\n[{rest:,} more characters]" if rest > 0 else "")

    @step_named("search")
    async def search(self, text: str) -> str:
        """Return the first lines that hold the text, in any letter case."""
        is_one_line = "\n" not in text and "\0" not in text
        paths = await self.matching_files(Query(re.escape(text), ignores_case=True)) if is_one_line else []
        found: list[str] = []
        for start in range(0, len(paths), _MATCHES):
            matches = (
                f"{path}:{number}: {line.strip()[:200]}"
                for path, content in (await self.texts(paths[start : start + _MATCHES])).items()
                for number, line in enumerate(redact_lines(content).split("\n"), 1)
                if text.lower() in line.lower()
            )
            if len(found := [*found, *islice(matches, _MATCHES + 1)]) > _MATCHES:
                return "\n".join([*found[:_MATCHES], "[and more]"])
        return "\n".join(found) or "No line holds that."

    @step_named("excerpts")
    async def excerpts(self, cited: Sequence[Cited]) -> list[str]:
        """Return the real lines around each quote that is there."""
        texts = await self.texts({citations.path_of(one) for one in cited})
        found = (citations.verify(one, texts) for one in cited)
        return list(dict.fromkeys(around(one, texts[one.path]) for one in found if one.verified))

    async def matching_files(self, query: Query, among: Collection[str] = ()) -> list[str]:
        if self.has_history:
            return await super().matching_files(query, among)
        return list(await self.matching_lines(query, list(among or await self.sizes())))

    async def matching_lines(self, query: Query, paths: Sequence[str]) -> dict[str, list[int]]:
        if self.has_history:
            return await super().matching_lines(query, paths)
        try:
            pattern = re.compile(query.pattern, re.IGNORECASE if query.ignores_case else 0)
        except re.error as error:
            raise WardmoteError(f"The pattern cannot be used: {error}.") from None
        found = {
            path: [number for number, line in enumerate(text.split("\n"), 1) if pattern.search(line.rstrip("\r"))]
            for path, text in (await self.texts(paths)).items()
        }
        return {path: numbers for path, numbers in found.items() if numbers}


async def scout(
    origin: Origin | None, purpose: str, agents: Agents, step: Steps, *, records: str = ""
) -> scouting.Findings:
    """Return what the scout finds in any origin."""
    given: Any = origin
    if origin is None or hasattr(origin, "reader") or not can_use_tools(agents.model):
        return await scouting.scout(given, purpose, agents, step, records=records)
    try:
        commit = await step(origin.commit)
        repository = Repository(origin, commit) if commit else None
        tree = await step(repository.tree) if repository else ""
    except WardmoteError as error:
        return scouting.Findings(missing=f"The repository could not be read. {error}")
    if not (repository and tree):
        return scouting.Findings(missing="There is no committed code to read.")
    tokens = agents.model.window // 8
    return await scouting.explore(repository, tree, purpose, agents, step, aim="plan", records=records, tokens=tokens)


def around(citation: citations.Citation, text: str) -> str:
    """Return the cited lines of a file and those near them, numbered, with secrets redacted."""
    start = max(1, citation.first_line - _AROUND)
    lines = redact_lines(text).split("\n")[start - 1 : citation.last_line + _AROUND]
    shown = (f"{number}: {line.rstrip()[:300]}" for number, line in enumerate(lines, start))
    return "\n".join([f"=== {citation.path}", *shown])


class _ArchiveReader:
    """As much of a GitReader as reading files takes."""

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

    async def read_all(self, commit: str, paths: Collection[str], most: int) -> dict[str, bytes]:
        return {path: self._files[path] for path in paths}


def _small_files(archive: IO[bytes]) -> dict[str, bytes]:
    files, size = {}, 0
    try:
        with tarfile.open(fileobj=archive, mode="r|*") as tar:
            for member in tar:
                if member.isfile() and member.size <= MAX_FILE_BYTES and (file := tar.extractfile(member)):
                    files[member.name.partition("/")[2]], size = file.read(), size + member.size
                if size > MAX_TEXT_BYTES:
                    raise WardmoteError(f"It holds more than {MAX_TEXT_BYTES >> 20} MB of text.")
    except tarfile.TarError:
        raise WardmoteError("Its archive is damaged.") from None
    return files
