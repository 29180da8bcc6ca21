"""What reviewers and CI have said against a pull request."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress

from bot.domain import CHECK_NAME, Value, logs
from bot.errors import GitHubError
from bot.services.durable.steps import step_named
from bot.services.github.http import Http
from bot.services.github.issues import author_of
from bot.text.markers import without_markers

_MOST_LOG_BYTES = 30_000_000
_MOST_FAILURES = 4
_END_CHARACTERS = 6_000
_NO_LOG = "It failed, and its log cannot be read from here."
_LINE_TIME = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")


class Remark(Value):
    """One thing that a reviewer or a failed check has said."""

    by: str
    text: str
    place: str = ""


class Feedback:
    """The reviews and the CI failures of one repository's pull requests."""

    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._path = repo_path

    @step_named("reviews")
    async def reviews(self, number: int) -> list[Remark]:
        """Return what reviewers have written, without dismissed reviews or comments on lines that changed since."""
        reviews = await self._http.pages(f"{self._path}/pulls/{number}/reviews")
        comments = await self._http.pages(f"{self._path}/pulls/{number}/comments")
        return [
            *(Remark(by=author_of(r), text=r["body"]) for r in reviews if r["body"] and r["state"] != "DISMISSED"),
            *(
                Remark(by=author_of(c), text=without_markers(c["body"]), place=f"{c['path']}:{c.get('line') or 1}")
                for c in comments
                if c.get("line") or c.get("subject_type") == "file"
            ),
        ]

    @step_named("failures")
    async def failures(self, commit: str, names: Sequence[str] = ()) -> list[Remark]:
        """Return what the first few failed checks on a commit said, with the end of the log for an Actions job.

        With `names`, only the checks and statuses of those names are read.
        """
        runs = await self._http.pages(f"{self._path}/commits/{commit}/check-runs", under="check_runs")
        latest = {run["name"]: run for run in sorted(runs, key=lambda run: run["id"])}
        failed = [run for run in latest.values() if run["conclusion"] in ("failure", "timed_out")]
        found = []
        for run in [run for run in failed if run["name"] in names or not names][:_MOST_FAILURES]:
            said = f"{run['output']['title'] or ''}\n{run['output']['summary'] or ''}"[:_END_CHARACTERS]
            is_job = (run["app"] or {}).get("slug") == "github-actions" and run["name"] != CHECK_NAME
            text = (said + (await self._log(run["id"]) if is_job else "")).strip()
            found.append(Remark(by=run["name"], text=text or _NO_LOG))
        if names:
            found += await self._failed_statuses(commit, names)
        return found

    async def _failed_statuses(self, commit: str, names: Sequence[str]) -> list[Remark]:
        statuses = await self._http.pages(f"{self._path}/commits/{commit}/status", under="statuses")
        return [
            Remark(by=status["context"], text=f"{status['description'] or ''}\n{_NO_LOG}".strip())
            for status in statuses
            if status["context"] in names and status["state"] in ("failure", "error")
        ]

    async def _log(self, job: int) -> str:
        """Return the whole lines of a job's log that led up to its last error, as the rest is cleaning up."""
        log = io.BytesIO()
        with suppress(GitHubError):  # it has expired, or is too long
            await self._http.download(f"{self._path}/actions/jobs/{job}/logs", log, _MOST_LOG_BYTES)
        text = log.getvalue().decode(errors="replace")
        before, mark, after = text.rpartition("##[error]")
        if mark:
            text = before + after.partition("\n")[0]
        return logs.tail(logs.plain(_LINE_TIME.sub("", text[-20 * _END_CHARACTERS :])), _END_CHARACTERS)
