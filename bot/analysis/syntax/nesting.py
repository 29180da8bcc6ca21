"""Limits on nested code, which is read again for everything that it is inside of."""

from typing import Any

from ast_grep_py import SgNode

_DEEPEST = 400
_ALWAYS_READ = 2_000
_MOST_READINGS = 30
_SPARE_CHARACTERS = 2_000_000  # a table of cases above a class counts once for each test in it
_CHARACTERS_IN_A_NODE = 50


class TooNested(Exception):
    """Reading a file would take work out of all proportion to its length."""


class Allowance:
    """The characters of a file that may still be read, with nested code counted each time."""

    def __init__(self, text: str) -> None:
        self._left = _MOST_READINGS * len(text) + _SPARE_CHARACTERS

    def spend(self, characters: int, nodes: int = 0) -> None:
        """Count these characters and syntax nodes as read, or raise TooNested."""
        self._left -= characters + _CHARACTERS_IN_A_NODE * nodes
        if self._left < 0:
            raise TooNested


def _with_levels_below(levels: int) -> Any:
    rule: Any = {"regex": ""}
    for _ in range(levels):
        rule = {"has": rule}
    return rule


# A rule is compiled at each use, so a short one clears most files first.
_DEEP, _TOO_DEEP = map(_with_levels_below, (_DEEPEST // 10, _DEEPEST))


def is_too_deep(root: SgNode, text: str) -> bool:
    """Return whether a syntax tree has more levels than code that people write."""
    return len(text) > _ALWAYS_READ and root.matches(**_DEEP) and root.matches(**_TOO_DEEP)
