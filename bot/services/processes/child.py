"""The process behind `pool`. It makes the calls that arrive on standard input, and is killed if one takes too long."""

import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 1 << 30


def _limit_seconds(seconds: float) -> None:
    """Have the system kill this process after so much processor time, even within native code. Zero lifts the limit."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _limit_memory() -> None:
    """Cap this process's memory, and make it the first to go if the machine runs out."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # it already has a lower limit
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def _serve() -> None:
    while True:
        seconds, function, arguments = pickle.load(sys.stdin.buffer)
        _limit_seconds(seconds)
        try:
            answer = function(*arguments)
        except Exception as error:  # noqa: BLE001
            error.add_note(traceback.format_exc())
            answer = error
        _limit_seconds(0)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    # A signal to the whole group is for the parent, which may still need this process while it winds down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _limit_memory()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the parent is gone
        _serve()
    os._exit(0)
