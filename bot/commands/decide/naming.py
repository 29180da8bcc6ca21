"""Where a new decision record goes, and what it is called."""

import asyncio
from dataclasses import dataclass
from datetime import date

from bot.command import Context
from bot.formats import decisions
from bot.services.durable.steps import step_named
from bot.services.github.repo import Repo
from bot.text.markers import PullMarker


@dataclass(frozen=True)
class _Tree:
    repo: Repo

    @step_named("records_folder")
    async def records_folder(self, commit: str, configured: str | None) -> tuple[str, list[str]]:
        """Return the folder of decision records, and the paths of the files in it, at any depth."""
        paths = list(await self.repo.reader.files(commit))
        folder = await asyncio.to_thread(decisions.folder_of, paths, configured)
        return folder, [path for path in paths if path.startswith(f"{folder}/")]


async def place(ctx: Context, branch: str, start: str, today: date, title: str) -> tuple[str, decisions.Name]:
    """Return the new record's path and its name, keeping the number that its branch already has if that is still free.

    Otherwise it comes after the records on the default branch, and those that other open pull requests of Wardmote's
    would add.
    """
    repo = ctx.github
    folder, paths = await ctx.step(_Tree(repo).records_folder, start, ctx.config.decide.chosen_folder)
    taken = await ctx.step(repo.names_in, folder, start)
    if not any(map(decisions.Name.read, taken)):  # they may be sorted into folders, such as `accepted/`
        taken = decisions.in_order(paths)
    proposed = [path for path in await _proposed(ctx, branch) if path.startswith(f"{folder}/")]
    taken += proposed
    added = [path for path in await ctx.step(repo.proposals.paths, branch, start) if path.startswith(f"{folder}/")]
    name = decisions.next_name(taken, today)
    own = next(filter(None, map(decisions.Name.read, added)), None) if name.number else None
    if own and own not in map(decisions.Name.read, taken):
        name = own
    return decisions.unused(f"{folder}/{name.titled(title)}", [*paths, *proposed]), name


async def _proposed(ctx: Context, branch: str) -> list[str]:
    """Return the paths that Wardmote's other open pull requests would add."""
    repo = ctx.github
    marked = [p for p in await ctx.step(repo.proposals.all_open) if p.branch != branch and "<!-- wardmote:" in p.body]
    believed = {author for author in sorted({p.author for p in marked}) if await ctx.step(repo.vouches, author)}
    markers = filter(None, (PullMarker.read(p.body) for p in marked if p.author in believed))
    return [path for marker in markers for path in marker.files]
