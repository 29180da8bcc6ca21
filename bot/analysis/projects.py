"""The commands that check a project, guessed from the files at its root."""

import json
import re
from collections.abc import Callable, Iterator

from bot.config import Verify

Read = Callable[[str], str | None]
"""A function that returns a file's text, or None if there is no such file."""

_BY_FILE = {
    "go.mod": Verify(setup="go mod download", typecheck="go vet ./...", test="go test ./..."),
    "Cargo.toml": Verify(setup="cargo fetch", typecheck="cargo check --all-targets", test="cargo test"),
    "mvnw": Verify(test="./mvnw test"),
    "pom.xml": Verify(test="mvn test"),
    "gradlew": Verify(test="./gradlew test"),
    "build.gradle": Verify(test="gradle test"),
    "build.gradle.kts": Verify(test="gradle test"),
}

FILES = (
    *("Makefile", "package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "tsconfig.json"),
    *(
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "pytest.ini",
        "mypy.ini",
        "requirements.txt",
        "uv.lock",
        "poetry.lock",
    ),
    *_BY_FILE,
)
"""The names of all the files that `suggest` reads."""


def suggest(read: Read) -> Verify:
    """Guess the commands that set up, typecheck and test a project.

    What the project declares comes before what its language usually has.
    """
    guesses = [
        *_make(read),
        *_node(read),
        *_python(read),
        *(v for name, v in _BY_FILE.items() if read(name) is not None),
    ]
    return Verify.model_validate({name: command for guess in reversed(guesses) for name, command in guess if command})


def _make(read: Read) -> Iterator[Verify]:
    targets = " ".join(re.findall(r"(?m)^([\w -]+):(?!=)", read("Makefile") or "")).split()
    yield Verify.model_validate({name: f"make {name}" for name in ("setup", "typecheck", "test") if name in targets})


def _python(read: Read) -> Iterator[Verify]:
    names = ("pyproject.toml", "setup.cfg", "setup.py", "pytest.ini", "mypy.ini", "requirements.txt")
    if found := [text for text in map(read, names) if text is not None]:
        run = next((f"{tool} run " for tool in ("uv", "poetry") if read(f"{tool}.lock") is not None), "")
        checkers = (command for command in ("mypy .", "pyright") if command.split()[0] in "".join(found))
        checker = next(checkers, None)
        wanted = "-r requirements.txt" if read("pyproject.toml") is read("setup.py") is None else "-e ."
        # The sandbox puts this folder's programs on PATH.
        by_pip = f"python3 -m venv ~/.local && pip install {wanted} pytest {(checker or '').removesuffix(' .')}"
        setup = {"uv run ": "uv sync", "poetry run ": "poetry install"}.get(run, by_pip.strip())
        yield Verify(setup=setup, typecheck=checker and run + checker, test=f"{run}pytest")


def _node(read: Read) -> Iterator[Verify]:
    try:
        scripts = dict(json.loads(read("package.json") or "")["scripts"])
    except (ValueError, LookupError, TypeError):
        return
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
    tool = next((tool for name, tool in locks.items() if read(name) is not None), "npm")
    declared = next((f"{tool} run {name}" for name in ("typecheck", "type-check") if name in scripts), None)
    has_tests = "no test specified" not in str(scripts.get("test", "no test specified"))
    yield Verify(
        setup=f"{tool} install" if tool != "npm" or read("package-lock.json") is None else "npm ci",
        typecheck=declared or (None if read("tsconfig.json") is None else "npx tsc --noEmit"),
        test=f"{tool} run test" if has_tests else None,
    )
