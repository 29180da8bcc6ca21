"""Tests that were removed, skipped or hollowed out. Tests are followed across files, so a move raises no alarm."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from bot.analysis.syntax import Test, language_of
from bot.analysis.syntax.facts import literals, names, shape
from bot.commands.done.rules.hollowed import Surroundings, hollowed
from bot.commands.done.snapshot import File, Finding, Severity

_MOST_CANDIDATES = 200


@dataclass(eq=False)
class _Placed:
    file: File
    test: Test

    def finding(self, kind: str, what: str, line: int | None = None, severity: Severity = "block") -> Finding:
        message = f"`{self.test.name}` {what}."
        return Finding(kind=kind, severity=severity, path=self.file.path, line=line or self.test.line, message=message)


def weakened_tests(files: Sequence[File]) -> Iterator[Finding]:
    """Yield a finding for each test that the change removes, switches off or hollows out."""
    old = [_Placed(file, test) for file in files for test in file.before.tests if test.collected]
    functions = [_Placed(file, test) for file in files for test in file.after.tests]
    pairs, removed, added = _pair(old, [placed for placed in functions if placed.test.collected])
    gone = _deleted_subjects(files)
    vanished = Counter(a.text for file in files for a in file.before.assertions) - _still_asserted(functions)
    around = Surroundings(gone, vanished, {name: own for file in files for name, own in file.after.helpers.items()})
    dormant = {placed.test.code: placed for placed in functions if not placed.test.collected}
    grown = [*added, *(new for before, new in pairs if before.test.code != new.test.code)]

    is_shared = cache(partial(_guards_other_code, files))

    yield from _unhooked_modules(files)
    for before, after in pairs:
        if not ((feature := _feature(after.test)) and is_shared(feature)):
            yield from _switched_off(before.test, after)
        if loss := hollowed(before.test, after.test, around):
            yield after.finding(*loss)
    for after in added:
        yield from _switched_off(None, after)
        if after.test.assertions and all(assertion.trivial for assertion in after.test.assertions):
            yield after.finding("assertion-trivial", "asserts nothing that can fail", after.test.assertions[0].line)
    yield from _removed(removed, grown, dormant, gone)


def _removed(
    removed: list[_Placed], grown: list[_Placed], dormant: dict[str, _Placed], gone: set[str]
) -> Iterator[Finding]:
    by_path = defaultdict(list)
    for placed in grown:
        by_path[placed.file.path].append(placed.test)
    held_in = cache(lambda path: _held_by(by_path[path][:_MOST_CANDIDATES]))
    for before in removed:
        never_ran = before.test.skip and not before.test.skip_is_conditional
        if never_ran or gone & names(before.test.code) or _stem(before.file.path) in gone:
            continue
        if before.test.code in dormant:
            yield dormant[before.test.code].finding("test-uncollected", "is no longer collected as a test")
        elif before.file.change.after and not language_of(before.file.path):
            yield before.finding("test-uncollected", "is no longer collected as a test")
        elif not _is_absorbed(before.test, held_in(before.file.path)):
            message = f"`{before.test.name}` was removed, but what it tests was not."
            yield Finding(
                kind="test-removed", severity="block", path=before.file.path, line=before.test.line, message=message
            )


def _still_asserted(functions: list[_Placed]) -> Counter[str]:
    """Count the assertions that can fail, in tests and in the helpers that they call."""
    called = {name for placed in functions if placed.test.collected for name in names(placed.test.code)}
    running = (placed.test for placed in functions if placed.test.collected or placed.test.name in called)
    return Counter(assertion.text for test in running for assertion in test.assertions if not assertion.trivial)


def _pair(old: list[_Placed], new: list[_Placed]) -> tuple[list[tuple[_Placed, _Placed]], list[_Placed], list[_Placed]]:
    """Match each test with what it became: by the surest sign first."""
    keys: list[Callable[[_Placed], object]] = [
        lambda p: (p.file.path, p.test.name, p.test.code),
        lambda p: (p.test.name, p.test.code),
        lambda p: (p.file.path, p.test.name),
        lambda p: p.test.code,
        lambda p: p.test.name,
        lambda p: (p.file.path, tuple(literals(p.test.code)), len(p.test.assertions)) if literals(p.test.code) else p,
        lambda p: (p.file.path, p.test.line, shape(p.test.code)),
    ]
    pairs = []
    for key in keys:
        free: dict[object, list[_Placed]] = defaultdict(list)
        for placed in reversed(new):
            free[key(placed)].append(placed)
        pairs += [(placed, free[key(placed)].pop()) for placed in old if free[key(placed)]]
        taken = {placed for pair in pairs for placed in pair}
        old, new = [p for p in old if p not in taken], [p for p in new if p not in taken]
    return pairs, old, new


def _feature(test: Test) -> str:
    """Return the feature that a Rust test is behind, if any."""
    found = re.match(r'#\[cfg\(.*(feature = "[^"]+")', test.skip.text) if test.skip else None
    return found[1] if found else ""


def _guards_other_code(files: Sequence[File], feature: str) -> bool:
    """Return whether code other than tests is behind a Rust feature."""
    skips = {(file.path, t.skip) for file in files for t in file.after.tests if t.collected and t.skip}
    on_tests = [skip for _, skip in skips if feature in skip.text]
    return sum((file.change.after or "").count(feature) for file in files) > len(on_tests)


def _switched_off(before: Test | None, after: _Placed) -> Iterator[Finding]:
    test = after.test
    if test.focused and not (before and before.focused):
        yield after.finding("test-focused", "is focused, so the tests beside it do not run")
    was_running = not test.skip_is_conditional if before is None else before.skip is None
    if test.skip and (was_running or (before and before.skip_is_conditional and not test.skip_is_conditional)):
        yield after.finding("test-skipped", f"is skipped by `{test.skip.text}`", test.skip.line)


def _unhooked_modules(files: Sequence[File]) -> Iterator[Finding]:
    deleted = {
        _stem(file.change.old_path) for file in files if file.change.after is None or file.path != file.change.old_path
    }
    for file in files:
        kept = {module.text for module in file.after.test_modules}
        for module in file.before.test_modules if file.change.after else ():
            if module.text not in kept and _stem(module.text.strip(";").rpartition(" ")[2]) not in deleted:
                message = f"`{module.text}` is gone, so its tests are no longer compiled."
                yield Finding(kind="test-uncollected", severity="block", path=file.path, message=message)


def _held_by(tests: list[Test]) -> tuple[set[str], set[str]] | None:
    """Return the names and the values in those of the tests that can fail, or None if none can."""
    code = " ".join(test.code for test in tests if any(not assertion.trivial for assertion in test.assertions))
    values = {value.strip('"') for value in literals(code)}
    return (names(code), values | {part.strip() for value in values for part in value.split(",")}) if code else None


def _is_absorbed(removed: Test, held: tuple[set[str], set[str]] | None) -> bool:
    """Return whether a removed test lives on in its file's new and changed tests, as after a merge or a split.

    They must hold all of its values and most of its names.
    """
    if held is None:
        return False
    held_words, held_values = held
    words, values = names(removed.code), {value.strip('"') for value in literals(removed.code)}
    return values <= held_values and len(words & held_words) >= 0.7 * len(words)


def _deleted_subjects(files: Sequence[File]) -> set[str]:
    """Return the functions, classes and modules whose names this change takes out of the product.

    One that only moves to another file or folder does not count.
    """
    product = [file for file in files if not file.is_test]
    tests = {test.name for file in product for test in file.before.tests if test.collected}
    before = {name for file in product for name in file.before.definitions} - tests
    after = {name for file in product for name in file.after.definitions}
    modules = {_stem(file.path) for file in product if file.is_source and file.change.after is None}
    return (before - after) | (modules - {_stem(file.path) for file in product if file.change.after is not None})


def _stem(path: str) -> str:
    name = path.rpartition("/")[2].partition(".")[0]
    return re.sub(r"^test_|_test$|Tests?$", "", name) + ".module"
