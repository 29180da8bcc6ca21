"""JavaScript and TypeScript projects."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from bot.analysis.projects.files import table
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
_SPECIAL_SCRIPT = re.compile(r"snap|^(pre|post)(test|build|pare|pack|publish|install|version)")
"""Hooks, and names that change what a script does: under `snap`, tap rewrites its snapshots."""
_SYSTEM_PROGRAM = re.compile(
    r"node|npm|npx|pnpm|yarn|bun|rm|cp|mv|mkdir|echo|date|cat|touch|chmod|cd|sh|bash|make|git|export"
)
_RUNNERS = (("vitest", "run"), ("jest",), ("mocha",), ("ava",))
_OUTPUTS = ("dist", "distribution", "build", "lib", "out", "cjs", "esm")
_IMPORT = re.compile(r"""(?:from |require\(|import\()['"]([^'"\n]+)""")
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
        needs_build = self._tests_import_a_build()
        lists = [steps for name in names for steps in self._only_testing(name, needs_build)]
        runners = [Step(words, "package.json") for words in _RUNNERS if words[0] in self._dependencies]
        lists += [[self._adjusted(runner)] for runner in runners]
        build = self._scripts.steps("build")
        built = [steps if "build" in map(kind, steps) or steps[0] in build else [*build, *steps] for steps in lists]
        # What setting up has built would hide a change, so there the build must be part of the command.
        lists = [*built, *lists[:1]] if needs_build else [*lists, *built[:1]]
        return [*map(self._running, lists), *map(self._script, names[:1])]

    def _only_testing(self, name: str, needs_build: bool) -> Iterator[list[Step]]:
        """Yield the parts of a script that may serve as the test command: its tests, and what prepares them."""
        kept: list[Step] = []
        for step in self._scripts.steps(name):
            if kind(step) == "test":
                kept += map(self._adjusted, once(step, self._scripts))
            elif kind(step) in ("build", "other"):
                kept.append(step)
        tests = [step for step in kept if kind(step) == "test"]
        # Beside a test runner, plain scripts in the folder of tests are checks of other kinds.
        tests = [step for step in tests if not re.fullmatch(r"node \S+\.\w+", step.text)] or tests
        if not tests:
            if kept and len(kept) == len(self._scripts.steps(name)):
                yield kept
            return
        prepared = kept[: max(index for index, step in enumerate(kept) if step in tests) + 1]
        reads_sources = not needs_build and all(re.search("vitest|jest", step.text) for step in tests)
        if not (reads_sources and "build" in map(kind, prepared)):
            yield prepared
        if reads_sources or not (needs_build or "build" in map(kind, prepared)):
            yield tests
            yield [min(tests, key=lambda step: len(step.without("-.*").words))]
        yield prepared

    def _adjusted(self, step: Step) -> Step:
        """Return a test command that demands no coverage, whatever the runner's settings say, and that ends."""
        files = self._project.files
        settings = "".join(map(files.text, ["package.json", *files.matching(r"(jest|vitest|vite)\.config\.\w+")]))
        options = []
        if (
            step.program == "jest"
            and "coverageThreshold" in settings
            and re.search(r"collectCoverage\W+true", settings)
        ):
            options = ["--coverage=false"]
        elif step.program == "vitest" and "thresholds" in settings and re.search(r"enabled\W+true", settings):
            options = ["--coverage.enabled=false"]
        elif step.program == "tap" and (major := re.search(r"\d+", str(self._dependencies.get("tap")))):
            options = ["--no-coverage"] if int(major[0]) < 18 else ["--disable-coverage", "--allow-empty-coverage"]
        elif step.program == "mocha" and "--exit" not in step.words:
            options = ["--exit"]  # or a test that fails with a server open would keep it waiting
        return step.with_words([*step.words, *options])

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
        """Return a command that runs these steps, through the project's scripts wherever one comes to just those."""
        names = [name for name in self._scripts.texts if self._can_run(name) and not _SPECIAL_SCRIPT.search(name)]
        by_steps: dict[tuple[str, ...], str] = {}
        for name in sorted(names, key=lambda name: (name != "test", not _TEST_SCRIPT.fullmatch(name))):
            by_steps.setdefault(tuple(step.command() for step in self._scripts.steps(name)), name)
        parts, left = [], tuple(step.command() for step in steps)
        while left:
            size = next((size for size in range(len(left), 0, -1) if left[:size] in by_steps), 0)
            step = steps[-len(left)]
            parts.append(self._script(by_steps[left[:size]]).command if size else step.command(self._prefix(step)))
            left = left[size or 1 :]
        return Candidate(" && ".join(parts), steps[-1].source)

    def _can_run(self, name: str) -> bool:
        """Return whether a script calls no package manager but the one that is installed."""
        return set(re.findall(r"\b(?:pnpm|yarn|bun)\b", self._scripts.texts[name])) <= {self._install.manager}

    def _prefix(self, step: Step) -> str:
        if step.program == "node" and self._install.manager == "yarn":
            return "yarn "
        return "" if _SYSTEM_PROGRAM.fullmatch(step.program) or "/" in step.words[0] else self._install.execute

    def _tests_import_a_build(self) -> bool:
        """Return whether tests import files that are not in the repository, and so must be built."""
        files = self._project.files
        outputs = [name for name in _OUTPUTS if not files.has(name)]
        entries = re.findall(r'"(?:\./)?([\w.-]+)/', json.dumps([self._json.get("main"), self._json.get("exports")]))
        is_entry_built = any(name in outputs for name in entries)
        # The settings of these two usually map the package's own name to its sources.
        own_name = None if {"vitest", "jest"} & set(self._dependencies) else self._json.get("name")
        for path in sorted(files.matching(_TEST_FILE), key=lambda path: path.count("/"))[:_MOST_TEST_FILES]:
            for imported in _IMPORT.findall(files.text(path)):
                target = posixpath.normpath(posixpath.join(path, "..", imported)) if imported.startswith(".") else ""
                if target.partition("/")[0] in outputs or (is_entry_built and (target == "." or imported == own_name)):
                    return True
        return False
