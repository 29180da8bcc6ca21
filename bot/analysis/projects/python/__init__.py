"""Python projects, installed by uv, Poetry or pip. Each is installed as editable, so that tests see a change."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from bot.analysis.projects.files import at, strings, table
from bot.analysis.projects.project import Project
from bot.analysis.projects.python import checks, tasks
from bot.analysis.projects.python.dependencies import (
    CHECKS,
    DEVELOPMENT,
    REQUIREMENTS,
    TESTS,
    Dependencies,
    Needs,
    name_of,
)
from bot.analysis.projects.recipes import Candidate, Recipe
from bot.analysis.projects.shell import Step

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "mypy.ini", "tox.ini", *REQUIREMENTS)
FILES = (
    *_MANIFESTS,
    *checks.FILES,
    *("uv.lock", "poetry.lock", "tox.toml", "noxfile.py", "manage.py", ".pre-commit-config.yaml", ".python-version"),
)
SOURCES = r".*\.py"

_VENV = "python3 -m venv ~/.local"
"""The sandbox has this folder's programs on PATH."""


def recipes(project: Project) -> Iterator[Recipe]:
    """Yield the recipes of the project's own installer, and then pip's, which can install nearly any project."""
    files = project.files
    if not files.has(*_MANIFESTS) and not files.matching(r"(tests?/)?test_\w+\.py"):
        return
    python = _Python(project)
    pyproject = files.toml("pyproject.toml")
    uses_uv = project.runs("uv", "sync") or project.runs("uv", "run") or table(pyproject, "tool", "uv")
    if files.has("uv.lock") or (uses_uv and "project" in pyproject and not files.has("poetry.lock")):
        yield from python.with_uv()
    elif files.has("poetry.lock") or table(pyproject, "tool", "poetry"):
        yield from python.with_poetry()
    yield from python.with_pip()


@dataclass(frozen=True)
class _Choice:
    """A set of dependencies to install, and whether it is meant to serve more than the tests."""

    needs: Needs
    with_checks: bool = True


