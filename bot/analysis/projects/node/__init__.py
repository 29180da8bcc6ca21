"""JavaScript and TypeScript projects."""

import re
import shlex
from collections.abc import Iterator, Sequence

from bot.analysis.projects.files import strings, table
from bot.analysis.projects.node import managers
from bot.analysis.projects.node.managers import Install
from bot.analysis.projects.node.scripts import Scripts, kind, once
from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import Candidate, Recipe
from bot.analysis.projects.shell import Step

FILES = ("package.json", "tsconfig.json", ".nvmrc", ".node-version", *managers.FILES)
SOURCES = r".*\.([cm]?[jt]sx?|vue|svelte)"

_TEST_SCRIPT = re.compile(r"(tests?|unit|spec|jest|vitest|mocha)([:_-]?(unit|only|run|ci|node|spec|js|src|tests?))*")
_TYPE_SCRIPT = re.compile(r"((test|lint|check)[:-])?(types?([:-]?check)?|tsc|typescript|ts)")
_LINT_SCRIPT = re.compile(r"((test|check):)?(es)?lint(:(js|ts|check|eslint|code))?")
_FORMAT_SCRIPT = re.compile(r"((fix|test|lint|check):)?(format|fmt|prettier)([:-]\w+)?")
_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava"}
_TEST_FILE = r"(?!.*fixtures?/)((.*/)?(tests?|__tests__|spec)/.*|.*\.(test|spec)|test)\.[cm]?[jt]sx?"
_MOST_TEST_FILES = 40


def recipes(project: Project) -> Iterator[Recipe]:
    """Yield a recipe for each way to install a project that has a `package.json`."""
    if not project.files.json("package.json"):
        return
    for install in managers.installs(project):
        package = _Package(project, install)
        yield Recipe.of(
            install.setup,
            {
                "test": package.tests(),
                "typecheck": package.typechecks(),
                "lint": package.lints(),
                "format": package.formats(),
            },
        )


