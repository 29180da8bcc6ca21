"""Ask the voters, group what they said, and count."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from bot.agents import questions
from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.agents.choices import normalise
from bot.agents.grounding import Grounds, Survey
from bot.agents.repairs import Checked, QuoteCheck
from bot.command import Context, Result
from bot.commands.consensus import CONSENSUS, Arguments, panel, render, rules
from bot.commands.consensus.rules import FIRST_ROUND, Ballot
from bot.commands.consensus.schemas import CitingVote, Grouping, Oversights, Vote
from bot.config import Seat
from bot.domain import Reply, Thread
from bot.errors import OverBudget
from bot.services.models import catalogue
from bot.text.markers import RunMarker
from bot.text.templates import counted, prompt

R = TypeVar("R", bound=Reply)


async def consensus(ctx: Context, arguments: Arguments) -> Result:
    """Hold a vote on a question. If the first four voters agree, the rest are asked only with `--all`."""
    seats = panel.seats(arguments, ctx.config.consensus)
    agents = ctx.agents.seat(seats, picked=bool(arguments.models))
    window = min(agent.model.window for agent in agents)
    asked, said = arguments.question.strip(), ctx.thread and _without_votes(ctx.thread)
    question, thread = questions.posed("consensus", asked, said, comment=ctx.invocation.comment, window=window)
    survey = Survey(ctx.repo, ctx.checkout, ctx.thread, ctx.agents, ctx.step, ctx.progress, agents)
    records = ctx.config.decide.chosen_folder
    grounds = (
        await survey.without_code()
        if arguments.no_code
        else await survey.grounds(question, window=window, records=records, calls=len(seats))
    )
    shared = prompt(__package__, "shared", question=question, thread=thread.text, grounds=grounds)
    brief = Brief(prompt(__package__, "system"), shared, images=grounds.images)
    vote = _Vote(ctx, question, brief, grounds, rules.options(question))
    vote.notes += filter(None, [thread.left_out, *grounds.notes])

    first = len(seats) if arguments.all else FIRST_ROUND
    await vote.ask(seats[:first], agents[:first])
    if seats[first:] and [len(group) for group in vote.by_wording] != [FIRST_ROUND]:
        try:
            await vote.ask(seats[first:], agents[first:])
        except OverBudget as error:  # the votes that were paid for still count
            vote.notes.append(f"Not every agent was asked. {error}")
    poll = await vote.count(len(seats), are_strong=all(agent.model.is_strong for agent in agents))
    ok = poll.confidence != "too-few"
    summary = render.summary(poll) if ok else ""
    return Result(render.comment(poll), poll.model_dump(mode="json"), summary=summary, ok=ok)


def _without_votes(thread: Thread) -> Thread:
    """Return the thread without the replies of earlier votes, so that no voter sees another's answer."""
    marked = ((comment, RunMarker.read(comment.body)) for comment in thread.comments)
    return thread.but(comments=tuple(c for c, run in marked if not (run and run.command == CONSENSUS.name)))


