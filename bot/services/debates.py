"""A thread's latest debate, as the next one and `/decide` read it."""

import re
from dataclasses import dataclass

from bot.domain import Comment, Thread
from bot.services.durable.steps import Steps
from bot.services.github.repo import Repo
from bot.text.markers import DebateMarker, Ruling, RunMarker, unpack


@dataclass(frozen=True)
class Held:
    comment: Comment
    summary: str
    ruling: Ruling | None
    """None for a reply that has only its summary."""
    since: tuple[Comment, ...]
    """What people have said after it, other than commands."""

    @property
    def asked(self) -> str:
        return self.summary.partition("” recommended: ")[0].partition("“")[2]

    @property
    def recommendation(self) -> str:
        return self.ruling.recommendation if self.ruling else self.summary.partition("” recommended: ")[2]

    @property
    def text(self) -> str:
        return re.sub(r"(?m)^<!-- wardmote:.*\n", "", self.comment.body)


async def latest(repo: Repo, thread: Thread, step: Steps) -> Held | None:
    """The latest that reached a recommendation. One that was run from a terminal was posted by a person."""
    for place, comment in reversed(list(enumerate(thread.comments))):
        run = RunMarker.read(comment.body)
        if run and run.key.endswith("/debate") and run.summary and await step(repo.vouches, comment.author):
            marker = DebateMarker.read(comment.body)
            later = (c for c in thread.comments[place + 1 :] if not c.author.endswith("[bot]"))
            since = tuple(c for c in later if not RunMarker.read(c.body) and not c.body.lstrip().startswith("/"))
            return Held(comment, run.summary, unpack(Ruling, marker.ruling) if marker else None, since)
    return None
