"""Recognises the config that `init` wrote in release 0.1.0, which has no stamp to show that nobody edited it."""

import json
import re
from collections.abc import Iterator

from bot.analysis.projects import Read

_TEXT = """\
# Wardmote reads this from the default branch. Every key is optional: see docs/configuration.md in Wardmote.

# What `/ship` and `wardmote done` run. Only `setup` has the network in the sandbox.
verify:
{commands}

done:
  # mode: advisory # report, but never fail
  # checks: [] # what must pass; by default, all of CI
  # rules: {{proof: block}} # see new tests fail without the change
  # require_issue: true
  # allow_self_approval: true # if you work alone
"""
_KEYS = ("setup", "typecheck", "test")
_BY_FILE = {
    "go.mod": ("go mod download", "go vet ./...", "go test ./..."),
    "Cargo.toml": ("cargo fetch", "cargo check --all-targets", "cargo test"),
    "mvnw": ("", "", "./mvnw test"),
    "pom.xml": ("", "", "mvn test"),
    "gradlew": ("", "", "./gradlew test"),
    "build.gradle": ("", "", "gradle test"),
    "build.gradle.kts": ("", "", "gradle test"),
}


def wrote(text: str, read: Read) -> bool:
    """Return whether this is the config that the release writes for a project with these files."""
    guesses = [*_guesses(read), *(guess for name, guess in _BY_FILE.items() if read(name) is not None)]
    commands = [next(filter(None, column), "") for column in zip(*guesses, strict=True)]
    lines = [f"  {key}: {one}" if one else f"  # {key}: COMMAND" for key, one in zip(_KEYS, commands, strict=True)]
    # That comment names the workflows of the time.
    return re.sub(r"(?m)^(  # checks: )\[.*\]", r"\1[]", text) == _TEXT.format(commands="\n".join(lines))


def _guesses(read: Read) -> Iterator[tuple[str, ...]]:
    targets = " ".join(re.findall(r"(?m)^([\w -]+):(?!=)", read("Makefile") or "")).split()
    yield tuple(f"make {key}" if key in targets else "" for key in _KEYS)
    yield from _node(read)
    names = ("pyproject.toml", "setup.cfg", "setup.py", "pytest.ini", "mypy.ini", "requirements.txt")
    if found := [text for text in map(read, names) if text is not None]:
        run = next((f"{tool} run " for tool in ("uv", "poetry") if read(f"{tool}.lock") is not None), "")
        checker = next((command for command in ("mypy .", "pyright") if command.split()[0] in "".join(found)), "")
        wanted = "-r requirements.txt" if read("pyproject.toml") is read("setup.py") is None else "-e ."
        by_pip = f"python3 -m venv ~/.local && pip install {wanted} pytest {checker.removesuffix(' .')}".strip()
        setup = {"uv run ": "uv sync", "poetry run ": "poetry install"}.get(run, by_pip)
        yield setup, checker and run + checker, f"{run}pytest"


def _node(read: Read) -> Iterator[tuple[str, ...]]:
    try:
        scripts = dict(json.loads(read("package.json") or "")["scripts"])
    except (ValueError, LookupError, TypeError):
        return
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
    tool = next((tool for name, tool in locks.items() if read(name) is not None), "npm")
    declared = next((f"{tool} run {name}" for name in ("typecheck", "type-check") if name in scripts), "")
    yield (
        f"{tool} install" if tool != "npm" or read("package-lock.json") is None else "npm ci",
        declared or ("" if read("tsconfig.json") is None else "npx tsc --noEmit"),
        "" if "no test specified" in str(scripts.get("test", "no test specified")) else f"{tool} run test",
    )
