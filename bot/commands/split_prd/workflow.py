"""`/split-prd`, from what was typed to what is filed."""

import re
from dataclasses import dataclass, field

from bot.command import Context, Result
from bot.commands.split_prd import (
    Arguments,
    bodies,
    conflicts,
    drafts,
    filing,
    old_wording,
    placement,
    questions,
    render,
    rules,
    source,
    upkeep,
)
from bot.commands.split_prd.backlog import Backlog, Pending
from bot.commands.split_prd.conflicts import Conflict
from bot.commands.split_prd.placement import Placement
from bot.commands.split_prd.plan import Plan, drift
from bot.commands.split_prd.planner import ProposedPlan, propose
from bot.commands.split_prd.prd import Prd, PrdSource
from bot.commands.split_prd.render import SplitReport
from bot.commands.split_prd.store import BacklogStore, homes
from bot.errors import UsageError
from bot.text.markers import IssueMarker

MAX_UNSEEN_SLICES = 25

_VERB = re.compile(r"(apply|undo|revise|discard(?=[.!]?[ \t\r]*(?:\n|$)))(?:[:,.!]?\s+|[:.!]?$)", re.IGNORECASE)
_ONE_PART = re.compile(r"#\d|\([a-z]{1,2}\)|\b(only|except)\b|^undo\b.*\b(last|revision|change)s?\b", re.IGNORECASE)


async def split_prd(ctx: Context, arguments: Arguments) -> Result:
    """Split a PRD, or carry out `apply`, `revise`, `discard` or `undo` if the arguments start with one of those."""
    if ctx.thread and ctx.thread.issue.is_pull_request:
        raise UsageError(
            "Slices belong to an issue. Type this on the slice or on its PRD, "
            "or open an issue for the PRD and type `/split-prd PATH_OR_URL` there."
        )
    if arguments.out and ctx.checkout:
        ctx.checkout.check_free(arguments.out)
    placement.check_all_read(arguments.what)
    found = _VERB.match(arguments.what)
    if found is None:
        store = await BacklogStore.open(ctx, ctx.thread) if ctx.thread else None
        return await _split(ctx, store, arguments)

    verb, rest = found[1].lower(), arguments.what[found.end() :].strip()
    if ctx.thread is None:
        raise UsageError(f"`{verb}` works on a PRD's issue. Add `--repo OWNER/NAME --issue N`.")
    filed = await upkeep.as_slice(ctx, ctx.thread)
    store = None if filed and filed.offer and verb == "apply" else await BacklogStore.open(ctx, ctx.thread)
    if filed and verb == "apply" and not (store and store.pending):
        _check_no_placement(arguments, "`apply` on a slice")
        return await upkeep.apply_to_slice(ctx, filed, is_preview=arguments.preview)
    if store is None or (filed and not store.backlog and not store.pending):
        raise UsageError(f"`{verb}` works on the PRD. Type it on #{filed and filed.marker.parent}.")
    if verb == "revise":
        return await _revise(store, rest, arguments)
    return await _act_on_all(store, verb, arguments)


async def _act_on_all(store: BacklogStore, verb: str, arguments: Arguments) -> Result:
    """Carry out `apply`, `discard` or `undo`, unless the words after it ask for less than it would do."""
    if _ONE_PART.search(arguments.what.partition("\n")[0]):
        raise UsageError(
            f"`{verb}` acts on the whole {'plan' if verb == 'apply' else 'backlog'}, so nothing was done. "
            f"Type `/split-prd {verb}` alone, or `/split-prd revise FEEDBACK` to change a part."
        )
    if verb == "apply":
        return await _apply(store, arguments)
    _check_no_placement(arguments, f"`{verb}`")
    if arguments.preview and verb == "undo":
        raise UsageError("`undo` has no preview, so nothing was closed. It only closes issues that nobody has touched.")
    if arguments.preview:
        raise UsageError("`discard` has no preview, so the plan still waits.")
    return await (upkeep.undo(store) if verb == "undo" else upkeep.discard(store))


