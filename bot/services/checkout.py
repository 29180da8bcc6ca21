"""The files of the person at the terminal."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from bot.domain import Edit
from bot.errors import UsageError, WardmoteError
from bot.services.git import git
from bot.services.worktree import Worktree


class Checkout:
    def __init__(self, here: Path) -> None:
        self._here = here
        self.root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
        self.worktree = Worktree(self.root)

    async def file(self, path: str) -> bytes | None:
        """A file of the working tree, by its path from the root."""
        return (self.root / path).read_bytes() if (self.root / path).is_file() else None

    def read(self, typed: str, most: int) -> tuple[bytes, str]:
        """The start of a file that the user named, and a name for it that says nothing of their machine."""
        path = (self._here / typed if (self._here / typed).exists() else self.root / typed).resolve()
        try:
            with path.open("rb") as file:
                data = file.read(most)
        except OSError as error:
            raise UsageError(f"`{typed}` cannot be read: {error.strerror}.") from None
        return data, path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else path.name

    def check_free(self, folder: str) -> None:
        path = self._here / folder
        if path.exists() and (not path.is_dir() or any(path.glob("*.md"))):
            raise UsageError(f"`{folder}` is a file, or already holds Markdown files. Name a new folder.")

    def write(self, folder: str, files: dict[str, str]) -> None:
        try:
            (self._here / folder).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (self._here / folder / name).write_text(text, encoding="utf-8")
        except OSError as error:
            raise WardmoteError(f"`{folder}` could not be written: {error.strerror}.") from None

    async def commit(self) -> str | None:
        output = await git(self.root, "rev-parse", "--verify", "--quiet", "HEAD")
        return output.decode().strip() if output else None

    async def archive(self, commit: str, into: IO[bytes], max_bytes: int) -> None:
        """`max_bytes` guards a download. A local archive goes straight to disk."""
        # With the attributes of an empty folder, no filter decrypts a file, and `export-ignore` hides none.
        with tempfile.TemporaryDirectory() as empty:
            own = os.fsdecode(await git(self.root, "rev-parse", "--absolute-git-dir") or b"").strip()
            bare = {"GIT_DIR": own, "GIT_WORK_TREE": empty, "GIT_INDEX_FILE": f"{empty}/index"}
            options = ("--format=tar", "--worktree-attributes", f"--prefix={commit}/")
            if await git(Path(empty), "archive", *options, commit, into=into, variables=bare) is None:
                raise WardmoteError("`git archive` failed.")

    async def branch_off(self, name: str, start: str, edits: Sequence[Edit], message: str) -> str:
        """A new branch with one commit, made without touching the working tree or the index. Gives its name."""
        with tempfile.TemporaryDirectory() as folder:

            async def run(*arguments: str, given: bytes = b"") -> str:
                index = {"GIT_INDEX_FILE": f"{folder}/index"}
                if (output := await git(self.root, *arguments, given=given, variables=index)) is None:
                    raise WardmoteError(f"`git {arguments[0]}` failed in this checkout.")
                return output.decode().strip()

            await run("read-tree", start)
            for edit in sorted(edits, key=lambda edit: edit.data is not None):
                blob = None if edit.data is None else await run("hash-object", "-w", "--stdin", given=edit.data)
                entry = f"{edit.mode} {blob}" if blob else f"0 {'0' * len(start)}"
                await run("update-index", "-z", "--index-info", given=f"{entry}\t{edit.path}\0".encode())
            commit = await run("commit-tree", await run("write-tree"), "-p", start, given=message.encode())
            is_taken = await git(self.root, "rev-parse", "--verify", "--quiet", f"refs/heads/{name}")
            await run("branch", free := f"{name}-{commit[:7]}" if is_taken else name, commit)
            return free

    async def can_commit(self) -> bool:
        return await git(self.root, "var", "GIT_COMMITTER_IDENT") is not None

    async def origin(self) -> str | None:
        """The OWNER/NAME of the remote `origin`."""
        url = (await git(self.root, "remote", "get-url", "origin") or b"").decode().strip()
        return found[1] if (found := re.search(r"[:/]([\w-]+/[\w.-]+?)(?:\.git)?/?$", url)) else None
