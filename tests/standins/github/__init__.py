"""A strict, stateful GitHub with one repository."""

# Importing these modules registers their routes.
from tests.standins.github import (  # noqa: F401
    account,
    backlog,
    checks,
    code,
    conversation,
    graph,
    jobs,
    objects,
    pulls,
    reviews,
)
from tests.standins.github.server import APP_ID, BOT, INSTALLATION, REPO, GitHub, private_key

__all__ = ["APP_ID", "BOT", "INSTALLATION", "REPO", "GitHub", "private_key"]
