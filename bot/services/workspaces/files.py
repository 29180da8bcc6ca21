"""Files in a folder where untrusted code has run. No link that it left is followed out."""

import glob
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from bot.domain import LINK, Edit


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, even a read-only one, if it exists."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    for parent, folders, _ in os.walk(path):  # Go leaves its modules read-only
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(0o700)
    shutil.rmtree(path)


def apply(root: Path, edits: Iterable[Edit]) -> None:
    """Make these edits under `root`. A link or a file in the way of a new file is removed, and never followed."""
    edits = sorted(edits, key=lambda edit: edit.data is not None)
    forget_bytecode(root, edits)
    for edit in edits:
        path = root / edit.path
        blocking = next(
            (p for p in reversed(path.parents) if root in p.parents and (p.is_symlink() or p.is_file())), None
        )
        if blocking and edit.data is None:
            continue
        remove(blocking or path)
        if edit.data is None:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if edit.mode == LINK:
            path.symlink_to(os.fsdecode(edit.data))
        else:
            path.write_bytes(edit.data)
            path.chmod(int(edit.mode[-3:], 8))


def forget_bytecode(root: Path, edits: Iterable[Edit]) -> None:
    """Delete what Python compiled from these files, as it misses an edit of the same size in the same second."""
    for source in (Path(edit.path) for edit in edits if edit.path.endswith(".py")):
        if cache := within(root, str(source.parent / "__pycache__")):
            for compiled in cache.glob(f"{glob.escape(source.stem)}.*.pyc"):
                remove(compiled)


def within(root: Path, relative: str) -> Path | None:
    """Return the real path of `relative`, or None if that is outside `root`."""
    try:
        path = (root / relative).resolve()
    except (OSError, RuntimeError, ValueError):
        return None
    return path if path.is_relative_to(root.resolve()) else None


def read(root: Path, relative: str, most: int) -> bytes | None:
    """Return the contents of a plain file inside `root`, of at most `most` bytes, or else None.

    The file must be a plain one, as reading a pipe would never end.
    """
    path = within(root, relative)
    return path.read_bytes() if path and path.is_file() and path.stat().st_size <= most else None
