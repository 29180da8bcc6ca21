"""The rules that need nothing but a change's files, for those who go on to run its tests."""

import re
from collections.abc import Sequence

from bot.commands.done.rules import evaluate
from bot.commands.done.rules.logic import changed_logic
from bot.commands.done.snapshot import File, Snapshot
from bot.config import Done, Rules
from bot.domain import Inspection

_INLINE_TESTS = re.compile(r"(?m)^#\[cfg\(test\)\]")


def inspect(files: Sequence[File], config: Done) -> Inspection:
    static = Rules(criteria="off", ci="off", logic_needs_tests="off", weakening=config.rules.weakening)
    findings = evaluate(Snapshot(files), config.model_copy(update={"rules": static})).findings
    said = {f"{found.message} (`{found.path}`)": found for found in findings}
    faults = [text for text, found in said.items() if found.severity == "block" or found.kind == "config-loosened"]
    were = {test.code for file in files for test in file.before.tests}
    tests = (test for file in files for test in file.after.tests if test.collected and test.code not in were)
    return Inspection(
        faults=tuple(faults),
        warnings=tuple(text for text in said if text not in faults),
        needs_red=any(changed_logic(files, config.logic_paths)),
        test_files=tuple({path: None for f in files if f.is_test for path in (f.change.old_path, f.path)}),
        inline_tests={file.path: text for file in files if (text := _with_new_inline_tests(file))},
        new_tests=tuple(dict.fromkeys(test.name for test in tests)),
    )


def _with_new_inline_tests(file: File) -> str | None:
    """Rust keeps a module's tests at its end."""
    if file.is_test or not file.path.endswith(".rs"):
        return None
    (old, *old_tests), (_, *tests) = (_INLINE_TESTS.split(t or "", 1) for t in (file.change.before, file.change.after))
    return f"{old}\n#[cfg(test)]{tests[0]}" if tests and tests != old_tests else None
