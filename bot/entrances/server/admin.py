"""`/admin`: the runs and the spend, to read and never to change."""

import base64
import secrets
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from fastapi import Request, Response

from bot.entrances import runs
from bot.entrances.server.pages import page
from bot.errors import UsageError
from bot.services.durable import spending
from bot.services.durable.database import Database, Unreachable
from bot.services.durable.history import STATUSES, RunHistory

_DAYS = 14
_CHARTED = 5


class Admin:
    """The handlers of the admin pages. They block, so the framework runs them in threads."""

    def __init__(self, token: str, database: Database) -> None:
        self._token = token.encode()
        self._database = database

    @cached_property
    def _history(self) -> RunHistory:
        return RunHistory(self._database)

    def overview(self, request: Request) -> Response:
        """Return the page of the newest runs, the latest failures and the spend."""

        def render() -> Response:
            repo, status = request.query_params.get("repo", "").strip(), request.query_params.get("status", "")
            found = runs.newest(self._history, 50, repo or None, status or None)
            failures = runs.newest(self._history, 5, repo or None, "failed")
            return page(
                "runs", runs=found, failures=failures, repo=repo, status=status, statuses=STATUSES, **self._spend()
            )

        return self._guarded(request, render)

    def run(self, request: Request) -> Response:
        """Return the page of one run, with its timeline."""

        def render() -> Response:
            run = runs.find(self._history, request.path_params["id"])
            stages = runs.timeline(self._history, run)
            return page("run", run=run, stages=stages, span=max(stages[-1].end, 0.001))

        return self._guarded(request, render)

    def _guarded(self, request: Request, render: Callable[[], Response]) -> Response:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        token = given.encode()
        with suppress(ValueError):
            token = base64.b64decode(given).partition(b":")[2] if scheme.lower() == "basic" else token
        if not secrets.compare_digest(token, self._token):
            refusal = page("message", 401, title="Sign in", text="Give any name, and the admin token as the password.")
            refusal.headers["WWW-Authenticate"] = 'Basic realm="Wardmote", charset="UTF-8"'
            return refusal
        try:
            return render()
        except UsageError as error:
            return page("message", 404, title="Not found", text=str(error))
        except Unreachable:
            return page("message", 503, title="No database", text="The database does not answer.")

    def _spend(self) -> dict[str, Any]:
        """Return the data of the spend chart: a bar for each day, stacked by the repositories that spent most."""
        days = [datetime.now(UTC).date() - timedelta(days=back) for back in reversed(range(_DAYS))]
        spent = self._database.run_once(lambda transaction: spending.by_day_and_repo(transaction, days[0]))
        totals: dict[str, float] = defaultdict(float)
        for (_, repo), usd in spent.items():
            totals[repo] += usd
        largest = sorted(totals, key=totals.__getitem__, reverse=True)[:_CHARTED]
        charted = [*largest, "all others"] if len(totals) > _CHARTED else largest
        bars = {day.isoformat(): dict.fromkeys(charted, 0.0) for day in days}
        for (day, repo), usd in spent.items():
            if day in bars:
                bars[day][repo if repo in largest else "all others"] += usd
        series = {name: sum(bar[name] for bar in bars.values()) for name in next(iter(bars.values()))}
        return {"bars": bars, "series": series, "highest": max(sum(bar.values()) for bar in bars.values())}
