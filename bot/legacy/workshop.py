"""Adapters for workspaces whose scratch repository fetched for itself."""

import base64
from collections.abc import Awaitable, Callable, Sequence

from bot.config import Verify
from bot.domain import Edit, Value
from bot.errors import WardmoteError
from bot.services.sandbox import Sandbox
from bot.services.workspaces import workspace
from bot.services.workspaces.scratch import ScratchRepo


class Remote(Value):
    """Where a scratch repository fetches from."""

    url: str
    token: str = ""


async def fetch(self: ScratchRepo, remote: Remote, refs: Sequence[str]) -> None:
    """Fetch each of these commits into a scratch repository, without its history."""
    self.create(borrowing=None)
    basic = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
    online = self.git.with_config({"http.extraHeader": f"Authorization: Basic {basic}"} if remote.token else {})
    await online.run("fetch", "--quiet", "--depth=1", "--no-tags", "--", remote.url, *refs)


async def has(self: ScratchRepo, commit: str) -> bool:
    """Return whether a scratch repository has the commit."""
    return await self.git.ask("cat-file", "-e", commit) is not None


class Workspace(workspace.Workspace):
    """A workspace that fetches into its scratch repository."""

    def __init__(
        self,
        store: ScratchRepo,
        draft: Sandbox,
        verify: Verify,
        start: str,
        fork: str,
        ref: str,
        remote: Callable[[], Awaitable[Remote]],
        _baseline: str = "",
        _drafted: tuple[Edit, ...] = (),
    ) -> None:
        async def fill() -> None:
            await fetch(store, await remote(), list(dict.fromkeys([ref, fork])))
            if not await has(store, start):
                raise WardmoteError(f"`{ref}` has moved on from `{start[:7]}`.")

        super().__init__(store, draft, verify, start, fork, fill, _baseline, _drafted)
        vars(self).update(ref=ref, remote=remote)
