"""`/decide`: the thread's debate becomes a numbered decision record, in a pull request."""

from pydantic import Field

from bot.command import Command, Context, Result
from bot.domain import Access, Value


class Arguments(Value):
    """What can be typed after `/decide`."""

    note: str = Field(
        default="", max_length=10_000, description="What the team adds, or decided instead. It is quoted in the record."
    )


async def run(ctx: Context, arguments: Arguments) -> Result:
    from bot.commands.decide.workflow import decide  # only when it runs, which keeps `--help` quick

    return await decide(ctx, arguments.note.strip())


DECIDE = Command(
    name="decide",
    summary="Record this thread's debate as a decision, in a pull request.",
    examples=("/decide", "/decide We will look at this again after the launch"),
    arguments=Arguments,
    permission=Access.WRITE,
    run=run,
)
