"""Runs a project's tests, and gathers the result of each."""

import asyncio
import json
import os
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from pathspec import GitIgnoreSpec

from bot.analysis import junit, paths, runners
from bot.analysis.proof import ReportedTest, Suite
from bot.analysis.runners import flags, jest, steps
from bot.config import Verify
from bot.domain import ShellRun
from bot.services.sandbox import Sandbox
from bot.services.workspaces import files

_REPORTS = ["junit*.xml", "*.junit.xml", "**/surefire-reports/*.xml", "**/test-results/**/*.xml"]
_FOLDER = ".wardmote-reports"
_HOOK = "report_hook.cjs"
_MOST_REPORT_BYTES = 50_000_000
_MOST_SOURCE_BYTES = 1_000_000
_NAMED_REPORT = re.compile(r"--junit-?xml[= ]['\"]?(?:\./)?([^\s'\"]+)")
_HOOKED_RUNNER = re.compile(rb"\b(?:jest|vitest|react-scripts)\b")
_RUNS_PYTEST = re.compile(rb"""["']py\.?test["' ]|PYTEST_ADDOPTS|pytest\.main\(""")


async def run(sandbox: Sandbox, verify: Verify) -> Suite:
    """Run `verify.test`, and return the run with the result of each test that was reported."""
    command = verify.test or "false"
    patterns = GitIgnoreSpec.from_lines(
        [verify.junit] if verify.junit else [*_REPORTS, *_NAMED_REPORT.findall(command)]
    )
    scripts = scripts_for(sandbox, command)
    folder = f"{sandbox.inner_home}/{_FOLDER}"
    variables = await asyncio.to_thread(_prepare, sandbox, patterns, command, folder)
    ran = await sandbox.run(flags.reporting(command, scripts, folder), variables=variables, whole=True)
    return await asyncio.to_thread(_read, sandbox, patterns, ran.but(command=command), steps.expanded(command, scripts))


def scripts_for(sandbox: Sandbox, command: str) -> dict[str, str]:
    """Return the scripts of the `package.json` that a command would use, or none if there is no such file."""
    return steps.scripts_of(files.read(sandbox.repo, steps.package_of(command), _MOST_SOURCE_BYTES))


def _prepare(sandbox: Sandbox, patterns: GitIgnoreSpec, command: str, folder: str) -> dict[str, str]:
    """Remove old reports, and return the variables that ask for new ones from runners that no flag can reach."""
    present = list(_files(sandbox.repo))
    for report in _reports(present, patterns):  # one that came with the code proves nothing
        files.remove(sandbox.repo / report)
    files.remove(sandbox.home / _FOLDER)
    (sandbox.home / _FOLDER).mkdir()

    def texts(wanted: Iterator[str]) -> Iterator[bytes]:
        return (files.read(sandbox.repo, path, _MOST_SOURCE_BYTES) or b"" for path in wanted)

    variables = {}
    if any(map(_HOOKED_RUNNER.search, texts(path for path in present if Path(path).name == "package.json"))):
        (sandbox.home / _FOLDER / _HOOK).write_bytes(resources.files(__package__).joinpath(_HOOK).read_bytes())
        variables["NODE_OPTIONS"] = f"--require {json.dumps(f'{folder}/{_HOOK}', ensure_ascii=False)}"
    given = [flags.unquoted(step.text) for step in steps.split(command)]
    if "go.mod" in present and not any(map(flags.GO.search, given)):
        variables["GOFLAGS"] = "-test.v"  # unlike `-v`, only `go test` takes it
    python_tests = [path for path in present if path.endswith(".py") and paths.TEST_SUPPORT.search(path)]
    if python_tests and not any(map(flags.PYTEST.search, given)):
        # A pytest that a test starts would inherit the variable, so such a project must name its report itself.
        bodies = (text.partition(b"\nif __name__")[0] for text in texts(iter(python_tests)))
        if not any(map(_RUNS_PYTEST.search, bodies)):
            variables["PYTEST_ADDOPTS"] = flags.for_pytest(f"{folder}/pytest")
    return {name: f"{sandbox.toolchain.variables.get(name, '')} {value}".strip() for name, value in variables.items()}


def _read(sandbox: Sandbox, patterns: GitIgnoreSpec, ran: ShellRun, expanded: Sequence[steps.Step]) -> Suite:
    theirs = _reports(list(_files(sandbox.repo)), patterns)
    cases = [case for path in theirs for case in junit.cases(files.read(sandbox.repo, path, _MOST_REPORT_BYTES))]
    is_reported = bool(cases)
    folder = files.within(sandbox.home, _FOLDER)
    for name in sorted(path.name for path in folder.iterdir()) if folder and folder.is_dir() else ():
        report = files.read(sandbox.home, f"{_FOLDER}/{name}", _MOST_REPORT_BYTES)
        if name.endswith(".xml"):
            cases += junit.cases(report)
        elif name.endswith(".json") and not is_reported:  # or Jest's own JUnit reporter has told of the same tests
            cases += jest.cases(report)
    root = f"{sandbox.repo if sandbox.is_off else sandbox.at}/"
    # Runners say where they wrote the reports that were asked for, which no reader of the log can open.
    log = "\n".join(line for line in ran.output.split("\n") if f"/{_FOLDER}/" not in line)
    suite = runners.suite(ran.but(output=log), expanded, cases)
    return suite.but(cases=tuple(_relative(case, root) for case in suite.cases))


def _relative(case: ReportedTest, root: str) -> ReportedTest:
    """Return a test without the workspace's own path, which may differ between the runs that are compared."""
    if root not in case.group + case.name + case.message:
        return case
    group, name, message = (text.replace(root, "") for text in (case.group, case.name, case.message))
    return case.but(group=group, name=name, message=message)


def _reports(present: Sequence[str], patterns: GitIgnoreSpec) -> list[str]:
    return sorted(path for path in present if path.endswith(".xml") and patterns.match_file(path))


def _files(root: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in ("node_modules", ".venv", ".git", "site-packages")]
        folder = Path(parent).relative_to(root)
        yield from ((folder / name).as_posix() for name in names)
