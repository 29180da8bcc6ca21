"""Puts a commit on its branch or, failing that, in the next best place."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bot.command import Context
from bot.commands.ship.records import Assignment
from bot.errors import PushRefused, WorkflowsDiffer
from bot.proposing import NewCommit, push


@dataclass(frozen=True)
class Placement:
    """Where some work has ended up."""

    branch: str | None
    """The branch that has it: its own, a spare one, or None if GitHub would take neither."""
    draft: str | None = None
    """The commit that has it, if its own branch does not."""
    refusal: str = ""
    """Why GitHub refused a push, if it did."""
    is_rebased: bool = False
    """Whether it was put on the base's newest commit, and not on the one that it was made on."""


async def place(ctx: Context, assignment: Assignment, commit: NewCommit, *, is_withheld: bool) -> Placement:
    """Push the commit to its own branch, unless it `is_withheld` from that, or else to a spare one, or to none."""
    if not commit.edits:
        return Placement(commit.branch)
    refusal = ""
    try:
        if not is_withheld and (placed := await _on_own_branch(ctx, assignment, commit)):
            return placed
    except PushRefused as error:
        refusal = str(error)
    spare = replace(commit, branch=f"{commit.branch}-aside-{ctx.invocation.run_id}")
    try:
        await push(ctx, spare)
        return Placement(spare.branch, await ctx.step(ctx.github.proposals.tip, spare.branch), refusal)
    except PushRefused as error:
        refusal = refusal or str(error)
    draft = None
    with suppress(PushRefused):
        draft = await ctx.step(ctx.github.proposals.draft, commit.start, commit.edits, commit.message)
    return Placement(None, draft, refusal)


async def _on_own_branch(ctx: Context, assignment: Assignment, commit: NewCommit) -> Placement | None:
    """Push the commit, and return None if someone has moved its branch on.

    If a workflow has changed on the base, a new branch starts from there, as long as the work's own files have not.
    """
    try:
        return Placement(commit.branch) if await push(ctx, commit) else None
    except WorkflowsDiffer:
        newest = await ctx.step(ctx.github.proposals.tip, assignment.base)
        if assignment.start != assignment.fork or not newest or not await _applies_to(ctx, commit, newest):
            raise
    return Placement(commit.branch, is_rebased=True) if await push(ctx, replace(commit, start=newest)) else None


async def _applies_to(ctx: Context, commit: NewCommit, other: str) -> bool:
    """Return whether the files that a commit changes are the same in another commit as in its parent."""
    paths = [edit.path for edit in commit.edits]
    # These are no steps, as what a commit holds never changes.
    return await ctx.github.reader.files(commit.start, paths) == await ctx.github.reader.files(other, paths)
