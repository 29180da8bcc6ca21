"""What the last run of `/ship` on a thread left for the next."""

from typing import NamedTuple

from bot.command import Context
from bot.commands.ship.records import AttemptMarker
from bot.domain import Comment


class Attempt(NamedTuple):
    """A run's marker, and the reply that holds it."""

    marker: AttemptMarker
    reply: Comment


async def last_attempt(ctx: Context) -> Attempt | None:
    """Return the thread's latest attempt. One that was made from a terminal is in a maintainer's own comment."""
    strangers = set()
    for comment in reversed(ctx.thread.comments if ctx.thread else ()):
        if comment.author not in strangers and (marker := AttemptMarker.read(comment.body)):
            if await ctx.step(ctx.github.vouches, comment.author):
                return Attempt(marker, comment)
            strangers.add(comment.author)
    return None
