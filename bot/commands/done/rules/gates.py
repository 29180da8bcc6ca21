"""CI, test selection, coverage floors and Wardmote's own config, loosened."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bot import config
from bot.analysis.patterns import LinePattern
from bot.commands.done.rules.selection import narrowed_selection
from bot.commands.done.rules.steps import CHECKS, NOT_A_RUN, RUNS_CHECKS, CiStep, code_lines, steps_by_check, targets
from bot.commands.done.snapshot import File, Finding, Severity
from bot.errors import SettingsError

_GATE = re.compile(
    r"^\.(github/workflows|ci|circleci)/|(^|/)(\.gitlab-ci\.yml|Makefile|justfile|Jenkinsfile"
    r"|package\.json|Cargo\.toml|\.mocharc\.\w+|pyproject\.toml"
    r"|setup\.cfg|(tox|pytest|mypy)\.ini|\.coveragerc|conftest\.py|\.?codecov\.ya?ml|(jest|vite|vitest)\.config\.\w+"
    r"|(?=[^/]*(test|check|ci))[^/]*\.sh|tsconfig[\w.]*\.json|pom\.xml|build\.gradle(\.kts)?)$"
)
_SWITCH_OFF = re.compile(
    r"(?i)<(skipTests|testFailureIgnore|maven\.test\.skip)>true|ignoreFailures *= *true|allow_failure: *true"
    r"|\btest\.enabled *= *false"
)
_NARROWING = LinePattern(
    r"--ignore(-glob)?[= ]|--deselect|--test(Name|Path|PathIgnore)Pattern|--test-name-pattern|-Dtest="
    r"|ignore_errors *= *[Tt]rue|\bstrict\"? *[:=] *[Ff]alse|excludeTestsMatching"
    # Each of these lets a run pass in which no test ran.
    r"|--pass-?[wW]ith-?[nN]o-?[tT]ests|passWithNoTests\W+true|--no-tests[= ]pass|--suppress-no-test-exit-code"
    r"|\$\? *(-eq|==?) *5\b|failIfNo\w{0,40}Tests\W+false|autotests *= *false"
    r"|^items(\.(clear|remove)\(|\[:\] *=)|pytest_ignore_collect|\.exitstatus *= *0",
    (r"pytest\b|addopts", " -[km] "),
    (r"(jest|vitest|mocha)\b", r" (-t|-g|--grep|--onlyChanged|--changed|--exclude)\b"),
    ("go test", r" -(run|skip|short)\b"),
    ("cargo test", r" --(skip|exclude|lib|test)\b"),
    (r"gradlew?\b", r" --tests\b"),
    ("<exclude>", "Test"),
    ("addopts", r"--(collect-only|co)\b(?!-)"),
    (r"\btest\b", "--if-present"),
)
_MOST_COMPARED = 200
_FLOOR = re.compile(
    r"(?i)(fail[-_]under|\b(?:lines|branches|functions|statements|target"
    r"|minimum)\b)[\"'>]?[:= >]*[\"']?(\d+(?:\.\d+)?)"
)
_RELAY = ".github/workflows/wardmote-relay.yml"
_STRICTNESS = {"off": 0, "warn": 1, None: 2, "block": 3}

_Steps = dict[str, list[CiStep]]
_Floors = dict[str, tuple[float, int]]


def is_gate(file: File) -> bool:
    """Return whether a file can decide which checks run, or how strictly, as a workflow or a test config does."""
    return bool(_GATE.search(file.change.old_path) or _GATE.search(file.path))


def weakened_gates(files: Sequence[File]) -> Iterator[Finding]:
    """Yield a finding for each way in which the change loosens CI, test selection, coverage or Wardmote's config."""
    gates = list(filter(is_gate, files))
    known = {line for file in gates for line in code_lines(file.change.before)}
    before = [steps_by_check(file.change.old_path, file.change.before) for file in gates]
    after = [steps_by_check(file.path, file.change.after) for file in gates]
    floors = [_floors_in(file.change.after) for file in gates]
    yield from _switched_off(gates, before, after)
    yield from narrowed_selection(gates, files)
    for file, old, new in zip(gates, before, after, strict=True):
        yield from _fewer_targets(file, set(old["tests"]), set(new["tests"]))
        yield from _floors(file, floors)
        if not _is_new_workflow(file):
            yield from _loosening_lines(file, known)
    for file in files:
        if file.change.old_path == config.PATH:
            yield from _own_config(file)
        elif file.change.old_path == _RELAY and file.change.before is not None:
            message = "This runs as the pull request has it, so the check may no longer hear of edits and reviews."
            yield _finding("config-loosened", file, None, message)


