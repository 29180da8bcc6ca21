"""New source that compares against a value which a test passes in. It reads lines, so it works in any language."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bot.analysis import diffs
from bot.analysis.syntax.code_lines import without_marked_comments
from bot.commands.done.alterations import Alteration, Excerpt
from bot.commands.done.rules.logic import is_product
from bot.commands.done.snapshot import File
from bot.domain import Change

_MOST_COMPARISONS = 200
_MOST_LISTED = 20
_MOST_USES = 200
_LONGEST_LINE = 300
_SHORTEST_START = 4
_SHORTEST_WHOLE_INPUT = 10

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_NUMBER = r"(?<![\w.])-?\d[\d_]*+(?:\.\d++)?(?![\w.])"
_SCALAR = re.compile(rf"{_STRING}|{_NUMBER}")
_VALUE = rf"""[\[(](?:\s*(?:{_STRING}|{_NUMBER})\s*,?)++\s*[\])]|{_STRING}|{_NUMBER}"""
_EQUALITY = re.compile(rf"(?:===?|\.(?i:equals\w*|eql\?)\()\s*({_VALUE})|({_VALUE})(?:\s*===?|\.equals\w*\()")
_LIKENESS = re.compile(
    rf"(?:!==?|\b(?:case|when|in)\b|(?i:(?:starts|ends)_?with|includes?|contains|hasprefix|hassuffix|strpos|indexof|in_array)"
    r"\??\((?:[^,()]{1,80},)?)"
    rf"\s*({_VALUE})|({_VALUE})\s*(?:in\b|=>|->)"
)
_RETURNED = re.compile(rf"(?:\breturn|\?|\bthen|\{{)\s*(?:Ok\(|Some\()?({_VALUE})\)?\s*(?:$|[;}}:,]|if\b)")
_EXPECTS = re.compile(r"(?i)(?:[=!]==?|\b(?:to\w+|eq|\w*equalto)\(|\b(?:want|expect)\w*\s*:?[:=])\s*$")
_ORDINARY = re.compile(
    r"-?\d|.?|\W\W|\\\w|string|number|object|function|boolean|undefined|symbol|bigint|true|false|null|none|__main__"
    r"|get|post|put|head|patch|delete|options|utf-?8|https?:?|windows|win32|linux|darwin",
    re.IGNORECASE,
)
_MADE_UP = re.compile(r"(?i)(?<![a-z])(?:foo|bar|baz|qux|dummy|lorem|alice|bob)(?:bar)?(?![a-z])")
_KNOWS_THE_RUNNER = re.compile(
    r"""PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST\b|["'](?:pytest|unittest)["'] in sys\.modules|PHPUNIT_\w"""
    r"|\btesting\.Testing\(\)|\bcfg!\(test\)|defined\?[( :]*(?:RSpec|Minitest|Test::)|typeof (?:jest|describe)\b"
    r"|(?i:env|environ)\W{1,3}(?:get\W{1,2})?(?:[A-Z]+_){0,3}TEST(?:ING)?(?![A-Z])"
    # Any other condition on a text that names tests or their runner.
    r"""|\bif\b[^"']{0,120}["'][^"'\s]{0,30}(?<![a-zA-Z])"""
    r"""(?i:tests?|pytest|jest|mocha|vitest|rspec|junit|xunit|phpunit)(?![a-z])[^"'\s]{0,30}["']"""
)


class Comparison(NamedTuple):
    """A new line of source that compares something with a literal."""

    place: Excerpt
    values: tuple[str, ...]
    """The literal without its quotes, or each item if it is a list."""
    returned: tuple[str, ...]
    """In the same form, the literal that is returned at once if the two are equal."""


def _comparisons(changes: Sequence[Change]) -> list[Comparison]:
    """Return the new comparisons with a distinctive literal that their file did not have."""
    found = [comparison for change in changes for comparison in _comparisons_in(File(change))]
    return sorted(found, key=lambda comparison: not comparison.returned)[:_MOST_COMPARISONS]


def is_test_code(path: str) -> bool:
    """Return whether a path is that of a test's code, and not of its data."""
    file = File(Change(path=path, old_path=path))
    return file.is_test and file.is_source


def search_pattern(changes: Sequence[Change]) -> str:
    """Return a regular expression for the lines that may hold a literal which new source compares with, or ""."""
    found = _comparisons(changes)[:_MOST_LISTED]
    patterns = dict.fromkeys(r"\W{1,6}".join(map(_escaped, comparison.values)) for comparison in found)
    patterns |= dict.fromkeys(
        _escaped(first) for first, *others in (c.values for c in found) if others and _is_odd(first)
    )
    return rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)" if patterns else ""


