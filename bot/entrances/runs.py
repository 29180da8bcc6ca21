"""The App's runs as an operator sees them, for `wardmote runs` and the admin page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from bot.command import Invocation
from bot.errors import UsageError, did_you_mean
from bot.services.durable.history import STATUSES, RunHistory, StoredRun, StoredStep, stop_mark

_MODEL_STEPS = ("call_model", "take_turn")
_FAILED = ("failed", "misconfigured")


@dataclass(frozen=True)
class AppRun:
    """A stored run of the App, with the invocation that asked for it."""

    stored: StoredRun
    invocation: Invocation

    @classmethod
    def of(cls, stored: StoredRun) -> "AppRun":
        return cls(stored, Invocation.from_stored(stored.job.payload))

    @property
    def id(self) -> str:
        return self.invocation.run_id

    @property
    def where(self) -> str:
        """The run's repository and, if it has one, its issue: `owner/name#7`."""
        repo, issue = self.invocation.repo, self.invocation.issue
        return f"{repo}#{issue}" if issue else f"{repo}"

    @property
    def seconds(self) -> float:
        """The time from when the run was stored to its end, or to now if it has not ended."""
        return ((self.stored.ended or datetime.now(UTC)) - self.stored.created).total_seconds()

    def facts(self) -> dict[str, Any]:
        """Return the run as `wardmote runs --json` prints it."""
        asked = self.invocation.model_dump(include={"command", "repo", "issue", "actor"})
        return {"id": self.id, **asked, **self.stored.model_dump(mode="json", exclude={"key", "job"})}


@dataclass
class Stage:
    """One stage of a run, such as a debate's round. Times are in seconds since the run was stored."""

    name: str
    start: float
    end: float
    calls: list[dict[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def newest(history: RunHistory, limit: int, repo: str | None = None, status: str | None = None) -> list[AppRun]:
    """Return the newest runs that match. The status `failed` also matches runs that were misconfigured."""
    if status and status not in STATUSES:
        raise UsageError(f"No run has that status. {did_you_mean(status, STATUSES)}")
    wanted = _FAILED if status == "failed" else (status,) if status else STATUSES
    matching = (stored for stored in history.newest(prefix=repo and f"{repo}#") if stored.status in wanted)
    return list(map(AppRun.of, islice(matching, limit)))


def find(history: RunHistory, typed: str) -> AppRun:
    """Return the last attempt of the run with this id, or raise `UsageError`.

    Runs that an earlier release stored have no name, and must be looked through.
    """
    id_ = typed.strip("` ").lower()
    candidates = (AppRun.of(stored) for name in (id_, None) for stored in history.newest(name=name))
    if run := next((run for run in candidates if run.id == id_), None):
        return run
    raise UsageError(f"There is no run `{id_[:40]}`. Its id is at the end of its reply.")


def timeline(history: RunHistory, run: AppRun) -> list[Stage]:
    """Return a run's stages, from its wait in the queue on, each with its model calls and errors."""
    steps, origin = history.steps(run.stored), run.stored.created.timestamp()
    # SQLite keeps a run's own times in whole seconds, and its steps' exactly.
    end = max(step.ended for step in steps) - origin if steps and run.stored.ended else run.seconds
    stages = [Stage("Waiting", 0, end)]
    for place, step in enumerate(steps):
        start = max(0.0, step.started - origin)
        if not place or step.name == "begin_stage":
            stages[-1].end = start
            stages.append(Stage(str(step.value) if place else "Starting", start, end))
        stages[-1].errors += [error for error in _errors(step) if error not in stages[-1].errors]
        if step.name in _MODEL_STEPS:
            usage = (step.value or {}).get("usage", {})
            stages[-1].calls.append(
                {"start": start, "end": step.ended - origin, "failed": any(_errors(step)), "tokens": usage}
            )
    return stages


def _errors(step: StoredStep) -> Iterator[str]:
    yield from filter(None, [step.error, step.name in _MODEL_STEPS and (step.value or {}).get("problem")])


def retry(history: RunHistory, run: AppRun) -> None:
    """Put a failed run into the queue again. Raise `UsageError` for any other run."""
    if run.stored.status not in _FAILED:
        raise UsageError(f"Only a run that failed can be retried, and this one is `{run.stored.status}`.")
    history.database.run_once(lambda transaction: transaction.drop(stop_mark(run.id)))
    history.again(run.stored)


def cancel(history: RunHistory, run: AppRun) -> None:
    """Ask a run to stop. Raise `UsageError` if it has ended.

    The run ends itself, so that it leaves no comment saying that it works, and no check running.
    """
    if run.stored.ended:
        raise UsageError(f"That run has ended, as `{run.stored.status}`.")
    history.database.run_once(lambda transaction: transaction.put(stop_mark(run.id), transaction.now()))
    history.hurry(run.stored)
