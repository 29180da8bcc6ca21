"""What a checkout has changed since a base, and running its own commands."""

import asyncio
import io
import os
import signal
from pathlib import Path

from bot.domain import LINK, Change, Edit, Value
from bot.errors import UsageError
from bot.services.git import git
from bot.text import changes

MAX_FILES = 5_000
MAX_FILE_BYTES = changes.MAX_FILE_BYTES
_OUTPUT_BYTES = 4_000


class Ran(Value):
    passed: bool
    output: str
    """Its end."""


class Worktree:
    def __init__(self, root: Path) -> None:
        self._root = root

    async def resolve(self, base: str) -> tuple[str, str]:
        """The base's commit, and the one at which the current branch left it."""
        commit = await self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
        if commit is None:
            raise UsageError(f"`{base}` is not a branch, tag or commit of a git repository here. Check `--base`.")
        fork = await self._git("merge-base", commit.decode().strip(), "HEAD")
        if fork is None:
            raise UsageError(f"`{base}` and this branch share no history. In a shallow clone: `git fetch --unshallow`.")
        return commit.decode().strip(), fork.decode().strip()

    async def file_at(self, commit: str, path: str) -> bytes | None:
        return await self._git("cat-file", "blob", f"{commit}:{path}")

    async def changes(self, fork: str) -> list[Change]:
        """Committed, staged, unstaged and untracked, as the commands will see them."""
        fields = iter(
            await self._names("diff", "--raw", "--no-abbrev", "--find-renames", "--ignore-submodules", "-z", fork)
        )
        entries = []
        for summary in fields:
            _, _, blob, _, status = summary.split()
            old = next(fields)
            entries.append((old, next(fields) if status[0] == "R" else old, None if status == "A" else blob))
        entries += [
            (path, path, None) for path in await self._names("ls-files", "--others", "--exclude-standard", "-z")
        ]
        if len(entries) > MAX_FILES:
            raise UsageError(f"{len(entries):,} files changed, and the limit is {MAX_FILES:,}. Is `--base` right?")
        before = await self._blobs([blob for _, _, blob in entries if blob])
        return [changes.changed(old, new, before.get(blob or ""), self._working(new)) for old, new, blob in entries]

    async def uncommitted(self) -> list[Edit]:
        changed = await self._names("diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", "HEAD")
        edits = []
        for path in [*changed, *await self._names("ls-files", "--others", "--exclude-standard", "-z")]:
            file = self._root / path
            if file.is_symlink():
                edits.append(Edit.of(path, os.fsencode(file.readlink()), LINK))
            elif not path.endswith("/"):  # which is a repository of its own
                mode = "100755" if os.access(file, os.X_OK) else "100644"
                edits.append(Edit.of(path, file.read_bytes() if file.is_file() else None, mode))
        return edits

    async def is_dirty(self) -> bool:
        return bool(await self._git("status", "--porcelain"))

    async def run(self, command: str) -> Ran:
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=self._root,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
        tail = b""
        try:
            while process.stdout and (chunk := await process.stdout.read(1 << 16)):
                tail = (tail + chunk)[-_OUTPUT_BYTES:]
            return Ran(passed=await process.wait() == 0, output=tail.decode(errors="replace"))
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)

    def _working(self, path: str) -> bytes | None:
        file = self._root / path
        if file.is_symlink():
            return os.fsencode(file.readlink())
        if not file.is_file():
            return None
        with file.open("rb") as opened:
            return opened.read(MAX_FILE_BYTES + 1)

    async def _blobs(self, ids: list[str]) -> dict[str, bytes]:
        stream = io.BytesIO(
            await self._git("cat-file", "--batch", given="".join(f"{id_}\n" for id_ in ids).encode()) or b""
        )
        blobs = {}
        for id_ in ids:
            size = int(stream.readline().split()[2])
            blobs[id_] = stream.read(size + 1)[: min(size, MAX_FILE_BYTES + 1)]
        return blobs

    async def _names(self, *arguments: str) -> list[str]:
        output = await self._git(*arguments)
        if output is None:
            raise UsageError(f"`git {arguments[0]}` failed in this checkout.")
        return [os.fsdecode(name) for name in output.split(b"\0")[:-1]]

    async def _git(self, *arguments: str, given: bytes = b"") -> bytes | None:
        return await git(self._root, *arguments, given=given)
