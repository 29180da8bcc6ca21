"""A repository's config, over its organisation's, and what follows from it: whether the App or the Action answers."""

from dataclasses import dataclass

from bot import config
from bot.config import Config
from bot.errors import GitHubError, Outage, SettingsError
from bot.services.checkout import Checkout
from bot.services.github.repo import Repo
from bot.services.recent import Recent

_WORKFLOWS = {"checks": "wardmote-done.yml", "triage": "wardmote-triage.yml"}


@dataclass
class Configuration:
    """One run's view. It reads the files at most once."""

    files: Repo | Checkout | None
    recent: Recent
    _read: Config | None = None

    async def read_config(self) -> Config:
        if self._read is None:
            repo = self.files if isinstance(self.files, Repo) else None
            home = f"{repo.name.partition('/')[0]}/.github" if repo else ""
            shared = (
                await self.recent.get(home, lambda: _defaults(repo.other(home))) if repo and repo.name != home else b""
            )
            self._read = config.parse(await self._own(), shared, home)
        return self._read

    async def responder(self, lane: str, *, is_app: bool) -> str:
        """Both go by the same facts, so just one answers. A workflow that is running need not ask whether it exists."""
        if not isinstance(repo := self.files, Repo):
            return "action"
        workflow = _WORKFLOWS.get(lane, "wardmote.yml")

        async def decide() -> str:
            try:
                chosen = (await self.read_config()).responder
            except SettingsError:  # which whoever answers will report
                chosen = "auto"
            if chosen != "auto":
                return chosen
            return "app" if is_app and not await repo.jobs.is_active(workflow) else "action"

        return await self.recent.get((repo.name, workflow), decide)

    async def _own(self) -> bytes:
        source = await self.files.file(config.PATH) if self.files else b""
        misnamed = config.PATH.replace(".yml", ".yaml")
        if self.files and source is None and await self.files.file(misnamed) is not None:
            raise SettingsError(f"Rename `{misnamed}` to `{config.PATH}`, or its settings would be ignored.")
        return source or b""


async def _defaults(home: Repo) -> bytes:
    try:
        return await home.file(config.PATH) or b""
    except Outage:
        raise
    except GitHubError:  # the token may not see that repository
        return b""
