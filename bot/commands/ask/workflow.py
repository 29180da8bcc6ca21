"""Gathers what a question may be about, lets one agent look and answer, and checks what it says."""

from dataclasses import dataclass

from pydantic import Field

from bot.agents import citations, questions
from bot.agents.briefs import Brief, Failure
from bot.agents.citations import Citation, Cited
from bot.agents.grounding import Grounds, Survey
from bot.agents.investigation import Allowance, Inquiry, investigate
from bot.command import Context, Result
from bot.commands.ask import results, rules, suggestions
from bot.commands.ask.results import EarlierResult
from bot.commands.ask.rules import Source, ThreadQuote
from bot.commands.ask.suggestions import Suggestion
from bot.domain import Reply, Text, Thread, Value
from bot.errors import ModelError, UsageError
from bot.services.models.interface import can_use_tools
from bot.text.markers import RunMarker
from bot.text.mentions import ASK
from bot.text.templates import counted, prompt, reply

MOST_QUOTES = 6

_ALLOWANCE = Allowance(turns=15, share=0.7)
_RESULTS_TOKENS = 16_000
_MOST_POSTERS = 10


# What the agent replies. Its evidence comes first, so that the answer follows from it.
class Answer(Reply):
    code_quotes: list[Cited] = Field(default_factory=list)
    thread_quotes: list[str] = Field(default_factory=list)
    can_tell: bool = True
    command: str = ""
    answer: Text


class Checked(Value):
    """An answer after code has checked it. This is the command's `result` in JSON."""

    question: str
    answer: str
    can_tell: bool
    citations: tuple[Citation, ...]
    thread_quotes: tuple[ThreadQuote, ...]
    command: str | None = None
    """What to type, where the question was a request. Nothing is started."""
    notes: tuple[str, ...] = ()


