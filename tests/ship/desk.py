"""`/ship` with its work given by the test, for what happens before and after the agent."""

import re

from bot.analysis.proof import Proof
from bot.commands.ship import workflow
from bot.commands.ship.drafts import carried_over
from bot.commands.ship.records import Work
from bot.domain import Edit, ShellRun
from tests.ship.conftest import FILES
from tests.standins.github.pulls import open_pulls


def _edits(files):
    return tuple(Edit.of(path, text if isinstance(text, bytes) else text.encode()) for path, text in files.items())


def done(files, output="1 passed"):
    proof = Proof(green=ShellRun(command="pytest", passed=True, output=output))
    return Work(exit="done", edits=_edits(files), title="Take notes", why="They help.", proof=proof)


def stopped(exit_, detail, files=None):
    return Work(exit=exit_, detail=detail, edits=_edits(files or {}))


class Desk:
    def __init__(self, world, monkeypatch):
        self.world, self.github = world, world.github
        self.github.files |= FILES
        self.issue = self.github.open_issue("Take notes", "## Done when\n- The tests pass", labels=["afk"])
        self.script, self.given, self.carried = [], [], {}
        monkeypatch.setattr(workflow, "build", self._build)

    async def _build(self, ctx, assignment, *_, **__):
        self.given.append(assignment)
        self.carried = {edit.path: edit.data for edit in await carried_over(ctx, assignment)}
        await ctx.progress("Working")
        work = self.script.pop(0)
        return work() if callable(work) else work

    def hear(self, event, *work):
        """Let the Action handle an event, with exactly this work from its agents, and give the replies."""
        self.script, asked = list(work), len(self.given) + len(work)
        self.world.action(event, "--lane", "in-turn")
        assert len(self.given) == asked
        self.github.clock_offset += 2
        return self.replies()

    def ship(self, work=None, typed="/ship", on=None):
        return self.hear(self.world.comment(typed, on=on or self.issue), *filter(None, [work]))

    def replies(self):
        """The replies without their footers and the commits' ids. The check's comment is left out."""
        replies = [reply for reply in self.world.replies() if "[Definition of done]" not in reply]
        plain = [re.sub(r"\n\n<sub>.*", "", reply).replace("https://github.example/acme/shop", "") for reply in replies]
        return [re.sub(r"\b([0-9a-f]{7}|[0-9a-f]{10}|[0-9a-f]{40})\b", "ID", reply) for reply in plain]

    @property
    def pull(self):
        [pull] = open_pulls(self.github)
        return pull

    def files(self, branch="wardmote/issue-2"):
        return self.github.commits[self.github.branches[branch]].files
