"""The commands that test, typecheck, lint and format a Python project, as they run inside its environment."""

import re
from collections.abc import Iterable, Iterator

from bot.analysis.projects.files import Files, strings, table
from bot.analysis.projects.python.dependencies import Dependencies
from bot.analysis.projects.recipes import Role
from bot.analysis.projects.shell import Step, unquoted

_TYPE_CHECKERS = {"mypy": (), "pyright": (), "basedpyright": (), "ty": ("check",), "pyrefly": ("check",)}
TOOLS = ("pytest", *_TYPE_CHECKERS, "ruff", "flake8", "black")
_CONFIG_FILES = {
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
}
FILES = ("pytest.ini", *(name for names in _CONFIG_FILES.values() for name in names))

_PLUGINS = {
    r"--cov\b": "pytest-cov",
    r"(?<!\S)-n ?(auto|\d)|--numprocesses": "pytest-xdist",
    r"--timeout|^timeout ": "pytest-timeout",
    r"^asyncio_mode": "pytest-asyncio",
    r"(?i)^DJANGO_SETTINGS_MODULE": "pytest-django",
}
_PYTEST_NOISE = r"-[vqxs]+|-r\w+|-n\w+|--(verbose|quiet|exitfirst|showlocals|cov-(branch|append)|no-cov.*)"
_PYTEST_VALUED_NOISE = (
    r"-n|--(cov.*|junit.*|basetemp|durations.*|capture|color|tb|maxfail|numprocesses|dist|html|report.*)"
)


def bare(step: Step) -> Step:
    """Return a step without what only starts its program, such as `uv run`, `python -m` or `coverage run -m`."""
    words = step.words
    for index, word in enumerate(words):
        name = word.rpartition("/")[2].replace("py.test", "pytest")
        if name in TOOLS and (index == 0 or words[index - 1] not in ("--with", "--group", "--extra", "-e", "-s")):
            is_started = re.fullmatch(r"python[\d.]*|coverage|uvx?|poetry|pdm|pipenv|hatch|pipx|-m", step.program)
            if index == 0 or (is_started and not {"install", "add", "sync", "tox", "nox"} & set(words[:index])):
                return step.with_words([name, *words[index + 1 :]])
    if words[1:2] == ("run",) and step.program in ("uv", "poetry", "pdm", "pipenv"):
        return step.with_words(words[2:])
    return step


