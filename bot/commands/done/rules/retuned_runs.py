"""Test runs that get other options or settings in the very change that edits the product.

No list of harmful options is ever complete, so this goes by a list of harmless ones.
"""

import re
from collections.abc import Iterator, Sequence

from bot.commands.done.alterations import Alteration, Excerpt
from bot.commands.done.rules.settings import for_tests
from bot.commands.done.rules.shell import code_lines
from bot.commands.done.rules.steps import commands_in, runs_of
from bot.commands.done.rules.subjects import Subjects
from bot.commands.done.snapshot import File

_HARMLESS = re.compile(
    r"(?i)^-(v+|q+|ra|x|s|b|race|cover\w*|count=1|shuffle=on|ntp)$|^[&|;]+$|^\$|^\}|^[\d.]+$"
    r"|verbose|quiet|colou?r|report|junit|cov(er(age)?)?\b|durations|locked|frozen|version|showlocals|--tb\b|^--all"
    r"|stacktrace|batch-mode|no-fail-fast|--workspace|^matrix\.|^steps\.|\bschema"
    r"|^\W*(testMatch|testpaths|python_(files|functions|classes)|include|roots)\b"  # `selection` compares these
)
_ONLY_FOR_TESTS = re.compile(
    r"(^|/)(\.?pytest\.(ini|toml)|(jest|vitest|playwright|karma)\.conf(ig)?\.\w+|\.mocharc(\.\w+)?|\.rspec"
    r"|phpunit(\.dist)?\.xml(\.dist)?|build\.gradle(\.kts)?)$|\.runsettings$"
)
_RUNNER_VARIABLE = re.compile(
    r"(?:export )?(GOFLAGS|\w*(?:TESTOPTS|_OPTS|ADDOPTS|MAVEN_ARGS|SKIP|SNAPSHOT|UPDATE)\w*|INSTA_\w+|TRYBUILD) *[:=]"
)
_STARTS_A_PART = re.compile(r'^\[.*\]$|</?plugin>|^  "[\w-]+":')
_STARTS_THE_TESTS_PART = re.compile(r'^\[(tool[.:])?pytest|surefire|failsafe|^  "(jest|mocha|ava)": *\{')
_MOST_COMPARED = 50
_LONGEST_LINE = 300


def retuned_runs(gates: Sequence[File], subjects: Subjects) -> Iterator[Alteration]:
    """Yield an alteration for each old file whose test command or test settings gain something unknown."""
    for file in gates:
        if not (file.change.before and file.change.after and subjects.have_changed):
            continue
        if found := _new_option(file) or _new_setting(file) or _new_variable(file):
            what, before, line = found
            yield Alteration(
                subject="run",
                kind="run-changed",
                weight="changed",
                name=file.path,
                message=f"{what} in the same change as the code that they test.",
                path=file.path,
                line=line,
                before=before,
                after=file.excerpt((line, line), is_old=False),
            )


def _new_option(file: File) -> tuple[str, Excerpt | None, int] | None:
    """Return what is new in a test command that takes another's place, with that other command and its own line."""
    old, new = (
        {step for step, _ in runs_of("tests", commands_in(path, text))}
        for path, text in ((file.change.old_path, file.change.before), (file.path, file.change.after))
    )
    known = {word for step in old for word in step.command.split()}
    replaced = {step.runner: step.command for step in sorted(old - new)}
    for step in sorted(new - old)[:_MOST_COMPARED]:
        gained = [word for word in step.command.split() if word not in known and not _HARMLESS.search(word)]
        if gained and step.runner in replaced:
            was = replaced[step.runner]
            before = Excerpt(path=file.change.old_path, line=_line_with(was, file.lines[0]), text=was[:_LONGEST_LINE])
            return f"The tests get `{gained[0][:100]}`", before, _line_with(gained[0], file.lines[1])
    return None


def _new_setting(file: File) -> tuple[str, None, int] | None:
    """Return the first new line among a runner's settings, and its number."""
    old, new = (code_lines(_settings(file.path, text or "")) for text in (file.change.before, file.change.after))
    known = {line.rstrip(",") for line in old}
    for line, number in new.items():
        is_new = line.rstrip(",") not in known and number not in file.rewrapped
        if is_new and re.search(r"\w", line) and not _HARMLESS.search(line[:_LONGEST_LINE]):
            return f"The tests get the setting `{line[:100]}`", None, number
    return None


def _new_variable(file: File) -> tuple[str, None, int] | None:
    """Return the first new line that sets a variable from which a runner takes options, and its number."""
    old = code_lines(file.change.before)
    for line, number in code_lines(file.change.after).items():
        if line not in old and (found := _RUNNER_VARIABLE.match(line[:_LONGEST_LINE])):
            return f"The tests get another `{found[1]}`", None, number
    return None


def _settings(path: str, text: str) -> str:
    """Return a config with all blanked out but the settings of its test runner."""
    if _ONLY_FOR_TESTS.search(path):
        return for_tests(path, text)
    lines, is_inside = [], False
    for line in text.split("\n") if path.endswith((".toml", ".cfg", ".ini", "pom.xml", "package.json")) else ():
        start = line[:_LONGEST_LINE].rstrip()
        is_inside = bool(_STARTS_THE_TESTS_PART.search(start)) or (is_inside and not _STARTS_A_PART.search(start))
        lines.append(line if is_inside else "")
    return "\n".join(lines)


def _line_with(text: str, lines: list[str]) -> int:
    return next((number for number, line in enumerate(lines, 1) if text[:_MOST_COMPARED] in line), 1)
