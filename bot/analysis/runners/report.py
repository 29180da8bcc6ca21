"""What every reader of a test runner's output returns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.analysis.proof import CaseOutcome, ReportedTest
from bot.domain import logs

CRASHED = "a test program crashed, or stopped before its last test"
UNREAD = "not all of its failures could be read"
_MESSAGE_CHARACTERS = 200


class Report(NamedTuple):
    """The result of each test that a runner printed. There is none if the output is not this runner's."""

    cases: Sequence[ReportedTest] = ()
    other_fault: str = ""
    """A clause that says what went wrong besides any test."""
    log: str = ""
    """The output without the lines of tests that pass, where those would bury the failures."""


def case(group: str, name: str, outcome: CaseOutcome, message: str = "") -> ReportedTest:
    """Return a test's result with no terminal control, and only the start of its message, on one line."""
    said = logs.head(" ".join(logs.plain(message[:5_000]).split()), _MESSAGE_CHARACTERS)
    return ReportedTest(group=logs.plain(group), name=logs.plain(name), outcome=outcome, message=said)


def single_spaced(output: str) -> str:
    """Return the output with each run of blank lines cut to one. They say nothing, and each would be read in turn."""
    return re.sub(r"\n{3,}", "\n\n", output)
