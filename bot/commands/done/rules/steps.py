"""The commands that a workflow, a script or a package runs, and which of them run tests or the typecheck."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.analysis.patterns import LinePattern
from bot.commands.done.rules import shell
from bot.commands.done.rules.scripts import scripts
from bot.commands.done.rules.shell import Script

NOT_A_RUN = re.compile(
    r"\b(pip3?|pipx|uv( tool)?|npm|pnpm|yarn|apt-get|gem|go|cargo|composer) (install|add|i|require)\b"
    r"|^\W*(name|echo|printf|rm|mkdir|cd|cp|mv|chmod|export|set|which)\b|^\.PHONY|^[\w-]+:[^ ]*$"
)
_NOT_A_KEY = r"(?![\w.=/-]|\"\s*:)"
_OPTIONS = r"( [+-]\S++( \S++)??){0,3}"
_CHORE = r"build|clean|install|setup|deps|prepare|lint|format|style|doc|report|upload|watch|update|fixture|gen|release"
_NAMED_FOR_TESTS = rf"(?![\w:.-]{{0,60}}(?:{_CHORE}))[\w:.-]{{0,40}}?((?<!la)(?<!at)test|spec\b|\bunit|\be2e)"
_TESTS = (
    r"\b(pytest|unittest|gotestsum|jest|vitest|mocha|ava|jasmine|rspec|phpunit|paratest|bin/pest|ctest|node --test"
    rf"|(tox|nox)(?!.{{0,40}} -[es] ?({_CHORE}|typ|mypy))|make check|\.ci/run|rake(?! [\w-])|cypress run"
    rf"|(go|cargo|deno|turbo|hatch|bazel|playwright|manage\.py|dotnet|rails|artisan|swift|mix){_OPTIONS}( run)? test"
    rf"|(npm|pnpm|yarn|bun|make|just|task|rake|composer){_OPTIONS}( run| run-script)? (?!-){_NAMED_FOR_TESTS}[\w:-]*"
    rf"|(?<!tests/)(scripts?|bin|ci)/{_NAMED_FOR_TESTS}[\w-]*(\.sh)?|cargo (nextest|llvm-cov|tarpaulin)){_NOT_A_KEY}"
)
_BUILD_TOOL, _GOAL = (
    r"\b(mvnw?|gradlew?)\b",
    rf"[ :](\w{{0,40}}[tT]ests?|verify|check|build|package|install){_NOT_A_KEY}",
)
_TYPECHECK = rf"\b(mypy|pyright|tsc|go vet|cargo (check|clippy)|type-?check|phpstan|psalm){_NOT_A_KEY}"
CHECKS = {"tests": LinePattern(_TESTS, (_BUILD_TOOL, _GOAL)), "the typecheck": LinePattern(_TYPECHECK)}
COMMANDS = {"tests": f"{_TESTS}|{_BUILD_TOOL}.*{_GOAL}", "the typecheck": _TYPECHECK}
"""`CHECKS` as patterns for `steps`, which are slow on a long line."""
RUNS_NOTHING = re.compile(
    r"-D ?(skipTests|maven\.test\.(skip|failure\.ignore)|testFailureIgnore)(?!=false)"
    r"|(-x|--exclude-task) :?test(?![\w/])|--(failure-exit-code[ =]0|exit-zero)\b"
    r"|--(collect-only|co|no-run|listTests|list-tests|dry-run|notest|version|help)(?![\w-])"
)
_FLAG_WITHOUT_VALUE = re.compile(r"-[vqxs]+|--|-race|-cover|--(verbose|quiet|ci|coverage|run)|.*=.*")


class CiStep(NamedTuple):
    """A command line that runs a check, the tool that it calls, and whether its failure fails the build."""

    command: str
    runner: str
    is_enforced: bool


class Command(NamedTuple):
    """A command that does some work, with the script that it is in."""

    text: str
    counts: bool
    """Whether it is run, and its failure fails the build."""
    script: Script


def commands_in(path: str, text: str | None) -> list[Command]:
    """Return the commands of a file, but not those that only install, print or tidy up."""
    return [
        Command(command, counts and script.counts, script)
        for script in scripts(path, text)
        for block in script.blocks
        for command, counts in shell.commands(block, stops=script.stops, has_pipefail=script.has_pipefail)
        if not (shell.DOES_NOTHING.match(command) or NOT_A_RUN.search(command))
    ]


def steps(path: str, text: str | None, pattern: str) -> list[CiStep]:
    """Return a step for each command in a workflow, script or package that matches `pattern`."""
    return [step for step, _ in _matching(commands_in(path, text), LinePattern(pattern))]


def runs_of(what: str, commands: list[Command]) -> list[tuple[CiStep, Script]]:
    """Return the steps that run one of `CHECKS`, each with its script.

    A script that is named for tests, and calls no tool that we know, is one step whose runner is that name.
    """
    runs = list(_matching(commands, CHECKS[what]))
    known = {id(script) for _, script in runs}
    named: dict[int, list[Command]] = {}
    for command in commands if what == "tests" else ():
        if id(command.script) not in known and is_named_for_tests(command.script):
            named.setdefault(id(command.script), []).append(command)
    for own in named.values():
        script = own[0].script
        runs.append((CiStep(script.name, script.name, any(command.counts for command in own)), script))
    return runs


def is_named_for_tests(script: Script) -> bool:
    """Return whether a script has a name such as `test:unit` or "Run tests", and not `build-tests`."""
    name = script.name[:100].lower()
    if " " in name:
        return bool(re.match(rf"(run )?((?!{_CHORE})[\w-]+ )?(tests?|specs)( suite)?( \(| on | with |$)", name))
    return bool(re.match(_NAMED_FOR_TESTS, name)) and not name.startswith(("pre", "post"))


def _matching(commands: list[Command], pattern: LinePattern) -> Iterator[tuple[CiStep, Script]]:
    for text, counts, script in commands:
        if found := pattern.search(text):
            runner = found[0].split()[0] if re.match(_BUILD_TOOL, found[0]) else found[0]
            yield CiStep(text, runner, counts and not RUNS_NOTHING.search(text)), script


def targets(step: CiStep) -> set[str]:
    """Return the files and folders that a command is limited to."""
    words = re.split(r"[|&;>]", step.command.partition(step.runner)[2])[0].split()
    free = (
        word.strip("\"',")
        for previous, word in zip(["--", *words], words, strict=False)
        if not word.startswith("-") and (not previous.startswith("-") or _FLAG_WITHOUT_VALUE.fullmatch(previous))
    )
    paths = (word for word in free if "$" not in word and re.search(r"/|\.(py|[jt]sx?|rb|php)\b|^(tests?|spec)$", word))
    return {path.removesuffix("...").removeprefix("./").rstrip("/") for path in paths}


def holds(target: str, path: str) -> bool:
    """Return whether a command's target takes in a path. An empty one stands for all the tests."""
    is_the_usual_place = not path and target in ("test", "tests", "spec")
    return not target or is_the_usual_place or f"{path}/".startswith(f"{target}/")