def _is_new_workflow(file: File) -> bool:
    """Return whether this is a new file that runs checks. It can only add checks, however narrow they are."""
    return file.change.before is None and bool(RUNS_CHECKS.search(file.path))


def _switched_off(gates: Sequence[File], before: list[_Steps], after: list[_Steps]) -> Iterator[Finding]:
    """Yield a finding for each file that runs fewer checks than before, unless others make up for it."""
    for what in CHECKS:
        gains = [_gain(had[what], has[what]) for had, has in zip(before, after, strict=True)]
        is_a_loss = sum(gains) < 0
        for file, gain in zip(gates, gains, strict=True):
            if gain < 0 and is_a_loss:
                old = code_lines(file.change.before)
                line = next((number for text, number in code_lines(file.change.after).items() if text not in old), None)
                message = f"A step that ran {what} is gone, or can no longer fail."
                yield _finding("ci-disabled", file, line, message, "block")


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


def _fewer_targets(file: File, before: set[CiStep], after: set[CiStep]) -> Iterator[Finding]:
    """Yield a finding for each test command that is now limited to some of its files.

    A command that was split into several does not count.
    """
    lost, fresh = before - after, after - before
    for runner in sorted({step.runner for step in lost}):
        old, new = ([step for step in side if step.runner == runner] for side in (lost, fresh))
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


def _loosening_lines(file: File, known: set[str]) -> Iterator[Finding]:
    """Yield a finding for each new line that lets failing tests pass, or narrows what is checked."""
    old, new = code_lines(file.change.before), code_lines(file.change.after)
    only_adds = old.keys() <= new.keys()
    compared = 0
    for line, number in new.items():
        if line in known:
            continue
        if _SWITCH_OFF.search(line):
            yield _finding("ci-disabled", file, number, f"`{line[:100]}` lets failing tests pass.", "block")
        elif (found := _NARROWING.search(line)) and not NOT_A_RUN.search(line):
            if only_adds and CHECKS["tests"].search(line):  # a narrow command beside the old ones only adds a check
                continue
            compared += 1
            if compared > _MOST_COMPARED or _narrows_more(line, found[0], old):
                yield _finding("config-loosened", file, number, f"`{line[:100]}` narrows what is checked.")


def _narrows_more(line: str, flag: str, old: Iterable[str]) -> bool:
    return "ignore" in flag.lower() or line.count(flag) > max((text.count(flag) for text in old), default=0)


def _floors(file: File, everywhere: Sequence[_Floors]) -> Iterator[Finding]:
    after = _floors_in(file.change.after)
    for name, (was, _) in _floors_in(file.change.before).items():
        now, line = after.get(name) or (_moved_floor(name, everywhere), None)
        if now < was and re.search("(?i)cov|jacoco", file.path + (file.change.before or "")):
            yield _finding("config-loosened", file, line, f"The coverage floor `{name}` fell from {was:g} to {now:g}.")


def _moved_floor(name: str, everywhere: Sequence[_Floors]) -> float:
    return max(floors.get(name, (0, 0))[0] for floors in everywhere)


def _floors_in(text: str | None) -> _Floors:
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
