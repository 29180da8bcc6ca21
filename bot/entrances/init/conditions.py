"""The conditions of the workflows' jobs, from the commands' declarations.

They only save runner minutes, so they are loose: Wardmote itself decides what is a command.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from bot.command import Command
from bot.domain import BOT_NAME, REVIEWS_WORKFLOW
from bot.registry import COMMANDS
from bot.text.mentions import ASK

_TITLE = "fromJSON(github.event.workflow_run.display_title)"
_BODY = "github.event.comment.body"
_NEW_ISSUE = "github.event.issue.body"
_REVIEW = "github.event.comment.body || github.event.review.body"
_BY_A_PERSON = "github.event.sender.type != 'Bot'"
_IS_OWN_PULL = "contains(github.event.pull_request.body, '<!-- wardmote:pull:')"
_CONCERNS_SHIP = (
    f"({_IS_OWN_PULL} && (github.event.review.state == 'changes_requested' ||\n"
    "(github.event.action == 'closed' && github.event.pull_request.merged &&\n"
    "github.event.pull_request.base.ref != github.event.repository.default_branch)))"
)
"""An expression that holds when changes to a pull request of Wardmote's are requested, or its slice must be closed."""
_OR = " ||\n"


@dataclass(frozen=True)
class Conditions:
    """The expressions for one repository's workflows."""

    IS_RELAYED_REVIEW: ClassVar[str] = f"github.event.workflow_run.path == '{REVIEWS_WORKFLOW}'"
    ISSUE_NUMBER: ClassVar[str] = f"github.event.issue.number || ({IS_RELAYED_REVIEW} && {_TITLE}.pull)"
    # A commit status names no pull request.
    THREAD: ClassVar[str] = f"{ISSUE_NUMBER} || github.event.workflow_run.pull_requests[0].number || github.event.sha"

    mention: str | None = None
    """The name that the repository's config gives Wardmote."""

    def job_condition(self, lane: str) -> str:
        """Return the `if` of the job that runs this lane's commands, with a line for each reason to start."""
        events = dict.fromkeys(f"({command.workflow_if})" for command in _commands(lane) if command.workflow_if)
        in_comment = f"({_BY_A_PERSON} && (\n{self._is_meant(lane, _BODY)}))"
        in_issue = f"(github.event.action == 'opened' && {_BY_A_PERSON} && (\n{self._is_meant(lane, _NEW_ISSUE)}))"
        return _OR.join([*events, self.is_flagged(lane), in_comment, in_issue])

    def is_typed_in(self, lane: str) -> str:
        """Return an expression that holds for a comment which has one of this lane's commands, or had until an edit."""
        texts = (_BODY, "github.event.changes.body.from")
        return _OR.join(sign for text in texts for sign in self._signs(_typed(lane), text))

    def needs_sandbox(self, lane: str) -> str:
        """Return an expression that holds where the job of this lane may have to run a repository's code."""
        events = [f"({one.workflow_if})" for one in _commands(lane) if one.runs_code and one.workflow_if]
        reasons = [*self._runs_code(lane, f"{_BODY} || {_NEW_ISSUE}"), *events, self.is_flagged("sandbox")]
        return " || ".join(reasons).replace("\n", " ")

    def review_flags(self) -> dict[str, str]:
        """Return the expressions by which a relayed review's title says which jobs to start, and if with a sandbox."""
        flags = {lane: self._is_meant(lane, _REVIEW) for lane in ("in-turn", "at-once", "checks")}
        flags["sandbox"] = _OR.join(self._runs_code("in-turn", _REVIEW)) or "false"
        flags = {flag: f"{_BY_A_PERSON} && (\n{expression})" for flag, expression in flags.items()}
        return flags | {flag: f"({flags[flag]}){_OR}{_CONCERNS_SHIP}" for flag in ("in-turn", "sandbox")}

    def is_flagged(self, flag: str) -> str:
        """Return an expression that holds for a relayed review whose title has this one of `review_flags`."""
        return f"({self.IS_RELAYED_REVIEW} && {_TITLE}.{flag})"

    def _is_meant(self, lane: str, text: str) -> str:
        # A text that starts much like a command may be a typing mistake, which earns a hint.
        mistyped = dict.fromkeys(f"startsWith({text}, '/{command.name[:2]}')" for command in _typed(lane))
        return _OR.join([*self._signs(_typed(lane), text), *mistyped])

    def _runs_code(self, lane: str, text: str) -> list[str]:
        return self._signs([command for command in _typed(lane) if command.runs_code], text)

    def _signs(self, commands: list[Command[Any]], text: str) -> list[str]:
        """Return expressions of which one holds if the text has one of these commands, with a slash or a mention."""
        if not commands:
            return []
        slashes = [f"contains({text}, '/{command.prefix or command.name[:3]}')" for command in commands]
        mentions = [f"contains({text}, '@{name}')" for name in filter(None, [BOT_NAME, self.mention])]
        if any(command.name == ASK for command in commands):
            return [*slashes, *mentions]
        named = " || ".join(f"contains({text}, '{command.name}')" for command in commands)
        return [*slashes, *(f"({mention} && ({named}))" for mention in mentions)]


def _commands(lane: str) -> list[Command[Any]]:
    return [command for command in COMMANDS if command.lane == lane]


def _typed(lane: str) -> list[Command[Any]]:
    return [command for command in _commands(lane) if "comment" in command.offered_in]
