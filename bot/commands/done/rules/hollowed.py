"""What became of one test's assertions and cases."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.analysis.syntax import Assertion, Test
from bot.analysis.syntax.claims import content, expects_otherwise, is_exact, loosens, values
from bot.analysis.syntax.facts import literals, names, shape
from bot.commands.done.snapshot import Severity

_MOST_COMPARED = 30
_SOUNDS_LIKE_A_CHECK = re.compile(r"_?(?:verify|expect|ensure|must|should|check|unwrap)")
_TABLE = re.compile(r"(?:[\[{] [(\[{]|struct \{|(?:=|vec !) \[|range \[ \]) .*")
_CASE_LABEL = re.compile(r'\b(?:name|desc|description|title|id) [:=] "[^"]*"|\bids = \[[^\]]*\]')
_EXPECTED_VARIABLE = re.compile(r'\b(?:want|expected)\w* (?:: )?= ((?:"[^"]*"|\d[\w.]*|[-\[\]{}:])(?: |$))+')


class Loss(NamedTuple):
    """One way in which a test became weaker, from which a finding is made."""

    kind: str
    what: str
    line: int | None = None
    severity: Severity = "block"


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the change says about a test."""

    gone: Set[str]
    """The names that were deleted from the product."""
    vanished: Counter[str]
    """The assertions that now run less often than before, in any file."""
    helpers: Mapping[str, list[Assertion]]
    _words: dict[str, set[str]] = field(default_factory=dict, init=False, compare=False, repr=False)

    def words_in(self, helper: str) -> set[str]:
        """Return the names and values that a helper asserts. It is read once, however many tests call it."""
        if helper not in self._words:
            self._words[helper] = _words(" ".join(assertion.text for assertion in self.helpers.get(helper, [])))
        return self._words[helper]


def hollowed(before: Test, after: Test, around: Surroundings) -> Loss | None:
    """Return the first way in which a test checks less than it did, or None."""
    had, has = (Counter(a.text for a in side.assertions if not a.trivial) for side in (before, after))
    trivial = [a for a in after.assertions if a.trivial]
    if len(trivial) > sum(a.trivial for a in before.assertions):
        return Loss("assertion-trivial", "has an assertion that cannot fail", trivial[-1].line)
    if after.must_panic and not before.must_panic and had and had <= has:
        return Loss("assertion-trivial", "now passes when its assertions fail")
    if had == has:
        return _newly_guarded(before, after) or _cases_passed_over(before, after) or _other_cases(before, after)
    gone = around.gone | ({"err"} - names(after.code))  # a Go function that no longer returns an error
    lost = [a for a in _among(before.assertions, had - has) if around.vanished[a.text] and not gone & names(a.text)]
    fresh = _among(after.assertions, has - had)
    if not lost:
        return None
    if loose := _loosened(lost, fresh):
        return Loss("assertion-trivial", "has an assertion that was loosened", loose.line)
    return _fewer(before, after, lost, fresh, around) or _other_values(lost, fresh) or _no_value(lost, fresh, after)


def _loosened(lost: list[Assertion], fresh: list[Assertion]) -> Assertion | None:
    kept = {word for new in fresh for word in content(new.text)}
    said_more = sum(not old.weak and (is_exact(old.text) or not content(old.text) <= kept) for old in lost)
    if sum(not new.weak for new in fresh) < min(said_more, len(fresh)):
        return next(new for new in fresh if new.weak)
    # Only an assertion that has no faithful successor can have been loosened.
    for old in lost[:_MOST_COMPARED]:
        about = content(old.text)
        heirs = sorted(fresh[:_MOST_COMPARED], key=lambda new: (-len(about & content(new.text)), loosens(old, new)))
        if not heirs or not loosens(old, heirs[0]):
            continue
        dropped = about - content(heirs[0].text)
        if not dropped or not dropped <= kept:  # or else another assertion took it over
            return heirs[0]
    return None


def _fewer(
    before: Test, after: Test, lost: list[Assertion], fresh: list[Assertion], around: Surroundings
) -> Loss | None:
    called = _calls(after) - _calls(before)
    helpers = [name for name in called if name in around.helpers or _SOUNDS_LIKE_A_CHECK.match(name)]
    if not fresh and not helpers:
        return Loss("assertion-removed", f"lost {len(lost)} of its {len(before.assertions)} assertions")
    is_fewer = not fresh or sum(not a.weak for a in fresh) < sum(not a.weak for a in lost)
    if is_fewer and not _are_merged(lost, _words(after.code).union(*map(around.words_in, helpers))):
        line = fresh[0].line if fresh else None
        return Loss("expected-changed", "has fewer assertions, and other ones", line, "warn")
    return None


