"""Runs a change's tests on the base's code and on its own."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from bot.analysis import base_tests, junit, proof
from bot.analysis.proof import AlteredTest, Proof, Suite
from bot.config import Verify
from bot.domain import Edit, Inspection
from bot.services.sandbox import Sandbox
from bot.services.workspaces import files
from bot.services.workspaces.workspace import Workspace

_REPORTS = ["junit*.xml", "*.junit.xml", "**/surefire-reports/*.xml", "**/test-results/**/*.xml"]
_PYTEST_REPORT = "pytest.junit.xml"
_MOST_REPORT_BYTES = 50_000_000


async def red(workspace: Workspace, edits: Sequence[Edit], inspection: Inspection, since: str | None = None) -> Suite:
    """Run the change's tests, with all else as it was before the change, and return their results."""
    undone = [edit for edit in await workspace.undoing(edits, since) if edit.path not in inspection.test_files]
    spliced = [Edit.of(path, text.encode()) for path, text in inspection.inline_tests.items()]
    async with workspace.trial(edits, undone, spliced) as sandbox:
        return await _tests(sandbox, workspace.verify)


async def prove(
    workspace: Workspace, edits: Sequence[Edit], inspection: Inspection, *, with_base_tests: bool = False
) -> Proof:
    """Run the type check and the tests with the change, and the tests without it if need be, and judge the results.

    `with_base_tests`, it also finds which of the base's tests the change breaks or drops.
    """
    verify = workspace.verify
    async with workspace.trial(edits) as sandbox:
        typecheck = await sandbox.run(verify.typecheck) if verify.typecheck else None
        after = await _tests(sandbox, verify)
    before = await red(workspace, edits, inspection) if inspection.needs_red and inspection.has_tests else None
    was_broken = False
    if before and not before.run.passed and not after.cases:  # with no report, any old failure would look like red
        async with workspace.trial(edits, await workspace.undoing(edits)) as sandbox:
            untouched = (await _tests(sandbox, verify)).run
        was_broken = not untouched.passed and not proof.ran_nothing(untouched.output)
    judged = proof.judge(inspection, before, after, typecheck, was_broken=was_broken)
    if not (with_base_tests and after.run.passed and (inspection.old_test_files or inspection.old_inline_tests)):
        return judged
    altered, most = await _altered(workspace, edits, inspection, after), base_tests.MOST_ALTERED
    return judged.but(altered=tuple(altered[:most]), more_altered=len(altered[most:]))


async def _altered(
    workspace: Workspace, edits: Sequence[Edit], inspection: Inspection, head: Suite
) -> list[AlteredTest]:
    """Run the base's tests on the new code and on their own, and return those that the change breaks or drops."""
    undone = await workspace.undoing(edits)
    old_tests = [edit for edit in undone if edit.path in inspection.old_test_files]
    spliced = [Edit.of(path, text.encode()) for path, text in inspection.old_inline_tests.items()]
    async with workspace.trial(edits, old_tests, spliced) as sandbox:
        crossed = await _tests(sandbox, workspace.verify)
    if crossed.run.passed and not crossed.cases:  # the base's own run could add nothing
        return []
    async with workspace.trial(edits, undone) as sandbox:
        return base_tests.altered(await _tests(sandbox, workspace.verify), crossed, head)


async def _tests(sandbox: Sandbox, verify: Verify) -> Suite:
    patterns = GitIgnoreSpec.from_lines([verify.junit] if verify.junit else _REPORTS)
    for report in _reports(sandbox.repo, patterns):  # one that came with the code proves nothing
        files.remove(sandbox.repo / report)
    options = f"--junitxml={sandbox.inner_home}/{_PYTEST_REPORT} --continue-on-collection-errors"
    run = await sandbox.run(verify.test or "false", variables={"PYTEST_ADDOPTS": options})
    places = [(sandbox.home, _PYTEST_REPORT), *((sandbox.repo, path) for path in _reports(sandbox.repo, patterns))]
    cases = [case for root, path in places for case in junit.cases(files.read(root, path, _MOST_REPORT_BYTES))]
    return Suite(run=run, cases=tuple(cases))


def _reports(root: Path, patterns: GitIgnoreSpec) -> Iterator[str]:
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in ("node_modules", ".venv")]
        paths = (Path(parent, name).relative_to(root).as_posix() for name in names if name.endswith(".xml"))
        yield from sorted(filter(patterns.match_file, paths))
