"""The tools that read history. The docstrings of their inputs are sent to the model."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from bot.agents.code_tools import CodeTools, plain_path
from bot.agents.tools.paging import Paged, Pager, shortened
from bot.analysis import diffs
from bot.domain import Change
from bot.services.git import objects
from bot.services.git.history import GitHistory
from bot.services.git.objects import DiffEntry
from bot.services.git.reader import MEDIA, LogEntry
from bot.text.secrets import holds_secrets, redact, redact_lines
from bot.text.templates import counted

_MOST_PATHS_NAMED = 200
_IS_SECRET = "That is named like a file of secrets, which no tool shows."


class Log(Paged):
    """List the commits of this branch that changed a file or folder, newest first. A merge counts as one commit."""

    path: str = Field(default="", max_length=1_000, description="Empty is the whole repository.")
    message: str = Field(default="", max_length=200, description="Only commits whose message holds this text.")


class ShowCommit(Paged):
    """Show the whole message and the diff of a commit that log or blame named."""

    commit: str = Field(pattern=r"^[0-9a-fA-F]{4,64}$", description="Its id, or the start of that.")
    path: str = Field(default="", max_length=1_000, description="Only this file or folder.")


class Blame(Paged):
    """Show which commit last changed each line in a range of a file."""

    path: str = Field(max_length=1_000)
    first_line: int = Field(ge=1)
    last_line: int = Field(ge=1)


@dataclass(frozen=True)
class History:
    """The tools over the history of one commit."""

    code: CodeTools
    pager: Pager

    @property
    def _history(self) -> GitHistory:
        return GitHistory(self.code.reader, self.code.commit)

    async def log(self, asked: Log) -> str:
        """Return a page of commits, and say so if older ones are out of reach."""
        path, words = plain_path(asked.path), asked.message.lower()
        if holds_secrets(path):
            return _IS_SECRET
        commits = await self._history.log(path)
        lines = [_summary(commit) for commit in commits if words in redact(commit.message).lower()]
        heading = f"{counted(len(commits), 'commit')} changed `{path or '.'}`"
        if not await self._history.is_whole():
            heading += " in the latest part of the history, which is all that is in reach"
        if words:
            heading += f". Of those, {len(lines):,} have that in their message"
        move = await self._move(commits[-1], path) if commits and path else []
        return Pager(self.pager.tokens // 5).page([f"{heading}.", *move, *lines], asked.page)

    async def show_commit(self, asked: ShowCommit) -> str:
        """Return a page of a commit. It must be in the log, as a clone also holds other branches' commits."""
        commits = await self._history.log()
        commit = next((one for one in commits if one.id.startswith(asked.commit.lower())), None)
        if commit is None:
            return "No commit in the log has that id."
        lines = [f"{commit.id} {commit.at[:10]} {commit.author}", *redact(commit.message).split("\n"), ""]
        if not commit.parents and not await self._history.is_whole():  # it would seem to have added every file
            return self.pager.page([*lines, "Its diff cannot be shown, as older history is out of reach."], asked.page)
        folder, files = plain_path(asked.path), await self.code.reader.files(self.code.commit)
        secrets = {entry.id for path, entry in files.items() if holds_secrets(path)}

        def is_wanted(entry: DiffEntry) -> bool:
            path = objects.shown(entry.path)
            is_secret = holds_secrets(path) or not secrets.isdisjoint(entry.blobs)  # it may have been renamed since
            return _lies_in(path, folder) and not is_secret and not path.lower().endswith(MEDIA)

        changes, others = await self._history.changes(commit, is_wanted)
        if others:
            inside = [path for path in others if _lies_in(path, folder) and not holds_secrets(path)]
            named = inside[:_MOST_PATHS_NAMED]
            lines.append(f"Also changed, and not shown: {counted(len(others), 'file')}. {' '.join(named)}")
        return self.pager.page([*lines, *(line for change in changes for line in _patch(change))], asked.page)

    async def blame(self, asked: Blame) -> str:
        """Return the lines in runs, each after the commit that last changed it."""
        path = plain_path(asked.path)
        if (lines := await self.code.as_committed().lines(path)) is None:
            return _IS_SECRET if holds_secrets(path) else f"No text file is committed at `{path}`."
        if await self.code.lines(path) != lines:
            return f"`{path}` has changed since the last commit, so its lines cannot be blamed. Use log."
        if asked.first_line > (last := min(asked.last_line, len(lines))):
            return f"That range is empty. `{path}` has {counted(len(lines), 'line')}."
        shown: list[str] = []
        runs = await self._history.blame(path, asked.first_line, last)
        if oldest := next((run.commit for run in runs if run.is_oldest), None):
            shown += await self._move(oldest, path)
        for run in runs:
            shown.append(_summary(run.commit) + (" [or before: the file's history ends here]" if run.is_oldest else ""))
            shown += (f"  {number}: {lines[number - 1]}" for number in range(run.first_line, run.last_line + 1))
        return self.pager.page(shown or ["The file has not changed in the history that is in reach."], asked.page)

    async def _move(self, commit: LogEntry, path: str) -> list[str]:
        """Return a line that says where the file was before this commit, if that can be told."""
        old = await self._history.moved_from(commit, path)
        if old is None or holds_secrets(old):
            return []
        return [f"[{commit.id[:10]} seems to have moved it from `{old}`. That path's log goes further back.]"]


def _lies_in(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def _summary(commit: LogEntry) -> str:
    subject, *body = [line for line in redact(commit.message).splitlines() if line.strip()] or [""]
    if subject.startswith("Merge pull request") and body:
        subject = f"{subject.partition(' from ')[0]}: {body[0]}"
    return f"{commit.id[:10]} {commit.at[:10]} {commit.author}: {shortened(subject, 200)}"


def _patch(change: Change) -> Iterator[str]:
    """Yield a file's diff. Each side is redacted whole, as a hunk may hold only the middle of a key."""
    yield f"=== {change.path}" + (f" ({change.unread})" if change.unread else "")
    before, after = (text and redact_lines(text) for text in (change.before, change.after))
    yield from diffs.with_line_numbers(change.but(before=before, after=after)).splitlines()
