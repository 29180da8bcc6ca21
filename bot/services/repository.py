"""A repository's text at one commit, to list, search and read. Nothing in it is ever unpacked to disk or run."""

import asyncio
import re
import tarfile
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import IO, Protocol

from bot.errors import WardmoteError
from bot.text import citations, decisions
from bot.text.citations import Citation, Cited
from bot.text.secrets import redact, redact_lines

MAX_ARCHIVE_BYTES = 200 << 20
MAX_TEXT_BYTES = 100 << 20
MAX_FILE_BYTES = 300_000

_TREE_LINES = 400
_READ_CHARACTERS = 12_000
_MATCHES = 25
_MOST_RECORDS = 200
_SECRET_FILE = re.compile(
    r"(^|/)(\.env(rc|[.-](?!example|sample)[^/]*)?|\.(npmrc|pypirc|netrc|git-credentials|pgpass|htpasswd|dockercfg)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|\.?(credentials|secrets?)(([./][^/]*)?\.(json|ya?ml|toml|ini|txt|enc))?"
    r"|[^/]*\.(env|pem|key|p12|pfx|jks|keystore|tfstate(\.backup)?|tfvars))$",
    re.IGNORECASE,
)
_VENDORED = re.compile(r"(^|/)(node_modules|vendor|third_party|\.venv)/")


class Origin(Protocol):
    """A repository on GitHub, or a checkout."""

    async def commit(self) -> str | None: ...

    async def archive(self, commit: str, into: IO[bytes], max_bytes: int) -> None: ...


class Repository:
    """Each method can be a step. The archive is fetched when the first one really runs."""

    def __init__(self, origin: Origin, commit: str) -> None:
        self._origin = origin
        self._commit = commit
        self._loaded: dict[str, str] | None = None

    async def tree(self) -> str:
        """Every path, or as many levels as fit, with deeper folders counted."""
        paths = [path.split("/") for path in sorted(await self._files())]
        lines: list[str] = []
        for depth in range(min(max(map(len, paths), default=0), 12), 0, -1):
            groups = Counter("/".join(parts[:depth]) + "/" * (len(parts) > depth) for parts in paths)
            lines = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in groups.items()]
            if len(lines) <= _TREE_LINES:
                break
        return _first(lines, _TREE_LINES)

    async def read(self, path: str) -> str:
        """A file's start, or a folder's paths. Only names from the archive match, so no path leads out of it."""
        files, path = await self._files(), path.strip().removeprefix("./").strip("/")
        if path not in files:
            inside = [name for name in sorted(files) if name.startswith(f"{path}/")]
            return _first(inside, _TREE_LINES) or "There is no such text file."
        text = redact(files[path])
        rest = len(text) - _READ_CHARACTERS
        return text[:_READ_CHARACTERS] + (f"\n[{rest:,} more characters]" if rest > 0 else "")

    async def search(self, text: str) -> str:
        """Lines that hold the text, in any letter case."""
        files, wanted = await self._files(), text.lower()
        matches = (
            f"{path}:{number}: {line.strip()[:200]}"
            for path, content in files.items()
            if wanted in content.lower()
            for number, line in enumerate(redact_lines(content).split("\n"), 1)
            if wanted in line.lower()
        )
        found = await asyncio.to_thread(lambda: list(islice(matches, _MATCHES + 1)))
        return "\n".join(found[:_MATCHES]) + ("\n[and more]" if found[_MATCHES:] else "") or "No line holds that."

    async def verify(self, cited: Sequence[Cited]) -> list[Citation]:
        files = await self._files() if cited else {}
        return [citations.verify(one, files) for one in cited]

    async def excerpts(self, cited: Sequence[Cited]) -> list[str]:
        """The real lines around each quote that is there."""
        files = await self._files()
        return list(dict.fromkeys(citations.around(c, files[c.path]) for c in await self.verify(cited) if c.verified))

    async def records(self, folder: str) -> dict[str, str]:
        """The decision records in a folder, by path, newest first."""
        files = await self._files()
        paths = decisions.in_order(
            path for path in files if path.startswith(f"{folder}/") and not _is_index(path, folder)
        )
        return {path: redact(files[path])[:_READ_CHARACTERS] for path in paths[::-1][:_MOST_RECORDS]}

    async def _files(self) -> dict[str, str]:
        if self._loaded is None:
            with tempfile.TemporaryFile() as archive:
                await self._origin.archive(self._commit, archive, MAX_ARCHIVE_BYTES)
                archive.seek(0)
                self._loaded = await asyncio.to_thread(_text_files, archive)
        return self._loaded


def _is_index(path: str, folder: str) -> bool:
    return path.removeprefix(f"{folder}/").lower().partition(".")[0] in ("readme", "index")


def holds_secrets(path: str) -> bool:
    return bool(_SECRET_FILE.search(path))


def _text_files(archive: IO[bytes]) -> dict[str, str]:
    files, total = {}, 0
    try:
        with tarfile.open(fileobj=archive, mode="r|*") as tar:
            for member in tar:
                path = member.name.partition("/")[2]
                skipped = member.size > MAX_FILE_BYTES or holds_secrets(path) or _VENDORED.search(path)
                if member.isfile() and not skipped and (file := tar.extractfile(member)):
                    if b"\0" not in (data := file.read()):
                        files[path] = data.decode(errors="replace")
                        total += len(data)
                    if total > MAX_TEXT_BYTES:
                        raise WardmoteError(f"It holds more than {MAX_TEXT_BYTES >> 20} MB of text.")
    except tarfile.TarError:
        raise WardmoteError("Its archive is damaged.") from None
    return files


def _first(lines: list[str], count: int) -> str:
    return "\n".join(lines[:count]) + (f"\n[{len(lines) - count:,} more]" if len(lines) > count else "")
