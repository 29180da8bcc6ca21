"""How long other deliveries wait while the service reads the costliest texts that a stranger can send."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.rig import Rig, Row, rig
from tests.costly import FILE_SHAPES, LONGEST, UNPARSEABLE
from tests.standins.github import checks
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until

_MOST_MS = 250
_COMMENTS = 8


def _comment(ready: Rig, body: str) -> tuple[str, Any]:
    return ready.github.comment_event(ready.github.add_comment(ready.github.open_issue("A thread"), "reader", body))


def _slowest(ready: Rig, cause: Callable[[], object]) -> tuple[float, float, float]:
    """Return the slowest answers in ms, to a plain comment and to a command, while `cause` runs, and its seconds."""
    plain, began = _comment(ready, "I agree."), time.monotonic()
    waits: list[tuple[float, float]] = []
    with ThreadPoolExecutor(1) as thread:
        causing = thread.submit(cause)
        while not (waits and causing.done()):
            command = _comment(ready, "/help")
            first, second = (ready.service.deliver(event).elapsed.total_seconds() for event in (plain, command))
            waits.append((first * 1_000, second * 1_000))
            time.sleep(0.1)
        causing.result()
    return max(wait[0] for wait in waits), max(wait[1] for wait in waits), time.monotonic() - began


def _commenting(ready: Rig) -> Callable[[], object]:
    body = "Some words.\n\n/help\n\n" + "/a\n" * (LONGEST // 24)  # the costliest in `benchmarks.parsers`
    events = [_comment(ready, body) for _ in range(_COMMENTS)]
    return lambda: list(ThreadPoolExecutor(_COMMENTS).map(ready.service.deliver, events))


def _checking(ready: Rig, files: dict[str, str], body: str = "") -> Callable[[], object]:
    def check() -> None:
        ready.service.deliver(pull.event())
        until(lambda: any(run["conclusion"] for run in checks.own(ready.github, pull.head)), 600)

    pull = open_pull(ready.github, files, body, author="reader")
    checks.job(ready.github, pull.head, "test", "success")
    return check


def strangers() -> Iterator[Row]:
    with rig() as ready:
        ready.github.files[".github/wardmote.yml"] = "done: {ci_start_seconds: 0}"
        _checking(ready, {"a.py": "a = 1\n"})()  # which loads the check's code
        path, shape = FILE_SHAPES["a stack of attributes"]
        issue = ready.github.open_issue("Costly", ("## Acceptance criteria\n" + "<h1>" * LONGEST)[:LONGEST], "reader")
        asking = ready.github.open_issue("Rows", "## Acceptance criteria\n\n- There are rows\n")
        rows = {f"rows/{number}.txt": f"{number}\n" * 330_000 for number in range(10, 30)}
        causes = {
            f"{_COMMENTS} costly comments arrive at once": _commenting(ready),
            "a costly issue is read for criteria": _checking(ready, {"a.md": "A\n"}, f"Closes #{issue.number}"),
            "20 MB of short lines go to the judge": _checking(ready, rows, f"Closes #{asking.number}"),
            "the costliest file that parses is judged": _checking(ready, {path: shape(999_000)}),
            "a file that would take hours is given up": _checking(ready, {"slow.py": UNPARSEABLE}),
        }
        for name, cause in causes.items():
            plain, command, seconds = _slowest(ready, cause)
            found = f"{plain:.0f} ms, or {command:.0f} ms for a command"
            row = f"The slowest other delivery while {name}"
            yield Row(row, found, f"It takes {seconds:.1f} s", max(plain, command), _MOST_MS, unit=" ms")
