"""The model's part: read the code, ask what it leaves open, and write or change the draft."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from bot.agents.briefs import Brief, Failure
from bot.agents.grounding import Grounds, Survey
from bot.agents.investigation import Allowance, Inquiry, investigate
from bot.agents.references import References
from bot.agents.scout import FEWEST_CALLS, explore
from bot.agents.tool_loop import Tool
from bot.command import Context
from bot.commands.write_prd import render
from bot.commands.write_prd.document import Document
from bot.commands.write_prd.evidence import MOST_QUOTES, Evidence, Verifier
from bot.commands.write_prd.hearing import Heard
from bot.commands.write_prd.rules import Reviser, Revision
from bot.commands.write_prd.schemas import Finding, PrdChanges, Question, Questions
from bot.errors import ModelError
from bot.formats import decisions
from bot.formats.decisions import Conflict
from bot.text.markers import Asked
from bot.text.templates import counted

R = TypeVar("R", bound=BaseModel)

MOST_QUESTIONS = 5
MOST_FINDINGS = 5

_REPLY_TOKENS = 24_000
_CALLS = 4  # to ask and to draft, each with its repair
_ALLOWANCE = Allowance(turns=5, share=0.5, calls_kept=2)


@dataclass(frozen=True)
class Enquiry:
    """The questions for the team, and what the repository has answered already, each with its source lines."""

    questions: list[tuple[Question, list[str]]]
    settled: list[tuple[Finding, list[str]]]


@dataclass
class Writer:
    """The agent that asks and drafts, with all that it is told."""

    ctx: Context
    heard: Heard
    grounds: Grounds
    tools: list[Tool]
    notes: list[str] = field(default_factory=list)
    """Sentences for the reply, on what was not read or not done."""

    @classmethod
    async def after_reading(cls, ctx: Context, heard: Heard, about: str) -> "Writer":
        """Have the scout read the code and the records, and return a writer that knows its findings.

        The scout is told only what the PRD is `about`, so that later runs at this commit can reuse its report.
        """
        window = ctx.agents.model.window
        survey = Survey(ctx.repo, ctx.checkout, heard.thread, ctx.agents, ctx.step, ctx.progress)
        await ctx.progress("Reading the code")
        grounds = await survey.open(window=window)
        if grounds.tree and ctx.agents.budget.calls_left < _CALLS + FEWEST_CALLS:
            grounds.notes.append("The repository was not read, as the run's cap on calls leaves no room for a scout.")
        elif grounds.repository and grounds.tree:
            grounds.found = await explore(
                grounds.repository,
                grounds.tree,
                about,
                ctx.agents,
                ctx.step,
                aim="plan",
                records=ctx.config.decide.chosen_folder,
                tokens=min(window // 8, 30_000),
                calls_kept=_CALLS,
                issues=References(ctx.repo, heard.thread, about),
                images=grounds.images,
            )
        return cls(ctx, heard, grounds, survey.tools(grounds, about), [*grounds.notes, grounds.found.missing])

    async def enquire(self) -> Enquiry:
        """Return the questions that only the team can answer. There may be none."""

        async def weighed(answer: Questions) -> tuple[list[Evidence], list[Evidence]]:
            questions, settled = answer.questions[:MOST_QUESTIONS], answer.settled[:MOST_FINDINGS]
            found = await self._verifier.verify([*(one.quotes for one in questions), *(one.quotes for one in settled)])
            return found[: len(questions)], found[len(questions) :]

        async def faults(answer: Questions) -> str:
            found = [fault for part in await weighed(answer) for evidence in part for fault in evidence.faults]
            if answer.questions[MOST_QUESTIONS:]:
                found.append(f"There are more than {MOST_QUESTIONS} questions.")
            return render.prompt("faults", faults=found)

        await self.ctx.progress("Looking for open questions")
        task = self._task("questions", most=MOST_QUESTIONS, findings=MOST_FINDINGS)
        answer = await self._ask(Questions, task, faults)
        of_questions, of_settled = await weighed(answer)
        if more := len(answer.questions[MOST_QUESTIONS:]):
            self.notes.append(f"The model had {counted(more, 'further question')}, which the draft will assume.")
        if answer.questions:
            self._note_conflicts(self.grounds.found.conflicts)
        return Enquiry(
            [(one, found.lines) for one, found in zip(answer.questions, of_questions, strict=False)],
            [(one, found.lines) for one, found in zip(answer.settled, of_settled, strict=False) if found.lines],
        )

    async def draft(self, earlier: str, taken_in: Collection[str], rounds: Sequence[Asked]) -> Revision:
        """Return the `earlier` draft, which may be empty, changed for the posts whose digests are not `taken_in`."""
        news = [post for post in self.heard.posts if post.digest not in taken_in]
        asked = rounds[-1] if rounds else None
        answers = [post.name for post in self.heard.posts if asked and post.digest not in asked.heard]
        reviser = Reviser(earlier, news, asked)

        async def revised(answer: PrdChanges) -> Revision:
            statements = answer.statements
            answered_in = [answers if statement.question else None for statement in statements]
            found = await self._verifier.verify([statement.quotes for statement in statements], answered_in)
            revision = reviser.revise(answer, [evidence.lines for evidence in found])
            revision.faults += [fault for evidence in found for fault in evidence.faults]
            return revision

        async def faults(answer: PrdChanges) -> str:
            return render.prompt("faults", faults=[*(await revised(answer)).faults, *reviser.unsettled(answer)])

        await self.ctx.progress("Changing the draft" if earlier else "Drafting the PRD")
        values = {"document": Document.read(earlier), "news": [post.name for post in news], "answers": answers}
        answer = await self._ask(PrdChanges, self._task("draft", rounds=rounds, asked=asked, **values), faults)
        revision = await revised(answer)
        self._note_conflicts(answer.conflicts)
        self.notes += [*reviser.unsettled(answer), *revision.refused, *answer.not_done]
        return revision

    @property
    def _verifier(self) -> Verifier:
        return Verifier(self.heard.posts, self.grounds, self.ctx.step)

    def _task(self, name: str, **values: object) -> str:
        first_post = self.heard.posts[0].name
        return render.prompt(name, grounds=self.grounds, most_quotes=MOST_QUOTES, first_post=first_post, **values)

    async def _ask(self, schema: type[R], task: str, faults: Callable[[R], Awaitable[str]]) -> R:
        shared = render.prompt("shared", heard=self.heard, grounds=self.grounds)
        brief = Brief(render.prompt("system"), shared, _REPLY_TOKENS, images=self.grounds.images)
        outcome = await investigate(self.ctx.agents, schema, brief, Inquiry(task, faults), self.tools, _ALLOWANCE)
        if isinstance(outcome.answer, Failure):
            raise ModelError(f"The model gave no usable reply: {outcome.answer.cause}. Type `/write-prd` again.")
        if self.grounds.tree:
            self.notes.append(outcome.note)
        return outcome.answer

    def _note_conflicts(self, conflicts: Collection[Conflict]) -> None:
        for conflict in decisions.real(list(conflicts), self.grounds.found.records):
            self.notes.append(f"This goes against the decision in `{conflict.path}`. {conflict.how}")
