"""The App's runs as an operator sees them, for `wardmote runs` and the admin page."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from bot.command import Invocation
from bot.entrances.selection import Selection
from bot.errors import UsageError, did_you_mean
from bot.services.durable import spending
from bot.services.durable.history import STATUSES, RunHistory, StoredRun, StoredStep, stop_mark
from bot.services.durable.spending import Amount

STATES = (*STATUSES, "undetermined")
FAILURES = ("failed", "misconfigured", "undetermined")
_MODEL_STEPS = ("call_model", "take_turn")
_IDS_IN_A_QUERY = 500


@dataclass(frozen=True)
class AppRun:
    """A stored run of the App, with the invocation that asked for it."""

    stored: StoredRun
    invocation: Invocation
    booked: Amount | None = None
    """What the daily caps hold for this attempt, if anything."""

    @classmethod
    def of(cls, stored: StoredRun) -> "AppRun":
        return cls(stored, Invocation.from_stored(stored.job.payload))

    @property
    def id(self) -> str:
        return self.invocation.run_id

    @property
    def state(self) -> str:
        """The run's status, or `undetermined` if it ended without an error and left its check so."""
        is_undetermined = self.stored.status == "done" and self.stored.verdict == "undetermined"
        return "undetermined" if is_undetermined else self.stored.status

    @property
    def spent_usd(self) -> float | None:
        """What the attempt adds to the totals, or None if its model has no known price.

        That can be more than its reply says, which leaves out calls that a crash made it repeat. For a run from before
        format 2, only the reply's figure is known.
        """
        return self.booked.spent_usd if self.booked else self.stored.spend.cost_usd

    @property
    def reserved_usd(self) -> float:
        return self.booked.reserved_usd if self.booked else 0.0

    def link(self, web_url: str) -> str:
        """Return the address of the run's issue or pull request, or else of its repository."""
        repo, issue = self.invocation.repo, self.invocation.issue
        return f"{web_url}/{repo}/issues/{issue}" if issue else f"{web_url}/{repo}"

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
        stored = self.stored.model_dump(mode="json", exclude={"key", "job"})
        return {"id": self.id, **asked, **stored, "spent_usd": self.spent_usd, "reserved_usd": self.reserved_usd}


@dataclass
class Stage:
    """One stage of a run, such as a debate's round. Times are in seconds since the run was stored."""

    name: str
    start: float
    end: float
    calls: list[dict[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    """One page of runs."""

    runs: list[AppRun]
    resume_after: StoredRun | None
    """The last run that was looked at, or None if no more can match."""


def listing(
    history: RunHistory, wanted: Selection, limit: int, *, before: str | None = None, searched: float = math.inf
) -> Listing:
    """Return the newest runs that match, from after the run with the key `before`, looking at `searched` at most.

    The status `failed` also matches runs that were misconfigured, and checks that were left undetermined.
    """
    if wanted.status and wanted.status not in STATES:
        raise UsageError(f"No run has that status. {did_you_mean(wanted.status, STATES)}")
    states = FAILURES if wanted.status == "failed" else (wanted.status,) if wanted.status else STATES
    prefix = f"{wanted.repo}#" if wanted.repo else None
    found: list[AppRun] = []
    last = None
    for count, stored in enumerate(history.newest(prefix, since=wanted.since, until=wanted.until, before=before)):
        run = AppRun.of(stored)
        matches = run.state in states and wanted.command in (None, run.invocation.command)
        if count >= searched or (matches and len(found) == limit):
            return Listing(_with_amounts(history, found), last)
        if matches:
            found.append(run)
        last = stored
    return Listing(_with_amounts(history, found), None)


def newest(history: RunHistory, limit: int, repo: str | None = None, status: str | None = None) -> list[AppRun]:
    """Return the newest runs of this repository and status."""
    return listing(history, Selection(repo=repo, status=status), limit).runs


def attempts(history: RunHistory, typed: str) -> list[AppRun]:
    """Return every attempt of the run with this id, first to last, or raise `UsageError`.

    Runs that were stored in format 0 have no name, and must be looked through.
    """
    id_ = typed.strip("` ").lower()
    names = (id_, "") if id_.isalnum() else ()
    candidates = (AppRun.of(stored) for name in names for stored in history.newest(name=name))
    if found := [run for run in candidates if run.id == id_]:
        return _with_amounts(history, sorted(found, key=lambda run: run.stored.attempt))
    raise UsageError(f"There is no run `{id_[:40]}`. Its id is at the end of its reply.")


def find(history: RunHistory, typed: str) -> AppRun:
    """Return the last attempt of the run with this id, or raise `UsageError`."""
    return attempts(history, typed)[-1]


def _with_amounts(history: RunHistory, found: list[AppRun]) -> list[AppRun]:
    amounts: dict[tuple[str, int], Amount] = {}
    for start in range(0, len(found), _IDS_IN_A_QUERY):
        ids = [run.id for run in found[start : start + _IDS_IN_A_QUERY]]
        amounts |= history.database.run_once(partial(spending.by_attempt, runs=ids))
    return [replace(run, booked=amounts.get((run.id, run.stored.attempt))) for run in found]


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
    if run.state not in FAILURES:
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
