"""Which lines decide a question, and which a scout passed on."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_ROW = re.compile(r"(\d+): ")


class Line(NamedTuple):
    """One line of a file."""

    path: str
    number: int

    def __str__(self) -> str:
        return f"{self.path}:{self.number}"


def deciding(label: Mapping[str, Sequence[str]], files: Mapping[str, str]) -> list[Line]:
    """Return the lines that a case names, by path and by words that only one line of that file has."""
    found = []
    for path, phrases in label.items():
        for words in phrases:
            [number] = (number for number, line in enumerate(files[path].split("\n"), 1) if words in line)
            found.append(Line(path, number))
    return found


def passed_on(excerpts: str) -> set[Line]:
    """Return the lines in a scout's excerpts. Code copied those, so what the scout only claims is not among them."""
    found, path = set(), ""
    for row in excerpts.split("\n"):
        if row.startswith("=== "):
            path = row.removeprefix("=== ")
        elif numbered := _ROW.match(row):
            found.add(Line(path, int(numbered[1])))
    return found
