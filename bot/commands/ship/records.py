"""What is asked of the agent, what comes of it, and what the markers keep of both."""

from typing import Literal

from bot.analysis.proof import Proof
from bot.config import Limits
from bot.domain import Edit, Sha, Value
from bot.text.markers import Marker

Exit = Literal["done", "attempts", "gave-up", "steps", "context", "budget", "model", "error"]


class Assignment(Value):
    issue: int | None
    pull: int | None = None
    """The one that is being revised."""
    branch: str
    base: str
    start: Sha
    fork: Sha
    """Where the branch left the base. The same as `start` for a new one."""
    said: str = ""
    by: str = ""
    loop: int | None = None
    has_loops_last_dollars: bool = False
    """Whether its cost cap is what the loop has left, and not the run's own."""
    limits: Limits = Limits()


class Work(Value):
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


class OrderMarker(Marker):
    """Work that the App has handed to a job."""

    kind = "order"

    id: str
    at: str = ""
    assignment: str = ""
    """Packed. Empty in the reply that closes the order."""
