"""A Markdown parser that gives up on a text which takes too much work.

markdown-it pads short table rows, reads nested blocks again at each level, and looks far ahead for closing brackets,
so a comment can cost it minutes. Whatever it does, it reads the source or makes tokens, and both are counted here.
The count does not depend on the machine, so a run that is replayed comes to the same result.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import SupportsIndex

from markdown_it import MarkdownIt
from markdown_it.parser_block import ParserBlock
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token
from markdown_it.utils import EnvType

from bot.errors import UsageError
from bot.stack import with_stack_room

MAX_STEPS = 300_000
"""The work that the longest text may take. A step is about as much as reading one character."""

_FIRST_STEPS = 5_000
_STEPS_A_CHARACTER = 12  # twice what a table of short numbers takes
_LINE_STEPS = 8
_QUOTE_STEPS = 4
_SPACE_STEPS = 2
_DEFINITION_STEPS = 30
_MOST_STEPS_IN_A_DEFINITION = 20_000
_TOKEN_STEPS = 6
_PARAGRAPH_STEPS = 10
_COPIED_IN_A_STEP = 4
_LONGEST_ADDRESS = 1_000
_PLAIN = re.compile(r"[^\n\\`*_\[<&]+")


class TooComplex(UsageError):
    """A text whose Markdown takes more than its budget to parse. Each caller has a safe answer for it."""

    def __init__(self) -> None:
        super().__init__("The text has too many lines, table cells, brackets or levels to be read as Markdown.")


class NotQuick(Exception):
    """A parse took more than `hurried` allows. It has no result, and must be done again outside that block."""


class _Hurry:
    def __init__(self, steps: int) -> None:
        self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise NotQuick


_HURRY = ContextVar[_Hurry | None]("hurry", default=None)


@contextmanager
def hurried(steps: int) -> Iterator[None]:
    """Raise NotQuick as soon as the parses in this block have taken this many steps in all."""
    token = _HURRY.set(_Hurry(steps))
    try:
        yield
    finally:
        _HURRY.reset(token)


class Budget:
    """The steps that a parse has left. Pass `{"budget": Budget(steps)}` as its `env` to allow another number."""

    def __init__(self, steps: int) -> None:
        self.left = steps
        self._hurry = _HURRY.get()

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooComplex
        if self._hurry:
            self._hurry.spend(steps)


class _Source(str):
    """A text that charges for each character or slice that is read from it."""

    budget: Budget

    def __getitem__(self, place: SupportsIndex | slice) -> str:
        piece = str.__getitem__(self, place)
        self.budget.spend(1 + len(piece) // _COPIED_IN_A_STEP)
        return piece


class _Tokens(list[Token]):
    """A list that charges for each token that is added to it."""

    budget: Budget

    def append(self, token: Token) -> None:
        self.budget.spend(_TOKEN_STEPS)
        super().append(token)


def _metered(text: str, env: EnvType, steps: int) -> tuple[_Source, _Tokens]:
    """Charge `steps`, and return the text and an empty list of tokens, which both charge the same budget."""
    source, tokens = _Source(text), _Tokens()
    if "budget" not in env:
        env["budget"] = Budget(min(MAX_STEPS, _FIRST_STEPS + _STEPS_A_CHARACTER * len(text)))
    source.budget = tokens.budget = env["budget"]
    source.budget.spend(steps)
    return source, tokens


def _unmetered_steps(text: str) -> int:
    """Return the price of what takes few reads and no token: indexing lines, quoting them, and a tag's attributes."""
    steps = len(text) // _COPIED_IN_A_STEP + _LINE_STEPS * text.count("\n") + _QUOTE_STEPS * text.count(">")
    if "<" in text:  # the pattern for a tag holds memory for each attribute
        steps += _SPACE_STEPS * (text.count(" ") + text.count("\t"))
    return steps


def _definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a link definition on a part of the budget, as markdown-it copies all of one again for each of its lines."""
    budget: Budget = state.env["budget"]
    held_back = max(0, budget.left - _MOST_STEPS_IN_A_DEFINITION)
    budget.left -= held_back
    is_found = reference(state, line, end, silent)
    budget.left += held_back
    budget.spend(_DEFINITION_STEPS if is_found else 0)
    return is_found


class _Blocks(ParserBlock):
    def parse(self, src: str, md: MarkdownIt, env: EnvType, outTokens: list[Token]) -> list[Token]:
        source, tokens = _metered(src, env, _unmetered_steps(src))
        super().parse(source, md, env, tokens)
        outTokens += tokens
        return outTokens


class _Inlines(ParserInline):
    def __init__(self, only_with: str) -> None:
        super().__init__()
        self._wanted = re.compile(only_with)

    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        if not self._wanted.search(src):
            return tokens
        if _PLAIN.fullmatch(src):  # as most cells of a table are
            tokens.append(Token("text", "", 0, content=src))
            return tokens
        source, made = _metered(src, env, _PARAGRAPH_STEPS)
        tokens += super().parse(source, md, env, made)
        return tokens


class BoundedMarkdown(MarkdownIt):
    """CommonMark with tables, whose `parse` raises `TooComplex` instead of going over its budget.

    A paragraph, heading or cell in which the pattern `inlines_with` is not found is given no children, and costs less.
    """

    def __init__(self, *, html: bool = True, inlines_with: str = "") -> None:
        super().__init__()
        self.block, self.inline = _Blocks(), _Inlines(inlines_with)
        self.configure("commonmark", {"html": html}).enable("table")
        self.block.ruler.at("reference", _definition)

    @with_stack_room
    def parse(self, src: str, env: EnvType | None = None) -> list[Token]:
        return super().parse(src, env)

    def normalizeLink(self, url: str) -> str:
        """Return the start of a link's address. One definition can lend its address to thousands of links."""
        return super().normalizeLink(url[:_LONGEST_ADDRESS])
