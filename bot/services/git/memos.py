"""Small texts that are kept inside a repository's git folder, and so go when the clone does. Any may be lost."""

import uuid
from contextlib import suppress
from pathlib import Path

from bot.errors import WardmoteError
from bot.services.durable.steps import step_named
from bot.services.git.reader import GitReader

_MOST_KEPT = 200


class Memos:
    """The memos of the repository that holds a commit. A key is a file's name, such as a digest."""

    def __init__(self, reader: GitReader, commit: str) -> None:
        self._source = reader.source
        self._commit = commit

    @step_named("read_memo")
    async def read(self, key: str) -> str:
        """Return the text that is kept under a key, or ""."""
        try:
            return (await self._folder() / key).read_text(encoding="utf-8")
        except (OSError, UnicodeError, WardmoteError):
            return ""

    @step_named("write_memo")
    async def write(self, key: str, text: str) -> None:
        """Keep a text in place of the oldest, unless the folder cannot be written."""
        with suppress(OSError, WardmoteError):
            folder = await self._folder()
            folder.mkdir(exist_ok=True)
            (part := folder / uuid.uuid4().hex).write_text(text, encoding="utf-8")
            part.replace(folder / key)
            for old in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-_MOST_KEPT]:
                old.unlink()

    async def _folder(self) -> Path:
        async with self._source.open(self._commit) as git:
            return git.folder / await git.line("rev-parse", "--git-path", "wardmote-memos")
