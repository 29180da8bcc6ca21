"""Adapters for workspaces whose scratch repository fetched for itself."""

import base64
from collections.abc import Awaitable, Callable, Sequence

from bot.config import Verify
from bot.domain import Edit, HostKind, Value
from bot.errors import WardmoteError
from bot.legacy.runs import kind_of
from bot.services.git.checkout import Checkout
from bot.services.github.repo import Repo
from bot.services.sandbox import Sandbox
from bot.services.workspaces import Workspaces, workspace
from bot.services.workspaces.scratch import ScratchRepo
from bot.settings import Settings


class Workshop(Workspaces):
    """Workspaces that are told of their host by a flag."""

    def __init__(self, settings: Settings, repo: Repo | None, checkout: Checkout | None, is_app: bool) -> None:
        super().__init__(settings, repo, checkout, kind_of(is_app=is_app, in_terminal=checkout is not None))


def _is_app(self: Workspaces) -> bool:
    return self.host is HostKind.APP


is_app = property(_is_app)


class Remote(Value):
    """Where a Store fetches from."""

    url: str
    token: str = ""


class Store(ScratchRepo):
    """A scratch repository that borrows from no clone."""

    async def fetch(self, remote: Remote, refs: Sequence[str]) -> None:
        """Fetch each of these commits, without its history."""
        self.create(borrowing=None)
        basic = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
        online = self.git.with_config({"http.extraHeader": f"Authorization: Basic {basic}"} if remote.token else {})
        await online.run("fetch", "--quiet", "--depth=1", "--no-tags", "--", remote.url, *refs)

    async def has(self, commit: str) -> bool:
        """Return whether the commit was fetched."""
        return await self.git.ask("cat-file", "-e", commit) is not None


class Workspace(workspace.Workspace):
    """A workspace that fetches into a Store."""

    def __init__(
        self,
        store: Store,
        draft: Sandbox,
        verify: Verify,
        start: str,
        fork: str,
        ref: str,
        remote: Callable[[], Awaitable[Remote]],
        _baseline: str = "",
        _drafted: tuple[Edit, ...] = (),
    ) -> None:
        async def fetch() -> None:
            await store.fetch(await remote(), list(dict.fromkeys([ref, fork])))
            if not await store.has(start):
                raise WardmoteError(f"`{ref}` has moved on from `{start[:7]}`.")

        super().__init__(store, draft, verify, start, fork, fetch, _baseline, _drafted)
        self.ref, self.remote = ref, remote
