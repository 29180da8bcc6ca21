"""One agent on one assignment, in a workspace on this machine."""

from bot.command import Context
from bot.commands.ship import Inspect
from bot.commands.ship.agent import CodingAgent
from bot.commands.ship.briefing import briefing
from bot.commands.ship.criteria import Judge
from bot.commands.ship.harness import Harness
from bot.commands.ship.records import Assignment, Work


async def build(
    ctx: Context, assignment: Assignment, inspect: Inspect, judge: Judge | None = None, *, sandboxed: bool = True
) -> Work:
    """Set up a workspace, brief an agent, and return its work."""
    ctx.agents.require_tools()
    await ctx.progress("Setting the sandbox up" if sandboxed else "Setting the workspace up")
    async with ctx.workspaces.workspace(
        ctx.config.verify, assignment.start, assignment.fork, sandboxed=sandboxed
    ) as workspace:
        harness = Harness(workspace, ctx.config, inspect, is_revision=assignment.pull is not None)
        task, images, notes = await briefing(ctx, assignment, await ctx.step(harness.guide))
        await ctx.step(ctx.check_cancelled)  # waiting for a runner and setting up can take minutes
        await ctx.progress("Reading the task and the code")
        work = await CodingAgent(ctx, harness).run(task, images)
    return work.but(warnings=(*work.warnings, *notes))
