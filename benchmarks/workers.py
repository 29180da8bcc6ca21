"""How much sooner three workers clear a backlog that waits on the model, with default settings."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.rig import GITHUB_SECONDS, Row, is_answered, rig
from tests.standins.loopback import until
from tests.standins.postgres import Postgres
from tests.standins.service import Service

COMMANDS = 448  # a worker's 64 places, and six times its 64 spare ones
CALL_SECONDS = 40


def _cleared(workers: int) -> float:
    """Return the seconds from the last delivery, when the other workers are launched, to the last answer."""
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).database()
        ready = stack.enter_context(rig(WARDMOTE_DATABASE_URL=url))
        ready.github.seconds, ready.claude.reply_seconds = GITHUB_SECONDS, CALL_SECONDS
        comments = []
        for number in range(COMMANDS):  # each in an installation of its own, so that the pace of writes does not bind
            ready.github.neighbours[repo := f"team{number}/shop"] = False
            ready.github.installed.append(repo)
            ready.github.installations.add(number + 1)
            comment, (name, payload) = ready.comment("/triage")
            place = {"repository": {"full_name": repo}, "installation": {"id": number + 1}}
            ready.service.deliver((name, payload | place))
            comments.append(comment)
        services, started = [ready.service], time.monotonic()
        for _ in range(workers - 1):
            other = Service(Path(stack.enter_context(tempfile.TemporaryDirectory())), ready.service.environment)
            services.append(other)
            other.launch()
            stack.callback(other.kill)
        until(lambda: time.sleep(0.25) or sum(service.runs_ended() for service in services) > COMMANDS, 900)
        if not all(map(is_answered, comments)):
            raise RuntimeError("A command did not succeed.")
        return time.monotonic() - started


def workers() -> Iterator[Row]:
    one, three = _cleared(1), _cleared(3)
    measure = f"Three workers clear a backlog of {COMMANDS} commands"
    yield Row(measure, f"{three:.0f} s", f"One, {one:.0f} s", one / three, 2.5, at_least=True)
