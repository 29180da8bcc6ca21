"""Tests that were removed, skipped or hollowed out. Tests are followed across files, so a move raises no alarm."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bot.commands.done.snapshot import File, Finding, Severity
from bot.text.code import Assertion, Test
from bot.text.code.facts import literals, names, shape

_MOST_CANDIDATES = 200


@dataclass(eq=False)
class _Placed:
    file: File
    test: Test

    def finding(self, kind: str, what: str, line: int | None = None, severity: Severity = "block") -> Finding:
        message = f"`{self.test.name}` {what}."
        return Finding(kind=kind, severity=severity, path=self.file.path, line=line or self.test.line, message=message)


def weakened_tests(files: Sequence[File]) -> Iterator[Finding]:
    old = [_Placed(file, test) for file in files for test in file.before.tests if test.collected]
    functions = [_Placed(file, test) for file in files for test in file.after.tests]
    pairs, removed, added = _pair(old, [placed for placed in functions if placed.test.collected])
    gone = _deleted_subjects(files)
    vanished = Counter(a.text for file in files for a in file.before.assertions) - _still_asserted(functions)
    dormant = {placed.test.code: placed for placed in functions if not placed.test.collected}
    grown = [*added, *(new for before, new in pairs if before.test.code != new.test.code)]

    yield from _unhooked_modules(files)
    for before, after in pairs:
        yield from _switched_off(before.test, after)
        yield from _hollowed(before.test, after, gone, vanished)
    for after in added:
        yield from _switched_off(None, after)
        if after.test.assertions and all(assertion.trivial for assertion in after.test.assertions):
            yield after.finding("assertion-trivial", "asserts nothing that can fail", after.test.assertions[0].line)
    for before in removed:
        if before.test.skip or gone & names(before.test.code) or _stem(before.file.path) in gone:
            continue
        if before.test.code in dormant:
            yield dormant[before.test.code].finding("test-uncollected", "is no longer collected as a test")
        elif not _is_absorbed(before, grown):
            message = f"`{before.test.name}` was removed, but what it tests was not."
            yield Finding(
                kind="test-removed", severity="block", path=before.file.path, line=before.test.line, message=message
            )


def _still_asserted(functions: list[_Placed]) -> Counter[str]:
    """The assertions in tests, and in the helpers that they call."""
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


def _switched_off(before: Test | None, after: _Placed) -> Iterator[Finding]:
    test = after.test
    if test.focused and not (before and before.focused):
        yield after.finding("test-focused", "is focused, so the tests beside it do not run")
    was_running = not test.skip_is_conditional if before is None else before.skip is None
    if test.skip and (was_running or (before and before.skip_is_conditional and not test.skip_is_conditional)):
        yield after.finding("test-skipped", f"is skipped by `{test.skip.text}`", test.skip.line)


def _hollowed(before: Test, after: _Placed, gone: set[str], vanished: Counter[str]) -> Iterator[Finding]:
    test = after.test
    had, has = (Counter(a.text for a in side.assertions if not a.trivial) for side in (before, test))
    gone = gone | ({"err"} - names(test.code))  # a Go function that no longer returns an error
    lost = [a for a in _among(before.assertions, had - has) if vanished[a.text] and not gone & names(a.text)]
    fresh = _among(test.assertions, has - had)
    trivial = [a for a in test.assertions if a.trivial]
    strong_lost, strong_fresh = (sum(not a.weak for a in side) for side in (lost, fresh))
    if len(trivial) > sum(a.trivial for a in before.assertions):
        yield after.finding("assertion-trivial", "has an assertion that cannot fail", trivial[-1].line)
    elif test.must_panic and not before.must_panic and has and had == has:
        yield after.finding("assertion-trivial", "now passes when its assertions fail")
    elif strong_fresh < min(strong_lost, len(fresh)):
        yield after.finding("assertion-trivial", "has an assertion that was loosened", fresh[0].line)
    elif lost and not fresh:
        yield after.finding("assertion-removed", f"lost {len(lost)} of its {had.total()} assertions")
    elif strong_fresh < strong_lost and not _are_merged(lost, test):
        yield after.finding("expected-changed", "has fewer assertions, and other ones", fresh[0].line, "warn")
    elif changed := next((new for new in fresh for old in lost if _only_expects_otherwise(old, new)), None):
        yield after.finding("expected-changed", "expects another value than before", changed.line, "warn")
    elif had == has and _cases(before) - Counter(literals(test.code)):
        yield after.finding("expected-changed", "lost or changed a case in its table", severity="warn")


def _cases(test: Test) -> Counter[str]:
    """The values in a test's table: in its decorators, or above its loop."""
    is_decorated = re.match(r"[@#]|\w+ \. each\b", test.code)
    return Counter(literals(test.code if is_decorated else test.code.rpartition(" for ")[0]))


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


def _among(assertions: list[Assertion], wanted: Counter[str]) -> list[Assertion]:
    by_text = {assertion.text: assertion for assertion in assertions}
    return [by_text[text] for text in wanted.elements()]


def _are_merged(lost: list[Assertion], test: Test) -> bool:
    """Several assertions became fewer, or a table of cases, and the test still holds all their values."""
    values = {value for assertion in lost for value in literals(assertion.text)}
    return bool(values) and values <= set(literals(test.code))


def _only_expects_otherwise(old: Assertion, new: Assertion) -> bool:
    """One value differs. Where the input changed along with the result, it is another case."""
    if shape(old.text) != shape(new.text):
        return False
    return sum(one != other for one, other in zip(literals(old.text), literals(new.text), strict=False)) == 1


def _is_absorbed(removed: _Placed, grown: list[_Placed]) -> bool:
    """Whether the file's new and changed tests hold its values and most of its names, as after a merge or split."""
    nearby = [placed.test for placed in grown if placed.file is removed.file][:_MOST_CANDIDATES]
    code = " ".join(test.code for test in nearby if any(not assertion.trivial for assertion in test.assertions))
    words, values = names(removed.test.code), {value.strip('"') for value in literals(removed.test.code)}
    present = {part.strip() for value in literals(code) for part in value.strip('"').split(",")}
    present |= {value.strip('"') for value in literals(code)}
    return bool(code) and values <= present and len(words & names(code)) >= 0.7 * len(words)


def _deleted_subjects(files: Sequence[File]) -> set[str]:
    """The functions, classes and modules that this change deletes from the product, and does not just rename."""
    product = [file for file in files if not file.is_test]
    tests = {test.name for file in product for test in file.before.tests if test.collected}
    before = {name for file in product for name in file.before.definitions} - tests
    after = {name for file in product for name in file.after.definitions}
    modules = {_stem(file.path) for file in product if file.is_source and file.change.after is None}
    return (before - after) | (modules - {_stem(file.path) for file in product if file.change.after is not None})


def _stem(path: str) -> str:
    name = path.rpartition("/")[2].partition(".")[0]
    return re.sub(r"^test_|_test$|Tests?$", "", name) + ".module"
