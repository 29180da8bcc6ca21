"""State kept in hidden HTML comments: `<!-- wardmote:KIND:VERSION {json} -->`.

Reading a marker says nothing of who wrote it. `believed` also checks the author.
"""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Collection, Iterable
from typing import ClassVar, Literal, Self, TypeVar

from pydantic import Field

from bot.domain import Comment, Issue, Value, is_empty
from bot.errors import Status
from bot.text.budget import Budget, TooComplex
from bot.text.markdown import BLOCKS
from bot.text.secrets import redact

V = TypeVar("V", bound=Value)

_CHUNK = 60_000
_MAX_UNPACKED = 4_000_000
_MOST_VALUES = 50_000
_STEPS_IN_ANY_COMMENT = 5_000  # a few paragraphs, and 3 ms at the most
_LINE = re.compile(r"<!-- wardmote:([a-z-]+):(\d{1,4}) (\{.*\}) -->\s*")


class Marker(Value):
    """State that is kept in a post as a hidden HTML comment. `str()` gives that comment."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    is_sought_in_all_comments: ClassVar[bool] = False
    """Whether it is read before its author is asked about. Then only a short text above it is parsed."""

    def __str__(self) -> str:
        data = json.dumps(self.model_dump(mode="json", exclude_defaults=True), separators=(",", ":"))
        return f"<!-- wardmote:{self.kind}:{self.version} {re.sub('[<>@]|--', _escape, data)} -->"

    @classmethod
    def believed(cls, post: Comment | Issue, authors: Collection[str]) -> Self | None:
        """Return the post's marker of this kind, if one of these authors wrote the post."""
        return cls.read(post.body) if post.author in authors else None

    @classmethod
    def read(cls, body: str) -> Self | None:
        """Return the marker of this kind, where it is a block of its own. A copy in a quote or in code is not one."""
        prefix = f"<!-- wardmote:{cls.kind}:{cls.version} "
        if prefix not in body:
            return None
        line = _leading(body, prefix) or cls._below_text(body, prefix)
        match = _LINE.fullmatch(line)
        try:
            return _from_json(cls, match[3]) if match else None
        except ValueError:
            return None

    @classmethod
    def _below_text(cls, body: str, prefix: str) -> str:
        """Return the first block that starts with the prefix. Only what is above a marker can enclose it."""
        end = body.find("\n", body.rfind(prefix))
        env = {"budget": Budget(_STEPS_IN_ANY_COMMENT)} if cls.is_sought_in_all_comments else {}
        try:
            tokens = BLOCKS.parse(body if end < 0 else body[:end], env)
        except TooComplex:
            return ""
        blocks = (token.content for token in tokens if token.type == "html_block" and token.level == 0)
        return next((block for block in blocks if block.startswith(prefix)), "")


def _leading(body: str, prefix: str) -> str:
    """Return the line that starts with the prefix, if it is where Wardmote writes it: first, or below one marker."""
    first, second, *_ = *re.split(r"\r\n?|\n", body, maxsplit=2), ""
    if first.startswith(prefix):
        return first
    return second if second.startswith(prefix) and first.startswith("<!-- wardmote:") and "-->" in first else ""


def _from_json(kind: type[V], data: str) -> V:
    """Parse a value. Raise `ValueError` for JSON that does not fit, or that has more parts than any real value."""
    if len(data) > _MOST_VALUES:
        unescaped = data.replace("\\\\", "").replace('\\"', "")
        without_strings = re.sub('"[^"]*"', "", unescaped, count=2 * _MOST_VALUES)
        if sum(map(without_strings.count, ",[{")) > _MOST_VALUES:
            raise ValueError("too many values")
    return kind.model_validate_json(data)


def _escape(match: re.Match[str]) -> str:
    return "".join(f"\\u{ord(character):04x}" for character in match[0])


class KeptBrief(Value):
    """A scout's report, for a later run with the same commit and purpose."""

    key: str
    """A digest of the commit, the model and all that the scout was told."""
    report: str
    """The report, encoded by `pack`."""


