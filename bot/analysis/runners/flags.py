"""Asks the runners in a test command to report each test, and to go on after a failure. The tests see no change."""

import re
import shlex
from collections.abc import Mapping

from bot.analysis.runners import steps
from bot.analysis.runners.steps import Step

_GO_ON = "--continue-on-collection-errors --maxfail=0"
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_VARIABLES = r"(?:\w+=\S*\s+)*"
_WRAPPER = r"(?:\S*/)?(?:uvx?|poetry|pdm|hatch|pipenv|pixi|rye|env|xvfb-run|timeout|time)\s(?!.*\b(?:install|add)\s).*?"
PYTEST = re.compile(
    rf"^{_VARIABLES}(?:{_WRAPPER}(?<!--with )(?<!\S))?(?:\S*/)?py\.?test(?=\s|$)|\s-m ?pytest(?=\s|$)", re.DOTALL
)
GO = re.compile(r"(?:^|[\s/])go test(?: -C[ =]\S+)?(?=\s|$)")
CARGO = re.compile(r"(?:^|[\s/])cargo(?: \+\S+)? test(?=\s|$)")
UNITTEST = re.compile(r"\s-m ?unittest(?=\s|$)")
_GRADLE = re.compile(r"(?:^|[\s/])gradlew?(?=\s)")
_JEST = re.compile(r"[\s/]jest(?:\.js)?(?=\s|$)")
_VITEST = re.compile(r"\svitest(?=\s|$)")
_QUIET = re.compile(r"\s(?:-q|--quiet)(?=\s|$)")


def reporting(command: str, scripts: Mapping[str, str], folder: str) -> str:
    """Return the command with the flags that its runners need. Reports in files go into `folder`."""
    for number, step in reversed(list(enumerate(steps.split(command)))):
        text = _flagged(step, scripts, f"{folder}/{number}")
        command = command[: step.end - len(step.text)] + text + command[step.end :]
    return command


def unquoted(text: str) -> str:
    """Return a step with its quoted parts blanked, as a runner that is named in one is only another's argument."""
    return _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)


def for_pytest(report: str) -> str:
    """Return the flags with which pytest runs every test that it can load, and writes `report` with `.xml` added."""
    return f"{_GO_ON} {shlex.quote(f'--junitxml={report}.xml')}"


def _flagged(step: Step, scripts: Mapping[str, str], report: str) -> str:
    text, bare = step.text, unquoted(step.text)
    if found := PYTEST.search(bare):
        has_chosen = "no:junitxml" in text or "--junit" in text
        return _last(text, found.end(), _GO_ON if has_chosen else for_pytest(report))
    if (found := GO.search(bare)) and "-json" not in text:
        return f"{text[: found.end()]} -v{text[found.end() :]}"
    if found := CARGO.search(bare):
        flags = "" if "--no-fail-fast" in text else " --no-fail-fast"
        return text[: found.end()] + flags + _QUIET.sub("", text[found.end() :])
    if found := UNITTEST.search(bare):
        return _last(text, found.end(), "-v")
    if _GRADLE.search(bare) and "--continue" not in text:
        return f"{text} --continue"
    return _for_node(step, scripts, report)


def _for_node(step: Step, scripts: Mapping[str, str], report: str) -> str:
    """Add Jest's or Vitest's flags where the command sets `NODE_OPTIONS`, and so drops the hook that would."""
    script = steps.script_run_by(step, scripts)
    inner = steps.split(scripts[script[1]]) if script else [step]
    runner = inner[-1].text if inner else ""
    if "NODE_OPTIONS=" not in step.text + runner or "--outputFile" in step.text + runner:
        return step.text
    dashes = " --" if script and script[0] in ("npm", "node") and " -- " not in step.text else ""
    if _JEST.search(f" {runner}"):
        return f"{step.text}{dashes} --ci --json {shlex.quote(f'--outputFile={report}.json')}"
    if _VITEST.search(f" {runner}"):
        output = shlex.quote(f"--outputFile.junit={report}.xml")
        return f"{step.text}{dashes} --run --reporter=default --reporter=junit {output}"
    return step.text


def _last(text: str, start: int, flags: str) -> str:
    """Put flags after all the others that follow `start`, so that they win, but before any `--`."""
    options, dashes, rest = text[start:].partition(" -- ")
    return f"{text[:start]}{options} {flags}{dashes}{rest}"
