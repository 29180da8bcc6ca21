"""Runs a change's tests on the base's code and on its own, and the base's own checks to compare them with."""

from collections.abc import Sequence

from bot.analysis import base_tests, blame, paths, proof
from bot.analysis import baseline as baselines
from bot.analysis.baseline import BaseCheck, Baseline
from bot.analysis.proof import AlteredTest, Proof, ReportedTest, Suite
from bot.analysis.runners import steps
from bot.domain import Edit, Inspection, ShellRun
from bot.services.sandbox import Sandbox
from bot.services.workspaces import suites
from bot.services.workspaces.workspace import SetupFailed, Workspace


async def base(workspace: Workspace, *, with_style: bool = True) -> Baseline:
    """Run the checks on the commit where the branch began, and return what already fails there.

    Tests that fail are run once more, to find those that fail only sometimes. A broken set-up is a result, and no
    error. `with_style`, it also runs `verify.lint` and `verify.format`.
    """
    verify = workspace.verify
    if not verify.test:
        return baselines.without_tests()
    try:
        undone = await workspace.undoing(())
    except SetupFailed as error:
        return _with_gaps(baselines.without_setup(str(error)), workspace)
    async with workspace.trial(undone) as sandbox:
        typecheck = await _check(sandbox, verify.typecheck)
        first = await suites.run(sandbox, verify)
        # These come last, as they may rewrite files.
        lint = await _check(sandbox, verify.lint if with_style else None)
        formatted = await _check(sandbox, verify.format if with_style else None)
    second = await _tests(workspace, undone) if baselines.is_worth_repeating(first) else None
    has_tests = any(map(paths.TEST_SUPPORT.search, await workspace.scratch.reader.files(workspace.fork)))
    found = baselines.of_runs(first, second, typecheck, has_tests=has_tests)
    return _with_gaps(found.but(lint=lint, format=formatted), workspace)


async def red(
    workspace: Workspace,
    edits: Sequence[Edit],
    inspection: Inspection,
    since: str | None = None,
    *,
    baseline: Baseline | None = None,
) -> Suite:
    """Run the change's tests, with all else as it was before the change, and return their results.

    With a `baseline`, no test is red that fails on the base anyway, unless the change edits it.
    """
    undone = [edit for edit in await workspace.undoing(edits, since) if edit.path not in inspection.test_files]
    spliced = [Edit.of(path, text.encode()) for path, text in inspection.inline_tests.items()]
    suite = await _tests(workspace, edits, undone, spliced)
    return blame.without_old_failures(suite, baseline, inspection) if baseline else suite


async def prove(
    workspace: Workspace,
    edits: Sequence[Edit],
    inspection: Inspection,
    *,
    with_base_tests: bool = False,
    baseline: Baseline | None = None,
) -> Proof:
    """Run the type check and the tests with the change, and the tests without it if need be, and judge the results.

    What fails on the base too is not held against the change. With no `baseline`, the base is run if something fails.
    `with_base_tests`, it also finds which of the base's tests the change breaks or drops.
    """
    verify = workspace.verify
    async with workspace.trial(edits) as sandbox:
        typecheck = await sandbox.run(verify.typecheck, whole=True) if verify.typecheck else None
        after = await suites.run(sandbox, verify)
    has_failed = bool(proof.judge(Inspection(), None, after, typecheck).faults)
    if has_failed or (inspection.needs_red and not inspection.has_tests and after.cases):
        baseline = baseline or await base(workspace, with_style=False)
        if baseline.broken and not after.cases:  # a run without the change could add nothing
            return _with_cause(proof.judge(inspection.but(needs_red=False), None, after, typecheck), baseline)
    after, blamed, flaky = await _blamed(workspace, edits, inspection, after, baseline or Baseline())

    # A change that mends a failing test needs no new one.
    has_red = inspection.needs_red and (inspection.has_tests or blame.has_mended(after, baseline or Baseline()))
    before = await _steady_red(workspace, edits, inspection) if has_red else None
    was_broken = False
    if before and not before.run.passed and not after.cases:  # with no report, any old failure would look like red
        baseline = baseline or await base(workspace, with_style=False)
        untouched = baseline.tests
        was_broken = bool(
            baseline.flaky or (untouched and not (untouched.passed or proof.ran_nothing(untouched.output)))
        )

    known = baseline or Baseline()
    unsteady = [*known.flaky, *flaky]
    excused = _excused(after, blamed, typecheck, known)
    judged = proof.judge(
        inspection,
        before and blame.with_flaky(before, unsteady),
        blame.with_flaky(after, unsteady),
        typecheck,
        was_broken=was_broken,
        excused=excused,
        blamed=blamed,
    ).but(
        notes=(*blame.notes(known, after, flaky, has_old_errors="typecheck" in excused), *workspace.notes),
        green_failures=proof.unshown(blame.new_failures(after, known, inspection), after.run) if blamed else (),
    )
    if has_failed and judged.faults and known.broken:
        return _with_cause(judged, known)
    if not (with_base_tests and not blamed and (inspection.old_test_files or inspection.old_inline_tests)):
        return judged
    altered, most = await _altered(workspace, edits, inspection, after, unsteady), base_tests.MOST_ALTERED
    return judged.but(altered=tuple(altered[:most]), more_altered=len(altered[most:]))


