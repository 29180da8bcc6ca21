"""Where a repository's code is unpacked, set up, changed and tried."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.config import Verify
from bot.errors import SettingsError
from bot.services.checkout import Checkout
from bot.services.github.repo import Repo
from bot.services.sandbox import Sandbox, mounts
from bot.services.sandbox.limits import Limits
from bot.services.workshop import files
from bot.services.workshop.store import Remote, Store
from bot.services.workshop.workspace import Workspace
from bot.settings import Settings

_ELSEWHERE = Path("/workspace")
_FOLDER = "work"


def clear(settings: Settings) -> None:
    """Remove the workspaces that a killed service left. The runs that resume make theirs again."""
    files.remove(settings.home / _FOLDER)
    (settings.home / _FOLDER).mkdir()


@dataclass(frozen=True)
class Workshop:
    settings: Settings
    repo: Repo | None
    checkout: Checkout | None
    is_app: bool

    @property
    def runs_here(self) -> bool:
        return self.settings.run_code or not self.is_app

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
        """At the commit `start`, whose branch left its base at `fork`. `ref` names `start` where GitHub needs that."""
        if not self.runs_here:
            raise SettingsError("This App's operator has not set `WARDMOTE_RUN_CODE`.")
        root = self.checkout.root if self.checkout and (self.checkout.root / ".git").exists() else None
        limits = Limits(
            seconds=min(verify.minutes, self.settings.max_minutes) * 60,
            memory_bytes=self.settings.sandbox_memory_mb << 20,
            processes=self.settings.sandbox_processes,
        )

        async def remote() -> Remote:
            if local or self.repo is None:
                return Remote(url=(root or Path.cwd()).as_uri())
            return Remote(url=(await self.repo.home()).clone_url, token=await self.repo.token())

        folder = Path(
            tempfile.mkdtemp(prefix="wardmote-", dir=self.settings.home.resolve() / _FOLDER if self.is_app else None)
        )
        toolchain = mounts.toolchain(os.environ, root, borrows_from_checkout=not verify.setup)
        sandbox = Sandbox(folder / "draft", root or _ELSEWHERE, limits, toolchain, is_off=not sandboxed)
        try:
            yield Workspace(Store(folder / "git"), sandbox, verify, start, fork, ref or start, remote)
        finally:
            await asyncio.to_thread(files.remove, folder)
