"""What the name of a CI job says about it."""

import re
from fnmatch import fnmatchcase

from bot.domain import Reported

TESTS = re.compile(r"(?i)(?<![a-z])(tests?|testing|pytest|jest|vitest|specs?)(?![a-z])")
_CLERICAL = re.compile(
    r"(?i)(?<![a-z])(cla|dco|label(l?er|s)?|triage|stale|wip|semantic|pr[ -]title|assign|greetings?|dependabot"
    r"|renovate|copilot|coderabbit|vercel|netlify|mergify)(?![a-z])"
)


def is_real(check: Reported) -> bool:
    """Return whether a check may be about the code, unlike one for a CLA, a label or a title."""
    return bool(TESTS.search(check.name)) or not _CLERICAL.search(f"{check.workflow} {check.name}")


def is_called(check: Reported, name: str) -> bool:
    """Return whether a check goes by this name or pattern, ignoring case.

    A job's name stands for all of its matrix, and for the jobs of a workflow that it calls.
    """
    actual, wanted = check.name.lower(), name.lower()
    return actual == wanted or actual.startswith((f"{wanted} (", f"{wanted} / ")) or fnmatchcase(actual, wanted)
