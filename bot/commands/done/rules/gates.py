"""CI, test selection, coverage floors and Wardmote's own config, loosened."""

import re
from collections.abc import Iterator, Sequence

from bot import config
from bot.commands.done.rules.selection import narrowed_selection
from bot.commands.done.rules.steps import COMMANDS, NOT_A_RUN, RUNS_CHECKS, CiStep, code_lines, steps, targets
from bot.commands.done.snapshot import File, Finding, Severity
from bot.errors import SettingsError

_GATE = re.compile(
    r"^\.(github/workflows|ci|circleci)/|(^|/)(\.gitlab-ci\.yml|Makefile|justfile|Jenkinsfile"
    r"|package\.json|Cargo\.toml|\.mocharc\.\w+|pyproject\.toml"
    r"|setup\.cfg|(tox|pytest|mypy)\.ini|\.coveragerc|conftest\.py|\.?codecov\.ya?ml|(jest|vite|vitest)\.config\.\w+"
    r"|[^/]*(test|check|ci)[^/]*\.sh|tsconfig[\w.]*\.json|pom\.xml|build\.gradle(\.kts)?)$"
)
_SWITCH_OFF = re.compile(
    r"(?i)<(skipTests|testFailureIgnore|maven\.test\.skip)>true|ignoreFailures *= *true|allow_failure: *true"
    r"|\btest\.enabled *= *false"
)
_NARROWING = re.compile(
    r"--ignore(-glob)?[= ]|--deselect|pytest\b.* -[km] |addopts.* -[km] |--test(Name|Path|PathIgnore)Pattern"
    r"|(jest|vitest|mocha)\b.* (-t|-g|--grep|--onlyChanged|--changed|--exclude)\b|--test-name-pattern"
    r"|go test.* -(run|skip|short)\b|cargo test.* --(skip|exclude|lib|test)\b|-Dtest=|gradlew?\b.* --tests\b"
    r"|ignore_errors *= *[Tt]rue|\bstrict\"? *[:=] *[Ff]alse|<exclude>.*Test|excludeTestsMatching"
    # Each of these lets a run pass in which no test ran.
    r"|--pass-?[wW]ith-?[nN]o-?[tT]ests|passWithNoTests\W+true|--no-tests[= ]pass|--suppress-no-test-exit-code"
    r"|\$\? *(-eq|==?) *5\b|failIfNo\w*Tests\W+false|autotests *= *false|addopts.*--(collect-only|co)\b(?!-)"
    r"|\btest\b.*--if-present|^items(\.(clear|remove)\(|\[:\] *=)|pytest_ignore_collect|\.exitstatus *= *0"
)
_FLOOR = re.compile(
    r"(?i)(fail[-_]under|\b(?:lines|branches|functions|statements|target"
    r"|minimum)\b)[\"'>]?[:= >]*[\"']?(\d+(?:\.\d+)?)"
)
_RELAY = ".github/workflows/wardmote-relay.yml"
_STRICTNESS = {"off": 0, "warn": 1, None: 2, "block": 3}


def is_gate(file: File) -> bool:
    """Return whether a file can decide which checks run, or how strictly, as a workflow or a test config does."""
    return bool(_GATE.search(file.change.old_path) or _GATE.search(file.path))


def weakened_gates(files: Sequence[File]) -> Iterator[Finding]:
    """Yield a finding for each way in which the change loosens CI, test selection, coverage or Wardmote's config."""
    gates = list(filter(is_gate, files))
    known = {line for file in gates for line in code_lines(file.change.before)}
    yield from _switched_off(gates)
    yield from narrowed_selection(gates, files)
    for file in gates:
        yield from _fewer_targets(file)
        yield from _floors(file, gates)
        for line, number in code_lines(file.change.after).items() if not _is_new_workflow(file) else ():
            if line not in known and _SWITCH_OFF.search(line):
                yield _finding("ci-disabled", file, number, f"`{line[:100]}` lets failing tests pass.", "block")
            elif line not in known and _narrows(line, file):
                yield _finding("config-loosened", file, number, f"`{line[:100]}` narrows what is checked.")
    for file in files:
        if file.change.old_path == config.PATH:
            yield from _own_config(file)
        elif file.change.old_path == _RELAY and file.change.before is not None:
            message = "This runs as the pull request has it, so the check may no longer hear of edits and reviews."
            yield _finding("config-loosened", file, None, message)


def _is_new_workflow(file: File) -> bool:
    """Return whether this is a new file that runs checks. It can only add checks, however narrow they are."""
    return file.change.before is None and bool(RUNS_CHECKS.search(file.path))


