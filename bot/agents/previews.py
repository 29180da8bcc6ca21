"""What `/ship` and the check exchange, so that work is judged before it is pushed. Neither may import the other."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from bot.agents.code_tools import CodeTools
from bot.analysis.proof import Proof
from bot.domain import Change
from bot.services.git.reader import GitReader


@dataclass(frozen=True)
class Candidate:
    """Work that has passed its tests, and is to become a pull request or the next commit of one."""

    changes: Sequence[Change]
    """All that the pull request would change."""
    reader: GitReader
    """A reader that has `fork` and `tree`."""
    fork: str
    tree: str
    code: CodeTools
    """The repository with the work in it, for a model's tools."""
    proof: Proof | None
    commands: Mapping[str, str]
    """The commands that were run on it, by name."""
    reviewable: Sequence[str]
    """The faults that stand unless a reviewer accounts for them. See `Inspection.reviewable`."""
    earlier: Sequence[Change] | None = None
    """For a revision, what the pull request changed before it. The check has already had its say on that."""


@dataclass(frozen=True)
class Objections:
    """What the check would hold against a candidate."""

    faults: tuple[str, ...] = ()
    """What would turn the check red."""
    doubts: tuple[str, ...] = ()
    """What is worth a second look by the author, but may be for a person to settle."""
    warnings: tuple[str, ...] = ()
    is_whole: bool = True
    """Whether every question was answered. False after an outage or a cap, when asking again may tell more."""


Preview = Callable[[Candidate], Awaitable[Objections]]
"""A function that judges a candidate as the check would."""
