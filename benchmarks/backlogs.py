"""Requests to GitHub for a backlog of 12 slices among 20,000 issues and among 200, with default settings."""

from collections.abc import Iterator
from typing import Any

from benchmarks.rig import Rig, Row, rig
from tests.split_prd import script
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until

FEW, MANY = 200, 20_000
_KEYS = [f"step{letter}" for letter in "abcdefghijkl"]
_STRANGER = "closing a stranger's copy of a slice"


def _counted(ready: Rig, event: tuple[str, Any], runs: int = 1) -> int:
    """Return the requests that the API gets until all the runs of this event have ended."""
    before, ended = len(ready.github.traffic), ready.service.runs_ended()
    ready.service.deliver(event)
    until(lambda: ready.service.runs_ended() >= ended + runs, 300)
    return len(ready.github.traffic) - before


def _crowd(ready: Rig, count: int) -> None:
    """Open this many issues, of which one in twenty is a pull request."""
    head = open_pull(ready.github, {"shop.py": "pass"}).head
    for number in range(1, count):
        if number % 20:
            ready.github.open_issue("Something else", author="reader")
        else:
            open_pull(ready.github, {}, head=head)


def _requests(others: int) -> dict[str, int]:
    """Return the requests for each action, with half of the other issues opened before the slices and half after."""
    with rig() as ready:
        github = ready.github
        prd = github.open_issue("Steps", "".join(f"- A shopper can {key}.\n" for key in _KEYS))
        _crowd(ready, others // 2)
        script.plan(
            ready.claude, [script.slice_(key, [key], _KEYS[:1] if key != _KEYS[0] else []) for key in _KEYS], []
        )
        found = {"a split": _counted(ready, ready.comment("/split-prd", prd)[1])}
        _crowd(ready, others // 2)

        first, second = prd.children[:2]
        open_pull(github, {"shop.py": "pass"}, f"Closes #{first.number}")
        found["`/status`"] = _counted(ready, ready.comment("/status", prd)[1])
        copy = github.open_issue("Mine", first.body, "stranger")
        found[_STRANGER] = _counted(ready, github.close_event(copy, "stranger"), runs=2)
        found["closing a slice"] = _counted(ready, github.close_event(first, "writer"), runs=2)
        if (
            len(prd.children) != 13
            or "ready" not in second.labels
            or f"for #{first.number}" not in prd.comments[-1].body
        ):
            raise RuntimeError("The split, `/status` or the closing did not succeed.")

        for slice_ in prd.children:
            slice_.assignees.append("writer")  # so that the loop looks at everything, and builds nothing
        found["`/ship all`, up to choosing a slice"] = _counted(ready, ready.comment("/ship all", prd)[1], runs=2)
        if "Only work that needs a person" not in prd.comments[-1].body:
            raise RuntimeError("The loop did not reach its decision.")
        return found


def backlogs() -> Iterator[Row]:
    few, many = _requests(FEW), _requests(MANY)
    for action, made in many.items():
        measure, beside = f"GitHub requests for {action}, among {MANY:,} issues", f"Among {FEW}, {few[action]}"
        if action == _STRANGER:
            yield Row(measure, str(made), beside, made, 2, unit="")
        else:
            yield Row(measure, str(made), beside, made / few[action], 1)
