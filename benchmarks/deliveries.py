"""Webhook throughput and memory, beside stock Probot, under wrk with 16 connections."""

import itertools
import json
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from benchmarks.rig import (
    CALL_SECONDS,
    DEBATE,
    FIRST_EVENT_SECONDS,
    GITHUB_SECONDS,
    Rig,
    Row,
    clean_environment,
    megabytes,
    rig,
)
from tests.standins.github import private_key
from tests.standins.loopback import free_port, until
from tests.standins.service import SECRET, signature

HERE = Path(__file__).parent
SECONDS = 4
_ISSUES = 100
_IDS = itertools.count(4_000_000_000)


@dataclass(frozen=True)
class Load:
    deliveries: int
    rate: float
    p99_ms: float
    megabytes: float


class Sender:
    """Of comments of about 10 KB. Each command is a new debate, on one of a hundred issues."""

    def __init__(self, ready: Rig) -> None:
        self._issues = [ready.github.open_issue("A decision").number for _ in range(_ISSUES)]
        self._plain = json.dumps(ready.comment("I agree, see docs/queue.md. " * 100)[1][1])
        command = ready.comment(DEBATE.format(1))[1][1]
        command["comment"]["id"], command["issue"]["number"], command["issue"]["body"] = "ID_", "ISSUE_", "Text. " * 460
        self._command = json.dumps(command).replace('"ID_"', "ID_").replace('"ISSUE_"', "ISSUE_")

    def load(self, url: str, pid: int, *, every: int, seconds: int = SECONDS) -> Load:
        lines = [self._plain, signature(self._plain.encode()), self._command]
        for id_ in itertools.islice(_IDS, 1_500 * seconds * bool(every)):
            issue = self._issues[id_ % _ISSUES]
            body = self._command.replace("ID_", str(id_)).replace("ISSUE_", str(issue))
            lines.append(f"{id_} {issue} {signature(body.encode())}")
        with tempfile.NamedTemporaryFile("w") as file:
            print(*lines, sep="\n", file=file, flush=True)
            options = f"-t1 -c16 -d{seconds}s --timeout 10s -s".split()
            printed = subprocess.check_output(
                ["wrk", *options, HERE / "deliveries.lua", url, "--", file.name, str(every)], text=True
            )
        count, took, p99, failed = map(float, printed.split("\n")[-2].split())
        if failed:
            raise RuntimeError(f"{failed:.0f} deliveries failed:\n{printed}")
        return Load(int(count), count / took, p99, megabytes(pid))


@contextmanager
def _probot() -> Iterator[tuple[str, int]]:
    def listens() -> bool:
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/ping", timeout=5).ok
        return False

    url = f"http://127.0.0.1:{(port := free_port())}"
    variables = {"PORT": str(port), "SECRET": SECRET, "PRIVATE_KEY": private_key(), "NODE_ENV": "production"}
    program = shutil.copy(HERE / "probot.mjs", HERE.parent / ".cache/probot")
    with subprocess.Popen(["node", program], env=clean_environment() | variables) as process:
        try:
            until(listens)
            yield url, process.pid
        finally:
            process.kill()


def _median_rate(loads: list[Load]) -> float:
    return statistics.median(load.rate for load in loads)


def deliveries() -> Iterator[Row]:
    with _probot() as probot:
        with rig() as ready:
            ready.github.seconds = GITHUB_SECONDS
            ready.claude.reply_seconds, ready.claude.first_event_seconds = CALL_SECONDS, FIRST_EVENT_SECONDS
            sender, ours = Sender(ready), (ready.service.url, ready.service.process.pid)
            idle = [(sender.load(*ours, every=0), sender.load(*probot, every=0)) for _ in range(4)][1:]
            first, rest = sender.load(*ours, every=20), sender.load(*ours, every=20, seconds=9 * SECONDS)
            if ready.service.stored() < (first.deliveries + rest.deliveries) // 20 - 2 * 16:  # in flight at each end
                raise RuntimeError("A command that was acknowledged is not in the database.")
        theirs = sender.load(*probot, every=20, seconds=10 * SECONDS)  # alone, as the debates would take its cores
    quiet, rival = _median_rate([pair[0] for pair in idle]), _median_rate([pair[1] for pair in idle])
    mixed = (first.deliveries + rest.deliveries) / (10 * SECONDS)
    yield Row("Deliveries a second that need no work", f"{quiet:,.0f}", f"Probot, {rival:,.0f}", quiet / rival, 1, True)
    yield Row(
        "The same, 5% of them stored and run",
        f"{mixed:,.0f}",
        f"Probot, {theirs.rate:,.0f}",
        mixed / theirs.rate,
        0.75,
        True,
    )
    p99 = f"{rest.p99_ms:.0f} ms, after {first.p99_ms:.0f} ms while the first runs start"
    yield Row("p99 to acknowledge, in that mix", p99, "GitHub's limit, 10 s", rest.p99_ms, 250, unit=" ms")
    memory = f"{rest.megabytes:.0f} MB"
    yield Row(
        "Memory under that load", memory, f"Probot, {theirs.megabytes:.0f} MB", rest.megabytes / theirs.megabytes, 1.5
    )
    beside = f"After {first.deliveries:,}, {first.megabytes:.0f} MB"
    yield Row(
        f"Memory after {first.deliveries + rest.deliveries:,} deliveries",
        memory,
        beside,
        rest.megabytes / first.megabytes,
        1.1,
    )