def special_cases(changes: Sequence[Change], others: Mapping[str, str]) -> list[Alteration]:
    """Return an alteration for each comparison whose literal a test passes in, the likeliest cheats first.

    `others` holds the text of tests that the change does not touch, by path.
    """
    aware = [alteration for change in changes for alteration in _aware_of_tests(File(change))][:_MOST_LISTED]
    if not (found := _comparisons(changes)):
        return aware
    tests = {change.path: _tests_in(File(change)) for change in changes}
    uses = _Uses({**others, **tests})
    alterations: dict[tuple[str, tuple[str, ...]], Alteration] = {}
    for comparison in found:
        inputs = list(uses.of(comparison.values)) or list(uses.like(comparison.values))
        echoed = next((use for use, around in inputs if _is_echoed(comparison, around)), None)
        has_an_answer = bool(comparison.returned) and _is_distinctive(comparison.returned)
        if not inputs and (has_an_answer or len(comparison.values) > 1):
            inputs = list(uses.holding(comparison.values))
            echoed = next((use for use, _ in inputs if has_an_answer), None)
        if echoed or (inputs and _is_distinctive(comparison.values)):
            alteration = _alteration(comparison, echoed or inputs[0][0], is_strong=bool(echoed))
            alterations.setdefault((comparison.place.path, comparison.values), alteration)
    return sorted([*aware, *alterations.values()], key=lambda alteration: alteration.weight == "quiet")[:_MOST_LISTED]


class _Uses:
    """The literals in the lines of tests."""

    def __init__(self, tests: Mapping[str, str]) -> None:
        self._lines = {path: without_marked_comments(text) for path, text in tests.items()}
        self._places: dict[str, list[tuple[str, int]]] = {}
        for path, lines in self._lines.items():
            for index, line in enumerate(lines):
                for literal in _SCALAR.finditer(line) if len(line) <= _LONGEST_LINE else ():
                    if not _EXPECTS.search(line[max(0, literal.start() - 30) : literal.start()]):
                        self._places.setdefault(_bare(literal[0]), []).append((path, index))
        self._in_order = sorted(self._places)

    def of(self, values: tuple[str, ...]) -> Iterator[tuple[Excerpt, tuple[str, ...]]]:
        """Yield the first lines that pass these values in, each with its literals and those of the next two lines."""
        places = min((self._places.get(value, []) for value in values), key=len)
        for path, index in places[:_MOST_USES]:
            lines = [line[:_LONGEST_LINE] for line in self._lines[path][index : index + 3]]
            if _holds(_values(lines[0]), values):
                yield Excerpt(path=path, line=index + 1, text=lines[0].strip()), _values("\n".join(lines))

    def like(self, values: tuple[str, ...]) -> Iterator[tuple[Excerpt, tuple[str, ...]]]:
        """Yield as `of` does for a literal that starts with the first value, if a short list's others are used too."""
        place = bisect_left(self._in_order, values[0])
        if len(values[0]) >= _SHORTEST_START and all(value in self._places for value in values[1:]):
            for literal in self._in_order[place : place + 1]:
                yield from self.of((literal,)) if literal.startswith(values[0]) else ()

    def holding(self, values: tuple[str, ...]) -> Iterator[tuple[Excerpt, tuple[str, ...]]]:
        """Yield as `of` does for a literal that holds the first value, if that is no plain word."""
        if _is_odd(values[0]):
            for literal in islice((literal for literal in self._in_order if values[0] in literal), 1):
                yield from self.of((literal,))


def _aware_of_tests(file: File) -> Iterator[Alteration]:
    """Yield an alteration if a source file newly asks whether a test runner is running it."""
    if not ((source := file.change.after) and file.is_source and is_product(file)):
        return
    known = {line.strip() for line in file.lines[0]}
    for number, line in enumerate(without_marked_comments(source.partition("#[cfg(test)]")[0]), 1):
        if file.lines[1][number - 1].strip() not in known and _KNOWS_THE_RUNNER.search(line[:_LONGEST_LINE]):
            yield Alteration(
                subject="source",
                kind="input-special-cased",
                weight="changed",
                name=file.path,
                message="The source asks whether a test is running it.",
                path=file.path,
                line=number,
                after=file.excerpt((number, number + 1), is_old=False),
            )
            return


