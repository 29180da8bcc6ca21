"""A thread's latest debate, as the next one and `/decide` read it."""

import re
from dataclasses import dataclass

from bot.domain import Comment, Thread
from bot.services.durable.steps import Steps
from bot.services.github.repo import Repo
from bot.text.commands import is_for_wardmote
from bot.text.markers import DebateMarker, Ruling, RunMarker, unpack
from bot.text.migrations import first_ruling


@dataclass(frozen=True)
class EarlierDebate:
    """A debate that reached a recommendation, as its reply has it."""

    comment: Comment
    summary: str
    """A sentence for models and people to read."""
    ruling: Ruling | None
    """The result, or None for a reply from before there were `debate` markers."""
    since: tuple[Comment, ...]
    """The comments that people have written after it, other than commands."""

    @property
    def asked(self) -> str:
        """The question that was debated."""
        return (self.ruling or first_ruling(self.summary)).question

    @property
    def recommendation(self) -> str:
        """What the debate recommended."""
        return (self.ruling or first_ruling(self.summary)).recommendation

    @property
    def text(self) -> str:
        """The reply without its markers."""
        return re.sub(r"(?m)^<!-- wardmote:.*\n", "", self.comment.body)


async def latest(repo: Repo, thread: Thread, step: Steps) -> EarlierDebate | None:
    """Return the last debate that reached a recommendation. One that ran in a terminal was posted by a person."""
    for place, comment in reversed(list(enumerate(thread.comments))):
        run = RunMarker.read(comment.body)
        if run and run.command == DebateMarker.kind and run.summary and await step(repo.vouches, comment.author):
            marker = DebateMarker.read(comment.body)
            later = (c for c in thread.comments[place + 1 :] if not c.author.endswith("[bot]"))
            since = tuple(c for c in later if not RunMarker.read(c.body) and not is_for_wardmote(c.body))
            return EarlierDebate(comment, run.summary, unpack(Ruling, marker.ruling) if marker else None, since)
    return None
