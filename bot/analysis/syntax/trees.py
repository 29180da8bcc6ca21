"""Parses source files, and keeps the latest trees, as several rules read the same version of a file."""

from threading import Lock

import cachetools
from ast_grep_py import SgNode, SgRoot

_MOST_KEPT_CHARACTERS = 300_000  # a tree takes some 50 bytes for each


@cachetools.cached(cachetools.LRUCache(_MOST_KEPT_CHARACTERS, getsizeof=lambda kept: kept[1] + 1), lock=Lock())
def _parsed(grammar: str, text: str) -> tuple[SgNode, int]:
    return SgRoot(text, grammar).root(), len(text)


def parse(grammar: str, text: str) -> SgNode:
    """Return the root of a text's syntax tree."""
    return _parsed(grammar, text)[0]
