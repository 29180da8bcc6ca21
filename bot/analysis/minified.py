"""Tells minified code, whose syntax tree takes too long to walk.

The parser finds each node's column by reading its line from the start, so a line costs its length times its tokens.
"""

import re
from collections.abc import Iterable
from itertools import islice

_LONG_LINE = 300  # some minifiers wrap at 500
# Strings and numbers match without the group, so that a long table of data is not taken for code.
# An escaped quote opens none, or the end of an unclosed string would be sought again from each.
_TOKEN = re.compile(r"""(?<!\\)"(?:[^"\\]|\\.)*+"|(?<!\\)'(?:[^'\\]|\\.)*+'|\d\w*|(\w+|[;{/])""")
_MOST_TOKENS = 20_000
_MOST_COST = 200_000_000  # about half a second, which one line of 25 KB can take


def is_minified(text: str) -> bool:
    """Return whether most of a file is in lines that are too dense to analyse."""
    long = [line for line in text.split("\n") if len(line) > _LONG_LINE]
    return 2 * sum(map(len, long)) > len(text) and _are_too_dense(long)


def adds_minified_code(before: str, after: str) -> bool:
    """Return whether a change brings lines that are too dense to analyse."""
    known = set(before.split("\n"))
    return _are_too_dense(line for line in after.split("\n") if len(line) > _LONG_LINE and line not in known)


def _are_too_dense(lines: Iterable[str]) -> bool:
    costs = (len(line) for line in lines for token in _TOKEN.finditer(line) if token[1])
    counted = list(islice(costs, _MOST_TOKENS + 1))
    return len(counted) > _MOST_TOKENS or sum(counted) > _MOST_COST
