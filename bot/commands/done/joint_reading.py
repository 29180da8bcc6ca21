"""The first readings of the judge and of the reviewer as one request, so that the diff is paid for once.

Each then checks its half as if it had asked by itself, and asks by itself for whatever it was not given.
"""

from dataclasses import dataclass

from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.commands.done.judge import Question
from bot.commands.done.judgements import Judgements
from bot.commands.done.reviewer import Accounting, FirstAnswer, Reviewer
from bot.commands.done.snapshot import File
from bot.text.secrets import redact
from bot.text.templates import prompt

_REPLY_TOKENS = 24_000


# The judgements come first, as pydantic takes the fields of the last base first.
class JointAnswer(Accounting, Judgements):
    pass


@dataclass
class JointReading:
    """A reader of the judge's first question, which adds the reviewer's to it and keeps the answer to that."""

    reviewer: Reviewer
    for_reviewer: FirstAnswer | None = None

    async def ask(self, question: Question, agent: Agent) -> Judgements | Failure | None:
        """Ask both questions and return the judge's half, or return None if they cannot share a request."""
        reviewer, agents = self.reviewer, self.reviewer.ctx.agents
        round_ = reviewer.first_round
        if len(round_.batches) != 1:
            return None
        # The judge's diff leaves out generated files, and the reviewer needs those that are altered, such as snapshots.
        paths = {change.path for change in reviewer.changes}
        shown = {change.path for change in reviewer.changes if not File(change).is_generated}
        if any(found.path in paths - shown for found in round_.listed):
            return None
        values = {"issue": reviewer.issue, "checks": question.checks, "diff": question.diff, "whole": shown}
        material = prompt(__package__, "alterations", alterations=round_.listed, **values)
        brief = Brief(prompt(__package__, "joint_system"), redact(material), _REPLY_TOKENS)
        if brief.tokens > agents.model.window * 3 // 4:
            return None
        task = prompt(__package__, "joint", judging=question.task, reviewing=round_.task)
        [answer] = await agents.ask_each(JointAnswer, brief, [task], retries=0, panel=[agent])
        if isinstance(answer, Failure):
            return answer
        if {number for entry in answer.accounts for number in entry.numbers} >= set(round_.numbers):
            self.for_reviewer = FirstAnswer(Accounting(accounts=answer.accounts, unlisted=answer.unlisted), agent)
        return Judgements(judgements=answer.judgements)
