"""How a command's files become a commit on a branch, and a pull request."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.command import Context, Invocation
from bot.domain import Edit
from bot.errors import WardmoteError
from bot.services.durable.steps import step_named
from bot.services.git import lfs
from bot.services.github.proposals import Proposal
from bot.text.markers import PullMarker
from bot.text.split import split

_DESCRIPTION_BYTES = 60_000  # which leaves room for the marker


@dataclass(frozen=True)
class NewCommit:
    """Files to commit to a branch that is at the commit `start`, or begins there."""

    branch: str
    start: str
    edits: Sequence[Edit]
    title: str
    reason: str = ""
    replaces: bool = False
    """Whether it takes the place of all that Wardmote has put on the branch since `start`."""

    @property
    def message(self) -> str:
        """The commit's message: its title, and then any reason."""
        return f"{self.title}\n\n{self.reason}" if self.reason else self.title


@dataclass(frozen=True)
class OpenedPull:
    """A pull request that a command has opened, or brought up to date."""

    pull: Proposal | None
    """The pull request, or None where a setting forbids the account to open one."""
    url: str
    """The pull request's address, or else that of the page on which a person can open it."""
    follow_ups: tuple[Invocation, ...]


async def raw_lfs_paths(ctx: Context, start: str, edits: Sequence[Edit]) -> list[str]:
    """Return the paths among these edits that Git LFS tracks, and that must not be committed as they are."""
    origin = ctx.repo or ctx.checkout

    @step_named("raw_lfs_paths")
    async def find(start: str) -> list[str]:
        return await lfs.raw_paths(origin.reader, start, edits) if origin else []

    return await ctx.step(find, start) if edits else []


async def push(ctx: Context, commit: NewCommit) -> bool:
    """Put the commit on its branch. Return False, with nothing written, if someone has moved that on meanwhile."""
    write = ctx.github.proposals.replace if commit.replaces else ctx.github.proposals.commit
    return bool(await ctx.step(write, commit.branch, commit.start, commit.edits, commit.message))


async def open_pull_request(
    ctx: Context, commit: NewCommit, *, base: str, description: str, marker: PullMarker
) -> OpenedPull | None:
    """Push the commit, if it has any edit, and return its pull request. Return None if the branch has moved on."""
    if raw := await raw_lfs_paths(ctx, commit.start, commit.edits):
        raise WardmoteError(lfs.refusal(raw))
    if commit.edits and not await push(ctx, commit):
        return None
    body = f"{marker}\n{split(description, _DESCRIPTION_BYTES)[0]}"
    if pull := await ctx.step(ctx.github.proposals.open, commit.branch, base, commit.title, body):
        return OpenedPull(pull, pull.url, ctx.check_of(pull.number))
    return OpenedPull(None, f"{(await ctx.step(ctx.github.info)).url}/compare/{commit.branch}?expand=1", ())
