"""Edits that leave the old tests' assertions as they are written, and keep them from running or failing."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from bot.analysis.syntax.facts import shape
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.edits import LONGEST_LINE, Edit, name_at
from bot.commands.done.snapshot import File


class _Sign(NamedTuple):
    """A kind of edit. Its patterns are for the `shape` of a line, in which `·` stands for any literal."""

    kind: str
    what: str
    gained: str = ""
    """What an added line has, and no removed line of the same edit."""
    kept: str = ""
    """What a removed line must have had."""
    lost: str = ""
    """What a removed line had, and no added line of the same file."""


_SIGNS = (
    _Sign(
        "test-skipped",
        "can now end the whole run of tests",
        gained=r"^(?:at_exit \{ )?(?:(?:os|sys|process|System) \. )?_?[eE]xit (?:! )?\( · \)|^pytest \. exit \(",
    ),
    _Sign("test-skipped", "no longer runs the tests of its package", lost=r"\bm \. Run \( \)"),
    _Sign(
        "test-uncollected",
        "may take tests out of the run",
        gained=r"^del (?:[tT]est\w+$|items \[)|\. __test__ = |^items \. pop \(|^· & & (?:it|test|describe) \("
        r"|^(?:global|globalThis) \. (?:it|test|describe|expect) = |^def pytest_(?:pyfunc_call|runtest_protocol) ",
    ),
    _Sign("test-uncollected", "may take tests out of the run", lost=r"^@ Nested$"),
    _Sign("test-uncollected", "is now abstract", gained=r"\babstract class \w*Test", kept=r"\bclass \w*Test"),
    _Sign("test-uncollected", "is now only a template", gained=r"\bshared_examples\b", kept=r"\bdescribe\b"),
    _Sign(
        "test-skipped",
        "now runs over fewer of its cases",
        gained=r"\[ (?:· )?(?::|\. \.) (?:- )?· \]|\[ · : \]|\bin \[ \] :| in \[ .* if "
        r"|\. (?:slice|filter|take|limit|reject|Where|Take) [({]",
        kept=r"^for(?:each)? |\. (?:each|forEach) |\. parametrize \(",
    ),
    _Sign("assertion-trivial", "no longer waits for its assertions", gained=r"\basync void\b", kept=r"\basync Task\b"),
    _Sign(
        "assertion-trivial",
        "may now pass when its assertions fail",
        gained=r"\. outcome = ·|\braises \( AssertionError|\bexpected = AssertionError|^runCatching \{ assert"
        r"|catch_unwind \( \| \| assert|^let _ = \| \| assert|^(?:_ = Assert|go (?:assert|require)) \."
        r"|^(?:expect|assert).* rescue ·$|^defer func \( \) \{ (?:_ = )?recover \( \) \}|[=(] & testing \. T \{ \}"
        r"|expectException \( (?:\\ )?Throwable|^# \[ cfg \( (?:all \( test )?any \( \)"
        r"|^expect \. extend \( \{ to(?:Be|Equal) ",
    ),
    _Sign("test-skipped", "now tries again when it fails", gained=r"\. retryTimes \(|\. mark \. flaky\b"),
)
_SKIPS = r"^pytest \. (?:skip|xfail) \(|\. before (?:\( : \w+ \) )?\{ skip\b"
_SETS_UP_THE_RUN = re.compile(r"(?i)(^|/)(conftest|\w*_helper|[\w.-]*setup[\w.-]*)\.\w+$")


def tampering(edits: Sequence[Edit], in_new_tests: Set[int]) -> Iterator[Alteration]:
    """Yield an alteration for each of one file's edits that may stop the old tests, or their failures."""
    file = edits[0].file
    if not (any(test.collected for test in file.before.tests) or _SETS_UP_THE_RUN.search(file.path)):
        return
    all_added = [shape(code[:LONGEST_LINE]) for edit in edits for code in edit.added.values()]
    signs = [sign for sign in _SIGNS if not _has(sign.lost, all_added)]
    for_old_tests = _ForOldTests(file, in_new_tests)
    for edit in edits:
        own = replace(edit, added={number: code for number, code in edit.added.items() if number in for_old_tests})
        removed, added = ([shape(code[:LONGEST_LINE]) for code in side.values()] for side in (own.removed, own.added))
        if sign := next((sign for sign in signs if file.change.after and _shows(sign, removed, added)), None):
            yield own.alteration("helper", sign.kind, "changed", sign.what)
        elif for_old_tests.skips(own):
            continue
        elif _has(_SKIPS, added) and not _has(_SKIPS, removed):
            yield own.alteration("helper", "test-skipped", "changed", "can now skip the tests that use it")
        elif any(code in ("return", "break") and _is_followed(file, number) for number, code in own.added.items()):
            yield own.alteration("helper", "test-skipped", "changed", "has code that is no longer reached")


class _ForOldTests:
    """The lines of a file that bear on its old tests: all but new tests, and new functions that must be asked for."""

    def __init__(self, file: File, in_new_tests: Set[int]) -> None:
        self._file, self._in_new_tests = file, in_new_tests
        self._skips = {test.skip.line for test in file.after.tests if test.collected and test.skip}
        self._automatic = {
            test.name
            for test in file.after.tests
            if test.name.startswith(("pytest_", "TestMain"))
            or any("autouse=True" in line for line in file.lines[1][test.span[0] - 1 : test.line])
        }

    def __contains__(self, line: int) -> bool:
        file = self._file
        owner = name_at(file, file.after, line)
        is_new = owner in file.after.definitions and owner not in file.before.definitions
        return line not in self._in_new_tests and (not is_new or owner in self._automatic)

    def skips(self, edit: Edit) -> bool:
        """Return whether an edit adds a skip that is already known as a test's own."""
        return not self._skips.isdisjoint(edit.added)


def _is_followed(file: File, number: int) -> bool:
    """Return whether the next statement after a line is in the same block, going by its indentation."""
    line, *rest = file.lines[1][number - 1 : number + 2]
    following = next(filter(str.strip, rest), "")
    is_level = len(line) - len(line.lstrip()) == len(following) - len(following.lstrip())
    return is_level and bool(re.match(r"\s*(?!case\b|default\b|function\b)[\w$]", following[:LONGEST_LINE]))


def _shows(sign: _Sign, removed: list[str], added: list[str]) -> bool:
    if sign.lost:
        return _has(sign.lost, removed)
    if sign.kept:
        removed, added = ([line for line in side if re.search(sign.kept, line)] or side for side in (removed, added))
    return _has(sign.gained, added) and not _has(sign.gained, removed) and (not sign.kept or _has(sign.kept, removed))


def _has(pattern: str, lines: list[str]) -> bool:
    return bool(pattern) and any(re.search(pattern, line) for line in lines)
