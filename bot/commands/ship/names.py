"""The names of `/ship`'s branches. Each is a prefix, which the config can change, and then what it is for."""

import re

_NAME = re.compile(r".+?[/_-](?:issue-(\d{1,9})(?:-\d+)?|task-[\w-]+)")


def for_issue(prefix: str, number: int, count: int) -> str:
    """Return the name of an issue's first branch, or of a later one."""
    return f"{prefix}issue-{number}-{count}" if count > 1 else f"{prefix}issue-{number}"


def for_task(prefix: str, task: str, otherwise: str) -> str:
    """Return a name with the first words of a task, or with `otherwise` if none of them can be in one."""
    return f"{prefix}task-" + ("-".join(re.findall(r"[a-z0-9]+", task.lower())[:6])[:50] or otherwise)


def is_ships(branch: str) -> bool:
    """Return whether `/ship` may have made this branch, with any prefix. Anyone else may have, too."""
    return _NAME.fullmatch(branch) is not None


def issue_of(branch: str) -> int | None:
    """Return the number of the issue that a branch is for, or None if it is for a task."""
    found = _NAME.fullmatch(branch)
    return int(found[1]) if found and found[1] else None
