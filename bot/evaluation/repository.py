"""The made-up repository in which a scout is asked to find the deciding lines."""

import re
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import resources
from pathlib import Path

import yaml

from bot.domain import Edit
from bot.services.git import objects
from bot.services.git.checkout import Checkout
from bot.services.git.process import Git

_ZONES = re.compile(r"^ZONES (\d+) (\d+)\n", re.MULTILINE)
_ZONE = '''\
def zone_{zone}(units, is_express):
    """Carriage by weight to zone {zone}, before the fuel surcharge and insurance."""
    further = units - 1
    price = {first} + {further} * further
    if units > {bulky}:
        price += {first}
    if is_express:
        price += price // 2
    return price


'''


def files() -> dict[str, str]:
    """Return the text of each file, by path."""
    written: dict[str, str] = yaml.safe_load((resources.files(__package__) / "repository.yml").read_bytes())
    return {path: _ZONES.sub(_zones, text) for path, text in written.items()}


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


def _zones(line: re.Match[str]) -> str:
    zones = range(int(line[1]), int(line[2]) + 1)
    return "".join(_ZONE.format(zone=z, first=300 + 7 * z, further=40 + z % 30, bulky=20 + z % 9) for z in zones)
