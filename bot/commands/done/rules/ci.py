"""Whether CI is green on a commit. Only a check that ran and passed counts for it."""

import re
from collections.abc import Iterator, Sequence

from bot.analysis.ci_names import TESTS, is_called, is_real
from bot.commands.done.snapshot import Criterion, Finding
from bot.domain import Reported, Value
from bot.text.markers import digest

_BUILDS = re.compile(
    r"(?i)(?<![a-z])(ci|build|verify|unit|integration|e2e|tox|pipeline|jenkins|circleci|buildkite|travis)(?![a-z])|^checks?$"
)


class CiStanding(Value):
    """A summary of CI on one commit: what has failed, has passed, is missing or is still to come."""

    failed: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """Sentences that say what CI should have run, and did not."""
    is_waiting: bool = False
    pending: tuple[str, ...] = ()
    passed: tuple[str, ...] = ()
    unapproved: tuple[str, ...] = ()
    """The workflows that wait for a person to let them run."""
    awaited: tuple[str, ...] = ()
    """The sentences that will move to `missing` if no more CI appears."""
    optional: tuple[str, ...] = ()
    """The jobs that failed without failing their workflow."""

    @property
    def digest(self) -> str:
        """A digest that stays the same until CI's results can change the verdict, or what a person must do."""
        return digest(self.failed, self.missing, self.is_waiting, bool(self.unapproved), *self.optional)


def standing(
    ci: Sequence[Reported], named: Sequence[str], *, may_start: bool, needs_tests: bool = True, needs_ci: bool = True
) -> CiStanding:
    """Sum up the CI on a commit. If `named` lists any checks, only those count.

    What has not appeared is awaited while it still can, as a job that needs another appears only after it. Without
    `needs_ci` nothing is missing, though what does run must still pass.
    """
    counted = [c for c in ci if (any(is_called(c, name) for name in named) if named else not c.is_aside)]
    optional = [] if named else [check for check in counted if check.is_optional]
    if optional:
        counted = [check for check in counted if not check.is_optional]
    may_appear = may_start or any(check.state == "pending" and not check.is_aside for check in ci)
    faults = list(_of_named(counted, named) if named else _of_all(counted, optional, needs_tests))
    workflows = {check.name for check in counted if check.is_workflow}
    if needs_tests and not faults:
        distinct = set(counted)
        faults += _skipped_tests([check for check in ci if check in distinct or check.workflow in workflows])
    if not needs_ci:
        faults = []
    red_workflows = {check.workflow for check in counted if check.state == "failed"}
    outer = [check for check in counted if check.workflow not in workflows]
    return CiStanding(
        failed=_names([c for c in counted if not (c.is_workflow and c.name in red_workflows)], "failed"),
        missing=() if may_appear else tuple(faults),
        is_waiting=any(check.state == "pending" for check in counted) or (may_appear and bool(faults)),
        pending=_names([check for check in outer if not check.needs_approval], "pending"),
        unapproved=_names([check for check in ci if check.needs_approval and not check.is_aside], "pending"),
        awaited=tuple(faults) if may_appear else (),
        passed=_names([check for check in counted if named or not check.is_workflow], "passed"),
        optional=_names(optional, "failed"),
    )


def until_workflows_end(ci: Sequence[Reported]) -> tuple[Reported, ...]:
    """Return the CI with each failed job as pending while its workflow runs, as only its end tells if that is optional.

    This is for a merge queue, where a red check is final.
    """
    running = {check.name for check in ci if check.is_workflow and check.state == "pending"}
    return tuple(c.but(state="pending") if c.state == "failed" and c.workflow in running else c for c in ci)


def has_result(ci: Sequence[Reported]) -> bool:
    """Return whether anything that may be CI has finished."""
    return any(check.state != "pending" and not check.is_aside and is_real(check) for check in ci)


def _of_named(ci: Sequence[Reported], named: Sequence[str]) -> Iterator[str]:
    for name in named:
        states = {check.state for check in ci if is_called(check, name)}
        if not states:
            yield f"`{name}`, which `done.checks` names, has not reported on this commit."
        elif "skipped" in states:
            yield f"`{name}`, which `done.checks` names, was skipped."


def _of_all(ci: Sequence[Reported], optional: Sequence[Reported], needs_tests: bool) -> Iterator[str]:
    real = [check for check in ci if is_real(check)]
    ran = [check for check in real if check.state == "failed" or (check.state == "passed" and not check.is_workflow)]
    if optional and not ran:
        yield "No CI job passed."
    elif not ran:
        yield "Every CI job was skipped." if real else "No CI has reported on this commit."
    elif needs_tests and not any(map(_may_test, [*ran, *optional])):
        yield (
            f"Code changed, but nothing that ran, such as `{ran[0].name}`, is named like tests or a build. "
            "If it does run them, name it in `done.checks`."
        )


def _may_test(check: Reported) -> bool:
    return any(pattern.search(name) for pattern in (TESTS, _BUILDS) for name in (check.name, check.workflow))


def _skipped_tests(ci: Sequence[Reported]) -> Iterator[str]:
    tests = [check for check in ci if TESTS.search(check.name) and not check.is_workflow]
    if {check.state for check in tests} == {"skipped"}:
        yield f"Code changed, but `{tests[0].name}` was skipped, and no other job is named as tests."


def _names(ci: Sequence[Reported], state: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(check.name for check in ci if check.state == state))


def findings(ci: CiStanding, commit: str) -> Iterator[Finding]:
    """Yield a blocking finding for each CI job that failed or is missing."""
    faults = [*(("ci-failed", f"`{name}` failed.") for name in ci.failed), *(("ci-missing", m) for m in ci.missing)]
    for kind, message in faults:
        yield Finding(kind=kind, severity="block", message=message, covers=digest(message, commit))


def warnings(ci: CiStanding, commit: str) -> Iterator[Finding]:
    """Yield a warning for each job that failed without failing its workflow."""
    for name in ci.optional:
        message = (
            f"`{name}` failed, but its workflow passed, so it is optional. To require it, name it in `done.checks`."
        )
        yield Finding(kind="ci-optional-failed", severity="warn", message=message, covers=digest(message, commit))


def answer(criterion: Criterion, ci: CiStanding) -> Criterion:
    """Return a criterion such as "the tests pass", judged by how CI stands."""
    if ci.failed or ci.missing:
        return criterion.but(status="not-met", reason="CI is not green.")
    if ci.is_waiting:
        return criterion.but(reason="CI has not finished.")
    return criterion.but(
        status="met", reason="CI is green, apart from optional jobs." if ci.optional else "CI is green."
    )
