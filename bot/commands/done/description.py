"""The links that a pull request's description has lost, and who removed each."""

import asyncio
from dataclasses import dataclass, field

from bot.commands.done.people import People
from bot.domain import IssueRef, Pull
from bot.formats import links
from bot.services.github.history import MOST_KEPT, PullHistory, Revision

_MOST_CHARACTERS = 262_144
"""How much is parsed of the earlier versions that people without write access wrote, in all."""


@dataclass
class Description:
    """What the versions of a description say that the pull request closes."""

    closes: list[IssueRef] = field(default_factory=list)
    removed: dict[IssueRef, Revision] = field(default_factory=dict)
    """The links that it no longer has, each with the version that dropped it."""
    outsiders: set[str] = field(default_factory=set)
    """Its editors who have no write access."""
    may_hide_links: bool = False
    """Whether one of them may have removed a link from a version that was not read."""


async def read(pull: Pull, history: PullHistory, people: People) -> Description:
    """Return the links of a description, now and before."""
    versions = list(history.revisions)
    if not versions or versions[-1].text != pull.body:  # the two were not read at the same moment
        versions.append(Revision(at=versions[-1].at if versions else "", by=pull.author, text=pull.body))
    editors = dict.fromkeys(version.by for version in versions) if history.revisions else {}
    outsiders = {login for login in editors if not await people.vouches(login)}
    found = await asyncio.to_thread(_follow, versions, outsiders, pull.repo_url)
    if len(history.revisions) >= MOST_KEPT and outsiders:
        found.may_hide_links = True
    return found


def _follow(versions: list[Revision], outsiders: set[str], repo_url: str) -> Description:
    found, room = Description(outsiders=outsiders), _MOST_CHARACTERS
    unread: list[Revision] = []  # those since the last version that was read
    for version in versions:
        is_outsiders = version.by in outsiders
        if is_outsiders:
            room -= len(version.text or "")
            found.may_hide_links |= bool(unread)
        if version.text is None or (is_outsiders and room < 0 and version is not versions[-1]):
            unread.append(version)
            continue
        remover = next((earlier for earlier in unread if earlier.by in outsiders), version)
        found.removed |= dict.fromkeys(found.closes, remover)
        found.closes, unread = links.closed_by(version.text, repo_url), []
        for ref in found.closes:
            found.removed.pop(ref, None)
    return found