async def _split(ctx: Context, store: BacklogStore | None, arguments: Arguments) -> Result:
    if store and arguments.labelled and (store.backlog or store.pending) and not ctx.is_rerun:
        return Result("")  # the label splits once
    typed, guidance = source.file_and_guidance(arguments.what)
    parent, where = store.parent if store else None, _last_plan(store).source
    choice = await drafts.choose(ctx, typed, where, is_filed=bool(store and (store.backlog or store.was_interrupted)))
    if choice:
        where = choice.source
    elif typed:
        where = await source.locate(ctx, typed, parent)
    prd = await source.load(ctx, where, parent, known=_last_plan(store).accounted)
    if ctx.repo and store is None:
        store = await _find_home(ctx, prd)
        if store:
            prd = await source.load(ctx, where, parent, known=_last_plan(store).accounted)
    if store and store.backlog and not (choice and choice.is_same_work):
        _check_same_prd(store.backlog.plan, prd)
    run = await _Run.begin(ctx, store, arguments, prd)
    run.typed = typed
    if choice:
        run.notes.insert(0, choice.note)
    if typed and (run.backlog or run.pending) and not source.file_and_guidance(arguments.what.partition("\n")[0])[1]:
        guidance = ""  # what is said below a path, such as thanks, asks for no revision
    return await (run.revise(guidance) if guidance else run.split())


async def _apply(store: BacklogStore, arguments: Arguments) -> Result:
    pending = store.pending
    if pending is None:
        raise UsageError("No plan is waiting here. Type `/split-prd --preview` to make one.")
    if pending.status == "faulty":
        raise UsageError("The last plan has faults, so it cannot be filed. Type `/split-prd revise FEEDBACK`.")
    prd = await source.load(store.ctx, pending.plan.source, store.parent, known=pending.plan.accounted)
    if prd.digest != pending.plan.digest:
        raise UsageError(
            "The PRD has changed since this plan was made, so nothing was filed. "
            "Type `/split-prd` to bring the plan up to date. It keeps any revision."
        )
    run = await _Run.begin(store.ctx, store, arguments, prd)
    return await run.conclude(pending, approved=not arguments.preview)


async def _revise(store: BacklogStore, feedback: str, arguments: Arguments) -> Result:
    if not feedback:
        raise UsageError("Say what to change: `/split-prd revise FEEDBACK`.")
    if not store.backlog and not store.pending:
        raise UsageError("There is no plan to revise. Type `/split-prd --preview` to make one.")
    prd = await source.load(store.ctx, _last_plan(store).source, store.parent, known=_last_plan(store).accounted)
    run = await _Run.begin(store.ctx, store, arguments, prd)
    return await run.revise(feedback)


