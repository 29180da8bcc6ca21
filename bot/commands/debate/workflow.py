"""The rounds of a debate, in order."""

from dataclasses import dataclass

from bot.agents import debates, questions
from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.agents.choices import normalise
from bot.agents.grounding import Grounds, Survey
from bot.agents.repairs import Checked, QuoteCheck
from bot.command import Context, Result
from bot.commands.debate import Arguments, panel, render, rules
from bot.commands.debate.rules import Debater, DebateRecord, Earlier, Stance
from bot.commands.debate.schemas import CitingOpening, Convergence, Defence, InformedSynthesis, Opening, Synthesis
from bot.errors import ModelError, OverBudget
from bot.text.context import clip

MAX_CALLS = 14
"""The most model calls for three debaters, not counting the scout's. Each debater more or fewer is four calls."""
MAX_CONTEXT_TOKENS = questions.MAX_CONTEXT_TOKENS


async def debate(ctx: Context, asked: str | Arguments) -> Result:
    """Run a debate and report its recommendation, or the rounds so far if a later one fails or passes the budget."""
    rounds, record = await _prepare(ctx, Arguments(question=asked) if isinstance(asked, str) else asked)
    record = await rounds.positions(record)
    try:
        if rules.unanimous(record) and not rules.has_plans_to_debate(record):
            record = rules.settle(record)
        else:
            record = await rounds.rebuttals(record)
        if record.anyone_moved:
            record = await rounds.convergence(record)
        if not record.settled or rounds.grounds.found.records:  # only the chair looks for a conflict with a record
            record = await rounds.synthesis(record)
    except (ModelError, OverBudget) as error:  # the rounds that were paid for are still worth showing
        return Result(render.comment(record, stopped=str(error)), record.model_dump(mode="json"), ok=False)
    data = record.model_dump(mode="json")
    return Result(render.comment(record), data, summary=render.summary(record), marker=render.marker(record))


