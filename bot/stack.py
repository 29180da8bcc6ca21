"""Room on Python's stack for a parser that recurses as deeply as its text says."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_SLOTS = 16_400  # just over 128 KB, for which CPython takes a block of 256 KB


def with_stack_room(function: F) -> F:
    """Give a function so large a frame that it starts a new block of the stack, with room for all that it calls.

    CPython keeps frames in blocks of 16 KB, and frees a block as soon as it is empty. A text can nest just so deep that
    every call in the parser's inner loop maps and unmaps a block, which makes it ten times slower.
    """
    function.__code__ = function.__code__.replace(co_stacksize=_SLOTS)
    return function
