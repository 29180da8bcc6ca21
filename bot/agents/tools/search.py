"""The tool that searches the code. The docstring of its input is sent to the model."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from pydantic import Field

from bot.agents.code_tools import CodeTools, plain_path, shown_lines
from bot.agents.tools.files import is_selected
from bot.agents.tools.paging import Paged, Pager, shortened
from bot.analysis.paths import reading_order
from bot.errors import GitError
from bot.services.git.grep import Query
from bot.text.context import estimate_tokens

_SECONDS = 30
_FILES_AT_ONCE = 25
_MATCHES_A_FILE = 12
_LONGEST_LINE = 240


class Search(Paged):
    """Find the lines that match a regular expression. Source comes first, then tests, docs and generated files."""

    pattern: str = Field(
        pattern=r"^[^\x00\n]+$", max_length=1_000, description="Perl syntax, matched against one line at a time."
    )
    path: str = Field(default="", max_length=300, description="Only this file, folder or glob, such as `*.go`.")
    context: int = Field(default=0, ge=0, le=50, description="Lines to show before and after each match.")
    ignore_case: bool = False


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
        lines: list[str] = []
        tokens = 0
        async with aclosing(self._by_file(asked, selected)) as files:
            async for shown in files:
                lines += shown
                tokens += sum(map(estimate_tokens, shown))
                if tokens > pager.tokens * asked.page:
                    break
        pages = pager.split(lines)
        if not lines or asked.page > len(pages):
            return "There are no more matches." if lines else "No line matches."
        text = "\n".join(_with_heading(pages, asked.page))
        more = f"\n[There are more matches. Narrow the search, or ask again with page={asked.page + 1}.]"
        return text + more if pages[asked.page :] else text

    async def _by_file(self, asked: Search, selected: set[str]) -> AsyncGenerator[list[str], None]:
        """Yield each file's matches. A line that holds a secret never matches, so a search cannot confirm a guess."""
        query = Query(asked.pattern, asked.ignore_case)
        paths = sorted(selected.intersection(await self.code.matching_files(query)), key=reading_order)
        most = None if len(selected) == 1 else _MATCHES_A_FILE
        for start in range(0, len(paths), _FILES_AT_ONCE):
            batch = paths[start : start + _FILES_AT_ONCE]
            texts = await self.code.texts(batch)
            found = await self.code.matching_lines(query, list(texts)) if texts else {}
            for path in (path for path in batch if path in found):
                real, lines = texts[path].split("\n"), await asyncio.to_thread(shown_lines, texts[path])
                numbers = [n for n in found[path] if n <= len(lines) and lines[n - 1] == real[n - 1].rstrip("\r")]
                if numbers:
                    yield [f"=== {path}", *_shown(lines, numbers, most, asked.context)]


def _shown(lines: Sequence[str], numbers: list[int], most: int | None, context: int) -> Iterator[str]:
    done = 0
    for number in numbers[:most]:
        first, last = max(done + 1, number - context), min(len(lines), number + context)
        if context and done and first > done + 1:
            yield "--"
        yield from (f"{n}: {shortened(lines[n - 1], _LONGEST_LINE)}" for n in range(first, last + 1))
        done = last
    if most and numbers[most:]:
        yield f"[{len(numbers) - most:,} more in this file. Give it as `path` to see them all.]"


def _with_heading(pages: list[list[str]], number: int) -> list[str]:
    """Return a page, which starts with its file's name even if that file began on an earlier one."""
    page = pages[number - 1]
    if page[0].startswith("=== "):
        return page
    return [[line for earlier in pages[: number - 1] for line in earlier if line.startswith("=== ")][-1], *page]
