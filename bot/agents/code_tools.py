"""The code that agents may read: a commit's text files, without any file of secrets and with secrets redacted."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from typing import Protocol

from bot.agents import citations
from bot.agents.citations import Citation, Cited
from bot.formats import decisions
from bot.services.durable.steps import step_named
from bot.services.git import grep
from bot.services.git.reader import MEDIA, GitReader
from bot.services.git.sources import SMALL_FILE_BYTES
from bot.text.image_data import without_image_data
from bot.text.secrets import holds_secrets as holds_secrets
from bot.text.secrets import redact, redact_lines

_TREE_LINES = 400
_RECORD_CHARACTERS = 12_000
_MOST_RECORDS = 200
# These two are only kept out of the first overview. Whether a file can be read goes by its bytes.
_VENDORED = re.compile(r"(^|/)(node_modules|vendor|third_party|\.venv)/")
_BINARY = (*MEDIA, ".bmp", ".eot", ".whl", ".exe", ".dll", ".so", ".wasm", ".class", ".pyc", ".mo", ".lockb")
_DOCUMENTS = (".md", ".markdown", ".mdx", ".html", ".htm", ".xhtml", ".txt", ".rst", ".adoc")


class Origin(Protocol):
    """A source of code to read: a repository on GitHub, or a local checkout."""

    reader: GitReader

    async def commit(self) -> str | None: ...


Draft = Callable[[], Awaitable[tuple[GitReader, str]]]
"""A function that returns the tree of work that is not committed, as it is now, with a reader that has that tree."""


class CodeTools:
    """What the tools of `bot.agents.tools` read. Nothing is fetched until a step really runs."""

    has_history = True

    def __init__(self, origin: Origin, commit: str, *, draft: str | Draft | None = None) -> None:
        """Read a commit or, with `draft`, the work on top of it: a tree of the origin's, or one that changes."""
        self.reader = origin.reader
        self.commit = commit
        self._origin = origin
        self._draft = draft

    def as_committed(self) -> "CodeTools":
        """Return the code without its draft, as history knows it."""
        return CodeTools(self._origin, self.commit)

    @step_named("tree")
    async def tree(self) -> str:
        """Return every path, or as many levels as fit, with deeper folders counted."""
        sizes = await self.sizes()
        return await asyncio.to_thread(lambda: _outline(_listed(sizes)))

    @step_named("verify")
    async def verify(self, cited: Sequence[Cited]) -> list[Citation]:
        """Return each citation, with whether the code bears it out."""
        texts = await self.texts({citations.path_of(one) for one in cited})
        return await asyncio.to_thread(lambda: [citations.verify(one, texts) for one in cited])

    @step_named("records")
    async def records(self, folder: str | None) -> dict[str, str]:
        """Return the decision records in a folder, or else in the one that holds some, by path and newest first."""
        sizes = await self.sizes()
        folder = await asyncio.to_thread(decisions.folder_of, sizes, folder)
        inside = [path for path in sizes if path.startswith(f"{folder}/")]
        paths = decisions.in_order(path for path in inside if not _is_index(path, folder))
        texts = await self.texts(paths[::-1][:_MOST_RECORDS])
        return {path: redact(without_image_data(text))[:_RECORD_CHARACTERS] for path, text in texts.items()}

    async def sizes(self) -> Mapping[str, int]:
        """Return the size of each file that an agent may read, by path."""
        reader, tree = await self._files()
        sizes = await reader.small_files(tree)
        return await asyncio.to_thread(lambda: {path: size for path, size in sizes.items() if not holds_secrets(path)})

    async def has(self, path: str) -> bool:
        """Return whether there is a file or a folder at this path, whether or not an agent may read it."""
        reader, tree = await self._files()
        return bool(await reader.files(tree, [path]))

    async def texts(self, paths: Collection[str]) -> dict[str, str]:
        """Return the text, not yet redacted, of those of these files that an agent may read.

        A path must be spelt exactly as the tree has it, and a symbolic link is never followed.
        """
        reader, tree = await self._files()
        sizes = await reader.small_files(tree) if paths else {}
        wanted = [path for path in paths if path in sizes and not holds_secrets(path)]
        files = await reader.read_all(tree, wanted, SMALL_FILE_BYTES) if wanted else {}
        return {path: data.decode("utf-8-sig", "replace") for path, data in files.items() if b"\0" not in data}

    async def lines(self, path: str) -> list[str] | None:
        """Return a file's lines as an agent may see them, or None if it may not."""
        if (text := (await self.texts([path])).get(path)) is None:
            return None
        return await asyncio.to_thread(lambda: shown_lines(without_pictures(text, path)))

    async def matching_files(self, query: grep.Query, among: Collection[str] = ()) -> list[str]:
        """Return the paths of the files with a matching line: those `among` these, or all, and perhaps others too.

        The pattern is not run on files of secrets, as whether it fails there would tell what they hold.
        """
        reader, tree = await self._files()
        only = among if len(among) <= grep.MOST_PATHS else ()
        paths = await reader.small_files(tree)
        secrets = await asyncio.to_thread(lambda: [path for path in paths if holds_secrets(path)])
        return await grep.matching_files(reader.source, tree, query, only=only, skipped=secrets[: grep.MOST_PATHS])

    async def matching_lines(self, query: grep.Query, paths: Sequence[str]) -> dict[str, list[int]]:
        """Return the numbers of the matching lines in these files, before redaction."""
        reader, tree = await self._files()
        return await grep.matching_lines(reader.source, tree, query, paths)

    async def _files(self) -> tuple[GitReader, str]:
        return await self._draft() if callable(self._draft) else (self.reader, self._draft or self.commit)


def plain_path(path: str) -> str:
    """Return the path that a model meant, as a tree spells it. The root is the empty text."""
    path = path.strip().removeprefix("./").strip("/")
    return "" if path == "." else path


def without_pictures(text: str, path: str) -> str:
    """Return a document's text without its embedded pictures. Source code stays whole, as an agent may edit it."""
    return without_image_data(text) if path.lower().endswith(_DOCUMENTS) else text


def shown_lines(text: str) -> list[str]:
    """Return a file's lines with secrets redacted. They end at line feeds alone, as git's do."""
    lines = redact_lines(text).removesuffix("\n").split("\n") if text else []
    return [line.rstrip("\r") for line in lines]


def _listed(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if not (path.lower().endswith(_BINARY) or _VENDORED.search(path)))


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
