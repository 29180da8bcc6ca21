"""The commands that a workflow, a script or a package runs, and whether their failure fails the build."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from bot.analysis.patterns import LinePattern
from bot.config.bounded_yaml import BoundedLoader

RUNS_CHECKS = re.compile(
    r"^\.(github/workflows|ci|circleci)/|(^|/)(\.gitlab-ci\.yml|Makefile|justfile|Jenkinsfile|package\.json)$|\.sh$"
)
NOT_A_RUN = re.compile(r"\b(pip|pipx|uv|npm|apt-get) (install|add|i)\b|^\W*(name|echo)\b|^\.PHONY|^[\w-]+:[^ ]*$")
_OWN_WORKFLOW = re.compile(r"\.github/workflows/wardmote[^/]*\.ya?ml")
_NOT_A_KEY = r"(?![\w.=-]|\"\s*:)"
_TESTS = (
    r"\b(pytest|unittest|gotestsum|tox|nox|jest|vitest|mocha|node --test|cargo nextest|make check|\.ci/run"
    r"|(go|cargo|npm|pnpm|yarn|bun|deno|make|just|task|turbo|hatch|bazel|playwright|manage\.py)"
    rf"( [+-]\S++( \S++)??){{0,3}}( run)? test|cargo (llvm-cov|tarpaulin)){_NOT_A_KEY}"
)
_BUILD_TOOL, _GOAL = r"\b(mvnw?|gradlew?)\b", rf" (test|verify|check|build|package|install){_NOT_A_KEY}"
_TYPECHECK = rf"\b(mypy|pyright|tsc|go vet|cargo (check|clippy)|typecheck){_NOT_A_KEY}"
CHECKS = {"tests": LinePattern(_TESTS, (_BUILD_TOOL, _GOAL)), "the typecheck": LinePattern(_TYPECHECK)}
COMMANDS = {"tests": f"{_TESTS}|{_BUILD_TOOL}.*{_GOAL}", "the typecheck": _TYPECHECK}
"""`CHECKS` as patterns for `steps`, which are slow on a long line."""
_DEFUSED = re.compile(
    r"\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)|^-[^ -]|-DskipTests(?!=false)|-Dmaven\.test\.(skip|failure)"
    r"|-x test(?![\w/])|--(collect-only|co|no-run|listTests|dry-run|version|help)(?![\w-])"
)
_NEVER = re.compile(r"false|github\.event_name *== *'(workflow_dispatch|schedule)'")
_COMMAND_INPUTS = ("command", "run", "args", "arguments")
_BROKEN = (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError)  # such a file runs nothing
_FLAG_WITHOUT_VALUE = re.compile(r"-[vqxs]+|--|-race|-cover|--(verbose|quiet|ci|coverage|run)|.*=.*")


class CiStep(NamedTuple):
    """A command line that runs a check, the tool that it calls, and whether its failure fails the build."""

    command: str
    runner: str
    is_enforced: bool


def steps(path: str, text: str | None, pattern: str) -> list[CiStep]:
    """Return a step for each command in a workflow, script or package that matches `pattern`."""
    return _matching(_commands(path, text), LinePattern(pattern))


def steps_by_check(path: str, text: str | None) -> dict[str, list[CiStep]]:
    """Return the steps of a workflow, script or package for each of `CHECKS`, from one reading of it."""
    commands = _commands(path, text)
    return {what: _matching(commands, pattern) for what, pattern in CHECKS.items()}


def _matching(commands: list[tuple[str, bool]], pattern: LinePattern) -> list[CiStep]:
    return [
        CiStep(line, found[0], counts and not _DEFUSED.search(line))
        for line, counts in commands
        if (found := pattern.search(line)) and not NOT_A_RUN.search(line)
    ]


def _commands(path: str, text: str | None) -> list[tuple[str, bool]]:
    """Return each command line of a file, and whether its script can fail the build.

    Wardmote's own workflows give none: they judge the checks, so they never stand in for one.
    """
    if not text or not RUNS_CHECKS.search(path) or _OWN_WORKFLOW.fullmatch(path):
        return []
    scripts = [(text, True)]
    if path.startswith(".github/workflows/"):
        scripts = list(_workflow_scripts(text)) if path.endswith((".yml", ".yaml")) else []
    elif path.endswith("package.json"):
        scripts = [(script, True) for script in _package_scripts(text)]
    return [(line, counts) for script, counts in scripts for line in code_lines(script.replace("\\\n", " "))]


def targets(step: CiStep) -> set[str]:
    """Return the files and folders that a command is limited to."""
    words = re.split(r"[|&;>]", step.command.partition(step.runner)[2])[0].split()
    free = (
        word.strip("\"',")
        for previous, word in zip(["--", *words], words, strict=False)
        if not word.startswith("-") and (not previous.startswith("-") or _FLAG_WITHOUT_VALUE.fullmatch(previous))
    )
    paths = (word for word in free if "$" not in word and re.search(r"/|\.(py|[jt]sx?)\b|^tests?$", word))
    return {path.removesuffix("...").removeprefix("./").rstrip("/") for path in paths}


def code_lines(text: str | None) -> dict[str, int]:
    """Return each line that holds code, stripped of any comment, with its number."""
    stripped = (re.sub(r"(^|\s)(#|//|<!--).*", "", line).strip() for line in (text or "").split("\n"))
    return {line: number for number, line in enumerate(stripped, 1) if line}


class _WorkflowLoader(BoundedLoader):
    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        # A generated workflow can have thousands of steps. A short one cannot stand for as many through aliases.
        self.most_values = min(50_000, len(stream))


def _package_scripts(text: str) -> Iterator[str]:
    with suppress(*_BROKEN):
        yield from map(str, json.loads(text).get("scripts", {}).values())


def _workflow_scripts(text: str) -> Iterator[tuple[str, bool]]:
    def counts(part: Any) -> bool:
        condition, optional = (str(part.get(key)).strip("${} ").lower() for key in ("if", "continue-on-error"))
        never = "||" not in condition and any(_NEVER.fullmatch(term.strip()) for term in condition.split("&&"))
        return not never and optional != "true"

    with suppress(*_BROKEN):
        workflow = yaml.load(text, _WorkflowLoader)
        events = workflow.get("on", workflow.get(True))  # YAML 1.1 reads `on` as true
        if {"push", "pull_request", "merge_group", "workflow_call"} & (
            {events} if isinstance(events, str) else set(events)
        ):
            for job in workflow.get("jobs", {}).values():
                job_counts = counts(job)
                for step in job.get("steps", []):
                    script = _script(step)
                    yield script, job_counts and counts(step) and not _ignores_failure(script)


def _script(step: Any) -> str:
    """Return the script that a workflow step runs itself, or hands to an action that runs it."""
    if "run" in step:
        return str(step["run"])
    given = " ".join(str(value) for key, value in (step.get("with") or {}).items() if key in _COMMAND_INPUTS)
    tool = re.search("cargo|gradle", str(step.get("uses")))
    return f"{tool[0]} {given}" if tool else given


def _ignores_failure(script: str) -> bool:
    lines = list(code_lines(script))
    if lines[:1] == ["exit 0"]:
        return True
    reads_status = re.search(r"\$\?|PIPESTATUS|\|\||set -e|\bif\b", script)
    return "set +e" in lines and not reads_status and lines[-1].startswith(("exit 0", "echo", "true"))
