"""What a checkout has beside its commit's files: git metadata, submodules, and what installing left in it."""

import asyncio
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.errors import GitError, GitHubError, Outage, TooLarge
from bot.services.git.export import export
from bot.services.git.objects import SUBMODULE
from bot.services.git.reader import GitReader
from bot.services.github.repo import Repo
from bot.services.sandbox import Sandbox
from bot.services.sandbox.programs import real
from bot.services.workspaces import generated, metadata, submodules
from bot.services.workspaces.scratch import ScratchRepo

MAX_SUBMODULES = 100


@dataclass(frozen=True)
class _Tree:
    """A commit that is unpacked in the workspace: the project's own, or a submodule's."""

    path: Path
    commit: str
    scratch: ScratchRepo
    reader: GitReader
    repo: Repo | None
    """The repository from which the relative addresses of its submodules start."""


@dataclass
class CheckoutParts:
    """Makes the files of a commit into what a project's commands expect of a checkout."""

    reader: GitReader
    repo: Repo | None
    checkout: Path | None
    borrows: bool
    """Whether the checkout's installed dependencies are used, as there is no `verify.setup`."""
    notes: list[str] = field(default_factory=list, init=False)
    """What could not be added, in sentences for a reply."""
    _submodules: int = field(default=0, init=False)

    async def add(self, sandbox: Sandbox, scratch: ScratchRepo, commit: str) -> Sandbox:
        """Complete the commit that `scratch` has just unpacked in a sandbox, and return the sandbox to use with it."""
        self.notes, self._submodules = [], 0
        await self._complete(sandbox, _Tree(Path(), commit, scratch, self.reader, self.repo))
        toolchain = sandbox.toolchain
        if self.checkout and self.borrows:
            more = await _borrow(self.checkout, sandbox.repo)
            toolchain = replace(toolchain, in_checkout=tuple(dict.fromkeys([*toolchain.in_checkout, *more])))
        return replace(sandbox, toolchain=toolchain)

    async def _complete(self, sandbox: Sandbox, tree: _Tree) -> None:
        await self._add_metadata(sandbox, tree)
        entries = await tree.scratch.reader.files(tree.commit)
        pinned = {path: entry.id for path, entry in entries.items() if entry.mode == SUBMODULE}
        addresses = await submodules.addresses(tree.scratch.git, tree.commit) if pinned else {}
        for path, commit in pinned.items():
            try:
                await self._add_submodule(sandbox, tree.path / path, commit, addresses.get(path, ""), tree.repo)
            except Outage:
                raise
            except (submodules.Unavailable, GitError, GitHubError, TooLarge) as error:
                name = " ".join(str(tree.path / path).replace("`", " ").split())
                self.notes.append(f"The submodule `{name}` is empty in the sandbox. {error}")

    async def _add_metadata(self, sandbox: Sandbox, tree: _Tree) -> None:
        if sandbox.git_objects is None:
            return
        lent = tree.scratch.git.folder / "objects"
        try:
            history = await export(tree.reader.source, tree.commit, lent, sandbox.git_objects)
        except Outage:
            raise
        except (GitError, GitHubError, TooLarge) as error:
            self.notes.append(f"Git in the sandbox has no history or tags before `{tree.commit[:7]}`. {error}")
            history = await export(None, tree.commit, lent, sandbox.git_objects)
        folder, objects = sandbox.repo / tree.path, sandbox.inner_git_objects
        metadata.write(folder, tree.commit, history, unpacked_by=tree.scratch.git.folder, objects=objects)

    async def _add_submodule(
        self, sandbox: Sandbox, path: Path, commit: str, address: str, parent: Repo | None
    ) -> None:
        self._submodules += 1
        if self._submodules > MAX_SUBMODULES:
            raise submodules.Unavailable(f"Only the first {MAX_SUBMODULES} are fetched.")
        if not generated.has_room(sandbox.repo, path / ".git"):
            raise submodules.Unavailable("Its path is not that of a folder.")
        named = submodules.named_by(address, parent)
        local = await submodules.in_checkout(self.checkout and self.checkout.resolve() / path, commit)
        reader = (local or await submodules.on_github(named, self.repo)).reader
        with tempfile.TemporaryDirectory(dir=sandbox.folder.parent) as folder:
            async with reader.lending(commit, commit) as lent:
                scratch = ScratchRepo(Path(folder, "git"))
                scratch.create(lent)
                await scratch.unpack(commit, sandbox.repo / path)
                await self._complete(sandbox, _Tree(path, commit, scratch, reader, named))


async def _borrow(checkout: Path, workspace: Path) -> list[str]:
    """Give the workspace a checkout's generated files, and return the `node_modules` of its packages, to mount."""
    ignored = await generated.ignored(checkout)
    await asyncio.to_thread(generated.copy, checkout, ignored, workspace)
    for name in (".venv", "node_modules"):  # where these are links, the toolchain has what they lead to
        if (checkout / name).is_symlink() and generated.has_room(workspace, Path(name)):
            (workspace / name).symlink_to(real(checkout / name))
    installed = [path for path in ignored if path.name == "node_modules" and generated.has_room(workspace, path)]
    return [str(checkout / path) for path in installed if not (checkout / path).is_symlink()]
