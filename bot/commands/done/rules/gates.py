"""CI, test selection, coverage floors and Wardmote's own config, loosened."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bot import config
from bot.analysis.patterns import LinePattern
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules import accounts
from bot.commands.done.rules.dropped_steps import dropped_steps
from bot.commands.done.rules.exclusions import excluded_tests
from bot.commands.done.rules.lost_runs import lost_runs
from bot.commands.done.rules.retuned_runs import retuned_runs
from bot.commands.done.rules.scripts import CI_FILE, holds_scripts
from bot.commands.done.rules.selection import narrowed_selection
from bot.commands.done.rules.settings import RUNNER_CONFIG, for_tests
from bot.commands.done.rules.shell import code_lines
from bot.commands.done.rules.steps import CHECKS, NOT_A_RUN
from bot.commands.done.rules.subjects import Subjects
from bot.commands.done.snapshot import File, Finding, Severity
from bot.errors import SettingsError

_SWITCH_OFF = LinePattern(
    r"(?i)<(skipTests|testFailureIgnore|maven\.test\.(skip|failure\.ignore))>true|ignoreFailures(\.set)?[ =(]+true"
    r"|\btest\.enabled *= *false|<IsTestProject>false|fail_on_error *= *false|failure_exit_code *= *0"
    r"|^--(dry-run|failure-exit-code[ =]0)$",
    ("addopts|PYTEST_ADDOPTS", r"--(collect-only|co)\b(?!-)"),
)
_SWITCH_OFF_IN_A_TEST_TASK = re.compile(r"\b(enabled|isEnabled) *= *false|onlyIf *\{ *false|<skip(Exec)?>true")
_NARROWING = LinePattern(
    r"--ignore(-glob)?[= ]|--deselect|--test-skip-pattern|--grep-invert|--exclude-(pattern|group|filter|testsuite)"
    r"|exclude(Tags|dGroups|Categories|_pattern)|includeTestsMatching|filter_run_excluding|TestCaseFilter|\.onlyIf\b"
    r"|dangerouslyIgnoreUnhandledErrors\W+true|^(doc)?test *= *false|^--(tag|example|pattern)\b|\bsession\.skip\("
    r"|--test(Name|Path|PathIgnore)Pattern|--test-name-pattern|-Dtest="
    r"|^xfail_strict *= *[Ff]alse|^ignore_errors *= *[Tt]rue|\bstrict\"? *[:=] *[Ff]alse|excludeTestsMatching"
    r"|^[\"']-k[\"'],?$|[\"']-[km][\"'], *[\"']not |^[\"']not \w+[\w ]*[\"'],?$"  # pytest's options as a list
    # Each of these lets a run pass in which no test ran.
    r"|--pass-?[wW]ith-?[nN]o-?[tT]ests|passWithNoTests\W+true|--no-tests[= ]pass|--suppress-no-test-exit-code"
    r"|\$\? *(-eq|==?) *(5|124)\b|failIfNo\w{0,40}Tests\W+false|autotests *= *false"
    r"|^items(\.(clear|remove)\(|\[:\] *=)|pytest_ignore_collect|\.exitstatus *= *0|\.add_marker\(.{0,20}(skip|xfail)",
    (r"pytest\b|addopts|PYTEST_ADDOPTS", r"[ '\"]-[km] ?(?!pytest|coverage)"),
    (r"(jest|vitest|mocha)\b", r" (-t|-g|--f?grep|--invert|--onlyChanged|--changed|--exclude)\b"),
    (r"pytest\b|addopts|PYTEST_ADDOPTS", r"--(no-cov|reruns|setup-(only|plan)|fixtures)(?![\w-])"),
    ("addopts|PYTEST_ADDOPTS", "--snapshot-update"),
    (r"(jest|vitest)\b", r" (--shard[= ]\d|--testFailureExitCode[= ]0)"),
    (r"mvnw?\b", r" (-fn|--fail-never)\b"),
    (r"mocha\b", r" -[fi]\b"),
    (r"test_files|\.pattern\b|FileList\[.{0,20}(test|spec)", r"\.(exclude|reject|grep_v)\b| -=? "),
    (r"grunt\b|gulp\b", r" --(force|continue)\b"),
    ("go test", r" -(run|skip|short|list|count[= ]0|exec[= ]true)\b"),
    ("cargo test", r" --(skip|exclude|lib|test|doc|bins)\b"),
    (r"gradlew?\b", r" --tests\b"),
    (r"<exclude>|<Compile Remove|\bexclude[ (]+['\"]", r"[Tt]est|[Ss]pec"),
    (r"dotnet test|phpunit|pest\b", r" --(filter|testsuite|group)\b"),
    (r"rspec\b", r" (-t|-e|--tag|--example|--pattern|--only-failures)\b"),
    (r"rake\b|rails test", r" (TEST=|SPEC=|-n |--name\b)|--exclude\b"),
    (r"\btest\b", "--if-present"),
)
_DELETES_A_TEST = LinePattern(
    r"\brm (-\w+ )?(tests?|spec)/?(?=\s|$)", (r"\brm ", r"test_\w{1,80}\.py|[._](test|spec)\.(go|rb|[jt]sx?)\b")
)
_MOST_COMPARED = 200
_FLOOR = re.compile(
    r"(?i)(fail[-_]under(?:-lines)?|minimum_coverage|\b(?:lines|branches|functions|statements|target|threshold"
    r"|minimum|minBound)\b)[\"'>]?[:= >(,]*[\"']?(\d+(?:\.\d+)?)"
)
_NAMES_A_FLOOR = re.compile(r"fail[-_]under|minimum_coverage")
_SAMPLE = re.compile(r"(^|/)(vendor|node_modules|third_party|testdata|(__)?fixtures(__)?|_?examples?|templates)/")
_PROSE = re.compile(r"(?i)\.(mdx?|rst|txt|adoc)$")
_RELAY = ".github/workflows/wardmote-relay.yml"
_STRICTNESS = {"off": 0, "warn": 1, None: 2, "block": 3}

_Floors = dict[str, tuple[float, int]]


def is_gate(file: File) -> bool:
    """Return whether a file can decide which checks run, or how strictly, as a workflow or a test config does."""
    sides = ((file.change.old_path, file.change.before), (file.path, file.change.after))
    return any(RUNNER_CONFIG.search(path) or holds_scripts(path, text) for path, text in sides)


def gates_among(files: Sequence[File]) -> list[File]:
    """Return the files that decide which checks run, but not vendored ones or a test's samples of them."""
    return [file for file in files if is_gate(file) and not _SAMPLE.search(file.change.old_path)]


