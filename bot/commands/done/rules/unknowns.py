"""What the rules could not see. A gap holds the verdict back, and a note only informs."""

from collections.abc import Iterator, Sequence

from bot.commands.done.rules.ci import CiStanding
from bot.commands.done.rules.gates import is_gate
from bot.commands.done.snapshot import Exemption, File, Gap, Snapshot
from bot.config import Done
from bot.text.markers import digest

_EXEMPT: dict[Exemption, str] = {
    "decision record": "This only adds a decision record, so it needs no CI.",
    "refactor": "A maintainer labelled this `refactor`, so it needs no new tests.",
    "dependency bot": "A dependency bot opened this, so it needs neither an issue nor new tests.",
    "revert": "This exactly undoes a merged change, so it needs no issue, and may take that change's tests away.",
}


def gaps(snapshot: Snapshot, *, unjudged: bool, needs_checks: bool, needs_proof: bool) -> Iterator[Gap]:
    """Yield a gap for each thing that had to be evaluated, and could not be."""
    pull = snapshot.pull
    if unjudged:
        yield Gap(message="Not every criterion was judged.")
    if isinstance(snapshot.proof, Gap) and needs_proof:
        yield snapshot.proof
    if needs_checks and snapshot.checks is None and pull is None:
        yield Gap(message="Typecheck and tests were not run.")
    unread = [
        f"`{file.path}` could not be read, as it is {file.unread}."
        for file in snapshot.files
        if file.unread and _must_be_read(file)
    ]
    unread += [f"`{f.path}` could not be read, as it is nested too deeply." for f in snapshot.files if is_too_nested(f)]
    if pull and not pull.is_whole:
        unread.append("No file was read, as the change is too large. Divide the work.")
    yield from (Gap(message=message, covers=digest(message, pull and pull.commit)) for message in unread)
    for name in pull.unreadable if pull else ():
        message = f"The linked issue {name} does not exist, or may not be read from here."
        yield Gap(message=message, covers=digest(message))


def notes(snapshot: Snapshot, config: Done, ci: CiStanding) -> Iterator[str]:
    """Yield the remarks that explain a result without changing its verdict."""
    pull = snapshot.pull
    if not snapshot.has_issue:
        how = "is linked" if pull else "was given"
        yield f"No issue {how}, so there are no criteria, and only the other rules apply."
    if snapshot.is_hitl and config.rules.hitl != "off" and not pull:
        yield "The issue is labelled `hitl`, so a person must approve this work."
    yield from (note for exemption, note in _EXEMPT.items() if pull and exemption in pull.exemptions)
    groups = {
        "Passed in CI": () if ci.is_waiting else ci.passed,
        "Not checked for weakened tests, as the language is not covered": [
            file.path for file in snapshot.files if file.is_source and not file.is_covered
        ],
        "Read only in part, because of a syntax error": [f.path for f in snapshot.files if f.after.has_syntax_error],
        "Not read, as binary or too large": [f.path for f in snapshot.files if f.unread and not _must_be_read(f)],
    }
    yield from (f"{what}: {_some(names)}." for what, names in groups.items() if names)


def is_too_nested(file: File) -> bool:
    """Return whether either version of a file was left unread because of how its code is nested."""
    return file.before.is_too_nested or file.after.is_too_nested


def _must_be_read(file: File) -> bool:
    return file.is_source or is_gate(file)


def _some(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:5]) + (f", and {len(names) - 5:,} more" if names[5:] else "")
