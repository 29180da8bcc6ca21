"""What a project's GitHub workflows run, and which versions of its tools they install."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from bot.analysis.projects import shell
from bot.analysis.projects.files import Files, at, items, strings, table
from bot.analysis.projects.shell import UNKNOWN, Step

_EVENTS = {"pull_request", "pull_request_target", "push", "merge_group", "workflow_call"}
_ASIDE = re.compile(
    r"(?i)bench|perf|codspeed|fuzz|release|publish|deploy|\bdocs?\b|codeql|downstream|nightly|miri|wasm|e2e|wardmote"
)
"""The names of workflows and jobs that do something other than check a change in the usual way."""
_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")
_NOT_FOR_TESTS = re.compile(r"COLOR|COV|TOKEN|SECRET|KEY|PASSWORD|^(PIP|UV|TOX)|^(CI|PATH|HOME)$")


class Workflows:
    """The workflows that check a project's changes on Linux."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._steps = list(self._all_steps())

    def commands(self, folder: str = ".") -> list[Step]:
        """Return the commands that run in a folder, with those of the project's own shell scripts that they start."""
        found = []
        for source, job, step in self._steps:
            where = step.get("working-directory") or at(job, "defaults", "run", "working-directory") or "."
            script = step.get("run")
            if not isinstance(script, str) or (str(where).removeprefix("./").rstrip("/") or ".") != folder:
                continue
            variables = [
                f"{name}={shlex.quote(value)}"
                for name, value in table(step, "env").items()
                if isinstance(value, str) and re.fullmatch(r"\w+", name) and not _NOT_FOR_TESTS.search(name)
            ]
            for command in shell.steps(_filled_in(script, job), source):
                if command.program in ("cd", "pushd"):
                    break
                found.append(Step(command.words, source, (*variables, *command.variables)))
                found += self._script(command)
        return found

    def inputs(self, action: str, name: str) -> list[str]:
        """Return each value that an action is given for an input, over all of its job's matrix."""
        found = []
        for _, job, step in self._steps:
            if str(step.get("uses", "")).partition("@")[0] == action:
                for value in strings(step, "with", name):
                    whole = _EXPRESSION.fullmatch(value.strip())
                    found += _values(whole[1], job) if whole else value.split()
        return found

    def _all_steps(self) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
        paths = self._files.matching(r"\.github/workflows/[^/]+\.ya?ml")
        for path in sorted(paths, key=lambda path: not re.search(r"/(ci|tests?|main|build)\.", path)):
            workflow = self._files.yaml(path)
            events = {*table(workflow, "on"), *strings(workflow, "on")}
            if not events & _EVENTS or _is_aside(path.rpartition("/")[2]):
                continue
            for name in table(workflow, "jobs"):
                job = {"defaults": workflow.get("defaults"), **table(workflow, "jobs", name)}
                job["env"] = table(workflow, "env") | table(job, "env")
                if _is_aside(name) or re.match("windows|macos", str(job.get("runs-on"))):
                    continue
                for step in map(table, items(job, "steps")):
                    if not re.search(r"(?i)== *'(windows|macos)", str(step.get("if"))):
                        yield from ((f"{path}, job {name}", job, one) for one in self._composite(step) or [step])

    def _composite(self, step: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the steps of the project's own action that a step uses, if it uses one."""
        if not (used := str(step.get("uses", ""))).startswith("./"):
            return []
        paths = [f"{used[2:].rstrip('/')}/action.{ending}" for ending in ("yml", "yaml")]
        return [
            table(one)
            for path in paths
            if self._files.has(path)
            for one in items(self._files.yaml(path), "runs", "steps")
        ]

    def _script(self, command: Step) -> Iterator[Step]:
        words = command.words[1:] if command.program in ("sh", "bash") else command.words
        path = shell.unquoted(words[0]).removeprefix("./") if words else ""
        if self._files.has(path) and re.match(r"#!.*sh\b", text := self._files.text(path)) and not path.endswith("w"):
            # Such scripts often put a variable before a program, for the folder of a virtual environment.
            yield from shell.steps(re.sub(r"(?m)^(\s*)\$\{\w+\}(?=\w)", r"\1", text), path)


def _is_aside(name: str) -> bool:
    return bool(_ASIDE.search(name)) and not re.search(r"(?i)\b(tests?|ci)\b.*(release|publish|deploy)", name)


def _values(expression: str, job: dict[str, Any]) -> list[str]:
    """Return the values that an expression takes, where it names a variable or a matrix's key, or has a default."""
    for option in map(str.strip, expression.split("||")):
        context, *keys = option.split(".")
        found = []
        if literal := re.fullmatch(r"'([^']*)'", option):
            found = [literal[1]]
        elif context == "env":
            found = strings(job, "env", *keys)
        elif context == "matrix" and keys:
            matrix = table(job, "strategy", "matrix")
            entries = [*items(matrix, keys[0]), *(at(row, keys[0]) for row in items(matrix, "include"))]
            found = [value for entry in entries for value in strings(entry, *keys[1:])]
        if found := [value for value in found if "${{" not in value]:
            return found
    return []


def _filled_in(script: str, job: dict[str, Any]) -> str:
    return _EXPRESSION.sub(lambda found: _first_value(found[1], job), script)


def _first_value(expression: str, job: dict[str, Any]) -> str:
    """Return the text to put in a command for an expression: its value in the matrix's first job, if that is known."""
    key = re.match(r"\s*matrix\.([\w-]+)", expression)
    matrix = table(job, "strategy", "matrix")
    if key and key[1] not in matrix and set(matrix) - {"include", "exclude"}:  # only the added jobs have a value
        return next(iter(_values(expression.partition("||")[2], job)), "")
    return next(iter(_values(expression, job)), UNKNOWN)