async def ask(ctx: Context, asked: str) -> Result:
    """Answer a question, or for a request, say which command to type."""
    window, invocation = ctx.agents.model.window, ctx.invocation
    question, thread = questions.posed(ASK, asked, ctx.thread, comment=invocation.comment, window=window)
    await ctx.progress("Looking it up")
    earlier = await _earlier_results(ctx, ctx.thread) if ctx.thread else []
    shown = results.within(earlier, min(window // 8, _RESULTS_TOKENS))
    survey = Survey(ctx.repo, ctx.checkout, ctx.thread, ctx.agents, ctx.step, ctx.progress)
    grounds = await survey.open(window=window)

    tools, notes = survey.tools(grounds, question), [thread.left_out, *grounds.notes]
    if cut := sum(not one.is_whole for one in shown):
        if can_use_tools(ctx.agents.model):
            tools.append(results.reading_tool(earlier, window))
        else:
            notes.append(f"The model had no room for all of {counted(cut, 'earlier result')}.")
    commands = [command for command in ctx.commands if command.name != ASK]
    shared = prompt(__package__, "shared", commands=commands, grounds=grounds, thread=thread.text, shown=shown)
    task = prompt(
        __package__,
        "task",
        question=question,
        is_the_issue=not asked,
        is_on_lines=bool(ctx.thread and ctx.thread.lines),
        asker=invocation.actor,
        grounds=grounds,
        has_thread=ctx.thread is not None,
        most=MOST_QUOTES,
    )
    checker = _Checker(ctx, grounds, _sources(ctx, earlier))
    brief = Brief(prompt(__package__, "system"), shared, images=grounds.images)
    outcome = await investigate(ctx.agents, Answer, brief, Inquiry(task, checker.faults), tools, _ALLOWANCE)
    if isinstance(outcome.answer, Failure):
        raise ModelError(f"The model gave no usable reply: {outcome.answer.cause}.")

    checked = await checker.checked(question, outcome.answer, [*notes, outcome.note])
    text = reply(__package__, "result", checked=checked, is_shell=not (checked.command or "/").startswith("/"))
    summary = f"Asked: {questions.headline(question)}\nAnswered: {checked.answer}"
    return Result(text, checked.model_dump(mode="json"), summary=summary)


async def _earlier_results(ctx: Context, thread: Thread) -> list[EarlierResult]:
    """Return Wardmote's results in the thread. One that ran in a terminal was posted by a person with write access."""
    people = (c.author for c in reversed(thread.comments) if c.author not in thread.bots and RunMarker.read(c.body))
    vouched = [who for who in list(dict.fromkeys(people))[:_MOST_POSTERS] if await ctx.step(ctx.github.vouches, who)]
    return results.posted(thread, {*thread.bots, *vouched}, ctx.invocation.key)


def _sources(ctx: Context, earlier: list[EarlierResult]) -> list[Source]:
    """Return the posts that may be quoted: the description, then the results, then what people wrote."""
    if ctx.thread is None:
        return []
    issue = ctx.thread.issue
    sources = [Source("the description", issue.url, f"{issue.title}\n{results.readable(issue.body)}")]
    for result in earlier:
        name = f"the result of /{result.command}"
        sources += [Source(name, part.url, results.readable(part.body)) for part in result.parts]
        if marker := RunMarker.read(result.parts[0].body):  # the agent is shown its summary too
            sources.append(Source(name, result.parts[0].url, marker.summary))
    taken = {part.id for result in earlier for part in result.parts}
    for comment in ctx.thread.comments:
        if comment.id not in taken:
            sources.append(Source(f"a comment by {comment.author}", comment.url, results.readable(comment.body)))
    return sources


@dataclass(frozen=True)
class _Checker:
    """The checks on an answer, which give the agent its one repair and then decide what is posted."""

    ctx: Context
    grounds: Grounds
    sources: list[Source]

    async def faults(self, answer: Answer) -> str:
        """Return what is wrong with an answer, in words for the agent, or ""."""
        code, said = await self._quotes(answer)
        _, command_fault = self._suggestion(answer)
        return prompt(
            __package__,
            "faults",
            code=citations.repair_note(code),
            unsaid=[one.quote for one in said if not one.verified],
            command=command_fault,
        )

    async def checked(self, question: str, answer: Answer, notes: list[str]) -> Checked:
        """Return the answer with its quotes looked up, and without a command that would not run."""
        code, said = await self._quotes(answer)
        suggested, command_fault = self._suggestion(answer)
        if command_fault:
            notes = ["The model proposed a command that would not run, so it is left out. Type `/help`.", *notes]
        if more := len(answer.code_quotes[MOST_QUOTES:] + answer.thread_quotes[MOST_QUOTES:]):
            notes = [*notes, f"The model gave {counted(more, 'more quote')} than there is room for."]
        return Checked(
            question=question,
            answer=answer.answer,
            can_tell=answer.can_tell,
            citations=tuple(code),
            thread_quotes=tuple(said),
            command=self._to_type(suggested) if suggested else None,
            notes=tuple(filter(None, notes)),
        )

    async def _quotes(self, answer: Answer) -> tuple[list[Citation], list[ThreadQuote]]:
        cited = answer.code_quotes[:MOST_QUOTES]
        if self.grounds.repository:
            code = await self.grounds.check(cited, self.ctx.step)
        else:
            code = [citations.verify(one, {}) for one in cited]
        quotes = filter(str.strip, answer.thread_quotes[:MOST_QUOTES])
        return code, [rules.look_up(quote, self.sources) for quote in quotes]

    def _suggestion(self, answer: Answer) -> tuple[Suggestion | None, str]:
        """Return the answer's command, if it has one that would run, and otherwise any fault of it."""
        if not answer.command.strip():
            return None, ""
        try:
            return suggestions.read(answer.command, {command.name: command for command in self.ctx.commands}), ""
        except UsageError as error:
            return None, str(error)

    def _to_type(self, suggested: Suggestion) -> str:
        """Return the command as a comment, or for a terminal that replies in no thread, as a line for its shell."""
        if not self.ctx.is_terminal or self.ctx.thread:
            return suggested.line
        repo = self.ctx.invocation.repo
        return suggested.in_terminal(["--repo", repo] if repo else []) or suggested.line
