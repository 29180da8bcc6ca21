"""Reads a line that starts with a mention: a command if it plainly is one, and otherwise a question for `/ask`."""

import re
from collections.abc import Mapping
from typing import Protocol

from pydantic import BaseModel

from bot.domain import BOT_NAME
from bot.text import commands
from bot.text.arguments import text_field
from bot.text.commands import Typed

ASK = "ask"

# Not `@name/team`, `@name's`, `@name.example` or `@name@host`.
_MENTION = re.compile(
    r"\s*@([A-Za-z0-9][A-Za-z0-9_-]{0,59}+)(?:\[[Bb][Oo][Tt]\])?+(?![A-Za-z0-9_/'’@-]|\.\w)"
    r"[\s:,;!：，]*(?:[.—–-]\s+)?"
)
_FIRST_WORD = re.compile(r"([A-Za-z][A-Za-z-]*+)(?:\s*([:：])\s*|\s+|[.!]?$)")
_PLEASE = re.compile(r"(?i)please[.!]?")
_FLAGS = re.compile(r"(?:^|\s)(?:--|[—–])[A-Za-z]")
_PATH = re.compile(r"[/#]|\w\.\w")
_QUESTION_MARK = re.compile(r"\?(?!\w)|？")  # and not a URL's
# As in "consensus was 3-1, who dissented?", which is about an earlier run.
_ABOUT_A_RUN = re.compile(r"(?i)(?:was|failed|said|says|seems|looks|results?)\b")
_MORE_EXAMPLES = {"done": ("/done accept ID",), "skill": ("/skill list",)}


class Declared(Protocol):
    """What a command's declaration says of the words that can follow its name."""

    @property
    def examples(self) -> tuple[str, ...]: ...

    @property
    def arguments(self) -> type[BaseModel]: ...


def find(body: str, known: Mapping[str, Declared], *, one_line: bool = False) -> list[Typed]:
    """Return what a text asks for, by slash commands and by mentions.

    Which other names than `@wardmote` are Wardmote's is not known here, so a mention of anyone else has their name in
    `to`. Raise `TooComplex` if it cannot be told which commands are in code or in a quote.
    """
    return commands.find(body, known, one_line=one_line, read_mention=lambda line: _read(line, known))


def _read(line: str, known: Mapping[str, Declared]) -> Typed | None:
    mention = _MENTION.match(line)
    if mention is None:
        return None
    to = "" if mention[1].lower() == BOT_NAME else mention[1].lower()
    said = line[mention.end() :].rstrip()
    if said.startswith("/"):
        if typed := commands.at_start(said, known):
            return Typed(typed.name, typed.text, to)
        if not to and commands.near_miss(said, known):
            return None  # it gets a hint, which costs nothing
    elif (word := _FIRST_WORD.match(said)) and (name := word[1].lower()) in known:
        rest = said[word.end() :]
        if _PLEASE.fullmatch(rest):
            return Typed(name, "", to)
        if _is_command(name, rest, known, has_colon=bool(word[2])):
            return Typed(name, rest, to)
    return Typed(ASK, said, to) if ASK in known else None


def _is_command(name: str, rest: str, known: Mapping[str, Declared], *, has_colon: bool) -> bool:
    """Return whether a command's name without its slash can only be meant as the command.

    "help me understand this" and "ship all of it later" are plain words, which start nothing.
    """
    command = known[name]
    if text_field(command.arguments) == "question":
        return has_colon or name == ASK or not _ABOUT_A_RUN.match(rest)
    if _QUESTION_MARK.search(rest):
        return False
    words = _FLAGS.split(rest, maxsplit=1)[0].rstrip(".!").split()
    if has_colon or not words:
        return True
    if len(words) == 1 and (_PATH.search(words[0]) or (name == "help" and words[0].lower() in known)):
        return True
    # An example such as `/done waive C2 …` shows a keyword, and whether more may follow it.
    examples = (*command.examples, *_MORE_EXAMPLES.get(name, ()))
    shown = (_FLAGS.split(example, maxsplit=1)[0].split()[1:] for example in examples)
    return any(example[:1] == [words[0].lower()] and (len(example) > 1 or len(words) == 1) for example in shown)
