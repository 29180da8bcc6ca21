"""`/split-prd`, from what was typed to the run that it asks for."""

import re

from bot.command import Context, Result
from bot.commands.split_prd import Arguments, drafts, placement, source, upkeep
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import DRAFT, Prd
from bot.commands.split_prd.splitting import SplitRun, find_home, is_same_prd, last_plan, placement_for
from bot.commands.split_prd.store import BacklogStore
from bot.errors import UsageError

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
    parent, where = store.parent if store else None, last_plan(store).source
    choice = await drafts.choose(ctx, typed, where, is_filed=bool(store and (store.backlog or store.was_interrupted)))
    if choice:
        where = choice.source
    elif typed:
        if arguments.milestone or arguments.label:  # the rest of a name with spaces would pass for a missing file
            await placement_for(ctx, store, arguments)
        where = await source.locate(ctx, typed, parent)
    prd = await source.load(ctx, where, parent, known=last_plan(store).accounted)
    if ctx.repo and store is None:
        store = await find_home(ctx, prd)
        if store:
            prd = await source.load(ctx, where, parent, known=last_plan(store).accounted)
    if store and store.backlog and not (choice and choice.is_same_work):
        _check_same_prd(store.backlog.plan, prd)
    run = await SplitRun.begin(ctx, store, arguments, prd)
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
    run = await SplitRun.begin(store.ctx, store, arguments, prd)
    return await run.conclude(pending, approved=not arguments.preview)


async def _revise(store: BacklogStore, feedback: str, arguments: Arguments) -> Result:
    if not feedback:
        raise UsageError("Say what to change: `/split-prd revise FEEDBACK`.")
    if not store.backlog and not store.pending:
        raise UsageError("There is no plan to revise. Type `/split-prd --preview` to make one.")
    prd = await source.load(store.ctx, last_plan(store).source, store.parent, known=last_plan(store).accounted)
    run = await SplitRun.begin(store.ctx, store, arguments, prd)
    return await run.revise(feedback)


def _check_no_placement(arguments: Arguments, what: str) -> None:
    if arguments.milestone is not None or arguments.assignee or arguments.label:
        raise UsageError(f"{what} takes no `--milestone`, `--assignee` or `--label`, so nothing was done.")


def _check_same_prd(filed: Plan, prd: Prd) -> None:
    if filed.digest and not is_same_prd(filed, prd):
        name = "its draft PRD" if filed.source == DRAFT else "its own text"
        name = f"`{filed.source.path}`" if filed.source.path else name
        raise UsageError(
            f"This issue already has a backlog, from {name}. Use another issue, or `/split-prd undo` first."
        )
