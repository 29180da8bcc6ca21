"""The tool that searches the code. The docstring of its input is sent to the model."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from bot.agents.code_tools import CodeTools, plain_path, shown_lines, without_pictures
from bot.agents.tools.files import is_selected
from bot.agents.tools.paging import Paged, Pager, shortened
from bot.analysis.outline import Definition
from bot.analysis.paths import reading_order
from bot.errors import GitError
from bot.services.git.grep import Query
from bot.services.processes.outlines import outlines
from bot.text.context import estimate_tokens

_SECONDS = 30
_FILES_AT_ONCE = 25
_MATCHES_A_FILE = 12
_FILES_OUTLINED = 10
_DEEPEST = 3
_LONGEST_LINE = 500


class Search(Paged):
    """Find the lines that match a regular expression. Source comes first, then tests, docs and generated files."""

    pattern: str = Field(
        pattern=r"^[^\x00\n]+$", max_length=1_000, description="Perl syntax, matched against one line at a time."
    )
    path: str = Field(default="", max_length=300, description="Only this file, folder or glob, such as `*.go`.")
    context: int = Field(default=0, ge=0, le=50, description="Lines to show before and after each match.")
    ignore_case: bool = False


class _Matches(NamedTuple):
    """The numbers of a file's matching lines."""

    path: str
    lines: Sequence[str]
    numbers: Sequence[int]
    definitions: Sequence[Definition]

    def rows(self, most: int | None, context: int) -> Iterator[str]:
        """Yield the file's name and its first matches, each after the definition that it is in."""
        yield f"=== {self.path}"
        done, named = 0, ""
        for number, place in zip(self.numbers[:most], self._places(), strict=False):
            first, last = max(done + 1, number - context), min(len(self.lines), number + context)
            is_apart = first > done + 1 if context else not place and place != named
            if done and is_apart:
                yield "--"
            if place and place != named:  # the lines around a match may belong to other definitions
                yield f"[line {number} is in {place}]" if context else f"[in {place}]"
            named = place
            yield from (f"{n}: {shortened(self.lines[n - 1], _LONGEST_LINE)}" for n in range(first, last + 1))
            done = last
        if most and self.numbers[most:]:
            yield f"[{len(self.numbers) - most:,} more in this file. Give it as `path` to see them all.]"

    def _places(self) -> Iterator[str]:
        """Yield for each match the definitions that it is in, or "". Both are in order, so one pass finds them."""
        coming = deque(one for one in self.definitions if one.first_line < one.last_line)
        around: list[Definition] = []
        for number in self.numbers:
            while coming and coming[0].first_line <= number:
                around.append(coming.popleft())
            around = [one for one in around if number <= one.last_line]
            names = " > ".join(one.name for one in around[-_DEEPEST:])
            yield f"{names}, lines {around[-1].first_line}-{around[-1].last_line}" if around else ""


@dataclass(frozen=True)
class Searcher:
    """Searches the files of one commit."""

    code: CodeTools
    pager: Pager

    async def search(self, asked: Search) -> str:
        """Return a page of matches by file, or say what is wrong with the pattern."""
        wanted, sizes = plain_path(asked.path), await self.code.sizes()
        selected = await asyncio.to_thread(lambda: {path for path in sizes if is_selected(path, wanted)})
        if not selected:
            return f"No readable file is at `{wanted}`."
        try:
            async with asyncio.timeout(_SECONDS):
                return await self._page(asked, selected)
        except TimeoutError:
            return f"The search was stopped after {_SECONDS} seconds. Use a simpler pattern."
        except GitError as error:
            if "limit exceeded" in str(error):
                return "That pattern backtracks too much. Use a simpler one."
            reason = str(error).rpartition("': ")[2]
            return f"The pattern cannot be used: {reason}. Escape characters such as `(` with a backslash."

    async def _page(self, asked: Search, selected: set[str]) -> str:
        """Read on until the page is full and one more match is known, so that a common word costs little."""
        pager = Pager(self.pager.tokens // 2)
        most = None if len(selected) == 1 else _MATCHES_A_FILE
        files: list[_Matches] = []
        tokens = 0
        async with aclosing(self._by_file(asked, selected)) as found:
            async for file in found:
                files.append(file)
                tokens += sum(map(estimate_tokens, file.rows(most, asked.context)))
                if tokens > pager.tokens * asked.page:
                    break

        def paged(limit: int | None) -> list[list[str]]:
            return pager.split(row for file in files for row in file.rows(limit, asked.context))

        if not files:
            return "No line matches."
        # One file may not crowd out the others, but nothing is held back while there is room.
        pages = await asyncio.to_thread(paged, None) if tokens <= pager.tokens else []
        if len(pages) != 1:
            pages = await asyncio.to_thread(paged, most)
        if asked.page > len(pages):
            return "There are no more matches."
        rows = _with_heading(pages, asked.page)
        if pages[asked.page :]:
            if rows[-1].startswith("=== "):  # the next page names that file again
                rows = rows[:-1]
            following = _with_heading(pages, asked.page + 1)[0].removeprefix("=== ")
            rows.append(f"[There are more, from {following} on. Narrow the search, or ask for page={asked.page + 1}.]")
        return "\n".join(rows)

    async def _by_file(self, asked: Search, selected: set[str]) -> AsyncGenerator[_Matches, None]:
        """Yield each file's matches. A line that holds a secret never matches, as a match would confirm a guess."""
        query = Query(asked.pattern, asked.ignore_case)
        paths = sorted(selected.intersection(await self.code.matching_files(query, selected)), key=reading_order)
        to_outline = _FILES_OUTLINED
        for start in range(0, len(paths), _FILES_AT_ONCE):
            batch = paths[start : start + _FILES_AT_ONCE]
            texts = await self.code.texts(batch)
            found = await self.code.matching_lines(query, list(texts)) if texts else {}
            for path in (path for path in batch if path in found):
                text = await asyncio.to_thread(without_pictures, texts[path], path)
                real, lines = text.split("\n"), await asyncio.to_thread(shown_lines, text)
                numbers = [n for n in found[path] if n <= len(lines) and lines[n - 1] == real[n - 1].rstrip("\r")]
                if numbers:
                    outline = (await outlines({path: "\n".join(lines)}))[path] if to_outline > 0 else None
                    to_outline -= 1
                    yield _Matches(path, lines, numbers, outline or ())


def _with_heading(pages: list[list[str]], number: int) -> list[str]:
    """Return a page, which starts with its file's name even if that file began on an earlier one."""
    page = pages[number - 1]
    if page[0].startswith("=== "):
        return page
    return [[line for earlier in pages[: number - 1] for line in earlier if line.startswith("=== ")][-1], *page]
