"""A Markdown parser that gives up on a text which takes too much work.

markdown-it pads short table rows, reads nested blocks again at each level, and looks far ahead for closing brackets,
so a comment can cost it minutes. Whatever it does, it reads the source or makes tokens, and both are counted here.
The count does not depend on the machine, so a run that is replayed comes to the same result.
"""

import re
from typing import SupportsIndex

from markdown_it import MarkdownIt
from markdown_it.parser_block import ParserBlock
from markdown_it.parser_inline import ParserInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from bot.errors import UsageError

MAX_STEPS = 300_000
"""The work that one text may take. A step is about as much as reading one character."""

_LINE_STEPS = 4
_TOKEN_STEPS = 6
_PARAGRAPH_STEPS = 10
_COPIED_IN_A_STEP = 4
_LONGEST_ADDRESS = 1_000
_PLAIN = re.compile(r"[^\n\\`*_\[<&]+")


class TooComplex(UsageError):
    """A text whose Markdown takes more than `MAX_STEPS` to parse. Each caller has a safe answer for it."""

    def __init__(self) -> None:
        super().__init__("The text has too many lines, table cells, brackets or levels to be read as Markdown.")


class Budget:
    """The steps that a parse has left. Pass `{"budget": Budget(steps)}` as its `env` to allow another number."""

    def __init__(self, steps: int = MAX_STEPS) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooComplex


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
    source.budget = tokens.budget = env.setdefault("budget", Budget())
    source.budget.spend(steps)
    return source, tokens


class _Blocks(ParserBlock):
    def parse(self, src: str, md: MarkdownIt, env: EnvType, outTokens: list[Token]) -> list[Token]:
        source, tokens = _metered(src, env, _LINE_STEPS * src.count("\n"))
        super().parse(source, md, env, tokens)
        outTokens += tokens
        return outTokens


class _Inlines(ParserInline):
    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        if _PLAIN.fullmatch(src):  # as most cells of a table are
            tokens.append(Token("text", "", 0, content=src))
            return tokens
        source, made = _metered(src, env, _PARAGRAPH_STEPS)
        tokens += super().parse(source, md, env, made)
        return tokens


class BoundedMarkdown(MarkdownIt):
    """CommonMark with tables, whose `parse` raises `TooComplex` instead of taking more than `MAX_STEPS`."""

    def __init__(self, *, html: bool = True) -> None:
        super().__init__()
        self.block, self.inline = _Blocks(), _Inlines()
        self.configure("commonmark", {"html": html}).enable("table")

    def normalizeLink(self, url: str) -> str:
        """Return the start of a link's address. One definition can lend its address to thousands of links."""
        return super().normalizeLink(url[:_LONGEST_ADDRESS])
