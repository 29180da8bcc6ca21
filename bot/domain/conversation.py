"""Issues, comments and people."""

from enum import IntEnum
from typing import Literal

from pydantic import Field

from bot.domain.base import Value, is_empty

TypedIn = Literal["comment", "review", "line", "description"]
"""Where a command can be typed: a comment, a review's body, a comment on a diff's lines, or a new issue's text."""


class Access(IntEnum):
    """What a person may do in a repository. Each level includes those below it."""

    NONE = 0
    READ = 1
    WRITE = 2


class Comment(Value):
    """A comment on an issue or pull request."""

    id: int
    author: str
    body: str
    url: str
    node_id: str = ""
    created_at: str = ""
    updated_at: str = ""
    typed_in: TypedIn = "comment"
    """The kind of post that it is. Each kind has ids and routes of its own."""


class Milestone(Value):
    """A milestone of a repository."""

    number: int
    title: str
    is_open: bool = True


class Issue(Value):
    """An issue, or a pull request as GitHub's issues API shows it."""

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
    """The names of its labels, in lower case, as GitHub ignores their case."""
    assigned: bool = False
    comments: int = 0
    has_parent: bool = False
    children: int = 0
    assignees: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The logins of its assignees. A step that an earlier release stored has only `assigned`."""
    milestone: Milestone | None = Field(default=None, exclude_if=is_empty)
    is_reopened: bool = Field(default=False, exclude_if=is_empty)


class IssueEvent(Value):
    """Something that happened to an issue, as a command's trigger sees it."""

    action: str
    number: int
    body: str
    labels: tuple[str, ...]
    """The labels that this event put on the issue, in lower case."""
    while_opening: bool
    """Whether it was part of opening the issue, as a template's labels are."""
    sender: str
    by_bot: bool
    at: str
    written_by: str | None = None
    """The person who opened the issue, or None if an App did."""


class CommentedLines(Value):
    """The lines of a pull request's diff that a review comment is on."""

    path: str
    first_line: int | None
    last_line: int | None
    """Both lines are None for a comment on the whole file."""
    is_old_side: bool
    commit: str
    """The pull request's head when the comment was made."""
    diff: str
    """The piece of the diff that ends with the last of these lines."""


class Thread(Value):
    """An issue or pull request with its conversation, oldest comment first."""

    issue: Issue
    comments: tuple[Comment, ...]
    bots: frozenset[str]
    """The accounts whose markers are believed."""
    lines: CommentedLines | None = None
    """The lines that the command was typed on, if any. `comments` then also has those of their review thread."""


class Image(Value):
    """A picture for a model to look at."""

    name: str
    """The words by which a prompt introduces it, such as `Screenshot 1, from the issue's text`."""
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: str
    """Its bytes, in base64."""
