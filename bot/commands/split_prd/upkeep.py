"""What happens to a backlog after it is filed: slices close, or the split is undone."""

from bot.command import Context, Result
from bot.commands.split_prd import filing, render
from bot.commands.split_prd.backlog import Pending
from bot.commands.split_prd.store import BacklogStore
from bot.errors import UsageError


async def advance(ctx: Context, number: int) -> Result:
    """Update the `ready` labels and the progress comment after issue `number` is closed or reopened.

    The PRD's issue is closed once its final QA has passed. Nothing is said in the thread, beyond the progress comment.
    """
    store = await BacklogStore.open(ctx, ctx.thread) if ctx.thread else None
    changed = next((filed for filed in store.backlog if filed.issue.number == number), None) if store else None
    if store is None or changed is None:
        return Result("")
    for filed in store.backlog:
        if filed is changed or filed is store.backlog.qa or changed.marker.key in filed.state.blocked_by:
            await filing.mark_ready(store, filed)
    await store.show_progress()
    passed = changed is store.backlog.qa and not changed.issue.is_open and not changed.issue.not_planned
    if passed and store.parent.is_open:
        await ctx.step(ctx.github.issues.close, store.parent.number)
    return Result("", {"closed_prd": passed})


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
        await store.save(Pending(status="filing", plan=backlog.plan))
    for filed in closed:
        await filing.retire(store, filed)
    await filing.free_orphans(store)
    await store.save(None)
    data = {"closed": [filed.issue.number for filed in closed], "kept": [filed.issue.number for filed in kept]}
    return Result(render.reply("undone", closed=data["closed"], kept=kept), data)
