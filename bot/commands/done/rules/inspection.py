"""The rules that need nothing but a change's files, for those who go on to run its tests."""

import re
from collections.abc import Iterator, Sequence

from bot.commands.done.alterations import Alteration
from bot.commands.done.rules import evaluate
from bot.commands.done.rules.logic import may_change_logic
from bot.commands.done.rules.unknowns import is_too_nested
from bot.commands.done.rules.unparsed import is_snapshot
from bot.commands.done.snapshot import File, Snapshot
from bot.config import Done, Rules
from bot.domain import TOO_COSTLY, Inspection

_LOSSES = ("test-removed", "test-skipped", "assertion-removed", "assertion-trivial")
_TESTS = re.compile(r"(?m)^(?=#\[cfg\(test\)\]\s*mod \w+ \{)")
_MODULE = re.compile(r"(?m)^(?:pub(?:\(\w+\))? )?mod \w+;")


def inspect(files: Sequence[File], config: Done) -> Inspection:
    """Apply the rules that need only the files, and find the tests that a red-green proof must run."""
    static = Rules(criteria="off", ci="off", logic_needs_tests="off", weakening=config.rules.weakening)
    result = evaluate(Snapshot(files), config.model_copy(update={"rules": static}))
    said = {f"{found.message} (`{found.path}`)": found for found in result.findings}
    faults = [text for text, found in said.items() if found.severity == "block" or found.kind == "config-loosened"]
    reviewable = []
    if config.rules.weakening != "warn":
        unreviewed = _losses(files, [row.alteration for row in result.alterations])
        texts = dict.fromkeys(f"{found.message} (`{found.path}`)" for found in unreviewed)
        reviewable = [text for text in texts if text not in faults]
    faults += reviewable
    minified = (file.path for file in files if file.unread == "minified")
    faults += [f"`{path}` has minified code, which the rules cannot read." for path in minified]
    faults += [
        f"`{file.path}` takes too long to parse. Check its syntax." for file in files if file.unread == TOO_COSTLY
    ]
    faults += [f"`{file.path}` is nested too deeply for the rules to read." for file in files if is_too_nested(file)]
    warnings = said.keys() - set(faults)
    were = {test.code for file in files for test in file.before.tests}
    tests = (test for file in files for test in file.after.tests if test.collected and test.code not in were)
    return Inspection(
        faults=tuple(faults),
        reviewable=tuple(reviewable),
        warnings=tuple(text for text in said if text in warnings),
        needs_red=may_change_logic(files, config.logic_paths),
        test_files=tuple({path: None for f in files if f.is_test for path in (f.change.old_path, f.path)}),
        inline_tests=_inline_tests(files),
        old_test_files=tuple(
            {p: None for f in files if f.is_test or is_snapshot(f) for p in (f.change.old_path, f.path)}
        ),
        old_inline_tests=_old_inline_tests(files),
        new_tests=tuple(dict.fromkeys(test.name for test in tests)),
    )


def _losses(files: Sequence[File], alterations: Sequence[Alteration]) -> Iterator[Alteration]:
    """Yield the alterations that may have cost a check. With no reviewer to account for them, each is a fault."""
    old_names = {test.name for file in files for test in file.before.tests}
    for found in alterations:
        is_loss = found.weight == "lost" or (found.weight == "changed" and found.kind in _LOSSES)
        is_replaced = found.subject == "assertion" and (found.kind in _LOSSES or found.name not in old_names)
        if is_loss or is_replaced:
            yield found


def _inline_tests(files: Sequence[File]) -> dict[str, str]:
    """Return, by path, the old code of Rust source files with their new tests and `mod` lines spliced in.

    Rust keeps a module's tests at its end, and compiles a new module only once another declares it.
    """
    spliced, has_tests = {}, False
    for file in (file for file in files if file.path.endswith(".rs") and not file.is_test):
        (old, *old_tests), (new, *tests) = (_TESTS.split(t or "", 1) for t in (file.change.before, file.change.after))
        modules = [line for line in _MODULE.findall(new) if line not in old]
        if modules or (tests and tests != old_tests):
            spliced[file.path] = "\n".join([old, *modules, *tests])
            has_tests |= tests != old_tests
    # A new module without tests is declared too, so it must be there.
    empty = {f.path: "" for f in files if f.path.endswith(".rs") and f.change.before is None and not f.is_test}
    return empty | spliced if has_tests else {}


def _old_inline_tests(files: Sequence[File]) -> dict[str, str]:
    """Return, by path, the new code of Rust source files with their old tests, where those were edited."""
    spliced = {}
    for file in files:
        if file.path.endswith(".rs") and not file.is_test and file.change.before and file.change.after:
            (_, *old_tests), (new, *tests) = (_TESTS.split(text, 1) for text in (file.change.before, file.change.after))
            if old_tests and old_tests != tests:
                spliced[file.path] = "\n".join([new, *old_tests])
    return spliced