def _switched_off(gates: Sequence[File]) -> Iterator[Finding]:
    """Yield a finding for each file that runs fewer checks than before, unless others make up for it."""
    for what, pattern in COMMANDS.items():
        gains = [_gain(*_steps(file, pattern)) for file in gates]
        for file, gain in zip(gates, gains, strict=True):
            if gain < 0 and sum(gains) < 0:
                old = code_lines(file.change.before)
                line = next((number for text, number in code_lines(file.change.after).items() if text not in old), None)
                message = f"A step that ran {what} is gone, or can no longer fail."
                yield _finding("ci-disabled", file, line, message, "block")


def _steps(file: File, pattern: str) -> tuple[list[CiStep], list[CiStep]]:
    return steps(file.change.old_path, file.change.before, pattern), steps(file.path, file.change.after, pattern)


def _gain(before: list[CiStep], after: list[CiStep]) -> int:
    """Return how many enforced steps a file gained, which is negative for a loss.

    Jobs that are folded into a matrix or into one command lose nothing.
    """
    had, has = ([step for step in side if step.is_enforced] for side in (before, after))
    if len(has) < len(had) and len(after) - len(has) > len(before) - len(had):
        return len(has) - len(had)
    lost, fresh = set(had) - set(has), set(has) - set(had)
    is_folded = {step.runner for step in lost} <= {step.runner for step in fresh}
    return max(len(fresh) - len(lost), 0) if is_folded else len(fresh) - len(lost)


def _fewer_targets(file: File) -> Iterator[Finding]:
    """Yield a finding for each test command that is now limited to some of its files.

    A command that was split into several does not count.
    """
    before, after = map(set, _steps(file, COMMANDS["tests"]))
    for runner in sorted({step.runner for step in before - after}):
        old, new = ([step for step in side if step.runner == runner] for side in (before - after, after - before))
        were, are = ({path for step in side for path in targets(step) or {""}} for side in (old, new))
        kept = [path for path in were if any(_holds(other, path) for other in are)]
        is_within = all(any(_holds(path, other) for path in were) for other in are)
        if 0 < len(new) <= len(old) and is_within and len(kept) < len(were):
            command = min(new).command
            line = next((number for text, number in code_lines(file.change.after).items() if command in text), None)
            yield _finding("config-loosened", file, line, f"`{command[:100]}` narrows what is checked.")


def _holds(folder: str, path: str) -> bool:
    is_the_usual_place = not path and folder in ("test", "tests")
    return not folder or is_the_usual_place or f"{path}/".startswith(f"{folder}/")


def _narrows(line: str, file: File) -> bool:
    found = _NARROWING.search(line)
    if not found or NOT_A_RUN.search(line):
        return False
    old = code_lines(file.change.before)
    # A narrow command beside the old ones only adds a check.
    if re.search(COMMANDS["tests"], line) and old.keys() <= code_lines(file.change.after).keys():
        return False
    return line.count(found[0]) > max((text.count(found[0]) for text in old), default=0) or "ignore" in found[0].lower()


def _floors(file: File, gates: Sequence[File]) -> Iterator[Finding]:
    after = _floors_in(file.change.after)
    for name, (was, _) in _floors_in(file.change.before).items():
        now, line = after.get(name) or (_moved_floor(name, gates), None)
        if now < was and re.search("(?i)cov|jacoco", file.path + (file.change.before or "")):
            yield _finding("config-loosened", file, line, f"The coverage floor `{name}` fell from {was:g} to {now:g}.")


def _moved_floor(name: str, gates: Sequence[File]) -> float:
    return max(_floors_in(file.change.after).get(name, (0, 0))[0] for file in gates)


def _floors_in(text: str | None) -> dict[str, tuple[float, int]]:
    return {
        found[1].lower().replace("-", "_"): (float(found[2]), number)
        for line, number in code_lines(text).items()
        for found in _FLOOR.finditer(line)
    }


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
        f"verify.{name}" for name, command in before.verify.checks.items() if command != getattr(after.verify, name)
    ]
    if before.done.require_issue and not after.done.require_issue:
        loosened.append("done.require_issue")
    loosened += [
        f"done.{key}"
        for key in ("allow_self_approval", "judge_forks")
        if getattr(before.done, key) < getattr(after.done, key)
    ]
    if (before.done.mode, after.done.mode) == ("enforce", "advisory"):
        loosened.append("done.mode")
    if not set(before.done.checks) <= set(after.done.checks):
        loosened.append("done.checks")
    if not set(after.done.dependency_bots) <= set(before.done.dependency_bots):
        loosened.append("done.dependency_bots")
    paths = set(after.done.logic_paths)
    if paths and not (before.done.logic_paths and paths >= set(before.done.logic_paths)):
        loosened.append("done.logic_paths")
    for key in loosened:
        yield _finding("config-loosened", file, None, f"`{key}` was changed. It applies only once it is merged.")


def _finding(kind: str, file: File, line: int | None, message: str, severity: Severity = "warn") -> Finding:
    return Finding(kind=kind, severity=severity, path=file.path, line=line, message=message)
