"""What Wardmote has already posted in a thread, whole, and a tool to read what a prompt has no room for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import Field

from bot.agents.tool_loop import Tool
from bot.agents.tools.paging import Paged, Pager
from bot.domain import Comment, Thread
from bot.text.context import clip, estimate_tokens
from bot.text.markdown import tidy
from bot.text.markers import RunMarker, without_markers
from bot.text.safe import JOINER
from bot.text.secrets import redact

_SHORTEST_START = 500  # tokens, which is about a result's first screen


@dataclass(frozen=True)
class EarlierResult:
    """One run's reply, with any comments that continue it."""

    number: int
    command: str
    parts: tuple[Comment, ...]

    @property
    def text(self) -> str:
        """The reply as people read it, transcript included."""
        return "\n\n".join(readable(part.body) for part in self.parts)


@dataclass(frozen=True)
class Shown:
    """As much of a result as a prompt has room for."""

    result: EarlierResult
    text: str
    is_whole: bool


class ReadResult(Paged):
    """Read the whole of an earlier result of Wardmote's in this thread, with its transcript."""

    number: int = Field(description="The result's number.")


def readable(body: str) -> str:
    """Return a post's text without markers, secrets, or the invisible characters that defuse it."""
    return redact(without_markers(tidy(body)).replace(JOINER, "")).strip()


def posted(thread: Thread, authors: Collection[str], own_key: str) -> list[EarlierResult]:
    """Return the results that these accounts posted, oldest first, without those of the run `own_key`."""
    runs: dict[tuple[str, str], dict[int, Comment]] = {}
    for comment in thread.comments:
        marker = RunMarker.believed(comment, authors)
        if marker and marker.key != own_key and _is_a_result(marker) and readable(comment.body):
            runs.setdefault((marker.key, marker.command), {})[marker.part] = comment
    return [
        EarlierResult(number, command, tuple(parts[part] for part in sorted(parts)))
        for number, ((_, command), parts) in enumerate(runs.items(), 1)
    ]


def _is_a_result(marker: RunMarker) -> bool:
    return marker.status != "refused" and marker.command not in ("help", "link")


def within(results: Sequence[EarlierResult], tokens: int) -> list[Shown]:
    """Share a prompt's room among results. Questions are mostly about the latest that is not itself an answer."""
    shown: dict[int, Shown] = {}
    for result in sorted(results, key=lambda result: (result.command == "ask", -result.number)):
        whole = result.text
        text = clip(whole, tokens) if tokens >= min(_SHORTEST_START, estimate_tokens(whole)) else ""
        shown[result.number] = Shown(result, text, is_whole=text == whole)
        tokens -= estimate_tokens(text)
    return [shown[result.number] for result in results]


def reading_tool(results: Sequence[EarlierResult], window: int) -> Tool:
    """Return the tool that reads these results. They are already in hand, so it needs no step."""

    async def read(asked: ReadResult) -> str:
        if not 1 <= asked.number <= len(results):
            return f"There is no such result. They are numbered from 1 to {len(results)}."
        return Pager.for_window(window).page(results[asked.number - 1].text.split("\n"), asked.page)

    return Tool.of("read_result", ReadResult, read)
