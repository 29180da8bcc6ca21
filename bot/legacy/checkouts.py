"""Adapters for running git, and for a user's checkout."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from bot.analysis import diffs
from bot.domain import Change, Edit, Value
from bot.errors import WardmoteError
from bot.services.git import checkout
from bot.services.git.checkout import Checkout
from bot.services.git.process import Git
from bot.services.shell import run_as_user

MAX_FILES = checkout.MAX_FILES
MAX_FILE_BYTES = diffs.MAX_FILE_BYTES


async def git(
    root: Path, *arguments: str, given: bytes = b"", into: IO[bytes] | None = None, variables: Mapping[str, str] = {}
) -> bytes | None:
    """Return git's output, or None if it failed or is not installed."""
    try:
        output = await Git.of_user(root).with_variables(**variables).run(*arguments, given=given)
    except WardmoteError:
        return None
    if into is None:
        return output
    into.write(output)
    return b""


class Ran(Value):
    """A command that was run, with the end of its output."""

    passed: bool
    output: str


class Worktree:
    """The part of a Checkout that tells what it has changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._checkout = Checkout(root)

    async def resolve(self, base: str) -> tuple[str, str]:
        return await self._checkout.resolve(base)

    async def file_at(self, commit: str, path: str) -> bytes | None:
        return await git(self._root, "cat-file", "blob", f"{commit}:{path}")

    async def changes(self, fork: str) -> list[Change]:
        return await self._checkout.changes(fork)

    async def uncommitted(self) -> list[Edit]:
        return await self._checkout.uncommitted()

    async def is_dirty(self) -> bool:
        return await self._checkout.is_dirty()

    async def run(self, command: str) -> Ran:
        run = await run_as_user(self._root, command)
        return Ran(passed=run.passed, output=run.output)


def _worktree(self: Checkout) -> Worktree:
    return Worktree(self.root)


worktree = property(_worktree)


async def archive(self: Checkout, commit: str, into: IO[bytes], max_bytes: int) -> None:
    """Write a commit as a tar file. With the attributes of an empty folder, no filter runs and no file is hidden."""
    with tempfile.TemporaryDirectory() as empty:
        own = await self.git.line("rev-parse", "--absolute-git-dir")
        bare = Git.of_user(Path(empty)).with_variables(
            GIT_DIR=own, GIT_WORK_TREE=empty, GIT_INDEX_FILE=f"{empty}/index"
        )
        into.write(await bare.run("archive", "--format=tar", "--worktree-attributes", f"--prefix={commit}/", commit))
