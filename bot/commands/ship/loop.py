"""`/ship all`: one slice at a time, each in a run of its own. Its state is one comment on the PRD."""

from dataclasses import dataclass

from bot.command import Context, Result
from bot.commands.ship import Arguments, branches, rules
from bot.domain import Comment, Issue
from bot.errors import UsageError
from bot.follow_ups import NextSlice
from bot.text.markers import CancelMarker, IssueMarker, LoopMarker, RunMarker
from bot.text.templates import reply

_KEY = "ship-all/"


@dataclass(frozen=True)
class _Loop:
    key: str
    state: LoopMarker


async def start(ctx: Context, *, no_sandbox: bool, base: str = "") -> Result:
    """Start a loop over a PRD's slices, in place of any that is running."""
    invocation, thread = ctx.invocation, ctx.thread
    if thread is None or not await _slices(ctx):
        raise UsageError("`/ship all` works on a PRD, once `/split-prd` has filed its slices.")
    if base or ctx.config.ship.base:
        await branches.tip_of_base(ctx, base or ctx.config.ship.base or "", is_typed=bool(base))
    key = _KEY + invocation.cause
    if not any((run := RunMarker.believed(c, thread.bots)) and run.key == key for c in thread.comments):
        if earlier := await _running(ctx, thread.comments):
            await _show(ctx, earlier, rules.LoopDecision(stop="A new `/ship all` has taken its place."))
        caps = {"most_slices": ctx.config.ship.loop_slices, "most_usd": ctx.config.ship.loop_cost_usd}
        by = invocation.actor or await ctx.step(ctx.github.login)
        asked = {"by": by, "at": invocation.at, "comment": invocation.comment, "base": base}
        state = LoopMarker.model_validate(asked | caps)
        await _show(ctx, _Loop(key, state), rules.LoopDecision())
    follow_up = invocation.follow_up(NextSlice(no_sandbox=no_sandbox), invocation.issue)
    return Result("The loop has started." if ctx.is_rerun else "", follow_ups=(follow_up,))


async def go_on(ctx: Context, finished: NextSlice) -> Result:
    """Record how the last slice ended, then start the next one, wait or stop."""
    comments = await ctx.step(ctx.github.comments.on, ctx.invocation.issue or 0)
    if (loop := await _running(ctx, comments)) is None:
        return Result("")
    state, stop = loop.state, await _cancellation(ctx, comments, loop.state)
    if finished.issue and finished.issue in state.started:
        built = (*state.built, finished.issue) if finished.is_built else state.built
        state = state.but(spent_usd=state.spent_usd + (finished.cost_usd or 0), built=built)
        unknown = "The model's price is unknown, so its cost cap cannot hold. Set `WARDMOTE_PRICES`."
        stop = stop or finished.stop or (unknown if finished.cost_usd is None else "")
    slices = await _slices(ctx)
    # A job that died reports nothing, so closing its slice must also let the loop go on.
    if state.current == finished.issue or not any(i.number == state.current and i.is_open for i in slices):
        state = state.but(current=None)
    if state.current and not stop:
        if state != loop.state:
            await _show(ctx, _Loop(loop.key, state), rules.LoopDecision())
        return Result("")
    move = rules.LoopDecision(stop=stop) if stop else rules.next_move(state, slices, await _in_review(ctx, slices))
    if move.start:
        state = state.but(current=move.start, started=(*state.started, move.start))
    text = await _show(ctx, _Loop(loop.key, state), move)
    data = {"started": state.started, "stop": move.stop or None, "spent_usd": state.spent_usd}
    if move.start is None:
        return Result(text, data)
    left = state.most_usd - state.spent_usd
    arguments = Arguments(loop=ctx.invocation.issue, cost_usd=left, no_sandbox=finished.no_sandbox, base=state.base)
    # On the permission of whoever started the loop, which is asked for again.
    next_ = ctx.invocation.follow_up(arguments, move.start)
    return Result("", data, follow_ups=(next_.but(actor=state.by, cause=loop.key.replace("/", "-"), at=state.at),))


async def _running(ctx: Context, comments: tuple[Comment, ...]) -> _Loop | None:
    """Return the loop that is running on this PRD, or None.

    The latest comment of the latest loop decides, as one that a terminal began goes on in a comment of the bot's.
    """
    for comment in reversed(comments):
        run = RunMarker.read(comment.body)
        is_loops = run and run.key.startswith(_KEY) and await ctx.step(ctx.github.vouches, comment.author)
        if run and is_loops and (state := LoopMarker.read(comment.body)):
            return _Loop(run.key, state) if run.status is None else None
    return None


async def _cancellation(ctx: Context, comments: tuple[Comment, ...], state: LoopMarker) -> str:
    for comment in comments:
        marker = CancelMarker.read(comment.body)
        if marker and marker.covers(state.at, state.comment) and await ctx.step(ctx.github.vouches, comment.author):
            going = f" #{state.current} goes on, unless you cancel it there." if state.current else ""
            return f"`{marker.by or comment.author}` cancelled it.{going}"
    return ""


async def _slices(ctx: Context) -> list[Issue]:
    parent = ctx.invocation.issue or 0
    issues = await ctx.step(ctx.github.issues.marked, parent)
    believed = {author for author in sorted({i.author for i in issues}) if await ctx.step(ctx.github.vouches, author)}
    markers = ((issue, IssueMarker.believed(issue, believed)) for issue in issues)
    return [issue for issue, marker in markers if marker and marker.parent == parent and not marker.retired]


async def _in_review(ctx: Context, slices: list[Issue]) -> set[int]:
    url = slices[0].url.rsplit("/", 2)[0] if slices else ""
    return set(await ctx.step(ctx.github.relations.closing_pulls, url, [i.number for i in slices if i.is_open]))


async def _show(ctx: Context, loop: _Loop, move: rules.LoopDecision) -> str:
    text = reply(__package__, "loop", state=loop.state, move=move)
    marker = RunMarker(key=loop.key, status="done" if move.stop else None)
    await ctx.step(ctx.github.comments.put, ctx.invocation.issue or 0, marker, f"{loop.state}\n{text}")
    return text
