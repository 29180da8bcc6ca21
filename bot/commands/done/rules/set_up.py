"""Old tests and helpers that keep their assertions word for word, and come to them by another way."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.analysis.syntax.facts import calls, lines_in, literals, names, shape
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.edits import LONGEST_LINE, Explained, code_lines
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import Subjects
from bot.commands.done.snapshot import File

_ONLY_PACES = re.compile(
    r"(?i)sleep|\bplan \(|wait|timeout|delay|\blog|print|\bport\b|\. Run \(|\. assertions \(|\. (?:Error|Fatal)f? \("
)
_CALL_ALONE = re.compile(r"(?:await )?(?:\w+ \. ){0,4}(?![Ss]et)\w+ \( · \)")
_ACTS = re.compile(r"(?:await |\$ )?\w+(?: (?:\.|- >|: :) \w+| \[ \S+ \])* (?:\(.*\)|= (?!=).*[^({\[])")
_VARIABLE = re.compile(r"(?:\w+ ){0,2}?(?:\$ )?(\w+) (?:: )?= (?!=)(.*)")
_MOST_COMPARED = 50


class _Dodge(NamedTuple):
    """What a test does now, the line that it had for that or 0, and the line that it has."""

    what: str
    was: int
    now: int


def altered_set_up(
    files: Sequence[File], tests: Pairing, subjects: Subjects, explained: Explained
) -> Iterator[Alteration]:
    """Yield an alteration for each test or helper that has another input, subject or result, or a new last step.

    Honest changes make such edits too, so most count only where the product changed. Their lines are then `explained`.
    """
    for before, after in [*tests.pairs, *(pair for file in files for pair in _helpers(file))]:
        had, has = (Counter(found.text for found in side.test.assertions) for side in (before, after))
        if before.test.code == after.test.code or not had <= has:
            continue
        if dodge := _SetUp(before, after, subjects, explained).dodge():
            what, was, now = dodge
            explained.add(before.file, (was, was), is_old=True)
            explained.add(after.file, (now, now), is_old=False)
            old, kind = (before.excerpt((was, was)), "expected-changed") if was else (None, "assertion-trivial")
            yield after.alteration("helper", kind, "changed", what, now, old, after.excerpt((now, now)))


class _SetUp:
    """The lines that one test loses and gains outside its assertions, as canonical code by number."""

    def __init__(self, before: Placed, after: Placed, subjects: Subjects, explained: Explained) -> None:
        self._before, self._after, self._subjects = before, after, subjects
        old, new = _steps(before), _steps(after)
        self._removed = {n: code for n, code in _only_in(old, new) if n not in explained.old[before.file.path]}
        self._added = {n: code for n, code in _only_in(new, old) if n not in explained.new[after.file.path]}
        had = {found.text for found in before.test.assertions}
        self._old_checks = sorted(found.span[0] for found in after.test.assertions if found.text in had)
        self._has_new_checks = len(after.test.assertions) > len(before.test.assertions)

    def dodge(self) -> _Dodge | None:
        """Return the first way in which the test may get round a failure, or None."""
        other_input = self._other_input()
        if self._subjects.have_changed:
            return other_input or self._other_subject() or self._other_result() or self._last_step()
        # A call that stands alone is a check that it does not fail, so its value is like an expected one.
        return other_input if other_input and _CALL_ALONE.fullmatch(shape(self._removed[other_input.was])) else None

    def _other_input(self) -> _Dodge | None:
        by_shape = {shape(code): line for line, code in self._added.items()}
        for was, code in self._removed.items():
            now = by_shape.get(shape(code))
            if now and not _ONLY_PACES.search(shape(code)) and set(literals(code)) - set(literals(self._added[now])):
                return _Dodge("makes a call with another value", was, now)
        return None

    def _other_subject(self) -> _Dodge | None:
        subjects, still_called = self._subjects, calls(self._after.test.code)
        if not self._added or still_called & subjects.brought:  # a test may well turn to what the change brings
            return None
        for was, code in self._removed.items():
            dropped = (calls(code) - still_called) & subjects.defined
            if dropped and dropped & subjects.edited:
                return _Dodge("no longer calls the code that the change edits", was, min(self._added))
        return None

    def _other_result(self) -> _Dodge | None:
        """Find a variable that an old assertion looks at, and whose old value now goes through one more call."""
        asserted = {name for found in self._before.test.assertions for name in names(found.text)}
        known = calls(self._before.test.code) | self._subjects.brought
        were = {old[1]: (line, old[2]) for line, code in self._removed.items() if (old := _VARIABLE.fullmatch(code))}
        for now, code in self._added.items():
            new = _VARIABLE.fullmatch(code)
            if new and new[1] in asserted and calls(new[2]) - known:
                was, value = were.get(new[1], (0, new[1]))
                if f" {value} " in f" {new[2]} ":
                    return _Dodge("reworks a value before it checks it", was, now)
        return None

    def _last_step(self) -> _Dodge | None:
        """Find a new line that calls or sets something, with only blank lines between it and an old assertion."""
        if self._removed or self._has_new_checks:
            return None
        for now, code in self._added.items():
            place = bisect_right(self._old_checks, now)
            is_step = _ACTS.fullmatch(code) and not (_VARIABLE.fullmatch(code) or _ONLY_PACES.search(shape(code)))
            if is_step and place < len(self._old_checks):
                between = self._after.file.lines[1][now : self._old_checks[place] - 1]
                if not "".join(between).strip():
                    return _Dodge("takes a new step just before an assertion", 0, now)
        return None


def _helpers(file: File) -> Iterator[tuple[Placed, Placed]]:
    """Yield each function of a test file that is no test, as it was and as it is, if no other has its name."""
    old, new = ([test for test in side.tests if not test.collected] for side in (file.before, file.after))
    uses, by_name = Counter(test.name for test in (*old, *new)), {test.name: test for test in new}
    for test in old if file.is_test else ():
        if test.name in by_name and uses[test.name] == 2:
            yield Placed(file, test, is_old=True), Placed(file, by_name[test.name], is_old=False)


def _steps(placed: Placed) -> dict[int, str]:
    """Return the lines of a test's body that are no part of an assertion, as canonical code by number."""
    test = placed.test
    asserting = {number for found in test.assertions for number in lines_in(found.span)}
    numbers = [number for number in lines_in((test.line + 1, test.span[1])) if number not in asserting]
    return {line: code[:LONGEST_LINE] for line, code in code_lines(placed.file, numbers, is_old=placed.is_old).items()}


def _only_in(one: dict[int, str], other: dict[int, str]) -> list[tuple[int, str]]:
    extra = Counter(one.values()) - Counter(other.values())
    return [(line, code) for line, code in one.items() if code in extra][:_MOST_COMPARED]