class _Python:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._pyproject = project.files.toml("pyproject.toml")
        self._dependencies = Dependencies(project.files)
        self._tasks = tasks.tasks(project.files)
        steps = [*(step for task in self._tasks for step in task.steps), *project.steps]
        self._checks = checks.Checks(project.files, self._dependencies, steps)
        self._commands = self._checks.by_role()

    def with_uv(self) -> Iterator[Recipe]:
        files = self._project.files
        source = "uv.lock" if files.has("uv.lock") else "pyproject.toml"
        sync = "uv sync --frozen" if files.has("uv.lock") else "uv sync"
        if table(self._pyproject, "tool", "uv", "workspace"):
            sync += " --all-packages"
        default_groups = strings(self._pyproject, "tool", "uv", "default-groups") or ["dev"]
        starts = [(sync, ""), (f"{_VENV} && pip install uv && {sync}", "uv")]
        if files.has(".python-version"):  # which uv may be unable to download
            wanted = str(at(self._pyproject, "project", "requires-python") or "3")
            starts.append((f"{sync} --python {shlex.quote(wanted)}", ""))
        for start, if_missing in starts:
            for choice in self._choices():
                needs = choice.needs
                groups = [name for name in needs.groups if name not in default_groups]
                setup = " ".join([start, *_options("--extra", needs.extras), *_options("--group", groups)])
                locked = needs + Needs(groups=[name for name in default_groups if name in self._dependencies.groups])
                if more := self._unlocked(locked, choice):
                    setup += f" && uv pip install {more}"
                yield self._recipe(Candidate(setup, source), "uv run --no-sync ", choice, if_missing)

    def with_poetry(self) -> Iterator[Recipe]:
        source = "poetry.lock" if self._project.files.has("poetry.lock") else "pyproject.toml"
        groups = table(self._pyproject, "tool", "poetry", "group")
        optional = [name for name, group in groups.items() if at(group, "optional")]
        usual = Needs(groups=[name for name in self._dependencies.groups if name not in optional])
        for start, if_missing in (("", ""), (f"{_VENV} && pip install poetry && ", "poetry")):
            for choice in self._choices():
                needs = choice.needs
                asked = _options("--with", [name for name in needs.groups if name in optional])
                setup = " ".join([f"{start}poetry install", *_options("--extras", needs.extras), *asked])
                if more := self._unlocked(needs + usual, choice):
                    setup += f" && poetry run pip install {more}"
                yield self._recipe(Candidate(setup, source), "poetry run ", choice, if_missing)

    def with_pip(self) -> Iterator[Recipe]:
        """Yield a recipe for each choice, then one with only pytest, and one for a project that pip cannot build."""
        is_package, main = self._dependencies.is_package, self._dependencies.main
        choices = [_Choice(choice.needs + main, choice.with_checks) for choice in self._choices()]
        for choice in [*choices, _Choice(Needs() if is_package else main, with_checks=False)]:
            yield self._by_pip(choice, is_editable=is_package)
        # The machine's `python3` may be too old for the project.
        if floor := re.search(r"[>~=]= *(3\.(1[2-9]|[2-9]\d))", str(at(self._pyproject, "project", "requires-python"))):
            yield self._by_pip(choices[0], is_editable=is_package, python=f"python{floor[1]}")
        yield self._by_pip(choices[0], is_editable=False)

    def _by_pip(self, choice: _Choice, *, is_editable: bool, python: str = "python3") -> Recipe:
        dependencies, needs = self._dependencies, choice.needs
        standard = [name for name in needs.groups if name in dependencies.standard_groups]
        hashed = list(filter(dependencies.has_hashes, needs.requirements))
        extras = f"[{','.join(needs.extras)}]" if needs.extras else ""
        words = [
            *map(shlex.quote, ["-e", f".{extras}"] if is_editable else dependencies.listed(Needs(needs.extras))),
            *_options("--group", standard),
            *_options("-r", [path for path in needs.requirements if path not in hashed]),
            *(shlex.quote(one) for name in needs.groups if name not in standard for one in dependencies.groups[name]),
            *map(shlex.quote, [*needs.packages, *self._tools_beyond(needs, choice)]),
        ]
        installs = ["-U pip"] if standard else []  # `--group` came with pip 25.1
        installs += [*_options("-r", hashed), " ".join(words)]
        setup = " && ".join(
            [_VENV.replace("python3", python), *(f"pip install {install}" for install in installs if install)]
        )
        source = next((name for name in _MANIFESTS if self._project.files.has(name)), "the test files")
        return self._recipe(Candidate(setup, source), "", choice)

    def _choices(self) -> list[_Choice]:
        """Return what to install: for every check, then for the tests alone, and then all that tests might need."""
        dependencies = self._dependencies
        testing = [task for task in self._tasks if not task.steps or any("test" in step.text for step in task.steps)]
        tests = dependencies.named(TESTS) + dependencies.asked_by(task.installs for task in testing)
        by_ci = self._installed_by_ci()
        if not tests.packages and not tests.requirements:
            tests += by_ci
        if not any(name_of(one) == "pytest" for one in dependencies.listed(tests)):
            tests += dependencies.named(DEVELOPMENT)
        others = dependencies.asked_by(task.installs for task in self._tasks if task not in testing)
        extras = [name for name in dependencies.extras if not re.match("doc|bench", name)]
        everything = tests + by_ci + dependencies.named(DEVELOPMENT) + Needs(extras=extras)
        return [
            _Choice(tests + dependencies.named(CHECKS) + others),
            _Choice(everything),
            _Choice(tests, with_checks=False),
        ]

    def _installed_by_ci(self) -> Needs:
        dependencies, installs, needs = self._dependencies, [], Needs()
        testing = {step.source for step in self._project.steps if re.search("test|tox|nox", step.text)}
        for step in self._project.steps:
            if step.source not in testing:
                continue
            if re.match(r"(\S*python[\d.]* -I?m |uv )?\S*pip3? install ", step.text) and "install" in step.words:
                installs.append(step.with_words(step.words[step.words.index("install") + 1 :]))
            elif re.match("uv (sync|run)|poetry (install|sync)", step.text):
                extras = re.findall(r"[\w.-]+", " ".join(step.values("--extras?|-E")))
                groups = re.findall(r"[\w.-]+", " ".join(step.values("--group|--with")))
                needs += Needs(
                    [name for name in dependencies.extras if name in extras or "--all-extras" in step.words],
                    [name for name in groups if name in dependencies.groups and not re.match("doc|pre-commit", name)],
                )
        asked = dependencies.asked_by(installs)
        # A matrix may install several versions of one package.
        asked.packages = list({name_of(one): one for one in reversed(asked.packages)}.values())[::-1]
        return needs + asked

    def _tools_beyond(self, needs: Needs, choice: _Choice) -> list[str]:
        """Return the requirements for the programs that the commands run, and that these needs do not bring."""
        first = [steps[0].program for steps in self._commands.values() if steps and choice.with_checks]
        wanted = dict.fromkeys(["pytest", *self._checks.plugins, *(name for name in first if name in checks.TOOLS)])
        present = set(map(name_of, self._dependencies.listed(needs)))
        return [self._dependencies.requirement(name) or name for name in wanted if name not in present]

    def _unlocked(self, needs: Needs, choice: _Choice) -> str:
        """Return the arguments to `pip install` for what the project's extras and groups lack."""
        declared = Needs(needs.extras, needs.groups)
        present = set(map(name_of, self._dependencies.listed(declared)))
        more = [one for one in needs.packages if name_of(one) not in present]
        requirements = [] if "pytest" in present else needs.requirements
        tools = self._tools_beyond(declared + Needs(requirements=requirements, packages=more), choice)
        return " ".join([*_options("-r", requirements), *map(shlex.quote, [*more, *tools])])

    def _recipe(self, setup: Candidate, prefix: str, choice: _Choice, if_missing: str = "") -> Recipe:
        def candidate(step: Step) -> Candidate:
            return Candidate(step.command(prefix), step.source)

        roles = [role for role in self._commands if choice.with_checks or role == "test"]
        return Recipe.of(setup, {role: map(candidate, self._commands[role]) for role in roles}, if_missing)


def _options(option: str, values: list[str]) -> list[str]:
    return [f"{option} {shlex.quote(value)}" for value in values]
