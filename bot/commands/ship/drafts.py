"""Work that is in a commit but not on its branch, as edits."""

from bot.command import Context
from bot.commands.ship.records import Assignment
from bot.domain import Edit
from bot.services.durable.steps import step_named
from bot.services.workspaces.scratch import MAX_PATCH_BYTES


async def carried_over(ctx: Context, assignment: Assignment) -> tuple[Edit, ...]:
    """Return the edits that the agent begins with, which are those of the assignment's draft."""
    return await edits_between(ctx, assignment.start, assignment.draft) if assignment.draft else ()


async def edits_between(ctx: Context, start: str, commit: str) -> tuple[Edit, ...]:
    """Return the edits that make one commit's files of another's."""

    @step_named("edits_between")
    async def read(start: str, commit: str) -> tuple[Edit, ...]:
        reader = ctx.github.reader
        before, after = await reader.files(start), await reader.files(commit)
        written = {path: entry for path, entry in after.items() if before.get(path) != entry}
        blobs = await reader.blobs([entry.id for entry in written.values()], MAX_PATCH_BYTES, commit)
        return (
            *(Edit.of(path, blobs[entry.id], entry.mode) for path, entry in written.items()),
            *(Edit.of(path, None) for path in before if path not in after),
        )

    return await ctx.step(read, start, commit)
