"""The definition of done: a check on every pull request, and `wardmote done`. What was not verified never passes."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, Json

from bot.command import Command, Context, Invocation, Result, Trigger
from bot.domain import HITL, Access, Change, Inspection, JobEvent, PullEvent, Sha, Value
from bot.errors import WardmoteError
from bot.text import criteria
from bot.text.arguments import Only

if TYPE_CHECKING:
    from bot.config import Done

SETTLE_SECONDS = 2
"""A push brings several events. Those that arrive within this time share one evaluation."""


class Arguments(Value):
    what: Annotated[str, Only("comment")] = Field(
        default="", description="Nothing, to evaluate again; `sign-off`; or `waive ID REASON`."
    )
    base: Annotated[str, Only("terminal")] = Field(
        default="", description="The branch that this work will be merged into. Required."
    )
    issue: Annotated[str | None, Only("terminal")] = Field(
        default=None, description="The issue that it closes: a Markdown file, or a number."
    )
    no_model: Annotated[bool, Only("terminal")] = Field(default=False, description="Leave the criteria unjudged.")
    no_run: Annotated[bool, Only("terminal")] = Field(default=False, description="Do not run typecheck and tests.")
    prove: Annotated[bool, Only("terminal")] = Field(
        default=False, description="In a sandbox, see the new tests fail without the change and pass with it."
    )
    no_sandbox: Annotated[bool, Only("terminal")] = Field(default=False, description="With --prove, run them as you.")


class Occasion(Value):
    """Why a pull request is evaluated. The run believes none of it, beyond where to look."""

    commit: str | None = None
    """The head that the event named, or a merge queue's commit."""
    is_queued: bool = False
    only_ci: bool = False
    """Nothing but CI can have changed."""
    anew: bool = False
    """The re-run button was pressed, which must be answered with a new check run."""
    asked: bool = False
    """By someone with write access."""
    tries: int = 0
    proof_ended: str = ""
    """The id of a job whose proof is in, or never will be."""


class ProofOrder(Value):
    head: Sha
    fork: Sha


class Given(Value):
    order: Json[ProofOrder]


# Each workflow is imported only when it runs, which keeps `--help` quick.
async def run(ctx: Context, arguments: Arguments) -> Result:
    if ctx.checkout is None:
        from bot.commands.done.requests import answer

        return await answer(ctx, arguments.what)
    from bot.commands.done.workflow import done

    return await done(ctx, arguments)


async def run_check(ctx: Context, occasion: Occasion) -> Result:
    from bot.commands.done.check import check

    return await check(ctx, occasion)


async def run_proof(ctx: Context, given: Given) -> Result:
    from bot.commands.done.proving import work

    return await work(ctx, given.order)


def inspect(changes: Sequence[Change], config: "Done") -> Inspection:
    """For the registry to hand to `/ship`, which may not import this command."""
    from bot.commands.done.rules import inspection
    from bot.commands.done.snapshot import File

    return inspection.inspect([File(change) for change in changes], config)


async def withdraw_check(ctx: Context, error: WardmoteError) -> tuple[Invocation, ...]:
    from bot.commands.done.check import withdraw

    return await withdraw(ctx, Occasion.model_validate(ctx.invocation.arguments), error)


async def find_pulls(ctx: Context, occasion: Occasion) -> Result:
    if ctx.invocation.issue:
        numbers = await ctx.step(ctx.github.history.open_pulls_about, ctx.invocation.issue)
    else:
        numbers = await ctx.step(ctx.github.pulls.open_at, occasion.commit or "")
    follow_ups = tuple(ctx.invocation.then(CHECK_PULL.name, number, occasion) for number in numbers)
    return Result("", {"pulls": numbers}, follow_ups=follow_ups)


def _occasion(event: PullEvent) -> dict[str, object]:
    occasion = Occasion(
        commit=event.commit, is_queued=event.is_queued, only_ci=event.kind == "ci", anew=event.kind == "again"
    )
    return occasion.model_dump(exclude_defaults=True)


def on_pull(event: PullEvent, cause: str) -> Iterator[Trigger]:
    # Editing or deleting a comment can void the waiver or the sign-off in it.
    if event.kind != "comment" or any("/done" in text.lower() for text in event.texts):
        yield from (Trigger(cause, number, None, _occasion(event), SETTLE_SECONDS) for number in event.pulls)


def on_commit_or_issue(event: PullEvent, cause: str) -> Iterator[Trigger]:
    matters = any(map(criteria.may_hold, event.texts)) if event.kind == "comment" else event.label in (None, HITL)
    if matters and not event.pulls:
        yield Trigger(cause, event.issue, None, _occasion(event), SETTLE_SECONDS)


def on_proof_ordered(event: JobEvent) -> Trigger | None:
    is_ours = event.kind == "prove" and event.order is not None
    return Trigger(event.cause, event.issue, None, {"order": event.order}) if is_ours else None


def on_proof_ended(event: JobEvent) -> Trigger | None:
    """The App hears that the run has ended. In Actions, its last job tells the check."""
    return Trigger(event.cause, event.issue, None, {"proof_ended": event.order_id}) if event.kind == "prove" else None


DONE = Command(
    name="done",
    summary="Check a pull request, or this branch, against the definition of done.",
    examples=("/done", "/done sign-off", "/done waive C2 It moved to the next slice"),
    arguments=Arguments,
    permission=Access.WRITE,
    run=run,
    lane="checks",
    json_is_result=True,
)

CHECK_PULL = Command(
    name="check-pull",
    summary="Evaluate a pull request, and post its check.",
    examples=(),
    arguments=Occasion,
    permission=Access.WRITE,
    run=run_check,
    lane="checks",
    offered_in=(),
    on_pull=on_pull,
    on_job=on_proof_ended,
    quiet=True,
    on_failure=withdraw_check,
)

FIND_PULLS = Command(
    name="find-pulls",
    summary="Have the pull requests of a commit or an issue evaluated.",
    examples=(),
    arguments=Occasion,
    permission=Access.WRITE,
    run=find_pulls,
    lane="checks",
    reads_config=False,
    offered_in=(),
    on_pull=on_commit_or_issue,
    quiet=True,
)

PROVE = Command(
    name="prove",
    summary="In a job without secrets, run a pull request's tests without its change and with it.",
    examples=(),
    arguments=Given,
    permission=Access.WRITE,
    run=run_proof,
    lane="work",
    offered_in=(),
    on_job=on_proof_ordered,
    quiet=True,
)
