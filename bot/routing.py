"""Turns a GitHub event into the invocations that it asks for. Payloads are read leniently: GitHub adds fields."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, timedelta
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from bot.command import Invocation
from bot.domain import TIME_FORMAT, IssueEvent, RepoName
from bot.errors import UsageError
from bot.registry import COMMANDS, TYPED
from bot.text import commands

MAX_COMMANDS = 10
MAX_COMMENT_CHARACTERS = 262_144  # four times what GitHub documents, and the most that it has been seen to accept

_OPENING = timedelta(seconds=3)  # a template's labels arrive as events of their own, in any order


class _User(BaseModel):
    login: str
    type: str = "User"


class _Comment(BaseModel):
    id: int
    body: str | None = None
    user: _User | None = None
    updated_at: str = ""


class _Repository(BaseModel):
    full_name: RepoName


class _Label(BaseModel):
    name: str


class _Issue(BaseModel):
    number: int


class _Installation(BaseModel):
    id: int


class _WholeIssue(_Issue):
    body: str | None = None
    user: _User | None = None
    labels: list[_Label] = []
    created_at: AwareDatetime
    updated_at: AwareDatetime


class _Event(BaseModel):
    action: str
    repository: _Repository
    sender: _User
    installation: _Installation | None = None

    def invocation(self, **fields: Any) -> Invocation:
        installation = self.installation.id if self.installation else None
        return Invocation(repo=self.repository.full_name, installation=installation, **fields)


class _IssuesEvent(_Event):
    issue: _WholeIssue
    label: _Label | None = None


class _CommentEvent(_Event):
    issue: _Issue
    comment: _Comment
    changes: dict[str, dict[str, str | None]] | None = None


def route(event: str, payload: Any) -> list[Invocation]:
    """Raises UsageError for a payload that is not what the event's name promises."""
    if not isinstance(payload, dict):
        raise UsageError("The payload is not a JSON object.")
    try:
        if event == "issue_comment" and payload.get("action") in ("created", "edited"):
            return list(_from_comment(_CommentEvent.model_validate(payload)))
        if event == "issues" and payload.get("action") in ("opened", "labeled", "closed", "reopened"):
            return list(_from_issue(_IssuesEvent.model_validate(payload)))
    except ValidationError as error:
        raise UsageError(f"The payload has no valid `{'.'.join(map(str, error.errors()[0]['loc']))}`.") from None
    return []


def _from_issue(event: _IssuesEvent) -> Iterator[Invocation]:
    issue = event.issue
    labels = issue.labels if event.action == "opened" else filter(None, [event.label])
    by_author = issue.user is not None and issue.user.login == event.sender.login
    happened = IssueEvent(
        action=event.action,
        number=issue.number,
        body=issue.body or "",
        labels=tuple(label.name.lower() for label in labels),
        while_opening=event.action == "opened" or (by_author and issue.updated_at - issue.created_at <= _OPENING),
        sender=event.sender.login,
        by_bot=event.sender.type == "Bot",
        at=issue.updated_at.astimezone(UTC).strftime(TIME_FORMAT),
    )
    for command in COMMANDS:
        if command.on_issue and (trigger := command.on_issue(happened)):
            yield event.invocation(command=command.name, at=happened.at, **asdict(trigger))


def _from_comment(event: _CommentEvent) -> Iterator[Invocation]:
    body, edited = event.comment.body or "", event.action == "edited"
    if "/" not in body or any(user and user.type == "Bot" for user in (event.sender, event.comment.user)):
        return
    if len(body) > MAX_COMMENT_CHARACTERS:
        raise UsageError(f"The comment is longer than {MAX_COMMENT_CHARACTERS:,} characters.")

    def invocation(name: str, text: str = "", suffix: str = "", *, hint: str | None = None) -> Invocation:
        return event.invocation(
            command=name,
            arguments=text,
            hint=hint,
            cause=f"comment-{event.comment.id}{suffix}",
            at=event.comment.updated_at,
            issue=event.issue.number,
            actor=event.sender.login,  # on an edit, the editor
            comment=event.comment.id,
        )

    typed = commands.find(body, TYPED)
    if len(typed) > MAX_COMMANDS:
        hint = f"Nothing ran: that comment has {len(typed)} commands. Post at most {MAX_COMMANDS} in one comment."
        yield invocation(typed[0].name, suffix=".hint", hint=hint)
        return
    if not typed and not edited and (meant := commands.near_miss(body, TYPED)):
        hint = f"Nothing ran. If you meant `/{meant}`, post it at the start of a line, outside backticks and quotes."
        yield invocation(meant, suffix=".hint", hint=hint)

    earlier = (event.changes or {}).get("body", {}).get("from", body) if edited else ""
    before = commands.find(earlier or "", TYPED)
    seen = Counter(command.name for command in before)
    totals = Counter(command.name for command in typed)
    unchanged = Counter(before)
    for command in typed:
        unchanged[command] -= 1
        if unchanged[command] < 0 and seen[command.name] < totals[command.name]:
            seen[command.name] += 1
            yield invocation(command.name, command.text, f".{seen[command.name]}" if seen[command.name] > 1 else "")
