"""`/debate`: three agents argue a question, and code keeps the score."""

from pydantic import Field

from bot.command import Command, Context, Result
from bot.domain import Access, Value


class Arguments(Value):
    question: str = Field(
        default="", max_length=65_536, description="What to decide. Leave it out to debate the issue's title and body."
    )


async def run(ctx: Context, arguments: Arguments) -> Result:
    from bot.commands.debate.workflow import debate  # only when it runs, which keeps `--help` quick

    return await debate(ctx, arguments.question.strip())


DEBATE = Command(
    name="debate",
    summary="Have three agents argue a trade-off, and get a recommendation with its known costs.",
    examples=("/debate Should the job queue live in PostgreSQL or in Redis?", "/debate"),
    arguments=Arguments,
    permission=Access.WRITE,
    run=run,
)
