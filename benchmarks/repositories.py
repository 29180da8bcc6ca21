"""Large repositories and large diffs, through the real service and real git. Their text is generated."""

import random
import re
import string
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from benchmarks.rig import UNPACED, Rig, Row, is_answered, megabytes, rig
from tests.standins.github import checks
from tests.standins.github.code import Commit
from tests.standins.github.git import downloads
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until
from tests.standins.messages import Scripted
from tests.standins.usual import usual

NEEDLE = "def enqueue_once(job)"
DEBATE = "/debate Should queue {} live in PostgreSQL or in Redis?"
"""The default, which the rig turns off."""
CONFIG = {".github/wardmote.yml": "done: {ci_start_seconds: 0}"}


def _texts(count: int, size: int) -> Iterator[tuple[str, str]]:
    """Yield files of about this size, made of lines of words. Only the last has the needle."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(2_000)]
    lines = [" ".join(chance.choices(words, k=12))[:49].ljust(49) + "\n" for _ in range(50_000)]
    for number in range(count):
        text = "".join(chance.choices(lines, k=size // 50))
        yield f"part{number // 1_000:03}/set{number // 50 % 20:02}/file{number:06}.txt", text
    yield "zoo/jobs.py", f"{NEEDLE}: ...\n"


def _commit(ready: Rig, files: Iterable[tuple[str, str]], parent: str | None = None) -> str:
    """Commit files straight into the stand-in's repository, which would be too slow at hashing so many itself."""
    github, git = ready.github, ["git", "-C", ready.github.git_folder.name]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    importing = [*git, "-c", "core.compression=1", "fast-import", "--quiet", "--force", "--depth=0"]
    with subprocess.Popen(importing, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"commit refs/imported\ncommitter Writer <writer@example.com> 0 +0000\ndata 4\nWork\n")
        process.stdin.write(f"from {parent}\n".encode() if parent else b"")
        for path, text in files:
            process.stdin.write(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n".encode())
    id_ = subprocess.check_output([*git, "rev-parse", "refs/imported"], text=True).strip()
    github.commits[id_] = Commit(dict(CONFIG), parent)
    github.written_commits.add(id_)
    if parent is None:
        github.files, github.branches["main"] = dict(CONFIG), id_
    return id_


def _scouting(call: Any) -> Scripted:
    """Search the whole repository and read a file, and then write the brief."""
    if call.kind == "Report" and not call.results:
        looks = [("read_file", {"path": "part000/set00/file000000.txt"}), ("search", {"pattern": re.escape(NEEDLE)})]
        return Scripted("Report", looks)
    return usual(call)


def _debates(ready: Rig, count: int) -> int:
    """Hold these at once, and return how many scouts were shown the needle's line."""
    ready.claude.usual = _scouting
    comments, events = zip(*(ready.comment(DEBATE.format(number)) for number in range(count)), strict=True)
    ended = ready.service.runs_ended()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(ready.service.deliver, events))
    until(lambda: ready.service.runs_ended() == ended + count, 900)
    if not all(map(is_answered, comments)):
        raise RuntimeError("A debate did not run in full.")
    return sum(f"zoo/jobs.py\n1: {NEEDLE}" in call.task for call in ready.claude.asked("Report"))


@contextmanager
def _sampling(measure: Callable[[], float]) -> Iterator[list[float]]:
    samples, stop = [], threading.Event()

    def sample() -> None:
        while not stop.wait(0.02):
            samples.append(measure())

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        stop.set()
        thread.join()


def _check(ready: Rig, pull: Any, event: tuple[str, Any]) -> tuple[int, float]:
    """Have the check pass, and return its requests, git's among them, and the seconds from its first to its last."""
    time.sleep(5)  # so that no earlier write holds this check's back
    github = ready.github
    asked, fetched = len(github.traffic), len(github.fetches)
    ready.finish(event)
    if checks.own(github, pull.head)[-1]["conclusion"] != "success":
        raise RuntimeError(f"The check did not pass: {checks.own(github, pull.head)[-1]['output']['summary']}")
    requests = [request for request, _, _ in github.traffic[asked:]]
    return len(requests) + len(github.fetches) - fetched, requests[-1].at - requests[0].at


