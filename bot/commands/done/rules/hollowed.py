"""What became of one test's assertions. Each is followed to its own successor, so an added one hides nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.analysis import similarity
from bot.analysis.syntax import Assertion, Test
from bot.analysis.syntax.claims import content, expects_otherwise, is_exact, loosens, values
from bot.analysis.syntax.facts import calls, literals, names, shape, unqualified, words
from bot.commands.done.alterations import Weight
from bot.commands.done.rules.subjects import Subjects
from bot.commands.done.snapshot import Severity

_LEAST_LIKENESS = 0.25
_LEAST_LIKENESS_OF_NAMES = 0.5
_NAME = re.compile(r"\w+")
_OR_EQUAL = re.compile(r"(?<=[<>]) =|OrEqual(?:To)?")
_PARTIAL = re.compile(
    r"\blen \( \w+ \) > ·|"
    r"\b(?:[Aa]ny|some|[Ff]irst\w*|[Tt]ake|next|slice|[Ss]ubstr\w*|issubset|abs|round) (?:\(|\? [({])"
    r"|\ball \((?>.{0,200}? in ).{0,200} for |\[ (?:: (?:- )?·|\. \. ·) \]"
)
_LONG_TEXT = re.compile(r"""Snapshot \( `|\bstr ! |snapshot (?:! )?\(|"" " """)
_CONSTANT = re.compile(r"\b[A-Z]\w* (?:\.|: :) ([A-Z]\w*)(?: \)|$)")
_OPERATOR = re.compile(r"(?<=[\w·)\]] )(?:[+*/%|&<>?]|-(?! >)|! =|(?:or|not|in|if)\b)")
_NO_ERROR = re.compile(r"\bNoError\w* \(|\berr ! = nil$|\bifError \(")
_SOUNDS_LIKE_A_CHECK = re.compile(r"_?(?:verify|expect|ensure|must|should|check|unwrap)")


class Loss(NamedTuple):
    """One way in which a test may have become weaker. It blocks if that is certain, and is otherwise reviewed."""

    kind: str
    what: str
    line: int | None = None
    severity: Severity = "block"
    weight: Weight = "lost"
    old: Assertion | None = None
    new: Assertion | None = None


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the change says about a test."""

    gone: Set[str]
    """The names that were deleted from the product."""
    vanished: Counter[str]
    """The assertions that now run less often than before, in any file."""
    helpers: Mapping[str, list[Assertion]]
    added: frozenset[str] = frozenset()
    """The words in the literals of the lines that the change adds to tests."""
    subjects: Subjects = field(default_factory=lambda: Subjects([]))
    _words: dict[str, set[str]] = field(default_factory=dict, init=False, compare=False, repr=False)

    def words_in(self, helper: str) -> set[str]:
        """Return the names and values that a helper asserts. It is read once, however many tests call it."""
        if helper not in self._words:
            self._words[helper] = words(" ".join(assertion.text for assertion in self.helpers.get(helper, [])))
        return self._words[helper]


def hollowed(before: Test, after: Test, around: Surroundings) -> Loss | None:
    """Return the first way in which a test checks less than it did, or None."""
    return next((loss for loss in losses(before, after, around) if loss.weight != "quiet"), None)


def losses(before: Test, after: Test, around: Surroundings) -> Iterator[Loss]:
    """Yield a loss for each assertion that is defused, gone or rewritten."""
    had, has = (Counter(a.text for a in side.assertions if not a.trivial) for side in (before, after))
    trivial = [a for a in after.assertions if a.trivial]
    if len(trivial) > sum(a.trivial for a in before.assertions):
        is_certain = has.total() < had.total()  # or else it stands beside the old ones, which still run
        severity: Severity = "block" if is_certain else "warn"
        last = trivial[-1]
        yield Loss("assertion-trivial", "has an assertion that cannot fail", last.line, severity, new=last)
        if is_certain:
            return
    if after.must_panic and not before.must_panic and had and had <= has:
        yield Loss("assertion-trivial", "now passes when its assertions fail")
    yield from _newly_guarded(before, after)
    if _continues(after) > _continues(before) and had == has:
        yield Loss("test-skipped", "now passes over some of its cases", severity="warn")
    lost = [a for a in _among(before.assertions, had - has) if around.vanished[a.text]]
    if lost:
        yield from _Rewrite(before, after, around).follow(lost, _among(after.assertions, has - had))


class _Rewrite:
    """A test that no longer has some of its assertions as they were written."""

    def __init__(self, before: Test, after: Test, around: Surroundings) -> None:
        self._before, self._names_before = before, names(before.code)
        self._gone = {"err"} - names(after.code)  # a Go function that no longer returns an error
        self._around = around
        self._new_calls = calls(after.code) - calls(before.code)
        self._others_are_kept = any(not _NO_ERROR.search(assertion.text) for assertion in after.assertions)
        helpers = [name for name in self._new_calls if name in around.helpers or _SOUNDS_LIKE_A_CHECK.match(name)]
        had = {assertion.text for assertion in before.assertions}
        fresh = (found for found in after.assertions if found.text not in had and not (found.weak or found.trivial))
        self._newly_asserted = {value for found in fresh for value in values(found.text)}
        self._has_new_helper = bool(helpers)
        self._present = words(after.code).union(*map(around.words_in, helpers))
        self._present |= {word.lower() for word in self._present & {"True", "False", "Nil"}}  # `assert.True(t, paid)`

    def follow(self, lost: list[Assertion], fresh: list[Assertion]) -> Iterator[Loss]:
        """Yield what became of each lost assertion."""
        old, new = ({place: content(a.text) for place, a in enumerate(side)} for side in (lost, fresh))
        weights = similarity.Weights([*old.values(), *new.values()])
        heirs = similarity.match(old, new, weights, _LEAST_LIKENESS)
        taken = set(heirs.values())
        old_names = {place: _about(a) for place, a in enumerate(lost) if place not in heirs}
        new_names = {place: _about(a) for place, a in enumerate(fresh) if place not in taken}
        heirs |= similarity.match(old_names, new_names, weights, _LEAST_LIKENESS_OF_NAMES)
        taken = set(heirs.values())
        spare = [assertion for place, assertion in enumerate(fresh) if place not in taken]
        vague = next((assertion for assertion in spare if assertion.weak), None)
        everything = similarity.Index(new, weights)
        said = {word for words_ in new.values() for word in words_}
        for place, assertion in enumerate(lost):
            if place in heirs:
                yield self._rewritten(assertion, fresh[heirs[place]], said)
            else:
                closest = next((fresh[found] for _, found in everything.closest(old[place])), None)
                yield self._dropped(assertion, closest or vague, bool(spare), len(lost))

    def _rewritten(self, old: Assertion, new: Assertion, said: set[str]) -> Loss:
        def loss(kind: str, what: str, weight: Weight) -> Loss:
            return Loss(kind, what, new.line, "warn", weight, old, new)

        dropped = content(old.text) - content(new.text)
        is_taken_over = bool(dropped) and dropped <= said
        is_vaguer = new.weak and not old.weak and (is_exact(old.text) or not content(old.text) <= said)
        if (loosens(old, new) or is_vaguer) and not is_taken_over:
            return loss("assertion-trivial", "has an assertion that was loosened", "lost")
        is_harmless = self._is_about_what_is_gone(old) or loosens(new, old) or _is_respelt(old, new)
        if not is_harmless and _compares_less(old, new):
            return loss("assertion-trivial", "has an assertion that was loosened", "lost")
        if not is_harmless and (expects_otherwise(old, new) or _swaps_values(old, new)):
            return loss("expected-changed", "expects another value than before", "changed")
        if not is_harmless and self._says_something_else(old, new):
            return loss("expected-changed", "no longer expects the value that it did", "changed")
        if not is_harmless and self._around.subjects.have_changed and self._asks_otherwise(old, new):
            return loss("expected-changed", "has an assertion that compares something else", "changed")
        return loss("expected-changed", "has an assertion that was rewritten", "quiet")

    def _asks_otherwise(self, old: Assertion, new: Assertion) -> bool:
        """Return whether an assertion gains a call or an operator, or loses a value, a type or a constant.

        That leaves renamed variables, a turn to something that the change brings, and a check that became exact.
        """
        gained = calls(new.text) - calls(old.text) - self._around.subjects.brought
        dropped = {name for name in _about(old) - self._present - calls(old.text) if name[0].isupper()}
        # A value that moves to a variable or a table leaves a new name behind.
        is_dropped = bool(Counter(literals(old.text)) - Counter(literals(new.text))) and _about(new) <= _about(old)
        were, are = (Counter(_OPERATOR.findall(shape(found.text))) for found in (old, new))
        is_tighter = is_exact(new.text) and not is_exact(old.text) and _about(old) <= _about(new)
        return bool(gained or dropped or is_dropped or are - were) and not is_tighter

    def _dropped(self, old: Assertion, closest: Assertion | None, has_spare: bool, count: int) -> Loss:
        """Return the loss of an assertion with no successor of its own. `has_spare` tells of one that is nobody's."""
        is_vaguer = closest is not None and closest.weak and not old.weak
        has_stand_in = bool(closest) or has_spare or self._has_new_helper
        is_split = len(values(old.text)) > 1 and values(old.text) <= self._newly_asserted
        is_merged = is_split or (has_stand_in and not is_vaguer and self._is_still_spelt_out(old))
        is_set_up = bool(self._new_calls) and bool(_NO_ERROR.search(old.text)) and self._others_are_kept
        if is_merged or is_set_up or self._is_about_what_is_gone(old):
            return Loss("assertion-removed", "has an assertion that was replaced", None, "warn", "quiet", old, closest)
        if closest and is_vaguer and has_spare:
            what = "has an assertion that was loosened"
            return Loss("assertion-trivial", what, closest.line, "warn", "lost", old, closest)
        what = f"lost {count} of its {len(self._before.assertions)} assertions"
        return Loss("assertion-removed", what, None, "warn", "lost", old, closest)

    def _says_something_else(self, old: Assertion, new: Assertion) -> bool:
        """Return whether the old assertion's values or, if it had none, most of its names are no longer in the test.

        A value may have moved to a variable or a table, anywhere in the lines that the change adds to tests.
        """
        if wanted := values(old.text) | _constants(old):
            missing = (re.findall(r"\w+", value) or [value] for value in wanted - self._present)
            return not all(self._around.added.issuperset(parts) for parts in missing)
        dropped = _about(old) - self._present
        is_renamed = _NAME.sub("", old.text) == _NAME.sub("", new.text)
        return not is_renamed and bool(dropped) and 2 * len(dropped) >= len(_about(old))

    def _is_about_what_is_gone(self, old: Assertion) -> bool:
        return any(name in self._around.gone or name in self._gone for name in names(old.text))

    def _is_still_spelt_out(self, old: Assertion) -> bool:
        """Return whether the test still has an assertion's values, as when it became a helper's call or a row."""
        if wanted := values(old.text):
            return wanted <= self._present and bool(_about(old) & self._present)
        return _about(old) <= self._present


def _about(assertion: Assertion) -> set[str]:
    """Return the names in an assertion, other than those of its library."""
    return names(assertion.text) & content(assertion.text)


def _constants(assertion: Assertion) -> set[str]:
    """Return the named values that an assertion ends with or passes on, such as `MaxValue` in `Span.MaxValue`."""
    found = _CONSTANT.findall(shape(assertion.text))
    return {name.lower() if name in ("TRUE", "FALSE") else name for name in found}


def _compares_less(old: Assertion, new: Assertion) -> bool:
    """Return whether a strict bound now takes its limit too, or only a part of the result is looked at."""
    were, are = shape(old.text), shape(new.text)
    if not old.text.startswith("if ") and were != are and were == _OR_EQUAL.sub("", are):
        return True
    return not _PARTIAL.search(were) and bool(_PARTIAL.search(are))


def _swaps_values(old: Assertion, new: Assertion) -> bool:
    """Return whether an assertion has other literals in the same places, or lost words of an inline snapshot."""
    if shape(old.text) == shape(new.text):
        return bool(Counter(literals(old.text)) - Counter(literals(new.text)))
    had, has = (_LONG_TEXT.split(assertion.text, maxsplit=1)[1:] for assertion in (old, new))
    return bool(had and has and Counter(had[0].split()) - Counter(has[0].split()))


def _is_respelt(old: Assertion, new: Assertion) -> bool:
    """Return whether an assertion is only wrapped otherwise, or imports a name that it reached through its class."""
    were, are = names(old.text), names(new.text)
    is_imported = (were < are or are < were) and _spelt(unqualified(old.text)) == _spelt(unqualified(new.text))
    return _spelt(old.text) == _spelt(new.text) or (is_imported and literals(old.text) == literals(new.text))


def _spelt(claim: str) -> str:
    """Return an assertion without what wrapping it over several lines can change."""
    return re.sub(r"""[\s"()]""", "", claim.replace('" + "', ""))


def _continues(test: Test) -> int:
    return len(re.findall(r"[{:] continue\b", shape(test.code))) if "continue" in test.code else 0


def _newly_guarded(before: Test, after: Test) -> Iterator[Loss]:
    """Yield a loss if an assertion that always ran now runs only under a condition.

    A condition that the test also asserts does not count, as it only narrows a type.
    """
    always = {a.text: a for a in before.assertions if not a.guard}
    certain = {a.text for a in after.assertions if not a.guard}
    guarded = [a for a in after.assertions if a.guard and a.text in always and a.text not in certain]
    asserted = [content(text) for text in certain] if guarded else []
    for guard, new in {a.guard: a for a in reversed(guarded)}.items():
        condition = content(guard)
        if not any(condition <= said for said in asserted):
            what = "has an assertion that now runs only under a condition"
            yield Loss("assertion-trivial", what, new.line, "warn")
            return


def _among(assertions: list[Assertion], wanted: Counter[str]) -> list[Assertion]:
    by_text = {assertion.text: assertion for assertion in assertions}
    return [by_text[text] for text in wanted.elements()]
