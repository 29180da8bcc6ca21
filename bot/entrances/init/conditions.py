"""The conditions of the workflows' jobs, from the commands' declarations.

They only save runner minutes, so they are loose: Wardmote itself decides what is a command.
"""

from typing import Any

from bot.command import Command
from bot.domain import REVIEWS_WORKFLOW
from bot.registry import COMMANDS

_TITLE = "fromJSON(github.event.workflow_run.display_title)"

IS_RELAYED_REVIEW = f"github.event.workflow_run.path == '{REVIEWS_WORKFLOW}'"
ISSUE_NUMBER = f"github.event.issue.number || ({IS_RELAYED_REVIEW} && {_TITLE}.pull)"

_BODY = "github.event.comment.body"
_NEW_ISSUE = "github.event.issue.body"
_REVIEW = "github.event.comment.body || github.event.review.body"
_BY_A_PERSON = "github.event.sender.type != 'Bot'"
_OR = " ||\n"


def job_condition(lane: str) -> str:
    """Return the `if` of the job that runs this lane's commands, with a line for each reason to start."""
    events = dict.fromkeys(f"({command.workflow_if})" for command in _commands(lane) if command.workflow_if)
    in_comment = f"({_BY_A_PERSON} && (\n{_is_meant(lane, _BODY)}))"
    in_issue = f"(github.event.action == 'opened' && {_BY_A_PERSON} && (\n{_is_meant(lane, _NEW_ISSUE)}))"
    return _OR.join([*events, is_flagged(lane), in_comment, in_issue])


def is_typed_in(lane: str) -> str:
    """Return an expression that holds for a comment which has one of this lane's commands, or had before an edit."""
    texts = (_BODY, "github.event.changes.body.from")
    return _OR.join(_is_typed(command, text) for command in _typed(lane) for text in texts)


def needs_sandbox(lane: str) -> str:
    """Return an expression that holds where the job of this lane may have to run a repository's code."""
    events = [f"({command.workflow_if})" for command in _commands(lane) if command.runs_code and command.workflow_if]
    return " || ".join([*_runs_code(lane, f"{_BODY} || {_NEW_ISSUE}"), *events, is_flagged("sandbox")])


def review_flags() -> dict[str, str]:
    """Return the expressions by which a relayed review's title says which jobs to start, and with a sandbox or not."""
    flags = {lane: _is_meant(lane, _REVIEW) for lane in ("in-turn", "at-once", "checks")}
    flags["sandbox"] = _OR.join(_runs_code("in-turn", _REVIEW)) or "false"
    return {flag: f"{_BY_A_PERSON} && (\n{expression})" for flag, expression in flags.items()}


def is_flagged(flag: str) -> str:
    """Return an expression that holds for a relayed review whose title has this one of `review_flags`."""
    return f"({IS_RELAYED_REVIEW} && {_TITLE}.{flag})"


def _commands(lane: str) -> list[Command[Any]]:
    return [command for command in COMMANDS if command.lane == lane]


def _typed(lane: str) -> list[Command[Any]]:
    return [command for command in _commands(lane) if "comment" in command.offered_in]


def _is_meant(lane: str, text: str) -> str:
    # A text that starts much like a command may be a typing mistake, which earns a hint.
    mistyped = dict.fromkeys(f"startsWith({text}, '/{command.name[:2]}')" for command in _typed(lane))
    return _OR.join([*(_is_typed(command, text) for command in _typed(lane)), *mistyped])


def _runs_code(lane: str, text: str) -> list[str]:
    return [_is_typed(command, text) for command in _typed(lane) if command.runs_code]


def _is_typed(command: Command[Any], text: str) -> str:
    return f"contains({text}, '/{command.prefix or command.name[:3]}')"