class _Package:
    def __init__(self, project: Project, install: Install) -> None:
        self._project = project
        self._install = install
        self._json = project.files.json("package.json")
        self._scripts = Scripts(table(self._json, "scripts"))
        self._dependencies = table(self._json, "dependencies") | table(self._json, "devDependencies")

    def tests(self) -> list[Candidate]:
        """Return commands that only test, and then the `test` script as it is.

        A script that also lints or demands coverage can fail for other reasons, and would be taken for a red test.
        """
        texts = self._scripts.texts
        names = sorted(filter(_TEST_SCRIPT.fullmatch, texts), key=lambda name: name != "test")
        names = [name for name in names if "no test specified" not in texts[name]]
        needs_build = "build" in texts and self._tests_import_a_build()
        found = [candidate for name in names for candidate in self._only_testing(name, needs_build)]
        found += [
            Candidate(self._install.execute + command, "package.json")
            for name, command in _RUNNERS.items()
            if name in self._dependencies
        ]
        built = [one.after(f"{self._install.run}build && ") for one in found[:1] if "build" in texts]
        builds_itself = names and any(kind(step) == "build" for step in self._scripts.steps(names[0]))
        # What setting up has built would hide a change, so there the build must be part of the command.
        found = [*built, *found] if needs_build and not builds_itself else [*found, *built]
        return [*found, *(self._script(name) for name in names[:1])]

    def _only_testing(self, name: str, needs_build: bool) -> Iterator[Candidate]:
        steps = self._scripts.steps(name)
        tests = [one for step in steps if kind(step) == "test" for one in once(step, self._scripts)]
        # Beside a test runner, plain scripts in the folder of tests are checks of other kinds.
        tests = [step for step in tests if not re.fullmatch(r"node \S+\.\w+", step.text)] or tests
        if not tests:
            if not {"lint", "format", "typecheck", "network"} & set(map(kind, steps)):
                yield self._script(name)
            return
        last = max(index for index, step in enumerate(steps) if kind(step) == "test")
        prepared = [
            one
            for step in steps[: last + 1]
            if kind(step) in ("build", "other", "test")
            for one in (once(step, self._scripts) if kind(step) == "test" else [step])
        ]
        # These two read the sources themselves.
        is_direct = not needs_build and all(re.search("vitest|jest", step.text) for step in tests)
        is_built = needs_build or any(kind(step) == "build" for step in prepared)
        if is_direct or not is_built:
            yield self._running(tests if len(prepared) == len(tests) or steps != prepared or is_built else prepared)
        yield self._running(prepared)
        if len(tests) > 1 and (is_direct or not is_built):
            yield self._running(tests[:1])

    def typechecks(self) -> Iterator[Candidate]:
        names = sorted(filter(_TYPE_SCRIPT.fullmatch, self._scripts.texts), key=lambda name: "check" not in name)
        yield from (self._script(name) for name in names if "watch" not in self._scripts.texts[name])
        if in_tests := [step for step in self._scripts.steps("test") if kind(step) == "typecheck"]:
            yield self._running(in_tests)
        if self._project.files.has("tsconfig.json"):
            yield Candidate(f"{self._install.execute}tsc --noEmit", "tsconfig.json")

    def lints(self) -> Iterator[Candidate]:
        for name in [*sorted(filter(_LINT_SCRIPT.fullmatch, self._scripts.texts), key=len), "test"]:
            steps = self._scripts.steps(name)
            if name != "test" and not any({"--fix", "--write"} & set(step.words) for step in steps):
                yield self._script(name)
            if linters := [step.without("--(fix|write)") for step in steps if kind(step) == "lint"]:
                yield self._running(linters[:1])

    def formats(self) -> Iterator[Candidate]:
        """Yield the project's formatter in the form that rewrites files, also where its scripts only check."""
        for name in [*filter(_FORMAT_SCRIPT.fullmatch, self._scripts.texts), "lint", "test"]:
            for step in self._scripts.steps(name):
                if kind(step) == "format":
                    writing = step.without("-[clw]|--(check|list-different|write)")
                    words = ["fmt" if word == "check" else word for word in writing.words]
                    flag = ["--write"] if step.program in ("prettier", "biome") else []
                    is_same = {"-w", "--write"} & set(step.words)
                    yield self._running([step if is_same else step.with_words([*words, *flag])])

    def _script(self, name: str) -> Candidate:
        return Candidate(self._install.run + shlex.quote(name), f"package.json, script {name}")

    def _running(self, steps: Sequence[Step]) -> Candidate:
        """Return a script that comes to exactly these commands, or else the commands themselves."""
        wanted = [step.command() for step in steps]
        for name in sorted(self._scripts.texts, key=lambda name: name != "test"):
            if [step.command() for step in self._scripts.steps(name)] == wanted and self._can_run(name):
                return self._script(name)
        return Candidate(" && ".join(step.command(self._prefix(step)) for step in steps), steps[0].source)

    def _can_run(self, name: str) -> bool:
        """Return whether a script calls no package manager but the one that is installed."""
        return set(re.findall(r"\b(?:pnpm|yarn|bun)\b", self._scripts.texts[name])) <= {self._install.manager}

    def _prefix(self, step: Step) -> str:
        if step.program == "node" and self._install.manager == "yarn":
            return "yarn "
        is_system = re.fullmatch(
            r"node|npm|npx|pnpm|yarn|bun|rm|cp|mv|mkdir|echo|cd|sh|bash|make|git|export", step.program
        )
        return "" if is_system or "/" in step.words[0] else self._install.execute

    def _tests_import_a_build(self) -> bool:
        """Return whether tests import files that are not in the repository, and so must be built."""
        files = self._project.files
        main = next(iter(strings(self._json, "main")), "").removeprefix("./")
        outputs = [name for name in ("dist", "build", "lib", "out", "cjs", "esm") if not files.has(name)]
        targets = [rf"(\.\.?/)+{name}(/[^'\"]*)?" for name in outputs]
        if main.partition("/")[0] in outputs:
            targets.append(r"\.\./?")
            if not {"vitest", "jest"} & set(self._dependencies):  # whose settings usually map the name to the sources
                targets.append(re.escape(str(self._json.get("name"))))
        paths = [path for path in files.matching(_TEST_FILE) if path.count("/") <= 1][:_MOST_TEST_FILES]
        pattern = rf"""(from |require\(|import\()['"]({"|".join(targets)})['"]"""
        return bool(targets) and any(re.search(pattern, files.text(path)) for path in paths)
