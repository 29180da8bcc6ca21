"""How long a user waits."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.rig import (
    CALL_SECONDS,
    DEBATE,
    FIRST_EVENT_SECONDS,
    GITHUB_SECONDS,
    UNPACED,
    Rig,
    Row,
    is_answered,
    rig,
)
from tests.standins.loopback import until

ROUNDS = 4


def _debates(ready: Rig, count: int, call_seconds: float = CALL_SECONDS) -> float:
    """From the first webhook to the last result."""
    ready.github.seconds = GITHUB_SECONDS
    ready.claude.reply_seconds, ready.claude.first_event_seconds = call_seconds, FIRST_EVENT_SECONDS
    comments, events = zip(*(ready.comment(DEBATE.format(number)) for number in range(count)), strict=True)
    calls, ended, started = len(ready.claude.calls), ready.service.runs_ended(), time.monotonic()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(ready.service.deliver, events))
    until(lambda: ready.service.runs_ended() == ended + count, 300)
    if not all(map(is_answered, comments)) or len(ready.claude.calls) - calls != 8 * count:
        raise RuntimeError("A debate did not run in full.")
    return _writes(ready)[-1] + GITHUB_SECONDS - started


def _writes(ready: Rig) -> list[float]:
    """Return the time of each write to a repository."""
    return [request.at for request in ready.github.requests(path="/repos/") if request.verb != "GET"]


def debates() -> Iterator[Row]:
    with rig() as paced:
        one, path = statistics.median(_debates(paced, 1) for _ in range(3)), ROUNDS * CALL_SECONDS
    yield Row("A debate, from webhook to result", f"{one:.2f} s", f"{ROUNDS} rounds, {path:g} s", one / path, 1.1)
    with rig() as paced:
        before = len(_writes(paced))
        ten, writes = _debates(paced, 10, call_seconds=1), len(_writes(paced)) - before
    yield Row(
        "Ten debates at once, at one second a call", f"{ten:.1f} s", f"{ROUNDS} rounds, {ROUNDS} s", ten, 32, unit=" s"
    )
    yield Row("Their writes", str(writes), "Their answers, 10", writes, 33, unit="")
    with rig(**UNPACED) as ready:
        one, fifty = _debates(ready, 1), _debates(ready, 50)
    yield Row("50 debates at once, writes not paced", f"{fifty:.1f} s", f"One, {one:.1f} s", fifty / one, 1.3)


def reaction() -> Iterator[Row]:
    with rig() as ready:
        ready.github.seconds = GITHUB_SECONDS
        waits, writes = [], []
        for _ in range(15):
            event, started = ready.comment("/help")[1], time.monotonic()
            ended = ready.service.runs_ended()
            writes.append(ready.service.deliver(event).elapsed.total_seconds())
            until(lambda ended=ended: ready.service.runs_ended() > ended)
            waits.append(ready.github.requests("POST", "/reactions")[-1].at + GITHUB_SECONDS - started)
            time.sleep(2)  # the pace of its two writes
    waited, needed = 1_000 * statistics.median(waits), 1_000 * (statistics.median(writes) + 2 * GITHUB_SECONDS)
    beside = f"The write and two requests, {needed:.0f} ms"
    yield Row("Webhook to first reaction", f"{waited:.0f} ms", beside, waited - needed, 100, unit=" ms more")
