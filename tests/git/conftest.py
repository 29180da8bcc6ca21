import pytest

from bot.services.git.clones import Clones
from bot.services.github.auth import Token
from bot.services.github.repo import Repo
from bot.settings import Settings
from tests.standins.github import REPO


@pytest.fixture
def open_repo(github, tmp_path):
    """Return a function that gives the stand-in's repository as one run sees it. All share one folder of clones."""

    def open_repo(clones=None, account=None, installation=7):
        settings = Settings()
        clones = clones or Clones(settings, tmp_path / "clones")
        return Repo(settings, REPO, account or Token(settings, "workflow-token"), None, clones, installation)

    return open_repo
