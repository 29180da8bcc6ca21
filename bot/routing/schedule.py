"""Scheduled events: a workflow's schedule or its *Run workflow* button, or the App's daily round."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from bot.command import Invocation
from bot.domain import TIME_FORMAT
from bot.registry import COMMANDS
from bot.routing.payloads import RepoEvent


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each scheduled command. The App runs none of those that read mail."""
    if name == "schedule" or (name == "workflow_dispatch" and not payload.get("inputs")):
        place, now = RepoEvent.model_validate(payload), datetime.now(UTC)
        for command in COMMANDS:
            if command.on_schedule and not (place.installation and command.lane == "mail"):
                yield place.invocation(
                    command=command.name, arguments={}, cause=f"schedule-{now:%F}", at=now.strftime(TIME_FORMAT)
                )
