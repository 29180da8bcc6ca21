"""The workflow to which Wardmote hands its work: the event that starts one of its jobs, and the end of a run."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from bot.command import Invocation
from bot.domain import WORK_WORKFLOW, JobEvent
from bot.registry import COMMANDS
from bot.routing.payloads import Event, Payload
from bot.text.markers import digest

_TITLE = re.compile(r"Wardmote (\w+) (\d{1,9}) (\w{1,40})")


class _Run(Payload):
    path: str | None = None
    display_title: str | None = None
    event: str = ""
    created_at: str = ""


class _Inputs(Payload):
    title: str = ""
    order: str = ""
    since: str = ""


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each command that answers the start or the end of a job in the work workflow."""
    if name == "workflow_dispatch":
        inputs = _Inputs.model_validate(payload.get("inputs") or {})
        title, order, at = inputs.title, inputs.order, inputs.since
    elif name == "workflow_run" and payload.get("action") == "completed":
        run = _Run.model_validate(payload.get(name))
        if (run.path, run.event) != (WORK_WORKFLOW, "workflow_dispatch"):
            return
        title, order, at = run.display_title or "", None, run.created_at
    else:
        return
    if named := _TITLE.fullmatch(title):
        happened = JobEvent(
            kind=named[1], issue=int(named[2]), order_id=named[3], cause=f"job-{digest(payload)}", order=order
        )
        for command in COMMANDS:
            if command.on_job and (trigger := command.on_job(happened)):
                yield Event.model_validate(payload).invocation(command=command.name, at=at, **asdict(trigger))
