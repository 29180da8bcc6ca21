"""The commands that a workflow, a script or a package runs, and whether their failure fails the build."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from bot.config.bounded_yaml import BoundedLoader

RUNS_CHECKS = re.compile(
    r"^\.(github/workflows|ci|circleci)/|(^|/)(\.gitlab-ci\.yml|Makefile|justfile|Jenkinsfile|package\.json)$|\.sh$"
)
NOT_A_RUN = re.compile(r"\b(pip|pipx|uv|npm|apt-get) (install|add|i)\b|^\W*(name|echo)\b|^\.PHONY|^[\w-]+:[^ ]*$")
_OWN_WORKFLOW = re.compile(r"\.github/workflows/wardmote[^/]*\.ya?ml")
_NOT_A_KEY = r"(?![\w.=-]|\"\s*:)"
COMMANDS = {
    "tests": r"\b(pytest|unittest|gotestsum|tox|nox|jest|vitest|mocha|node --test|cargo nextest|make check|\.ci/run"
    r"|(go|cargo|npm|pnpm|yarn|bun|deno|make|just|task|turbo|hatch|bazel|playwright|manage\.py)"
    r"( [+-]\S+( \S+)??){0,3}( run)? test|cargo (llvm-cov|tarpaulin)"
    rf"|(mvnw?|gradlew?)\b.* (test|verify|check|build|package|install)){_NOT_A_KEY}",
    "the typecheck": rf"\b(mypy|pyright|tsc|go vet|cargo (check|clippy)|typecheck){_NOT_A_KEY}",
}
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
    """Return a step for each command in a workflow, script or package that matches `pattern`.

    Wardmote's own workflows give none: they judge the checks, so they never stand in for one.
    """
    if not text or not RUNS_CHECKS.search(path) or _OWN_WORKFLOW.fullmatch(path):
        return []
    scripts = [(text, True)]
    if path.startswith(".github/workflows/"):
        scripts = list(_workflow_scripts(text)) if path.endswith((".yml", ".yaml")) else []
    elif path.endswith("package.json"):
        scripts = [(script, True) for script in _package_scripts(text)]
    return [
        CiStep(line, found[0], counts and not _DEFUSED.search(line))
        for script, counts in scripts
        for line in code_lines(script.replace("\\\n", " "))
        if (found := re.search(pattern, line)) and not NOT_A_RUN.search(line)
    ]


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
    most_values = 50_000  # a generated workflow can have thousands of steps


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
                for step in job.get("steps", []):
                    script = _script(step)
                    yield script, counts(job) and counts(step) and not _ignores_failure(script)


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
