"""The languages and programs that a config's commands need on a machine, with the versions that the project uses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bot.analysis.projects import shell
from bot.analysis.projects.files import at
from bot.analysis.projects.node import managers
from bot.analysis.projects.project import Project

_LANGUAGES = {
    "python": r"python[\d.]*|pip3?|pipx|uvx?|poetry|pdm|pipenv|hatch|tox|nox|pytest|mypy|ruff",
    "node": r"node|npm|npx|pnpm|yarn|bunx?|corepack",
    "go": r"go|gofmt",
    "rust": r"cargo|rustc",
    "java": r"java|mvnw?|gradlew?",
    "ruby": r"ruby|bundle|rake|rspec",
}
_FROM_PYPI = {"uv": "uv==0.12.21", "poetry": "poetry==2.5.4"} | {
    name: name for name in ("pdm", "pipenv", "hatch", "tox", "nox")
}
_DEFAULTS = {"python": "3.13", "node": "24", "go": "stable", "rust": "stable", "java": "21", "ruby": "3.4"}
_VERSION_FILES = {
    "python": (".python-version",),
    "node": (".nvmrc", ".node-version"),
    "java": (".java-version",),
    "ruby": (".ruby-version",),
}
_ACTIONS = {"ruby": "ruby/setup-ruby"} | {name: f"actions/setup-{name}" for name in ("python", "node", "go", "java")}
_WAYS = {
    "python": "Python, from https://www.python.org/downloads/",
    "node": "Node.js, from https://nodejs.org",
    "go": "Go, from https://go.dev/dl/",
    "rust": "Rust, from https://rustup.rs",
    "java": "a JDK, as with `apt-get install default-jdk`",
    "ruby": "Ruby and Bundler, as with `apt-get install ruby-full bundler`",
    "mvn": "Maven, as with `apt-get install maven`",
    "gradle": "Gradle, from https://gradle.org/install/",
    **{name: f"it with `pipx install {name}`" for name in _FROM_PYPI},
    **{name: f"it with `npm install -g {name}`" for name in ("pnpm", "yarn", "bun", "corepack")},
}
_NUMBER = r"\d+(?:\.\d+){0,2}"
_LONG_TERM_JAVA = ("8", "11", "17", "21", "25")


@dataclass(frozen=True)
class Toolchain:
    """What to install before a project's commands run. Every value is safe in YAML and in a shell, as it is."""

    versions: dict[str, str] = field(default_factory=dict)
    """The version of each language that is needed."""
    from_pypi: tuple[str, ...] = ()
    from_npm: tuple[str, ...] = ()
    build_tools: tuple[str, ...] = ()
    """`mvn` and `gradle`, where they are run without the project's wrapper."""


def programs(command: str) -> list[str]:
    """Return the programs that a command starts, in order."""
    return list(
        dict.fromkeys(step.program for step in shell.steps(re.sub(r"(?<![$\w])\(|\)(?=\s|$)", " ", command), ""))
    )


def language_of(program: str) -> str | None:
    return next((language for language, pattern in _LANGUAGES.items() if re.fullmatch(pattern, program)), None)


def how_to_install(program: str) -> str:
    """Return the sentences that say that a program is missing, and what to do."""
    way = _WAYS.get(program) or _WAYS.get(language_of(program) or "")
    return f"`{program}` is not on PATH. " + (f"Install {way}." if way else "Install it, or have `verify.setup` do so.")


def needed(commands: Iterable[str], usual: Iterable[str], project: Project) -> Toolchain:
    """Return the toolchain for these commands. Where they hide their programs in a script, the `usual` ones count."""
    script = "\n".join(commands)
    run = programs(script)
    for step in shell.steps(script, ""):
        if step.program == "make":
            run += [inner.program for inner in project.makefile.commands(*step.words[1:])]
        elif project.files.has(step.words[0]) and not language_of(step.program):
            run += programs(project.files.text(step.words[0].removeprefix("./")))
    if script and not any(map(language_of, run)):
        run += programs("\n".join(usual))
    languages = [language for language in _LANGUAGES if language in map(language_of, run)]

    def is_wanted(program: str) -> bool:
        """Return whether the commands run a program that they do not install themselves."""
        installs = rf"(pip3?|pipx|npm) (install|i) [^&;\n]*(?<![\w./-])@?{program}|corepack enable"
        return program in run and not re.search(installs, script)

    versions = {language: next(_versions(language, project), _DEFAULTS[language]) for language in languages}
    if called := re.search(r"\bpython(3\.\d+)\b", " ".join(run)):
        versions["python"] = called[1]
    manager, package = managers.manager(project)
    return Toolchain(
        versions=versions,
        from_pypi=tuple(
            package for name, package in _FROM_PYPI.items() if is_wanted(name) or (name == "uv" and "uvx" in run)
        ),
        from_npm=tuple(package if name == manager else name for name in ("pnpm", "yarn", "bun") if is_wanted(name)),
        build_tools=tuple(name for name in ("mvn", "gradle") if name in run),
    )


def _versions(language: str, project: Project) -> Iterator[str]:
    """Yield the version that the project pins, then the newest that its CI uses, then what its manifest allows."""
    files = project.files
    if language == "rust":
        channel = str(
            at(files.toml("rust-toolchain.toml") or files.toml("rust-toolchain"), "toolchain", "channel") or ""
        )
        yield from re.findall(r"\A\w[\w.-]*\Z", channel or files.text("rust-toolchain").strip())
        return
    for name in _VERSION_FILES.get(language, ()):
        yield from re.findall(rf"\A(?:v|ruby-)?({_NUMBER})\s", files.text(name) + "\n")
    yield from re.findall(rf"(?m)^{language}(?:js|lang)? +(?:[a-z]+-)?({_NUMBER})", files.text(".tool-versions"))
    yield from _versions_in_ci(language, project)
    if language == "python":
        wanted = str(at(files.toml("pyproject.toml"), "project", "requires-python"))
        floor, default = re.search(r"[>~=]= *(3\.\d+)", wanted), _DEFAULTS[language]
        if floor and (re.search(r"<=? *3|==|~= *3\.\d+\.", wanted) or _numbers(floor[1]) > _numbers(default)):
            yield floor[1]


def _versions_in_ci(language: str, project: Project) -> Iterator[str]:
    given = project.workflows.inputs(_ACTIONS[language], f"{language}-version")
    if language == "python":
        given += project.workflows.inputs("astral-sh/setup-uv", "python-version")
    in_ci = [found[1] for value in given if (found := re.fullmatch(rf"({_NUMBER})(\.x)?", value))]
    if language == "python":
        in_ci = [version for version in in_ci if "." in version]
    if language == "go":
        least = re.findall(rf"(?m)^(?:go |toolchain go)({_NUMBER})", project.files.text("go.mod"))
        if not in_ci or {"stable", "1.x"} & set(given):
            return
        in_ci += least
    if language == "java":
        in_ci = [version for version in in_ci if version in _LONG_TERM_JAVA] or in_ci
    # The newest of a matrix is often a preview, so the default is taken wherever CI has it too.
    if _DEFAULTS[language] in in_ci:
        yield _DEFAULTS[language]
    yield from sorted(in_ci, key=_numbers, reverse=True)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