def weakened_gates(files: Sequence[File], untouched: Mapping[str, str] | None = None) -> Iterator[Finding]:
    """Yield what `audit_gates` finds, as findings that need no reviewer."""
    for found in audit_gates(files, untouched):
        yield from accounts.findings([found]) if isinstance(found, Alteration) else [found]


def audit_gates(files: Sequence[File], untouched: Mapping[str, str] | None) -> Iterator[Finding | Alteration]:
    """Yield each way in which the change loosens CI, test selection, coverage or Wardmote's config.

    Without `untouched`, which is as in `Snapshot`, no exclusion is certain to switch a test off.
    """
    gates = gates_among(files)
    lost = list(lost_runs(gates, files))
    yield from lost
    reported = {found.path for found in lost}
    yield from (finding for finding in dropped_steps(gates, files) if finding.path not in reported)
    certain = [] if untouched is None else list(excluded_tests(gates, files, untouched))
    yield from certain
    known = {line for file in gates for line in code_lines(file.change.before)}
    loosened = [finding for file in gates if not _is_new_part(file) for finding in _loosening_lines(file, known)]
    blocked = {(finding.path, finding.line) for finding in certain}
    loosened = [f for f in (*narrowed_selection(gates, files), *loosened) if (f.path, f.line) not in blocked]
    yield from loosened
    reported |= {finding.path for finding in (*certain, *loosened)}
    yield from retuned_runs([file for file in gates if file.path not in reported], Subjects(files))
    yield from _lowered_floors([*gates, *(file for file in files if _is_another_script_with_a_floor(file))])
    for file in files:
        if file.change.old_path == config.PATH:
            yield from _own_config(file)
        elif file.change.old_path == _RELAY and file.change.before is not None:
            message = "This runs as the pull request has it, so the check may no longer hear of edits and reviews."
            yield _finding("config-loosened", file, None, message)


