"""What the agent's tools really do. Each method is a step, and takes the work so far, so a resumed run has it too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from bot.analysis import proof
from bot.analysis.baseline import Baseline
from bot.analysis.proof import Proof
from bot.commands.ship import Inspect, editor, rules, style
from bot.config import Config
from bot.domain import Edit, Inspection, ShellRun, Value, logs
from bot.errors import TooLarge
from bot.services.durable.steps import step_named
from bot.services.git import lfs
from bot.services.processes.changes import apply_rules
from bot.services.workspaces import files, proving
from bot.services.workspaces.workspace import Workspace
from bot.text.secrets import redact
from bot.text.templates import prompt

_RED_CHARACTERS = 4_000


class Acted(Value):
    """The outcome of a shell command or an edit: the text for the agent, and the work so far."""

    text: str
    edits: tuple[Edit, ...] | None = None
    """All the edits so far, or None if they stay as they were."""


class RedRun(Value):
    """The outcome of running the new tests on the old code: whether one failed, and the text for the agent."""

    is_seen: bool
    text: str


class Styled(Value):
    """The outcome of the formatter and the linter: the work as they leave it, and their failed runs by name."""

    edits: tuple[Edit, ...] | None = None
    """All the edits so far, or None if they stay as they were."""
    rewritten: tuple[str, ...] = ()
    failed: dict[str, ShellRun] = Field(default_factory=dict)


class AttemptVerdict(Value):
    """The verdict on work that the agent has handed in. It is done if there are no faults."""

    faults: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    proof: Proof | None = None
    reviewable: tuple[str, ...] = ()
    """The changes to the tests that are faults unless the reviewer accounts for them."""
    doubts: tuple[str, ...] = ()
    """What the agent is asked to look at again, which does not fail the attempt."""


@dataclass(frozen=True)
class Harness:
    """The implementation of the agent's tools, in one workspace."""

    workspace: Workspace
    config: Config
    inspect: Inspect
    is_revision: bool
    baseline: Baseline | None = None
    style: Mapping[str, str] = field(default_factory=dict)
    """The format and lint commands that pass on the base, by name."""
    has_reviewer: bool = False
    """Whether the check's preview follows `verify`, and so has the last word on changes to the tests."""

    @step_named("bash")
    async def bash(self, command: str, edits: tuple[Edit, ...]) -> Acted:
        """Run a shell command on the work so far."""
        run = await (await self.workspace.drafting(edits)).run(command)
        return await self._acted(run.output + ("" if run.passed else f"\n[It failed{run.why}.]"), edits)

    @step_named("edit")
    async def edit(self, asked: editor.Editing, edits: tuple[Edit, ...]) -> Acted:
        """Run an editor command on the work so far."""
        return await self._acted(editor.edit(await self.workspace.drafting(edits), asked), edits)

    @step_named("red")
    async def red(self, edits: tuple[Edit, ...]) -> RedRun:
        """Run the new tests on the old code, and report whether one fails."""
        inspection = await self._inspected(edits)
        if not inspection.has_tests:
            return RedRun(is_seen=False, text="No test was added or changed.")
        suite = await proving.red(self.workspace, edits, inspection, baseline=self.baseline)
        kind = proof.red_kind(inspection.new_tests, suite)
        said = prompt(__package__, "red", kind=kind, suite=suite, output=logs.tail(suite.run.output, _RED_CHARACTERS))
        return RedRun(is_seen=bool(kind), text=redact(said))

    @step_named("restyle")
    async def restyle(self, edits: tuple[Edit, ...]) -> Styled:
        """Run the formatter and the linter, and keep what they make of the agent's files, in its own sandbox too."""
        touched = {edit.path for edit in edits}
        if not self.is_revision:  # the branch then holds only what an agent wrote
            touched |= {edit.path for edit in await self.workspace.undoing(edits)}
        rewritten, failed = await style.apply(self.workspace, self.style, edits, sorted(touched))
        if not rewritten:
            return Styled(failed=failed)
        files.apply((await self.workspace.drafting(edits)).repo, rewritten)
        acted = await self._acted("", edits)
        return Styled(edits=acted.edits, rewritten=tuple(edit.path for edit in rewritten), failed=failed)

    @step_named("verify")
    async def verify(self, edits: tuple[Edit, ...], saw_red: bool) -> AttemptVerdict:
        """Check handed-in work against the done rules, then run its red-green proof."""
        inspection = await self._inspected(edits)
        if not edits and (self.is_revision or self.workspace.start == self.workspace.fork):
            return AttemptVerdict(faults=("Nothing was changed.",))
        if raw := await self.workspace.raw_lfs_paths(edits):
            return AttemptVerdict(faults=(f"{lfs.refusal(raw)} Undo that, or call `ask`.",))
        tolerated = (await self._inspected(())).faults if self.is_revision else ()
        reviewable = tuple(fault for fault in inspection.reviewable if self.has_reviewer and fault not in tolerated)
        if faults := rules.faults(edits, inspection, (*tolerated, *reviewable)):
            return AttemptVerdict(faults=tuple(faults))
        may_mend_a_test = bool(self.baseline and self.baseline.failing) and not inspection.has_tests
        if inspection.needs_red and not (saw_red or self.is_revision or may_mend_a_test):
            return AttemptVerdict(faults=("Logic changed, and no test was seen to fail first. Call `red`.",))
        levels = self.config.done.rules
        as_the_check = self.has_reviewer and "off" not in (levels.proof, levels.weakening)
        found = await proving.prove(
            self.workspace, edits, inspection, with_base_tests=as_the_check, baseline=self.baseline
        )
        warnings = [*(() if self.has_reviewer else inspection.warnings), *found.warnings]
        if self.is_revision and not found.faults and not await self._is_proved_alone(edits):
            warnings.append("This revision changes logic, and no test fails without it. The proof is of the whole.")
        return AttemptVerdict(faults=found.faults, warnings=tuple(warnings), proof=found, reviewable=reviewable)

    async def _is_proved_alone(self, edits: tuple[Edit, ...]) -> bool:
        """Return whether this revision by itself changes no logic, or has a test that fails without it.

        Failing this is only a warning, as a reviewer often asks for a change that must keep the behaviour.
        """
        start = self.workspace.start
        own = await apply_rules(self.inspect, await self.workspace.changes(edits, start), self.config.done)
        if not (own.needs_red and own.has_tests):
            return not own.needs_red
        suite = await proving.red(self.workspace, edits, own, start, baseline=self.baseline)
        return bool(proof.red_kind(own.new_tests, suite))

    async def _acted(self, text: str, before: tuple[Edit, ...]) -> Acted:
        try:
            after = await self.workspace.drafted()
        except TooLarge as error:
            return Acted(text=f"{redact(text)}\n[{error} Until you remove some, none of your later work counts.]")
        return Acted(text=redact(text), edits=None if after == before else after)

    async def _inspected(self, edits: Sequence[Edit]) -> Inspection:
        return await apply_rules(self.inspect, await self.workspace.changes(edits), self.config.done)
