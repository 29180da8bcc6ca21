"""What already fails on the untouched base, and whether that leaves a set-up in which a change can be proved."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.analysis import diagnostics, proof
from bot.analysis.proof import ReportedTest, Suite
from bot.analysis.runners.steps import Step
from bot.domain import ShellRun, Value
from bot.text.templates import counted

_CONFIG = "`.github/wardmote.yml`"
_MOST_NAMED = 10
_MISSING = re.compile(
    r"(?m)(?:^|: )([\w.+/-]{1,80}): (?:command )?not found$|Failed to spawn: `([^`\n]{1,80})`"
    r"|python[\d.]{0,5}: No module named ([\w.]{1,80})$|^bash: (?:line \d+: )?(\S{1,80}): No such file"
    r"|Command \"?([\w.-]{1,80})\"? not found|(?:Command not found|no such command): `?([\w.-]{1,80})"
)
_CHECKER = re.compile(r"tsc|mypy|pyright|\bty\b|pyre|flow|vet|check|lint|clippy|ruff|flake8|prettier|black|biome|fmt")
_NO_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([\w@][^'\n]{0,80})'")
_OFFLINE = re.compile(
    r"(?i)failure in name resolution|could not resolve host|network is unreachable|EAI_AGAIN|ENOTFOUND|dial tcp"
    r"|UnknownHostException|dns error"
)


class BaseCheck(Value):
    """How the typecheck, the linter or the formatter does on the base."""

    run: ShellRun
    complaints: tuple[str, ...] = ()
    """A fingerprint of each thing that it complains of. It is empty if they cannot be told apart, or may hide more."""

    @classmethod
    def of(cls, run: ShellRun, steps: Sequence[Step] = ()) -> "BaseCheck":
        """Return the record of a run with its whole output. One that may have skipped a later step excuses nothing."""
        commands = [step.text for step in steps if not step.after.startswith("|")]
        is_chain = any(map(_CHECKER.search, commands[:-1]))
        return cls(run=proof.brief(run), complaints=() if is_chain else tuple(_complaints(run)))

    @property
    def passed(self) -> bool:
        return self.run.passed

    def excuses(self, run: ShellRun) -> bool:
        """Return whether a later run, with its whole output, fails only with complaints that the base has too."""
        now = Counter(_complaints(run))
        return bool(now) and now <= Counter(self.complaints)


class Baseline(Value):
    """How the project's checks do on the commit where the branch began."""

    broken: str = ""
    """Why nothing can be proved in this set-up, and what to change, in Markdown. It is empty if the set-up works."""
    key: str = ""
    """The config key that `broken` says to change, such as `verify.setup`."""
    tests: ShellRun | None = None
    """The run of `verify.test`, unless it did not get that far."""
    passing: int = 0
    """How many tests pass, where the runner reports each."""
    failing: tuple[ReportedTest, ...] = ()
    """The tests that failed in both of two runs."""
    flaky: tuple[ReportedTest, ...] = ()
    """The tests that failed in only one."""
    typecheck: BaseCheck | None = None
    lint: BaseCheck | None = None
    format: BaseCheck | None = None

    @property
    def notes(self) -> list[str]:
        """Sentences that say what already fails on the base."""
        notes = []
        if self.failing:
            notes.append(f"Already failing on the base: {listed(self.failing)}.")
        if self.flaky:
            notes.append(f"Failing only sometimes on the base: {listed(self.flaky)}.")
        checks = {"typecheck": self.typecheck, "lint": self.lint, "format": self.format}
        failed = (name for name, check in checks.items() if check and not check.passed)
        return [*notes, *(f"`verify.{name}` already fails on the base." for name in failed)]


def listed(tests: Sequence[ReportedTest]) -> str:
    """Return the names of the first few tests as code, and how many more there are."""
    names = ", ".join("`" + test.title.replace("`", "'") + "`" for test in tests[:_MOST_NAMED])
    return f"{names} and {len(tests) - _MOST_NAMED:,} more" if tests[_MOST_NAMED:] else names


def without_tests() -> Baseline:
    """Return the baseline of a project whose config has no test command."""
    return Baseline(broken=f"There is no test command. Set `verify.test` in {_CONFIG}.", key="verify.test")


def without_setup(error: str) -> Baseline:
    """Return the baseline of a project whose `verify.setup` failed with this error."""
    return Baseline(
        broken=f"The base cannot be set up. Change `verify.setup` in {_CONFIG}.\n\n{error}", key="verify.setup"
    )


