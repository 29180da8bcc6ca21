"""`wardmote done`: holds a branch to the definition of done. What could not be verified never passes."""

from typing import Annotated

from pydantic import Field

from bot.command import Command, Context, Result
from bot.domain import Access, Value
from bot.text.arguments import Only


class Arguments(Value):
    base: Annotated[str, Only("terminal")] = Field(description="The branch that this work will be merged into.")
    issue: Annotated[str | None, Only("terminal")] = Field(
        default=None, description="The issue that it closes: a Markdown file, or a number."
    )
    no_model: Annotated[bool, Only("terminal")] = Field(default=False, description="Leave the criteria unjudged.")
    no_run: Annotated[bool, Only("terminal")] = Field(default=False, description="Do not run typecheck and tests.")


async def run(ctx: Context, arguments: Arguments) -> Result:
    from bot.commands.done.workflow import done  # only when it runs, which keeps `--help` quick

    return await done(ctx, arguments)


DONE = Command(
    name="done",
    summary="Check this branch against the definition of done.",
    examples=("wardmote done --base main --issue 12",),
    arguments=Arguments,
    permission=Access.WRITE,
    run=run,
    offered_in=("terminal",),
    json_is_result=True,
)
