"""The files of the clone in which `init` runs, and the stamp that tells its own from those that someone edited."""

import asyncio
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot import config
from bot.analysis import projects
from bot.entrances.init import released
from bot.services.git.checkout import Checkout
from bot.text.markers import digest

_WORKFLOW_STAMP = "# Written by `wardmote init`, which updates this file for as long as nobody edits it. ({})\n"
_CONFIG_STAMP = "# `wardmote init --check` replaces this file for as long as nobody edits it. ({})\n"


def stamped(path: str, text: str) -> str:
    """Return a file's text under a first line that holds its digest."""
    return (_CONFIG_STAMP if path == config.PATH else _WORKFLOW_STAMP).format(digest(text)[:8]) + text


@dataclass(frozen=True)
class Clone:
    """A clone's working tree."""

    root: Path

    def read(self, path: str) -> str | None:
        """Return a file's text, or None if there is no such file."""
        file = self.root / path
        return file.read_text(encoding="utf-8-sig", errors="replace") if os.path.isfile(file) else None  # noqa: PTH113 (a name may be too long)

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    @cached_property
    def paths(self) -> list[str]:
        """The paths of the files that git does not ignore."""
        listed = asyncio.run(
            Checkout(self.root).git.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        )
        return list(filter(None, (listed or "").split("\0")))

    def is_edited(self, path: str) -> bool:
        """Return whether a file exists, and is not as some release of `init` wrote it."""
        if (text := self.read(path)) is None or text == stamped(path, text.partition("\n")[2]):
            return False
        return not (path == config.PATH and released.wrote(text, self.read))

    def toolchain(self, verify: config.Verify) -> projects.Toolchain:
        return projects.toolchain(verify, self.read, self.paths)
