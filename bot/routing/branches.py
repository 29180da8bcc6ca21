"""News of the work on a branch, which each command's `on_branch` may answer."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from pydantic import Json, ValidationError

from bot.command import Invocation
from bot.domain import REVIEWS_WORKFLOW, WORK_WORKFLOW, BranchEvent, is_check_name
from bot.registry import COMMANDS
from bot.routing.payloads import Event, LabelPayload, Numbered, Payload
from bot.text.markers import digest


class _News(NamedTuple):
    branch: str | None
    pull: int | None
    at: str | None


class _Address(Payload):
    url: str = ""
    default_branch: str = ""


class _Side(Payload):
    ref: str | None = None
    repo: _Address | None = None


class _Pull(Numbered):
    head: _Side = _Side()
    base: _Side = _Side()
    merged: bool | None = None
    updated_at: str = ""


class _Suite(Payload):
    head_branch: str | None = None


class _Run(Payload):
    """A check run or a workflow run."""

    name: str | None = None
    path: str | None = None
    event: str = ""
    head_branch: str | None = None
    check_suite: _Suite | None = None
    pull_requests: tuple[_Pull | None, ...] | None = None
    updated_at: str | None = None
    completed_at: str | None = None


class _RelayTitle(Payload):
    pull: int


class _Relay(Payload):
    display_title: Json[_RelayTitle]


class _Status(Payload):
    context: str = ""
    state: str = ""
    branches: tuple[LabelPayload, ...] = ()
    updated_at: str = ""


class _Review(Payload):
    state: str = ""
    submitted_at: str | None = None


def _of_run(name: str, payload: dict[str, Any]) -> list[_News]:
    run = _Run.model_validate(payload.get(name))
    at = run.completed_at or run.updated_at
    if run.path == REVIEWS_WORKFLOW:
        return _of_relayed_merge(payload[name], at) if run.event == "pull_request" else []
    if run.path == WORK_WORKFLOW or is_check_name(run.name or ""):
        return []
    # GitHub also lists the pull requests that other repositories have opened from this branch.
    here = f"/repos/{Event.model_validate(payload).repository.full_name}".lower()
    listed = [p for p in run.pull_requests or () if p and p.base.repo and p.base.repo.url.lower().endswith(here)]
    if listed:
        return [_News(pull.head.ref, pull.number, at) for pull in listed]
    branch = run.head_branch or (run.check_suite.head_branch if run.check_suite else None)
    return [_News(branch, None, at)] if branch else []


def _of_relayed_merge(run: Any, at: str | None) -> list[_News]:
    try:
        return [_News(None, _Relay.model_validate(run).display_title.pull, at)]
    except ValidationError:  # a fork can write any title
        return []


def _of_status(name: str, payload: dict[str, Any]) -> list[_News]:
    status = _Status.model_validate(payload)
    if status.state == "pending" or is_check_name(status.context):
        return []
    return [_News(branch.name, None, status.updated_at) for branch in status.branches]


def _of_review(name: str, payload: dict[str, Any]) -> list[_News]:
    review, pull = _Review.model_validate(payload.get("review")), _Pull.model_validate(payload.get("pull_request"))
    is_request = review.state.lower() == "changes_requested"  # the API has it in upper case
    return [_News(pull.head.ref, pull.number, review.submitted_at)] if is_request else []


def _of_merge(name: str, payload: dict[str, Any]) -> list[_News]:
    """Return the news of a merge into any but the default branch, where GitHub itself closes the issues."""
    pull = _Pull.model_validate(payload.get("pull_request"))
    is_into_default = pull.base.repo is not None and pull.base.ref == pull.base.repo.default_branch
    return [_News(pull.head.ref, pull.number, pull.updated_at)] if pull.merged and not is_into_default else []


_READERS = {
    ("check_run", "completed"): _of_run,
    ("workflow_run", "completed"): _of_run,
    ("status", ""): _of_status,
    ("pull_request_review", "submitted"): _of_review,
    ("pull_request", "closed"): _of_merge,
    ("pull_request_target", "closed"): _of_merge,
}


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each command that answers the end of some CI, a request for changes, or a merge."""
    read = _READERS.get((name, str(payload.get("action", ""))))
    for news in read(name, payload) if read else ():
        happened = BranchEvent(cause=name, branch=news.branch, pull=news.pull)
        for command in COMMANDS:
            if command.on_branch and (trigger := command.on_branch(happened)):
                named = asdict(trigger) | {"cause": f"{trigger.cause}-{digest(payload)}"}
                yield Event.model_validate(payload).invocation(command=command.name, at=news.at or "", **named)
