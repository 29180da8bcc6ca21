"""What an agent can do with a repository at one commit: list, read and search it. No secret's file is in reach."""

import asyncio
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from itertools import islice
from typing import Protocol

from bot.agents import citations
from bot.agents.citations import Citation, Cited
from bot.formats import decisions
from bot.services.durable.steps import step_named
from bot.services.git.reader import MEDIA, GitReader
from bot.text.secrets import redact, redact_lines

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
# These are only kept out of listings. Whether a file can be read goes by its bytes.
_BINARY = (*MEDIA, ".bmp", ".eot", ".whl", ".exe", ".dll", ".so", ".wasm", ".class", ".pyc", ".mo", ".lockb")


class Origin(Protocol):
    """A source of code to read: a repository on GitHub, or a local checkout."""

    reader: GitReader

    async def commit(self) -> str | None: ...


class CodeTools:
    """The read-only tools of an agent. Each is a step, and nothing is fetched until one really runs."""

    def __init__(self, origin: Origin, commit: str) -> None:
        self._reader = origin.reader
        self._commit = commit

    @step_named("tree")
    async def tree(self) -> str:
        """Return every path, or as many levels as fit, with deeper folders counted."""
        sizes = await self._reader.small_files(self._commit)
        return await asyncio.to_thread(lambda: _outline(_listed(_readable(sizes, sizes))))

    @step_named("read")
    async def read(self, path: str) -> str:
        """Return a file's start, or a folder's paths."""
        path = path.strip().removeprefix("./").strip("/")
        if (text := (await self._texts([path])).get(path)) is None:
            return _first(_listed(await self._under(path)), _TREE_LINES) or "There is no such text file."
        text = redact(text)
        rest = len(text) - _READ_CHARACTERS
        return text[:_READ_CHARACTERS] + (f"\n[{rest:,} more characters]" if rest > 0 else "")

    @step_named("search")
    async def search(self, text: str) -> str:
        """Return the first lines that hold the text, in any letter case."""
        sizes = await self._reader.small_files(self._commit)
        found: list[str] = []
        waiting: list[str] = []
        async with aclosing(self._reader.search(self._commit, text)) as paths:
            async for path in paths:
                waiting += _readable([path], sizes)
                if len(found) + len(waiting) > _MATCHES:  # enough, unless some match only in a secret
                    found, waiting = found + await self._matches(waiting, text), []
                if len(found) > _MATCHES:
                    break
        found += await self._matches(waiting, text)
        return "\n".join(found[:_MATCHES]) + ("\n[and more]" if found[_MATCHES:] else "") or "No line holds that."

    @step_named("verify")
    async def verify(self, cited: Sequence[Cited]) -> list[Citation]:
        """Return each citation, with whether the code bears it out."""
        texts = await self._texts({citations.path_of(one) for one in cited})
        return await asyncio.to_thread(lambda: [citations.verify(one, texts) for one in cited])

    @step_named("excerpts")
    async def excerpts(self, cited: Sequence[Cited]) -> list[str]:
        """Return the real lines around each quote that is there."""
        texts = await self._texts({citations.path_of(one) for one in cited})
        found = (citations.verify(one, texts) for one in cited)
        return list(dict.fromkeys(citations.around(one, texts[one.path]) for one in found if one.verified))

    @step_named("records")
    async def records(self, folder: str) -> dict[str, str]:
        """Return the decision records in a folder, by path, newest first."""
        paths = decisions.in_order(path for path in await self._under(folder) if not _is_index(path, folder))
        texts = await self._texts(paths[::-1][:_MOST_RECORDS])
        return {path: redact(text)[:_READ_CHARACTERS] for path, text in texts.items()}

    async def _under(self, folder: str) -> list[str]:
        sizes, prefix = await self._reader.small_files(self._commit), f"{folder}/"
        return await asyncio.to_thread(
            lambda: list(_readable((path for path in sizes if path.startswith(prefix)), sizes))
        )

    async def _texts(self, paths: Collection[str]) -> dict[str, str]:
        """Return the text, by path, of those of these files that an agent may read.

        A path must be spelt exactly as the tree has it, and a symbolic link is never followed.
        """
        if not paths:
            return {}
        wanted = list(_readable(paths, await self._reader.small_files(self._commit)))
        files = await self._reader.read_all(self._commit, wanted)
        return {path: data.decode(errors="replace") for path, data in files.items() if b"\0" not in data}

    async def _matches(self, paths: Sequence[str], text: str) -> list[str]:
        """Return the matching lines, after redaction, so that a search cannot confirm a guess at a secret."""
        texts, wanted = await self._texts(paths), text.lower()
        matches = (
            f"{path}:{number}: {line.strip()[:200]}"
            for path, content in texts.items()
            for number, line in enumerate(redact_lines(content).split("\n"), 1)
            if wanted in line.lower()
        )
        return await asyncio.to_thread(lambda: list(islice(matches, _MATCHES + 1)))


def holds_secrets(path: str) -> bool:
    """Return whether a file's name says that it holds credentials."""
    return bool(_SECRET_FILE.search(path))


def _readable(paths: Iterable[str], sizes: Mapping[str, int]) -> Iterator[str]:
    for path in paths:
        is_small = path in sizes and sizes[path] <= MAX_FILE_BYTES
        if is_small and not (holds_secrets(path) or _VENDORED.search(path)):
            yield path


def _listed(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if not path.lower().endswith(_BINARY))


def _outline(paths: Sequence[str]) -> str:
    lines: list[str] = []
    for depth in range(1, 13):
        groups = Counter(_cut_at(path, depth) for path in paths)
        if lines and len(groups) > _TREE_LINES:
            break
        lines = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in groups.items()]
    return _first(lines, _TREE_LINES)


def _cut_at(path: str, depth: int) -> str:
    """Return the path or, if it lies deeper than this, its folder at that depth, with a slash."""
    parts = path.split("/", depth)
    return path.removesuffix(parts[depth]) if len(parts) > depth else path


def _is_index(path: str, folder: str) -> bool:
    return path.removeprefix(f"{folder}/").lower().partition(".")[0] in ("readme", "index")


def _first(lines: list[str], count: int) -> str:
    return "\n".join(lines[:count]) + (f"\n[{len(lines) - count:,} more]" if len(lines) > count else "")
