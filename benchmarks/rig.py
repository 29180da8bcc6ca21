"""What the benchmarks share: the real service between stand-ins, and a row of the table."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from bot.text.markers import RunMarker
from tests.standins.github import GitHub
from tests.standins.loopback import until
from tests.standins.messages import KEY, Messages
from tests.standins.service import AMBIENT, Service
from tests.standins.usual import usual

GITHUB_SECONDS = 0.03
CALL_SECONDS = 3.0
FIRST_EVENT_SECONDS = 0.3
UNPACED = {"WARDMOTE_WRITE_SECONDS": "0"}
DEBATE = "/debate Should queue {} live in PostgreSQL or in Redis? --no-code"


@dataclass(frozen=True)
class Row:
    measure: str
    found: str
    beside: str
    value: float
    """A ratio, unless `unit` says otherwise."""
    target: float
    at_least: bool = False
    unit: str = "x"

    def __str__(self) -> str:
        is_met = self.value >= self.target if self.at_least else self.value <= self.target
        value = f"{self.value:.{2 if self.unit in ('x', ' s') else 0}f}{self.unit}"
        target = f"{'≥' if self.at_least else '≤'} {self.target:g}{self.unit}"
        return (
            f"| {self.measure} | {self.found} | {self.beside} | {value} | {target}{'' if is_met else ': **missed**'} |"
        )


@dataclass
class Rig:
    github: GitHub
    claude: Messages
    service: Service

    def comment(self, body: str, on: Any = None) -> tuple[Any, tuple[str, Any]]:
        """On a new issue, unless one is given. Gives the comment, and its event."""
        comment = self.github.add_comment(on or self.github.open_issue("A decision"), "writer", body)
        return comment, self.github.comment_event(comment)

    def finish(self, event: tuple[str, Any]) -> None:
        ended = self.service.runs_ended()
        self.service.deliver(event)
        until(lambda: self.service.runs_ended() > ended, 300)


def is_answered(comment: Any) -> bool:
    return any((marker := RunMarker.read(reply.body)) and marker.status == "done" for reply in comment.issue.comments)


def megabytes(pid: int) -> float:
    """Return the resident memory of a process and of all that it has started."""
    parent, total = psutil.Process(pid), 0
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.Error):
            # Until it has become another program, a child is still its parent, and has no memory of its own.
            if process is parent or process.cmdline() != parent.cmdline():
                total += process.memory_info().rss
    return total / 1e6


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}


@contextmanager
def rig(**settings: str) -> Iterator[Rig]:
    """With default settings, and after one debate, so that the token is minted and the code is loaded.

    The stand-ins start with no latency.
    """
    with GitHub() as github, Messages() as claude, tempfile.TemporaryDirectory() as folder:
        claude.usual, claude.keeps_alive, github.keeps_alive = usual, True, True
        urls = {"GITHUB_API_URL": github.api, "ANTHROPIC_BASE_URL": claude.origin, "ANTHROPIC_API_KEY": KEY}
        service = Service(Path(folder), clean_environment() | urls | settings)
        try:
            ready = Rig(github, claude, service.start())
            ready.finish(ready.comment(DEBATE.format("zero"))[1])
            time.sleep(0 if settings == UNPACED else 5)  # until a burst of writes is allowed again
            yield ready
        finally:
            service.kill()
