"""Which kind of GitHub a repository lives on, as its workflows must be written for that one."""

import asyncio
import re
from pathlib import Path

from bot.services.git.process import Git

_HOST = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?([\w.-]+)[:/]", re.ASCII)
# `ghe.com` is Enterprise Cloud. The others are the usual names of an SSH alias, such as `github.com-work`.
_CLOUD = re.compile(r"(.+\.)?(github|ghe)\.com([-_].*)?|[^.]*")


def enterprise_host(root: Path) -> str | None:
    """Return the host of the clone's remote if that is an Enterprise Server. The remote is `origin`, or the first."""
    remotes = _output(root, "remote").split()
    if not remotes:
        return None
    url = _output(root, "remote", "get-url", "--", "origin" if "origin" in remotes else remotes[0])
    found = None if url.startswith((".", "/", "file:")) else _HOST.match(url.lower())
    return found[1] if found and not _CLOUD.fullmatch(found[1]) else None


def _output(root: Path, *arguments: str) -> str:
    return asyncio.run(Git.of_user(root).ask(*arguments)) or ""
