"""The rounds of a debate, in order."""

from dataclasses import dataclass

from bot.command import Context, Result
from bot.commands.debate import render, rules
from bot.commands.debate.rules import STANCES, Debate
from bot.commands.debate.schemas import Convergence, Defence, Opening, Synthesis
from bot.errors import ModelError, OverBudget, UsageError
from bot.services.models.agents import Brief, Failure
from bot.text.context import Excerpt, estimate_tokens, excerpt
from bot.text.markdown import tidy
from bot.text.secrets import redact

MAX_CALLS = 14
MAX_CONTEXT_TOKENS = 40_000


async def debate(ctx: Context, asked: str) -> Result:
    question, thread = _gather(ctx, asked)
    shared = render.prompt("shared", question=question, thread=thread.text)
    rounds = _Rounds(ctx, Brief(render.prompt("system"), shared))

    record = await rounds.positions(Debate(question=question, left_out=thread.left_out))
    try:
        record = rules.settle(record) if rules.unanimous(record) else await rounds.rebuttals(record)
        if record.anyone_moved:
            record = await rounds.convergence(record)
        if not record.settled:
            record = await rounds.synthesis(record)
    except (ModelError, OverBudget) as error:  # the rounds that were paid for are still worth showing
        return Result(render.comment(record, stopped=str(error)), record.model_dump(mode="json"), ok=False)
    return Result(render.comment(record), record.model_dump(mode="json"), summary=render.summary(record))


def _gather(ctx: Context, asked: str) -> tuple[str, Excerpt]:
    question = asked
    if not question and ctx.thread:
        question = f"{ctx.thread.issue.title}\n\n{tidy(ctx.thread.issue.body)}".strip()
    if not question:
        raise UsageError('There is no question. Type `wardmote debate "QUESTION"`, or add `--repo` and `--issue`.')
    room = min(ctx.agents.model.window // 3, MAX_CONTEXT_TOKENS)
    if estimate_tokens(question) > room:
        raise UsageError(
            f"The question is longer than the {room * 3:,} bytes that this model can debate. "
            "Ask it in a few sentences: `/debate QUESTION`."
        )
    if ctx.thread is None:
        return redact(question), Excerpt()
    # A comment that is only this command would put the question to the agents twice.
    echo = (ctx.invocation.comment, asked)
    said = tuple(c for c in ctx.thread.comments if (c.id, tidy(c.body).strip()[len("/debate") :].strip()) != echo)
    thread = excerpt(ctx.thread.but(comments=said), room - estimate_tokens(question), with_body=bool(asked))
    return redact(question), thread


@dataclass(frozen=True)
class _Rounds:
    ctx: Context
    brief: Brief

    def spare(self, *, needed: int) -> int:
        """The calls that are free for repairs, once those `needed` to finish are set aside."""
        return MAX_CALLS - self.ctx.agents.calls - needed

    async def positions(self, record: Debate) -> Debate:
        await self.ctx.progress("Round 1: three agents take their positions")
        tasks = [render.prompt("position", stance=stance) for stance in STANCES]
        answers = await self.ctx.agents.ask_each(Opening, self.brief, tasks, retries=self.spare(needed=8))
        for stance, answer in zip(STANCES, answers, strict=True):
            if isinstance(answer, Failure):
                record = record.missing(stance.name, "positions", answer.cause)
            else:
                record = rules.seat(record, stance, answer)
        if len(record.debaters) < 2:
            raise ModelError(render.too_few(record))
        return record

    async def rebuttals(self, opened: Debate) -> Debate:
        await self.ctx.progress("Round 2: fresh agents rebut and concede")
        letters = [debater.letter for debater in opened.debaters]
        answers = await self._defences(opened, letters, again=False)
        defences = [answer for answer in answers.values() if isinstance(answer, Defence)]
        if self.ctx.agents.model.is_strong and rules.unanimous_in_other_words(defences, opened):
            return rules.settle(opened)
        record = _scored(opened, answers)
        defenders = [debater.letter for debater in record.debaters if debater.outcome != "undefended"]
        if len(defenders) < 2:
            raise ModelError(render.too_few(record))
        if not record.concessions and self.spare(needed=len(defenders) + 2) >= 0:
            await self.ctx.progress("Round 2 again, as nobody conceded anything")
            second = await self._defences(opened, defenders, again=True)
            answers |= {letter: answer for letter, answer in second.items() if isinstance(answer, Defence)}
            record = _scored(opened, answers).but(asked_again=True)
        return record

    async def convergence(self, record: Debate) -> Debate:
        await self.ctx.progress("Round 3: a position moved, so one agent maps what is agreed")
        task = render.prompt("convergence", debate=record)
        [answer] = await self.ctx.agents.ask_each(Convergence, self.brief, [task], retries=self.spare(needed=2))
        if isinstance(answer, Failure):
            return record.missing("The mediator", "convergence", answer.cause)
        return record.but(convergence=answer)

    async def synthesis(self, record: Debate) -> Debate:
        await self.ctx.progress("Writing the recommendation")
        task = render.prompt("synthesis", debate=record)
        synthesis = await self.ctx.agents.ask(Synthesis, self.brief, task, retries=self.spare(needed=1))
        return rules.conclude(record, synthesis)

    async def _defences(self, opened: Debate, letters: list[str], *, again: bool) -> dict[str, Defence | Failure]:
        tasks = [render.prompt("rebuttal", debaters=rules.rotated(opened, letter), again=again) for letter in letters]
        answers = await self.ctx.agents.ask_each(Defence, self.brief, tasks, retries=self.spare(needed=len(tasks) + 2))
        return dict(zip(letters, answers, strict=True))


def _scored(record: Debate, answers: dict[str, Defence | Failure]) -> Debate:
    for letter, answer in answers.items():
        if isinstance(answer, Failure):
            record = rules.leave_undefended(record, letter, answer.cause)
        else:
            record = rules.defend(record, letter, answer)
    return record
