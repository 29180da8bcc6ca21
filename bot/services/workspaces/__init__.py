"""Where a repository's code is unpacked, set up, changed and tried."""

import asyncio
import os
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.config import Verify
from bot.domain import HostKind, ShellRun
from bot.errors import SettingsError, WardmoteError
from bot.services.git.checkout import Checkout
from bot.services.github.repo import Repo
from bot.services.sandbox import Sandbox, mounts
from bot.services.sandbox.limits import SandboxLimits
from bot.services.workspaces import files
from bot.services.workspaces.checkout_parts import CheckoutParts
from bot.services.workspaces.scratch import ScratchRepo
from bot.services.workspaces.workspace import Workspace
from bot.settings import Settings

_ELSEWHERE = Path("/workspace")
_FOLDER = "work"
_REPORT_BYTES = 100 << 20


def clear(settings: Settings) -> None:
    """Remove the workspaces that a killed service left. The runs that resume make theirs again."""
    files.remove(settings.home / _FOLDER)
    (settings.home / _FOLDER).mkdir()


@dataclass(frozen=True)
class Workspaces:
    """The maker of a run's workspaces: temporary folders in which code runs in a sandbox."""

    settings: Settings
    repo: Repo | None
    checkout: Checkout | None
    host: HostKind = field(kw_only=True)

    @property
    def runs_here(self) -> bool:
        """Whether code may run on this machine. The App runs none unless its operator allows it."""
        return self.settings.run_code or self.host is not HostKind.APP

    async def run_python(self, texts: Mapping[str, str], program: str, report: str) -> tuple[ShellRun, bytes]:
        """Run `program`, one of the files in `texts`, and return the result with the `report` file that it leaves.

        It runs on Wardmote's own interpreter, with no network.
        """
        python = Path(sys.executable)
        toolchain = mounts.toolchain({"PATH": str(python.parent)}, None, borrows_from_checkout=False)
        async with self._folder() as folder:
            sandbox = Sandbox(folder, _ELSEWHERE, self._limits(minutes=10), toolchain)
            sandbox.home.mkdir()
            for path, text in texts.items():
                (sandbox.repo / path).parent.mkdir(parents=True, exist_ok=True)
                (sandbox.repo / path).write_text(text, encoding="utf-8")
            await sandbox.check()
            # On a self-hosted runner, the Python of setup-python does not find its own library.
            library = {"LD_LIBRARY_PATH": str(Path(sys.base_prefix, "lib"))}
            run = await sandbox.run(shlex.join([str(python), "-I", program]), variables=library)
            left = sandbox.repo / report
            is_plain = left.is_file() and not left.is_symlink() and left.stat().st_size < _REPORT_BYTES
            return run, left.read_bytes() if is_plain else b""

    def _limits(self, minutes: float) -> SandboxLimits:
        return SandboxLimits(
            seconds=min(minutes, self.settings.max_minutes) * 60,
            memory_bytes=self.settings.sandbox_memory_mb << 20,
            processes=self.settings.sandbox_processes,
        )

    @asynccontextmanager
    async def _folder(self) -> AsyncIterator[Path]:
        if not self.runs_here:
            raise SettingsError("This App's operator has not set `WARDMOTE_RUN_CODE`.")
        inside = self.settings.home.resolve() / _FOLDER if self.host is HostKind.APP else None
        folder = Path(tempfile.mkdtemp(prefix="wardmote-", dir=inside))
        try:
            yield folder
        finally:
            await asyncio.to_thread(files.remove, folder)

    @asynccontextmanager
    async def workspace(
        self,
        verify: Verify,
        start: str,
        fork: str,
        *,
        ref: str | None = None,
        local: bool = False,
        sandboxed: bool = True,
    ) -> AsyncIterator[Workspace]:
        """Return a workspace at the commit `start`, whose branch left its base at `fork`.

        With `ref`, that must be where `start` is on GitHub. `local` takes the commits from the checkout.
        """
        root = self.checkout.root if self.checkout and (self.checkout.root / ".git").exists() else None
        origin = self.repo if self.repo and not local else self.checkout or Checkout(Path.cwd())
        toolchain = mounts.toolchain(os.environ, root, borrows_from_checkout=not verify.setup)
        async with self._folder() as folder, AsyncExitStack() as until_the_end:
            scratch = ScratchRepo(folder / "git")

            async def fetch() -> None:
                if ref and isinstance(origin, Repo) and await origin.remote.tip(ref) != start:
                    raise WardmoteError(f"`{ref}` has moved on from `{start[:7]}`.")
                scratch.create(await until_the_end.enter_async_context(origin.reader.lending(start, fork)))

            limits = self._limits(verify.minutes)
            at, objects = root or _ELSEWHERE, folder / "objects"
            sandbox = Sandbox(folder / "draft", at, limits, toolchain, is_off=not sandboxed, git_objects=objects)
            parts = CheckoutParts(origin.reader, self.repo, root, borrows=not verify.setup)
            yield Workspace(scratch, sandbox, verify, start, fork, fetch, parts=parts)
