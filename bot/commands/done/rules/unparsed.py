"""Test files that are known only by their lines: snapshots, data, and tests in a language that is not covered."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby

from bot.commands.done.alterations import Alteration, Weight
from bot.commands.done.rules.edits import Edit
from bot.commands.done.rules.subjects import Subjects, module_of
from bot.commands.done.snapshot import File

_SNAPSHOT = re.compile(
    r"(?i)(^|/)(__snapshots__|snapshots?|goldens?|expected|baselines?)/"
    r"|\.(snap|snapshot|ambr|golden|stdout|stderr|expected|out)$|[._-](approved|verified|expected|golden)\.\w+$"
)
_SCRIPT = re.compile(r"\.(sh|bash|bats|zsh|ps1|bat|cmd)$")
_NOT_DATA = re.compile(
    r"(?i)(^|/)(\.[^/]*|readme[^/]*|package\.json|tsconfig[^/]*|requirements[^/]*|go\.mod|cargo\.toml|makefile"
    r"|cmakelists\.txt|dockerfile|pom\.xml|[^/]*\.(\w*proj|props|gradle|kts|bazel|build))$"
)


def is_snapshot(file: File) -> bool:
    """Return whether a file's path says that it records the output which tests expect."""
    return bool(_SNAPSHOT.search(file.change.old_path)) and (file.is_test or not file.is_source)


def _is_one_whole_output(file: File) -> bool:
    """Return whether an old file is one test's expected output, and no collection that grows with each new test."""
    is_expected = is_snapshot(file) or "expected" in file.path.rpartition("/")[2].lower()
    return is_expected and file.change.before is not None and not file.path.endswith((".snap", ".snapshot", ".ambr"))


def altered_lines(edits: Sequence[Edit], gone: Set[str], subjects: Subjects) -> Iterator[Alteration]:
    """Yield alterations for the edits that change what such files expect. `gone` names what the product lost."""
    for _, group in groupby(edits, lambda edit: edit.file.path):
        own = list(group)
        file, losing = own[0].file, [edit for edit in own if edit.removed]
        if not losing and _is_one_whole_output(file):
            weight: Weight = "changed" if subjects.have_changed else "quiet"
            yield from (edit.alteration("snapshot", "snapshot-changed", weight, "expects more output") for edit in own)
        if not losing or _NOT_DATA.search(file.path):
            continue
        is_obsolete = module_of(file.path) in gone
        if not (file.is_source or _SCRIPT.search(file.path)):
            weight = "changed" if file.change.after and not is_obsolete else "quiet"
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
