"""The conditions of the workflows' jobs, from the commands' declarations.

They only save runner minutes, so they are loose: Wardmote itself decides what is a command.
"""

from typing import Any

from bot.command import Command
from bot.registry import COMMANDS

_BODY = "github.event.comment.body"


def job_condition(lane: str) -> str:
    """Return the `if` of the job that runs this lane's commands, with a line for each reason to start."""
    commands = [command for command in COMMANDS if command.lane == lane]
    typed = [command for command in commands if "comment" in command.offered_in]
    # A comment that starts much like a command may be a typing mistake, which earns a hint.
    mistyped = dict.fromkeys(f"startsWith({_BODY}, '/{command.name[:2]}')" for command in typed)
    in_comment = " ||\n".join([*map(_is_typed, typed), *mistyped])
    events = dict.fromkeys(f"({command.workflow_if})" for command in commands if command.workflow_if)
    return " ||\n".join([*events, f"(github.event.sender.type != 'Bot' && (\n{in_comment}))"])


def is_typed_in(lane: str) -> str:
    """Return an expression that holds for a comment which has one of this lane's commands, or had before an edit."""
    typed = [command for command in COMMANDS if command.lane == lane and "comment" in command.offered_in]
    texts = (_BODY, "github.event.changes.body.from")
    return " ||\n".join(_is_typed(command, text) for command in typed for text in texts)


def needs_sandbox(lane: str) -> str:
    """Return an expression that holds where the job of this lane may have to run a repository's code."""
    commands = [command for command in COMMANDS if command.lane == lane and command.runs_code]
    typed = [_is_typed(command) for command in commands if "comment" in command.offered_in]
    return (
        " || ".join([*typed, *(f"({command.workflow_if})" for command in commands if command.workflow_if)]) or "false"
    )


def _is_typed(command: Command[Any], text: str = _BODY) -> str:
    return f"contains({text}, '/{command.prefix or command.name[:3]}')"
