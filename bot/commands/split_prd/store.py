"""Reads and writes what GitHub holds for a PRD: its issues, and one comment with its progress and any pending plan."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.command import Context
from bot.commands.split_prd import offers, render
from bot.commands.split_prd.backlog import Backlog, Pending, gather
from bot.domain import Comment, Issue, Thread
from bot.errors import SettingsError
from bot.text.markers import ChunkMarker, IssueMarker, RunMarker, chunk, join

_LONGEST_STAGE = timedelta(hours=1)
_KEY = "backlog"
_HOME_WORDS = "holds the backlog of the PRD"  # from `replies/home.md`, as every release has worded it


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
        store = cls(ctx, thread.issue, Backlog(), *_kept(thread))
        await store._read_issues()
        return store

    @property
    def was_interrupted(self) -> bool:
        """Whether filing was left unfinished, in which case an issue that looks finished may still lack its links."""
        return self.pending is not None and (self.pending.status == "filing" or self.pending.interrupted)

    async def show_progress(self) -> None:
        """Rewrite the progress comment, keeping any pending plan that it holds.

        In Actions this can run beside a command on the PRD, so that plan is read at the last moment. A command that is
        at work may store a new plan even then, and writes this comment itself when it ends, so it is left to do that.
        """
        thread = await self.ctx.step(self.ctx.github.thread, self.parent.number)
        if self.ctx.is_app or not _is_being_split(thread, self.ctx.invocation.at):
            self.pending, self._comment = _kept(thread)
            await self.save(self.pending)

    async def refresh(self) -> None:
        """Read the issues again, with their offers and pull requests, before deciding which may be changed."""
        ctx = self.ctx
        await self._read_issues()
        await self.read_offers(self.backlog.slices)
        for key, filed in self.backlog.slices.items():
            if not filed.started and await ctx.step(ctx.github.issues.has_pull_request, filed.issue.number):
                self.backlog.slices[key] = replace(filed, has_pull_request=True)

    async def read_offers(self, keys: Iterable[str]) -> None:
        """Read the offers of these slices, which takes a request for each one that has comments."""
        for key in list(keys):
            self.backlog.slices[key] = await offers.load(self.ctx, self.backlog.slices[key])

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

    async def _read_issues(self) -> None:
        self.backlog = gather(await vouched(self.ctx, self.parent.number, thorough=self.was_interrupted))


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


def _is_being_split(thread: Thread, now: str) -> bool:
    """Return whether a `/split-prd` is at work in the thread. One that has long shown no progress has died."""
    runs = ((comment, RunMarker.believed(comment, thread.bots)) for comment in thread.comments)
    at_work = [comment for comment, run in runs if run and run.command == "split-prd" and run.status is None]
    if not (at_work and now):
        return False
    return datetime.fromisoformat(now) - datetime.fromisoformat(at_work[-1].updated_at) < _LONGEST_STAGE


async def vouched(ctx: Context, parent: int, *, thorough: bool = False) -> list[Issue]:
    """Return the issues filed for a parent, without those whose marker an outsider wrote."""
    if thorough:
        issues = await ctx.step(ctx.github.issues.marked, parent, thorough=True)
    else:  # with the arguments that stored runs have
        issues = await ctx.step(ctx.github.issues.marked, parent)
    return await _believed(ctx, issues, parent)


async def homes(ctx: Context) -> list[Issue]:
    """Return the issues that were opened to hold the backlog of a file, without those of outsiders."""
    login = await ctx.step(ctx.github.login)
    return await _believed(ctx, await ctx.step(ctx.github.issues.marked_without_parent, login, _HOME_WORDS), 0)


async def _believed(ctx: Context, issues: list[Issue], parent: int) -> list[Issue]:
    def is_filed(issue: Issue) -> bool:
        marker = IssueMarker.read(issue.body)
        return marker is not None and marker.parent == parent

    authors = sorted({issue.author for issue in issues})
    believed = {author for author in authors if await ctx.step(ctx.github.vouches, author)}
    if apps := [i.author for i in issues if i.author.endswith("[bot]") and i.author not in believed and is_filed(i)]:
        app = apps[0].removesuffix("[bot]")
        raise SettingsError(
            f"The App `{app}` has filed issues for this PRD, and going on would file them twice. "
            f"If it is your Wardmote, set `WARDMOTE_APP_SLUG={app}`."
        )
    return [issue for issue in issues if issue.author in believed and is_filed(issue)]
