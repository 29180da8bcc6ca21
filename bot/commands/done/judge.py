"""A model judges the criteria: first from the diff, and then with tools wherever that was not enough.

Its "met" counts only with evidence that code has verified.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple, get_args

from bot.agents.batch import Agent
from bot.agents.briefs import Brief, Failure
from bot.agents.code_tools import CodeTools
from bot.agents.investigation import Allowance, Inquiry, Outcome, investigate_each
from bot.agents.tools import read_only
from bot.command import Context
from bot.commands.done.judgements import Judgement as Judgement
from bot.commands.done.judgements import Judgements
from bot.commands.done.rules import demands, of_changes, wording
from bot.commands.done.rules.demands import EvidenceKind
from bot.commands.done.snapshot import Criterion, Evidence, File, LinkedIssue
from bot.commands.done.verifier import Grounds, Verifier
from bot.errors import OverBudget
from bot.services.processes.changes import apply_to_all
from bot.text.context import clip, estimate_tokens
from bot.text.secrets import redact
from bot.text.templates import prompt

PART_TOKENS = 60_000
_AT_ONCE = 8
_IN_ONE_REPLY = 10
_TURNS = 6
_SHARE_OF_BUDGET = 0.6
_BACKGROUND_TOKENS = 16_000
_BACKGROUND_TOKENS_A_CRITERION = 120
_MOST_FAULTS = 3
_MOST_CHECKS = 10
_FEWEST_CHECK_LINES = 3  # all of a terminal's: a heading, the typecheck and the tests


@dataclass(frozen=True)
class Background:
    """What the judge is told besides the diff. It never has the pull request's description."""

    issues: Sequence[LinkedIssue] = ()
    checks: Sequence[str] | None = None
    """A line for each of CI's results, or None where there is no CI."""

    def for_kinds(self, kinds: set[EvidenceKind]) -> "Background":
        """Return only what can bear on criteria that call for these kinds of evidence."""
        return Background(self.issues if kinds & {"code", "text"} else (), self.checks if "checks" in kinds else None)

    def issue_texts(self, tokens: int) -> list[str]:
        """Return each issue's text as it stands, without any edit that waits for a writer, in about `tokens` in all."""
        texts = []
        for issue in self.issues:
            whole = redact("\n".join((issue.standing or wording.read(issue.texts[0])).lines))
            start = clip(whole, tokens // len(self.issues))
            texts.append(whole if start == whole else f"{start}\n[The rest is not shown.]")
        return list(filter(None, texts))

    def check_lines(self, tokens: int) -> list[str] | None:
        """Return as many of the lines about checks as fit in `tokens`, but at least a few, and count the rest."""
        if self.checks is None:
            return None
        fitting = sum(size <= tokens for size in accumulate(map(estimate_tokens, self.checks)))
        shown = list(self.checks[: max(fitting, _FEWEST_CHECK_LINES)])
        left_out = len(self.checks) - len(shown)
        return [*shown, f"[{left_out} more are not shown.]"] if left_out else shown


class Question(NamedTuple):
    """A first reading that fits in one request: the whole diff, the lines about checks, and the task."""

    diff: str
    checks: list[str] | None
    task: str


FirstReader = Callable[[Question, Agent], Awaitable[Judgements | Failure | None]]
"""A function that asks the question along with something else, and shows the issues. It returns None to decline."""


@dataclass
class _Case:
    """One criterion on its way to a status."""

    criterion: Criterion
    agent: Agent
    answer: Judgement | None = None
    grounds: Grounds = field(default_factory=Grounds)
    earlier: Grounds = field(default_factory=Grounds)
    """The grounds from the parts of the diff before the last."""
    failure: str = ""
    has_looked: bool = False
    note: str = ""

    @property
    def carried(self) -> list[Evidence]:
        return list(dict.fromkeys([*self.grounds.code, *self.grounds.text]))

    @property
    def is_rejected(self) -> bool:
        """Whether the judge said "met", and code found fault with its evidence."""
        is_met = self.answer is not None and self.answer.status == "met"
        return is_met and not self.grounds.holds

    @property
    def needs_a_look(self) -> bool:
        return (
            not self.failure and self.answer is not None and (self.is_rejected or self.answer.status == "cannot-tell")
        )


async def judge(
    ctx: Context,
    criteria: Sequence[Criterion],
    files: Sequence[File],
    author: str = "",
    code: CodeTools | None = None,
    background: Background | None = None,
    first_reader: FirstReader | None = None,
) -> list[Criterion]:
    """Have the model judge each criterion, and return the criteria with their statuses.

    Each part of the diff is read once for several criteria, with no tools. A criterion that this leaves open, or whose
    evidence fails, then gets an agent of its own with tools over `code`, the repository with the change made. A
    criterion with `checks` is judged as if those pass, so the caller must apply their results.
    """
    tokens = min(PART_TOKENS, ctx.agents.model.window // 2)
    parts = await apply_to_all(of_changes.diff_parts, [file.change for file in files], tokens, author=author)
    cases = [_Case(criterion, Agent(ctx.agents.model)) for criterion in criteria]
    judging = _Judging(ctx, parts, background or Background(), Verifier(ctx.agents, files, code, author))
    for number in range(1, len(parts) + 1):
        if waiting := [case for case in cases if not case.failure]:
            await ctx.progress("Judging the criteria" + (f", part {number} of {len(parts)}" if parts[1:] else ""))
            await judging.read(waiting, number, None if parts[1:] else first_reader)
    if still_open := [case for case in cases if case.needs_a_look]:
        await ctx.progress("Reading the code around the change")
        await judging.look(still_open, code)
    changed = {file.path for file in files}
    return [_with_remarks(ctx, case, _judged(case, changed, is_model_out=bool(ctx.agents.outage))) for case in cases]


@dataclass(frozen=True)
class _Judging:
    """The two rounds of judging one change."""

    ctx: Context
    parts: Sequence[str]
    background: Background
    verifier: Verifier

    async def read(self, cases: Sequence[_Case], number: int, first_reader: FirstReader | None) -> None:
        """Judge the criteria from one part of the diff. Any that a shared reply fails is asked about alone."""
        diff, is_strong = self.parts[number - 1], self.ctx.agents.model.is_strong
        # Only so much background that it adds little to the cost. A look gets the rest.
        room = _BACKGROUND_TOKENS_A_CRITERION * len(cases) + estimate_tokens(diff) // 8
        background = self.background.for_kinds(_possible_kinds(cases))
        if first_reader and is_strong and len(cases) <= _IN_ONE_REPLY:
            question = Question(diff, background.check_lines(room // 3), self._task(cases, number, with_ids=True))
            cases = await self._read_together(cases, number, partial(first_reader, question))
        brief, alone = self._brief(number, background, room), list(cases)
        if cases[1:] and is_strong:
            shared = replace(brief, reply_tokens=2 * brief.reply_tokens, reused=len(cases) > _IN_ONE_REPLY)
            alone = []
            for start in range(0, len(cases), _IN_ONE_REPLY):
                group = cases[start : start + _IN_ONE_REPLY]
                task = self._task(group, number, with_ids=True)
                alone += await self._read_together(group, number, partial(self._ask, shared, task))
        brief = replace(brief, reused=len(alone) > _AT_ONCE)
        for start in range(0, len(alone), _AT_ONCE):
            batch = alone[start : start + _AT_ONCE]
            tasks, panel = [self._task([case], number) for case in batch], [case.agent for case in batch]
            try:
                answers = await self.ctx.agents.ask_each(Judgement, brief, tasks, retries=len(batch), panel=panel)
            except OverBudget as error:
                answers = [Failure(str(error).rstrip("."))] * len(batch)
            for case, answer in zip(batch, answers, strict=True):
                await self._take(case, answer, number)

    async def _ask(self, brief: Brief, task: str, agent: Agent) -> Judgements | Failure:
        [reply] = await self.ctx.agents.ask_each(Judgements, brief, [task], retries=0, panel=[agent])
        return reply

    async def _read_together(
        self, cases: Sequence[_Case], number: int, ask: Callable[[Agent], Awaitable[Judgements | Failure | None]]
    ) -> list[_Case]:
        """Judge the criteria in the one reply that `ask` gets, and return those that it leaves without an answer."""
        agents, agent = self.ctx.agents, Agent(self.ctx.agents.model)
        try:
            reply = await ask(agent)
        except OverBudget:
            reply = None
        if reply is None:
            return list(cases)
        answers: dict[str, Judgement | Failure] = {}
        if not isinstance(reply, Failure):
            answers = {answer.id.strip().upper(): answer for answer in reply.judgements}
        elif agents.outage:  # it would be waited for again
            answers = {case.criterion.id: reply for case in cases}
        for case in cases:
            if case.criterion.id in answers:
                case.agent = agent if agents.fallback_of(agent) else case.agent
                await self._take(case, answers[case.criterion.id], number)
        return [case for case in cases if case.criterion.id not in answers]

    async def look(self, cases: Sequence[_Case], code: CodeTools | None) -> None:
        """Give each criterion an agent with tools. Where its evidence has failed, this is its one repair."""
        ctx, last = self.ctx, len(self.parts)
        tools = read_only(code, ctx.step, window=ctx.agents.model.window)
        brief = replace(self._brief(last, self.background, _BACKGROUND_TOKENS), reused=len(cases) > _AT_ONCE)
        for start in range(0, len(cases), _AT_ONCE):
            batch = cases[start : start + _AT_ONCE]
            inquiries: list[Inquiry[Judgement]] = [
                Inquiry(
                    self._task([case], last, is_look=True),
                    None if case.is_rejected else partial(self._faults, case),
                    case.agent,
                )
                for case in batch
            ]
            later = len(cases) - start - len(batch)
            share = _SHARE_OF_BUDGET * len(batch) / (len(batch) + later)
            allowance = Allowance(_TURNS, share=share, calls_kept=later + len(batch))
            try:
                outcomes = await investigate_each(ctx.agents, Judgement, brief, inquiries, tools, allowance)
            except OverBudget as error:
                outcomes = [Outcome(Failure(str(error).rstrip(".")))] * len(batch)
            for case, outcome in zip(batch, outcomes, strict=True):
                case.has_looked, case.note = True, outcome.note
                await self._take(case, outcome.answer, last)

    async def _faults(self, case: _Case, answer: Judgement) -> str:
        await self._take(case, answer, len(self.parts))
        return prompt(__package__, "faults", faults=case.grounds.faults) if case.is_rejected else ""

    async def _take(self, case: _Case, answer: Judgement | Failure, number: int) -> None:
        if isinstance(answer, Failure):
            case.failure = answer.cause
            return
        is_last = number == len(self.parts)
        case.answer = answer
        case.grounds = await self.verifier.grounds(case.criterion, answer, case.earlier, is_last=is_last)
        if not is_last:
            case.earlier = case.grounds

    def _brief(self, number: int, background: Background, background_tokens: int) -> Brief:
        room = min(background_tokens, _BACKGROUND_TOKENS, self.ctx.agents.model.window // 16)
        issues, checks = background.issue_texts(room * 2 // 3), background.check_lines(room // 3)
        shared = prompt(__package__, "diff", diff=self.parts[number - 1], issues=issues, checks=checks)
        return Brief(prompt(__package__, "system"), shared)

    def _task(self, cases: Sequence[_Case], number: int, *, is_look: bool = False, with_ids: bool = False) -> str:
        faults = cases[0].grounds.faults if is_look and cases[0].is_rejected else []
        values = {"cases": cases, "part": number, "parts": len(self.parts), "is_look": is_look, "faults": faults}
        kinds, may_search = _possible_kinds(cases), any(demands.may_need_a_search(c.criterion.text) for c in cases)
        return prompt(__package__, "criterion", with_ids=with_ids, kinds=kinds, may_search=may_search, **values)


def _possible_kinds(cases: Sequence[_Case]) -> set[EvidenceKind]:
    """Return the kinds of evidence that these criteria may call for, which is all unless their words are plain."""
    return {kind for case in cases for kind in demands.plain_demands(case.criterion.text) or get_args(EvidenceKind)}


def _judged(case: _Case, changed: set[str], *, is_model_out: bool) -> Criterion:
    """Return the criterion with the status that its answer has earned."""
    criterion, answer, grounds = case.criterion, case.answer, case.grounds
    if case.failure or answer is None:
        return criterion.but(status="undetermined", reason=f"Not judged: {case.failure}.")
    # A comment is shown only where it is what the criterion is about.
    quotes = tuple(dict.fromkeys(grounds.code or (grounds.text if grounds.holds else ())))
    is_wider = case.has_looked or bool(grounds.absences) or any(quote.path not in changed for quote in quotes)
    criterion = criterion.but(evidence=quotes, rests_on="repository" if is_wider else "diff")
    if case.is_rejected:
        reason = " ".join(["The model called it met, but that does not count.", *grounds.faults[-_MOST_FAULTS:]])
        if grounds.is_unchecked and not grounds.is_refuted:
            rests_on = "" if is_model_out else criterion.rests_on
            return criterion.but(status="undetermined", reason=reason, rests_on=rests_on)
        return criterion.but(status="not-met", reason=reason)
    criterion = criterion.but(checks=tuple(name[:100] for name in answer.checks[:_MOST_CHECKS]))
    if answer.status == "cannot-tell":
        return criterion.but(status="undetermined", reason=f"The model cannot tell. {answer.explanation}")
    return criterion.but(status=answer.status, reason=answer.explanation, absences=tuple(grounds.absences))


def _with_remarks(ctx: Context, case: _Case, criterion: Criterion) -> Criterion:
    """Add to the reason what a reply's footer would say, as a check has none."""
    if case.failure:
        return criterion
    reason = f"{criterion.reason} ({case.note})" if case.note else criterion.reason
    fallback = ctx.agents.fallback_of(case.agent)
    return criterion.but(reason=f"({fallback}.) {reason}" if fallback else reason)