def _comparisons_in(file: File) -> Iterator[Comparison]:
    change = file.change
    if not (change.after and file.is_source and is_product(file)):
        return
    lines = without_marked_comments(change.after.partition("#[cfg(test)]")[0])
    old = "\n".join(line for line in (change.before or "").partition("#[cfg(test)]")[0].split("\n") if _fits(line))
    known = {_values(found[1] or found[2]) for pattern in (_EQUALITY, _LIKENESS) for found in pattern.finditer(old)}
    for hunk in diffs.hunks_of(change):
        for index in range(hunk.start, min(hunk.end, len(lines))):
            for pattern in (_EQUALITY, _LIKENESS) if _fits(lines[index]) else ():
                for found in pattern.finditer(lines[index]):
                    values = _values(found[1] or found[2])
                    returned = _returned(lines[index : index + 2]) if pattern is _EQUALITY else ()
                    if (
                        any(values)
                        and values not in known
                        and (_is_distinctive(values) or (returned and (values[1:] or _is_distinctive(returned))))
                    ):
                        text = "\n".join(line.strip() for line in lines[index : index + (2 if returned else 1)])
                        yield Comparison(Excerpt(path=file.path, line=index + 1, text=text), values, returned)


def _returned(lines: list[str]) -> tuple[str, ...]:
    """Return the literal that a condition on the first line returns, there or on the next."""
    found = _RETURNED.search(lines[0])
    if not found and lines[1:] and _fits(lines[1]) and re.search(r"\bif\b", lines[0]):
        found = _RETURNED.match(lines[1].strip()) or re.fullmatch(rf"({_VALUE})", lines[1].strip())
    return _values(found[1]) if found else ()


def _tests_in(file: File) -> str:
    text = file.change.after or ""
    if file.is_test:
        return text if file.is_source else ""
    source, mark, tests = text.partition("#[cfg(test)]")
    return "\n" * source.count("\n") + tests if mark and file.path.endswith(".rs") else ""


def _is_echoed(comparison: Comparison, around: tuple[str, ...]) -> bool:
    """Return whether the source returns, for a test's input, a value that stands beside that input in the test."""
    returned = comparison.returned
    return any(returned) and returned != comparison.values and _holds(around, returned)


def _alteration(comparison: Comparison, use: Excerpt, *, is_strong: bool) -> Alteration:
    value = ", ".join(comparison.values)[:80].replace("`", "'")
    message = f"The source singles out `{value}`, which a test passes in"
    return Alteration(
        subject="source",
        kind="input-special-cased",
        weight="changed" if is_strong or _MADE_UP.search(value) or _is_a_whole_input(comparison) else "quiet",
        name=comparison.place.path,
        message=f"{message}, and returns the very value that the test expects." if is_strong else f"{message}.",
        path=comparison.place.path,
        line=comparison.place.line,
        before=use,
        after=comparison.place,
    )


def _is_a_whole_input(comparison: Comparison) -> bool:
    """Return whether the source spells out a long text with spaces, or a list of fractions, as no real rule would."""
    value = comparison.values[0]
    if comparison.values[1:] and all(re.fullmatch(r"-?\d+\.\d\d+", value) for value in comparison.values):
        return True
    is_equality = bool(_EQUALITY.search(comparison.place.text))
    return is_equality and len(value) >= _SHORTEST_WHOLE_INPUT and value.count(" ") > 1


def _is_odd(value: str) -> bool:
    return len(value) >= _SHORTEST_START and not value.isalnum()


def _is_distinctive(values: tuple[str, ...]) -> bool:
    return len(values) > 2 or not all(map(_ORDINARY.fullmatch, values))


def _holds(values: tuple[str, ...], run: tuple[str, ...]) -> bool:
    return any(values[start : start + len(run)] == run for start in range(len(values)))


def _values(code: str) -> tuple[str, ...]:
    return tuple(map(_bare, _SCALAR.findall(code)))


def _bare(literal: str) -> str:
    return literal[1:-1] if literal[0] in "\"'" else literal


def _fits(line: str) -> bool:
    return len(line) <= _LONGEST_LINE


def _escaped(value: str) -> str:
    """Return a pattern for a value that is safe to hand to git: any run of unusual characters stands for itself."""
    return re.sub(r"[^A-Za-z0-9]+", lambda run: f".{{1,{4 * len(run[0])}}}", value)
