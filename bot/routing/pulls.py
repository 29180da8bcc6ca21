"""Events that bear on pull requests, which each command's `on_pull` may answer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, Literal

from bot.command import Invocation
from bot.domain import CHECK_NAME, REVIEWS_WORKFLOW, WORK_WORKFLOW, PullEvent, Sha, is_check_name
from bot.registry import COMMANDS
from bot.routing.payloads import CommentPayload, Event, LabelPayload, Numbered, Payload
from bot.text.markers import CheckId, digest

_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/.+/pr-(\d{1,9})-[0-9a-f]+")


class _Tip(Payload):
    sha: Sha


class _Pull(Numbered):
    head: _Tip
    updated_at: str = ""


class _Address(Payload):
    url: str = ""


class _Base(Payload):
    repo: _Address


class _Listed(Numbered):
    base: _Base


class _Suite(Payload):
    head_branch: str | None = None


class _Run(Payload):
    """A check run, a check suite, a workflow run or a merge group."""

    head_sha: Sha
    name: str | None = None
    path: str | None = None
    external_id: str | None = None
    head_branch: str | None = None
    head_ref: str | None = None
    pull_requests: tuple[_Listed | None, ...] | None = None
    check_suite: _Suite | None = None


class _Issue(Numbered):
    body: str | None = None
    pull_request: dict[str, Any] | None = None


class _PullEvent(Event):
    pull_request: _Pull
    before: Sha | None = None


class _StatusEvent(Event):
    sha: Sha
    context: str = ""
    branches: tuple[LabelPayload, ...] = ()


class _IssueEvent(Event):
    issue: _Issue
    label: LabelPayload | None = None
    comment: CommentPayload | None = None
    changes: dict[str, dict[str, Any]] | None = None


def _of_pull(name: str, payload: dict[str, Any]) -> PullEvent:
    event = _PullEvent.model_validate(payload)
    pull = event.pull_request
    happened = PullEvent(kind="pull", commit=pull.head.sha, at=pull.updated_at, before=event.before or "")
    # One that closes may have held the check of another with the same commit, so it is the commit that is looked at.
    return happened.but(closed=pull.number) if event.action == "closed" else happened.but(pulls=(pull.number,))


def _of_status(name: str, payload: dict[str, Any]) -> PullEvent | None:
    event = _StatusEvent.model_validate(payload)
    if is_check_name(event.context):
        return None
    return _on_commit("ci", event.sha, [branch.name for branch in event.branches], ())


def _of_run(name: str, payload: dict[str, Any]) -> PullEvent | None:
    event, run = Event.model_validate(payload), _Run.model_validate(payload.get(name))
    own = CheckId.read(run.external_id) if run.name == CHECK_NAME else None
    is_again = event.action == "rerequested"
    if (own and not is_again) or run.path in (WORK_WORKFLOW, REVIEWS_WORKFLOW):
        return None
    here = f"/repos/{event.repository.full_name}".lower()
    listed = tuple(p.number for p in run.pull_requests or () if p and p.base.repo.url.lower().endswith(here))
    branches = [run.head_ref, run.head_branch, run.check_suite.head_branch if run.check_suite else None]
    # GitHub lists no pull request for a fork's commit, so the check carries its own.
    happened = _on_commit(
        "again" if is_again else "queue" if name == "merge_group" else "ci",
        run.head_sha,
        [branch for branch in branches if branch],
        (own.pull,) if own else listed,
    )
    return happened.but(before=run.head_sha) if event.action == "destroyed" else happened


def _on_commit(
    kind: Literal["ci", "queue", "again"], sha: str, branches: list[str], pulls: tuple[int, ...]
) -> PullEvent:
    # Only the name of a merge queue's branch tells which pull request it is for.
    queued = tuple(int(match[1]) for match in map(_QUEUE_BRANCH.fullmatch, branches) if match)
    return PullEvent(kind=kind, pulls=queued or pulls, commit=sha, is_queued=bool(queued))


def _of_issue(name: str, payload: dict[str, Any]) -> PullEvent | None:
    event = _IssueEvent.model_validate(payload)
    is_filing = event.label and (event.issue.body or "").startswith("<!-- wardmote:")
    if event.sender.type == "Bot" and (event.comment or is_filing):
        return None
    number, sender = event.issue.number, event.sender.login
    if event.label:
        return PullEvent(kind="issue", issue=number, label=event.label.name.lower())
    if event.comment is None:
        return PullEvent(kind="issue", issue=number, sender=sender if event.action == "edited" else "")
    texts = (event.comment.body or "", str((event.changes or {}).get("body", {}).get("from") or ""))
    if event.issue.pull_request is None:
        return PullEvent(kind="comment", issue=number, texts=texts, sender=sender)
    return None if event.action == "created" else PullEvent(kind="comment", pulls=(number,), texts=texts, sender=sender)


_PULL_ACTIONS = "opened closed reopened synchronize edited ready_for_review converted_to_draft labeled unlabeled"
_READERS: dict[str, tuple[Callable[[str, dict[str, Any]], PullEvent | None], str]] = {
    "pull_request": (_of_pull, _PULL_ACTIONS),
    "pull_request_target": (_of_pull, _PULL_ACTIONS),
    "pull_request_review": (_of_pull, "submitted dismissed"),
    "check_run": (_of_run, "created completed rerequested"),
    "check_suite": (_of_run, "rerequested"),
    "workflow_run": (_of_run, "completed"),
    "merge_group": (_of_run, "checks_requested destroyed"),
    "status": (_of_status, ""),
    "issues": (_of_issue, "edited labeled unlabeled"),
    "issue_comment": (_of_issue, "created edited deleted"),
}


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each trigger with which a command answers an event that bears on pull requests."""
    read, actions = _READERS.get(name, (None, ""))
    happened = read(name, payload) if read and payload.get("action", "") in actions.split(" ") else None
    if happened is None:
        return
    for command in COMMANDS:
        for trigger in command.on_pull(happened, name) if command.on_pull else ():
            named = asdict(trigger) | {"cause": f"{trigger.cause}-{digest(payload)}"}  # which most events never need
            yield Event.model_validate(payload).invocation(command=command.name, at=happened.at, **named)
