"""Reads what follows a command. It is prose, not a shell line: quotes and `#` mean nothing.

An argument model's first field takes the text. Each other field is a flag, which `Only` can keep out of comments.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from bot.errors import UsageError, did_you_mean

A = TypeVar("A", bound=BaseModel)

Where = Literal["comment", "terminal", "trigger"]

_FLAG = re.compile(r"(?:--|[—–])([a-z][\w-]*)", re.IGNORECASE)  # phones turn two hyphens into a dash


@dataclass(frozen=True)
class Only:
    where: Where


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def offered(model: type[BaseModel], where: Where) -> dict[str, FieldInfo]:
    return {
        name: field
        for name, field in model.model_fields.items()
        if all(note.where == where for note in field.metadata if isinstance(note, Only))
    }


def text_field(model: type[BaseModel]) -> str | None:
    first = next(iter(model.model_fields), None)
    return first if first in offered(model, "comment") else None


def parse(model: type[A], typed: str | dict[str, Any]) -> A:
    try:
        return model.model_validate(typed if isinstance(typed, dict) else _values(model, typed))
    except ValidationError as error:
        fault = error.errors()[0]
        reason = re.sub("^(Value error,|String|Input) ", "", fault["msg"])
        raise UsageError(f"The {fault['loc'][0]} {reason}.") from None


def _values(model: type[BaseModel], typed: str) -> dict[str, Any]:
    """Flags are switches at either end of the first line. A command without flags takes every word as text."""
    names = list(offered(model, "comment"))
    switches = {flag(name): name for name in names[1:]}
    values: dict[str, Any] = {}
    if switches:
        first, newline, rest = typed.partition("\n")
        words = first.split()
        is_short = len(words) <= 2  # in a longer line, an unknown flag may be what the prose is about
        for end in (0, -1):
            while words and (match := _FLAG.fullmatch(words[end])):
                if (word := flag(match[1].lower())) in switches:
                    values[switches[word]] = True
                    del words[end]
                elif is_short or end == 0:
                    raise UsageError(f"`{word}` is not a flag that a comment can use. {did_you_mean(word, switches)}")
                else:
                    break
        typed = " ".join(words) + newline + rest
    return values | dict(zip(names, [typed], strict=False))
