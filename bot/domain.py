"""The values that every layer shares."""

import base64
import re
from enum import IntEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
CHECK_NAME = "Definition of done"
WORK_WORKFLOW = ".github/workflows/wardmote-work.yml"
LINK = "120000"
"""The mode that git gives a symbolic link."""
HITL = "hitl"
"""The label of an issue whose work a person must approve."""

RepoName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$")]
Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]


def _says_something(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("it holds no words")
    return text.strip()


Text = Annotated[str, AfterValidator(_says_something)]
"""A field that a model must really fill in."""


class Value(BaseModel):
    """Immutable data that a step can store as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Reply(BaseModel):
    """What a model must answer. It is asked for every field, and one with a default is forgiven if it is left out."""

    model_config = ConfigDict(json_schema_extra=lambda schema: schema.update(required=list(schema["properties"])))


class Access(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


class Comment(Value):
    id: int
    author: str
    body: str
    url: str
    node_id: str = ""
    created_at: str = ""
    updated_at: str = ""


class Issue(Value):
    id: int
    number: int
    title: str
    body: str
    author: str
    url: str
    is_pull_request: bool = False
    is_open: bool = True
    not_planned: bool = False
    labels: tuple[str, ...] = ()
    """In lower case, as GitHub ignores their case."""
    assigned: bool = False
    comments: int = 0
    has_parent: bool = False
    children: int = 0


class IssueEvent(Value):
    """Something that happened to an issue, as a command's trigger sees it."""

    action: str
    number: int
    body: str
    labels: tuple[str, ...]
    """Those that this event put on the issue, in lower case."""
    while_opening: bool
    """Whether it was part of opening the issue, as a template's labels are."""
    sender: str
    by_bot: bool
    at: str


class Thread(Value):
    """An issue or pull request with its conversation, oldest comment first."""

    issue: Issue
    comments: tuple[Comment, ...]
    bots: frozenset[str]
    """The accounts whose markers are believed."""


class IssueRef(Value):
    repo: str
    """In lower case, as GitHub ignores its case."""
    number: int

    def seen_from(self, repo: str) -> str:
        return f"{'' if self.repo == repo.lower() else self.repo}#{self.number}"


class Pull(Value):
    number: int
    body: str
    author: str
    url: str
    is_open: bool
    is_draft: bool
    is_fork: bool
    is_merged: bool
    labels: tuple[str, ...]
    head: str
    """A commit."""
    base: str
    """A branch."""
    branch: str = ""
    """The head's."""
    changed_files: int
    created_at: str
    updated_at: str

    @property
    def repo_url(self) -> str:
        return self.url.rpartition("/pull/")[0]


class PullEvent(Value):
    """Something that bears on pull requests. It names them, or else their commit or an issue that they may close."""

    kind: Literal["pull", "ci", "queue", "again", "issue", "comment"]
    pulls: tuple[int, ...] = ()
    commit: str | None = None
    is_queued: bool = False
    """Whether the commit is one that a merge queue made."""
    issue: int | None = None
    label: str | None = None
    """The one that was put on the issue or taken off, in lower case."""
    texts: tuple[str, ...] = ()
    """A comment, as it is and as it was."""
    at: str = ""


class JobEvent(Value):
    """The workflow to which Wardmote hands its work: either this is one of its jobs, or one of its runs has ended."""

    kind: str
    issue: int
    order_id: str
    cause: str
    order: str | None = None
    """In a job, what it was given."""


class Reported(Value):
    """A CI job, a commit status or a whole workflow, on one commit."""

    name: str
    state: Literal["passed", "failed", "skipped", "pending"]
    is_workflow: bool = False
    workflow: str = ""
    """The one that a job belongs to."""
    is_aside: bool = False
    """Started by a review, or by GitHub itself, as its code scanning is."""


class Change(Value):
    """One file of a diff. A side is None where the file does not exist, and both are if it is `unread`."""

    path: str
    old_path: str
    before: str | None = None
    after: str | None = None
    unread: Literal["", "binary", "too large"] = ""


def _stays_inside(path: str) -> str:
    if {"", ".", "..", ".git"} & set(path.lower().split("/")) or "\0" in path:
        raise ValueError("it is no path inside a repository")
    return path


class Edit(Value):
    """A file as it is to be."""

    path: Annotated[str, AfterValidator(_stays_inside)]
    content: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]*={0,2}$")] | None
    """In base64. None deletes it."""
    mode: Literal["100644", "100755", "120000"] = "100644"

    @classmethod
    def of(cls, path: str, data: bytes | None, mode: str = "100644") -> Self:
        if data is None:
            return cls(path=path, content=None)
        return cls.model_validate({"path": path, "content": base64.b64encode(data).decode(), "mode": mode})

    @property
    def data(self) -> bytes | None:
        return None if self.content is None else base64.b64decode(self.content)


class Run(Value):
    """A command that was run in a sandbox."""

    command: str
    passed: bool
    output: str
    """Its start and its end."""
    ended_by: str = ""
    """The limit that stopped it."""

    @property
    def why(self) -> str:
        return f", as {self.ended_by}" if self.ended_by else ""

    def fenced(self, characters: int) -> str:
        end = self.output[-characters:].strip()
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", end))])
        return f"{fence}\n{end}\n{fence}"


class Inspection(Value):
    """What the definition of done sees in a change without running it."""

    faults: tuple[str, ...] = ()
    """What blocks, and any loosening of the gates."""
    warnings: tuple[str, ...] = ()
    needs_red: bool = False
    """Whether logic changed."""
    test_files: tuple[str, ...] = ()
    inline_tests: dict[str, str] = Field(default_factory=dict)
    """Each source file that holds its own tests, as it was but with its new ones."""
    new_tests: tuple[str, ...] = ()
    """The names of those that were added or changed, where the language is covered."""

    @property
    def has_tests(self) -> bool:
        return bool(self.test_files or self.inline_tests)


class Usage(Value):
    """Tokens billed. `input` counts only those that were neither written to the cache nor read from it."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: count + getattr(other, name) for name, count in self})


class Spend(Value):
    """What a run has used. `cost_usd` is None when the model's price is unknown."""

    model: str | None = None
    calls: int = 0
    interrupted: int = 0
    """Calls that were ended early. They may be billed, but their tokens are not known."""
    tokens: Usage = Usage()
    cost_usd: float | None = 0.0
