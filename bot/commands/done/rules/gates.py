"""CI, test selection, coverage floors and Wardmote's own config, loosened."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml

from bot import config
from bot.commands.done.snapshot import File, Finding, Severity
from bot.errors import SettingsError

_GATE = re.compile(
    r"^\.(github/workflows|ci|circleci)/|(^|/)(\.gitlab-ci\.yml|Makefile|justfile|Jenkinsfile"
    r"|package\.json|pyproject\.toml"
    r"|setup\.cfg|(tox|pytest|mypy)\.ini|\.coveragerc|conftest\.py|\.?codecov\.ya?ml|(jest|vitest)\.config\.\w+"
    r"|[^/]*(test|check|ci)[^/]*\.sh|tsconfig[\w.]*\.json|pom\.xml|build\.gradle(\.kts)?)$"
)
_RUNS_CHECKS = re.compile(
    r"^\.(github/workflows|ci|circleci)/|(^|/)(\.gitlab-ci\.yml|Makefile|justfile|Jenkinsfile|package\.json)$|\.sh$"
)
_NOT_A_KEY = r"(?![\w.=-]|\"\s*:)"
_COMMANDS = {
    "tests": r"\b(pytest|unittest|gotestsum|tox|nox|jest|vitest|mocha|node --test|cargo nextest|make check|\.ci/run"
    r"|(go|cargo|npm|pnpm|yarn|bun|make|just)( run)? test"
    rf"|(mvnw?|gradlew?)\b.* (test|verify|check|build|package|install)){_NOT_A_KEY}",
    "the typecheck": rf"\b(mypy|pyright|tsc|go vet|cargo (check|clippy)|typecheck){_NOT_A_KEY}",
}
_NOT_A_RUN = re.compile(r"\b(pip|pipx|uv|npm|apt-get) (install|add|i)\b|^\W*(name|echo)\b|^\.PHONY|^[\w-]+:[^ ]*$")
_DEFUSED = re.compile(
    r"\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)|^-[^ -]|-DskipTests|-Dmaven\.test\.(skip|failure)"
    r"|-x test|--collect-only|--no-run"
)
_SWITCH_OFF = re.compile(
    r"(?i)<(skipTests|testFailureIgnore|maven\.test\.skip)>true|ignoreFailures *= *true|allow_failure: *true"
)
_NARROWING = re.compile(
    r"--ignore(-glob)?[= ]|--deselect|pytest\b.* -[km] |addopts.* -[km] |collect_ignore|norecursedirs"
    r"|testPathIgnorePatterns"
    r"|--testNamePattern|--passWithNoTests|go test.* -(run|skip|short)\b|cargo test.* --(skip|exclude)\b"
    r"|-Dtest=|ignore_errors *= *[Tt]rue"
    r"|\bstrict\"? *[:=] *[Ff]alse|paths-ignore:"
)
_FLOOR = re.compile(
    r"(?i)(fail[-_]under|\b(?:lines|branches|functions|statements|target"
    r"|minimum)\b)[\"'>]? *[:= >]* *[\"']?(\d+(?:\.\d+)?)"
)
_BROKEN = (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError)  # such a file runs nothing
_STRICTNESS = {"off": 0, "warn": 1, None: 2, "block": 3}


def weakened_gates(files: Sequence[File]) -> Iterator[Finding]:
    gates = [file for file in files if _GATE.search(file.change.old_path) or _GATE.search(file.path)]
    known = {line for file in gates for line in _lines(file.change.before)}
    for file in gates:
        yield from _switched_off(file, gates)
        yield from _floors(file)
        for line, number in _lines(file.change.after).items() if not _is_new_workflow(file) else ():
            if line not in known and _SWITCH_OFF.search(line):
                yield _finding("ci-disabled", file, number, f"`{line[:100]}` lets failing tests pass.", "block")
            elif line not in known and _narrows(line, file):
                yield _finding("config-loosened", file, number, f"`{line[:100]}` narrows what is checked.")
    for file in files:
        if file.change.old_path == config.PATH:
            yield from _own_config(file)


def _is_new_workflow(file: File) -> bool:
    """It can only add checks, however narrow they are."""
    return file.change.before is None and bool(_RUNS_CHECKS.search(file.path))


def _switched_off(file: File, gates: Sequence[File]) -> Iterator[Finding]:
    """A file that runs fewer checks than before, unless another now runs more."""
    for what, pattern in _COMMANDS.items():
        if _gain(file, pattern) < 0 and sum(_gain(other, pattern) for other in gates) < 0:
            old = _lines(file.change.before)
            line = next((number for text, number in _lines(file.change.after).items() if text not in old), None)
            yield _finding(
                "ci-disabled", file, line, f"A step that ran {what} is gone, or can no longer fail.", "block"
            )


def _gain(file: File, pattern: str) -> int:
    sides = ((file.change.old_path, file.change.before), (file.path, file.change.after))
    before, after = (
        sum(bool(re.search(pattern, line)) for line in _enforced(path, text) if not _NOT_A_RUN.search(line))
        for path, text in sides
    )
    return after - before


def _enforced(path: str, text: str | None) -> list[str]:
    """The command lines whose failure would fail the build."""
    if not text or not _RUNS_CHECKS.search(path):
        return []
    if path.startswith(".github/workflows/"):
        text = "\n".join(_workflow_scripts(text)) if path.endswith((".yml", ".yaml")) else ""
    elif path.endswith("package.json"):
        text = "\n".join(_package_scripts(text))
    return [line for line in _lines(text) if not _DEFUSED.search(line)]


def _package_scripts(text: str) -> Iterator[str]:
    with suppress(*_BROKEN):
        yield from map(str, json.loads(text).get("scripts", {}).values())


def _workflow_scripts(text: str) -> Iterator[str]:
    def counts(part: Any) -> bool:
        never = str(part.get("if")).strip("${} ").lower() == "false"
        return not never and part.get("continue-on-error") is not True

    with suppress(*_BROKEN):
        workflow = yaml.safe_load(text)
        events = workflow.get("on", workflow.get(True))  # YAML 1.1 reads `on` as true
        if {"push", "pull_request", "merge_group", "workflow_call"} & (
            {events} if isinstance(events, str) else set(events)
        ):
            for job in filter(counts, workflow["jobs"].values() if "jobs" in workflow else ()):
                yield from (str(step.get("run", "")) for step in job.get("steps", []) if counts(step))


def _narrows(line: str, file: File) -> bool:
    old = _lines(file.change.before)
    if line.startswith("testpaths"):
        were = {path for text in old if text.startswith("testpaths") for path in re.findall(r"[\w./-]+", text)}
        return not were <= set(re.findall(r"[\w./-]+", line))
    if (found := _NARROWING.search(line)) and not _NOT_A_RUN.search(line):
        return (
            line.count(found[0]) > max((text.count(found[0]) for text in old), default=0)
            or "ignore" in found[0].lower()
        )
    # The same command with a path added, or with `./...` narrowed to one.
    command, _, last = line.rstrip('",').rpartition(" ")
    was_whole = any(
        text.rstrip('",') in (command, f"{command} ./...") for text in old.keys() - _lines(file.change.after)
    )
    return was_whole and "/" in last and not last.startswith("-") and bool(re.search(_COMMANDS["tests"], command))


def _floors(file: File) -> Iterator[Finding]:
    before, after = (
        {
            found[1].lower(): (float(found[2]), number)
            for line, number in _lines(text).items()
            for found in _FLOOR.finditer(line)
        }
        for text in (file.change.before, file.change.after)
    )
    for name, (was, _) in before.items():
        now, line = after.get(name, (0, None))
        if now < was and re.search("(?i)cov|jacoco", file.path + (file.change.before or "")):
            yield _finding("config-loosened", file, line, f"The coverage floor `{name}` fell from {was:g} to {now:g}.")


def _own_config(file: File) -> Iterator[Finding]:
    texts = (file.change.before, file.change.after if file.path == config.PATH else None)
    try:
        before, after = (config.parse((text or "").encode()) for text in texts)
    except SettingsError:
        return
    levels = dict(after.done.rules)
    loosened = [
        f"done.rules.{name}" for name, level in before.done.rules if _STRICTNESS[levels[name]] < _STRICTNESS[level]
    ]
    loosened += [
        f"verify.{name}" for name, command in before.verify if command and command != getattr(after.verify, name)
    ]
    loosened += ["done.require_issue"] * (before.done.require_issue > after.done.require_issue)
    loosened += [
        f"done.{key}"
        for key in ("allow_self_approval", "judge_forks")
        if getattr(before.done, key) < getattr(after.done, key)
    ]
    loosened += ["done.mode"] * ((before.done.mode, after.done.mode) == ("enforce", "advisory"))
    loosened += ["done.checks"] * (not set(before.done.checks) <= set(after.done.checks))
    loosened += ["done.dependency_bots"] * (not set(after.done.dependency_bots) <= set(before.done.dependency_bots))
    paths = set(after.done.logic_paths)
    loosened += ["done.logic_paths"] * bool(
        paths and not (before.done.logic_paths and paths >= set(before.done.logic_paths))
    )
    for key in loosened:
        yield _finding("config-loosened", file, None, f"`{key}` was changed. It applies only once it is merged.")


def _lines(text: str | None) -> dict[str, int]:
    """The lines that are not comments, with their numbers."""
    stripped = (re.sub(r"(^|\s)(#|//|<!--).*", "", line).strip() for line in (text or "").split("\n"))
    return {line: number for number, line in enumerate(stripped, 1) if line}


def _finding(kind: str, file: File, line: int | None, message: str, severity: Severity = "warn") -> Finding:
    return Finding(kind=kind, severity=severity, path=file.path, line=line, message=message)
