"""`/ship`: assign the work, have it built here or by a job, and deliver it."""

from bot.command import Context, Invocation, Result
from bot.commands.ship import Arguments, Inspect, WatchPull, handoff, keeping, loop, watching
from bot.commands.ship.assigning import assign
from bot.commands.ship.building import build
from bot.commands.ship.criteria import Judge
from bot.commands.ship.delivery import deliver, tell_loop
from bot.errors import UsageError, WardmoteError


async def ship(ctx: Context, arguments: Arguments, inspect: Inspect, judge: Judge | None = None) -> Result:
    """Build an issue or a task and deliver it, order it from a job, or start a loop for `/ship all`."""
    no_sandbox = arguments.no_sandbox and ctx.is_terminal
    if arguments.what.lower().strip(" .!`\n") == "all":
        return await loop.start(ctx, no_sandbox=no_sandbox, base=arguments.base)
    if arguments.occasion and not await watching.is_still_due(ctx, arguments.occasion):
        look = ctx.invocation.follow_up(WatchPull(), ctx.invocation.issue)
        return Result("The pull request has moved on meanwhile." if ctx.is_rerun else "", follow_ups=(look,))
    if arguments.occasion and ctx.is_action:
        await watching.claim(ctx, arguments.occasion)
    assignment, budget = await assign(ctx, arguments), ctx.agents.budget
    assignment, finished = await keeping.resume(ctx, assignment)
    if finished:
        return await deliver(ctx, assignment, finished, no_sandbox=no_sandbox)
    if arguments.cost_usd is not None and arguments.cost_usd < (budget.caps.cost_usd or 0):
        budget.lower_cost(arguments.cost_usd, "ship.loop_cost_usd")
        assignment = assignment.but(has_loops_last_dollars=True)
    if not ctx.workspaces.runs_here:
        return await handoff.order(ctx, assignment)
    work = await build(ctx, assignment, inspect, judge, sandboxed=not no_sandbox)
    return await deliver(ctx, assignment, work, no_sandbox=no_sandbox)


def after_failure(ctx: Context, error: WardmoteError) -> tuple[Invocation, ...]:
    """Return the follow-up that tells a loop of its slice's failure, if this run is part of one.

    The loop passes over a slice that was declined. Any other error stops it, as that would befall the next slice too.
    """
    given = ctx.invocation.arguments if isinstance(ctx.invocation.arguments, dict) else {}
    ordered = handoff.open_orders(ctx).get(given.get("order", ""))
    stop = "" if isinstance(error, UsageError) else f"#{ctx.invocation.issue} did not finish. {error}"
    return tell_loop(ctx, ordered[1].loop if ordered else given.get("loop"), stop, bool(given.get("no_sandbox")))
