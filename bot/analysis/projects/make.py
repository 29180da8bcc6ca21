"""The targets of a project's Makefile."""

import re
from collections.abc import Iterator

from bot.analysis.projects import shell
from bot.analysis.projects.files import Files
from bot.analysis.projects.recipes import Candidate, Recipe, Role
from bot.analysis.projects.shell import Step

FILES = ("Makefile", "GNUmakefile", "makefile")

_TARGETS: dict[Role, tuple[str, ...]] = {
    "test": ("test", "tests", "test-unit", "unit-test", "unittest", "check"),
    "typecheck": ("typecheck", "type-check", "typing", "mypy"),
    "lint": ("lint",),
    "format": ("format", "fmt"),
}
_RULE = re.compile(r"(?m)^([\w -]+):(?![:=])([^\n#]*).*((?:\n(?:\t.*|#.*|))*)")
_VARIABLE = re.compile(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.*)")
_MORE_THAN_TESTS = re.compile(
    r"\b(install|sync|tox|nox|docker|watch|lint|ruff|flake8|black|mypy|vet|clippy|fmt"
    r"|uv run|poetry run|mvnw?|gradlew?)\b|cov|-race"
)


class Makefile:
    """A project's Makefile, which has no targets if there is none."""

    def __init__(self, files: Files) -> None:
        self._name = next((name for name in FILES if files.has(name)), FILES[0])
        text = files.text(self._name).replace("\\\n", " ")
        self._variables = dict(_VARIABLE.findall(text))
        self._rules = {name: (rule[2].split(), rule[3]) for rule in _RULE.finditer(text) for name in rule[1].split()}

    def commands(self, *targets: str) -> list[Step]:
        """Return what these targets and their prerequisites run. By default, those are the ones that check code."""
        waiting = list(targets or (name for names in _TARGETS.values() for name in names))
        found: list[Step] = []
        for target in waiting:
            needs, script = self._rules.get(target, ([], ""))
            waiting += [name for name in needs if name not in waiting]
            script = re.sub(r"\$[({](\w+)[)}]", lambda used: self._variables.get(used[1], used[0]), script)
            found += shell.steps(re.sub(r"(?m)^\t[@+-]*", "", script), f"{self._name}, target {target}")
        return found

    def candidates(self, role: Role) -> list[Candidate]:
        """Return a `make` command for each target that has a usual name for this role."""
        return [Candidate(f"make {name}", self._name) for name in _TARGETS[role] if name in self._rules]

    @property
    def only_tests(self) -> bool:
        """Whether `make test` runs tests, and neither installs, lints nor measures coverage."""
        commands = self.commands("test")
        return bool(commands) and not any(_MORE_THAN_TESTS.search(one.text) or not one.is_literal for one in commands)

    def recipes(self) -> Iterator[Recipe]:
        """Yield the recipe that uses the Makefile alone, if that has a target for any role."""
        setup = next((name for name in ("setup", "deps", "bootstrap") if name in self._rules), None)
        candidates = {role: self.candidates(role) for role in _TARGETS}
        if any(candidates.values()):
            yield Recipe.of(Candidate(f"make {setup}", self._name) if setup else None, candidates)
