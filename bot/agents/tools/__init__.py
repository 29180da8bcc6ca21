"""The one set of read-only tools, which every agent that depends on the code is given.

Each use is one step, and fetches only what it needs. No file of secrets is in reach, now or in history.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from pydantic import BaseModel, Field

from bot.agents.code_tools import CodeTools
from bot.agents.references import References
from bot.agents.tool_loop import Tool
from bot.agents.tools.files import Files, ListFiles, Outline, ReadFile
from bot.agents.tools.history import Blame, History, Log, ShowCommit
from bot.agents.tools.paging import Paged, Pager
from bot.agents.tools.search import Search, Searcher
from bot.errors import Busy, Outage, WardmoteError
from bot.services.durable.steps import Steps, step_named

A = TypeVar("A", bound=BaseModel)

READ_ISSUE = "read_issue"


class ReadIssue(Paged):
    """Read an issue or pull request that the thread refers to, with its comments."""

    reference: str = Field(max_length=300, description="Such as `#12` or `owner/name#12`.")


def read_only(code: CodeTools | None, step: Steps, *, window: int, issues: References | None = None) -> list[Tool]:
    """Return the tools over this code, and over any `issues`. Their pages are sized for a context of `window`."""
    pager = Pager.for_window(window)
    tools: list[Tool] = []

    def add(name: str, takes: type[A], use: Callable[[A], Awaitable[str]]) -> None:
        tools.append(Tool.of(name, takes, _as_step(name, use, step), is_read_only=True))

    if code:
        files = Files(code, pager)
        add("list_files", ListFiles, files.list_files)
        add("read_file", ReadFile, files.read_file)
        add("search", Search, Searcher(code, pager).search)
        add("outline", Outline, files.outline)
    if code and code.has_history:
        history = History(code, pager)
        add("log", Log, history.log)
        add("show_commit", ShowCommit, history.show_commit)
        add("blame", Blame, history.blame)
    if issues and issues.known:
        add(READ_ISSUE, ReadIssue, partial(_read_issue, issues, pager))
    return tools


async def _read_issue(issues: References, pager: Pager, asked: ReadIssue) -> str:
    return pager.page((await issues.read(asked.reference)).split("\n"), asked.page)


def _as_step(name: str, use: Callable[[A], Awaitable[str]], step: Steps) -> Callable[[A], Awaitable[str]]:
    """Return the use of a tool as a step that tells the agent of a failure, as the agent can go on without it."""

    @step_named(f"tool_{name}")
    async def run(asked: A) -> str:
        try:
            return await use(asked)
        except (Outage, Busy):
            raise  # the step, or the run, is tried again
        except WardmoteError as error:
            return f"That failed. {error}"

    return lambda asked: step(run, asked)
