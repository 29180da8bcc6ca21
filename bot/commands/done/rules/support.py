"""What tests rest on: snapshots, mocks, helpers and set-up, and test files in a language that cannot be parsed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby

from bot.analysis.syntax.facts import shape
from bot.commands.done.alterations import Alteration, Weight
from bot.commands.done.rules.edits import Edit
from bot.commands.done.rules.pairing import Pairing
from bot.commands.done.rules.subjects import module_of
from bot.commands.done.snapshot import File

_SNAPSHOT = re.compile(
    r"(?i)(^|/)(__snapshots__|snapshots?|goldens?|expected|baselines?)/"
    r"|\.(snap|snapshot|ambr|golden|stdout|stderr|expected|out)$|[._-](approved|verified|expected|golden)\.\w+$"
)
_NOT_DATA = re.compile(
    r"(?i)(^|/)(\.[^/]*|readme[^/]*|package\.json|tsconfig[^/]*|requirements[^/]*|go\.mod|cargo\.toml|makefile"
    r"|cmakelists\.txt|dockerfile|pom\.xml|[^/]*\.(\w*proj|props|gradle|kts|bazel|build))$"
)
_MOCK = re.compile(
    r"\b(?:patch|setattr|mock|doMock|spyOn|stubs?|allow\w*|receive|when|doReturn|every|Setup|Substitute"
    r"|(?:create|get)(?:Partial)?(?:Mock|Stub)\w*|shouldReceive|mockk\w*|spyk?|define_singleton_method) [.({:]"
)
_CUTS_SHORT = re.compile(r"(?:^|[{:)] )return\b")


def is_snapshot(file: File) -> bool:
    """Return whether a file's path says that it records the output which tests expect."""
    return bool(_SNAPSHOT.search(file.change.old_path)) and (file.is_test or not file.is_source)


def unparsed(edits: Sequence[Edit], gone: Set[str]) -> Iterator[Alteration]:
    """Yield alterations for the files that only lines can be told of: snapshots, data, and tests in other languages."""
    for _, group in groupby(edits, lambda edit: edit.file.path):
        own = list(group)
        file, losing = own[0].file, [edit for edit in own if edit.removed]
        if not losing or _NOT_DATA.search(file.path):
            continue
        is_obsolete = module_of(file.path) in gone
        if not file.is_source:
            weight: Weight = "changed" if file.change.after and not is_obsolete else "quiet"
            what = "no longer holds the output or data that it did"
            yield from (edit.alteration("snapshot", "snapshot-changed", weight, what) for edit in losing)
            continue
        lost = sum(len(edit.removed) - len(edit.added) for edit in own)
        worst = max(losing, key=lambda edit: len(edit.removed) - len(edit.added))
        for edit in losing:
            if edit is worst and lost > 0 and not is_obsolete:
                what = f"lost {lost:,} of its lines" if file.change.after else "was deleted"
                weight = "changed" if file.change.after else "lost"
                yield edit.alteration("file", "test-file-shrunk", weight, f"{what}, in a language that is not covered")
            else:
                yield edit.alteration("file", "test-file-shrunk", "quiet", "has lines that were rewritten")


def around_assertions(edits: Sequence[Edit], tests: Pairing, explained: Mapping[str, Set[int]]) -> Iterator[Alteration]:
    """Yield an alteration for each other edit of what was there before, such as a new mock or changed set-up.

    `explained` holds the lines of each file's base that other alterations cover.
    """
    new_tests, asserting = defaultdict[str, set[int]](set), {}
    for placed in tests.added:
        new_tests[placed.file.path].update(range(placed.test.span[0], placed.test.span[1] + 1))
    for edit in edits:
        file = edit.file
        if file.path not in asserting:
            asserting[file.path] = {n for a in file.after.assertions for n in range(a.span[0], a.span[1] + 1)}
        removed = {number: code for number, code in edit.removed.items() if number not in explained[file.path]}
        added = {n: code for n, code in edit.added.items() if n not in new_tests[file.path]}
        mocks = {number: code for number, code in added.items() if _MOCK.search(shape(code))}
        if mocks and file.change.before and not any(_MOCK.search(shape(code)) for code in edit.removed.values()):
            yield Edit(file, removed, added, min(mocks)).alteration("mock", "mock-added", "changed", "has a new mock")
        elif removed:
            rest = Edit(file, removed, added, edit.line)
            yield rest.alteration("helper", "setup-changed", "quiet", "has lines that were rewritten")
        elif file.change.before and added and not (edit.removed or added.keys() & asserting[file.path]):
            yield Edit(file, {}, added, edit.line).alteration("helper", "setup-changed", "quiet", "has new lines")
