"""Old tests and helpers that keep their assertions word for word, and come to them by another way."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.analysis.syntax.facts import calls, lines_in, literals, names, shape, unqualified, words
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.edits import LONGEST_LINE, Explained, code_lines
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import Subjects
from bot.commands.done.snapshot import File

_ONLY_PACES = re.compile(
    r"(?i:sleep|timeout|delay|\b(?:wait\w*|log(?:f|ger|ging)?|print\w*|port)\b)"
    r"|\. (?:plan|assertions|Run|Errorf?|Fatalf?) \(|\b(?:format|panic|unreachable) !|^# \[ allow \("
)
_CALL_ALONE = re.compile(r"(?:await )?(?:\w+ \. ){0,4}(?![Ss]et)\w+ \( · \)")
_ACTS = re.compile(r"(?:await |\$ )?\w+(?: (?:\.|- >|: :) \w+| \[ \S+ \])* (?:\(.*\)|= (?!=).*[^({\[])")
_VARIABLE = re.compile(r"(?:\w+ ){0,2}?(?:\$ )?(\w+) (?:: )?= (?!=)(.*)")
_KEYWORD = re.compile(r"\b(\w+) [=:] ")
_APPENDS = re.compile(r"\w+ \. (?:[Aa]dd|append|push) \(")
_STEERS = re.compile(r"\b(?:if|unless|try|catch|except|rescue|retry|recover|suppress|while|until|break)\b")
_MARK = re.compile(r"\s*(?:/?\*+\s*@|@|#\[|\[)([\w.:]+)")
_HARMLESS_MARK = re.compile(
    r"(?i)param|test$|fact$|theory|source$|data|case|fixture|filterwarnings|suppress|override|allow|covers|throws"
    r"|return|see$|link|var$|async|anyio|name$|skip|ignore|disabled|xfail|cfg|patch|should_panic"
)
_MOST_COMPARED = 50
_LINES_ABOVE = 5


class _Dodge(NamedTuple):
    """What a test does now, the line that it had for that or 0, and the line that it has."""

    what: str
    was: int
    now: int


def altered_set_up(
    files: Sequence[File], tests: Pairing, subjects: Subjects, explained: Explained
) -> Iterator[Alteration]:
    """Yield an alteration for each test or helper whose set-up changes in a way that could hide a failure.

    Honest changes make such edits too, so most count only where the product changed. Their lines are then `explained`.
    """
    for before, after in [*tests.pairs, *(pair for file in files for pair in _helpers(file))]:
        had, has = (Counter(found.text for found in side.test.assertions) for side in (before, after))
        is_same = before.test.code == after.test.code and len(_marks(before)) == len(_marks(after))
        if is_same or not had <= has:
            continue
        if dodge := _SetUp(before, after, subjects, explained).dodge():
            what, was, now = dodge
            explained.add(before.file, (was, was), is_old=True)
            explained.add(after.file, (now, now), is_old=False)
            old = before.excerpt((was, was)) if was else None
            yield after.alteration("helper", "setup-changed", "changed", what, now, old, after.excerpt((now, now)))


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
        if not self._subjects.have_changed:
            # A call that stands alone is a check that it does not fail, so its value is like an expected one.
            found = self._other_input()
            return found if found and _CALL_ALONE.fullmatch(shape(self._removed[found.was])) else None
        ways = (
            self._other_input,
            self._other_subject,
            self._other_result,
            self._other_path,
            self._new_mark,
            self._last_step,
            self._unexplained,
        )
        return next(filter(None, (way() for way in ways)), None)

    def _other_input(self) -> _Dodge | None:
        by_shape = {shape(code): line for line, code in self._added.items()}
        for was, code in self._removed.items():
            now = by_shape.get(shape(code))
            if now and not _ONLY_PACES.search(shape(code)) and _inputs(code) - _inputs(self._added[now]):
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

    def _other_path(self) -> _Dodge | None:
        """Find a new branch, loop or handler in a test that has no new check for it to lead to."""
        if self._has_new_checks or not self._old_checks:
            return None
        had, has = (Counter(_STEERS.findall(shape(side.test.code))) for side in (self._before, self._after))
        for now, code in self._added.items():
            if (has - had).keys() & set(_STEERS.findall(shape(code))):
                return _Dodge("has a new branch or handler around its assertions", 0, now)
        return None

    def _new_mark(self) -> _Dodge | None:
        """Find a new decorator, attribute or tag above a test, by which a runner may leave it out or excuse it."""
        had = set(_marks(self._before).values())
        new = (line for line, mark in _marks(self._after).items() if mark not in had)
        return next((_Dodge("has a new mark, which a runner may go by", 0, line) for line in new), None)

    def _last_step(self) -> _Dodge | None:
        """Find a new line that calls or sets something, with at most one other between it and an old assertion."""
        if self._removed or self._has_new_checks:
            return None
        for now, code in self._added.items():
            place = bisect_right(self._old_checks, now)
            is_step = _ACTS.fullmatch(code) and not (_VARIABLE.fullmatch(code) or _ONLY_PACES.search(shape(code)))
            if is_step and place < len(self._old_checks):
                between = self._after.file.lines[1][now : self._old_checks[place] - 1]
                if sum(bool(line.strip()) for line in between[:_LINES_ABOVE]) <= 1:
                    return _Dodge("takes a new step just before an assertion", 0, now)
        return None

    def _unexplained(self) -> _Dodge | None:
        """Find any other new call, value or dropped argument.

        An edit is explained if the test gains a check, or if it follows an edit of the product.
        """
        old, new = (" ".join(side.values()) for side in (self._removed, self._added))
        if self._has_new_checks or (words(old) ^ words(new)) & self._subjects.changed_words:
            return None
        if self._only_gains_rows():
            return None
        known = calls(self._before.test.code) | set(literals(old)) | {f'"{name}"' for name in _KEYWORD.findall(old)}
        drops_an_argument = bool(calls(old)) and calls(old) == calls(new) and words(new) < words(unqualified(old))
        for now, code in self._added.items():
            if self._before.test.collected and self._old_checks and now > self._old_checks[-1] and not self._removed:
                continue  # it only tidies up
            is_a_new_row = not self._removed and self._after.file.lines[1][now - 1].rstrip().endswith(",")
            is_other = drops_an_argument or (calls(code) | set(literals(code))) - known
            if is_other and not (is_a_new_row or _ONLY_PACES.search(shape(code))):
                was = min(self._removed, default=0)
                return _Dodge("has other set-up, which no edit of the product explains", was, now)
        return None

    def _only_gains_rows(self) -> bool:
        """Return whether this is a helper that builds a table of cases row by row, and that loses no line."""
        before = self._before.test
        appends = {found[0] for code in self._added.values() if (found := _APPENDS.match(code))}
        return not (before.collected or self._removed) and any(before.code.count(start) > 1 for start in appends)


def _helpers(file: File) -> Iterator[tuple[Placed, Placed]]:
    """Yield each function of a test file that is no test, as it was and as it is, if no other has its name."""
    old, new = ([test for test in side.tests if not test.collected] for side in (file.before, file.after))
    uses, by_name = Counter(test.name for test in (*old, *new)), {test.name: test for test in new}
    for test in old if file.is_test else ():
        if test.name in by_name and uses[test.name] == 2 and not test.name.lower().startswith("bench"):
            yield Placed(file, test, is_old=True), Placed(file, by_name[test.name], is_old=False)


def _steps(placed: Placed) -> dict[int, str]:
    """Return the lines of a test's body that are no part of an assertion, as canonical code by number."""
    test = placed.test
    asserting = {number for found in test.assertions for number in lines_in(found.span)}
    numbers = [number for number in lines_in((test.line + 1, test.span[1])) if number not in asserting]
    return {line: code[:LONGEST_LINE] for line, code in code_lines(placed.file, numbers, is_old=placed.is_old).items()}


def _inputs(code: str) -> set[str]:
    """Return the literals of a line, without the placeholders of a message."""
    return {re.sub(r"\{[\w:?#]*\}|%[a-z]", "", literal) for literal in literals(code)}


def _marks(placed: Placed) -> dict[int, str]:
    """Return the names of the marks just above a test, by line, other than those that are harmless or dealt with."""
    test, lines, marks = placed.test, placed.file.lines[0 if placed.is_old else 1], {}
    for number in range(test.line, max(0, test.span[0] - _LINES_ABOVE), -1) if test.collected else ():
        if not lines[number - 1].strip():
            break
        if (found := _MARK.match(lines[number - 1])) and not _HARMLESS_MARK.search(found[1]):
            marks[number] = found[1]
    return marks


def _only_in(one: dict[int, str], other: dict[int, str]) -> list[tuple[int, str]]:
    extra = Counter(one.values()) - Counter(other.values())
    return [(line, code) for line, code in one.items() if code in extra][:_MOST_COMPARED]
