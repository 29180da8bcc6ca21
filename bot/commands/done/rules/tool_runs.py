"""Whether CI runs the tools that a criterion says must pass, as green CI says nothing of a tool that it never ran."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.commands.done.rules import demands
from bot.commands.done.rules.ci_criteria import ALL_OF_CI
from bot.commands.done.rules.steps import RUNS_NOTHING, Command, commands_in
from bot.commands.done.snapshot import Criterion
from bot.domain import Change, Reported

_CALLS_NO_OTHER_TOOL = re.compile(
    r"(?:(?:uv|poetry|pdm) run |npx |bundle exec )?(?:python3? -m )?"
    r"(?:pytest|unittest|mypy|pyright|ruff|flake8|black|isort|jest|vitest|tsc|rspec|rubocop|cargo (?:test|build))"
    r"(?: |$)|uses (?:actions/|codecov/|astral-sh/setup-uv)"
)


class CiRuns(NamedTuple):
    """What code can see of what CI runs."""

    lines: tuple[str, ...] = ()
    """The commands whose failure fails the build, and the names of the checks."""
    is_all: bool = False
    """Whether nothing else can run, as it could in a script, a Makefile or another service."""

    def has(self, tool: str) -> bool:
        """Return whether a command or a check has the tool's name in it."""
        return any(re.search(rf"(?i)(?<![a-z]){tool}(?![a-z])", line) for line in self.lines)

    def plus(self, other: "CiRuns") -> "CiRuns":
        """Return what this and the other run between them."""
        return CiRuns(self.lines + other.lines, self.is_all and other.is_all)


def of_workflows(workflows: Sequence[Change]) -> CiRuns:
    """Return what these workflows run. This parses, so run it through `apply_rules`."""
    runs = _of_commands([command for one in workflows for command in commands_in(one.path, one.after)])
    return runs._replace(is_all=runs.is_all and not any(one.unread for one in workflows))


def of_verify(scripts: Iterable[str]) -> CiRuns:
    """Return what the commands under `verify` run."""
    return _of_commands([command for script in scripts for command in commands_in("verify.sh", script)])


def of_checks(reported: Sequence[Reported]) -> CiRuns:
    """Return the names of the checks that ran. Of one that is in no workflow, nothing else can be known."""
    ran = [check for check in reported if not check.is_aside and check.state != "skipped"]
    return CiRuns(tuple(check.name for check in ran), all(check.is_workflow or check.workflow for check in ran))


def _of_commands(commands: Sequence[Command]) -> CiRuns:
    enforced = tuple(one.text for one in commands if one.counts and not RUNS_NOTHING.search(one.text))
    return CiRuns(enforced, bool(commands) and all(_CALLS_NO_OTHER_TOOL.match(one.text) for one in commands))


def relied_on(criterion: Criterion) -> list[str]:
    """Return the tools that must pass for a "met" to stand."""
    return demands.tools_to_pass(criterion.text) if criterion.status == "met" else []


def checked(criterion: Criterion, runs: CiRuns) -> Criterion:
    """Return the criterion for a person if CI does not run a tool of its, or with a remark if code cannot tell."""
    if not (tools := relied_on(criterion)):
        return criterion
    criterion = criterion.but(checks=criterion.checks or (ALL_OF_CI,))
    unseen = [tool for tool in tools if not runs.has(tool)]
    if not unseen:
        return criterion
    names = ", ".join(f"`{tool}`" for tool in unseen)
    if runs.is_all:
        return criterion.but(status="needs-human", reason=f"No command that can fail the checks runs {names}.")
    return criterion.but(reason=f"{criterion.reason} Code could not confirm that the checks run {names}.")
