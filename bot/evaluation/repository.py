"""The made-up repository in which a scout is asked to find the deciding lines."""

import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import resources
from pathlib import Path

import yaml
from jinja2 import Environment, StrictUndefined

from bot.domain import Edit
from bot.services.git import objects
from bot.services.git.checkout import Checkout
from bot.services.git.process import Git


def files() -> dict[str, str]:
    """Return the text of each file, by path."""
    written: dict[str, str] = yaml.safe_load((resources.files(__package__) / "repository.yml").read_bytes())
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return {path: templates.from_string(text).render() for path, text in written.items()}


@asynccontextmanager
async def committed(texts: Mapping[str, str]) -> AsyncIterator[Checkout]:
    """Yield a temporary repository whose one commit has these files."""
    with tempfile.TemporaryDirectory(prefix="wardmote-") as folder:
        git = Git.isolated(Path(folder, ".git"))
        git.create()
        edits = [Edit.of(path, text.encode()) for path, text in texts.items()]
        tree = await objects.write_tree(git, await git.line("mktree"), edits)
        named = git.with_config({"user.name": "Wardmote", "user.email": "wardmote@example.com"})
        await git.run("update-ref", "HEAD", await named.line("commit-tree", "-m", "Import the service", tree))
        yield Checkout(Path(folder))
