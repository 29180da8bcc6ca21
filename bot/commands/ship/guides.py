"""Gives the agent the repository's guides, each once: the root's at the start, and a folder's when it works there."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bot.domain import Value
from bot.formats import guides
from bot.services.durable.steps import Steps, step_named
from bot.services.workspaces.workspace import Workspace
from bot.text.fitting import shared_out
from bot.text.markdown import tidy
from bot.text.markers import digest
from bot.text.secrets import holds_secrets, redact
from bot.text.templates import prompt

GUIDE_TOKENS = 20_000
"""The room for all the guides of a run, in a large context."""

_MOST_HOPS = 5
_MOST_FILES = 60
_MOST_BYTES = 1_000_000


class Guide(Value):
    """A guide, or a file that one imports, as far as there was room for it."""

    path: str
    text: str
    id: str
    """A digest of its whole text, as `CLAUDE.md` is often a copy of `AGENTS.md`, or a link to it."""
    imported_by: str = ""
    is_cut: bool = False


class Reading(Value):
    """Some guides with their imports, and a sentence for each thing that was left out."""

    guides: tuple[Guide, ...]
    notes: tuple[str, ...]


@dataclass
class Guides:
    """The guides of a workspace's commit. They are read from git, so no link or import can lead out of it."""

    workspace: Workspace
    step: Steps
    tokens: int = GUIDE_TOKENS
    """The room that is left. Each reading may take half of it, so that some always stays for a later one."""
    notes: list[str] = field(default_factory=list)
    """What the agent was not given, for the reply."""
    _waiting: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _given: tuple[str, ...] = ()

    async def of_root(self) -> str:
        """Return the guides that are for the whole repository, as part of a prompt. Call this first."""
        self._waiting = await self.step(self._list)
        return await self._give([""] if "" in self._waiting else [])

    async def of_paths(self, paths: Iterable[str]) -> str:
        """Return the guides of the folders above these paths that the agent has not been given yet."""
        return await self._give(guides.folders_over(paths, self._waiting))

    async def of_task(self, text: str, paths: Iterable[str]) -> str:
        """Return the guides for these paths, and for those that a task's text names."""
        return await self.of_paths([*paths, *await self.step(self._named, text)]) if self._waiting else ""

    async def _give(self, folders: Sequence[str]) -> str:
        if not (paths := [path for folder in folders for path in self._waiting.pop(folder)]):
            return ""
        reading = await self.step(self._read, paths, self._given, 3 * self.tokens // 2)
        self.tokens -= sum(len(guide.text) for guide in reading.guides) // 3
        self._given += tuple(guide.id for guide in reading.guides)
        self.notes += [note for note in reading.notes if note not in self.notes]
        return prompt(__package__, "guides", guides=reading.guides, folders=folders)

    @step_named("guides")
    async def _list(self) -> dict[str, tuple[str, ...]]:
        return await asyncio.to_thread(guides.by_folder, await self._paths())

    @step_named("named_files")
    async def _named(self, text: str) -> list[str]:
        return await asyncio.to_thread(guides.named, text, await self._paths())

    @step_named("read_guides")
    async def _read(self, wanted: Sequence[str], given: Sequence[str], characters: int) -> Reading:
        paths, reader = await self._paths(), self.workspace.scratch.reader
        found: list[Guide] = []
        notes, seen = [], set(given)
        waiting = [(path, "", 0) for path in wanted]
        while waiting and len(found) < _MOST_FILES:
            path, importer, hops = waiting.pop(0)
            is_allowed = hops <= _MOST_HOPS and not holds_secrets(path)
            data = await reader.read(self.workspace.start, path, _MOST_BYTES) if is_allowed else None
            if data is None or len(data) > _MOST_BYTES or b"\0" in data:
                why = f"is more than {_MOST_HOPS} imports deep" if hops > _MOST_HOPS else "is no text that it may read"
                notes.append(f"The agent was not given `{path}`, which {why}.")
                continue
            text = tidy(data.decode(errors="replace")).strip()
            if not text or (id_ := digest(text)) in seen:
                continue
            seen.add(id_)
            found.append(Guide(path=path, text=redact(text), id=id_, imported_by=importer))
            inside, outside = await asyncio.to_thread(guides.imports, path, text, paths)
            waiting += [(target, path, hops + 1) for target in inside]
            notes += [
                f"`{path}` imports `{target}`, which is outside the repository, and was left out." for target in outside
            ]
        if waiting:
            notes.append(f"The agent was given only the first {_MOST_FILES} files of the repository's guides.")
        starts = shared_out([guide.text for guide in found], characters)
        fitted = [guide.but(text=start, is_cut=start != guide.text) for guide, start in zip(found, starts, strict=True)]
        if cut := [f"`{guide.path}`" for guide in fitted if guide.is_cut]:
            notes.append(f"For lack of room, the agent was given only the start of {', '.join(cut)}.")
        return Reading(guides=tuple(fitted), notes=tuple(notes))

    async def _paths(self) -> set[str]:
        await self.workspace.prepare()
        return set(await self.workspace.scratch.reader.files(self.workspace.start))
