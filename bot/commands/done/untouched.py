"""Reads the files that a change leaves alone, where they show whether an exclusion switches tests off."""

import asyncio
from collections.abc import Sequence

from bot.commands.done.rules import of_changes
from bot.commands.done.rules.exclusions import needed_paths
from bot.commands.done.rules.gates import gates_among
from bot.commands.done.snapshot import File
from bot.config import Done
from bot.domain import Change
from bot.services.git.reader import GitReader
from bot.services.processes.changes import apply_rules

_MOST_FILES = 1_000
_MOST_BYTES = 200_000


async def untouched(
    reader: GitReader, fork: str, changes: Sequence[Change], config: Done, author: str = ""
) -> dict[str, str] | None:
    """Return the text of the other gates and tests by path, or None if nothing is excluded or they are too many."""
    gates = [file.change for file in gates_among([File(change) for change in changes])]
    if not gates or config.rules.weakening == "off":
        return None
    if not (exclusions := await apply_rules(of_changes.exclusions, gates, author=author)):
        return None
    others = (await reader.files(fork)).keys() - {change.old_path for change in changes}
    paths = await asyncio.to_thread(needed_paths, exclusions, sorted(others))
    if len(paths) > _MOST_FILES:
        return None
    found = await reader.read_all(fork, paths, _MOST_BYTES)
    return {path: found[path].decode("utf-8-sig", "replace") for path in sorted(found)}
