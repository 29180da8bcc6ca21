"""A skill that a change touches must gain no fault."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from bot.commands.done.snapshot import File, Finding
from bot.formats.skills import Files, LinkedFiles, entry_of
from bot.formats.skills.lint import Problem, lint_as_any

_IN_A_SKILL = re.compile(r"(?s)(.+)/(SKILL\.md)|((?:.*?/)??skills/[^/]+)/(.+)")
_NEAR_SKILLS = re.compile(r"(?i)skill|(^|/)\.(claude|agents)(/|$)")
_LAYOUT = {"triggers", "job", "steps", "constraints"}
_HOUSE_STYLE = {*_LAYOUT, "length", "key", "link"}


def may_touch(files: Sequence[File]) -> bool:
    """Return whether a change may touch a skill or a link to one, as far as the change alone can tell.

    A link's text is its target, with no line break.
    """
    return any(
        _NEAR_SKILLS.search(file.path)
        or _NEAR_SKILLS.search(file.change.old_path)
        or (file.change.after and "\n" not in file.change.after)
        for file in files
    )


def touched(files: Sequence[File], linked: Collection[str] = ()) -> dict[str, set[str]]:
    """Return the changed paths in each folder that may be a skill, or that is `linked` from `.claude/skills`.

    Folders under tests are left out, as a test's samples may be broken on purpose.
    """
    found = defaultdict(set)
    for file in files:
        for path in {file.path, file.change.old_path}:
            if folder := next((folder for folder in linked if path.startswith(f"{folder}/")), None):
                found[folder].add(path.removeprefix(f"{folder}/"))
            elif (match := _IN_A_SKILL.fullmatch(path)) and not re.search(
                r"(^|/)(tests?|testdata|fixtures)/", match[1] or match[3]
            ):
                found[match[1] or match[3]].add(match[2] or match[4])
    return dict(sorted(found.items()))


def findings(skills: Mapping[str, Files], changed: Sequence[File] = ()) -> Iterator[Finding]:
    """Yield a finding for each problem that the change gave a skill.

    The house style is asked only of a skill that had its layout before, as a project may have a style of its own.
    """
    for folder, given in skills.items():
        files = given if isinstance(given, LinkedFiles) else LinkedFiles(given)
        if files.fault:
            if files.loops:
                yield Finding(kind="skill-invalid", severity="block", path=folder, message=files.fault)
            else:  # it may work for its author
                yield Finding(kind="skill-style", severity="warn", path=folder, message=files.fault)
            continue
        # Elsewhere, a folder named `skills` may be any package.
        if not (entry_of(files) or (files and (".claude/skills/" in folder or files.names))):
            continue
        earlier = _earlier_problems(folder, files, changed)
        keeps_style = earlier is not None and not any(p.rule in _LAYOUT or p.rule == "frontmatter" for p in earlier)
        known = Counter(map(_identity, earlier or ()))
        for problem in lint_as_any(_names(folder, files), files):
            known[_identity(problem)] -= 1
            is_error = problem.severity == "error"
            if known[_identity(problem)] < 0 and (is_error or keeps_style or problem.rule not in _HOUSE_STYLE):
                yield Finding(
                    kind="skill-invalid" if is_error else "skill-style",
                    severity="block" if is_error else "warn",
                    path=f"{folder}/{problem.path}",
                    line=problem.line,
                    message=problem.explained,
                    waived_as=problem.waived_as or problem.message,
                )


def _earlier_problems(folder: str, files: LinkedFiles, changed: Sequence[File]) -> list[Problem] | None:
    """Return the problems that a skill had before the change, wherever it was then, or None if it is new."""
    changes = {file.path: file.change for file in changed}
    entry = changes.get(f"{folder}/{entry_of(files)}")
    old_folder = entry.old_path.rpartition("/")[0] if entry else folder
    earlier = {path: text for path, text in files.items() if f"{folder}/{path}" not in changes}
    for change in changes.values():
        if change.old_path.startswith(f"{old_folder}/") and (change.before is not None or change.unread):
            earlier[change.old_path.removeprefix(f"{old_folder}/")] = change.before
    return lint_as_any(_names(old_folder, files), earlier) if changed and earlier else None


def _names(folder: str, files: LinkedFiles) -> list[str]:
    return [folder.rpartition("/")[2], *files.names]


def _identity(problem: Problem) -> tuple[str, str, str]:
    """Return what stays the same of a problem when its line moves, or its figure or its hint changes."""
    return problem.rule, problem.path, re.sub(r" \d[\d,]*| There is `.*", "", problem.message)
