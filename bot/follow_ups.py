"""What one command can ask of another. Commands never import each other, so these types are all that they share."""

from typing import ClassVar

from bot.domain import Value


class FollowUp(Value):
    """The arguments of a command that another can start. That command takes its name from here."""

    command: ClassVar[str]


class CheckPull(FollowUp):
    """A request to evaluate a pull request, with its occasion. The run believes none of it, beyond where to look."""

    command = "check-pull"

    commit: str | None = None
    """The head that the event named, or a merge queue's commit."""
    is_queued: bool = False
    only_ci: bool = False
    """Whether nothing but CI can have changed."""
    anew: bool = False
    """Whether the re-run button was pressed, which must be answered with a new check run."""
    asked: bool = False
    """Whether someone with write access asked for the check."""
    tries: int = 0
    proof_ended: str = ""
    """The id of a job whose proof is in, or never will be."""
    superseded: str = ""
    """A commit that the event took out of the running: the head before a push, or that of a closed pull request."""
    commenter: str = ""
    """Who wrote, edited or deleted the comment that is the occasion. Without write access, they change nothing."""
    editor: str = ""
    """Who edited the issue that is the occasion."""
    outside_edit: int | None = None
    """The number of that issue, once its editor is known to have no write access."""


class NextSlice(FollowUp):
    """A request that `/ship all` go on, with how its last slice ended. Without a slice, the loop only looks again."""

    command = "ship-next"

    issue: int | None = None
    cost_usd: float | None = 0
    stop: str = ""
    is_built: bool = False
    """Whether the slice is done, but a person has to open its pull request."""
    no_sandbox: bool = False
    filed_by: str | None = None
    """The person who opened the slice that was just closed, unless an App did."""


class SliceChanged(FollowUp):
    """A request to bring a PRD's backlog up to date, as one of its issues was closed, reopened or changed."""

    command = "advance-backlog"

    issue: int
    filed_by: str | None = None
    """The person who opened it, unless an App did."""
