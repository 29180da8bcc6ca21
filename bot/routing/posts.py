"""Reads the four kinds of event in which a person can type a command into one shape."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.command import Invocation
from bot.domain import TypedIn
from bot.routing.payloads import CommentPayload, Event, Numbered, Payload, User
from bot.text.commands import Typed


class _Issue(Numbered):
    body: str | None = None
    user: User | None = None
    comments: int = 0
    created_at: str = ""


class _Pull(Numbered):
    updated_at: str = ""


class _Review(Payload):
    id: int
    body: str | None = None
    user: User | None = None
    submitted_at: str | None = None


class _LineComment(CommentPayload):
    in_reply_to_id: int | None = None


class _Editable(Event):
    changes: dict[str, dict[str, str | None]] | None = None

    def before(self, body: str) -> str | None:
        """Return the text before this event's edit, or None if the event is no edit."""
        if self.action != "edited":
            return None
        return (self.changes or {}).get("body", {}).get("from", body) or ""


class _CommentEvent(_Editable):
    issue: _Issue
    comment: CommentPayload


class _ReviewEvent(_Editable):
    pull_request: _Pull
    review: _Review


class _LineEvent(_Editable):
    pull_request: _Pull
    comment: _LineComment


class _IssueEvent(Event):
    issue: _Issue


@dataclass(frozen=True, kw_only=True)
class Post:
    """A text that someone has just written or edited."""

    event: Event
    typed_in: TypedIn
    issue: int
    id: int | None
    author: User | None
    body: str
    at: str
    before: str | None = None
    """The text before the edit, or None if the post is new."""
    comments_before: int = 0
    review_thread: int | None = None

    @property
    def noun(self) -> str:
        """What a reply calls the post."""
        return {"review": "review", "description": "issue"}.get(self.typed_in, "comment")

    def invocation(self, typed: Typed, suffix: str = "") -> Invocation:
        """Return the request to run a command of this post. `suffix` tells several of one name apart."""
        if typed.to:
            suffix = f".{typed.to}{suffix}"
        return self.event.invocation(
            addressed_to=typed.to or None,
            command=typed.name,
            arguments=typed.text,
            cause=f"{self.typed_in}-{self.id or self.issue}{suffix}",
            at=self.at,
            issue=self.issue,
            actor=self.event.sender.login,  # on an edit, the editor
            comment=self.id,
            typed_in=self.typed_in,
            review_thread=self.review_thread,
            comments_before=self.comments_before,
            is_edit=self.before is not None,
        )

    def hint(self, command: str, text: str) -> Invocation:
        """Return the request to reply with why nothing ran, to someone who may run that command."""
        return self.invocation(Typed(command, ""), ".hint").but(hint=text)


def read(name: str, payload: dict[str, Any]) -> Post | None:
    """Return the post that an event is about, or None if it has none or a bot wrote or edited it."""
    reader, actions = _READERS.get(name, (None, ()))
    post = reader(payload) if reader and payload.get("action") in actions else None
    if post is None or any(user and user.type == "Bot" for user in (post.event.sender, post.author)):
        return None
    return post


def _comment(payload: dict[str, Any]) -> Post:
    event = _CommentEvent.model_validate(payload)
    comment, body = event.comment, event.comment.body or ""
    return Post(
        event=event,
        typed_in="comment",
        issue=event.issue.number,
        id=comment.id,
        author=comment.user,
        body=body,
        at=comment.updated_at,
        before=event.before(body),
        comments_before=event.issue.comments,
    )


def _review(payload: dict[str, Any]) -> Post | None:
    event = _ReviewEvent.model_validate(payload)
    review, body = event.review, event.review.body or ""
    if review.submitted_at is None:
        return None  # a draft, which only its author can see
    return Post(
        event=event,
        typed_in="review",
        issue=event.pull_request.number,
        id=review.id,
        author=review.user,
        body=body,
        # GitHub does not say when a review was edited.
        at=max(review.submitted_at, event.pull_request.updated_at if event.action == "edited" else ""),
        before=event.before(body),
    )


def _line_comment(payload: dict[str, Any]) -> Post:
    event = _LineEvent.model_validate(payload)
    comment, body = event.comment, event.comment.body or ""
    return Post(
        event=event,
        typed_in="line",
        issue=event.pull_request.number,
        id=comment.id,
        author=comment.user,
        body=body,
        at=comment.updated_at,
        before=event.before(body),
        review_thread=comment.in_reply_to_id or comment.id,
    )


def _new_issue(payload: dict[str, Any]) -> Post | None:
    event = _IssueEvent.model_validate(payload)
    issue, body = event.issue, event.issue.body or ""
    # A transferred issue is opened again, with `changes`. From a terminal, Wardmote files issues as a person.
    if payload.get("changes") or "<!-- wardmote:" in body or not issue.user or issue.user.login != event.sender.login:
        return None
    return Post(
        event=event,
        typed_in="description",
        issue=issue.number,
        id=None,
        author=issue.user,
        body=body,
        at=issue.created_at,
    )


_READERS: dict[str, tuple[Callable[[dict[str, Any]], Post | None], tuple[str, ...]]] = {
    "issue_comment": (_comment, ("created", "edited")),
    "pull_request_review": (_review, ("submitted", "edited")),
    "pull_request_review_comment": (_line_comment, ("created", "edited")),
    "issues": (_new_issue, ("opened",)),
}
