"""What is asked of the agent, what comes of it, and what the markers keep of both."""

from typing import Literal

from pydantic import Field

from bot.analysis.proof import Proof
from bot.commands.ship.occasions import Occasion
from bot.config import Limits
from bot.domain import Edit, Sha, Value
from bot.text.markers import Marker

Exit = Literal["done", "attempts", "gave-up", "question", "steps", "context", "budget", "model", "error"]


class Assignment(Value):
    """The work that an agent is given: its issue, its branch and commits, and who asked for it."""

    issue: int | None
    pull: int | None = None
    """The number of the pull request that is being revised, if any."""
    branch: str
    base: str
    start: Sha
    fork: Sha
    """The commit at which the branch left the base. The same as `start` for a new branch."""
    said: str = ""
    by: str = ""
    loop: int | None = None
    has_loops_last_dollars: bool = False
    """Whether the run's cost cap is what the loop has left, and not the run's own."""
    limits: Limits = Limits()
    draft: Sha | None = None
    """A commit on top of `start` that is not on the branch. The agent begins with its changes as its own edits."""
    occasion: Occasion | None = None

    @property
    def failed_ci(self) -> tuple[str, ...]:
        """The names of the CI jobs that an unasked revision is to mend."""
        return self.occasion.failed if self.occasion else ()


class Work(Value):
    """The outcome of an agent's run: its edits, its account of them, and why it ended."""

    exit: Exit
    detail: str = ""
    edits: tuple[Edit, ...] = ()
    title: str = ""
    why: str = ""
    assumptions: tuple[str, ...] = ()
    look_at: tuple[str, ...] = ()
    failures: tuple[tuple[str, ...], ...] = ()
    """What was wrong with each failed attempt."""
    warnings: tuple[str, ...] = ()
    proof: Proof | None = None
    steps: int = 0
    is_reviewed: bool = Field(default=False, exclude_if=lambda is_reviewed: not is_reviewed)
    """Whether the check's reviewer went over the changes to the tests, and found none weakened."""


class OrderMarker(Marker):
    """Work that the App has handed to a job."""

    kind = "order"

    id: str
    at: str = ""
    assignment: str = ""
    """The `Assignment`, packed. Empty in the reply that closes the order."""


class AttemptMarker(Marker):
    """Where a run of `/ship` left its work, for the next one on that issue or pull request to go on from."""

    kind = "attempt"
    is_sought_in_all_comments = True

    branch: str
    base: str
    start: Sha
    """The commit that the work was made on."""
    draft: Sha | None = None
    """The commit that has the work, if that is not on `branch`."""
    kept: str = ""
    """The digest of the chunks that hold the `Work`, if GitHub refused its push."""
    labelled_by: str = ""
    """The login under which Wardmote put `hitl` on the issue, while that label is its own."""
    took_afk: bool = False


class ProofMarker(Marker):
    """The start of the proof in a pull request's description."""

    kind = "proof"

    lines: str
    """A short hash of each line that Wardmote wrote, to tell them from any that a person adds."""


class ProofEndMarker(Marker):
    """The end of the proof in a pull request's description."""

    kind = "proof-end"
