"""What CI has reported on a commit, and Wardmote's own check run beside it."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from bot.domain import CHECK_NAME, Reported, Value, is_check_name
from bot.errors import SettingsError
from bot.services.durable.steps import step_named
from bot.services.github import ci_runs
from bot.services.github.http import Http
from bot.text.markers import CheckId

_ANNOTATIONS_A_REQUEST = 50
_OWN_WORKFLOW = re.compile(r"\.github/workflows/wardmote(-done|-relay|-reviews|-triage|-work)?\.ya?ml")


class CheckRun(Value):
    """One run of Wardmote's own check."""

    id: int
    key: CheckId
    is_complete: bool
    text: str
    annotations: int
    url: str
    title: str = ""
    conclusion: str | None = None


class CommitChecks(Value):
    """All the checks on one commit: Wardmote's own, and CI's."""

    own: tuple[CheckRun, ...]
    """Wardmote's own check runs, newest first. Pull requests that share a commit share its check."""
    ci: tuple[Reported, ...]


class Checks:
    """The check runs of one repository."""

    def __init__(self, http: Http, repo_path: str, login: Callable[[], Awaitable[str]], workflow_ref: str) -> None:
        self._http = http
        self._path = repo_path
        self._login = login
        self._running_in = workflow_ref.partition("@")[0].split("/", 2)[-1]

    @step_named("read")
    async def read(self, commit: str) -> CommitChecks:
        """Return Wardmote's own check runs on a commit, with all that CI has reported on it."""
        runs = await self._runs(commit)
        return CommitChecks(own=await self._own(runs), ci=await self._ci(commit, runs, await self._workflows(commit)))

    @step_named("of_code")
    async def of_code(self, commit: str) -> tuple[Reported, ...]:
        """Return what CI has reported on a commit, with all that was cancelled or never started as skipped.

        What is left as failed may then be a fault of the code.
        """
        return await self._ci(commit, *ci_runs.without_stopped(await self._runs(commit), await self._workflows(commit)))

    async def _workflows(self, commit: str) -> list[Any]:
        return await self._http.pages(f"{self._path}/actions/runs", under="workflow_runs", head_sha=commit)

    async def _ci(self, commit: str, runs: list[Any], workflows: list[Any]) -> tuple[Reported, ...]:
        statuses = await self._http.pages(f"{self._path}/commits/{commit}/status", under="statuses")
        ci = [
            *ci_runs.latest([run for run in runs if not _key(run)], workflows, self._is_own),
            *(ci_runs.of_status(status) for status in statuses if not is_check_name(status["context"])),
        ]
        return tuple(sorted(ci, key=lambda reported: reported.name))

    @step_named("own")
    async def own(self, commit: str) -> tuple[CheckRun, ...]:
        """Return Wardmote's own check runs on a commit, newest first."""
        return await self._own(await self._runs(commit, check_name=CHECK_NAME))

    @step_named("put")
    async def put(self, commit: str, key: CheckId, fields: dict[str, Any], seen: CheckRun | None) -> CheckRun | None:
        """Make the commit's newest check run say this, and return it.

        Return None, with nothing written, if the newest is no longer the one `seen`. Annotations cannot be taken back,
        and a finished run cannot be reopened, so a new result is a new run.
        """
        annotations = fields["output"].get("annotations", [])

        def body(start: int) -> dict[str, Any]:
            output = fields["output"] | {"annotations": annotations[start : start + _ANNOTATIONS_A_REQUEST]}
            return fields | {"name": CHECK_NAME, "external_id": str(key), "output": output}

        newest: CheckRun | None = None

        async def settled() -> bool | None:
            nonlocal newest
            newest = next(iter(await self.own(commit)), None)
            if newest and newest.key == key:
                return newest.annotations >= len(annotations) or None
            return None if (newest and (newest.id, newest.key)) == (seen and (seen.id, seen.key)) else False

        async def write() -> bool:
            nonlocal newest
            if not (newest and newest.key == key):
                reused = newest if newest and not newest.is_complete and newest.key.pull == key.pull else None
                newest = await self._write(reused, body(0) | ({} if reused else {"head_sha": commit}), key)
            for start in range(newest.annotations, len(annotations), _ANNOTATIONS_A_REQUEST):
                newest = await self._write(newest, body(start), key)
            return True

        return newest if await self._http.find_or_create(settled, write) else None

    @step_named("cancel")
    async def cancel(self, run: CheckRun) -> CheckRun:
        """End an unfinished run without letting it pass, so that the next result is a new run."""
        body = {"status": "completed", "conclusion": "cancelled"}
        return await self._http.persist(lambda: self._write(run, body, run.key))

    @step_named("supersede")
    async def supersede(self, commit: str, pull: int, conclusion: str) -> CheckRun | None:
        """End a pull request's unfinished runs on a commit, and return the commit's newest run.

        They get another key, so that the same result is posted anew if the commit becomes the head again. They keep
        their text, from which the next commit takes the judgements.
        """
        key, summary = CheckId(pull=pull, digest="superseded"), "The pull request has moved on, or was closed."

        async def end(run: CheckRun) -> CheckRun:
            output = {"title": "Superseded", "summary": summary, "text": run.text}
            body = {"status": "completed", "conclusion": conclusion, "external_id": str(key), "output": output}
            return await self._http.persist(lambda: self._write(run, body, key))

        runs = [run if run.is_complete or run.key.pull != pull else await end(run) for run in await self.own(commit)]
        return next(iter(runs), None)

    async def _write(self, run: CheckRun | None, body: dict[str, Any], key: CheckId) -> CheckRun:
        path = f"{self._path}/check-runs" + (f"/{run.id}" if run else "")
        response = await self._http.once("PATCH" if run else "POST", path, body, accept=(403,))
        if response.status == 403:
            raise SettingsError(
                "Wardmote may not write checks. Give it `checks: write`. In Actions, a fork's `pull_request` event "
                "never has that, so use the workflows that `wardmote init` writes."
            )
        return _check_run(response.json(), key)

    async def _runs(self, commit: str, **query: Any) -> list[Any]:
        path = f"{self._path}/commits/{commit}/check-runs"
        return sorted(await self._http.pages(path, under="check_runs", filter="all", **query), key=lambda r: r["id"])

    async def _own(self, runs: list[Any]) -> tuple[CheckRun, ...]:
        """Return those of these runs that are Wardmote's check and that this very account wrote, newest first.

        Any workflow can write as `github-actions`, and must not feed the App a judgement.
        """
        login = await self._login()
        return tuple(
            _check_run(run, key)
            for run in reversed(runs)
            if f"{ci_runs.app_of(run)}[bot]" == login and (key := _key(run))
        )

    def _is_own(self, path: str | None) -> bool:
        return path is not None and (path == self._running_in or bool(_OWN_WORKFLOW.fullmatch(path)))


def _key(run: Any) -> CheckId | None:
    return CheckId.read(run["external_id"]) if run["name"] == CHECK_NAME else None


def _check_run(data: Any, key: CheckId) -> CheckRun:
    return CheckRun(
        id=data["id"],
        key=key,
        is_complete=data["status"] == "completed",
        text=data["output"]["text"] or "",
        annotations=data["output"]["annotations_count"],
        url=data["html_url"],
        title=data["output"]["title"] or "",
        conclusion=data["conclusion"],
    )
