"""Calls pure functions in child processes, under a limit on time and memory.

A thread would not do. Native code holds the interpreter for as long as it runs, and cannot be interrupted.
"""

import asyncio
import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, TypeVar

from bot.services.processes import start_module

T = TypeVar("T")

_THREADS = ThreadPoolExecutor(4, "child")
_LARGE_BYTES = 4_000_000
_IDLE: list[Popen[bytes]] = []
"""The child that is kept for the next call, as starting one takes half a second."""


class OverLimit(Exception):
    """A call took too much time or memory, or crashed its process."""


async def call(seconds: float, function: Callable[..., T], *arguments: object) -> T:
    """Return what a function of a module returns, or raise OverLimit after this much processor time.

    The function, its arguments and its result are pickled. If the call is cancelled, its child is killed.
    """
    busy: list[Popen[bytes]] = []
    try:
        answer = await asyncio.get_running_loop().run_in_executor(_THREADS, _ask, (seconds, function, arguments), busy)
    except asyncio.CancelledError:
        for child in busy:
            child.kill()
        raise
    if isinstance(answer, MemoryError):
        raise OverLimit
    if isinstance(answer, Exception):
        raise answer
    result: T = answer
    return result


def _ask(question: object, busy: list[Popen[bytes]]) -> Any:
    """Return a child's answer, and keep that child in `busy` while it works."""
    busy.append(child := _take_child())
    data = pickle.dumps(question)
    assert child.stdin
    assert child.stdout
    try:
        child.stdin.write(data)
        child.stdin.flush()
        answer = pickle.load(child.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        child.communicate()
        if child.returncode < 0:  # by a signal
            raise OverLimit from None
        raise RuntimeError(f"A child process ended with status {child.returncode}.") from None
    busy.clear()
    if _IDLE or len(data) > _LARGE_BYTES:
        child.communicate()  # which ends it, and so frees its memory
    else:
        _IDLE.append(child)
    return answer


def _take_child() -> Popen[bytes]:
    with suppress(IndexError):
        if (idle := _IDLE.pop()).poll() is None:
            return idle
    # A parser's last words would break up the log, which is JSON.
    return start_module(f"{__package__}.child", stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
