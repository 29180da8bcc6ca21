"""What the alterations of the tests come to."""

from collections.abc import Iterator, Sequence

from bot.commands.done.alterations import Alteration
from bot.commands.done.snapshot import Finding, Gap


def findings(alterations: Sequence[Alteration]) -> list[Finding]:
    """Return a warning for each alteration that is more than a rename or a merge."""
    warnings = (
        Finding(kind=found.kind, severity="warn", path=found.path, line=found.line, message=found.message)
        for found in alterations
        if found.weight != "quiet"
    )
    return list(dict.fromkeys(warnings))


def gaps(alterations: Sequence[Alteration]) -> Iterator[Gap]:
    """Yield a gap if the tests may check less than they did, as that must not pass unreviewed."""
    if any(alteration.weight == "lost" for alteration in alterations):
        yield Gap(message="The tests may check less than they did, and no reviewer has accounted for that.")
