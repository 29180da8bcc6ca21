"""What reviewers and CI have said against a pull request."""

import io
from contextlib import suppress

from bot.domain import CHECK_NAME, Value
from bot.errors import GitHubError
from bot.services.durable.steps import step_named
from bot.services.github.http import Http
from bot.services.github.issues import author_of
from bot.text.markers import without_markers

_MOST_LOG_BYTES = 30_000_000
_MOST_FAILURES = 4
_END_CHARACTERS = 6_000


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
    async def failures(self, commit: str) -> list[Remark]:
        """Return what the first few failed checks on a commit said, with the end of the log for an Actions job."""
        runs = await self._http.pages(f"{self._path}/commits/{commit}/check-runs", under="check_runs")
        latest = {run["name"]: run for run in sorted(runs, key=lambda run: run["id"])}
        found = []
        for run in [run for run in latest.values() if run["conclusion"] in ("failure", "timed_out")][:_MOST_FAILURES]:
            said = f"{run['output']['title'] or ''}\n{run['output']['summary'] or ''}"[:_END_CHARACTERS]
            is_job = (run["app"] or {}).get("slug") == "github-actions" and run["name"] != CHECK_NAME
            found.append(Remark(by=run["name"], text=(said + (await self._log(run["id"]) if is_job else "")).strip()))
        return found

    async def _log(self, job: int) -> str:
        """Return the part of a job's log that led up to its last error, as the rest is cleaning up."""
        log = io.BytesIO()
        with suppress(GitHubError):  # it has expired, or is too long
            await self._http.download(f"{self._path}/actions/jobs/{job}/logs", log, _MOST_LOG_BYTES)
        text = log.getvalue().decode(errors="replace")
        return (text.rpartition("##[error]")[0] or text)[-_END_CHARACTERS:]
