"""A skill that a change touches must pass the linter."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bot.commands.done.snapshot import File, Finding
from bot.formats.skills import Files, entry_of
from bot.formats.skills.lint import lint

_IN_A_SKILL = re.compile(r"(?s)(.+)/(SKILL\.md)|((?:.*?/)??skills/[^/]+)/(.+)")


def touched(files: Sequence[File]) -> dict[str, set[str]]:
    """Return the changed paths in each folder that may be a skill.

    Folders under tests are left out, as a test's samples may be broken on purpose.
    """
    found = defaultdict(set)
    for file in files:
        for path in {file.path, file.change.old_path}:
            if (match := _IN_A_SKILL.fullmatch(path)) and not re.search(
                r"(^|/)(tests?|testdata|fixtures)/", match[1] or match[3]
            ):
                found[match[1] or match[3]].add(match[2] or match[4])
    return dict(sorted(found.items()))


def findings(skills: Mapping[str, Files]) -> Iterator[Finding]:
    """Lint each skill, and yield a finding for each problem."""
    for folder, files in skills.items():
        # Elsewhere, a folder named `skills` may be any package.
        if entry_of(files) or (files and ".claude/skills/" in folder):
            for problem in lint(folder.rpartition("/")[2], files):
                is_error = problem.severity == "error"
                yield Finding(
                    kind="skill-invalid" if is_error else "skill-style",
                    severity="block" if is_error else "warn",
                    path=f"{folder}/{problem.path}",
                    line=problem.line,
                    message=problem.message,
                )