async def _blamed(
    workspace: Workspace, edits: Sequence[Edit], inspection: Inspection, first: Suite, baseline: Baseline
) -> tuple[Suite, str, list[ReportedTest]]:
    """Return the last run of the change's tests, why the change must answer for it or "", and the flaky tests."""
    second = await _tests(workspace, edits) if blame.is_worth_repeating(first, baseline, inspection) else None
    return second or first, *blame.of_tests(first, second, baseline, inspection)


async def _steady_red(workspace: Workspace, edits: Sequence[Edit], inspection: Inspection) -> Suite:
    """Run the change's tests without it. If only tests that it does not edit fail, see that they do so twice."""
    first = await red(workspace, edits, inspection)
    ran = [case for case in first.failures if case.outcome != "setup"]
    if not ran or first.run.ended_by or proof.new_among(first.failures, inspection):
        return first
    return blame.with_flaky(first, baselines.split(first, await red(workspace, edits, inspection))[1])


def _excused(after: Suite, blamed: str, typecheck: ShellRun | None, baseline: Baseline) -> list[str]:
    names = [] if blamed or after.is_green else ["test"]
    if typecheck and baseline.typecheck and baseline.typecheck.excuses(typecheck):
        names.append("typecheck")
    return names


def _with_gaps(baseline: Baseline, workspace: Workspace) -> Baseline:
    """Return a broken baseline with what the workspace lacks, such as a submodule, as that may be the real cause."""
    if not (baseline.broken and workspace.notes):
        return baseline
    cause, gap, output = baseline.broken.partition("\n")
    return baseline.but(broken=" ".join([cause, *workspace.notes]) + gap + output)


def _with_cause(judged: Proof, baseline: Baseline) -> Proof:
    """Return the proof with the cause of its broken set-up as its first fault. The proof has the output already."""
    return judged.but(faults=(baseline.broken.partition("\n")[0], *judged.faults))


async def _altered(
    workspace: Workspace, edits: Sequence[Edit], inspection: Inspection, head: Suite, flaky: Sequence[ReportedTest]
) -> list[AlteredTest]:
    """Run the base's tests on the new code and on their own, and return those that the change breaks or drops."""
    undone = await workspace.undoing(edits)
    old_tests = [edit for edit in undone if edit.path in inspection.old_test_files]
    spliced = [Edit.of(path, text.encode()) for path, text in inspection.old_inline_tests.items()]
    crossed = await _tests(workspace, edits, old_tests, spliced)
    if crossed.run.passed and not crossed.cases:  # the base's own run could add nothing
        return []
    return base_tests.altered(blame.with_flaky(await _tests(workspace, edits, undone), flaky), crossed, head)


async def _tests(workspace: Workspace, *layers: Sequence[Edit]) -> Suite:
    async with workspace.trial(*layers) as sandbox:
        return await suites.run(sandbox, workspace.verify)


async def _check(sandbox: Sandbox, command: str | None) -> BaseCheck | None:
    if not command:
        return None
    scripts = suites.scripts_for(sandbox, command)
    return BaseCheck.of(await sandbox.run(command, whole=True), steps.expanded(command, scripts))
