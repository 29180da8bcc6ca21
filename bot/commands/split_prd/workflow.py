"""`/split-prd`, from what was typed to what is filed."""

import re

from bot.command import Context, Result
from bot.commands.split_prd import Arguments, bodies, filing, render, rules, source, upkeep
from bot.commands.split_prd.backlog import Backlog, Pending
from bot.commands.split_prd.plan import Plan, drift
from bot.commands.split_prd.planner import ProposedPlan, propose
from bot.commands.split_prd.prd import Prd, PrdSource
from bot.commands.split_prd.render import SplitReport
from bot.commands.split_prd.store import BacklogStore, homes
from bot.errors import UsageError
from bot.text.markers import IssueMarker

MAX_UNSEEN_SLICES = 25

_VERB = re.compile(r"(apply|undo|revise)(?:[:,.!]?\s+|[:.!]?$)", re.IGNORECASE)


async def split_prd(ctx: Context, arguments: Arguments) -> Result:
    """Split a PRD, or carry out `apply`, `revise` or `undo` if the arguments start with one of those."""
    if ctx.thread and ctx.thread.issue.is_pull_request:
        raise UsageError("Slices belong to an issue. Open one for the PRD, and type `/split-prd PATH_OR_URL` there.")
    if arguments.out and ctx.checkout:
        ctx.checkout.check_free(arguments.out)
    store = await BacklogStore.open(ctx, ctx.thread) if ctx.thread else None
    verb = _VERB.match(arguments.what)
    if verb is None:
        return await _split(ctx, store, arguments)
    if store is None:
        raise UsageError(f"`{verb[1].lower()}` works on a PRD's issue. Add `--repo OWNER/NAME --issue N`.")
    match verb[1].lower():
        case "undo" if arguments.preview:
            raise UsageError(
                "`undo` has no preview, so nothing was closed. It only closes issues that nobody has touched."
            )
        case "undo":
            return await upkeep.undo(store)
        case "apply":
            return await _apply(store, arguments)
        case _:
            return await _revise(store, arguments.what[verb.end() :].strip(), arguments)


async def _split(ctx: Context, store: BacklogStore | None, arguments: Arguments) -> Result:
    if store and arguments.labelled and (store.backlog or store.pending) and not ctx.is_rerun:
        return Result("")  # the label splits once
    typed = arguments.what.partition("\n")[0].strip()
    parent = store.parent if store else None
    where = await source.locate(ctx, typed, parent) if typed else _last_plan(store).source
    prd = await source.load(ctx, where, parent)
    if ctx.repo and store is None:
        store = await _find_home(ctx, prd)
    if store and store.backlog:
        _check_same_prd(store.backlog.plan, prd)
        await store.refresh()
    backlog = store.backlog if store else Backlog()

    pending = store.pending if store else None
    approved = pending is not None and pending.status == "filing" and not arguments.preview
    if (
        pending
        and pending.status != "faulty"
        and pending.plan.digest == prd.digest
        and not backlog.contradicts(pending.plan)
    ):
        return await _conclude(ctx, store, prd, ProposedPlan(pending.plan), arguments, approved=approved)
    if backlog.plan.digest == prd.digest and not rules.faults(backlog.plan, prd, backlog.locked):
        if store and store.was_interrupted:
            return await _conclude(ctx, store, prd, ProposedPlan(backlog.plan), arguments, approved=approved)
        if store and pending:
            await store.save(None)
        return _result(ctx, arguments, SplitReport("unchanged", prd, backlog.plan, backlog))
    proposal = await propose(ctx, prd, backlog.plan, backlog)
    return await _conclude(ctx, store, prd, proposal, arguments, approved=False)


