"""The `hitl` label that `/ship` puts on an issue when it stops, and takes off again when the work is done."""

import asyncio
from typing import NamedTuple

from bot.command import Context
from bot.commands.ship.attempts import last_attempt
from bot.domain import AFK, HITL


class OwnLabel(NamedTuple):
    """What Wardmote has done to an issue's labels, and has yet to undo."""

    by: str = ""
    """The login under which it put `hitl` on. It is empty if the issue has no such label of Wardmote's."""
    took_afk: bool = False


async def own(ctx: Context, number: int) -> OwnLabel:
    """Return the `hitl` label that an earlier run put on, unless someone has since taken it off or put it on anew."""
    attempt = await last_attempt(ctx)
    if attempt is None or not attempt.marker.labelled_by or HITL not in await _labels(ctx, number):
        return OwnLabel()
    event = await ctx.step(ctx.github.issues.last_labelling, number, HITL)
    if event and (event.by != attempt.marker.labelled_by or event.at > attempt.reply.updated_at):
        return OwnLabel()
    return OwnLabel(attempt.marker.labelled_by, attempt.marker.took_afk)


async def put_on(ctx: Context, number: int) -> OwnLabel:
    """Label the issue `hitl` in place of `afk`. If it has that label already, leave it as it is."""
    labels = await _labels(ctx, number)
    if HITL in labels:
        return OwnLabel()
    await ctx.step(ctx.github.issues.add_label, number, HITL)
    if AFK in labels:
        await ctx.step(ctx.github.issues.remove_label, number, AFK)
    return OwnLabel(await ctx.step(ctx.github.login), took_afk=AFK in labels)


async def take_off(ctx: Context, number: int, label: OwnLabel) -> None:
    """Undo `put_on`. Do this before the pull request is opened, or its check would ask for an approval."""
    await ctx.step(ctx.github.issues.remove_label, number, HITL)
    if label.took_afk:
        await ctx.step(ctx.github.issues.add_label, number, AFK)
    await asyncio.sleep(1)  # the check compares the two times, which GitHub gives in whole seconds


async def _labels(ctx: Context, number: int) -> tuple[str, ...]:
    issue = await ctx.step(ctx.github.issues.get, number)
    return issue.labels if issue else ()
