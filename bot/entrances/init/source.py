"""Where this copy of Wardmote came from, so that a workflow can fetch the same."""

import asyncio
import json
import re
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from bot.errors import UsageError
from bot.services.git.process import Git

_NAMED = re.compile(r"([\w-]+/[\w.-]+)@([\w./+-]+)", re.ASCII)
_REMOTE = re.compile(r"(?:(?:https?|ssh|git)://[^/]+/|[\w.-]+@[\w.-]+:)([\w-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


@dataclass(frozen=True)
class InstallSource:
    """The GitHub repository and the ref from which a workflow fetches Wardmote."""

    repo: str
    ref: str


def named(typed: str) -> InstallSource:
    """Parse the `OWNER/NAME@REF` of `--source`, or raise `UsageError`."""
    if match := _NAMED.fullmatch(typed):
        return InstallSource(match[1], match[2])
    raise UsageError("`--source` takes the form OWNER/NAME@REF, where REF is a commit or a tag.")


def installed() -> InstallSource | None:
    """Return where this copy was installed from, or None if that is not known.

    It comes from pip's record of the install: a git URL, or a clone that has an `origin`.
    """
    record = json.loads(distribution("wardmote").read_text("direct_url.json") or "{}")
    url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id")
    if "dir_info" in record and ((clone := Path(url2pathname(urlsplit(url).path))) / ".git").exists():
        git = Git.of_user(clone)
        url, commit = (
            asyncio.run(git.ask("remote", "get-url", "origin")) or "",
            asyncio.run(git.ask("rev-parse", "HEAD")),
        )
    remote = _REMOTE.fullmatch(url)
    return InstallSource(remote[1], commit) if remote and commit else None