def _calls(test: Test) -> set[str]:
    return set(re.findall(r"\b(\w+) (?:! )?\(", shape(test.code)))


def _words(code: str) -> set[str]:
    return names(code) | {value.strip('"') for value in literals(code)}


def _are_merged(lost: list[Assertion], present: set[str]) -> bool:
    """Return whether all the values of the lost assertions are still present.

    They are when several assertions became fewer, a helper or a table of cases.
    """
    if wanted := {value for assertion in lost for value in values(assertion.text)}:
        return wanted <= present
    return all(content(assertion.text) & present for assertion in lost)


def _other_values(lost: list[Assertion], fresh: list[Assertion]) -> Loss | None:
    pairs = ((old, new) for new in fresh[:_MOST_COMPARED] for old in lost[:_MOST_COMPARED])
    changed = next((new for old, new in pairs if expects_otherwise(old, new)), None)
    return Loss("expected-changed", "expects another value than before", changed.line, "warn") if changed else None


def _no_value(lost: list[Assertion], fresh: list[Assertion], after: Test) -> Loss | None:
    """Return a loss if an assertion of an exact value gave way to one that names no such value.

    The new kind of assertion is not known to be looser, so this only warns.
    """
    present = set(literals(after.code))
    dropped = [old for old in lost if is_exact(old.text) and set(literals(old.text)) & content(old.text) - present]
    known = {word for old in dropped for word in names(old.text)} | present
    known |= _calls(after)
    vague = [new for new in fresh if not is_exact(new.text) and content(new.text) <= known]
    if dropped and vague and not any(is_exact(new.text) for new in fresh):
        return Loss("expected-changed", "no longer expects the value that it did", vague[0].line, "warn")
    return None


def _cases_passed_over(before: Test, after: Test) -> Loss | None:
    def count(test: Test) -> int:
        return len(re.findall(r"[{:] continue\b", shape(test.code))) if "continue" in test.code else 0

    return Loss("test-skipped", "now passes over some of its cases") if count(after) > count(before) else None


def _newly_guarded(before: Test, after: Test) -> Loss | None:
    """Return a loss if an assertion that always ran now runs only under a condition.

    A condition that the test also asserts does not count, as it only narrows a type.
    """
    always = {a.text for a in before.assertions if not a.guard}
    certain = {a.text for a in after.assertions if not a.guard}
    guarded = [a for a in after.assertions if a.guard and a.text in always and a.text not in certain]
    asserted = [content(text) for text in certain] if guarded else []
    for assertion in guarded:
        condition = content(assertion.guard)
        if not any(condition <= words for words in asserted):
            return Loss("assertion-trivial", "has an assertion that now runs only under a condition", assertion.line)
    return None


def _other_cases(before: Test, after: Test) -> Loss | None:
    if before.code == after.code:
        return None
    held = Counter(literals(after.code))
    if _cases(before) - held:
        return Loss("expected-changed", "lost or changed a case in its table", severity="warn")
    were, are = (
        Counter(literals(" ".join(found[0] for found in _EXPECTED_VARIABLE.finditer(test.code))))
        for test in (before, after)
    )
    if were - are and are - were:
        return Loss("expected-changed", "expects another value than before", severity="warn")
    return None


def _cases(test: Test) -> Counter[str]:
    """Count the values in a test's table, which is in its decorators or above its loop, without the cases' names."""
    rows = _TABLE.search(test.code.rpartition(" for ")[0])
    table = test.cases or (rows[0] if rows else "")
    if re.search(r"struct \{ (?:name|desc)", table):
        table = re.sub(r'(?<=[{}] \{ )"[^"]*"', "", table)
    return Counter(literals(_CASE_LABEL.sub("", table)))


def _among(assertions: list[Assertion], wanted: Counter[str]) -> list[Assertion]:
    by_text = {assertion.text: assertion for assertion in assertions}
    return [by_text[text] for text in wanted.elements()]