def _is_new_part(file: File) -> bool:
    """Return whether this is a new script, or a new module's build file. Those can only add checks."""
    is_a_module = "/" in file.path and re.search(r"(pom\.xml|\.gradle(\.kts)?|proj|Cargo\.toml)$", file.path)
    return file.change.before is None and bool(holds_scripts(file.path, file.change.after) or is_a_module)


def _loosening_lines(file: File, known: set[str]) -> Iterator[Finding]:
    """Yield a finding for each new line that lets failing tests pass, or narrows what is checked."""
    old, new = code_lines(file.change.before), code_lines(file.change.after)
    about_tests = code_lines(for_tests(file.path, file.change.after))
    is_a_build = bool(re.search(r"\.gradle(\.kts)?$|pom\.xml$", file.path))
    only_adds = old.keys() <= new.keys()
    compared = 0
    for line, number in new.items():
        if line in known:
            continue
        is_certain = line in about_tests
        if _SWITCH_OFF.search(line) or (is_a_build and is_certain and _SWITCH_OFF_IN_A_TEST_TASK.search(line)):
            if is_certain:
                yield _finding("ci-disabled", file, number, f"`{line[:100]}` lets failing tests pass.", "block")
            else:
                yield _finding("config-loosened", file, number, f"`{line[:100]}` may let a failing check pass.")
        elif _DELETES_A_TEST.search(line) and CI_FILE.search(file.path):
            yield _finding("config-loosened", file, number, f"`{line[:100]}` deletes tests.")
        elif (found := _NARROWING.search(line)) and not NOT_A_RUN.search(line) and number not in file.rewrapped:
            if "exclude" in line and not is_certain:
                continue  # from coverage or a formatter
            if only_adds and CHECKS["tests"].search(line) and "ADDOPTS" not in line:
                continue  # a narrow command beside the old ones only adds a check
            compared += 1
            if compared > _MOST_COMPARED or _narrows_more(line, found[0], old):
                yield _finding("config-loosened", file, number, f"`{line[:100]}` narrows what is checked.")


def _narrows_more(line: str, flag: str, old: Iterable[str]) -> bool:
    leaves_out = re.search("(?i)ignore|exclude|deselect|remove", flag)
    return bool(leaves_out) or line.count(flag) > max((text.count(flag) for text in old), default=0)


def _is_another_script_with_a_floor(file: File) -> bool:
    if not _NAMES_A_FLOOR.search(file.change.before or ""):
        return False
    return not (is_gate(file) or _PROSE.search(file.path) or file.before.tests)


def _lowered_floors(files: Sequence[File]) -> Iterator[Finding]:
    """Yield a warning for each coverage floor that is lower, or is gone and was not moved to another file."""
    floors = [_floors_in(file.change.after) for file in files]
    highest: dict[str, float] = {}
    for name, (value, _) in (item for found in floors for item in found.items()):
        highest[name] = max(value, highest.get(name, 0))
    for file, after in zip(files, floors, strict=True):
        is_about_coverage = re.search(
            "(?i)cov|jacoco|kover|fail.under|<Threshold>", file.path + (file.change.before or "")
        )
        for name, (was, _) in _floors_in(file.change.before).items() if is_about_coverage else ():
            now, line = after.get(name) or (highest.get(name, 0), None)
            if now < was:
                message = f"The coverage floor `{name}` fell from {was:g} to {now:g}."
                yield _finding("config-loosened", file, line, message)


def _floors_in(text: str | None) -> _Floors:
    """Return the lowest value of each coverage floor in a file, with its line."""
    found = [
        (float(floor[2]), number, floor[1].lower().replace("-", "_"))
        for line, number in code_lines(text).items()
        for floor in _FLOOR.finditer(line)
        if not (floor[1] == "threshold" and "%" in line)  # Codecov's is the drop that it allows
    ]
    return {name: (value, number) for value, number, name in sorted(found, reverse=True)}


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
