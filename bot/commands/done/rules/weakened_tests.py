"""What a change does to the tests: faults that are certain, and alterations for a reviewer to account for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.analysis import similarity
from bot.analysis.syntax import Assertion, Facts, Test
from bot.analysis.syntax.facts import names
from bot.commands.done.alterations import Alteration, Subject
from bot.commands.done.rules import accounts, support
from bot.commands.done.rules.altered_data import altered_data
from bot.commands.done.rules.edits import added_words, edits_of
from bot.commands.done.rules.hollowed import Surroundings, losses
from bot.commands.done.rules.pairing import Pairing, Placed, pair
from bot.commands.done.rules.removed_tests import RemovedTests
from bot.commands.done.rules.subjects import Removals
from bot.commands.done.rules.switched_off import switched_off
from bot.commands.done.snapshot import File, Finding

_GRAVEST_FIRST = ("lost", "changed", "quiet")


@dataclass(frozen=True)
class Audit:
    """What a change does to the tests."""

    certain: list[Finding]
    """The tests that ran before, and are switched off, plainly deleted or no longer able to fail."""
    alterations: list[Alteration]
    """All else that was removed or rewritten, the gravest first. An edit that is repeated is listed once."""


def audit(files: Sequence[File]) -> Audit:
    """Pair what the change removes from the tests with its successors, and sort the certain from the rest."""
    found = list(_examined(files))
    alterations = sorted((a for a in found if isinstance(a, Alteration)), key=lambda a: _GRAVEST_FIRST.index(a.weight))
    return Audit([finding for finding in found if isinstance(finding, Finding)], _without_repeats(alterations))


def weakened_tests(files: Sequence[File]) -> Iterator[Finding]:
    """Yield the findings about the change's tests that need no reviewer."""
    found = audit(files)
    yield from found.certain
    yield from accounts.findings(found.alterations)


def _examined(files: Sequence[File]) -> Iterator[Finding | Alteration]:
    old = [Placed(file, test, is_old=True) for file in files for test in file.before.tests if test.collected]
    functions = [Placed(file, test, is_old=False) for file in files for test in file.after.tests]
    weights = similarity.Weights([placed.words for placed in old])
    tests, removals = pair(old, [placed for placed in functions if placed.test.collected], weights), Removals(files)
    readable = [file for file in files if not (file.is_generated or file.unread)]
    edits = edits_of([file for file in readable if file.is_test or support.is_snapshot(file)])

    yield from switched_off(files, tests)
    yield from RemovedTests(tests, functions, added_words(edits), removals, weights).judged()
    yield from _assertions(files, tests, functions, removals)

    explained = _explained(files, tests)
    with_tests = [file for file in readable if file.is_covered and (file.is_test or file.before.assertions)]
    yield from altered_data(with_tests, explained, removals.names)
    yield from support.around_assertions([edit for edit in edits if edit.file.is_covered], tests, explained)
    yield from support.unparsed([edit for edit in edits if not edit.file.is_covered], removals.names)


def _assertions(
    files: Sequence[File], tests: Pairing, functions: list[Placed], removals: Removals
) -> Iterator[Finding | Alteration]:
    """Yield what became of the assertions in the tests that live on, and in helpers and hooks."""
    vanished = Counter(a.text for file in files for a in file.before.assertions) - _still_asserted(files, functions)
    helpers = {name: own for file in files for name, own in file.after.helpers.items()}
    around = Surroundings(removals.names, vanished, helpers)
    for before, after in [*tests.pairs, *(helper for file in files for helper in _helpers(file))]:
        for loss in losses(before.test, after.test, around):
            if loss.severity == "block":
                yield after.finding(loss.kind, loss.what, loss.line)
                continue
            is_whole = not (loss.old or loss.new)
            was = before.excerpt(loss.old.span if loss.old else None) if loss.old or is_whole else None
            now = after.excerpt(loss.new.span if loss.new else None) if loss.new or is_whole else None
            subject: Subject = "assertion" if after.test.collected else "helper"
            yield after.alteration(subject, loss.kind, loss.weight, loss.what, loss.line, was, now)
    for after in tests.added:
        if (own := after.test.assertions) and all(assertion.trivial for assertion in own):
            what = "asserts nothing that can fail"
            yield after.alteration("test", "assertion-trivial", "lost", what, own[0].line, None, after.excerpt())


def _helpers(file: File) -> Iterator[tuple[Placed, Placed]]:
    """Yield each helper that asserted something and is still defined, as it was and as it is."""

    def placed(facts: Facts, name: str, *, is_old: bool) -> Placed:
        own = facts.helpers.get(name, [])
        span = (own[0].span[0], own[-1].span[1]) if own else (1, 1)
        code = " ".join(assertion.text for assertion in own)
        return Placed(file, Test(name, span[0], code, collected=False, assertions=own, span=span), is_old)

    for name in file.before.helpers if file.is_test else ():
        if name in file.after.definitions:
            yield placed(file.before, name, is_old=True), placed(file.after, name, is_old=False)


def _still_asserted(files: Sequence[File], functions: list[Placed]) -> Counter[str]:
    """Count the assertions that can fail, other than those in a new function that is no test and is never called."""
    called = {name for placed in functions for name in names(placed.test.code)}
    idle: set[int] = set()
    for placed in functions:
        test = placed.test
        if not (test.collected or test.name in called or test.name in placed.file.before.helpers):
            idle.update(map(id, test.assertions))
    idle -= {id(found) for placed in functions if placed.test.collected for found in placed.test.assertions}
    everything: Iterable[Assertion] = (found for file in files for found in file.after.assertions)
    return Counter(found.text for found in everything if not (found.trivial or id(found) in idle))


def _explained(files: Sequence[File], tests: Pairing) -> dict[str, set[int]]:
    """Return, by path, the lines of the base that the pairing of tests and assertions has dealt with."""
    spans = [(placed.file, placed.test.span) for placed in tests.removed]
    spans += [(old.file, (old.test.line, old.test.line)) for old, new in tests.pairs if old.test.name != new.test.name]
    spans += [(file, assertion.span) for file in files for assertion in file.before.assertions]
    explained: dict[str, set[int]] = defaultdict(set)
    for file, (first, last) in spans:
        explained[file.path].update(range(first, last + 1))
    return explained


def _without_repeats(alterations: list[Alteration]) -> list[Alteration]:
    """Return the alterations with each harmless-looking edit once, however many tests it was made in."""
    first: dict[object, Alteration] = {}
    for alteration in alterations:
        first.setdefault(alteration.difference if alteration.weight == "quiet" else alteration.key, alteration)
    return list(first.values())
