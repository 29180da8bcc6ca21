"""What an agent's work must satisfy, and which slice a loop takes next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot import config
from bot.analysis import ci_names
from bot.domain import AFK, HITL, Edit, Inspection, Issue, Reported
from bot.text.markers import IssueMarker, LoopMarker

ATTEMPTS = 3


def is_protected(path: str) -> bool:
    """Return whether the agent may not change this path: Wardmote's config, or a workflow.

    The gate's config is not the agent's to change, and GitHub refuses a push that changes a workflow.
    """
    return path.lower() in (config.PATH, ".github") or f"{path.lower()}/".startswith(".github/workflows/")


def faults(edits: Sequence[Edit], inspection: Inspection, tolerated: Collection[str]) -> list[str]:
    """Return what is wrong with the work: edits to protected paths, and the inspection's faults.

    `tolerated` faults are left out. The pull request had them before this revision, and its check decides on them.
    """
    forbidden = [f"`{edit.path}` may not be changed." for edit in edits if is_protected(edit.path)]
    return [*forbidden, *(fault for fault in inspection.faults if fault not in tolerated)]


def to_mend(ci: Sequence[Reported], named: Sequence[str]) -> tuple[str, ...]:
    """Return the names of the failed jobs that a revision should mend, or none while CI is still running.

    Those are the ones that the check counts, apart from any that no change of the code could mend, such as a CLA's.
    If `named` lists checks, only they count.
    """
    real = [check for check in ci if not check.is_aside and ci_names.is_real(check)]
    if named:
        counted = [c for c in ci if any(ci_names.is_called(c, name) for name in named)]
        workflows = {check.name for check in counted if check.is_workflow}
        counted += [check for check in real if check.workflow in workflows and not check.is_optional]
    else:
        counted = [check for check in real if not check.is_optional]
    if any(check.state == "pending" and not check.needs_approval for check in counted):
        return ()
    return tuple(dict.fromkeys(check.name for check in counted if check.state == "failed" and not check.is_workflow))


@dataclass(frozen=True)
class LoopDecision:
    """The next move of a loop: start a slice, wait for merges, or stop for a reason."""

    start: int | None = None
    waits_for: tuple[int, ...] = ()
    """The slices whose pull requests must be merged."""
    stop: str = ""


def next_move(loop: LoopMarker, slices: Sequence[Issue], in_review: Collection[int]) -> LoopDecision:
    """Decide whether the loop starts a slice, waits or stops."""
    open_ = [issue for issue in slices if issue.is_open]
    afk = [issue for issue in open_ if AFK in issue.labels and HITL not in issue.labels]
    unbuilt = [issue for issue in afk if issue.number not in (*in_review, *loop.started) and not _is_taken(issue)]
    ready = [issue.number for issue in unbuilt if "ready" in issue.labels]
    waits_for = tuple(issue.number for issue in open_ if issue.number in (*in_review, *loop.built))
    stops = {
        "No slice is left.": not open_,
        "Only work that needs a person is left, or that waits for such work.": not (ready or waits_for),
        f"It has reached its cap of {loop.most_slices}, set by `ship.loop_slices`.": (
            bool(unbuilt) and len(loop.started) >= loop.most_slices
        ),
        "It has reached its cost cap, set by `ship.loop_cost_usd`.": (
            bool(unbuilt) and loop.spent_usd >= 0.95 * loop.most_usd
        ),
    }
    if stop := next((reason for reason, holds in stops.items() if holds), ""):
        return LoopDecision(stop=stop)
    return LoopDecision(start=ready[0]) if ready else LoopDecision(waits_for=waits_for)


def _is_taken(issue: Issue) -> bool:
    """Return whether someone has taken a slice. An assignee that it was filed with has not."""
    marker = IssueMarker.read(issue.body)
    return marker.is_taken(issue) if marker else issue.assigned
