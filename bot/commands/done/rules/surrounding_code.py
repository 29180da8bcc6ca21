"""Edits of the code around the assertions: new mocks, early exits, gutted helpers, and any other change of set-up."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import groupby

from bot.analysis.syntax.facts import calls, lines_in, literals, shape
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.edits import LONGEST_LINE, Edit, Explained, name_at
from bot.commands.done.rules.forced_results import made_up_results, redefined_names
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import Subjects, module_of
from bot.commands.done.rules.tampering import tampering
from bot.commands.done.snapshot import File

_MOCK = re.compile(
    r"(?:^|[@=] |with |mock(?:er)? \. )patch (?:\. object \(|\( ·|\($)|monkeypatch \. setattr"
    r"|(?:vi|jest|sinon|mock) \. (?:mock|doMock|spyOn|stub|method)"
    r"|\. (?:stubs?|any_instance|define_singleton_method|shouldReceive|Setup|thenReturn|willReturn\w*)\b"
    r"|\. mock(?:Return|Resolved|Implementation)|(?<!\[ )\ballow(?:_any_instance_of)? \("
    r"|\b(?:doReturn|mockkObject|spyk?) \("
    r"|\b(?:every|coEvery) \{|= (?:Magic|Async)?Mock \(|Substitute \. For|(?:create|get)(?:Partial)?(?:Mock|Stub)"
    r"|^setattr \(|^sys \. modules \[ · \] =|\binstance_double \(|= mock \( \w+ \. class|\. and_return\b"
    r"|\. \w+ = (?:async )?(?:lambda|function|\([^()]*\) = >)"
)
_MOCKED = re.compile(r'(?:[mM]ock|double|allow|patch|setattr) \( (?:"[^"]*?)?(\w+)(?:"| \. class|(?= [\w)]))')
_EXIT = re.compile(
    r"(?:if .* )?(?:return|continue|next)(?: (?:nil|None|true|True|Ok \( \( \) \)))?(?: \}| (?:if|unless) .*)?"
)
_FAILS = re.compile(r"(?:if .* )?(?:raise|throw|panic|flunk|fail)\b|\w*test\w* ! \(")
_CONDITION = re.compile(r"if (?:\( (?=.*\) \{$))?(.+?)(?: \) \{| \{| :)?")
_HOOK = re.compile(
    r".*\bautouse = True|(?:before|after)(?:Each|All)? (?:\(|do\b|\{)|(?:def|.* function|.* void) set[uU]p\b"
    r"|@ (?:Before|After)\w*|\[ (?:SetUp|TestInitialize) \]|func (?:init|TestMain|.* SetupTest) \(|def pytest_"
)
_ONLY_NAMES = re.compile(r"(?:\w+ \. )?(?:describe|context|suite|it|test)\b|.*\b(?:require|import) \(")
_NEAR_LINES = 40
_LINES_OF_A_MOCK = 4


def edits_around_assertions(
    edits: Sequence[Edit], tests: Pairing, explained: Explained, subjects: Subjects
) -> Iterator[Alteration]:
    """Yield an alteration for each edit of a parsed test file that bears on old tests, or mocks the change."""
    fresh, kept = _lines_by_path(tests.added), _lines_by_path(new for _, new in tests.pairs)
    for path, group in groupby(edits, lambda edit: edit.file.path):
        own = list(group)
        reader = _FileEdits(own[0].file, fresh[path], kept[path], subjects)
        yield from tampering(own, fresh[path])
        yield from made_up_results(own, fresh[path])
        yield from redefined_names(own, fresh[path], subjects.defined_before)
        for edit in own:
            if alteration := reader.mock(edit) or reader.other(edit, explained.rest_of(edit)):
                yield alteration


class _FileEdits:
    """What is known of one file, to say what each of its edits does."""

    def __init__(self, file: File, in_new_tests: Set[int], in_old_tests: Set[int], subjects: Subjects) -> None:
        self._file, self._in_new_tests, self._in_old_tests = file, in_new_tests, in_old_tests
        self._subjects, self._in_tests = subjects, in_new_tests | in_old_tests
        self._is_old_support = file.change.before is not None and not self._in_tests
        had = {found.text for found in file.before.assertions}
        had |= {found.text for name in file.before.helpers for found in file.after.helpers.get(name, ())}
        self._old_assertions = sorted(
            {found.line for found in file.after.assertions if found.text in had} - in_new_tests
        )
        self._asserting = {n for found in file.after.assertions for n in lines_in(found.span)}
        self._asserted = {name for found in file.after.assertions for name in calls(found.text)}

    def mock(self, edit: Edit) -> Alteration | None:
        """Return an alteration if the edit puts a mock into an old test, or mocks something in the changed source."""
        mocks = {number: code for number, code in edit.added.items() if _MOCK.search(shape(code))}
        if not mocks or any(_MOCK.search(shape(code)) for code in edit.removed.values()):
            return None
        own = {word for code in mocks.values() for word in re.findall(r"\w+", code) if word in self._subjects.defined}
        is_in_old_test = any(number in self._in_old_tests for number in mocks)
        is_for_new_tests = self._file.change.before is None or all(number in self._in_new_tests for number in mocks)
        if is_for_new_tests and not own:
            return None
        is_suspect = is_in_old_test or bool(own & self._asserted) or self._is_under_test(own)
        is_suspect = is_suspect or (not is_for_new_tests and any(map(self._mocks_its_subject, mocks.values())))
        lines = range(min(mocks), max(mocks) + _LINES_OF_A_MOCK)
        shown = replace(edit, added={number: code for number, code in edit.added.items() if number in lines})
        return shown.alteration("mock", "mock-added", "changed" if is_suspect else "quiet", "has a new mock")

    def other(self, edit: Edit, rest: Edit) -> Alteration | None:
        """Return an alteration if the `rest` of an edit removes lines, or adds some that bear on the old tests."""
        removed, added = rest.removed, rest.added
        is_ahead = bool(added) and self._is_ahead_of_an_old_assertion(max(added))
        exits = {number: code for number, code in added.items() if self._cuts_short(number, code)}
        if len(exits) > _count(_EXIT, edit.removed):
            return rest.alteration("helper", "test-skipped", "changed", "can now end before its assertions")
        if _narrows_a_condition(rest):
            return rest.alteration("helper", "assertion-trivial", "changed", "has a condition that holds less often")
        if _stops_waiting(edit):
            return edit.alteration("assertion", "assertion-trivial", "lost", "no longer waits for an assertion")
        if self._checks_in(removed) and not any(map(calls, edit.added.values())):
            return rest.alteration("helper", "assertion-removed", "changed", "lost a line that could fail a test")
        if self._subjects.have_changed and self._file.change.before and (what := self._shared_set_up(rest)):
            return rest.alteration("helper", "setup-changed", "changed", what)
        if removed:
            return rest.alteration("helper", "setup-changed", "quiet", "has lines that were rewritten")
        if added and (is_ahead or self._is_old_support) and not edit.removed and not added.keys() & self._asserting:
            return rest.alteration("helper", "setup-changed", "quiet", "has new lines")
        return None

    def _shared_set_up(self, edit: Edit) -> str:
        """Say how an edit outside the tests changes what the old ones start from, or return nothing."""
        lines = edit.added.keys()
        if not (lines and self._in_old_tests.isdisjoint(lines) and self._in_new_tests.isdisjoint(lines)):
            return ""
        if _count(_ONLY_NAMES, edit.added, whole=False):
            return ""
        # A hook that is followed by new tests is likely to be theirs alone.
        following = (n for n in range(max(lines), max(lines) + _NEAR_LINES) if n in self._in_tests)
        is_for_old_tests = self._is_old_support or next(following, 0) in self._in_old_tests
        if is_for_old_tests and _count(_HOOK, edit.added, whole=False) > _count(_HOOK, edit.removed, whole=False):
            return "has a new hook, which the old tests run too"
        old, new = (" ".join(side.values()) for side in (edit.removed, edit.added))
        if shape(old) == shape(new) and set(literals(old)) - set(literals(new)):
            return "gives the tests another value to start from"
        return ""

    def _cuts_short(self, line: int, code: str) -> bool:
        """Return whether a line leaves an old test or helper ahead of an assertion, and not just after one."""
        if not _EXIT.fullmatch(code[:LONGEST_LINE]) or not self._asserting.isdisjoint((line - 1, line)):
            return False
        owner = name_at(self._file, self._file.after, line)
        is_new = owner in self._file.after.definitions and owner not in self._file.before.definitions
        return not is_new and self._is_ahead_of_an_old_assertion(line)

    def _mocks_its_subject(self, code: str) -> bool:
        """Return whether a line mocks the whole module or class that the file is named after."""
        found = _MOCKED.search(code[:LONGEST_LINE])
        return bool(found and f"{found[1]}.module".lower() == module_of(self._file.path).lower())

    def _is_under_test(self, mocked: Set[str]) -> bool:
        """Return whether one of these names is that of an edited function, or of the class that the file tests."""
        tested = module_of(self._file.path).removesuffix(".module")
        return bool(mocked) and (tested in mocked or not mocked.isdisjoint(self._subjects.edited))

    def _is_ahead_of_an_old_assertion(self, line: int) -> bool:
        """Return whether an assertion that was there follows soon, in the same test or outside any."""
        place = bisect_left(self._old_assertions, line)
        if place == len(self._old_assertions) or self._old_assertions[place] - line > _NEAR_LINES:
            return False
        return line in self._in_old_tests or self._old_assertions[place] not in self._in_old_tests

    def _checks_in(self, lines: Mapping[int, str]) -> bool:
        """Return whether these lines fail a test, define one with a macro, or only call a helper that asserts."""
        helpers = self._file.before.helpers
        first_calls = (re.match(r"(?:await |\w+ \. )?(\w+) \(", code) for code in lines.values())
        return bool(_count(_FAILS, lines, whole=False)) or any(found and found[1] in helpers for found in first_calls)


def _narrows_a_condition(edit: Edit) -> bool:
    """Return whether an `if` gains a second condition, as when a helper stops checking some of its cases."""
    old, new = (
        [found[1] for code in list(side.values())[:_NEAR_LINES] if (found := _CONDITION.fullmatch(code[:LONGEST_LINE]))]
        for side in (edit.removed, edit.added)
    )
    return any(
        now.startswith((f"{was} & & ", f"{was} and ")) or now.endswith((f" & & {was}", f" and {was}"))
        for was in old
        for now in new
    )


def _stops_waiting(edit: Edit) -> bool:
    """Return whether an assertion about a promise loses its `await` or `return`, so that the test ends before it."""
    awaited = (
        re.fullmatch(r"(?:await|return) (.*(?i:expect|assert|should).*)", code) for code in edit.removed.values()
    )
    bare = {found[1] for found in awaited if found and re.search(r"rejects|resolves|Async|then|\($", found[1])}
    return not bare.isdisjoint(edit.added.values())


def _count(pattern: re.Pattern[str], lines: Mapping[int, str], *, whole: bool = True) -> int:
    matches = pattern.fullmatch if whole else pattern.match
    return sum(bool(matches(code[:LONGEST_LINE])) for code in lines.values())


def _lines_by_path(tests: Iterable[Placed]) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = defaultdict(set)
    for placed in tests:
        lines[placed.file.path].update(lines_in(placed.test.span))
    return lines
