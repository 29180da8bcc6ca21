"""The model's part: propose a plan, have a critic review it, and repair what code or the critic found."""

from dataclasses import dataclass, field

from bot.agents import screenshots
from bot.agents.briefs import Brief, Failure
from bot.agents.references import References
from bot.agents.scout import scout
from bot.command import Context
from bot.commands.split_prd import render, rules
from bot.commands.split_prd.backlog import Backlog
from bot.commands.split_prd.plan import Guard, Plan, amend, drift, rebase
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.rules import Fault
from bot.commands.split_prd.schemas import Amendment, Question, Review
from bot.domain import Access, Image, Thread
from bot.errors import ModelError, UsageError
from bot.formats.passages import Passage
from bot.services.models.interface import can_see
from bot.text.context import Excerpt, estimate_tokens, excerpt

REPAIRS = 2
REPLY_TOKENS = 32_000
THREAD_TOKENS = 12_000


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
    ctx: Context, prd: Prd, earlier: Plan, backlog: Backlog, feedback: str = "", *, anyway: bool = False
) -> ProposedPlan:
    """Amend the `earlier` plan, which may be empty, until it fits the PRD and the feedback."""
    locked, changes = backlog.locked, drift(earlier, prd)
    reached = changes.removed | changes.moved
    affected = [s.key for s in earlier.slices if s.key not in locked and reached & {*s.passages, *s.non_goals}]
    unplanned = prd.pick(changes.added | changes.moved)
    plan = rebase(earlier, prd, locked)
    if not (unplanned or affected or feedback or rules.faults(plan, prd, locked)):
        return ProposedPlan(plan)  # the edit only deleted text that no open slice was built from

    shared, images, notes = await _brief(ctx, prd, feedback)
    guard = Guard(locked, unaffected=() if feedback else earlier.by_key.keys() - affected)
    planner = _Planner(ctx, prd, shared, guard, plan, reviewed=backlog.plan, images=images)
    await planner.draft(unplanned, affected, asked=bool(feedback))
    faults = await planner.settle(suspect=changes.moved)
    return ProposedPlan(planner.plan, faults, notes)


async def _brief(ctx: Context, prd: Prd, feedback: str) -> tuple[str, tuple[Image, ...], list[str]]:
    """Return the text and pictures that the planner and the critic both get, and notes on gaps and on conflicts."""
    listing = render.prompt("prd", prd=prd)
    window = ctx.agents.model.window
    if estimate_tokens(listing) > window * 0.55:
        raise UsageError(
            f"The PRD is too long for the context of `{ctx.agents.model.name}`. Divide it, or use another model."
        )
    heard = await _maintainers_only(ctx, ctx.thread) if ctx.thread else None
    thread = excerpt(heard, min(THREAD_TOKENS, window // 12), with_body=False) if heard else Excerpt()
    images, unseen = await screenshots.gather(ctx.repo, heard, ctx.step, can_see=can_see(ctx.agents.model))
    await ctx.progress("Reading the code")
    found = await scout(
        ctx.repo or ctx.checkout,
        listing,
        ctx.agents,
        ctx.step,
        records=ctx.config.decide.chosen_folder,
        issues=References(ctx.repo, heard, listing),
        images=images,
    )
    shared = render.prompt("shared", listing=listing, code=found.for_agents, thread=thread.text, feedback=feedback)
    conflicts = [f"The PRD conflicts with the decision in `{c.path}`. {c.how}" for c in found.conflicts]
    return shared, images, list(filter(None, [found.missing, *conflicts, thread.left_out, unseen]))


async def _maintainers_only(ctx: Context, thread: Thread) -> Thread:
    """Return the thread with only the comments of maintainers and the bot.

    Anyone can comment on a PRD, but only maintainers and the bot's earlier results steer its plan.
    """
    heard = set(thread.bots)
    for author in sorted({comment.author for comment in thread.comments} - heard):
        if await ctx.step(ctx.github.access, author) >= Access.WRITE:
            heard.add(author)
    return thread.but(comments=tuple(c for c in thread.comments if c.author in heard))


@dataclass
class _Planner:
    ctx: Context
    prd: Prd
    shared: str
    guard: Guard
    plan: Plan
    reviewed: Plan
    images: tuple[Image, ...] = ()

    async def draft(self, passages: list[Passage], affected: list[str], *, asked: bool) -> None:
        """Have the model plan these passages, a part at a time. A part whose reply is cut off is halved."""
        waiting = rules.parts(passages, min(REPLY_TOKENS, self.ctx.agents.model.max_output))
        if not waiting and (affected or asked):
            waiting = [[]]
        done = 0
        while waiting:
            part = waiting.pop(0)
            count = f", part {done + 1} of {done + 1 + len(waiting)}" if done or waiting else ""
            await self.ctx.progress(f"Planning{count}")
            whole = len(part) == len(self.prd.passages)
            failure = await self._amend("draft", part=part, whole=whole, affected=[] if done else affected)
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
            faults = rules.faults(self.plan, self.prd, self.guard.locked)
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

    async def _amend(self, task: str, **values: object) -> Failure | None:
        brief = Brief(render.prompt("planner"), self.shared, REPLY_TOKENS, reused=True, images=self.images)
        text = render.prompt(task, plan=self.plan, locked=sorted(self.guard.locked), **values)
        [answer] = await self.ctx.agents.ask_each(Amendment, brief, [text], retries=1)
        if isinstance(answer, Failure):
            return answer
        self.plan = amend(self.plan, answer, self.prd, self.guard)
        return None

    async def _review(self, suspect: set[str]) -> list[Fault]:
        """Return a fresh critic's objections to what is new since the last review, and to the `suspect` subjects.

        Those are what the last review challenged or, at first, the passages that have moved in the PRD.
        """
        still_there = self.plan.by_key.keys() | (self.plan.aside() - self.plan.built)
        subjects = rules.unreviewed(self.plan, self.reviewed) | (suspect & still_there)
        if not subjects:
            return []
        await self.ctx.progress("A critic reviews the plan")
        task = render.prompt("review", plan=self.plan, subjects=sorted(subjects))
        brief = Brief(render.prompt("critic"), self.shared, REPLY_TOKENS // 2, images=self.images)
        [review] = await self.ctx.agents.ask_each(Review, brief, [task], retries=2)
        if isinstance(review, Failure):
            return [
                Fault(kind="unreviewed", subject="", message=f"The critic could not review the plan: {review.cause}")
            ]
        self.reviewed = self.plan
        return rules.objections(review, subjects)