async def _apply(store: BacklogStore, arguments: Arguments) -> Result:
    if store.pending is None:
        raise UsageError("No plan is waiting here. Type `/split-prd --preview` to make one.")
    if store.pending.status == "faulty":
        raise UsageError("The last plan has faults, so it cannot be filed. Type `/split-prd revise FEEDBACK`.")
    plan = store.pending.plan
    prd = await source.load(store.ctx, plan.source, store.parent)
    if prd.digest != plan.digest:
        raise UsageError("The PRD has changed since this plan was made, so nothing was filed. Type `/split-prd` again.")
    return await _conclude(store.ctx, store, prd, ProposedPlan(plan), arguments, approved=not arguments.preview)


async def _revise(store: BacklogStore, feedback: str, arguments: Arguments) -> Result:
    if not feedback:
        raise UsageError("Say what to change: `/split-prd revise FEEDBACK`.")
    if not store.backlog and not store.pending:
        raise UsageError("There is no plan to revise. Type `/split-prd --preview` to make one.")
    prd = await source.load(store.ctx, _last_plan(store).source, store.parent)
    await store.refresh()
    backlog, earlier = store.backlog, _last_plan(store)
    earlier = backlog.plan if backlog.contradicts(earlier) else earlier
    proposal = await propose(store.ctx, prd, earlier, backlog, feedback)
    # Whoever gives feedback wants to see what came of it.
    return await _conclude(store.ctx, store, prd, proposal, arguments.but(preview=True), approved=False)


async def _conclude(
    ctx: Context, store: BacklogStore | None, prd: Prd, proposal: ProposedPlan, arguments: Arguments, *, approved: bool
) -> Result:
    """File the plan if it is sound and needs no approval. Otherwise keep it, and show it."""
    plan = proposal.plan
    if store is None and ctx.repo and not proposal.faults:
        store = await _make_home(ctx, prd)
    earlier = store.backlog.plan if store else Plan()
    report = SplitReport("planned", prd, plan, store.backlog if store else Backlog(), proposal.faults, proposal.notes)
    report.drift = drift(earlier, prd) if earlier.slices and earlier.digest else None
    if proposal.faults:
        report.state = "faulty"
    elif store and not approved and (reason := _reason_to_wait(ctx, arguments, plan, earlier)):
        report.state, report.reason = "waiting", reason
    elif store:
        await _check_untouched(store, plan)
        report.state, report.backlog, report.outcome = "filed", store.backlog, await filing.file(store, prd, plan)
    if store and report.state in ("faulty", "waiting"):
        await store.save(Pending(status="faulty" if proposal.faults else "waiting", plan=plan))
    report.parent = store.parent if store and ctx.is_terminal else None
    return _result(ctx, arguments, report)


def _reason_to_wait(ctx: Context, arguments: Arguments, plan: Plan, earlier: Plan) -> str:
    added, dropped = plan.by_key.keys() - earlier.by_key, earlier.by_key.keys() - plan.by_key
    reasons = {
        "The label came with the issue, which may be a draft.": arguments.labelled and arguments.preview,
        "This is a preview.": arguments.preview,
        "This repository requires approval.": ctx.config.split.approval == "required",
        f"It has more than {MAX_UNSEEN_SLICES} new slices.": len(added) > MAX_UNSEEN_SLICES,
        "It would close most of the backlog.": len(dropped) * 2 > len(earlier.slices),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


async def _check_untouched(store: BacklogStore, plan: Plan) -> None:
    """Raise UsageError if the plan would change an issue that people have touched.

    The issues are read again, as planning and approval take time, in which people go on working.
    """
    if store.backlog:
        await store.refresh()
    if clashes := store.backlog.contradicts(plan):
        numbers = ", ".join(f"#{filed.issue.number}" for filed in clashes)
        raise UsageError(f"The plan would change {numbers}, on which work has since begun. Type `/split-prd` again.")


def _check_same_prd(filed: Plan, prd: Prd) -> None:
    known = filed.built | filed.aside()
    if filed.digest and filed.source != prd.source and len(known & prd.passages.keys()) * 2 < len(known):
        name = f"`{filed.source.path}`" if filed.source.path else "its own text"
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
