"""Runs `verify.format` and `verify.lint`. Of what they rewrite, only the files that the agent touched are kept."""

import stat
from collections.abc import Collection, Mapping, Sequence

from bot.config import Verify
from bot.domain import Edit, ShellRun
from bot.services.sandbox import Sandbox
from bot.services.workspaces import files
from bot.services.workspaces.scratch import MAX_PATCH_BYTES
from bot.services.workspaces.workspace import Workspace


def commands(verify: Verify) -> dict[str, str]:
    """Return the format and lint commands that are set, by name, in the order in which they run."""
    return {name: command for name, command in (("format", verify.format), ("lint", verify.lint)) if command}


async def failing_on_base(workspace: Workspace) -> dict[str, ShellRun]:
    """Return the runs of those commands that fail before any change, by name."""
    if not (wanted := commands(workspace.verify)):
        return {}
    async with workspace.trial(await workspace.undoing(())) as sandbox:
        return await _failing(sandbox, wanted)


async def apply(
    workspace: Workspace, wanted: Mapping[str, str], edits: Sequence[Edit], touched: Collection[str]
) -> tuple[list[Edit], dict[str, ShellRun]]:
    """Run the commands on a clean copy of the work. Return what they made of `touched` files, and the failed runs."""
    async with workspace.trial(edits) as sandbox:
        before = _plain_files(sandbox, touched)
        failed = await _failing(sandbox, wanted)
        return [edit for edit in _plain_files(sandbox, touched) if edit not in before], failed


async def _failing(sandbox: Sandbox, wanted: Mapping[str, str]) -> dict[str, ShellRun]:
    """Return the runs that fail twice. Some tools, such as pre-commit, fail once to say that they fixed something."""
    failed = {}
    for name, command in wanted.items():
        run = await sandbox.run(command)
        if not (run.passed or run.ended_by):
            run = await sandbox.run(command)
        if not run.passed:
            failed[name] = run
    return failed


def _plain_files(sandbox: Sandbox, paths: Collection[str]) -> list[Edit]:
    """Return an edit that writes each of these files as it is now, unless it is missing or behind a link."""
    root, found = sandbox.repo.resolve(), []
    for path in paths:
        if files.within(root, path) == root / path and (data := files.read(root, path, MAX_PATCH_BYTES)) is not None:
            is_executable = (root / path).stat().st_mode & stat.S_IXUSR
            found.append(Edit.of(path, data, "100755" if is_executable else "100644"))
    return found
