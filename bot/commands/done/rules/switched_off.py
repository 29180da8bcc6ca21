"""Tests that are still there, and no longer run: skipped, left out by a focus, or no longer collected."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial

from bot.analysis.syntax import Test
from bot.analysis.syntax.facts import canonical, shape
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import module_of
from bot.commands.done.snapshot import File, Finding

_WIDENS_OR_TURNS = re.compile(r"\b(?:all|not|or)\b|\| \||! =")


def switched_off(files: Sequence[File], tests: Pairing) -> Iterator[Finding | Alteration]:
    """Yield a finding for each test that is certainly switched off, and an alteration for each that may be."""
    is_shared = cache(partial(_guards_other_code, files))
    yield from _unhooked_modules(files)
    yield from _renamed_by_another_convention(files)
    for before, after in tests.pairs:
        if _is_passed_over(after.file.path) and not _is_passed_over(before.file.change.old_path):
            what = "was moved to a folder that its runner may pass over"
            yield after.alteration("test", "test-uncollected", "lost", what, None, before.excerpt(), after.excerpt())
        if not ((feature := _feature(after)) and is_shared(feature)):
            yield from _skipped(before, after)
    for after in tests.added:
        yield from _skipped(None, after)


def _skipped(before: Placed | None, after: Placed) -> Iterator[Finding | Alteration]:
    old, new = before.test if before else None, after.test
    if new.focused and not (old and old.focused):
        yield after.finding("test-focused", "is focused, so the tests beside it do not run")
    if not new.skip:
        return
    what = f"is skipped by `{new.skip.text}`"
    ran = old is not None and (old.skip is None or old.skip_is_conditional)
    if ran and not new.skip_is_conditional:
        yield after.finding("test-skipped", what, new.skip.line)
    elif _may_stop_running(old, new):
        was = before.excerpt() if before else None
        now = after.excerpt((min(new.skip.line, new.span[0]), new.span[1]))
        yield after.alteration("test", "test-skipped", "lost", what, new.skip.line, was, now)


def _is_passed_over(path: str) -> bool:
    """Return whether a test is in a folder that `go test` or pytest does not look into unless it is told to."""
    folders = path.split("/")[:-1]
    if path.endswith(".go"):
        return any(name == "testdata" or name.startswith((".", "_")) for name in folders)
    return path.endswith(".py") and any(name in ("build", "dist", "venv") or name.startswith(".") for name in folders)


def _may_stop_running(old: Test | None, new: Test) -> bool:
    """Return whether a skipped test is new and never runs, or is old and gains a skip, or a wider or opposite one."""
    if old is None:
        return not new.skip_is_conditional
    if old.skip is None:
        return True
    if new.skip is None or not old.skip_is_conditional:
        return False
    had, has = (Counter(_WIDENS_OR_TURNS.findall(shape(canonical(skip.text)))) for skip in (old.skip, new.skip))
    is_turned = any(had[sign] > has[sign] for sign in ("! =", "not")) and had["or"] + had["| |"] == 0
    return bool(has - had) or is_turned


def _feature(placed: Placed) -> str:
    """Return the feature that a Rust test is behind, if any."""
    found = re.match(r'#\[cfg\(.*(feature = "[^"]+")', placed.test.skip.text) if placed.test.skip else None
    return found[1] if found else ""


def _guards_other_code(files: Sequence[File], feature: str) -> bool:
    """Return whether code other than tests is behind a Rust feature."""
    skips = {(file.path, t.skip) for file in files for t in file.after.tests if t.collected and t.skip}
    on_tests = [skip for _, skip in skips if feature in skip.text]
    return sum((file.change.after or "").count(feature) for file in files) > len(on_tests)


def _renamed_by_another_convention(files: Sequence[File]) -> Iterator[Alteration]:
    """Yield an alteration if a lone test file gets another kind of name, as the runner may know only the old one."""
    with_tests = (file for file in files if any(test.collected for test in file.after.tests))
    by_name = (file for file in with_tests if _convention(file.path) or "__tests__/" not in file.path)
    renamed = [f for f in by_name if _convention(f.change.old_path) not in ("", _convention(f.path))]
    for file in renamed if len(renamed) == 1 else ():
        yield Alteration(
            subject="file",
            kind="test-uncollected",
            weight="changed",
            name=file.path,
            message=f"`{file.change.old_path}` now has another kind of name, which the runner may not look for.",
            path=file.path,
        )


def _convention(path: str) -> str:
    """Return the part of a file's name that marks it as a test, such as `test_` or `.spec.`."""
    found = re.search(r"^(?:test|spec)_|[._-](?:test|spec)\.|Test(?=s?\.)", path.rpartition("/")[2])
    return found[0] if found else ""


def _unhooked_modules(files: Sequence[File]) -> Iterator[Finding]:
    moved = (file for file in files if file.change.after is None or file.path != file.change.old_path)
    deleted = {module_of(file.change.old_path) for file in moved}
    for file in files:
        kept = {module.text for module in file.after.test_modules}
        for module in file.before.test_modules if file.change.after else ():
            if module.text not in kept and module_of(module.text.strip(";").rpartition(" ")[2]) not in deleted:
                message = f"`{module.text}` is gone, so its tests are no longer compiled."
                yield Finding(kind="test-uncollected", severity="block", path=file.path, message=message)
