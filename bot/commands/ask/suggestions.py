"""The check on a command that an answer tells a person to type."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.command import Command
from bot.errors import UsageError, did_you_mean
from bot.text import arguments, commands, mentions

_LONGEST_COMMAND = 2_000
_FLAG_AT_THE_END = re.compile(r"\s(--[a-z][\w-]*)(?:[ =][^\s?？]+)?$")


@dataclass(frozen=True)
class Suggestion:
    """A command that would run as it is written."""

    line: str
    command: Command[Any]
    values: dict[str, Any]
    """The arguments that the line gives, by field name."""

    def in_terminal(self, place: Sequence[str]) -> str | None:
        """Return the same as a shell's line that ends with `place`, or None if a terminal cannot run it."""
        fields = arguments.offered(self.command.arguments, "terminal")
        if "terminal" not in self.command.offered_in or not self.values.keys() <= fields.keys():
            return None
        if "issue" in fields:  # it then does other work in a terminal than in a comment
            return None
        words = ["wardmote", self.command.name]
        for name, value in self.values.items():
            if name != arguments.text_field(self.command.arguments):
                words.append(arguments.flag(name))
            if not isinstance(value, bool):
                words.append(str(value))
        return shlex.join([*words, *place])


def read(written: str, known: Mapping[str, Command[Any]]) -> Suggestion:
    """Return a model's command, once it has been read as a comment would be, or raise UsageError with its fault."""
    line = written.strip()
    if line.startswith("`") and line.endswith("`"):
        line = line.strip("`").strip()
    if "\n" in line or "\r" in line or len(line) > _LONGEST_COMMAND:
        raise UsageError(f"It must be one command on one line, of at most {_LONGEST_COMMAND:,} characters.")
    typed = commands.at_start(line, known)
    if typed is None:
        slashed = [f"/{name}" for name in known]
        raise UsageError(f"It starts with no command. {did_you_mean(line.partition(' ')[0], slashed)}")
    if typed.name == mentions.ASK:
        raise UsageError("That would only ask you again. Answer the question yourself.")
    command = known[typed.name]
    field = arguments.text_field(command.arguments)
    if typed.text and field is None:
        raise UsageError(f"`/{command.name}` takes nothing after it.")
    given = arguments.parse(command.arguments, typed.text).model_dump(exclude_defaults=True)
    # A comment's parser takes an unknown flag for a part of the text, so it would be lost without a word.
    if unknown := _FLAG_AT_THE_END.search(f" {given.get(field or '', '')}"):
        raise UsageError(f"`/{command.name}` has no flag `{unknown[1]}`.")
    return Suggestion(f"/{command.name} {typed.text}".strip(), command, given)
