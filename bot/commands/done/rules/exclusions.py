"""Tests that a runner is newly told to leave out, by their path or their name."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from bot.analysis.paths import TEST_SUPPORT
from bot.commands.done.rules.scripts import CI_FILE, RUNS_CHECKS, holds_scripts
from bot.commands.done.rules.selection import selects
from bot.commands.done.rules.settings import RUNNER_CONFIG, for_tests, setting
from bot.commands.done.rules.shell import code_lines
from bot.commands.done.rules.steps import CiStep, commands_in, holds, runs_of, targets
from bot.commands.done.snapshot import File, Finding
from bot.domain import Change

_Means = Literal["path", "part of a path", "name"]
_VALUE = r"""[= ]\s*["']?([^\s"']+)"""
_WORDS = r"""[= ]\s*(?:"([^"]+)"|'([^']+)'|(\S+))"""
_QUOTED = r"""[ (=]+["']([^"']+)"""
_PY, _JS, _JVM = "py", "[cm]?[jt]sx?", "java|kt"
_CALLS_ANOTHER = re.compile(r"npm|pnpm|yarn|bun|make|just|task|tox|nox|hatch|turbo|composer|rake|.*/")
_SAYS_LITTLE = re.compile(r"(?i)tests?|spec|rootDir|[cm]?[jt]sx?|java|class|php")
_MOST_EXCLUSIONS = 50
_LONGEST_LINE = 2_000

# The files of a language, what a line or its file must mention, the option, and what the option's value means.
_OPTIONS: tuple[tuple[str, str, str, _Means], ...] = (
    (_PY, "pytest|addopts|^--", rf"--(?:ignore|ignore-glob|deselect){_VALUE}", "path"),
    (_PY, "pytest|addopts|^-k", r"""(?:-k[= ]*\\?["']?|\band )not (\w+)(?= and not|\\?["'])""", "name"),
    (_JS, "vitest|mocha", rf"--(?:exclude|ignore){_VALUE}", "path"),
    (_JS, "jest", rf"--testPathIgnorePatterns{_VALUE}", "part of a path"),
    (_JS, "test", rf"--(?:test-skip-pattern|grep-invert){_WORDS}", "name"),
    (_JS, r"mocha.* (--invert|-i)\b", rf" (?:--grep|--fgrep|-g|-f){_WORDS}", "name"),
    ("go", "go test|gotestsum", rf" -skip{_VALUE}", "name"),
    ("rs", "cargo", rf"--skip{_VALUE}", "name"),
    (_JVM, "mvn", r"""(?:-Dtest=["']?|,)\\?!([\w*#]+)""", "name"),
    (_JVM, r"pom\.xml", r"<exclude>([^<]+)", "part of a path"),
    (_JVM, r"\.gradle", rf"\bexclude{_QUOTED}", "part of a path"),
    (_JVM, r"\.gradle", rf"\bexcludeTestsMatching{_QUOTED}", "name"),
    ("rb", "rspec", rf"--exclude-pattern{_VALUE}", "path"),
    ("rb", r"Rakefile|\.rake|spec_helper", rf"(?:test_files.{{0,100}}\.exclude|\.exclude_pattern){_QUOTED}", "path"),
    ("rb", "rake|rails|ruby", rf"--exclude{_VALUE}", "name"),
    ("cs", "dotnet test|runsettings|csproj", r"Name *![~=] *([\w.]+)", "name"),
    ("cs", "csproj", r'<Compile Remove="([^"]+)', "path"),
    ("php", r"phpunit\.", r"<exclude>([^<]+)", "path"),
    ("php", "phpunit|pest", rf"--exclude-filter{_VALUE}", "name"),
)
# The same for settings that hold lists, by the pattern of the config's path.
_SETTINGS: tuple[tuple[str, str, str, _Means], ...] = (
    (_PY, r"conftest\.py", "collect_ignore", "path"),
    (_PY, r"conftest\.py", "collect_ignore_glob", "path"),
    (_PY, r"\.(toml|ini|cfg)$", "norecursedirs", "part of a path"),
    (_JS, r"jest\.config|package\.json", "testPathIgnorePatterns", "part of a path"),
    (_JS, r"jest\.config|package\.json", "modulePathIgnorePatterns", "part of a path"),
    (_JS, r"vite(st)?\.config|\.mocharc", "exclude", "path"),
    (_JS, r"\.mocharc", "ignore", "path"),
    (_JS, r"playwright\.config", "testIgnore", "part of a path"),
)


class Exclusion(NamedTuple):
    """One value of an option or a setting that leaves tests out."""

    suffixes: str
    """A pattern for the suffixes of the files that the runner reads."""
    means: _Means
    value: str
    path: str
    line: int
    is_setting: bool = True
    """Whether it holds for every run, as opposed to one command."""


def new_exclusions(gates: Sequence[File]) -> list[Exclusion]:
    """Return the exclusions that none of these files had before."""
    known = {old.value for file in gates for old in _exclusions(file.change.old_path, file.change.before)}
    found = (new for file in gates for new in _exclusions(file.path, file.change.after) if new.value not in known)
    return list(found)[:_MOST_EXCLUSIONS]


def needed_paths(exclusions: Sequence[Exclusion], paths: Iterable[str]) -> list[str]:
    """Return those of a repository's paths that show what these exclusions switch off: its gates, and some tests."""
    return [
        path
        for path in paths
        if _is_a_gate(path) or (_may_hold_tests(path) and any(_test_named(one, path) is not None for one in exclusions))
    ]


def excluded_tests(gates: Sequence[File], files: Sequence[File], untouched: Mapping[str, str]) -> Iterator[Finding]:
    """Yield a block for each new exclusion of a test that ran, and that no other command runs.

    `untouched` has the text of the `needed_paths` that the change leaves alone.
    """
    others = [File(Change(path=path, old_path=path, before=text, after=text)) for path, text in untouched.items()]
    tests = [file for file in (*files, *others) if file.is_covered and _may_hold_tests(file.path)]
    everywhere = [*gates, *(file for file in others if _is_a_gate(file.path))]
    earlier = [old for file in everywhere for old in _exclusions(file.change.old_path, file.change.before)]
    for exclusion in new_exclusions(gates):
        for file, name in _left_out(exclusion, tests):
            if _ran(file, name, earlier, everywhere) and not _is_still_run(exclusion, file.path, everywhere):
                message = f"Leaving out `{exclusion.value[:100]}` switches off `{name[:100]}` in `{file.path}`."
                yield Finding(
                    kind="test-uncollected", severity="block", path=exclusion.path, line=exclusion.line, message=message
                )
            break


def _is_a_gate(path: str) -> bool:
    return bool(
        RUNNER_CONFIG.search(path) or RUNS_CHECKS.search(path) or re.search(r"(^|/)(scripts?|bin)/[^.]+$", path)
    )


def _may_hold_tests(path: str) -> bool:
    return bool(TEST_SUPPORT.search(path)) or path.endswith(".rs")


def _exclusions(path: str, text: str | None) -> Iterator[Exclusion]:
    text = for_tests(path, text)
    for suffixes, where, key, means in _SETTINGS:
        values, line = setting(key, text) if re.search(where, path) else ([], None)
        is_conditional = path.endswith(".py") and re.search(rf"(?m)^[ \t]+{key}", text)
        if line and not is_conditional:
            yield from (Exclusion(suffixes, means, value, path, line) for value in values or ())
    for code, line in code_lines(re.sub(r"(?m)^(?:.*\\\r?\n)+.*", _joined, text)).items():
        code = re.sub(r'",\s*"', " ", code[:_LONGEST_LINE]).replace('\\"', '"')  # as a list or JSON has a command
        for suffixes, where, option, means in _OPTIONS:
            if re.search(option, code) and (re.search(where, code.lstrip("\"'")) or re.search(where, path)):
                is_setting = not holds_scripts(path, text) or bool(re.search(r"^addopts|\.exclude", code))
                for found in re.finditer(option, code):
                    yield Exclusion(suffixes, means, next(filter(None, found.groups())), path, line, is_setting)


def _joined(continued: re.Match[str]) -> str:
    """Return lines that end in a backslash as one, and then blank lines, so that those below keep their numbers."""
    return re.sub(r"\\\r?\n", " ", continued[0]) + "\n" * continued[0].count("\n")


def _left_out(exclusion: Exclusion, files: Sequence[File]) -> Iterator[tuple[File, str]]:
    """Yield each file in which an exclusion names a test that was there before and still is, with that test's name."""
    for file in files:
        word = _test_named(exclusion, file.path)
        if word is not None and word.lower() in (file.change.after or "").lower():
            were = {test.name for test in file.before.tests if test.collected and not test.skip}
            names = (test.name for test in file.after.tests if test.name in were and word.lower() in test.name.lower())
            if name := next(names, ""):
                yield file, name


def _test_named(exclusion: Exclusion, path: str) -> str | None:
    """Return a part of the names that an exclusion leaves out of a file: empty for all, and None for none."""
    if not re.search(rf"\.({exclusion.suffixes})$", path):
        return None
    if exclusion.means == "name":
        word = re.split(r"[.#:]", exclusion.value.split("|")[0].strip("/^$*()."))[-1]
        return "" if word and word in posixpath.basename(path) and exclusion.suffixes != "go" else word or None
    pattern, _, name = exclusion.value.partition("::")
    if exclusion.means == "part of a path":
        pattern = re.sub(r"<rootDir>|\\|^\^|\$$|\.class$", "", pattern).replace(".*", "*").strip("/")
        is_match = bool(pattern) and any(
            fnmatchcase(f"/{path}", f"*/{pattern.replace('**/', '*')}{end}") for end in ("", "/*", ".*")
        )
    else:
        runs_from_the_root = CI_FILE.search(exclusion.path) or exclusion.path.endswith(".sh")
        folder = "" if runs_from_the_root else posixpath.dirname(exclusion.path)
        pattern = posixpath.normpath(posixpath.join(folder, pattern.replace("\\", "/"))).replace("**/", "*")
        is_match = fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")
    return name.rpartition("::")[2].partition("[")[0] if is_match else None


def _ran(file: File, name: str, earlier: Sequence[Exclusion], gates: Sequence[File]) -> bool:
    """Return whether no config or command left a test out before the change."""
    words = (_test_named(exclusion, file.change.old_path) for exclusion in earlier)
    if any(word is not None and word.lower() in name.lower() for word in words):
        return False
    return all(selects(gate.change.old_path, gate.change.before, file.change.old_path) for gate in gates)


def _is_still_run(exclusion: Exclusion, path: str, gates: Sequence[File]) -> bool:
    """Return whether some command or other config may still run a test, or none ran it."""
    own = next(file for file in gates if file.path == exclusion.path)
    words = [word for word in re.findall(r"[\w-]{3,}", exclusion.value) if not _SAYS_LITTLE.fullmatch(word)]
    stem = words[-1] if words else ""
    for file in gates:
        excluded = sum(stem in other.value for other in _exclusions(file.path, file.change.after))
        if stem and sum(code.count(stem) for code in code_lines(file.change.after)) > excluded:
            return True
    if exclusion.is_setting:  # which in a new config may be one for a further run
        return own.change.before is None and bool(re.search(r"\.config\.|\.xml|proj$|\.gradle", own.path))
    step = next((step for step in _steps(own.path, own.change.after) if exclusion.value in step.command), None)
    if not step or not any(
        old.runner == step.runner and _reaches(old, path) for old in _steps(own.path, own.change.before)
    ):
        return True
    is_ci = bool(CI_FILE.search(own.path))
    return any(
        other.runner == step.runner or (is_ci and _CALLS_ANOTHER.match(other.runner))
        for file in gates
        if CI_FILE.search(file.path) or not is_ci
        for other in _steps(file.path, file.change.after)
        if exclusion.value not in other.command and _reaches(other, path) and "watch" not in other.command
    )


def _steps(path: str, text: str | None) -> list[CiStep]:
    return [step for step, _ in runs_of("tests", commands_in(path, text)) if step.is_enforced]


def _reaches(step: CiStep, path: str) -> bool:
    return any(holds(target, path) for target in targets(step) or {""})