@dataclass
class _Run:
    """One run that plans a PRD or files a plan, with what it has to say beside the plan."""

    ctx: Context
    store: BacklogStore | None
    arguments: Arguments
    prd: Prd
    placed: Placement
    typed: str = ""
    """The file that the command named, if any."""
    notes: list[str] = field(default_factory=list)
    met: list[Conflict] = field(default_factory=list)
    reason: str = ""
    """Why the plan waits for `apply`, whatever it holds."""

    @classmethod
    async def begin(cls, ctx: Context, store: BacklogStore | None, arguments: Arguments, prd: Prd) -> "_Run":
        typed = (arguments.milestone, arguments.assignee, arguments.label)
        flags = await placement.read_flags(ctx, _last_plan(store).flags, *typed)
        placed = await placement.resolve(ctx, flags, store.parent if store else None)
        if store and store.backlog:
            await store.refresh()
        return cls(ctx, store, arguments, prd, placed)

    @property
    def backlog(self) -> Backlog:
        return self.store.backlog if self.store else Backlog()

    @property
    def pending(self) -> Pending | None:
        return self.store.pending if self.store else None

    async def split(self) -> Result:
        """File a plan that fits the PRD. The model is asked only if neither the waiting nor the filed one does."""
        pending, filed = self.pending, self._as_pending(self.backlog.plan)
        approved = pending is not None and pending.status == "filing" and not self.arguments.preview
        if pending and pending.status != "faulty":
            if pending.plan.digest == self.prd.digest:
                return await self.conclude(pending, approved=approved)
            if _is_same_prd(pending.plan, self.prd) and (pending.status == "filing" or pending.may_be_revised):
                self.reason = "It builds on the plan that was waiting." if pending.status == "waiting" else ""
                return await self._plan(pending)
            if pending.may_be_revised:
                self.notes.append("The plan that was waiting is for another PRD, so nothing of it is used.")
        fitted, _ = conflicts.fit(filed.plan, (), self.backlog)
        if fitted.digest == self.prd.digest and not rules.faults(fitted, self.prd, self.backlog.locked):
            return await self.conclude(filed, approved=approved)
        return await self._plan(filed)

    async def revise(self, feedback: str) -> Result:
        """Plan with a maintainer's words: as guidance for a first plan, or else as a change to the latest."""
        earlier = self._as_pending(self.backlog.plan)
        if self.pending and _is_same_prd(self.pending.plan, self.prd):
            earlier = self.pending
        if earlier.plan.slices:  # whoever gives feedback wants to see what came of it
            self.arguments = self.arguments.but(preview=True)
        return await self._plan(earlier, feedback)

    async def conclude(
        self, pending: Pending, proposal: ProposedPlan | None = None, *, approved: bool = False
    ) -> Result:
        """File the plan if it is sound and needs no approval. Otherwise keep it, and show it."""
        ctx, proposal = self.ctx, proposal or ProposedPlan(pending.plan)
        if self.store is None and ctx.repo and not proposal.faults:
            self.store = await _make_home(ctx, self.prd)
        store, earlier = self.store, self.backlog.plan
        plan = self._fit(pending).but(flags=self.placed.flags)
        pending = pending.but(status="waiting", plan=plan, before=earlier.slices, url=self.prd.url)
        report = self._report(plan, proposal)
        report.removed = pending.removed
        if proposal.faults:
            report.state = "faulty"
            await self._keep_faulty(pending, report)
        elif store and not store.was_interrupted and _is_filed(plan, store.backlog):
            report.state = "unchanged"
            if store.pending:
                await store.save(None)
        elif store and not approved and (reason := self._reason_to_wait(plan, earlier)):
            report.state, report.reason = "waiting", reason
            await store.save(pending)
        elif store:
            report.state, report.outcome = "filed", await filing.file(store, self.prd, pending, self.placed)
        if self.placed.note and (report.outcome.created or plan.by_key.keys() - report.backlog.slices.keys()):
            report.notes.append(self.placed.note)
        return _result(ctx, self.arguments, report)

    async def _plan(self, earlier: Pending, feedback: str = "") -> Result:
        """Have the model amend an earlier plan, which may be empty, and conclude with what it proposes."""
        ctx, backlog, prd = self.ctx, self.backlog, self.prd
        start = conflicts.with_stale_passages(self._fit(earlier), prd, backlog.locked)
        pending = self._as_pending(start)
        names = render.row_names(earlier.plan, backlog)  # as the last reply showed them
        gone = drift(start, prd).removed
        wording = await old_wording.recover(self.store, start.source, gone) if self.store else {}
        anyway = self.arguments.anyway
        proposal = await propose(ctx, prd, start, backlog, feedback, names=names, old_wording=wording, anyway=anyway)
        if proposal.blocking:
            return self._not_ready(proposal)
        if feedback and start.slices:
            proposal.declined.extend(_not_done(feedback, start, proposal, backlog))
        if self.store and backlog:
            await self.store.refresh()  # planning takes time, in which people go on working
        removed = {key: why for key, why in (earlier.removed | proposal.removed).items() if key in backlog.slices}
        pending = pending.but(plan=proposal.plan, feedback=feedback or earlier.feedback, removed=removed)
        return await self.conclude(pending.but(may_be_revised=bool(feedback) or earlier.may_be_revised), proposal)

    def _as_pending(self, plan: Plan) -> Pending:
        return Pending(status="waiting", plan=plan, before=self.backlog.plan.slices, may_be_revised=False)

    def _fit(self, pending: Pending) -> Plan:
        plan, met = conflicts.fit(pending.plan, pending.before, self.backlog)
        self.met += [conflict for conflict in met if conflict not in self.met]
        return plan

    def _report(self, plan: Plan, proposal: ProposedPlan) -> SplitReport:
        earlier = self.backlog.plan
        return SplitReport(
            "planned",
            self.prd,
            plan,
            self.backlog,
            proposal.faults,
            [*self.notes, *proposal.notes],
            drift=drift(earlier, self.prd) if earlier.slices and earlier.digest else None,
            parent=self.store.parent if self.store and self.ctx.is_terminal else None,
            conflicts=[conflict for conflict in self.met if conflict.follow_up in ("", *plan.by_key)],
            declined=proposal.declined,
            blocking=proposal.blocking,
        )

    def _not_ready(self, proposal: ProposedPlan) -> Result:
        report = self._report(proposal.plan, proposal)
        report.state = "not_ready"
        typed = f"{self.typed} {self.placed.flags.as_typed}".strip()
        text = questions.not_ready(
            proposal.blocking, self.prd, report.notes, typed=typed, is_terminal=self.ctx.is_terminal
        )
        return Result(text, render.data(report), ok=False, summary=questions.summary(proposal.blocking))

    async def _keep_faulty(self, faulty: Pending, report: SplitReport) -> None:
        """Keep a faulty plan for `revise`, unless that would lose a sound one."""
        if self.pending and self.pending.status != "faulty":
            report.notes.append("This plan is not kept. The one from before it still waits.")
        elif self.store:
            await self.store.save(faulty.but(status="faulty"))

    def _reason_to_wait(self, plan: Plan, earlier: Plan) -> str:
        arguments = self.arguments
        added, dropped = plan.by_key.keys() - earlier.by_key, earlier.by_key.keys() - plan.by_key
        reasons = {
            "The label came with the issue, which may be a draft.": arguments.labelled and arguments.preview,
            self.reason: bool(self.reason),
            "This is a preview.": arguments.preview,
            "This repository requires approval.": self.ctx.config.split.approval == "required",
            f"It has more than {MAX_UNSEEN_SLICES} new slices.": len(added) > MAX_UNSEEN_SLICES,
            "It would close most of the backlog.": len(dropped) * 2 > len(earlier.slices),
        }
        return next((reason for reason, holds in reasons.items() if holds), "")


