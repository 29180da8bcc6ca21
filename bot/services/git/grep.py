"""Searches a commit's files for a regular expression. Git runs it, so that a costly one can be stopped."""

import codecs
import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bot.services.git import objects
from bot.services.git.sources import ObjectSource

MOST_PATHS = 1_000
"""How many paths git is given to search, or to skip. It compares every file with each."""

_BOM = os.fsdecode(codecs.BOM_UTF8)
_GREP = ("grep", "--perl-regexp", "-z", "--text", "--no-color", "--no-column", "--no-recurse-submodules")


class Query(NamedTuple):
    """A Perl-compatible regular expression, which is matched against one line at a time."""

    pattern: str
    ignores_case: bool

    @property
    def arguments(self) -> tuple[str, ...]:
        case = ("--ignore-case",) if self.ignores_case else ()
        # With these two additions, `^` matches after a byte order mark too, and `$` before a carriage return.
        pattern = f"^(?:{_BOM})?{self.pattern[1:]}" if self.pattern.startswith("^") else self.pattern
        # Without the parentheses, git first tries the pattern on the whole file, where it can see other lines.
        return (*case, "(", "-e", f"(*ANYCRLF){pattern}", ")")


async def matching_files(
    source: ObjectSource, commit: str, query: Query, *, only: Collection[str] = (), skipped: Collection[str] = ()
) -> list[str]:
    """Return the paths of the files that have a matching line. With no paths in `only`, all are searched."""
    wanted = [*map(_pathspec, only), *(_pathspec(path, "exclude") for path in skipped)]
    async with source.open(commit, with_small_files=True) as git, source.shared.searching:
        output = await git.run(*_GREP, "--files-with-matches", *query.arguments, commit, "--", *wanted, accept=(1,))
    return [objects.shown(record.partition(b":")[2]) for record in output.split(b"\0")[:-1]]


async def matching_lines(source: ObjectSource, commit: str, query: Query, paths: Sequence[str]) -> dict[str, list[int]]:
    """Return the numbers of the matching lines in each of these text files."""
    async with source.open(commit, with_small_files=True) as git, source.shared.searching:
        wanted = map(_pathspec, paths)
        output = await git.run(*_GREP, "--line-number", *query.arguments, commit, "--", *wanted, accept=(1,))
    # Each match is `COMMIT:PATH\0NUMBER\0LINE\n`.
    name, *fields = output.split(b"\0")
    found: dict[str, list[int]] = {}
    for number, rest in zip(fields[::2], fields[1::2], strict=True):
        found.setdefault(objects.shown(name.partition(b":")[2]), []).append(int(number))
        name = rest.partition(b"\n")[2]
    return found


def _pathspec(path: str, magic: str = "top") -> str:
    """Return what selects a file. One whose name has lost bytes that are not UTF-8 needs wildcards in their place."""
    if "\ufffd" in path:
        return f":({magic})" + re.sub(r"[^\w/.-]", "*", path, flags=re.ASCII)
    return f":({magic},literal){path}"
