"""The ignored files that a checkout's installed dependencies count on, such as a generated `_version.py`.

Git also ignores secrets, under any name. So a file is taken only if it is of a kind that builds make.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bot.services.git.process import Git
from bot.services.sandbox.programs import real
from bot.text.secrets import SHAPES, holds_secrets

_SOURCE = r"\.(pyi?|[cm]?[jt]sx?|go|rs|rb|java|kt|c|cc|cpp|h|hpp)"
_VERSION_FILE = re.compile(rf"(?i)_*((scm|git|static)_)?version(_info)?_*{_SOURCE}")
_COMPILED = re.compile(r".+\.(so|mo)")
_PACKAGE_METADATA = ("PKG-INFO", "entry_points.txt", "top_level.txt", "requires.txt")
_FOLDER = re.compile(r"_*(gen|generated)_*|.+\.egg-info")
_SAYS_GENERATED = re.compile(rb"(?im)^\W*(#|//|\*).*(@generated|auto-?generated|generated (by|from|code)|do not edit)")
_PRIVATE_NAME = re.compile(r"(?i)env|conf|setting|secret|credential|passw|token|key|local|exports")
_CREDENTIAL = re.compile(
    r"""(?i)(secret|passw(or)?d|token|key|credential|dsn)\w{0,30}["']?[ \t]{0,9}(:[ \w]{0,20})?[:=][ \t]{0,9}"""
    r"""b?["'`][^"'`\s]{6}|://[^/\s:@]{0,200}:[^/\s@]{1,200}@"""
)
_HEADER_BYTES = 600
_MOST_SOURCE_BYTES = 10 << 20


async def ignored(checkout: Path) -> list[Path]:
    """Return what git ignores in a checkout, from its root. A folder that is ignored whole stands for all in it."""
    git = Git.of_user(checkout)
    listed = await git.ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [Path(name) for name in (listed or "").split("\0") if name]


def copy(checkout: Path, paths: list[Path], workspace: Path) -> None:
    """Copy the generated files among these ignored paths of a checkout. Nothing in the workspace is replaced."""
    for path in paths:
        if has_room(workspace, path):
            for file in _files(checkout / path):
                target = workspace / file.relative_to(checkout)
                with suppress(PermissionError):
                    if _is_generated(file, file.relative_to(checkout).as_posix()):
                        target.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy(file, target)


def has_room(workspace: Path, path: Path) -> bool:
    """Return whether the workspace has the folder of this path, reached by no link, and nothing at the path."""
    folder = workspace.resolve() / path.parent
    return real(folder) == folder and folder.is_dir() and not os.path.lexists(workspace / path)


def _files(path: Path) -> Iterator[Path]:
    """Yield a plain file, or those in a folder of generated code. A `build` or `dist` may be of another commit."""
    found = [path]
    if _FOLDER.fullmatch(path.name) and not path.is_symlink():
        found += [Path(parent, name) for parent, _, names in os.walk(path) for name in names]
    yield from (file for file in found if file.is_file() and not file.is_symlink())


def _is_generated(file: Path, path: str) -> bool:
    if holds_secrets(path) or _PRIVATE_NAME.search(file.name):
        return False
    if _COMPILED.fullmatch(file.name):
        return True
    is_metadata = file.parent.suffix == ".egg-info" and file.name in _PACKAGE_METADATA
    if not (is_metadata or re.fullmatch(_SOURCE, file.suffix)) or file.stat().st_size > _MOST_SOURCE_BYTES:
        return False
    data = file.read_bytes()
    text = data.decode(errors="replace")
    if is_metadata:  # it holds the README, whose examples look like passwords
        return not SHAPES.search(text) and not (file.name == "requires.txt" and _CREDENTIAL.search(text))
    is_made = _VERSION_FILE.fullmatch(file.name) or _SAYS_GENERATED.search(data[:_HEADER_BYTES])
    return bool(is_made) and not SHAPES.search(text) and not _CREDENTIAL.search(text)
