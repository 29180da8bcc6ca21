"""One commit, set up once. An agent works in a draft of it, and every verdict comes from a fresh copy."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.config import Verify
from bot.domain import Change, Edit
from bot.errors import WardmoteError
from bot.services.git import lfs
from bot.services.git.objects import SUBMODULE
from bot.services.sandbox import Sandbox
from bot.services.workspaces import files
from bot.services.workspaces.checkout_parts import CheckoutParts
from bot.services.workspaces.scratch import MAX_UNDONE, ScratchRepo


class SetupFailed(WardmoteError):
    """The command `verify.setup` failed."""


@dataclass
class Workspace:
    """A commit's files, set up in a sandbox so that they can be changed and tested.

    Nothing is fetched until it is needed, so a resumed run that only replays its steps pays for none of it.
    """

    scratch: ScratchRepo
    draft: Sandbox
    verify: Verify
    start: str
    fork: str
    fetch: Callable[[], Awaitable[None]]
    """A function that makes `start` and `fork` readable in the scratch repository."""
    _baseline: str = ""
    """The tree once it is set up, so that what setting up leaves behind is nobody's change."""
    _drafted: tuple[Edit, ...] = ()
    parts: CheckoutParts | None = field(default=None, kw_only=True)
    """What makes the commit's files into a checkout."""
    notes: list[str] = field(default_factory=list, init=False)
    """What the workspace lacks that a checkout would have, in sentences for a reply. `prepare` fills it."""
    _tree: str = field(default="", init=False)
    """The tree of the agent's sandbox, or "" if that may have changed since it was last looked at."""
    _submodules: tuple[str, ...] = field(default=(), init=False)
    """The folder of each of the commit's submodules, with a slash at its end."""
    _reading: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    async def prepare(self) -> None:
        """Fetch and unpack the commit, run `verify.setup`, and keep a clean copy, unless that is done already."""
        if self._baseline:
            return
        await asyncio.to_thread(files.remove, self.draft.folder)  # what a failed try left
        for folder in (self.draft.repo, self.draft.home):
            folder.mkdir(parents=True, exist_ok=True)
        await self.draft.check()
        await self.fetch()
        await self.scratch.unpack(self.start, self.draft.repo)
        entries = await self.scratch.reader.files(self.start)
        self._submodules = tuple(f"{path}/" for path, entry in entries.items() if entry.mode == SUBMODULE)
        if self.parts:
            self.draft = await self.parts.add(self.draft, self.scratch, self.start)
            self.notes = self.parts.notes
        if self.verify.setup and not (run := await self.draft.run(self.verify.setup, network=True)).passed:
            said = f"`verify.setup` failed{run.why}. It ended with:\n\n{run.fenced(2_000)}"
            raise SetupFailed("\n\n".join([said, *self.notes]))
        self._baseline = await self.scratch.snapshot(self.draft.repo)
        await _copy(self.draft.folder, self._beside("clean"))

    async def drafting(self, edits: tuple[Edit, ...]) -> Sandbox:
        """Return the agent's own sandbox, with these edits in it. After a crash, this puts its work so far back."""
        await self.prepare()
        self._tree = ""
        if edits != self._drafted:
            files.apply(self.draft.repo, edits)
            self._drafted = edits
        return self.draft

    async def drafted(self) -> tuple[Edit, ...]:
        """Return the edits that have been made in the agent's sandbox since it was set up."""
        self._tree = await self.scratch.snapshot(self.draft.repo)
        edits = await self.scratch.edits(self._baseline, self._tree)
        # Git takes the files of a submodule that was moved away and back for new ones.
        before, self._drafted = self._drafted, tuple(e for e in edits if not e.path.startswith(self._submodules))
        files.forget_bytecode(self.draft.repo, (*before, *self._drafted))
        return self._drafted

    async def draft_tree(self, edits: tuple[Edit, ...]) -> str:
        """Return the tree of the agent's sandbox with these edits in it. Several readers may ask at once."""
        async with self._reading:
            if not self._tree or edits != self._drafted:
                self._tree = await self.scratch.snapshot((await self.drafting(edits)).repo)
            return self._tree

    async def changes(self, edits: Sequence[Edit], since: str | None = None) -> list[Change]:
        """Return all that the branch would change with these edits, since it began or since the commit `since`."""
        await self.prepare()
        return await self.scratch.changes(since or self.fork, await self.scratch.tree(self.start, edits))

    async def undoing(self, edits: Sequence[Edit], to: str | None = None) -> tuple[Edit, ...]:
        """Return the edits that, after these, lead back to where the branch began, or to the commit `to`."""
        await self.prepare()
        return await self.scratch.edits(await self.scratch.tree(self.start, edits), to or self.fork, most=MAX_UNDONE)

    async def raw_lfs_paths(self, edits: Sequence[Edit]) -> list[str]:
        """Return the paths of these edits that cannot be committed, as they are under Git LFS."""
        await self.prepare()
        return await lfs.raw_paths(self.scratch.reader, self.start, edits)

    @asynccontextmanager
    async def trial(self, *layers: Sequence[Edit]) -> AsyncIterator[Sandbox]:
        """Yield a fresh copy of the sandbox with these layers of edits applied, and put the draft back afterwards.

        The copy has no other change, so that no ignored file or installed program can sway the result.
        """
        await self.prepare()
        # Without a sandbox, paths are real, and what `verify.setup` installed knows only the draft's.
        folder, parked = self.draft.folder, self._beside("parked")
        folder.rename(parked)
        try:
            await _copy(self._beside("clean"), folder)
            for edits in layers:
                files.apply(self.draft.repo, edits)
            yield self.draft
        finally:
            await asyncio.to_thread(files.remove, folder)
            parked.rename(folder)

    def _beside(self, name: str) -> Path:
        return self.draft.folder.with_name(name)


async def _copy(source: Path, target: Path) -> None:
    process = await asyncio.create_subprocess_exec("cp", "-a", source, target, stderr=asyncio.subprocess.PIPE)
    _, errors = await process.communicate()
    if process.returncode:
        raise WardmoteError(f"The workspace could not be copied: {errors.decode(errors='replace')[-300:]}")