def is_worth_repeating(suite: Suite) -> bool:
    """Return whether a second run could show that a failure comes only sometimes."""
    return not suite.is_green and not suite.run.ended_by and bool(suite.cases or not _lack(suite.run, "test"))


def of_runs(
    first: Suite, second: Suite | None = None, typecheck: BaseCheck | None = None, *, has_tests: bool = True
) -> Baseline:
    """Return what one or two runs of the base's tests show. A project that has no tests yet may well run none."""
    last = second or first
    failing, flaky = split(first, last)
    if not first.is_green and last.is_green and not flaky:
        flaky = [ReportedTest(group="", name="the whole suite", outcome="exception")]
    found = Baseline(
        tests=proof.brief(last.run),
        passing=sum(case.outcome == "passed" for case in last.cases),
        failing=tuple(failing),
        flaky=tuple(flaky),
        typecheck=typecheck,
    )
    if cause := _broken_tests(last, has_tests):
        return _broken(found, last.run, "test", *cause)
    if typecheck and not typecheck.passed and not typecheck.complaints:
        unreadable = "fails on the base in a way that could hide new errors", "verify.typecheck", "Mend or remove"
        return _broken(found, typecheck.run, "typecheck", *(_lack(typecheck.run, "typecheck") or unreadable))
    return found


def split(first: Suite, second: Suite) -> tuple[list[ReportedTest], list[ReportedTest]]:
    """Return the tests that fail in two runs of the same code, and those that fail in one and pass in the other."""
    failed_first, failed_second = ({case.id for case in suite.failures} for suite in (first, second))
    passed_first, passed_second = (
        {case.id for case in suite.cases if case.outcome == "passed"} for suite in (first, second)
    )
    only_first, only_second = passed_second - failed_second, passed_first - failed_first
    flaky = [case for case in first.failures if case.id in only_first]
    flaky += [case for case in second.failures if case.id in only_second]
    return [case for case in second.failures if case.id not in only_second], flaky


def _complaints(run: ShellRun) -> list[str]:
    if run.passed or run.ended_by or run.was_killed or diagnostics.stopped_early(run.output):
        return []
    return [] if _MISSING.search(run.output) else diagnostics.fingerprints(run.output)


def _broken_tests(suite: Suite, has_tests: bool) -> tuple[str, str, str] | None:
    """Return what is wrong with the base's run of its tests, the key to change and how, or None if it will do."""
    run, failures = suite.run, suite.failures
    if run.ended_by:
        return _lack(run, "test")
    if any(case.outcome == "passed" for case in suite.cases) or any(case.outcome != "setup" for case in failures):
        if suite.is_green or (failures and not suite.other_fault):
            return None
        return f"fails on the base, as {suite.other_fault or 'something besides its tests fails'}", *_CHANGE_TEST
    if not run.passed and (lack := _lack(run, "test")):
        return lack
    if failures:
        return f"cannot load any test on the base ({counted(len(failures), 'error')})", *_INSTALL
    if suite.cases or proof.ran_nothing(run.output):
        return ("runs no test on the base", *_CHANGE_TEST) if has_tests else None
    if run.passed:
        return None
    how = "If only some tests fail, have them reported in JUnit XML and set `verify.junit`. Otherwise change"
    return "fails on the base, and reports no test's result", "verify.test", how


_CHANGE_TEST = "verify.test", "Change"
_INSTALL = "verify.setup", "Install what is missing with"


def _lack(run: ShellRun, name: str) -> tuple[str, str, str] | None:
    """Return what a failed command lacked, the key to change and how, or None if its output does not tell."""
    if "seconds" in run.ended_by:
        return f"was stopped on the base{run.why}", "verify.minutes", f"Narrow `verify.{name}`, or raise"
    if run.ended_by:
        return f"was stopped on the base{run.why}", f"verify.{name}", "Narrow"
    if found := _MISSING.search(run.output):
        program = next(filter(None, found.groups()))
        return f"cannot run, as `{program}` is missing", "verify.setup", f"Correct `verify.{name}`, or install it with"
    if found := _NO_MODULE.search(run.output):
        return f"cannot run, as the module `{found[1]}` is missing", *_INSTALL
    if _OFFLINE.search(run.output):
        return "needs the network, which only setting up has", "verify.setup", "Download what it needs with"
    return None


def _broken(found: Baseline, run: ShellRun, name: str, cause: str, key: str, how: str) -> Baseline:
    ending = f"\n\nIt ended with:\n\n{run.fenced(1_500)}" if run.output.strip() else ""
    return found.but(broken=f"`verify.{name}` {cause}. {how} `{key}` in {_CONFIG}.{ending}", key=key)
