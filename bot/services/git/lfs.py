"""Finds the edits that would put a file's own bytes where git expects a Git LFS pointer."""

import codecs
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

from bot.domain import LINK, Edit
from bot.services.git.process import Git
from bot.services.git.reader import GitReader

_ATTRIBUTES = ".gitattributes"
_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:[0-9a-f]{64}\nsize \d{1,20}\n")


async def raw_paths(reader: GitReader, start: str, edits: Sequence[Edit]) -> list[str]:
    """Return the paths of the edits that must not be committed on `start`, as they are under Git LFS.

    A path counts if the commit's attributes or the edited ones give it `filter=lfs`. Deleting such a file is
    allowed, and so is writing a pointer, which is how one is moved.
    """
    paths = [edit.path for edit in edits if edit.mode != LINK and edit.data and not _POINTER.fullmatch(edit.data)]
    if not paths:
        return []
    places = {str(folder / _ATTRIBUTES) for path in paths for folder in PurePosixPath(path).parents}
    before = await reader.read_all(start, places)
    after = before | {edit.path: edit.data or b"" for edit in edits if edit.path in places}
    found = await _tracked(before, paths)
    if after != before:
        found |= await _tracked(after, paths)
    return sorted(found)


def refusal(paths: Sequence[str]) -> str:
    """Return the sentence that says why these paths are not committed."""
    named = ", ".join(f"`{' '.join(path.replace('`', ' ').split())}`" for path in paths)
    return f"Wardmote cannot upload to Git LFS, so it commits no change to {named}."


async def _tracked(attributes: Mapping[str, bytes], paths: Collection[str]) -> set[str]:
    """Return the paths to which these attribute files give `filter=lfs`. Git decides, for its macros and patterns."""
    if not any(b"filter=lfs" in text for text in attributes.values()):
        return set()
    with tempfile.TemporaryDirectory() as folder:
        git = Git.isolated(Path(folder, "git")).with_variables(GIT_ATTR_NOSYSTEM="1")
        git.create()
        (git.folder / "info/attributes").unlink()
        entries = ""
        for path, text in attributes.items():
            blob = await git.line("hash-object", "-w", "--stdin", given=text.removeprefix(codecs.BOM_UTF8))
            entries += f"100644 {blob}\t{path}\0"
        await git.run("update-index", "-z", "--index-info", given=entries.encode())
        asked = "".join(f"{path}\0" for path in paths).encode()
        fields = (await git.run("check-attr", "--cached", "-z", "--stdin", "filter", given=asked)).split(b"\0")
    return {path.decode() for path, value in zip(fields[:-1:3], fields[2::3], strict=True) if value == b"lfs"}
