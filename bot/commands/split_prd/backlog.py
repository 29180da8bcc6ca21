"""The issues that are filed for a PRD. Their markers hold the plan, so no database is needed to split it again."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.commands.split_prd.deciding import record
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.schemas import Slice
from bot.domain import Comment, Issue, Value
from bot.text.markdown import tidy
from bot.text.markers import IssueMarker, OfferMarker, OfferStanding, digest, unmarked, unpack

READY = "ready"
KINDS = ("afk", "hitl")

_IN_PROGRESS = re.compile(r"(?:.*[:/])?\W*(?:(?:work.)?in.?progress|in.?review|doing|wip|started|claimed)\W*")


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
    before: tuple[Slice, ...] = ()
    """The backlog's slices when the plan was made, which tell its own changes from those that came since."""
    feedback: str = ""
    """What maintainers asked for, in each revision that the plan holds."""
    may_be_revised: bool = True
    """Whether it may hold more than the PRD says, which a new plan must keep. Release 0.1.0 did not record that."""
    removed: dict[str, str] = {}  # noqa: RUF012
    """The planner's reason for each slice that the plan drops, by key."""
    url: str = ""
    """The address of the PRD that it was made from, which for a file names the commit."""


class Offer(Value):
    """A slice's issue as the plan now wants it. With no slice in its state, it says that the plan needs it no more."""

    issue: int
    title: str = ""
    body: str = ""
    state: State = State()
    is_withdrawal: bool = False
    """Whether it is what the slice said already, and only takes back an earlier offer."""

    def marker(self, standing: OfferStanding) -> OfferMarker:
        """Return the marker for its comment, from which other commands learn of it."""
        if self.is_withdrawal:
            return OfferMarker(standing=standing, asks="nothing")
        return OfferMarker(standing=standing, asks="change" if self.state.slice else "close")


@dataclass(frozen=True)
class PostedOffer:
    """An offer, with the comment that holds it and what became of it."""

    offer: Offer
    comment: Comment
    standing: OfferStanding


