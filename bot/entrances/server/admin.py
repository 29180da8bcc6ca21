"""`/admin`: the runs and the spend, to read and never to change."""

import base64
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response

from bot.entrances import costs, runs
from bot.entrances.selection import Selection, today
from bot.entrances.server.chart import Chart
from bot.entrances.server.pages import page
from bot.errors import UsageError
from bot.services.durable.database import Database, Unreachable
from bot.services.durable.history import RunHistory

_FILTERS = ("since", "until", "repo", "command", "status")
_RUNS_ON_A_PAGE = 50
_LATEST_FAILURES = 5
_SEARCHED = 5_000  # for one page, which then links to the rest


class Admin:
    """The handlers of the admin pages. They block, so the framework runs them in threads."""

    def __init__(self, token: str, database: Database) -> None:
        self._token = token.encode()
        self._database = database
        self._web_url = database.settings.github_web_url

    @cached_property
    def _history(self) -> RunHistory:
        return RunHistory(self._database)

    def overview(self, request: Request) -> Response:
        """Return the page of a period's spend, failures and runs. With a status, or past the first page, only runs."""
        return self._guarded(request, self._overview)

    def run(self, request: Request) -> Response:
        """Return the page of one attempt at a run, with its timeline and the other attempts."""
        return self._guarded(request, self._run)

    def _overview(self, request: Request) -> Response:
        typed = {name: request.query_params.get(name, "") for name in _FILTERS}
        before = request.query_params.get("before", "")
        try:
            wanted = Selection.typed(**typed).bounded()
            if not before.isprintable():
                raise UsageError("There is no such page of runs.")
            listed = runs.listing(self._history, wanted, _RUNS_ON_A_PAGE, before=before, searched=_SEARCHED)
        except UsageError as error:
            return page("message", 400, title="That filter does not work", text=str(error), back="admin")
        days = wanted.days()
        return page(
            "runs",
            wanted=wanted,
            listed=listed,
            is_first_page=not before,
            summary=None if before or wanted.status else self._summary(wanted),
            periods=_periods(today()),
            earlier=(days[0] - timedelta(days=len(days)), days[0] - timedelta(days=1)),
            states=runs.STATES,
            searched=_SEARCHED,
            not_recorded=costs.NOT_RECORDED,
            link=partial(_link, typed),
            web_url=self._web_url,
        )

    def _summary(self, wanted: Selection) -> dict[str, Any]:
        report = costs.report(self._database, wanted)
        failed = replace(wanted, status="failed")
        return {
            "costs": report,
            "by_repo": Chart.of(report, report.repos),
            "by_command": Chart.of(report, report.commands),
            "failures": runs.listing(self._history, failed, _LATEST_FAILURES, searched=_SEARCHED),
        }

    def _run(self, request: Request) -> Response:
        try:
            attempts = runs.attempts(self._history, request.path_params["id"])
            number = request.query_params.get("attempt", str(attempts[-1].stored.attempt))
            run = next((one for one in attempts if str(one.stored.attempt) == number), None)
            if run is None:
                raise UsageError("That run has no such attempt.")
        except UsageError as error:
            return page("message", 404, title="Not found", text=str(error), back="../../admin")
        stages = runs.timeline(self._history, run)
        span = max(stages[-1].end, 0.001)
        return page("run", run=run, attempts=attempts, stages=stages, span=span, web_url=self._web_url)

    def _guarded(self, request: Request, render: Callable[[Request], Response]) -> Response:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        token = given.encode()
        with suppress(ValueError):
            token = base64.b64decode(given).partition(b":")[2] if scheme.lower() == "basic" else token
        if not secrets.compare_digest(token, self._token):
            refusal = page("message", 401, title="Sign in", text="Give any name, and the admin token as the password.")
            refusal.headers["WWW-Authenticate"] = 'Basic realm="Wardmote", charset="UTF-8"'
            return refusal
        try:
            return render(request)
        except Unreachable:
            return page("message", 503, title="No database", text="The database does not answer.")


def _periods(now: date) -> dict[str, tuple[date, date]]:
    """Return the periods that are one click away, each with its first and last day."""
    day = timedelta(days=1)
    monday = now - now.weekday() * day
    return {
        "Today": (now, now),
        "Yesterday": (now - day, now - day),
        "This week": (monday, now),
        "Last week": (monday - 7 * day, monday - day),
        "7 days": (now - 6 * day, now),
        "30 days": (now - 29 * day, now),
    }


def _link(typed: dict[str, str], **changes: object) -> str:
    """Return the overview's address with these filters changed. It is relative, as a proxy may add a path."""
    return "admin?" + urlencode({name: value for name, value in (typed | changes).items() if value})
