"""`/decide` on a slice: the answer is recorded in its issue, and the criteria that follow are offered."""

from typing import TYPE_CHECKING

from bot.command import Context

if TYPE_CHECKING:
    from bot.commands.split_prd.deciding.workflow import SliceToDecide


async def find_slice(ctx: Context) -> "SliceToDecide | None":
    """Return the slice on which a command was typed, or None if that issue is none."""
    from bot.commands.split_prd.deciding.workflow import find  # only when it runs, which keeps `--help` quick

    return await find(ctx)
