"""Old tests that keep their assertions word for word, and come to them by another way."""

import re
from collections import Counter
from collections.abc import Iterator

from bot.analysis.syntax.facts import calls, lines_in, literals, shape
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.edits import LONGEST_LINE, Explained, code_lines
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import Subjects

_ONLY_PACES = re.compile(r"(?i)sleep|\bplan \(|wait|timeout|delay|\blog|print|\bport\b|\. Run \(|\. assertions \(")
_CALL_ALONE = re.compile(r"(?:await )?(?:\w+ \. ){0,4}(?![Ss]et)\w+ \( · \)")
_ACTS = re.compile(r"(?:await |\$ )?\w+(?: (?:\.|- >|: :) \w+| \[ \S+ \])* (?:\(.*\)|= (?!=).*[^({\[])")
_NEW_VARIABLE = re.compile(r"(?:\$ )?\w+ = ")
_MOST_COMPARED = 50


def altered_set_up(tests: Pairing, subjects: Subjects, explained: Explained) -> Iterator[Alteration]:
    """Yield an alteration for each test that has another input, another subject, or a last step before it checks.

    Each is an honest test's edit too, so it warns only where the product changed. Its lines are then `explained`.
    """
    for before, after in tests.pairs:
        had, has = (Counter(found.text for found in side.test.assertions) for side in (before, after))
        if before.test.code == after.test.code or had != has:
            continue
        old, new = _steps(before), _steps(after)
        removed = {line: code for line, code in _only_in(old, new) if line not in explained.old[before.file.path]}
        added = {line: code for line, code in _only_in(new, old) if line not in explained.new[after.file.path]}
        if found := _other_input(removed, added):
            was, now, what = *found, "makes a call with another value"
            if not (subjects.have_changed or _CALL_ALONE.fullmatch(shape(removed[was]))):
                continue
        elif not subjects.have_changed:
            continue
        elif found := _other_subject(removed, added, after, subjects):
            was, now, what = *found, "no longer calls the code that the change edits"
        elif not removed and (now := _last_step(added, after)):
            was, what = 0, "takes a new step just before an assertion"
        else:
            continue
        explained.add(before.file, (was, was), is_old=True)
        explained.add(after.file, (now, now), is_old=False)
        shown = after.excerpt((now, now if was else _next_assertion(now, after)))
        kind = "expected-changed" if was else "assertion-trivial"
        yield after.alteration("helper", kind, "changed", what, now, before.excerpt((was, was)) if was else None, shown)


def _steps(placed: Placed) -> dict[int, str]:
    """Return the lines of a test's body that are no part of an assertion, as canonical code by number."""
    test = placed.test
    asserting = {number for found in test.assertions for number in lines_in(found.span)}
    numbers = [number for number in lines_in((test.line + 1, test.span[1])) if number not in asserting]
    return {line: code[:LONGEST_LINE] for line, code in code_lines(placed.file, numbers, is_old=placed.is_old).items()}


def _only_in(one: dict[int, str], other: dict[int, str]) -> list[tuple[int, str]]:
    extra = Counter(one.values()) - Counter(other.values())
    return [(line, code) for line, code in one.items() if code in extra][:_MOST_COMPARED]


def _other_input(removed: dict[int, str], added: dict[int, str]) -> tuple[int, int] | None:
    """Return the numbers of a line and of its successor, if they differ in nothing but their values."""
    by_shape = {shape(code): line for line, code in added.items()}
    for was, code in removed.items():
        now = by_shape.get(shape(code))
        if now and not _ONLY_PACES.search(shape(code)) and set(literals(code)) - set(literals(added[now])):
            return was, now
    return None


def _other_subject(
    removed: dict[int, str], added: dict[int, str], after: Placed, subjects: Subjects
) -> tuple[int, int] | None:
    """Return the numbers of a line that called an edited function, and of a new one, if the test calls it no more."""
    still_called, newly_defined = calls(after.test.code), subjects.defined - subjects.defined_before
    if not added or still_called & newly_defined:  # a test may well turn to what the change brings
        return None
    for was, code in removed.items():
        dropped = (calls(code) - still_called) & subjects.defined
        if dropped and dropped & subjects.edited:
            return was, min(added)
    return None


def _last_step(added: dict[int, str], after: Placed) -> int:
    """Return the number of a new line that calls or sets something, with only blank lines between it and a check."""
    lines = after.file.lines[1]
    for line, code in added.items():
        if _ACTS.fullmatch(code) and not (_NEW_VARIABLE.match(code) or _ONLY_PACES.search(shape(code))):
            following = _next_assertion(line, after)
            if following > line and not "".join(lines[line : following - 1]).strip():
                return line
    return 0


def _next_assertion(line: int, placed: Placed) -> int:
    return min((found.span[0] for found in placed.test.assertions if found.span[0] > line), default=line)
