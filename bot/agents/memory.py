"""Keeps a scout's report, so that a later run with the same commit and purpose does not pay for it again.

It goes into the reply's marker, as the Action keeps nothing else, and into the git folder, for other threads and for a
terminal without one.
"""

from bot.domain import Thread
from bot.services.durable.steps import Steps
from bot.services.git.memos import Memos
from bot.text.markers import KeptBrief, RunMarker

_LONGEST = 12_000


class BriefMemory:
    """The reports that one run can reuse, and the one that its reply should keep."""

    def __init__(self, thread: Thread | None = None) -> None:
        self._comments, self._bots = (thread.comments, thread.bots) if thread else ((), frozenset[str]())
        self.latest: KeptBrief | None = None

    async def recall(self, key: str, memos: Memos | None, step: Steps) -> str:
        """Return the packed report that was made for this key, or ""."""
        for comment in self._comments:
            marker = RunMarker.believed(comment, self._bots)
            if marker and marker.brief and marker.brief.key == key:
                return marker.brief.report
        return await step(memos.read, key) if memos else ""

    async def keep(self, key: str, report: str, memos: Memos | None, step: Steps) -> None:
        """Keep a packed report under the key of all that its scout was told."""
        if len(report) <= _LONGEST:
            self.latest = KeptBrief(key=key, report=report)
            if memos:
                await step(memos.write, key, report)