@dataclass
class _Vote:
    ctx: Context
    question: str
    brief: Brief
    grounds: Grounds
    options: dict[str, str]
    ballots: list[Ballot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def valid(self) -> list[Ballot]:
        return [ballot for ballot in self.ballots if not ballot.dropped]

    @property
    def by_wording(self) -> list[list[Ballot]]:
        return rules.by_wording(self.valid, self.options)

    async def ask(self, seats: Sequence[Seat], agents: Sequence[Agent]) -> None:
        """Ask these voters in parallel, let each repair a failed quote, and add their ballots."""
        await self.ctx.progress(f"Asking {counted(len(seats), 'more agent' if self.ballots else 'agent')}")
        can_cite = self.grounds.can_cite
        tasks = [prompt(__package__, "vote", seat=seat, can_cite=can_cite) for seat in seats]
        schema = CitingVote if can_cite else Vote
        answers = await self.ctx.agents.ask_each(schema, self.brief, tasks, retries=len(tasks), panel=agents)
        quotes = QuoteCheck(self.ctx.agents, self.ctx.step, self.grounds, self.brief)
        checked = await quotes.check(answers)
        repairs = await quotes.repair(checked, tasks, agents, most=self.ctx.agents.budget.calls_left)
        for place, (seat, agent, answer) in enumerate(zip(seats, agents, checked, strict=True)):
            blank = Ballot(number=len(self.ballots) + 1, persona=seat.name, model=self.ctx.agents.name_of(agent))
            ballot = self._filled(blank, agent, answer)
            if place in repairs:
                ballot = rules.repaired(ballot, self._filled(blank, agent, repairs[place]))
            self.ballots.append(ballot)

    def _filled(self, blank: Ballot, agent: Agent, answer: Checked[Vote] | Failure) -> Ballot:
        if isinstance(answer, Failure):
            return blank.but(dropped=answer.cause)
        vote = answer.reply
        if not agent.model.is_strong:  # it sets flags at random, and leaves no field empty
            vote = vote.model_copy(update={"cannot_tell": False, "discovery": ""})
        return blank.but(
            answer=vote.answer,
            reason=vote.reason,
            cannot_tell=vote.cannot_tell or rules.is_no_answer(vote.answer, self.options),
            missing=rules.remark(vote.missing),
            discovery=rules.remark(vote.discovery),
            sees_a_trade_off=vote.is_a_trade_off,
            citations=answer.citations,
            dropped="it cites code that is not there" if answer.has_failed_quote else None,
        )

    async def count(self, seats: int, *, are_strong: bool) -> render.Poll:
        """Group and count the ballots, and return the vote's record. `seats` is the size of the whole panel."""
        groups, claims = await self._grouped()
        tally = rules.tally(groups or self.by_wording, self.options)
        missing = {normalise(ballot.missing): ballot.missing for ballot in self.valid if ballot.missing}
        if not are_strong and tally.confidence in ("unanimous", "strong"):
            missing = {}  # a small model always names something
        return render.Poll(
            question=self.question,
            answer=tally.winner,
            confidence=tally.confidence,
            tally=tally.rows,
            votes=tuple(rules.flagged(self.ballots, tally, claims)),
            not_asked=seats - len(self.ballots),
            grouped_by="model" if groups else "code",
            missing=tuple(missing.values()),
            cannot_tell=tally.cannot_tell,
            discoveries=tuple(ballot.discovery for ballot in rules.discoveries(self.ballots)),
            one_model=len({catalogue.list_name(ballot.model) for ballot in self.valid}) == 1,
            suggests_debate=are_strong and 2 * sum(b.sees_a_trade_off for b in self.valid) > len(self.valid),
            commit=self.grounds.commit,
            notes=tuple(self.notes),
        )

    async def _grouped(self) -> tuple[list[list[Ballot]] | None, list[tuple[int, str]]]:
        """Return a model's groups of equal answers, and its claims of points that only the outliers have seen.

        It makes at most one call, and asks for groups only where code cannot tell them. The groups are None if there
        are no sound ones from a model.
        """
        tally = rules.tally(self.by_wording, self.options)
        if len(tally.rows) == 1 or tally.confidence == "too-few":
            return None, []
        if rules.are_distinct(self.valid, self.options):
            found = (
                await self._ask_clerk(Oversights, "Outliers were not compared with the majority")
                if tally.winner
                else None
            )
            return None, [(point.vote, point.quote) for point in found.overlooked] if found else []
        unchecked = "Answers were matched by their wording alone"
        if (answer := await self._ask_clerk(Grouping, unchecked)) is None:
            return None, []
        groups = rules.regrouped(self.by_wording, [group.votes for group in answer.groups], self.options)
        if groups is None:
            self.notes.append(f"{unchecked}, as the model's grouping lost, repeated or mixed up votes.")
        return groups, [(point.vote, point.quote) for point in answer.overlooked]

    async def _ask_clerk(self, schema: type[R], otherwise: str) -> R | None:
        answer: R | Failure = Failure("this model is too small to be believed on that")
        if self.ctx.agents.model.is_strong:
            await self.ctx.progress("Comparing the answers")
            ballots = [ballot for group in self.by_wording for ballot in group]
            brief = Brief(
                prompt(__package__, "clerk"), prompt(__package__, "ballots", question=self.question, ballots=ballots)
            )
            task = prompt(__package__, "compare", groups=schema is Grouping)
            try:
                [answer] = await self.ctx.agents.ask_each(schema, brief, [task], retries=0)
            except OverBudget as error:
                answer = Failure(str(error).rstrip("."))
        if isinstance(answer, Failure):
            self.notes.append(f"{otherwise}: {answer.cause}.")
            return None
        return answer
