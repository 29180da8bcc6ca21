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
from bot.services.git import git

_NAMED = re.compile(r"([\w-]+/[\w.-]+)@([\w./+-]+)", re.ASCII)
_REMOTE = re.compile(r"(?:(?:https?|ssh|git)://[^/]+/|[\w.-]+@[\w.-]+:)([\w-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


@dataclass(frozen=True)
class Source:
    repo: str
    ref: str


def named(typed: str) -> Source:
    if match := _NAMED.fullmatch(typed):
        return Source(match[1], match[2])
    raise UsageError("`--source` takes the form OWNER/NAME@REF, where REF is a commit or a tag.")


def installed() -> Source | None:
    """From pip's record of the install: a git URL, or a clone that has an `origin`."""
    record = json.loads(distribution("wardmote").read_text("direct_url.json") or "{}")
    url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id")
    if "dir_info" in record and ((clone := Path(url2pathname(urlsplit(url).path))) / ".git").exists():
        answers = (
            asyncio.run(git(clone, *asked)) for asked in (("remote", "get-url", "origin"), ("rev-parse", "HEAD"))
        )
        url, commit = ((answer or b"").decode().strip() for answer in answers)
    remote = _REMOTE.fullmatch(url)
    return Source(remote[1], commit) if remote and commit else None
