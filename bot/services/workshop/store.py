"""A scratch git repository that the sandbox never sees, so no hook or setting of the workspace's can reach git."""

import asyncio
import base64
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.domain import Change, Edit, Value
from bot.errors import WardmoteError
from bot.services.workshop.files import remove
from bot.text import changes

MAX_FILES = 500
MAX_PATCH_BYTES = 5_000_000
MAX_UNDONE = (5_000, 200_000_000)
"""Files and bytes of the base that a proof puts back."""

_LITTER = "__pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .coverage *.egg-info/ node_modules/"
_NOTHING = "0" * 40
_SUBMODULE = "160000"


class TooLarge(WardmoteError):
    """The work is past what one pull request should hold."""


class Remote(Value):
    url: str
    token: str = ""


@dataclass(frozen=True)
class _Entry:
    old_path: str
    path: str
    old_blob: str | None
    blob: str | None
    mode: str


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def fetch(self, remote: Remote, refs: Sequence[str]) -> None:
        """Each commit alone. Where a branch began is asked of GitHub, so no history is needed."""
        await self._git("init", "--quiet", "--bare", "--template=")
        (self._folder / "info").mkdir(exist_ok=True)
        (self._folder / "info/exclude").write_text("\n".join(_LITTER.split()))
        # The workspace's own attributes must not change what is read or written.
        (self._folder / "info/attributes").write_text("* -text -ident -filter -working-tree-encoding\n")
        basic = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
        header = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader"}
        secret = header | {"GIT_CONFIG_VALUE_0": f"Authorization: Basic {basic}"} if remote.token else {}
        await self._git("fetch", "--quiet", "--depth=1", "--no-tags", "--", remote.url, *refs, more=secret)

    async def has(self, commit: str) -> bool:
        return b"missing" not in await self._git("cat-file", "--batch-check", given=commit.encode())

    async def unpack(self, commit: str, into: Path) -> None:
        await self._git("read-tree", "--reset", "-u", commit, tree=into)

    async def snapshot(self, folder: Path) -> str:
        """The tree of all in a folder that is not ignored."""
        await asyncio.to_thread(_remove_repositories, folder)
        await self._git("add", "--all", tree=folder)
        return (await self._git("write-tree")).decode().strip()

    async def edits(
        self, before: str, after: str, most: tuple[int, int] = (MAX_FILES, MAX_PATCH_BYTES)
    ) -> tuple[Edit, ...]:
        entries = await self._entries(before, after, "--no-renames")
        blobs = await self._blobs([entry.blob for entry in entries], most[1])
        if len(entries) > most[0] or sum(len(blobs[entry.blob]) for entry in entries if entry.blob) > most[1]:
            raise TooLarge(f"The change is larger than {most[0]:,} files or {most[1]:,} bytes.")
        return tuple(Edit.of(entry.path, blobs[entry.blob] if entry.blob else None, entry.mode) for entry in entries)

    async def changes(self, before: str, after: str) -> list[Change]:
        entries = await self._entries(before, after, "--find-renames")
        blobs = await self._blobs([blob for e in entries for blob in (e.old_blob, e.blob)], changes.MAX_FILE_BYTES)
        return [
            changes.changed(e.old_path, e.path, blobs.get(e.old_blob or ""), blobs.get(e.blob or "")) for e in entries
        ]

    async def tree(self, start: str, edits: Sequence[Edit]) -> str:
        index = {"GIT_INDEX_FILE": str(self._folder / "other-index")}
        await self._git("read-tree", start, more=index)
        lines = b""
        for edit in sorted(edits, key=lambda edit: edit.data is not None):
            blob = b"" if edit.data is None else await self._git("hash-object", "-w", "--stdin", given=edit.data)
            entry = f"{edit.mode} {blob.decode().strip()}" if blob else f"0 {_NOTHING}"
            lines += f"{entry}\t{edit.path}\0".encode()
        await self._git("update-index", "-z", "--index-info", given=lines, more=index)
        return (await self._git("write-tree", more=index)).decode().strip()

    async def _entries(self, before: str, after: str, renames: str) -> list[_Entry]:
        fields = iter((await self._git("diff-tree", "-r", "-z", renames, before, after)).split(b"\0")[:-1])
        entries = []
        for summary in fields:
            old_mode, mode, old_blob, blob, status = summary.decode().lstrip(":").split()
            old = next(fields).decode(errors="replace")
            path = next(fields).decode(errors="replace") if status[0] == "R" else old
            if _SUBMODULE not in (old_mode, mode):
                entries.append(
                    _Entry(old, path, old_blob if status != "A" else None, blob if status != "D" else None, mode)
                )
        return entries

    async def _blobs(self, ids: Sequence[str | None], most: int) -> dict[str, bytes]:
        """One that is longer than `most` is not read, and stands as one byte more."""
        wanted = list(dict.fromkeys(filter(None, ids)))
        listed = await self._git(
            "cat-file", "--batch-check=%(objectsize)", given="".join(f"{i}\n" for i in wanted).encode()
        )
        sizes = dict(zip(wanted, map(int, listed.split()), strict=True))
        small = [id_ for id_ in wanted if sizes[id_] <= most]
        stream = io.BytesIO(await self._git("cat-file", "--batch=", given="".join(f"{i}\n" for i in small).encode()))
        return dict.fromkeys(wanted, b" " * (most + 1) * (small != wanted)) | {
            id_: stream.read(sizes[id_] + 2)[1:-1] for id_ in small
        }

    async def _git(
        self, *arguments: str, tree: Path | None = None, given: bytes = b"", more: Mapping[str, str] = {}
    ) -> bytes:
        kept = {name: value for name, value in os.environ.items() if name == "PATH" or _is_about_the_network(name)}
        own = {"GIT_DIR": str(self._folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0"}
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments),
                env=kept | own | ({"GIT_WORK_TREE": str(tree)} if tree else {}) | dict(more),
                cwd=tree or self._folder.parent,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
            )
        except FileNotFoundError:
            raise WardmoteError("This needs the program `git`.") from None
        output, errors = await process.communicate(given)
        if process.returncode:
            raise WardmoteError(f"`git {arguments[0]}` failed: {errors.decode(errors='replace').strip()[-500:]}")
        return output


def _is_about_the_network(variable: str) -> bool:
    return variable.upper().endswith("_PROXY") or variable.startswith(("SSL_CERT_", "GIT_SSL_"))


def _remove_repositories(folder: Path) -> None:
    """Git would go into one that it finds, and obey its config."""
    for parent, folders, files in os.walk(folder):
        if ".git" in (*folders, *files):
            remove(Path(parent, ".git"))
            folders[:] = [name for name in folders if name != ".git"]
