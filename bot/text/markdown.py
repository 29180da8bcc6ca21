"""Where the code is in a Markdown text, as GitHub reads it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from markdown_it.token import Token

from bot.text.budget import BoundedMarkdown, TooComplex

# Each raises `TooComplex` for a text that would take too long.
GITHUB = BoundedMarkdown()
BLOCKS = BoundedMarkdown().disable("inline")
BLOCKS_WITHOUT_HTML = BoundedMarkdown(html=False).disable("inline")
REFERENCES = BoundedMarkdown(inlines_with=r"(?i)[<@#&/\\\[]|gh-")
"""Like `GITHUB`, but reads only the words of blocks that could hold HTML, a link, a mention or an issue's number."""

CODE_BLOCKS = ("fence", "code_block")

_MOST_BACKTICKS = 20_000


def tidy(text: str) -> str:
    """Return the text with the line ends that the parser counts, and no byte order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def lines_of(token: Token) -> range:
    """Return the numbers of the lines that a token spans, counted from 0."""
    return range(*token.map) if token.map else range(0)


def is_closed(fence: Token) -> bool:
    return len(lines_of(fence)) == fence.content.count("\n") + 2 and fence.content[-1:] in ("", "\n")


def check_backticks(text: str) -> None:
    """Raise `TooComplex` if a text has more backticks than `code_spans` can pair quickly."""
    if text.count("`") > _MOST_BACKTICKS:
        raise TooComplex


def code_spans(text: str) -> Iterator[tuple[bool, str]]:
    """Cut one paragraph into `(is_code, piece)`, in linear time."""
    runs = list(re.finditer(r"(?<!\\)(\\*+)(`+)", text))
    closers: dict[int, deque[int]] = defaultdict(deque)
    for run in runs:
        closers[len(run[2])].append(run.start(2))
    done = 0
    for run in runs:
        start = run.start(2) + len(run[1]) % 2  # a backslash takes the first backtick
        if start < done or start == run.end():
            continue
        waiting = closers[run.end() - start]
        while waiting and waiting[0] < run.end():
            waiting.popleft()
        if waiting:
            yield False, text[done:start]
            done = waiting.popleft() + run.end() - start
            yield True, text[start:done]
    yield False, text[done:]
