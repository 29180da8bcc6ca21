"""Events on an issue itself, which each command's `on_issue` may answer."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, timedelta
from typing import Any

from pydantic import AwareDatetime

from bot.command import Invocation
from bot.domain import TIME_FORMAT, IssueEvent
from bot.registry import COMMANDS
from bot.routing.payloads import Event, LabelPayload, Numbered, User

_OPENING = timedelta(seconds=3)  # a template's labels arrive as events of their own, in any order


class _Issue(Numbered):
    body: str | None = None
    user: User | None = None
    labels: tuple[LabelPayload, ...] = ()
    created_at: AwareDatetime
    updated_at: AwareDatetime


class _IssuesEvent(Event):
    issue: _Issue
    label: LabelPayload | None = None


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each command that answers an issue being opened, labelled, closed or reopened."""
    if name != "issues" or payload.get("action") not in ("opened", "labeled", "closed", "reopened"):
        return
    event = _IssuesEvent.model_validate(payload)
    issue = event.issue
    labels = issue.labels if event.action == "opened" else filter(None, [event.label])
    by_author = issue.user is not None and issue.user.login == event.sender.login
    author = issue.user or User(login="ghost")
    happened = IssueEvent(
        action=event.action,
        number=issue.number,
        body=issue.body or "",
        labels=tuple(label.name.lower() for label in labels),
        while_opening=event.action == "opened" or (by_author and issue.updated_at - issue.created_at <= _OPENING),
        sender=event.sender.login,
        by_bot=event.sender.type == "Bot",
        at=issue.updated_at.astimezone(UTC).strftime(TIME_FORMAT),
        written_by=None if author.type == "Bot" else author.login,
    )
    for command in COMMANDS:
        if command.on_issue and (trigger := command.on_issue(happened)):
            yield event.invocation(command=command.name, at=happened.at, **asdict(trigger))
