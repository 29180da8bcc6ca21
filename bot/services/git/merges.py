"""The changes that were merged into a branch of the user's checkout: its first-parent commits."""

import re
from dataclasses import dataclass

from bot.errors import UsageError
from bot.services.git.checkout import Checkout
from bot.services.git.reader import LogEntry

_MOST_MESSAGES = 250  # as many commits as GitHub lists for a pull request
_GITHUBS_MERGE = re.compile(r"Merge pull request (#\d+) from \S+\s*\n(.+)")


@dataclass(frozen=True)
class Merged:
    """A squashed commit, a merge commit, or a commit that was pushed straight to the branch."""

    commit: str
    parent: str
    title: str
    author: str
    """Who wrote its first commit. A merge commit's own author is whoever merged it."""
    messages: tuple[str, ...]


class MergedChanges:
    """Reads a branch's history, and touches neither the working tree nor the index."""

    def __init__(self, checkout: Checkout) -> None:
        self._git = checkout.git
        self._reader = checkout.reader

    async def tip(self, base: str) -> tuple[str, str]:
        """Return the name and the commit of `base`, or else of the default branch, or else of the current one."""
        default = await self._git.ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        current = await self._git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        for name in [base] if base else [default, current, "HEAD"]:
            if name and (commit := await self._commit(name)):
                return name, commit
        if base:
            raise UsageError(f"`{base}` is not a branch, tag or commit of a git repository here. Check `--base`.")
        raise UsageError("There is no history here. Run this in a clone of a repository that has commits.")

    async def last(self, tip: str, count: int) -> list[Merged]:
        """Return up to `count` changes, newest first. A commit whose parent is not here is no change."""
        return [await self._merged(entry) for entry in await self._reader.history(tip, depth=count) if entry.parents]

    async def is_shallow(self) -> bool:
        return await self._git.ask("rev-parse", "--is-shallow-repository") == "true"

    async def earlier(self, change: Merged, named: str) -> tuple[str, str] | None:
        """Return the parent and the id of the named commit, if it was merged before this change."""
        commit = await self._commit(named)
        if not commit or await self._git.ask("merge-base", "--is-ancestor", commit, change.parent) is None:
            return None
        parent = await self._commit(f"{commit}^")
        return (parent, commit) if parent else None

    async def titled(self, change: Merged, title: str) -> str | None:
        """Return the last commit before this change whose message has this title."""
        options = ("--first-parent", "--max-count=1", "--fixed-strings", f"--grep={title}")
        return await self._git.ask("rev-list", *options, change.parent, "--")

    async def _commit(self, name: str) -> str | None:
        return await self._git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    async def _merged(self, entry: LogEntry) -> Merged:
        found = _GITHUBS_MERGE.match(entry.message)
        title = f"{found[2].strip()} ({found[1]})" if found else entry.message.partition("\n")[0].strip()
        authors, messages = [entry.author], [entry.message]
        if len(entry.parents) > 1:
            options = ("--no-commit-header", "--no-merges", "--encoding=UTF-8", "--format=%an%n%B%x00")
            listed = await self._git.run(
                "rev-list", *options, f"--max-count={_MOST_MESSAGES}", f"{entry.parents[0]}..{entry.id}", "--"
            )
            for record in listed.decode(errors="replace").split("\0")[:-1]:
                author, _, message = record.lstrip("\n").partition("\n")
                authors.append(author)
                messages.append(message)
        return Merged(entry.id, entry.parents[0], title, authors[-1], tuple(messages))
