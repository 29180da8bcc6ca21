"""The red-green proof of a pull request: run here, or handed to the repository's own runners and read back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from bot.analysis.proof import Proof
from bot.command import Context, Result
from bot.commands.done import ProofOrder, inspect
from bot.commands.done.posting import CheckPoster
from bot.commands.done.snapshot import AWAITED, Gap, Proving
from bot.config import Config
from bot.domain import Edit
from bot.errors import SettingsError, WardmoteError
from bot.follow_ups import CheckPull
from bot.services.durable.steps import step_named
from bot.services.github.jobs import Order
from bot.services.processes.changes import apply_rules
from bot.services.workspaces import proving
from bot.services.workspaces.workspace import Workspace
from bot.text.markers import digest, pack, unpack


@dataclass(frozen=True)
class Prover:
    """A runner of the red-green proof in one workspace."""

    workspace: Workspace
    config: Config

    @step_named("prove")
    async def prove(self, edits: Sequence[Edit] = ()) -> Proof:
        """Run the tests without the change and with it. `edits` are applied on top of the workspace's commit."""
        if not self.config.verify.test:
            raise SettingsError("There is no test command. Set `verify.test` in `.github/wardmote.yml`.")
        inspection = await apply_rules(inspect, await self.workspace.changes(edits), self.config.done)
        return await proving.prove(
            self.workspace, edits, inspection, with_base_tests=self.config.done.rules.weakening != "off"
        )


async def work(ctx: Context, order: ProofOrder) -> Result:
    """Run the proof that a job was ordered to run, and return it as the job's result."""
    proof = await _here(ctx, order)
    return Result(proof.markdown, proof.model_dump(mode="json"))


async def _here(ctx: Context, order: ProofOrder) -> Proof:
    # A fork's commits are in the repository only under its pull request.
    ref = f"refs/pull/{ctx.invocation.issue}/head"
    async with ctx.workspaces.workspace(ctx.config.verify, order.head, order.fork, ref=ref) as workspace:
        return await ctx.step(Prover(workspace, ctx.config).prove)


async def of_pull(ctx: Context, occasion: CheckPull, post: CheckPoster, fork: str) -> Proving:
    """Return the proof of a pull request, `AWAITED` until a job reports it, or a gap if it could not be run.

    The proof runs once for each commit. `/done` tries again where no proof came of it.
    """
    order, state = ProofOrder(head=post.head, fork=fork), post.state
    key = digest(post.head, fork, ctx.config.verify.model_dump())
    if state.proved == key and (known := unpack(Proof, state.proof)):
        return known
    try:
        # The operator's machine runs no stranger's code, as setting up has the network.
        if ctx.is_app and ctx.workspaces.runs_here and not post.pull.is_fork:
            await post.announce("Running the tests")
            started = time.monotonic()
            try:
                proof: Proving = await _here(ctx, order)
            finally:
                ctx.agents.budget.stop_clock(time.monotonic() - started)  # or slow tests would leave the judge no time
        else:
            proof = await _from_a_job(ctx, occasion, post, order, key)
    except WardmoteError as error:
        return Gap(message=f"Red-green could not be proved. {error}", covers=digest("proof", key))
    if isinstance(proof, Proof):
        post.state = post.state.but(proved=key, proof=pack(proof))
    return proof


async def _from_a_job(ctx: Context, occasion: CheckPull, post: CheckPoster, given: ProofOrder, key: str) -> Proving:
    jobs, branch = ctx.github.jobs, (await ctx.step(ctx.github.info)).branch
    is_asked = occasion.asked or occasion.anew

    def order(id_: str) -> Order:
        return Order(kind="prove", issue=post.pull.number, id=id_, since=post.pull.created_at)

    id_ = post.state.ordered if post.state.ordered.startswith(key) else key
    job = await ctx.step(jobs.find, order(id_), branch)
    report = await ctx.step(jobs.report, job) if job else None
    if report and report.result is not None:
        try:
            return Proof.model_validate(report.result)
        except ValidationError:
            report = report.but(error="Its report is damaged.")
    if job and (report or job.is_over or occasion.proof_ended == id_):
        if not is_asked:
            raise WardmoteError(f"{report.error if report else 'It left no report.'} See [the job]({job.url}).")
        id_, job = key + ctx.invocation.run_id, None
    if job is None and (is_asked or post.state.ordered != id_):
        await ctx.step(jobs.start, order(id_), branch, given.model_dump_json())
    post.state = post.state.but(ordered=id_)
    return AWAITED