class Checks:
    """The candidates for each role, from what the project runs and from how it configures its tools."""

    def __init__(self, files: Files, dependencies: Dependencies, steps: Iterable[Step]) -> None:
        self._files = files
        self._dependencies = dependencies
        self._steps = [bare(step) for step in steps]
        self._tool = table(files.toml("pyproject.toml"), "tool")
        self._sections = {
            section: values
            for name in ("setup.cfg", "tox.ini", "pytest.ini", "mypy.ini", ".mypy.ini")
            for section, values in files.ini(name).items()
        }
        pytest = table(self._tool, "pytest", "ini_options") or table(self._tool, "pytest")
        pytest = pytest or self._sections.get("pytest") or self._sections.get("tool:pytest", {})
        self._pytest_settings = "\n".join(f"{key} {' '.join(strings(value))}" for key, value in pytest.items())

    @property
    def plugins(self) -> list[str]:
        """The pytest plugins without which the project's settings for it are an error."""
        return [name for sign, name in _PLUGINS.items() if re.search(sign, self._pytest_settings, re.MULTILINE)]

    def by_role(self) -> dict[Role, list[Step]]:
        return {
            "test": list(self._tests()),
            "typecheck": list(self._typechecks()),
            "lint": list(self._lints()),
            "format": list(self._formats()),
        }

    def _tests(self) -> Iterator[Step]:
        """Yield the commands that run the whole suite before those that run a part, which a change may be outside."""
        options = ["--no-cov"] if "pytest-cov" in self.plugins else []
        if re.search(r"(?m)^addopts.* (-x|--exitfirst|--maxfail)\b", self._pytest_settings):
            options.append("--maxfail=0")
        declared = [step.without(_PYTEST_NOISE, _PYTEST_VALUED_NOISE) for step in self._running("pytest")]
        declared = [step.with_words([word for word in step.words if Step((word,), "").is_literal]) for step in declared]
        whole = [step for step in declared if self._is_whole(step)]
        usual = Step(("pytest",), "the usual test runner")
        folders = [name for name in ("tests", "test", "tests.py", "test.py") if self._files.has(name)]
        found = [*whole[:2], usual, *(usual.with_words(["pytest", name]) for name in folders[:1])]
        found += [step for step in declared if step not in whole][:2]
        found = [step.with_words([*step.words, *options]) for step in found]
        # This form puts the current folder on the path, where an uninstalled project's modules are.
        as_module = [step.with_words(["python", "-m", *step.words]) for step in found]
        own = [
            step
            for step in self._steps
            if step.is_literal
            and re.match(r"python[\d.]* (-m unittest|(\S*manage\.py|-m django) test|\S*run_?tests\.py)", step.text)
        ]
        if self._files.has("manage.py") and not declared and "pytest-django" not in self.plugins:
            yield from own or [Step(("python", "manage.py", "test"), "manage.py")]
        yield from [*found, as_module[0]] if self._dependencies.is_package else as_module
        yield from own

    def _is_whole(self, step: Step) -> bool:
        if step.values("-k") or any(not marks.startswith("not ") for marks in step.values("-m")):
            return False
        paths = [unquoted(word) for word in step.without("-.*", valued="-[mpWco]|--(ignore|deselect).*").words[1:]]
        return all(self._files.has(path) and "/" not in path.removeprefix("./").rstrip("/") for path in paths) and (
            not paths or any("test" in path for path in paths)
        )

    def _typechecks(self) -> Iterator[Step]:
        settings = table(self._tool, "mypy") or self._sections.get("mypy", {})
        if {"files", "packages", "modules"} & set(settings):
            yield Step(("mypy",), "mypy's settings")
        for name, verb in _TYPE_CHECKERS.items():
            declared = [step for step in self._running(name) if step.is_literal and "--verifytypes" not in step.words]
            yield from declared[:2]
            if declared or not self._is_configured(name):
                continue
            if name != "mypy":
                yield Step((name, *verb), f"{name}'s settings")
            elif not {"files", "packages", "modules"} & set(settings):
                packages = [path.partition("/")[0] for path in self._files.matching(r"(?!tests?/)\w+/__init__\.py")]
                yield Step(("mypy", *(["src"] if self._files.has("src") else packages or ["."])), "mypy's settings")

    def _lints(self) -> Iterator[Step]:
        for step in [*self._running("ruff", "check"), *self._running("flake8")]:
            if step.is_literal and "--exit-zero" not in step.words:
                yield self._never_fixing(step.without("--(fix|unsafe-fixes|show-fixes)", valued="--output-format"))
        if self._is_configured("ruff") or self._has_hook("ruff(-check)?"):
            yield self._never_fixing(Step(("ruff", "check"), "Ruff's settings"))
        if self._is_configured("flake8") or self._has_hook("flake8"):
            yield Step(("flake8",), "Flake8's settings")

    def _never_fixing(self, step: Step) -> Step:
        settings = self._files.toml("ruff.toml") or self._files.toml(".ruff.toml") or table(self._tool, "ruff")
        return step.with_words([*step.words, "--no-fix"]) if step.program == "ruff" and settings.get("fix") else step

    def _formats(self) -> Iterator[Step]:
        for step in [*self._running("ruff", "format"), *self._running("black")]:
            if step.is_literal:
                yield step.without("--(check|diff)")
        if self._has_hook("ruff-format") or table(self._tool, "ruff", "format"):
            yield Step(("ruff", "format"), "Ruff's settings")
        if self._is_configured("black") or self._has_hook("black"):
            yield Step(("black", "."), "Black's settings")

    def _running(self, *start: str) -> list[Step]:
        return [step for step in self._steps if step.words[: len(start)] == start and "--version" not in step.words]

    def _is_configured(self, tool: str) -> bool:
        return tool in self._tool or tool in self._sections or self._files.has(*_CONFIG_FILES.get(tool, ()))

    def _has_hook(self, name: str) -> bool:
        return bool(re.search(rf"(?m)id: *{name} *(#.*)?$", self._files.text(".pre-commit-config.yaml")))