def _is_filed(plan: Plan, backlog: Backlog) -> bool:
    """Return whether the backlog holds this plan, and each open slice says so or has been offered the change."""
    filed = backlog.plan
    if (filed.by_key, filed.but(slices=())) != (plan.by_key, plan.but(slices=())):
        return False
    return not any(one.issue.is_open and render.differs(one, plan, backlog) for one in backlog.slices.values())


def _not_done(feedback: str, earlier: Plan, proposal: ProposedPlan, backlog: Backlog) -> list[str]:
    """Return what code knows that a revision did not do, whatever the planner says of it."""
    named = sorted({int(number) for number in re.findall(r"#(\d{1,9})\b", feedback)})
    closed = {backlog.numbers[key] for key in backlog.locked}
    said = [f"#{number} is closed, so it stays as it is." for number in named if number in closed]
    if proposal.plan == earlier and not proposal.faults and not proposal.declined:
        known = {filed.issue.number for filed in backlog} | {filed.marker.parent for filed in backlog}
        said += [f"#{number} is not a slice of this plan." for number in named if number not in known]
        said.append(
            "The plan is as it was. A revision can add, drop, merge, divide, reword and reorder slices. "
            "To change what is built, edit the PRD. For the rest, use `--milestone`, `--assignee` and `--label`."
        )
    return said


def _check_no_placement(arguments: Arguments, what: str) -> None:
    if arguments.milestone is not None or arguments.assignee or arguments.label:
        raise UsageError(f"{what} takes no `--milestone`, `--assignee` or `--label`, so nothing was done.")


def _is_same_prd(plan: Plan, prd: Prd) -> bool:
    """Return whether a plan is for this PRD: it is from the same place, or half of its passages are in it."""
    known = plan.built | plan.aside()
    return plan.source == prd.source or len(known & prd.passages.keys()) * 2 >= len(known)


def _check_same_prd(filed: Plan, prd: Prd) -> None:
    if filed.digest and not _is_same_prd(filed, prd):
        name = "its draft PRD" if filed.source == drafts.DRAFT else "its own text"
        name = f"`{filed.source.path}`" if filed.source.path else name
        raise UsageError(
            f"This issue already has a backlog, from {name}. Use another issue, or `/split-prd undo` first."
        )


def _result(ctx: Context, arguments: Arguments, report: SplitReport) -> Result:
    if arguments.out and ctx.checkout and not report.faults:
        files = bodies.files(report.plan, report.prd)
        ctx.checkout.write(arguments.out, files)
        report.notes.append(f"Wrote {len(files)} issues to `{arguments.out}`.")
    return Result(render.comment(report), render.data(report), ok=not report.faults)


def _last_plan(store: BacklogStore | None) -> Plan:
    if store is None:
        return Plan()
    return store.pending.plan if store.pending else store.backlog.plan


def _home_marker(where: PrdSource) -> IssueMarker:
    return IssueMarker(parent=0, key=where.path)


async def _find_home(ctx: Context, prd: Prd) -> BacklogStore | None:
    """Return the store of the issue that an earlier split of this file made, or None if there is none.

    A file that is split from a terminal gets an issue of its own, which later splits find again.
    """
    for issue in await homes(ctx):
        if IssueMarker.read(issue.body) == _home_marker(prd.source):
            return await BacklogStore.open(ctx, await ctx.step(ctx.github.thread, issue.number))
    return None


async def _make_home(ctx: Context, prd: Prd) -> BacklogStore:
    title, body = f"PRD: {prd.source.path}"[:250], render.reply("home", path=prd.source.path)
    issue = await ctx.step(ctx.github.issues.create, _home_marker(prd.source), title, body, [], None)
    return await BacklogStore.open(ctx, await ctx.step(ctx.github.thread, issue.number))