def _opened(ready: Rig, before: dict[str, str], after: dict[str, str], body: str = "") -> Any:
    pull = open_pull(ready.github, {}, body, head=_commit(ready, after.items(), _commit(ready, before.items())))
    checks.job(ready.github, pull.head, "test", "success")
    return pull


def shared_clone() -> Iterator[Row]:
    """Writes are not paced here, as that would spread the scouts out, and so lower the peak."""
    with rig(**UNPACED) as ready:
        _commit(ready, _texts(9_000, 10_000))
        with _sampling(lambda: megabytes(ready.service.process.pid)) as memory:
            if _debates(ready, 20) != 20:
                raise RuntimeError("A scout did not find the line.")
        count = len(downloads(ready.github))
    yield Row("20 debates at once on 90 MB of text: downloads", str(count), "", count, 1, unit="")
    yield Row("The same: peak memory, with git's", f"{max(memory):.0f} MB", "", max(memory), 450, unit=" MB")


def large_repository() -> Iterator[Row]:
    with rig() as ready:
        start = _commit(ready, _texts(100_000, 10_000))
        edited = ((path, f"{text}One more line.\n") for path, text in list(_texts(999, 10_000)))
        pull = open_pull(ready.github, {}, head=_commit(ready, edited, start))
        checks.job(ready.github, pull.head, "test", "success")
        opening, seconds = _check(ready, pull, pull.event())
        labelling, _ = _check(ready, pull, ready.github.label_event(pull.issue, "bug", "writer"))
        began = time.monotonic()
        found, took = _debates(ready, 1), time.monotonic() - began
    read = "A debate on 1 GB in 100,000 files, whose scout searches them all"
    yield Row(read, f"{took:.0f} s", "With the download", found, 1, at_least=True, unit=" line found")
    yield Row(
        "Requests to check a 1,000-file pull request there", str(opening), f"In {seconds:.1f} s", opening, 49, unit=""
    )
    yield Row("The same, after a label", str(labelling), "", labelling, 49, unit="")


def _table(rows: int, changed: bool) -> dict[str, str]:
    prices = (number % 97 + (number % 2 if changed else 0) for number in range(rows))
    return {
        "data/prices.csv": "".join(f"{number:06},item-{number:06},{price:02}\n" for number, price in enumerate(prices))
    }


def _minified(version: int) -> dict[str, str]:
    """Return 941 KB of JavaScript on one line, under a name that does not say it is generated."""
    function = "function f{0}(a,b){{var c=a+{0},d=b*{1};return c>d?g(c,'x{0}'):d}}"
    text = "".join(function.format(number, version if number % 50 == 0 else 2) for number in range(13_600))
    return {"static/app.js": text.ljust(941_000, ";")}


def large_diffs() -> Iterator[Row]:
    def pause() -> float:
        return ready.service.get("/healthz").elapsed.total_seconds()

    with rig() as ready:
        issue = ready.github.open_issue("Prices", "## Acceptance criteria\n\n- [ ] The second price rises\n")
        evidence = [{"path": "data/prices.csv", "line": 2, "quote": "000001,item-000001,02"}]
        ready.claude.usual = lambda call: Scripted(
            call.kind, {"evidence": evidence, "explanation": "So.", "status": "met"}
        )
        seconds = {}
        with _sampling(pause) as pauses:
            for rows in (100, 19_900, 39_800):  # the first only loads the check's code
                pull = _opened(ready, _table(rows, False), _table(rows, True), f"Closes #{issue.number}")
                if rows == 19_900:
                    pauses.clear()
                _, seconds[rows] = _check(ready, pull, pull.event())
        pull = _opened(ready, _minified(3), _minified(4))
        _, minified = _check(ready, pull, pull.event())
    once, twice = seconds[19_900], seconds[39_800]
    yield Row("A whole check, where every second row of a 438 KB CSV changes", f"{once:.2f} s", "", once, 1, unit=" s")
    yield Row("The same, with twice the rows", f"{twice:.2f} s", f"{once:.2f} s", twice / once, 2.2)
    yield Row(
        "The slowest answer to another request meanwhile",
        f"{max(pauses) * 1_000:.0f} ms",
        "",
        max(pauses) * 1_000,
        250,
        unit=" ms",
    )
    yield Row("A whole check, where a 941 KB minified file changes", f"{minified:.2f} s", "", minified, 2, unit=" s")
