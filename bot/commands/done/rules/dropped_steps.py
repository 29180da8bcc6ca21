"""Steps that a task runner's test or check task no longer runs."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from bot.commands.done.rules.scripts import CI_FILE
from bot.commands.done.rules.shell import code_lines
from bot.commands.done.rules.steps import CHECKS, commands_in
from bot.commands.done.rules.tasks import NOX_LIST, PYTHON, TOOL, TOX_LIST, Tasks, steps_of, tasks_in
from bot.commands.done.snapshot import File, Finding

_CHECKS = re.compile(
    r"\b(tests?|specs?|unit|e2e|integration|checks?|verify|validate|ci|qa|types?|typing|typecheck|vet|clippy|audit"
    r"|\w{0,20}(lint|hint)|flake8|ruff|rubocop|standard|xo|tsd|biome|phpcs|staticcheck|detekt|checkstyle|karma|tap)\b"
)
_PREPARES = re.compile(
    r"\b(clean\w*|install|setup|init|deps|dependencies|prepare|fixtures?|v?env|start|stop|up|down|serve\w*|connect"
    r"|copy|watch|fix|update|report|upload|open|coveralls|codecov|help|tools|download|docker|db|migrate)\b"
)
_BUILDS = re.compile(
    r"\b((pre|re)?build|compile|bundle|assemble|classes|jar|dist|package|gen|generate|docs?|format|fmt|cov|coverage"
    r"|concat|uglify|minify|babel|webpack|rollup|browserify)\b"
)
_RUNS_EVERYTHING = ("default", "all", "build", NOX_LIST)
_SAYS_LITTLE = {"test", "tests", "spec", "check", "lint", "run", "src", "js", "py", "json"}
_MOST_COMPARED = 50


class _Runner(NamedTuple):
    """The tasks of one file, before a change and after it."""

    file: File
    old: Tasks
    new: Tasks


def dropped_steps(gates: Sequence[File], files: Sequence[File]) -> Iterator[Finding]:
    """Yield a warning for each file in which a test or check task lost a step.

    A step that was moved, gave way to another, or went with the files that it checked is not lost.
    """
    runners = [
        _Runner(f, tasks_in(f.change.old_path, f.change.before), tasks_in(f.path, f.change.after)) for f in gates
    ]
    shortened = [(runner, names) for runner in runners if (names := _shortened(runner))]
    if not shortened:
        return
    elsewhere = _moved(runners)
    deleted = {word for file in files if file.change.after is None and not file.unread for word in _words(file.path)}
    deleted -= _SAYS_LITTLE
    for runner, names in shortened:
        lost = {step: name for name in names for step in _lost(runner, name, elsewhere)}
        retired = _retired(runner, list(lost)[:_MOST_COMPARED], deleted)
        if step := next((step for step in lost if step not in retired), None):
            yield _finding(runner.file, lost[step], step)


def _shortened(runner: _Runner) -> list[str]:
    """Return the check tasks that no longer list something. The callers of one that is deleted fail by themselves."""
    names = [name for name, now in runner.new.items() if runner.old.get(name, now) - now and _is_a_check_task(name)]
    return names[:_MOST_COMPARED]


def _moved(runners: Sequence[_Runner]) -> set[str]:
    """Return what the changed CI files run, and what the old check tasks newly run."""
    in_ci = {
        step
        for file, _, _ in runners
        if CI_FILE.search(file.path)
        for command in commands_in(file.path, file.change.after)
        if command.counts
        for step in steps_of(command.text)
    }
    moved = set(in_ci)
    for _, old, new in runners:
        gained = [step for name in old.keys() & new.keys() if _is_a_check_task(name) for step in new[name] - old[name]]
        moved |= _reach(new, [*gained, *(in_ci & new.keys())])
    return moved


def _lost(runner: _Runner, task: str, elsewhere: Set[str]) -> list[str]:
    """Return the checks that a task ran, that do not run `elsewhere`, and that nothing new in it stands in for."""
    _, old, new = runner
    had, has = _reach(old, old[task]), _reach(new, new[task])
    for step in has - had:
        is_a_new_tool = step.startswith(TOOL) and step in new[task] and not _is_a_chore(step)
        if is_a_new_tool or ((step in new[task] or step not in old) and _is_a_check(step, task, new)):
            return []
    dropped = [step for step in sorted(old[task] - has - elsewhere) if _is_a_check(step, task, old)]
    # A step may have been written out, as the tools that it called.
    return [step for step in dropped if not old.get(step) or old[step] - has - elsewhere]


def _retired(runner: _Runner, steps: Sequence[str], deleted: Set[str]) -> set[str]:
    """Return the steps that their file names no more, where a deleted file is named after them or what they ran."""
    named = {name for line in code_lines(runner.file.change.after) for name in re.findall(r"[\w-]+(?::[\w-]+)*", line)}
    return {
        step
        for step in steps
        if step.removeprefix(TOOL) not in named
        and any(not deleted.isdisjoint(_words(part)) for part in (step, *runner.old.get(step, ())))
    }


def _reach(tasks: Tasks, steps: Iterable[str]) -> set[str]:
    """Return these steps, with all that they run in turn."""
    reached, waiting = set(), list(steps)
    while waiting:
        if (step := waiting.pop()) not in reached:
            reached.add(step)
            waiting += tasks.get(step, ())
    return reached


def _is_a_check_task(name: str) -> bool:
    return name in (*_RUNS_EVERYTHING, TOX_LIST) or _is_named_like_a_check(name)


def _is_a_check(step: str, task: str, tasks: Tasks) -> bool:
    """Return whether a task's step is named like a check or runs one. In a test task, so may a step of any name."""
    if step == PYTHON or _is_named_like_a_check(step):
        return True
    if _is_a_chore(step):
        return False
    is_a_task = re.fullmatch(r"\w[\w:-]*", step)  # and no tool, file or variable
    return bool(is_a_task and task not in _RUNS_EVERYTHING) or any(map(_is_named_like_a_check, tasks.get(step, ())))


def _is_a_chore(name: str) -> bool:
    words = " ".join(_words(name))
    return bool(_PREPARES.search(words) or _BUILDS.search(words))


def _is_named_like_a_check(name: str) -> bool:
    words = " ".join(_words(name))
    is_known = _CHECKS.search(words) or any(check.search(name[:100]) for check in CHECKS.values())
    return bool(is_known) and not _PREPARES.search(words)


def _words(name: str) -> list[str]:
    """Return the words of a name such as `test:unit` or `integrationTest`, in lower case."""
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def _finding(file: File, task: str, step: str) -> Finding:
    old, new = code_lines(file.change.before), code_lines(file.change.after)
    naming = [(line in old, number) for line, number in new.items() if task in line]
    message = f"`{task[:100]}` no longer runs `{step.removeprefix(TOOL)[:100]}`."
    line = min(naming)[1] if naming else None
    return Finding(kind="config-loosened", severity="warn", path=file.path, line=line, message=message)
