"""Git's plumbing for trees and blobs, and the formats of its answers."""

import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.domain import Edit
from bot.services.git.process import Git

SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    """A file, a link or a submodule in a tree."""

    mode: str
    id: str


class DiffEntry(NamedTuple):
    """A path that differs between two trees. A side is None where the path does not exist."""

    old_path: bytes
    path: bytes
    before: TreeEntry | None
    after: TreeEntry | None

    @property
    def blobs(self) -> list[str]:
        """The ids of the blobs on its two sides."""
        return [side.id for side in (self.before, self.after) if side and side.mode != SUBMODULE]

    @property
    def is_submodule(self) -> bool:
        """Whether it is a submodule on every side that it has."""
        return bool(self.before or self.after) and not self.blobs


def is_commit_id(name: str) -> bool:
    """Return whether this is a commit's whole id, and no branch or abbreviation."""
    return bool(re.fullmatch(r"[0-9a-f]{40}", name))


def shown(path: bytes) -> str:
    """Return a path as text. Git allows any bytes in one, and JSON does not."""
    return path.decode(errors="replace")


def parse_tree(output: bytes) -> dict[str, TreeEntry]:
    """Return the entries that `ls-tree -z` printed, by path."""
    entries = {}
    for record in output.split(b"\0")[:-1]:
        summary, _, path = record.partition(b"\t")
        mode, _, id_ = summary.decode().split()
        entries[shown(path)] = TreeEntry(mode, id_)
    return entries


def parse_diff(output: bytes) -> Iterator[DiffEntry]:
    """Yield the entries that a diff printed with `--raw -z`."""
    fields = iter(output.split(b"\0")[:-1])
    for summary in fields:
        old_mode, mode, old_id, id_, status = summary.decode().lstrip(":").split()
        old_path = next(fields)
        yield DiffEntry(
            old_path=old_path,
            path=next(fields) if status.startswith("R") else old_path,
            before=None if status == "A" else TreeEntry(old_mode, old_id),
            after=None if status == "D" else TreeEntry(mode, id_),
        )


async def diff_entries(git: Git, before: str, after: str, *pathspecs: str, find_renames: bool) -> list[DiffEntry]:
    """Return what differs between two commits or trees. Only finding renames reads any blob."""
    renames = "--find-renames" if find_renames else "--no-renames"
    return list(
        parse_diff(
            await git.run("diff-tree", "-r", "-z", "--ignore-submodules=none", renames, before, after, "--", *pathspecs)
        )
    )


async def sizes(git: Git, ids: Iterable[str]) -> dict[str, int]:
    """Return the size of each of these objects that the repository has."""
    if not (given := as_lines(ids)):
        return {}
    output = await git.run("cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)", given=given)
    rows = map(str.split, output.decode().splitlines())
    return {id_: int(size) for id_, size in rows if size.isdecimal()}


async def contents(git: Git, wanted: dict[str, int]) -> dict[str, bytes]:
    """Return the bytes of these objects, which are given with their sizes."""
    if not wanted:
        return {}
    stream = io.BytesIO(await git.run("cat-file", "--buffer", "--batch=", given=as_lines(wanted)))
    return {id_: stream.read(size + 2)[1:-1] for id_, size in wanted.items()}  # each is between two line breaks


async def write_tree(git: Git, start: str, edits: Sequence[Edit]) -> str:
    """Return the id of the tree that these edits make of a commit. No working tree or index is touched."""
    entries = b""
    for edit in sorted(edits, key=lambda edit: edit.data is not None):  # a file may take the place of a folder
        entry = f"0 {'0' * len(start)}"
        if edit.data is not None:
            entry = f"{edit.mode} {await git.line('hash-object', '-w', '--stdin', given=edit.data)}"
        entries += f"{entry}\t{edit.path}\0".encode()
    with tempfile.TemporaryDirectory() as folder:
        apart = git.with_variables(GIT_INDEX_FILE=f"{folder}/index")
        await apart.run("read-tree", start)
        await apart.run("update-index", "-z", "--index-info", given=entries)
        return await apart.line("write-tree")


def as_lines(ids: Iterable[str]) -> bytes:
    """Return these ids as git reads them from its input, each once."""
    return "".join(f"{id_}\n" for id_ in dict.fromkeys(ids)).encode()
