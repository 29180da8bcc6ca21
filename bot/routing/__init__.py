"""Turns a GitHub event into the invocations that it asks for."""

from typing import Any

from pydantic import ValidationError

from bot.command import Invocation
from bot.errors import UsageError
from bot.routing import branches, comments, issues, jobs, pulls, schedule
from bot.routing.comments import MAX_COMMANDS, MAX_COMMENT_CHARACTERS

__all__ = ["MAX_COMMANDS", "MAX_COMMENT_CHARACTERS", "route"]

_KINDS = (comments, issues, pulls, branches, jobs, schedule)


def route(event: str, payload: Any) -> list[Invocation]:
    """Return the invocations that a GitHub event asks for.

    Raise UsageError for a payload that is not what the event's name promises.
    """
    if not isinstance(payload, dict):
        raise UsageError("The payload is not a JSON object.")
    try:
        return [invocation for kind in _KINDS for invocation in kind.route(event, payload)]
    except ValidationError as error:
        raise UsageError(f"The payload has no valid `{'.'.join(map(str, error.errors()[0]['loc']))}`.") from None
