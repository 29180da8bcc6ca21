"""What happens to a backlog after it is filed: slices close, reopen or take a change, or the split is undone."""

from bot.command import Context, Result
from bot.commands.split_prd import filing, offers, render
from bot.commands.split_prd.backlog import Filed, Pending, gather
from bot.commands.split_prd.conflicts import lacks_its_offer
from bot.commands.split_prd.store import BacklogStore
from bot.domain import Thread
from bot.errors import UsageError
from bot.text.markers import IssueMarker


async def advance(ctx: Context, number: int) -> Result:
    """Update the `ready` labels and the progress comment after issue `number` is closed, reopened or changed.

    The PRD's issue is closed once its final QA has passed. Nothing else is said, unless a change would go unnoticed.
    """
    store = await BacklogStore.open(ctx, ctx.thread) if ctx.thread else None
    key = next((filed.marker.key for filed in store.backlog if filed.issue.number == number), "") if store else ""
    if store is None or not key:
        return Result("")
    backlog = store.backlog
    is_qa = key not in backlog.slices
    await store.read_offers(k for k, filed in backlog.slices.items() if is_qa or k == key or filed.issue.is_open)
    for filed in backlog:
        if filed.marker.key == key or filed is backlog.qa or key in filed.planned_state.blocked_by:
            await filing.mark_ready(store, filed)
    if not is_qa and not ctx.invocation.is_follow_up:
        await _mind_changes(store, backlog.slices[key])
    await store.show_progress()

    passed = is_qa and backlog.qa is not None and backlog.qa.is_finished
    if passed and (lacking := [filed.issue.number for filed in backlog.slices.values() if lacks_its_offer(filed)]):
        text = render.reply("lapsed", numbers=lacking, is_after_qa=True)
        await offers.tell(ctx, store.parent.number, f"lapsed-{number}", text)
        passed = False
    if passed and store.parent.is_open:
        await ctx.step(ctx.github.issues.close, store.parent.number)
    return Result("", {"closed_prd": passed})


async def _mind_changes(store: BacklogStore, filed: Filed) -> None:
    """Act on a slice that was closed before it took a change, or reopened after it missed one."""
    ctx, number = store.ctx, filed.issue.number
    if filed.issue.is_open:
        if render.missed_a_change(filed, store.backlog):
            await filing.warn_of_change(store, filed, store.backlog.plan)
    elif filed.is_unneeded:
        await filing.retire(store, filed)  # first, as only the notice says that it is no longer part of the plan
        await offers.end(ctx, filed, "lapsed")
    elif lacks_its_offer(filed):
        text = render.reply("lapsed", numbers=[number], is_after_qa=False)
        await offers.tell(ctx, store.parent.number, f"lapsed-{filed.offers[-1].comment.id}", text)


async def as_slice(ctx: Context, thread: Thread) -> Filed | None:
    """Return the thread's issue as part of a backlog, with its offers, or None if Wardmote did not file it in one."""
    marker = IssueMarker.read(thread.issue.body)
    if marker is None or not await ctx.step(ctx.github.vouches, thread.issue.author):
        return None
    filed = gather([thread.issue]).get(marker.key)
    return await offers.load(ctx, filed, thread.comments) if filed else None


async def apply_to_slice(ctx: Context, filed: Filed, *, is_preview: bool) -> Result:
    """Take the offer that waits into a slice, or raise UsageError with what to do instead."""
    parent, newest = filed.marker.parent, filed.offers[-1] if filed.offers else None
    if filed.is_unneeded and filed.issue.is_open:
        raise UsageError("The plan no longer needs this slice. Close it as not planned, or finish it and close it.")
    # The run that took the last change may have died before it had `ready` and the checks brought up to date.
    is_taken = newest and newest.offer.state == filed.state and not newest.offer.is_withdrawal
    if newest is None or not (filed.planned and (filed.offer or (is_taken and filed.issue.is_open and not is_preview))):
        raise UsageError(f"No change waits for this issue. A plan that waits is applied on its PRD, #{parent}.")
    if not filed.issue.is_open:
        raise UsageError(
            f"This slice is closed. Reopen it to take the change, or type `/split-prd` on #{parent} for a follow-up."
        )
    if is_preview:
        return Result(f"Nothing was changed. [This is the change that waits]({newest.comment.url}).")
    return await offers.take(ctx, filed)


async def discard(store: BacklogStore) -> Result:
    """Drop the plan that waits, and leave the backlog as it is."""
    if store.pending is None:
        raise UsageError("No plan is waiting here, so there is nothing to discard.")
    if store.was_interrupted:
        raise UsageError("A plan is half filed. Type `/split-prd` to finish it, or `/split-prd undo`.")
    await store.save(None)
    return Result("The waiting plan is discarded. No issue was changed.", {"state": "discarded"})


async def undo(store: BacklogStore) -> Result:
    """Close the filed issues that nobody has touched, and discard any pending plan."""
    if not store.backlog and not store.pending:
        raise UsageError("Nothing has been planned or filed for this issue, so there is nothing to undo.")
    await store.refresh()
    backlog = store.backlog
    closed = [filed for filed in backlog if not filed.touched]
    kept = [filed for filed in backlog if filed.touched]
    if closed:
        await store.ctx.progress("Closing the issues that nobody has touched")
        await store.save(Pending(status="filing", plan=backlog.plan, before=backlog.plan.slices))
    for filed in closed:
        await filing.retire(store, filed)
    await filing.free_orphans(store)
    await store.save(None)
    data = {"closed": [filed.issue.number for filed in closed], "kept": [filed.issue.number for filed in kept]}
    return Result(render.reply("undone", closed=data["closed"], kept=kept), data)
