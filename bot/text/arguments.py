"""Reads what follows a command. It is prose, not a shell line: quotes and `#` mean nothing."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bot.errors import UsageError

A = TypeVar("A", bound=BaseModel)


def parse(model: type[A], typed: str | dict[str, Any]) -> A:
    """The model's first field takes the text."""
    values = typed if isinstance(typed, dict) else dict(zip(model.model_fields, [typed], strict=False))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = re.sub("^(Value error,|String|Input) ", "", fault["msg"])
        raise UsageError(f"The {fault['loc'][0]} {reason}.") from None