class RunMarker(Marker):
    """A marker that says which run a comment of the bot's belongs to."""

    kind = "run"
    is_sought_in_all_comments = True

    key: str
    status: Status | None = None
    """The status that the run ended with, or None while it is going."""
    part: int = 1
    summary: str = ""
    """The result in a few lines, for later commands to take as context."""
    brief: KeptBrief | None = None

    @property
    def command(self) -> str:
        """The name of the command whose run this is. A run's key is its cause, a slash, and that name."""
        return self.key.rpartition("/")[2]


class CancelMarker(Marker):
    """A marker that stops every run on its issue that was asked for before it."""

    kind = "cancel"
    is_sought_in_all_comments = True

    at: str
    by: str | None = None
    comment: int | None = None

    def covers(self, at: str, comment: int | None) -> bool:
        """Return whether this stops a run that was asked for at that time, by that comment.

        GitHub's times are in whole seconds, so comment ids break a tie.
        """
        return at < self.at or (at == self.at and (not self.comment or (comment or 0) < self.comment))


class IssueMarker(Marker):
    """A marker that identifies an issue which Wardmote filed."""

    kind = "issue"

    parent: int
    """The number of the issue that it was filed for, or 0."""
    key: str
    """A name for the issue, unique among the parent's issues that are not retired."""
    retired: bool = False
    written: str = ""
    """A digest of the title and body as Wardmote wrote them, to tell whether a person has edited them."""
    state: str = ""
    """The state that the filing command keeps with the issue, encoded by `pack`."""
    assignees: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The people whom Wardmote assigned, which is no sign that they have begun."""
    labels: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The team's own labels that Wardmote put on, in lower case."""
    milestone: int | None = Field(default=None, exclude_if=is_empty)
    """The number of the milestone that Wardmote set."""

    def is_taken(self, issue: Issue) -> bool:
        """Return whether the issue has an assignee whom Wardmote did not put there."""
        if not issue.assignees:
            return issue.assigned
        return not {login.lower() for login in issue.assignees} <= {login.lower() for login in self.assignees}

    def on(self, body: str) -> str:
        """Return the body with this marker in place of its old one."""
        return f"{self}\n{unmarked(body)}"


OfferStanding = Literal["waiting", "taken", "superseded", "lapsed"]


class OfferMarker(Marker):
    """A marker on a comment that offers a started slice a change. The change is in that comment's `chunk` markers."""

    kind = "offer"
    is_sought_in_all_comments = True

    standing: OfferStanding
    asks: Literal["change", "close", "nothing"] = "change"
    """What it asks of the slice: to take a change, to close as no longer needed, or nothing, as it withdraws one."""


class PullMarker(Marker):
    """A marker that identifies a pull request which Wardmote opened."""

    kind = "pull"

    asked_by: str
    """The person who asked for it, and who counts as its author."""
    files: tuple[str, ...] = ()
    """The paths that it has taken, which another pull request must not take too."""


class Ruling(Value):
    """What a debate recommended, with its reasons and its costs."""

    question: str
    recommendation: str
    reasons: tuple[str, ...] = ()
    costs: tuple[str, ...] = ()
    reverse_when: str = ""
    options: tuple[str, ...] = ()
    title: str = ""
    """A few words that name the decision."""
    still_open: tuple[str, ...] = ()
    is_choice_only: bool = False
    """Whether the recommendation is a bare choice, such as "Yes", as the debaters did not agree on how."""


class DebateMarker(Marker):
    """A debate's result, for the next debate and for `/decide`."""

    kind = "debate"

    ruling: str
    """The debate's `Ruling`, encoded by `pack`."""


class AskedQuestion(Value):
    """A question for the team, with the answer that was suggested, if any."""

    question: str
    suggestion: str = ""


class Asked(Value):
    """One round of numbered questions about an idea. `/split-prd` keeps only the questions."""

    questions: tuple[AskedQuestion, ...]
    heard: tuple[str, ...] = ()
    """A digest of each post that there was by then. Only other ones can be answers."""
    path: str = ""
    """The file that the PRD was asked for as, so that nobody has to type it twice."""
    typed: str = ""
    """What came with the command and is in no comment, as in a terminal. `by` typed it."""
    by: str = ""
    url: str = ""
    """The address of the reply, which is filled in when that is read."""


