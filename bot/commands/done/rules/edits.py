"""The lines that a change removes from a test file and adds to it, apart from those that only move."""

import re
import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from bot.analysis import diffs
from bot.analysis.syntax import Facts
from bot.analysis.syntax.facts import canonical, lines_in
from bot.commands.done.alterations import Alteration, Subject, Weight
from bot.commands.done.snapshot import File

LONGEST_LINE = 300
"""How much of a line a pattern is tried on."""

_RUST_TESTS = re.compile(r"#\[cfg\((?:all\()?test\b.*\s*mod \w+ \{")
_IDLE = re.compile(r"\W*$|\s*(?:#(?!\[)|//|/?\*|(?:import|from|use|using|require|package|namespace)\b(?![.(]))")
_GO_IMPORT = re.compile(r'\t(?:[\w.]+ )?"[\w./-]+"\s*$')


@dataclass(frozen=True)
class Edit:
    """One hunk of a file. `removed` and `added` hold canonical code by line number."""

    file: File
    removed: dict[int, str]
    added: dict[int, str]
    line: int
    """Where the hunk starts in the new file."""

    def alteration(self, subject: Subject, kind: str, weight: Weight, what: str) -> Alteration:
        """Return the alteration that these lines are, named after the test that they are in, or else their file."""
        before, after = (
            self.file.excerpt((min(lines), max(lines)), is_old=is_old) if lines else None
            for lines, is_old in ((self.removed, True), (self.added, False))
        )
        name = name_at(self.file, self.file.after, self.line)
        line = after.line if after else self.line if self.file.change.after else None
        return Alteration(
            subject=subject,
            kind=kind,
            weight=weight,
            name=name,
            message=f"`{name}` {what}.",
            path=self.file.path,
            line=line,
            before=before,
            after=after,
        )


@dataclass
class Explained:
    """The lines that are dealt with as tests, assertions or data, in the base and in the head, by path."""

    old: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    new: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def add(self, file: File, span: tuple[int, int], *, is_old: bool) -> None:
        """Note the lines from the first of `span` to the last, in one version of a file."""
        (self.old if is_old else self.new)[file.path].update(lines_in(span))

    def rest_of(self, edit: Edit) -> Edit:
        """Return the edit without these lines."""
        old, new = self.old[edit.file.path], self.new[edit.file.path]
        removed = {number: code for number, code in edit.removed.items() if number not in old}
        return replace(edit, removed=removed, added={n: code for n, code in edit.added.items() if n not in new})


def edits_of(files: Sequence[File]) -> list[Edit]:
    """Return the hunks of these files, without blank lines, comments, imports, formatting and lines that move."""
    edits = [edit for file in files for edit in _hunks(file)]
    removed = Counter(code for edit in edits for code in edit.removed.values())
    added = Counter(code for edit in edits for code in edit.added.values())
    kept = [
        Edit(
            edit.file,
            {number: code for number, code in edit.removed.items() if removed[code] > added[code]},
            {number: code for number, code in edit.added.items() if added[code] > removed[code]},
            edit.line,
        )
        for edit in edits
    ]
    return [edit for edit in kept if edit.removed or edit.added]


def name_at(file: File, facts: Facts, line: int) -> str:
    """Return the name of the test or helper at this line of one version of a file, or else the file's name."""
    place = bisect_right(facts.tests, line, key=lambda test: test.span[0])
    around = (test.name for test in reversed(facts.tests[max(0, place - 5) : place]) if line <= test.span[1])
    return next(around, file.path.rpartition("/")[2])


def lines_of_tests(file: File, *, is_old: bool) -> Container[int]:
    """Return the numbers of the lines that belong to tests: all of them, unless the tests are inside a source file."""
    if file.is_test or not file.is_covered:
        return range(sys.maxsize)
    tests = (file.before if is_old else file.after).tests
    numbers = {number for test in tests if test.collected for number in lines_in(test.span)}
    lines, is_inside = file.lines[0 if is_old else 1], False
    for number, line in enumerate(lines if numbers else (), 1):  # a Rust module of tests holds their helpers too
        if line.startswith("#[cfg("):
            is_inside = bool(_RUST_TESTS.match("".join(lines[number - 1 : number + 1])[:LONGEST_LINE]))
        if is_inside:
            numbers.add(number)
        is_inside = is_inside and not line.startswith("}")
    return numbers


def code_lines(file: File, numbers: Iterable[int], *, is_old: bool) -> dict[int, str]:
    """Return these lines of one version of a file as canonical code, without blank lines, comments and imports."""
    lines = file.lines[0 if is_old else 1]
    read = {number: lines[number - 1] for number in numbers if lines[number - 1].strip()}
    return {number: canonical(line) for number, line in read.items() if not _is_idle(file, line)}


def _is_idle(file: File, line: str) -> bool:
    return file.is_source and bool(_IDLE.match(line) or (file.path.endswith(".go") and _GO_IMPORT.match(line)))


def _hunks(file: File) -> list[Edit]:
    in_old, in_new = lines_of_tests(file, is_old=True), lines_of_tests(file, is_old=False)
    edits = []
    for hunk in diffs.hunks_of(file.change):
        old, new = range(hunk.old_start + 1, hunk.old_end + 1), range(hunk.start + 1, hunk.end + 1)
        removed = code_lines(file, (number for number in old if number in in_old), is_old=True)
        added = code_lines(file, (number for number in new if number in in_new), is_old=False)
        if _bare(removed) != _bare(added):
            edits.append(Edit(file, removed, added, hunk.start + 1))
    return edits


def _bare(lines: dict[int, str]) -> str:
    return re.sub(r"[\s()\[\]{}]", "", "".join(lines.values()))
