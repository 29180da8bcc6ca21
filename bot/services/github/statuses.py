"""A commit status that repeats the check's result under the same name.

A check run made with a workflow's token joins the suite of some other workflow, and is hidden when that one runs
again. A status belongs to no suite, so it goes on satisfying, or blocking, the required check.
"""

from typing import Any

from bot.domain import CHECK_NAME, is_check_name
from bot.errors import SettingsError
from bot.services.durable.steps import step_named
from bot.services.github.checks import CheckRun, Checks
from bot.services.github.http import Http

_MOST_WRITES = 3
_DESCRIPTION_CHARACTERS = 140
_STATES = {None: "pending", "success": "success", "neutral": "success"}


class Statuses:
    """The commit statuses of one repository."""

    def __init__(self, http: Http, repo_path: str, checks: Checks) -> None:
        self._http = http
        self._path = repo_path
        self._checks = checks

    @step_named("mirror")
    async def mirror(self, commit: str, run: CheckRun) -> bool:
        """Make the status say what the commit's newest check run says.

        Return False if the token may not write statuses. That is an error only where one with an older result stays up.
        """
        listed = await self._http.pages(f"{self._path}/commits/{commit}/status", under="statuses")
        shown: dict[str, Any] = next((status for status in listed if is_check_name(status["context"])), {})
        for _ in range(_MOST_WRITES):
            wanted = _status(run)
            if wanted.items() <= shown.items():
                break
            response = await self._http.request("POST", f"{self._path}/statuses/{commit}", wanted, accept=(403,))
            if response.status == 403 and shown and shown["state"] != wanted["state"]:
                raise SettingsError("Give this job `statuses: write`, as Wardmote's other jobs have.")
            if response.status == 403:
                return False
            # Another job may have posted a newer result meanwhile, whose status this write has just covered.
            shown, run = wanted, next(iter(await self._checks.own(commit)), run)
        return True


def _status(run: CheckRun) -> dict[str, Any]:
    description = f"{run.title} (advisory)" if run.conclusion == "neutral" else run.title
    return {
        "context": CHECK_NAME,
        "state": _STATES.get(run.conclusion, "failure"),
        "description": description[:_DESCRIPTION_CHARACTERS],
        "target_url": run.url,
    }
