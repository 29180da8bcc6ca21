"""The definition of done: a check on every pull request, and `wardmote done`. What was not verified never passes."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from bot.command import Command, Context, Invocation, Result, Trigger
from bot.domain import HITL, Access, PullEvent, Value
from bot.errors import WardmoteError
from bot.text import criteria
from bot.text.arguments import Only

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
