"""Which of the workflow runs and jobs on one commit still tell how its CI stands."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from bot.domain import Reported

_DID_NOT_RUN = ("skipped", "cancelled")
_State = Literal["passed", "failed", "skipped", "pending"]
_STATES: dict[str | None, _State] = {
    "success": "passed",
    "neutral": "skipped",
    "skipped": "skipped",
    "pending": "pending",
    None: "pending",
}


@dataclass
class _Run:
    """One run of a workflow and its jobs, oldest first, as GitHub gives them."""

    data: dict[str, Any]
    jobs: list[Any] = field(default_factory=list)

    @property
    def is_running(self) -> bool:
        return _workflow(self.data).state == "pending"

    @property
    def has_passed(self) -> bool:
        """Whether it succeeded by running something. GitHub may call a run successful that skipped every job."""
        return self.data["conclusion"] == "success" and any(job["conclusion"] == "success" for job in self.jobs)

    @cached_property
    def _conclusions(self) -> dict[str, str | None]:
        stems = {_stem(job["name"]): job["conclusion"] for job in self.jobs}
        stems |= {_stem(job["name"]): "success" for job in self.jobs if job["conclusion"] == "success"}
        return stems | {job["name"]: job["conclusion"] for job in self.jobs}

    def conclusion_of(self, name: str) -> str | None:
        """Return how the job of this name ended or, if there is none, how the rest of its matrix did."""
        return self._conclusions.get(name, self._conclusions.get(_stem(name)))


class _Result(NamedTuple):
    of: object
    event: str | None
    conclusion: str | None
    reported: Reported


def latest(check_runs: list[Any], workflow_runs: list[Any], is_own: Callable[[str | None], bool]) -> list[Reported]:
    """Return the latest result of each job and each workflow, apart from the workflows whose path `is_own`.

    Workflows are included because they tell of jobs that they have yet to start, and of failing to start any.
    """
    # A run that is started again keeps its id.
    runs = [_Run(data) for data in sorted(workflow_runs, key=lambda w: (w.get("run_started_at") or "", w["id"]))]
    by_suite = {run.data.get("check_suite_id", 0): run for run in runs}
    placed = [(check, by_suite.get((check["check_suite"] or {}).get("id"))) for check in check_runs]
    for check, run in placed:
        if run and _is_job(check):
            run.jobs.append(check)
    outdated_runs, outdated_jobs = _outdated(runs)
    results = [
        _job(check, run.data if run else {})
        for check, run in placed
        if check["id"] not in outdated_jobs and not (run and is_own(run.data["path"]))
    ]
    results += [
        _Result((data["path"], None), data.get("event"), data["conclusion"], _workflow(data))
        for data in (run.data for run in runs)
        if data["id"] not in outdated_runs and not is_own(data["path"])
    ]
    # A run that was skipped or cancelled, as for a label or as a duplicate, says nothing against one that ran.
    ran = {result.of for result in results if result.conclusion not in _DID_NOT_RUN}
    telling = (result for result in results if result.conclusion not in _DID_NOT_RUN or result.of not in ran)
    return list({(result.of, result.event): result.reported for result in telling}.values())


def without_stopped(check_runs: list[Any], workflow_runs: list[Any]) -> tuple[list[Any], list[Any]]:
    """Return the check runs and the workflow runs, with each that was stopped or never started as skipped.

    So are all the jobs of a cancelled workflow, whose summary job fails only because the others did not finish.
    """
    stopped = ("cancelled", "stale", "startup_failure")
    suites = {run.get("check_suite_id", 0) for run in workflow_runs if run["conclusion"] in stopped}

    def is_stopped(check: Any) -> bool:
        return check["conclusion"] in (*stopped, "action_required") or (check["check_suite"] or {}).get("id") in suites

    skipped = {"conclusion": "skipped"}
    return (
        [check | skipped if is_stopped(check) else check for check in check_runs],
        [run | skipped if run["conclusion"] in stopped else run for run in workflow_runs],
    )


def of_status(data: Any) -> Reported:
    """Return what a commit status reports."""
    return Reported(name=data["context"], state=_state(data["state"]))


def app_of(check: Any) -> str:
    """Return the slug of the App that wrote a check run."""
    return str((check["app"] or {}).get("slug"))


def _outdated(runs: list[_Run]) -> tuple[set[int], set[int]]:
    """Return the ids of the workflow runs that another has replaced, and those of the jobs that no longer count."""
    by_path = defaultdict(list)
    for run in runs:
        by_path[run.data["path"]].append(run)
    outdated_runs, outdated_jobs = set(), set()
    for series in by_path.values():
        outdated_jobs |= {job["id"] for job in _unexpanded(series)}
        successors: dict[str | None, _Run] = {}  # by event, the latest run that has passed or may yet
        for run in reversed(series):
            outdated_jobs |= {job["id"] for job in _of_earlier_attempts(run)}
            for later in successors.values():
                if _replaces(later, run):
                    outdated_runs.add(run.data["id"])
                    outdated_jobs |= {job["id"] for job in _overruled(run, later)}
            if run.has_passed or run.is_running:
                successors.setdefault(run.data.get("event"), run)
    return outdated_runs, outdated_jobs


def _replaces(later: _Run, run: _Run) -> bool:
    """Return whether a later run takes this one's place. Another event may run other code, so its failure stands."""
    if later.data.get("event") == run.data.get("event"):
        return not run.is_running
    return run.data["conclusion"] in ("cancelled", "stale") and not _is_aside(later.data)


