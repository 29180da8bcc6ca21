"""Reads and writes what GitHub holds for a PRD: its issues, and one comment with its progress and any pending plan."""

from dataclasses import dataclass, replace

from bot.command import Context
from bot.commands.split_prd import render
from bot.commands.split_prd.backlog import Backlog, Pending, gather
from bot.domain import Comment, Issue, Thread
from bot.errors import SettingsError
from bot.text.markers import ChunkMarker, RunMarker, chunk, join

_KEY = "backlog"


@dataclass
class BacklogStore:
    """A PRD's backlog and pending plan, as GitHub holds them in its issues and its progress comment."""

    ctx: Context
    parent: Issue
    backlog: Backlog
    pending: Pending | None
    _comment: int | None

    @classmethod
    async def open(cls, ctx: Context, thread: Thread) -> "BacklogStore":
        """Read the backlog and any pending plan of the PRD in this thread."""
        return cls(ctx, thread.issue, gather(await vouched(ctx, thread.issue.number)), *_kept(thread))

    @property
    def was_interrupted(self) -> bool:
        """Whether filing was left unfinished, in which case an issue that looks finished may still lack its links."""
        return self.pending is not None and (self.pending.status == "filing" or self.pending.interrupted)

    async def show_progress(self) -> None:
        """Rewrite the progress comment, keeping any pending plan that it holds.

        In Actions this can run beside a command on the PRD, so that plan is read at the last moment.
        """
        self.pending, self._comment = _kept(await self.ctx.step(self.ctx.github.thread, self.parent.number))
        await self.save(self.pending)

    async def refresh(self) -> None:
        """Read the issues again, and look for their pull requests, before deciding which may be changed."""
        ctx, self.backlog = self.ctx, gather(await vouched(self.ctx, self.parent.number))
        for key, filed in self.backlog.slices.items():
            if not filed.touched and await ctx.step(ctx.github.issues.has_pull_request, filed.issue.number):
                self.backlog.slices[key] = replace(filed, has_pull_request=True)

    async def save(self, pending: Pending | None) -> None:
        """Write the progress comment with this pending plan, or with none. A large plan takes further comments."""
        pending = self.pending = pending.but(interrupted=self.was_interrupted) if pending else None
        first, *more = [str(piece) + "\n" for piece in chunk(pending)] if pending else [""]
        put, number = self.ctx.github.comments.put, self.parent.number
        for part, piece in enumerate(more, 2):
            marker = RunMarker(key=_KEY, status="done", part=part)
            await self.ctx.step(put, number, marker, piece + "<sub>This comment holds more of a large plan.</sub>")
        text = first + render.progress(self.backlog, pending)
        comment = await self.ctx.step(put, number, RunMarker(key=_KEY, status="done"), text, self._comment)
        self._comment = comment.id


def _kept(thread: Thread) -> tuple[Pending | None, int | None]:
    """Return the pending plan, and the id of the progress comment that holds it. Either may be None."""
    comments: dict[int, Comment] = {}
    for comment in thread.comments:
        marker = RunMarker.believed(comment, thread.bots)
        if marker and marker.key == _KEY:
            comments.setdefault(marker.part, comment)
    chunks = {part: piece for part, comment in comments.items() if (piece := ChunkMarker.read(comment.body))}
    pending = join(Pending, chunks[1], chunks.values()) if 1 in chunks else None
    return pending, comments[1].id if 1 in comments else None


async def vouched(ctx: Context, parent: int) -> list[Issue]:
    """Return the issues filed for a parent, without those whose marker an outsider wrote."""
    issues = await ctx.step(ctx.github.issues.marked, parent)
    authors = sorted({issue.author for issue in issues})
    believed = {author for author in authors if await ctx.step(ctx.github.vouches, author)}
    if apps := [author for author in authors if author.endswith("[bot]") and author not in believed]:
        app = apps[0].removesuffix("[bot]")
        raise SettingsError(
            f"The App `{app}` has filed issues for this PRD, and going on would file them twice. "
            f"If it is your Wardmote, set `WARDMOTE_APP_SLUG={app}`."
        )
    return [issue for issue in issues if issue.author in believed]
