"""Pull requests, and what happens around them."""

from typing import Literal

from bot.domain.base import Value


class IssueRef(Value):
    """A reference to an issue or pull request in any repository."""

    repo: str
    """The repository's `owner/name`, in lower case, as GitHub ignores its case."""
    number: int

    def seen_from(self, repo: str) -> str:
        """Return the reference as it is written in `repo`: `#7` for one of its own, or else `owner/name#7`."""
        return f"{'' if self.repo == repo.lower() else self.repo}#{self.number}"


class Pull(Value):
    """A pull request, as it was when it was fetched."""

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
    """The id of its head commit."""
    base: str
    """The name of the branch that it merges into."""
    base_commit: str = ""
    """The commit that the base branch is at or, once this is merged, was at before."""
    branch: str = ""
    """The name of its head branch."""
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
    """The label that was put on the issue or taken off, in lower case."""
    texts: tuple[str, ...] = ()
    """The text of a comment, as it is and as it was."""
    at: str = ""
    sender: str = ""
    """Who edited the issue, or wrote, edited or deleted the comment."""
    before: str = ""
    """The head that a push replaced."""
    closed: int | None = None
    """The number of the pull request, if the event is that it was closed."""


class BranchEvent(Value):
    """News of the work on a branch: some of its CI has ended, changes were requested, or it was merged."""

    cause: str
    branch: str | None
    """The branch's name, or None if the event gives only the pull request."""
    pull: int | None = None


class JobEvent(Value):
    """An event of the workflow to which Wardmote hands its work: one of its jobs runs, or one of its runs ended."""

    kind: str
    issue: int
    order_id: str
    cause: str
    order: str | None = None
    """The order that the job was given. It is None in the event of a run that ended."""


class Reported(Value):
    """A CI job, a commit status or a whole workflow, on one commit."""

    name: str
    state: Literal["passed", "failed", "skipped", "pending"]
    is_workflow: bool = False
    workflow: str = ""
    """The name of the workflow that a job belongs to."""
    is_aside: bool = False
    """Whether it was started by a review, or by GitHub itself, as its code scanning is."""
    needs_approval: bool = False
    """Whether it is a pending workflow that will not run until a person lets it."""
    is_optional: bool = False
    """Whether it is a job that failed in a workflow run that succeeded, as `continue-on-error` allows."""
