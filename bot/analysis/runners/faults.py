"""Notices when a test command fails for more than its tests, or leaves work undone. No old failure excuses that."""

import re
from collections.abc import Sequence

from bot.analysis.runners.report import CRASHED
from bot.analysis.runners.steps import Step
from bot.domain import ShellRun

WROTE_SNAPSHOTS = re.compile(r"(?m)^ {0,9}Snapshots {1,9}[1-9]\d* written")
"""Vitest's word that it passed a test by writing its snapshot. Before version 4, only the variable `CI` stops that."""

_STOPPED = "it stops at a failure, and leaves other tests unrun"
_SIGNS = {
    "coverage is below its floor": (
        r"FAIL Required test coverage|(?:ERROR: )?Coverage failure|Jest: .{0,300}(?:coverage )?threshold"
        r"|ERROR: Coverage for |.{0,80}coverage .{0,40}is below the expected minimum"
    ),
    _STOPPED: (
        r"!+ (?:stopping after|Interrupted|KeyboardInterrupt|_pytest\.outcomes\.Exit|xdist\.dsession\.Interrupted)"
        r"|Test Suites: .{0,80}\d of \d+ total|\[INFO\] .{1,200}\. SKIPPED$"
        r"|\s{0,9}ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL"
    ),
    CRASHED: r"INTERNALERROR>|Fatal Python error|\[ERROR\] Crashed tests:",
    "errors were raised outside its tests": r"Vitest caught \d+ unhandled error|\s{0,9}Errors +\d+ errors?$",
    "some of its code does not compile": r"\[ERROR\] COMPILATION ERROR|> Task \S{1,200}:compile\w{0,40} FAILED",
}
_SIGN_PATTERNS = {fault: re.compile(f"(?m)^(?:{signs})") for fault, signs in _SIGNS.items()}
_RUNNER = re.compile(
    r"(?:^|[\s/])(?:py\.?test|unittest|vitest|jest(?:\.js)?|_?mocha|gotestsum|mvnw?|gradlew?|tox|nox|rspec|--test"
    r"|(?:go|cargo(?: \+\S+)?|react-scripts) test|cargo nextest)(?=\s|$)"
)
_PERHAPS_RUNNER = re.compile(r"(?i)test|spec")
_FAILS_FAST = re.compile(r"\s(?:--bail(?![= ](?:0|false))|--?fail-?fast)\b|(?:mocha\b.*\s-b|unittest\b.*\s-f)(?:\s|$)")
_ENDS_THE_SHELL = re.compile(r"set (?:-[a-z]*e|-o errexit)|exit\b")


def of_run(run: ShellRun, steps: Sequence[Step]) -> str:
    """Return a clause that says what else than a test failed in this run, or was left undone by it, or else ""."""
    if run.passed:
        return ""
    if run.was_killed:
        return CRASHED
    if sign := next((fault for fault, pattern in _SIGN_PATTERNS.items() if pattern.search(run.output)), ""):
        return sign
    if any(_FAILS_FAST.search(step.text[:2_000]) for step in steps):
        return _STOPPED
    if "<<" in run.command:
        return "a here-document hides its steps"
    commands = [step for step in steps if not step.after.startswith("|")]
    pattern = _RUNNER if any(_RUNNER.search(step.text) for step in commands) else _PERHAPS_RUNNER
    first = next((number for number, step in enumerate(commands) if pattern.search(step.text)), 0)
    if any(step.after == "&" or "concurrently" in step.text.split()[:2] for step in commands[first:]):
        return "it runs several scripts at once, and nothing shows that the others pass"
    halts = any(_ENDS_THE_SHELL.match(step.text) for step in steps)
    unproved = (step for step in commands[first + 1 :] if halts or step.after == "&&" or not pattern.search(step.text))
    later = next(unproved, None)
    if later is None:
        return ""
    return "nothing shows that its later step `" + " ".join(later.text[:80].replace("`", "'").split()) + "` passes"
