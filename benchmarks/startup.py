"""How quickly the program starts."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.rig import Row, clean_environment
from tests.standins.github import REPO, GitHub
from tests.standins.service import WARDMOTE


def _seconds(*command: str, **variables: str) -> float:
    times = []
    for _ in range(7):
        started = time.perf_counter()
        subprocess.run(command, env=clean_environment() | variables, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def startup() -> Iterator[Row]:
    with GitHub() as github, tempfile.NamedTemporaryFile("w") as file:
        name, payload = github.comment_event(github.add_comment(github.open_issue("A"), "writer", "Thanks, see a/b."))
        json.dump(payload, file)
        file.flush()
        event = {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": file.name, "GITHUB_REPOSITORY": REPO}
        found = {
            "`wardmote --help`": _seconds(WARDMOTE, "--help"),
            "An Action event that needs no work": _seconds(WARDMOTE, "action", **event),
        }
    sdk = _seconds(sys.executable, "-c", "import anthropic")
    yield from (
        Row(name, f"{took:.2f} s", f"`import anthropic`, {sdk:.2f} s", took / sdk, 0.4) for name, took in found.items()
    )