@dataclass(frozen=True)
class Filed:
    """An issue that was filed for a PRD, with its marker and the state that the marker holds."""

    issue: Issue
    marker: IssueMarker
    state: State
    has_pull_request: bool = False
    offers: tuple[PostedOffer, ...] = ()
    """The offers that were made to it, oldest first. Only `offers.load` reads these, and the next two fields."""
    is_shipped: bool = False
    """Whether `/ship` has worked on it."""
    own_comments: int = 0

    @property
    def is_edited(self) -> bool:
        """Whether the title or body differs from what Wardmote wrote."""
        return fingerprint(self.issue.title, self.issue.body) != self.marker.written

    @property
    def is_finished(self) -> bool:
        return not self.issue.is_open and not self.issue.not_planned

    @property
    def offer(self) -> Offer | None:
        """The offer that waits, if any. Only the newest can, and work that was finished anyway is needed after all."""
        newest = self.offers[-1] if self.offers else None
        if newest is None or newest.standing != "waiting" or newest.offer.state == self.state:
            return None
        return None if self.is_finished and not newest.offer.state.slice else newest.offer

    @property
    def planned_state(self) -> State:
        """The state that it has once it takes the offer that waits."""
        return self.offer.state if self.offer else self.state

    @property
    def planned(self) -> Slice | None:
        """The slice as the plan has it, or None if the plan no longer needs it."""
        return self.planned_state.slice

    @property
    def is_unneeded(self) -> bool:
        """Whether it was told that the plan no longer needs it."""
        return self.offer is not None and self.planned is None

    @property
    def started(self) -> str:
        """The first sign that work on it has begun, such as "assigned", or "" if it may simply be rewritten.

        An offer that waits is such a sign, so that a run on the PRD and a run on the slice never both write its text.
        """
        kind = self.state.slice.kind if self.state.slice else "hitl"
        signs = {
            "closed": not self.issue.is_open,
            "assigned": self.marker.is_taken(self.issue),
            "has a pull request": self.has_pull_request,
            "begun by /ship": self.is_shipped,
            "has a decision": record.has_decisions(self.issue.body),
            "edited": self.is_edited,
            "labelled as in progress": any(map(_IN_PROGRESS.fullmatch, self._peoples_labels)),
            "relabelled": set(self.issue.labels).intersection(KINDS) != {kind},
            "reopened": self.issue.is_reopened,
            "has a change waiting": self.offer is not None,
        }
        return next((sign for sign, shown in signs.items() if shown), "")

    @property
    def touched(self) -> str:
        """The first sign that people have paid it any attention, even a comment or a label, or "" if there is none."""
        signs = {
            self.started: bool(self.started),
            "has comments": self.issue.comments > self.own_comments,
            "relabelled": bool(self._peoples_labels),
        }
        return next((sign for sign, shown in signs.items() if shown), "")

    @property
    def _peoples_labels(self) -> set[str]:
        return set(self.issue.labels) - {READY, *KINDS, *self.marker.labels}

    def labels_as(self, kind: str) -> list[str]:
        """Return its labels with this kind in place of the other."""
        return [*(label for label in self.issue.labels if label not in KINDS), kind]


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
        """The plan as it was filed, put together from the issues' markers and any offers that were read."""
        rest = (self.qa and self.qa.state.rest) or Plan()
        return rest.but(slices=tuple(filed.planned for filed in self.slices.values() if filed.planned))

    @property
    def locked(self) -> set[str]:
        """The keys of the slices that are closed, which a new plan must leave as they are."""
        return {key for key, filed in self.slices.items() if not filed.issue.is_open and filed.planned}

    @property
    def numbers(self) -> dict[str, int]:
        """The issue number of each slice, by key."""
        return {key: filed.issue.number for key, filed in self.slices.items()}

    def follow_ups(self, key: str) -> list[int]:
        """Return the issues of the slices that build what this one lacked when it was closed, oldest first."""
        first = follow_up_key(key)
        return [number for other, number in self.numbers.items() if other != key and other.startswith(first)]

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
        if state.slice and known:
            self.slices[marker.key] = replace(known, issue=issue, marker=marker, state=state)
        elif state.slice:
            self.slices[marker.key] = Filed(issue, marker, state)
        else:
            self.qa, self.qa_issues = Filed(issue, marker, state), int(marker.key.partition(":")[2])

    def open_blockers(self, state: State) -> list[int]:
        """Return the numbers of the open slices that block the issue with this state. All block the QA issue."""
        keys = state.blocked_by if state.slice else self.slices
        blockers = (self.slices[key].issue for key in keys if key in self.slices)
        return [issue.number for issue in blockers if issue.is_open]

    def is_ready(self, state: State) -> bool:
        """Return whether no open slice blocks the issue with this state."""
        return not self.open_blockers(state)

    def can_start(self, filed: Filed) -> bool:
        """Return whether an issue is open, says what the plan says, and waits for no open slice."""
        return filed.issue.is_open and not filed.offer and self.is_ready(filed.state)


def follow_up_key(key: str, taken: Collection[str] = ()) -> str:
    """Return a key for the slice that follows a closed one, within the length of any key."""
    first = f"{key[:25].rstrip('-')}-follow-up"
    return next(name for name in (first, *(f"{first}-{n}" for n in range(2, len(taken) + 2))) if name not in taken)


def gather(issues: Iterable[Issue]) -> Backlog:
    """Return the backlog that these issues' markers describe."""
    backlog = Backlog()
    for issue in issues:
        backlog.add(issue)
    return backlog


def fingerprint(title: str, body: str) -> str:
    """Return a digest of an issue's title and body, without its marker, to tell later whether it was edited."""
    return digest(title.strip(), tidy(unmarked(body)).strip())
