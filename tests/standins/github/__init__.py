"""A strict, stateful GitHub with one repository."""

from tests.standins.github import account, backlog, checks, code, conversation, graph, jobs, objects, pulls  # noqa: F401  (routes)
from tests.standins.github.server import APP_ID, BOT, INSTALLATION, REPO, GitHub, private_key

__all__ = ["APP_ID", "BOT", "INSTALLATION", "REPO", "GitHub", "private_key"]
