"""What a change does to the tests: faults that are certain, and alterations for a reviewer to account for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.analysis import similarity
from bot.commands.done.alterations import Alteration, gravest_first
from bot.commands.done.rules import accounts, unparsed
from bot.commands.done.rules.altered_assertions import altered_assertions
from bot.commands.done.rules.altered_data import altered_data
from bot.commands.done.rules.edits import Explained, edits_of
from bot.commands.done.rules.new_checks import doubtful_checks
from bot.commands.done.rules.pairing import Pairing, Placed, pair
from bot.commands.done.rules.removed_tests import RemovedTests
from bot.commands.done.rules.set_up import altered_set_up
from bot.commands.done.rules.subjects import Removals, Subjects
from bot.commands.done.rules.surrounding_code import edits_around_assertions
from bot.commands.done.rules.switched_off import switched_off
from bot.commands.done.snapshot import File, Finding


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
    alterations = gravest_first(alteration for alteration in found if isinstance(alteration, Alteration))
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
    with_tests = [file for file in files if not (file.is_generated or file.unread) and _holds_tests(file)]
    edits, subjects = edits_of(with_tests), Subjects(files)

    yield from switched_off(files, tests)
    if tests.removed:
        yield from RemovedTests(tests, functions, edits, removals, weights).judged()
    yield from altered_assertions(files, tests, functions, edits, removals.names, subjects)
    yield from doubtful_checks(tests)

    explained = _explained(files, tests)
    yield from altered_data([file for file in with_tests if file.is_covered], explained, removals.names)
    yield from altered_set_up(with_tests, tests, subjects, explained)
    yield from edits_around_assertions([edit for edit in edits if edit.file.is_covered], tests, explained, subjects)
    yield from unparsed.altered_lines([edit for edit in edits if not edit.file.is_covered], removals.names, subjects)


def _holds_tests(file: File) -> bool:
    has_inline_tests = any(test.collected for test in (*file.before.tests, *file.after.tests))
    return file.is_test or has_inline_tests or unparsed.is_snapshot(file)


def _explained(files: Sequence[File], tests: Pairing) -> Explained:
    """Return the lines that the pairing of tests and assertions has dealt with."""
    explained = Explained()
    for placed in [*tests.removed, *tests.added]:
        explained.add(placed.file, placed.test.span, is_old=placed.is_old)
    for old, new in tests.pairs:
        if old.test.name != new.test.name:
            explained.add(old.file, (old.test.line, old.test.line), is_old=True)
    for file in files:
        for assertion in file.before.assertions:
            explained.add(file, assertion.span, is_old=True)
    return explained


def _without_repeats(alterations: list[Alteration]) -> list[Alteration]:
    """Return the alterations with each harmless-looking edit once, however many tests it was made in."""
    alike: dict[object, list[Alteration]] = defaultdict(list)
    loud = {(found.before, found.after) for found in alterations if found.weight != "quiet"}
    for alteration in alterations:
        if alteration.weight != "quiet":
            alike.setdefault(alteration.key, [alteration])
        elif (alteration.before, alteration.after) not in loud:
            alike[alteration.difference].append(alteration)
    repeats = "The diff has {} edits of these same words. This shows one, and stands for the worst."
    return [
        first.but(message=f"{first.message} {repeats.format(len(others) + 1)}") if others else first
        for first, *others in alike.values()
    ]
