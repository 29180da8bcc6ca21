"""One agent on one assignment, in a workspace on this machine."""

from bot.command import Context
from bot.commands.ship import Inspect
from bot.commands.ship.agent import CodingAgent
from bot.commands.ship.briefing import briefing, room
from bot.commands.ship.criteria import Examiner, Judge
from bot.commands.ship.drafts import carried_over
from bot.commands.ship.groundwork import DIFF_TOKENS, survey
from bot.commands.ship.guides import GUIDE_TOKENS, Guides
from bot.commands.ship.harness import Harness
from bot.commands.ship.records import Assignment, Work


async def build(
    ctx: Context, assignment: Assignment, inspect: Inspect, judge: Judge | None = None, *, sandboxed: bool = True
) -> Work:
    """Set up a workspace, run its base, brief an agent, and return its work. A broken set-up costs no model call."""
    ctx.agents.require_tools()
    preview = await judge(ctx, assignment.issue, assignment.said) if judge else None
    await ctx.progress(f"Setting the {'sandbox' if sandboxed else 'workspace'} up, and running the base")
    async with ctx.workspaces.workspace(
        ctx.config.verify, assignment.start, assignment.fork, sandboxed=sandboxed
    ) as workspace:
        begun = Work(exit="steps", edits=await carried_over(ctx, assignment))
        ground = await survey(ctx.step, workspace, begun.edits, room(ctx, DIFF_TOKENS))
        guides = Guides(workspace, ctx.step, room(ctx, GUIDE_TOKENS))
        task, images, notes = await briefing(ctx, assignment, await guides.of_root(), ground, guides)
        await ctx.step(ctx.check_cancelled)  # waiting for a runner and setting up can take minutes

        await ctx.progress("Reading the task and the code")
        is_revision = assignment.pull is not None
        harness = Harness(
            workspace, ctx.config, inspect, is_revision, ground.baseline, ground.style, has_reviewer=judge is not None
        )
        examiner = Examiner(ctx, harness, preview) if preview else None
        work = await CodingAgent(ctx, harness, begun, examiner=examiner, guides=guides).run(task, images)
    return work.but(warnings=(*work.warnings, *ground.notes, *notes, *guides.notes))