def _overruled(run: _Run, later: _Run) -> Iterator[Any]:
    """Yield the jobs of a replaced run that no longer count. What passed does, as does a failure that was skipped.

    A summary job may run only when another goes wrong. So a failure that followed one which has since passed is void.
    """
    mended_at = None
    for job in run.jobs:
        has_failed = _state(job["conclusion"]) == "failed"
        since = later.conclusion_of(job["name"])
        is_echo = mended_at is not None and mended_at <= (job["started_at"] or "")
        stands = has_failed and job["conclusion"] != "cancelled" and since == "skipped" and not is_echo
        if job["conclusion"] != "success" and not stands:
            yield job
        if has_failed and since == "success" and mended_at is None:
            mended_at = job["completed_at"] or ""


def _unexpanded(series: list[_Run]) -> Iterator[Any]:
    """Yield the jobs that stand for a whole matrix, which did not start then but has run in this workflow.

    GitHub fills in a name such as `test (${{ matrix.python }})` only when the job starts.
    """
    jobs = [job for run in series for job in run.jobs]
    ran = {_stem(job["name"]) for job in jobs if job["conclusion"] not in _DID_NOT_RUN}
    for job in jobs:
        if job["conclusion"] in _DID_NOT_RUN and "${{" in job["name"] and _stem(job["name"]) in ran:
            yield job


def _of_earlier_attempts(run: _Run) -> Iterator[Any]:
    """Yield the jobs that went wrong before a run was started again, if it has passed since or may yet."""
    if run.data.get("run_attempt", 1) > 1 and (run.has_passed or run.is_running):
        restarted = run.data.get("run_started_at") or ""
        for job in run.jobs:
            if _state(job["conclusion"]) == "failed" and (job["started_at"] or restarted) < restarted:
                yield job


def _stem(name: str) -> str:
    """Return a job's name without its place in a matrix, or in a workflow that it calls."""
    return name.partition(" (")[0].partition(" / ")[0]


def _is_job(check: Any) -> bool:
    """Return whether a check run is a job, and not a report that one posted.

    GitHub files a report under the commit's first workflow run, whichever posted it. Only a report has a title.
    """
    return not (check.get("output") or {}).get("title")


def _state(conclusion: str | None) -> _State:
    return _STATES.get(conclusion, "failed")


def _is_aside(workflow: Any) -> bool:
    return workflow.get("event") in ("dynamic", "pull_request_review", "pull_request_review_comment")


def _job(check: Any, workflow: Any) -> _Result:
    state = _state(check["conclusion"])
    reported = Reported(
        name=check["name"],
        state=state,
        workflow=workflow.get("name") or "",
        is_aside=_is_aside(workflow),
        is_optional=state == "failed" and workflow.get("conclusion") == "success" and _is_job(check),
    )
    of = (workflow.get("path"), (app_of(check), check["name"]))
    return _Result(of, workflow.get("event"), check["conclusion"], reported)


def _workflow(data: Any) -> Reported:
    # So waits the run of a fork's pull request, or of one that a workflow's token opened.
    needs_approval = "action_required" in (data["status"], data["conclusion"])
    waits = needs_approval or data["status"] != "completed"
    return Reported(
        name=data.get("name") or data["path"],
        state="pending" if waits else _state(data["conclusion"]),
        is_workflow=True,
        is_aside=_is_aside(data),
        needs_approval=needs_approval,
    )
