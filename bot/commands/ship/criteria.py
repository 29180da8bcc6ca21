"""Has the check's judge and reviewer go over the work before it is proposed, and says what goes back to the agent."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bot.agents.code_tools import CodeTools, Origin
from bot.agents.previews import Candidate, Objections, Preview
from bot.command import Context
from bot.commands.ship.harness import AttemptVerdict, Harness
from bot.domain import Edit
from bot.services.git.reader import GitReader

Judge = Callable[[Context, int | None, str], Awaitable[Preview]]
"""A function that returns the check's preview for work on an issue or, where there is none, on a task's text."""


@dataclass
class Examiner:
    """The check's preview over the attempts of one run."""

    ctx: Context
    harness: Harness
    preview: Preview
    _known: dict[tuple[Edit, ...], Objections] = field(default_factory=dict)
    _raised_doubts: bool = False

    async def examine(self, edits: tuple[Edit, ...], verdict: AttemptVerdict, *, is_last: bool) -> AttemptVerdict:
        """Return the verdict on work that has passed the harness, with what the check would add to it.

        The same work is judged once, so that handing it in again cannot fish for a better answer. Doubts go back
        once, unless this `is_last` turn of the agent's. After that they are warnings.
        """
        found = self._known.get(edits) or await self.preview(await self._candidate(edits, verdict))
        if found.is_whole:
            self._known[edits] = found
        faults, warnings = found.faults, (*verdict.warnings, *found.warnings)
        if found.doubts and not (self._raised_doubts or is_last):
            self._raised_doubts = True
            return verdict.but(faults=faults, doubts=found.doubts, warnings=tuple(dict.fromkeys(warnings)))
        return verdict.but(faults=faults, warnings=tuple(dict.fromkeys([*found.doubts, *warnings])))

    async def _candidate(self, edits: tuple[Edit, ...], verdict: AttemptVerdict) -> Candidate:
        """Return the work as the judge reads it. This is no step: it follows from the edits, and can be read again."""
        workspace, verify = self.harness.workspace, self.ctx.config.verify
        changes = await workspace.changes(edits)
        reader, tree = workspace.scratch.reader, await workspace.scratch.tree(workspace.start, edits)

        async def draft() -> tuple[GitReader, str]:
            return reader, tree

        return Candidate(
            changes,
            reader,
            workspace.fork,
            tree,
            CodeTools(origin_of(self.ctx), workspace.start, draft=draft),
            verdict.proof,
            {**verify.checks, **self.harness.style},
            verdict.reviewable,
            await workspace.changes(()) if self.harness.is_revision else None,
        )


def origin_of(ctx: Context) -> Origin:
    """Return where the history before the work is read from: GitHub or, for a local task, the checkout."""
    return ctx.repo or ctx.checkout or ctx.github
