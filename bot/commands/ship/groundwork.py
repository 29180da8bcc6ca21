"""What is found out before any model is paid: how the base stands, and what the branch holds so far."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.analysis import diffs
from bot.analysis.baseline import Baseline
from bot.commands.ship import style
from bot.domain import Change, Edit, Value
from bot.errors import SettingsError
from bot.services.durable.steps import Steps, step_named
from bot.services.workspaces import proving
from bot.services.workspaces.workspace import Workspace
from bot.text.fitting import shared_out
from bot.text.secrets import holds_secrets, redact, redact_lines

DIFF_TOKENS = 16_000
"""The room for the diff so far, in a large context."""

_MOST_FILES = 200


class DiffSoFar(Value):
    """What the branch changes before the agent starts, as far as there is room for it."""

    paths: tuple[str, ...] = ()
    text: str = ""
    is_cut: bool = False


@dataclass(frozen=True)
class Groundwork:
    """The facts that the agent starts from."""

    baseline: Baseline = field(default_factory=Baseline)
    lacks: Sequence[str] = ()
    """A sentence for each thing that the workspace lacks, such as a submodule that could not be fetched."""
    diff: DiffSoFar = field(default_factory=DiffSoFar)
    style: dict[str, str] = field(default_factory=dict)
    """The format and lint commands that pass on the base, by name."""
    failing_style: dict[str, str] = field(default_factory=dict)
    """Those that fail there, and so are not run."""

    @property
    def notes(self) -> list[str]:
        """What the reply must say of this."""
        notes = list(self.lacks)
        notes += [f"`verify.{name}` already fails on the base, so it was not run." for name in self.failing_style]
        if self.diff.is_cut:
            notes.append("The agent's briefing had room for only part of the diff so far.")
        return notes


async def survey(step: Steps, workspace: Workspace, edits: tuple[Edit, ...], diff_tokens: int) -> Groundwork:
    """Set the workspace up, run the base, and read the work so far, which `edits` are the uncommitted part of.

    Raise SettingsError, with the cause and the key to change, if nothing could be proved in this set-up.
    """

    @step_named("base")
    async def run_base() -> tuple[Baseline, list[str]]:
        return await proving.base(workspace, with_style=False), workspace.notes

    @step_named("base_style")
    async def failing_on_base() -> list[str]:
        return list(await style.failing_on_base(workspace))

    @step_named("diff_so_far")
    async def diff_so_far(edits: tuple[Edit, ...], characters: int) -> DiffSoFar:
        return await asyncio.to_thread(_shown, await workspace.changes(edits), characters)

    baseline, lacks = await step(run_base)
    if baseline.broken:
        raise SettingsError("\n\n".join([baseline.broken, *lacks]))
    commands = style.commands(workspace.verify)
    failing = await step(failing_on_base) if commands else []
    has_work = bool(edits) or workspace.start != workspace.fork
    return Groundwork(
        baseline,
        lacks,
        diff=await step(diff_so_far, edits, 3 * diff_tokens) if has_work else DiffSoFar(),
        style={name: command for name, command in commands.items() if name not in failing},
        failing_style={name: commands[name] for name in failing},
    )


def _shown(changes: Sequence[Change], characters: int) -> DiffSoFar:
    """Return the diff in about this many characters. The longest files are cut, so that each is at least named."""
    wholes = {change.path: _lines(change) for change in changes[:_MOST_FILES]}
    kept = dict(zip(wholes, shared_out(list(wholes.values()), characters), strict=True))
    parts = []
    for change in changes[:_MOST_FILES]:
        rest = "\n[The rest of this file's diff is left out.]" if kept[change.path] != wholes[change.path] else ""
        parts.append(f"=== {change.path}{_fate(change)}\n{kept[change.path]}".rstrip() + rest)
    if more := len(changes[_MOST_FILES:]):
        parts.append(f"[{more:,} more files are left out.]")
    paths = tuple(change.path for change in changes)
    return DiffSoFar(paths=paths, text=redact("\n".join(parts)), is_cut=bool(more) or kept != wholes)


def _fate(change: Change) -> str:
    if change.unread:
        return f" ({change.unread})"
    if change.old_path != change.path:
        return f" (was {change.old_path})"
    if change.before is None:
        return " (new)"
    return " (deleted)" if change.after is None else ""


def _lines(change: Change) -> str:
    if holds_secrets(change.path) or holds_secrets(change.old_path):
        return "[Not shown, as it is named like a file of secrets.]"
    if change.unread or change.after is None:
        return ""
    before, after = (text and redact_lines(text) for text in (change.before, change.after))
    return diffs.with_line_numbers(change.but(before=before, after=after))
