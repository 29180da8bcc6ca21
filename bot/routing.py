"""Turns a GitHub event into the invocations that it asks for. Payloads are read leniently: GitHub adds fields."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from bot.command import Invocation
from bot.domain import RepoName
from bot.errors import UsageError
from bot.registry import BY_NAME
from bot.text import commands

MAX_COMMANDS = 10
MAX_COMMENT_CHARACTERS = 262_144  # four times what GitHub documents, and the most that it has been seen to accept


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


class _Issue(BaseModel):
    number: int


class _Installation(BaseModel):
    id: int


class _CommentEvent(BaseModel):
    repository: _Repository
    issue: _Issue
    sender: _User
    installation: _Installation | None = None
    comment: _Comment
    changes: dict[str, dict[str, str | None]] | None = None


def route(event: str, payload: Any) -> list[Invocation]:
    """Raises UsageError for a payload that is not what the event's name promises."""
    if not isinstance(payload, dict):
        raise UsageError("The payload is not a JSON object.")
    try:
        if event == "issue_comment" and payload.get("action") in ("created", "edited"):
            return list(_from_comment(_CommentEvent.model_validate(payload), edited=payload["action"] == "edited"))
    except ValidationError as error:
        raise UsageError(f"The payload has no valid `{'.'.join(map(str, error.errors()[0]['loc']))}`.") from None
    return []


def _from_comment(event: _CommentEvent, *, edited: bool) -> Iterator[Invocation]:
    body = event.comment.body or ""
    if "/" not in body or any(user and user.type == "Bot" for user in (event.sender, event.comment.user)):
        return
    if len(body) > MAX_COMMENT_CHARACTERS:
        raise UsageError(f"The comment is longer than {MAX_COMMENT_CHARACTERS:,} characters.")

    def invocation(name: str, text: str = "", suffix: str = "", *, hint: str | None = None) -> Invocation:
        return Invocation(
            command=name,
            arguments=text,
            hint=hint,
            cause=f"comment-{event.comment.id}{suffix}",
            at=event.comment.updated_at,
            repo=event.repository.full_name,
            issue=event.issue.number,
            actor=event.sender.login,  # on an edit, the editor
            comment=event.comment.id,
            installation=event.installation.id if event.installation else None,
        )

    typed = commands.find(body, BY_NAME)
    if len(typed) > MAX_COMMANDS:
        hint = f"Nothing ran: that comment has {len(typed)} commands. Post at most {MAX_COMMANDS} in one comment."
        yield invocation(typed[0].name, suffix=".hint", hint=hint)
        return
    if not typed and not edited and (meant := commands.near_miss(body, BY_NAME)):
        hint = f"Nothing ran. If you meant `/{meant}`, post it at the start of a line, outside backticks and quotes."
        yield invocation(meant, suffix=".hint", hint=hint)

    earlier = (event.changes or {}).get("body", {}).get("from", body) if edited else ""
    before = Counter(command.name for command in commands.find(earlier or "", BY_NAME))
    seen: Counter[str] = Counter()
    for command in typed:
        seen[command.name] += 1
        if (count := seen[command.name]) > before[command.name]:
            yield invocation(command.name, command.text, f".{count}" if count > 1 else "")
