"""The tools that list, read and outline files. The docstrings of their inputs are sent to the model."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydantic import BaseModel, Field

from bot.agents.code_tools import CodeTools, plain_path
from bot.agents.tools.paging import Paged, Pager
from bot.analysis.paths import reading_order
from bot.services.processes.outlines import outlines
from bot.text.secrets import holds_secrets
from bot.text.templates import counted

_MOST_LISTED_FLAT = 300
_WITH_LINES = re.compile(r"(.+)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class ListFiles(Paged):
    """List files with their sizes in bytes. A large folder is listed one level deep."""

    path: str = Field(default="", max_length=300, description="A folder, or a glob such as `*.sql`. Empty is the root.")


class ReadFile(BaseModel):
    """Read a file, or any range of its lines. Each line comes after its number."""

    path: str = Field(max_length=1_000)
    first_line: int = Field(default=1, description="Lines count from 1.")
    last_line: int | None = Field(default=None, description="By default, as many as fit in a page.")


class Outline(Paged):
    """List a file's classes, functions and methods, or its Markdown headings, each with its first and last line."""

    path: str = Field(max_length=1_000)


@dataclass(frozen=True)
class Files:
    """The tools over the files of one commit."""

    code: CodeTools
    pager: Pager

    async def list_files(self, asked: ListFiles) -> str:
        """Return the files that a folder or a glob names."""
        path, sizes = plain_path(asked.path), await self.code.sizes()
        lines = await asyncio.to_thread(_listing, path, sizes)
        return self.pager.page(lines, asked.page) if lines else await self._not_found(path)

    async def read_file(self, asked: ReadFile) -> str:
        """Return as much of a range of numbered lines as fits, and say where to go on."""
        path, first, last = plain_path(asked.path), max(asked.first_line, 1), asked.last_line
        if path not in await self.code.sizes() and (ranged := _WITH_LINES.fullmatch(path)):
            path, first, last = ranged[1], max(int(ranged[2]), 1), int(ranged[3]) if ranged[3] else last
        if (lines := await self.code.lines(path)) is None:
            return await self._not_found(path)
        last = len(lines) if last is None or last < 1 else min(last, len(lines))
        if first > last:
            return f"That range is empty. `{path}` has {counted(len(lines), 'line')}."
        numbered = (f"{number}: {line}" for number, line in enumerate(lines[first - 1 : last], first))
        shown = (await asyncio.to_thread(self.pager.split, numbered))[0]
        end = first + len(shown) - 1
        more = [f"[The page ends here. For more, ask again with first_line={end + 1}.]"] if end < last else []
        return "\n".join([f"{path}, lines {first}-{end} of {len(lines)}:", *shown, *more])

    async def outline(self, asked: Outline) -> str:
        """Return a file's definitions, each indented by how deep it lies."""
        path = plain_path(asked.path)
        if (lines := await self.code.lines(path)) is None:
            return await self._not_found(path)
        heading = f"{path}, {counted(len(lines), 'line')}"
        if not (found := (await outlines({path: "\n".join(lines)}))[path]):
            return f"{heading}, has no outline. Read or search it."
        rows = (f"{'  ' * one.depth}{one.first_line}-{one.last_line} {one.signature}" for one in found)
        return self.pager.page([f"{heading}:", *rows], asked.page)

    async def _not_found(self, path: str) -> str:
        """Say why a path cannot be read, and name the files that may have been meant."""
        if holds_secrets(path):
            return f"`{path}` is named like a file of secrets, which no tool shows."
        sizes = await self.code.sizes()
        if path in sizes:
            return f"`{path}` is not a text file."
        if not path or any(known.startswith(f"{path}/") for known in sizes):
            return f"`{path or '.'}` is a folder. Use list_files."
        name = f"/{path.rpartition('/')[2].lower()}"
        alike = sorted((known for known in sizes if f"/{known.lower()}".endswith(name)), key=reading_order)[:5]
        hint = f" These have that name: {', '.join(alike)}" if alike else ""
        return f"`{path}` does not exist, unless as a link, a submodule or a file over 1 MB, which no tool shows.{hint}"


def is_selected(path: str, wanted: str) -> bool:
    """Return whether a path is the file, lies in the folder, or matches the glob that an agent named."""
    if not wanted or path == wanted or path.startswith(f"{wanted}/"):
        return True
    globs = [wanted]
    if choices := _CHOICES.search(wanted):
        globs = [wanted[: choices.start()] + one + wanted[choices.end() :] for one in choices[1].split(",")]
    return any(fnmatchcase(f"/{path}", f"*/{glob.replace('**/', '*')}") for glob in globs)


def _listing(wanted: str, sizes: Mapping[str, int]) -> list[str]:
    prefix = f"{wanted}/" if wanted else ""
    inside = sorted(path for path in sizes if path.startswith(prefix))
    if len(inside) <= _MOST_LISTED_FLAT:
        paths = inside or sorted((path for path in sizes if is_selected(path, wanted)), key=reading_order)
        return [f"{path} {sizes[path]}" for path in paths]
    names = [path.removeprefix(prefix).partition("/") for path in inside]
    folders = Counter(name for name, slash, _ in names if slash)
    return [
        *(f"{prefix}{name}/ ({counted(count, 'file')})" for name, count in folders.items()),
        *(f"{prefix}{name} {sizes[prefix + name]}" for name, slash, _ in names if not slash),
    ]