async def _prepare(ctx: Context, arguments: Arguments) -> tuple["_Rounds", DebateRecord]:
    seats = panel.seats(arguments, ctx.config.debate)
    agents = ctx.agents.seat(seats, picked=bool(arguments.models))
    window = min(agent.model.window for agent in [*agents, Agent(ctx.agents.model)])
    asked = arguments.question.strip()
    question, thread = questions.posed("debate", asked, ctx.thread, comment=ctx.invocation.comment, window=window)
    held = await debates.latest(ctx.github, ctx.thread, ctx.step) if ctx.thread else None
    survey = Survey(ctx.repo, ctx.checkout, ctx.thread, ctx.agents, ctx.step, ctx.progress, agents)
    records = ctx.config.decide.chosen_folder
    grounds = (
        await survey.without_code()
        if arguments.no_code
        else await survey.grounds(question, window=window, records=records, calls=2 * len(seats) + 2)
    )

    earlier = clip(render.prompt("earlier", held=held), window // 12) if held else ""
    shared = render.prompt("shared", question=question, thread=thread.text, earlier=earlier, grounds=grounds)
    stances = panel.stances(seats)
    rounds = _Rounds(
        ctx,
        Brief(
            render.prompt("system"),
            shared,
            form=(Defence, CitingOpening, Convergence, InformedSynthesis),
            images=grounds.images,
        ),
        grounds,
        stances,
        {stance.letter: agent for stance, agent in zip(stances, agents, strict=True)},
        last_call=ctx.agents.calls + MAX_CALLS + 4 * (len(seats) - 3),
    )
    left_out = " ".join(filter(None, [thread.left_out, *grounds.notes]))
    return rounds, DebateRecord(
        question=question, left_out=left_out, commit=grounds.commit, earlier=_earlier(held, question)
    )


def _earlier(held: debates.EarlierDebate | None, question: str) -> Earlier | None:
    if held is None:
        return None
    return Earlier(
        url=held.comment.url,
        recommendation=held.recommendation,
        is_same_question=normalise(questions.headline(question).lower())
        == normalise(questions.headline(held.asked).lower()),
        comments_since=len(held.since),
    )


@dataclass(frozen=True)
class _Rounds:
    ctx: Context
    brief: Brief
    grounds: Grounds
    stances: list[Stance]
    agents: dict[str, Agent]
    last_call: int

    def spare(self, *, needed: int) -> int:
        """Return how many calls are free for repairs, once those `needed` to finish are set aside."""
        return self.last_call - self.ctx.agents.calls - needed

    async def positions(self, record: DebateRecord) -> DebateRecord:
        """Ask each debater for its opening position, check what it cites, and let it repair a failed quote."""
        count, can_cite = len(self.stances), self.grounds.can_cite
        await self.ctx.progress(f"Round 1: {panel.IN_WORDS[count]} agents take their positions")
        tasks = [render.prompt("position", stance=stance, can_cite=can_cite) for stance in self.stances]
        schema, agents = CitingOpening if can_cite else Opening, list(self.agents.values())
        retries = self.spare(needed=2 * count + 2)
        answers = await self.ctx.agents.ask_each(schema, self.brief, tasks, retries=retries, panel=agents)
        quotes = QuoteCheck(self.ctx.agents, self.ctx.step, self.grounds, self.brief)
        checked = await quotes.check(answers)
        most = min(self.spare(needed=count + 2), self.ctx.agents.budget.calls_left - count - 2)
        repairs = await quotes.repair(checked, tasks, agents, most=most)
        for place, (stance, agent, answer) in enumerate(zip(self.stances, agents, checked, strict=True)):
            if isinstance(answer, Failure):
                record = record.missing(stance.name, "positions", answer.cause)
                continue
            debater = self._seated(record, stance, agent, answer)
            if place in repairs:
                debater = rules.repaired(debater, self._seated(record, stance, agent, repairs[place]))
            record = record.but(debaters=(*record.debaters, debater))
        if len(record.debaters) < 2:
            raise ModelError(render.too_few(record))
        return record.but(suggests_consensus=self.are_strong and rules.is_a_matter_of_fact(record))

    def _seated(self, record: DebateRecord, stance: Stance, agent: Agent, opening: Checked[Opening]) -> Debater:
        supports = opening.reply.citations if isinstance(opening.reply, CitingOpening) else []
        cited = list(zip((support.argument for support in supports), opening.citations, strict=True))
        return rules.seat(record, stance, opening.reply, cited, self.ctx.agents.name_of(agent)).debaters[-1]

    @property
    def are_strong(self) -> bool:
        return all(agent.model.is_strong for agent in self.agents.values())

    async def rebuttals(self, opened: DebateRecord) -> DebateRecord:
        """Have fresh agents defend each position, and ask again if nobody concedes and there are calls to spare."""
        await self.ctx.progress("Round 2: fresh agents rebut and concede")
        letters = [debater.letter for debater in opened.debaters]
        answers = await self._defences(opened, letters, again=False)
        defences = [answer for answer in answers.values() if isinstance(answer, Defence)]
        if self.are_strong and rules.unanimous_in_other_words(defences, opened):
            return rules.settle(opened, defences)
        record = _scored(opened, answers)
        defenders = [debater.letter for debater in record.debaters if debater.outcome != "undefended"]
        if len(defenders) < 2:
            raise ModelError(render.too_few(record))
        if not record.anyone_gave_ground and self.spare(needed=len(defenders) + 2) >= 0:
            await self.ctx.progress("Round 2 again, as nobody conceded anything")
            second = await self._defences(opened, defenders, again=True)
            answers |= {letter: answer for letter, answer in second.items() if isinstance(answer, Defence)}
            record = _scored(opened, answers).but(asked_again=True)
        return record

    async def convergence(self, record: DebateRecord) -> DebateRecord:
        """Ask a mediator what the debaters agree on, and where they still differ."""
        await self.ctx.progress("Round 3: a position moved, so one agent maps what is agreed")
        task = render.prompt("convergence", debate=record)
        [answer] = await self.ctx.agents.ask_each(Convergence, self.brief, [task], retries=self.spare(needed=2))
        if isinstance(answer, Failure):
            return record.missing("The mediator", "convergence", answer.cause)
        return rules.converge(record, answer)

    async def synthesis(self, record: DebateRecord) -> DebateRecord:
        """Ask the chair for the recommendation."""
        await self.ctx.progress("Writing the recommendation")
        records = self.grounds.found.records
        task = render.prompt("synthesis", debate=record, records=records)
        schema = InformedSynthesis if records or record.earlier else Synthesis
        synthesis = await self.ctx.agents.ask(schema, self.brief, task, retries=self.spare(needed=1))
        return rules.conclude(record, synthesis, records)

    async def _defences(self, opened: DebateRecord, letters: list[str], *, again: bool) -> dict[str, Defence | Failure]:
        personas = {stance.letter: stance.persona for stance in self.stances}
        tasks = [
            render.prompt(
                "rebuttal",
                debaters=rules.rotated(opened, letter),
                again=again,
                persona=personas[letter],
                debates_how=rules.has_plans_to_debate(opened),
            )
            for letter in letters
        ]
        agents, retries = [self.agents[letter] for letter in letters], self.spare(needed=len(tasks) + 2)
        answers = await self.ctx.agents.ask_each(Defence, self.brief, tasks, retries=retries, panel=agents)
        if not self.are_strong:  # a small model fills this list at random, which would void its concessions
            answers = [a.model_copy(update={"agrees_with": []}) if isinstance(a, Defence) else a for a in answers]
        return dict(zip(letters, answers, strict=True))


def _scored(record: DebateRecord, answers: dict[str, Defence | Failure]) -> DebateRecord:
    for letter, answer in answers.items():
        if isinstance(answer, Failure):
            record = rules.leave_undefended(record, letter, answer.cause)
        else:
            record = rules.defend(record, letter, answer)
    return record
