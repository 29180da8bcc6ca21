"""Runs a project's tests, and gathers the result of each."""

import os
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from bot.analysis import junit
from bot.analysis.proof import Suite
from bot.config import Verify
from bot.services.sandbox import Sandbox
from bot.services.workspaces import files

_REPORTS = ["junit*.xml", "*.junit.xml", "**/surefire-reports/*.xml", "**/test-results/**/*.xml"]
_PYTEST_REPORT = "pytest.junit.xml"
_MOST_REPORT_BYTES = 50_000_000


async def run(sandbox: Sandbox, verify: Verify) -> Suite:
    """Run `verify.test`, and return the run with the result of each test that was reported."""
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
