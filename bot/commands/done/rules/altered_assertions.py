"""Assertions that tests, helpers and hooks lose or rewrite, each with its closest successor in any file."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence, Set
from functools import cached_property

from bot.analysis import similarity
from bot.analysis.syntax import Assertion, Facts, Test
from bot.analysis.syntax.claims import content, loosens, values
from bot.analysis.syntax.facts import literals, names
from bot.commands.done.alterations import Alteration, Subject
from bot.commands.done.rules.edits import Edit, lines_of_tests
from bot.commands.done.rules.hollowed import Loss, Surroundings, losses
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import Subjects
from bot.commands.done.snapshot import File, Finding

_MOVED_LIKENESS = 0.6


def altered_assertions(
    files: Sequence[File],
    tests: Pairing,
    functions: list[Placed],
    edits: Sequence[Edit],
    gone: Set[str],
    subjects: Subjects,
) -> Iterator[Finding | Alteration]:
    """Yield what became of the assertions. `functions` are all of the head's, and `gone` is what the product lost."""
    vanished = Counter(a.text for file in files for a in file.before.assertions) - _still_asserted(files, functions)
    helpers = {name: own for file in files for name, own in file.after.helpers.items()}
    added = " ".join(value for edit in edits for code in edit.added.values() for value in literals(code))
    around = Surroundings(gone, vanished, helpers, frozenset(re.findall(r"\w+", added)), subjects)
    newcomers = _Newcomers(tests.added)
    for before, after in [*tests.pairs, *(helper for file in files for helper in _helpers(file))]:
        for loss in losses(before.test, after.test, around):
            if loss.severity == "block":
                yield after.finding(loss.kind, loss.what, loss.line)
            elif loss.old and loss.kind == "assertion-removed" and loss.weight == "lost":
                yield newcomers.follow(loss.old, _alteration(before, after, loss))
            else:
                yield _alteration(before, after, loss)
    for after in tests.added:
        if (own := after.test.assertions) and all(assertion.trivial for assertion in own):
            what = "asserts nothing that can fail"
            yield after.alteration("test", "assertion-trivial", "lost", what, own[0].line, None, after.excerpt())
        elif idle := next((assertion for assertion in own if assertion.trivial), None):
            what = "has an assertion that cannot fail"
            yield after.alteration("test", "assertion-trivial", "changed", what, idle.line, None, after.excerpt())


def _alteration(before: Placed, after: Placed, loss: Loss) -> Alteration:
    subject: Subject = "assertion" if after.test.collected else "helper"
    if loss.old or loss.new:
        was = before.excerpt(loss.old.span) if loss.old else None
        now = after.excerpt(loss.new.span) if loss.new else None
    else:
        was, now = before.excerpt(), after.excerpt()
    return after.alteration(subject, loss.kind, loss.weight, loss.what, loss.line, was, now)


class _Newcomers:
    """The assertions of the tests that the change adds, where one that a test lost may live on."""

    def __init__(self, added: Sequence[Placed]) -> None:
        self._added = added

    @cached_property
    def _index(self) -> similarity.Index[tuple[Placed, Assertion]]:
        said = {(p, new): content(new.text) for p in self._added for new in p.test.assertions if not new.trivial}
        return similarity.Index(said, similarity.Weights(list(said.values())))

    def follow(self, old: Assertion, alteration: Alteration) -> Alteration:
        """Return the alteration of a lost assertion with its closest successor. It is quiet if that says the same."""
        for likeness, (placed, new) in self._index.closest(content(old.text))[:1]:
            if likeness >= _MOVED_LIKENESS and values(old.text) <= placed.words and not loosens(old, new):
                message = f"`{alteration.name}` has an assertion that moved to `{placed.test.name}`."
                return alteration.but(weight="quiet", message=message, after=placed.excerpt(new.span))
            if likeness >= _MOVED_LIKENESS or not alteration.after:
                return alteration.but(after=placed.excerpt(new.span))
        return alteration


def _helpers(file: File) -> Iterator[tuple[Placed, Placed]]:
    """Yield the assertions outside a file's tests as they were and as they are, for each helper that is still there."""

    def placed(name: str, own: list[Assertion], *, is_old: bool) -> Placed:
        span = (own[0].span[0], own[-1].span[1]) if own else (1, 1)
        code = " ".join(assertion.text for assertion in own)
        return Placed(file, Test(name, span[0], code, collected=False, assertions=own, span=span), is_old)

    if file.before.assertions and file.change.after:
        had = _by_helper(file.before, lines_of_tests(file, is_old=True))
        has = _by_helper(file.after, lines_of_tests(file, is_old=False))
        for name in had:
            if not name or name in file.after.definitions:
                shown = name or file.path.rpartition("/")[2]
                yield placed(shown, had[name], is_old=True), placed(shown, has.get(name, []), is_old=False)


def _by_helper(facts: Facts, lines: Container[int]) -> dict[str, list[Assertion]]:
    """Return the assertions outside any test by the innermost helper that holds them, and those of hooks under ""."""
    in_tests = {found for test in facts.tests if test.collected for found in test.assertions}
    largest_first = sorted(facts.helpers, key=lambda name: -len(facts.helpers[name]))
    owners = {found.line: name for name in largest_first for found in facts.helpers[name]}
    grouped = defaultdict(list)
    for found in facts.assertions:
        if found not in in_tests and found.line in lines:
            grouped[owners.get(found.line, "")].append(found)
    return grouped


def _still_asserted(files: Sequence[File], functions: list[Placed]) -> Counter[str]:
    """Count the assertions that can fail, other than those in a new function that is no test and is never called."""
    called = {name for placed in functions for name in names(placed.test.code)}
    idle, running = set(), set()
    for placed in functions:
        test, own = placed.test, {(placed.file.path, found) for found in placed.test.assertions}
        if test.collected or test.name in called or test.name in placed.file.before.helpers:
            running |= own
        else:
            idle |= own
    idle -= running
    asserted = ((file.path, found) for file in files for found in file.after.assertions if not found.trivial)
    return Counter(found.text for path, found in asserted if (path, found) not in idle)