class QuestionsMarker(Marker):
    """A marker on a reply that asks about an idea, so that `/write-prd` knows what "1 yes" agrees to."""

    kind = "questions"

    asked: str
    """The `Asked`, encoded by `pack`."""

    @classmethod
    def of(cls, questions: Iterable[tuple[str, str]]) -> Self:
        """Return the marker for these questions, each with its suggested answer."""
        asked = (AskedQuestion(question=redact(one), suggestion=redact(answer)) for one, answer in questions)
        return cls(asked=pack(Asked(questions=tuple(asked))))


class DraftMarker(Marker):
    """A marker on a reply of `/write-prd` that holds a draft of the PRD, or that proposed it as a file."""

    kind = "draft"
    is_sought_in_all_comments = True

    path: str = ""
    """The file that holds the draft. Without one, the reply does."""
    branch: str = ""
    heard: tuple[str, ...] = ()
    """A digest of each post that the draft has taken in, to tell what has been said since."""
    written: tuple[str, ...] = ()
    """A digest of each statement, to tell which ones a person has edited since."""


class LoopMarker(Marker):
    """The state of a `/ship all`, in the one comment that shows its progress."""

    kind = "loop"

    by: str
    at: str
    comment: int | None = None
    most_slices: int
    most_usd: float
    started: tuple[int, ...] = ()
    built: tuple[int, ...] = ()
    current: int | None = None
    spent_usd: float = 0
    base: str = ""
    """The branch that `--base` named, if any."""


class ChunkMarker(Marker):
    """A piece of state that may be too large for one comment."""

    kind = "chunk"

    digest: str
    place: int
    data: str


class CheckId(Value):
    """The `external_id` of Wardmote's check runs. A workflow's job can copy their name, but cannot set this."""

    pull: int
    digest: str
    """A digest of all that the check run says."""

    def __str__(self) -> str:
        return f"wardmote:{self.pull}:{self.digest}"

    @classmethod
    def read(cls, external_id: str | None) -> Self | None:
        """Parse a check run's `external_id`. Return None if it is not in Wardmote's form."""
        match = re.fullmatch(r"wardmote:(\d{1,9}):(\w+)", external_id or "")
        return cls(pull=int(match[1]), digest=match[2]) if match else None


def unmarked(body: str) -> str:
    """Return an issue's body without its issue marker."""
    return re.sub(r"(?m)^<!-- wardmote:issue:\d+ .* -->\s*", "", body, count=1)


def without_markers(body: str) -> str:
    """Return a post's text without any marker, or copy of one, whoever wrote it."""
    return re.sub(r"<!-- wardmote:[^<>\n]*>", "", body)


def digest(*parts: object) -> str:
    """Return a short, stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def pack(value: Value) -> str:
    """Return a value as compressed JSON in base64, to keep in a marker."""
    return base64.b64encode(zlib.compress(value.model_dump_json(exclude_defaults=True).encode())).decode()


def unpack(kind: type[V], packed: str) -> V | None:
    """Return the value that `pack` encoded, or None if it is damaged."""
    try:
        return _from_json(kind, zlib.decompressobj().decompress(base64.b64decode(packed), _MAX_UNPACKED).decode())
    except (ValueError, zlib.error):
        return None


def chunk(value: Value) -> list[ChunkMarker]:
    """Pack a value, and cut it into markers that each fit in one comment."""
    packed = pack(value)
    pieces = (packed[start : start + _CHUNK] for start in range(0, len(packed), _CHUNK))
    return [ChunkMarker(digest=digest(packed), place=place, data=data) for place, data in enumerate(pieces)]


def join(kind: type[V], first: ChunkMarker, chunks: Iterable[ChunkMarker]) -> V | None:
    """Return the value that starts with `first`, or None unless all of it is among `chunks`."""
    pieces = {piece.place: piece.data for piece in chunks if piece.digest == first.digest}
    packed = "".join(pieces[place] for place in sorted(pieces))
    return unpack(kind, packed) if digest(packed) == first.digest else None
