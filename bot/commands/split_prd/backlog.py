"""The issues that are filed for a PRD. Their markers hold the plan, so no database is needed to split it again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.schemas import Slice
from bot.domain import Issue, Value
from bot.text.markdown import tidy
from bot.text.markers import IssueMarker, digest, unmarked, unpack

READY = "ready"


class State(Value):
    """What an issue's marker holds: a slice, or for the QA issue the rest of the plan."""

    slice: Slice | None = None
    rest: Plan | None = None
    blocked_by: tuple[str, ...] = ()
    content: str = ""
    """A digest of what the body was made from. Line numbers are not part of it."""


class Pending(Value):
    """A plan that is not yet filed in full."""

    status: Literal["faulty", "waiting", "filing"]
    plan: Plan
    interrupted: bool = False
    """Whether the writes of an earlier plan were left unfinished."""


@dataclass(frozen=True)
class Filed:
    """An issue that was filed for a PRD, with its marker and the state that the marker holds."""

    issue: Issue
    marker: IssueMarker
    state: State
    has_pull_request: bool = False

    @property
    def is_edited(self) -> bool:
        """Whether the title or body differs from what Wardmote wrote."""
        return fingerprint(self.issue.title, self.issue.body) != self.marker.written

    @property
    def touched(self) -> str:
        """The first sign that people have touched the issue, such as "assigned", or "" if there is none."""
        signs = {
            "closed": not self.issue.is_open,
            "assigned": self.issue.assigned,
            "has a pull request": self.has_pull_request,
            "edited": self.is_edited,
            "has comments": self.issue.comments,
            "relabelled": self._is_relabelled(),
        }
        return next((sign for sign, shown in signs.items() if shown), "")

    def _is_relabelled(self) -> bool:
        return set(self.issue.labels) - {READY} != {self.state.slice.kind if self.state.slice else "hitl"}


@dataclass
class Backlog:
    """The issues that are filed for one PRD: its slices by key, and the final QA issue."""

    slices: dict[str, Filed] = field(default_factory=dict)
    qa: Filed | None = None
    qa_issues: int = 0
    """The number of QA issues that there have been, as work that comes after a closed one gets a new one."""

    def __iter__(self) -> Iterator[Filed]:
        return iter([*self.slices.values(), *filter(None, [self.qa])])

    def __bool__(self) -> bool:
        return bool(self.slices or self.qa)

    @property
    def plan(self) -> Plan:
        """The plan as it was filed, put together from the issues' markers."""
        rest = (self.qa and self.qa.state.rest) or Plan()
        return rest.but(slices=tuple(filed.state.slice for filed in self.slices.values()))

    @property
    def locked(self) -> set[str]:
        """The keys of the slices that people have touched, which a new plan must leave as they are."""
        return {key for key, filed in self.slices.items() if filed.touched}

    @property
    def numbers(self) -> dict[str, int]:
        """The issue number of each slice, by key."""
        return {key: filed.issue.number for key, filed in self.slices.items()}

    def get(self, key: str) -> Filed | None:
        return self.qa if self.qa and self.qa.marker.key == key else self.slices.get(key)

    def remove(self, filed: Filed) -> None:
        self.slices.pop(filed.marker.key, None)
        self.qa = None if filed is self.qa else self.qa

    def add(self, issue: Issue) -> None:
        """Add or update an issue, unless its marker is missing, damaged, retired or a copy of another's."""
        marker = IssueMarker.read(issue.body)
        state = unpack(State, marker.state) if marker and not marker.retired else None
        if not (marker and state):
            return
        if (known := self.get(marker.key)) and known.issue.number != issue.number:
            return  # someone duplicated the issue, marker and all
        if state.slice:
            self.slices[marker.key] = Filed(issue, marker, state)
        else:
            self.qa, self.qa_issues = Filed(issue, marker, state), int(marker.key.partition(":")[2])

    def is_ready(self, state: State) -> bool:
        """Return whether no open slice blocks the issue with this state. Every slice blocks the QA issue."""
        keys = state.blocked_by if state.slice else self.slices
        return not any(self.slices[key].issue.is_open for key in keys if key in self.slices)

    def contradicts(self, plan: Plan) -> list[Filed]:
        """Return the slices that people have touched, and that this plan would change or drop."""
        return [self.slices[key] for key in sorted(self.locked) if plan.by_key.get(key) != self.slices[key].state.slice]


def gather(issues: Iterable[Issue]) -> Backlog:
    """Return the backlog that these issues' markers describe."""
    backlog = Backlog()
    for issue in issues:
        backlog.add(issue)
    return backlog


def fingerprint(title: str, body: str) -> str:
    """Return a digest of an issue's title and body, without its marker, to tell later whether it was edited."""
    return digest(title.strip(), tidy(unmarked(body)).strip())
