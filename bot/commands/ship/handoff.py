"""The App runs no code: it orders the work from the repository's own runners, and checks what comes back."""

from dataclasses import replace

from pydantic import ValidationError

from bot.analysis import diffs
from bot.command import Context, Result
from bot.commands.ship import Inspect, rules
from bot.commands.ship.building import build
from bot.commands.ship.criteria import Judge
from bot.commands.ship.delivery import deliver
from bot.commands.ship.records import Assignment, OrderMarker, Work
from bot.domain import Inspection
from bot.errors import SettingsError, UsageError, WardmoteError
from bot.services.durable.steps import step_named
from bot.services.github.jobs import Order
from bot.services.processes.changes import apply_rules
from bot.services.workspaces.scratch import MAX_FILES, MAX_PATCH_BYTES
from bot.text.markers import pack, unpack
from bot.text.templates import reply


def open_orders(ctx: Context) -> dict[str, tuple[Order, Assignment]]:
    """Return the thread's orders that have not been closed, each with its assignment, by id.

    Only the App gives orders, so none is believed from a workflow.
    """
    orders = {}
    for comment in ctx.thread.comments if ctx.thread else ():
        marker = OrderMarker.believed(comment, ctx.thread.bots - {"github-actions[bot]"}) if ctx.thread else None
        if marker and (assignment := unpack(Assignment, marker.assignment)):
            orders[marker.id] = (
                Order(kind="ship", issue=ctx.invocation.issue or 0, id=marker.id, since=marker.at),
                assignment,
            )
        elif marker:
            orders.pop(marker.id, None)
    return orders


async def order(ctx: Context, assignment: Assignment) -> Result:
    """Start a job on the repository's runners to build the assignment, unless one is already at work."""
    jobs, home = ctx.github.jobs, await ctx.step(ctx.github.info)
    for earlier, _ in list(open_orders(ctx).values())[-1:]:
        job = await ctx.step(jobs.find, earlier, home.branch)
        if job and not job.is_over:
            raise UsageError(f"[A job]({job.url}) is already working on this.")
    new = Order(kind="ship", issue=ctx.invocation.issue or 0, id=ctx.invocation.run_id, since=ctx.invocation.at)
    given = assignment.but(limits=await ctx.step(ctx.agents.budget.reserve_for_job, new.id))
    try:
        await ctx.step(jobs.start, new, home.branch, pack(given))
    except SettingsError:
        await ctx.step(ctx.agents.budget.settle_job, new.id, 0)
        raise
    marker = OrderMarker(id=new.id, at=new.since, assignment=pack(given))
    return Result(reply(__package__, "ordered", home=home.url), {"order": new.id}, marker=marker)


async def work(ctx: Context, packed: str, inspect: Inspect, judge: Judge | None = None) -> Result:
    """Build a packed assignment inside a job, and return the work as the job's result."""
    if (assignment := unpack(Assignment, packed)) is None:
        raise UsageError("This workflow is for Wardmote to start. Comment `/ship` on an issue.")
    ctx.agents.budget.lower(assignment.limits)
    made = await build(ctx, assignment, inspect, judge)
    return Result(reply(__package__, "summary", work=made), made.model_dump(mode="json"))


async def collect(ctx: Context, id_: str, inspect: Inspect) -> Result:
    """Read the report of an order's job, check its work again, and deliver it."""
    if (known := open_orders(ctx).get(id_)) is None:
        return Result("")
    given, assignment = known
    job = await ctx.step(ctx.github.jobs.find, given, (await ctx.step(ctx.github.info)).branch)
    if job is None:
        return Result("")
    report = await ctx.step(ctx.github.jobs.report, job)
    if report:
        ctx.agents.budget.book(report.spend)
        await ctx.step(ctx.agents.budget.settle_job, id_, report.spend.cost_usd)
    if report is None:
        raise WardmoteError(f"It left no report. See [the job]({job.url}).")
    if report.result is None:
        failure = SettingsError if report.status == "misconfigured" else WardmoteError
        raise failure(f"{report.error}\n\nSee [the job]({job.url}).")  # the error may end with a code block
    try:
        made = Work.model_validate(report.result)
        is_sized = len(made.edits) <= MAX_FILES and sum(len(edit.data or b"") for edit in made.edits) <= MAX_PATCH_BYTES
    except (ValidationError, ValueError):
        is_sized = False
    if not is_sized:
        raise WardmoteError(f"The patch of [the job]({job.url}) is damaged or too large, so nothing was pushed.")
    if made.exit == "done" and (faults := await _faults(ctx, assignment, made, inspect)):
        made = made.but(exit="attempts", failures=(*made.failures, tuple(faults)))
    return replace(await deliver(ctx, assignment, made), marker=OrderMarker(id=id_))


async def _faults(ctx: Context, assignment: Assignment, made: Work, inspect: Inspect) -> list[str]:
    """Return what the App finds wrong with work that a job calls done.

    The App takes the job's word for how the tests ran, as only the job ran them, and for nothing else.
    """

    @step_named("inspected")
    async def inspected(edited: bool) -> Inspection:
        reader, paths = ctx.github.reader, [edit.path for edit in made.edits]
        before = await reader.read_all(assignment.fork, paths)
        after = (
            {edit.path: edit.data for edit in made.edits} if edited else await reader.read_all(assignment.start, paths)
        )
        sides = ((path, before.get(path), after.get(path)) for path in paths)
        found = [diffs.changed(path, path, old, new) for path, old, new in sides if old != new]
        return await apply_rules(inspect, found, ctx.config.done)

    inspection = await ctx.step(inspected, True)
    tolerated = (await ctx.step(inspected, False)).faults if assignment.pull else ()
    if made.is_reviewed:  # the pull request's check reviews them again
        tolerated += inspection.reviewable
    proof = made.proof
    is_green = proof is not None and not proof.faults and proof.green is not None and proof.green.passed
    is_proved = is_green and (not inspection.needs_red or bool(proof and proof.red_kind))
    faults = rules.faults(made.edits, inspection, tolerated)
    if not is_proved:
        faults.append("The job's report holds no proof.")
    return faults
