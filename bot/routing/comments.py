"""Commands that people type in comments."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bot.command import Invocation
from bot.errors import UsageError
from bot.registry import TYPED
from bot.routing.payloads import CommentPayload, Event, Numbered
from bot.text import commands
from bot.text.budget import TooComplex

MAX_COMMANDS = 10
MAX_COMMENT_CHARACTERS = 262_144  # four times what GitHub documents, and the most that it has been seen to accept
_SLASH = re.compile(r"/(?<![\w/]/)")  # which is not part of a path or a URL


class _Thread(Numbered):
    comments: int = 0


class _CommentEvent(Event):
    issue: _Thread
    comment: CommentPayload
    changes: dict[str, dict[str, str | None]] | None = None


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each command in a new comment, or for each command that an edit adds."""
    if name == "issue_comment" and payload.get("action") in ("created", "edited"):
        yield from _typed(_CommentEvent.model_validate(payload))


def _typed(event: _CommentEvent) -> Iterator[Invocation]:
    body, edited = event.comment.body or "", event.action == "edited"
    if not _SLASH.search(body) or any(user and user.type == "Bot" for user in (event.sender, event.comment.user)):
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
            comments_before=event.issue.comments,
            is_edit=edited,
        )

    try:
        typed = commands.find(body, TYPED)
    except TooComplex:
        hint = "Nothing ran: that comment is too complex to read. Post the command in a comment of its own."
        yield invocation("help", suffix=".hint", hint=hint)
        return
    if len(typed) > MAX_COMMANDS:
        hint = f"Nothing ran: that comment has {len(typed)} commands. Post at most {MAX_COMMANDS} in one comment."
        yield invocation(typed[0].name, suffix=".hint", hint=hint)
        return
    if not typed and not edited and (meant := commands.near_miss(body, TYPED)):
        hint = f"Nothing ran. If you meant `/{meant}`, post it at the start of a line, outside backticks and quotes."
        hint = hint if f"/{meant}" in body.lower() else f"Nothing ran. Did you mean `/{meant}`?"
        yield invocation(meant, suffix=".hint", hint=hint)

    earlier = (event.changes or {}).get("body", {}).get("from", body) if edited else ""
    before = _held(earlier or "") if typed else []
    seen = Counter(command.name for command in before)
    totals = Counter(command.name for command in typed)
    unchanged = Counter(before)
    for command in typed:
        unchanged[command] -= 1
        if unchanged[command] < 0 and seen[command.name] < totals[command.name]:
            seen[command.name] += 1
            yield invocation(command.name, command.text, f".{seen[command.name]}" if seen[command.name] > 1 else "")


def _held(earlier: str) -> list[commands.Typed]:
    """Return the commands in a comment before its edit. If it was too complex, none of them ran."""
    try:
        return commands.find(earlier[:MAX_COMMENT_CHARACTERS], TYPED)
    except TooComplex:
        return []
