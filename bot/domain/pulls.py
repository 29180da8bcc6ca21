"""Pull requests, and what happens around them."""

from typing import Literal

from bot.domain.base import Value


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
    base_commit: str = ""
    """Where that branch is or, once this is merged, where it was before."""
    branch: str = ""
    """The head's."""
    changed_files: int
    has_comments: bool = True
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
    needs_approval: bool = False
    """A pending workflow that will not run until a person lets it."""
