"""The model's part: propose a plan, have a critic review it, and repair what code or the critic found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bot.agents.briefs import Brief, Failure
from bot.agents.investigation import Allowance, Inquiry, investigate
from bot.command import Context
from bot.commands.split_prd import briefing, questions, render, rules
from bot.commands.split_prd.backlog import Backlog
from bot.commands.split_prd.briefing import Briefing, History
from bot.commands.split_prd.deciding import record
from bot.commands.split_prd.evidence import Evidence, as_proposed
from bot.commands.split_prd.plan import Guard, Plan, amend, drift, rebase
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.rules import Fault
from bot.commands.split_prd.schemas import LIMITS, Amendment, Question, Review
from bot.errors import ModelError
from bot.formats.passages import Passage
from bot.text.templates import counted

REPAIRS = 2
REPLY_TOKENS = 32_000

_TURNS = 6
_SHARE_OF_BUDGET = 0.4
_CALLS_TO_SETTLE = 2 * REPAIRS + 2


@dataclass(frozen=True)
class ProposedPlan:
    """A plan, with the faults that repairs left in it and the notes for the reply."""

    plan: Plan
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    blocking: list[Question] = field(default_factory=list)
    """The questions that keep the PRD from being planned. With any, there is no plan to show or to keep."""
    removed: dict[str, str] = field(default_factory=dict)
    """Why each slice that the planner took out of the earlier plan is no longer needed, by key."""
    declined: list[str] = field(default_factory=list)
    """The parts of the feedback that were not carried out, each with its reason."""


async def propose(
    ctx: Context,
    prd: Prd,
    earlier: Plan,
    backlog: Backlog,
    feedback: str = "",
    *,
    names: Mapping[str, str] | None = None,
    old_wording: Mapping[str, str] | None = None,
    anyway: bool = False,
) -> ProposedPlan:
    """Amend the `earlier` plan, which may be empty, until it fits the PRD and the feedback.

    Only a first plan can end with blocking questions, and with `anyway` none does. An edit is always planned, as the
    slices that it outdates would otherwise stay as they are. See `History` for `names` and `old_wording`.
    """
    locked, changes = backlog.locked, drift(earlier, prd)
    lapsed = [question for question in earlier.questions if not prd.passages.keys() >= set(question.passages)]
    # A slice that rests on an assumption is reached by an edit of any passage that the question was about.
    reached = changes.removed.union(changes.moved, *(question.passages for question in lapsed))
    affected = [s.key for s in earlier.slices if s.key not in locked and reached & {*s.passages, *s.non_goals}]
    unplanned = prd.pick(changes.added | changes.moved)
    plan = rebase(earlier, prd, locked).but(questions=tuple(q for q in earlier.questions if q not in lapsed))
    if not (unplanned or affected or feedback or rules.faults(plan, prd, locked)):
        return ProposedPlan(plan)  # the edit only deleted text that no open slice was built from

    told = await briefing.gather(ctx, prd, History(earlier, backlog, feedback, names or {}, old_wording or {}))
    may_reach_all = feedback or changes.removed & earlier.aside("constraint")
    guard = Guard(locked, unaffected=() if may_reach_all else earlier.by_key.keys() - affected)
    evidence = Evidence(ctx, prd, told)
    planner = _Planner(ctx, prd, told, evidence, guard, plan, backlog, reviewed=backlog.plan)
    planner.may_block = not (anyway or earlier.slices or backlog)
    await planner.draft(unplanned, affected, lapsed, asked=bool(feedback))
    if planner.blocking:
        asked = await evidence.confirm(Plan(questions=planner.blocking), keep_questions=True)
        return ProposedPlan(Plan(source=prd.source), notes=told.notes + planner.notes, blocking=list(asked.questions))

    faults = await planner.settle(suspect=changes.moved)
    plan = await evidence.confirm(planner.plan, before=[*earlier.slices, *backlog.plan.slices])
    gone = earlier.by_key.keys() - plan.by_key.keys()
    return ProposedPlan(
        plan,
        faults,
        notes=list(dict.fromkeys([*told.notes, *planner.notes, *evidence.notes])),
        removed={key: reason for key, reason in planner.reasons.items() if key in gone},
        declined=planner.declined if feedback else [],
    )


@dataclass
class _Planner:
    ctx: Context
    prd: Prd
    briefing: Briefing
    evidence: Evidence
    guard: Guard
    plan: Plan
    backlog: Backlog
    reviewed: Plan
    may_block: bool = False
    blocking: tuple[Question, ...] = ()
    reasons: dict[str, str] = field(default_factory=dict)
    declined: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    async def draft(
        self, passages: list[Passage], affected: list[str], lapsed: Sequence[Question], *, asked: bool
    ) -> None:
        """Have the model plan these passages, a part at a time. A part whose reply is cut off is halved.

        Each part has the whole PRD in view, so the first decides whether it is ready, before the rest is paid for.
        """
        waiting = rules.parts(passages, min(REPLY_TOKENS, self.ctx.agents.model.max_output))
        if not waiting and (affected or asked):
            waiting = [[]]
        done = 0
        while waiting and not self.blocking:
            part = waiting.pop(0)
            count = f", part {done + 1} of {done + 1 + len(waiting)}" if done or waiting else ""
            await self.ctx.progress(f"Planning{count}")
            failure = await self._amend(
                "draft",
                parts_left=len(waiting),
                part=part,
                whole=len(part) == len(self.prd.passages),
                affected=[] if done else affected,
                lapsed=[] if done else lapsed,
                asked=asked,
            )
            if failure and failure.cut_off and len(part) > 1:
                waiting[:0] = [part[: len(part) // 2], part[len(part) // 2 :]]
            elif failure:
                raise ModelError(f"The model gave no usable plan: {failure.cause}. Nothing was filed.")
            else:
                done += 1

    async def settle(self, suspect: set[str]) -> list[Fault]:
        """Check, review and repair the plan, and return the faults that remain."""
        for repairs in range(REPAIRS + 1):
            if len(self.plan.slices) > rules.MAX_SLICES:
                return [Fault(kind="too_many", subject="", message=f"The plan has {len(self.plan.slices)} slices")]
            faults = [*rules.faults(self.plan, self.prd, self.guard.locked), *self._asked_again()]
            if not faults:
                faults = await self._review(suspect)
                suspect = {fault.subject for fault in faults}
            if not faults or repairs == REPAIRS or faults[0].kind == "unreviewed":
                break
            await self.ctx.progress(
                f"Repairing {len(faults)} of the plan's faults" if faults[1:] else "Repairing a fault"
            )
            subjects = {fault.subject for fault in faults}
            self.guard = Guard(self.guard.locked, set(self.guard.unaffected) - subjects)
            if await self._amend("repair", faults=faults):
                break
        return faults

    def _asked_again(self) -> Iterator[Fault]:
        """Yield a fault for each slice that has newly been given a question which `/decide` has answered."""
        filed = self.backlog.plan.by_key
        for slice_ in self.plan.slices:
            is_new = slice_.key not in filed or filed[slice_.key].decision != slice_.decision
            if is_new and any(record.was_asked(one.issue.body, slice_.decision) for one in self.backlog):
                yield Fault(kind="decided", subject=slice_.key, message="asks again what maintainers have decided")

    async def _amend(self, task: str, *, parts_left: int = 0, **values: object) -> Failure | None:
        dropped = tuple(slice_ for slice_ in self.backlog.plan.slices if slice_.key not in self.plan.by_key)
        text = render.prompt(
            task,
            plan=self.plan,
            shown=_shown(self.plan),
            dropped=dropped and _shown(Plan(slices=dropped)),
            guard=self.guard,
            is_filed=bool(self.backlog.slices),
            may_block=self.may_block,
            parts_left=parts_left,
            most=LIMITS,
            **values,
        )
        answer = await self._ask(text, calls_kept=parts_left + _CALLS_TO_SETTLE)
        if isinstance(answer, Failure):
            return answer
        await self._take(answer)
        return None

    async def _ask(self, task: str, *, calls_kept: int) -> Amendment | Failure:
        """Return the planner's answer, for which it may read the code if there is any."""
        agents, told = self.ctx.agents, self.briefing
        brief = Brief(told.system, told.shared, REPLY_TOKENS, reused=True, images=told.images)
        if not told.tools:
            [answer] = await agents.ask_each(Amendment, brief, [task], retries=1)
            return answer
        allowance = Allowance(_TURNS, _SHARE_OF_BUDGET, calls_kept)
        outcome = await investigate(agents, Amendment, brief, Inquiry(task), told.tools, allowance)
        if outcome.note:
            self.notes.append(outcome.note)
        return outcome.answer

    async def _take(self, answer: Amendment) -> None:
        doubts = [doubt for doubt in answer.questions if doubt.question]
        if self.may_block and (blocking := [doubt for doubt in doubts if doubt.blocks]):
            self.blocking = self._first(LIMITS.blocking, [await self.evidence.question(doubt) for doubt in blocking])
            return
        self.may_block = False
        raised = [await self.evidence.question(doubt) for doubt in doubts]
        still_open = self._first(LIMITS.questions, questions.merged(self.plan.questions, answer.answered, raised))
        proposed = answer.model_copy(update={"slices": [as_proposed(slice_) for slice_ in answer.slices]})
        self.plan = amend(self.plan, proposed, self.prd, self.guard).but(questions=still_open)
        self.reasons |= {removal.key: removal.reason for removal in answer.why_removed if removal.reason}
        if answer.cannot_do and answer.cannot_do not in self.declined:
            self.declined.append(answer.cannot_do)

    def _first(self, most: int, asked: Sequence[Question]) -> tuple[Question, ...]:
        if extra := len(asked[most:]):
            self.notes.append(f"Left out {counted(extra, 'question')}, past the limit of {most}.")
        return tuple(asked[:most])

    async def _review(self, suspect: set[str]) -> list[Fault]:
        """Return a fresh critic's objections to what is new since the last review, and to the `suspect` subjects.

        Those are what the last review challenged or, at first, the passages that have moved in the PRD.
        """
        still_there = self.plan.by_key.keys() | (self.plan.aside() - self.plan.built)
        subjects = rules.unreviewed(self.plan, self.reviewed) | (suspect & still_there)
        if not subjects:
            return []
        await self.ctx.progress("A critic reviews the plan")
        task = render.prompt("review", plan=self.plan, shown=_shown(self.plan, hints=False), subjects=sorted(subjects))
        brief = Brief(render.prompt("critic"), self.briefing.shared, REPLY_TOKENS // 2, images=self.briefing.images)
        [review] = await self.ctx.agents.ask_each(Review, brief, [task], retries=2)
        if isinstance(review, Failure):
            return [
                Fault(kind="unreviewed", subject="", message=f"The critic could not review the plan: {review.cause}")
            ]
        self.reviewed = self.plan
        return rules.objections(review, subjects)


def _shown(plan: Plan, *, hints: bool = True) -> str:
    """Return a plan as JSON in the form that the planner writes, or without `hints` as the critic needs it."""
    hidden = {"start": {"__all__": {"lines", "commit", "url"}}} if hints else {"start", "pitfalls", "size"}
    parts = {"slices", "set_aside", "qa_checks"} if hints else {"slices", "set_aside"}
    return plan.model_dump_json(include=parts, exclude={"slices": {"__all__": hidden}})
