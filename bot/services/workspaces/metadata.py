"""The `.git` of a workspace. It is written once, for code in the sandbox, and Wardmote's own git never reads it."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.services.git.export import ExportedHistory
from bot.services.workspaces.files import remove

_BRANCH = "refs/heads/work"
# A copy of the workspace keeps only the size and the time of each file, and git would read them all again.
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
[gc]
\tauto = 0
"""


def write(folder: Path, commit: str, history: ExportedHistory, *, unpacked_by: Path, objects: str) -> None:
    """Make `folder` a checkout of a commit, with no remote and no hook.

    The scratch repository `unpacked_by` wrote its files. `objects` is where the sandbox finds the history's pack.
    """
    texts = {
        "HEAD": f"ref: {_BRANCH}\n",
        _BRANCH: f"{commit}\n",
        "config": _CONFIG,
        "packed-refs": "".join(f"{id_} {name}\n" for name, id_ in history.refs.items()),
        "shallow": "".join(f"{id_}\n" for id_ in history.shallow),
        "objects/info/alternates": f"{objects}\n",
        # So that `git status` and `git checkout` in the sandbox agree with what Wardmote takes for a change.
        "info/attributes": (unpacked_by / "info/attributes").read_text(),
        "info/exclude": (unpacked_by / "info/exclude").read_text() + "\n/.venv\nnode_modules\n",
    }
    for name in ("hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"):
        (folder / ".git" / name).mkdir(parents=True)
    for name, text in texts.items():
        if text:
            (folder / ".git" / name).write_bytes(os.fsencode(text))
    shutil.copy2(unpacked_by / "index", folder / ".git/index")


@asynccontextmanager
async def hidden(folder: Path, aside: Path) -> AsyncIterator[None]:
    """Keep every `.git` of a folder in `aside` meanwhile, as git would go into one, and obey its config."""
    await asyncio.to_thread(aside.mkdir, exist_ok=True)
    moved: dict[Path, Path] = {}
    try:
        for found in await asyncio.to_thread(list, _repositories(folder)):
            moved[found] = found.rename(aside / str(len(moved)))
        yield
    finally:
        for found, place in moved.items():
            place.rename(found)
        remove(aside)


def _repositories(folder: Path) -> Iterator[Path]:
    """Yield every `.git` under a folder. Code in the sandbox cannot hide one by taking permissions away."""
    _unlock(folder, os.R_OK | os.X_OK)
    for parent, folders, names in os.walk(folder):
        if ".git" in (*folders, *names):
            for path in (Path(parent), Path(parent, ".git")):
                _unlock(path, os.W_OK)
            yield Path(parent, ".git")
        folders[:] = [name for name in folders if name != ".git"]
        for name in folders:
            _unlock(Path(parent, name), os.R_OK | os.X_OK)


def _unlock(path: Path, access: int) -> None:
    if not os.access(path, access) and not path.is_symlink():
        path.chmod(path.stat().st_mode | 0o700)
