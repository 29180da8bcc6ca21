"""`wardmote skill lint`, which needs no model, no settings and no repository."""

import asyncio
import json
import os
from pathlib import Path

from bot.errors import UsageError
from bot.formats.skills import ENTRY
from bot.formats.skills.lint import lint
from bot.services import skill_files
from bot.text.templates import counted


def show(paths: list[Path], *, as_json: bool) -> int:
    """Lint the skills at these paths, print their problems, and return the exit code."""
    folders = dict.fromkeys(folder for path in paths for folder in _skills(path))
    found = {
        folder: lint(
            Path(os.path.normpath(folder.absolute())).name,
            asyncio.run(skill_files.files(skill_files.SkillsOnDisk(Path()), str(folder))),
        )
        for folder in folders
    }
    severities = [problem.severity for problems in found.values() for problem in problems]
    errors, warnings = severities.count("error"), severities.count("warning")
    if as_json:
        skills = [
            {"path": f.as_posix(), "problems": [p.model_dump() for p in problems]} for f, problems in found.items()
        ]
        print(json.dumps({"errors": errors, "warnings": warnings, "skills": skills}, indent=2))
    else:
        for folder, problems in found.items():
            for problem in problems:
                line = f"{folder / problem.path}:{problem.line}: {problem.severity}: {problem.message} [{problem.rule}]"
                print("".join(filter(str.isprintable, line)))
        print(f"{counted(len(found), 'skill')}: {counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    return 1 if errors else 0


def _skills(path: Path) -> list[Path]:
    """Return the folder of the skill that a file belongs to, or of every skill in or below a folder."""
    if not path.exists():
        raise UsageError(f"There is no `{path}`.")
    if path.is_file():
        found = [folder for folder in path.parents if _is_skill(folder)][:1]
    elif _is_skill(path):
        found = [path]
    else:
        linked = [folder for folder in sorted(path.glob("*/")) if folder.is_symlink() and _is_skill(folder)]
        found = [file.parent for file in skill_files.walk(path) if file.name.lower() == ENTRY.lower()] + linked
    if not found:
        raise UsageError(f"`{path}` is no skill, and holds none. A skill is a folder with a `{ENTRY}`.")
    return found


def _is_skill(folder: Path) -> bool:
    return any(folder.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))
