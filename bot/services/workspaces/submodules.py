"""Where the commit of a submodule comes from. No address in a repository's `.gitmodules` is ever opened."""

import codecs
import posixpath
import re
from pathlib import Path
from urllib.parse import urlsplit

from bot.errors import GitError, WardmoteError
from bot.services.git.checkout import Checkout
from bot.services.git.process import Git
from bot.services.github.repo import Repo
from bot.services.sandbox.programs import real

_ADDRESS = re.compile(r"(?:(?:https?|ssh|git)://(?:[^/@]+@)?([^/:@]+)(?::\d+)?/|[\w.-]+@([^/:@]+):/?)(.+)")
_NAME = re.compile(r"([\w-]+/(?!\.+(?:\.git)?/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)


class Unavailable(WardmoteError):
    """A submodule that Wardmote does not fetch. The message says why."""


async def addresses(git: Git, commit: str) -> dict[str, str]:
    """Return the address of each submodule of a commit, by its path."""
    try:
        text = (await git.run("cat-file", "blob", f"{commit}:.gitmodules")).removeprefix(codecs.BOM_UTF8)
        listed = await git.line("config", "--no-includes", "--null", "--list", "--file", "-", given=text)
    except GitError:
        return {}
    settings = {key: value for key, _, value in (entry.partition("\n") for entry in listed.split("\0"))}
    paths = {key.removesuffix(".path"): path for key, path in settings.items() if key.endswith(".path")}
    return {path.rstrip("/"): settings.get(f"{section}.url", "") for section, path in paths.items()}


def repository_name(address: str, parent: str, host: str) -> str | None:
    """Return the OWNER/NAME that an address has on `host`, or None. A relative one starts from the name `parent`."""
    if address.startswith(("./", "../")):
        path = posixpath.normpath(f"{parent}/{address}")
    elif (found := _ADDRESS.fullmatch(address)) and (found[1] or found[2]).lower() == host.lower():
        path = found[3]
    else:
        return None
    return name[1] if (name := _NAME.fullmatch(path)) else None


async def in_checkout(folder: Path | None, commit: str) -> Checkout | None:
    """Return the submodule that is checked out in this folder, if it has the commit."""
    if folder is None or not (folder / ".git").exists() or real(folder) != folder:
        return None
    checkout = Checkout(folder)
    return checkout if await checkout.git.ask("cat-file", "-e", f"{commit}^{{commit}}") is not None else None


def named_by(address: str, parent: Repo | None) -> Repo | None:
    """Return the repository at an address, if that is on the same GitHub as its parent."""
    name = parent and repository_name(address, parent.name, urlsplit(parent.url).hostname or "")
    return parent.other(name) if parent and name else None


async def on_github(named: Repo | None, project: Repo | None) -> Repo:
    """Return the repository that a submodule of `project` names, or raise Unavailable if it must not be fetched.

    Wardmote's token may read private repositories that the author of `.gitmodules` cannot, and tests print files.
    """
    if project is None:
        raise Unavailable("Your checkout lacks its commit: run `git submodule update --init --recursive`.")
    if named is None:
        raise Unavailable("Its address is not that of a repository on this GitHub.")
    if named.name.lower() != project.name.lower() and await named.visibility() != "public":
        raise Unavailable(f"`{named.name}` is not a public repository, and a private one comes only from a checkout.")
    return named
