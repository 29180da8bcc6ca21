"""What a Python project's task runners install and run: tox, nox, Hatch, Poe and PDM.

Wardmote runs their commands and never the runners, which install as they go, and test a copy of the code.
"""

import ast
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.analysis.projects import shell
from bot.analysis.projects.files import Files, at, items, strings, table
from bot.analysis.projects.shell import UNKNOWN, Step

_CHECKS = re.compile(
    r"(?i)(py)?tests?|unit(.?tests?)?|default|lint(ing)?|style|typ(e|es|ing|e.?check)|mypy|pyright|flake8|ruff|format|fmt|check|pep8"
)
_PLACEHOLDERS = {
    r"\{posargs:([^{}]*)\}": r"\1",
    r"\{(posargs|args|tty:[^{}]*)\}|\[\]": "",
    r"\{env_?python\}": "python",
    r"\{(toxinidir|tox_root|env_?bin_?dir)\}(/|\{/\})": "",
    r"\{(toxinidir|tox_root)\}": ".",
    r"\{env:\w+:([^{}]*)\}": r"\1",
    r"\{[^{}]*\}": UNKNOWN,
}


@dataclass(frozen=True)
class Task:
    """An environment or a session. What it installs is written as arguments to `pip install`."""

    installs: Step
    steps: tuple[Step, ...]


def tasks(files: Files) -> list[Task]:
    """Return the tasks that test, typecheck, lint or format the project."""
    return [*_tox_ini(files), *_tox_toml(files), *_nox(files), *_scripts(files)]


def _task(source: str, installs: list[str], script: str, variables: list[str]) -> Task:
    for pattern, replacement in _PLACEHOLDERS.items():
        script = re.sub(pattern, replacement, script)
        installs = [re.sub(pattern, replacement, word) for word in installs]
        variables = [re.sub(pattern, replacement, word) for word in variables]
    pairs = [re.split(r"\s*=\s*", variable, maxsplit=1) for variable in variables if re.match(r"\w+\s*=", variable)]
    kept = [
        f"{name}={shlex.quote(value)}" for name, value in pairs if value and not re.search("COV|COLOR|^(PIP|UV)_", name)
    ]
    steps = shell.steps(re.sub(r"(?m)^\s*[-!] ?", "", script), source)
    return Task(
        Step(tuple(map(shlex.quote, installs)), source), tuple(Step(step.words, source, tuple(kept)) for step in steps)
    )


def _installs(deps: list[str], extras: list[str], groups: list[str]) -> list[str]:
    words = [word for dep in deps for word in (re.split(r"(?<=^-[rce])\s*", dep) if dep.startswith("-") else [dep])]
    return [*words, *(f".[{extra}]" for extra in extras), *(f"--group={group}" for group in groups)]


def _tox_ini(files: Files) -> Iterator[Task]:
    sections = files.ini("tox.ini")

    def lines(section: str, *keys: str, depth: int = 0) -> list[str]:
        found = []
        text = "\n".join(sections.get(section, {}).get(key, "") for key in keys).replace("\\\n", " ")
        for line in filter(None, map(str.strip, text.split("\n"))):
            factors = re.match(r"([\w!{},.-]+):\s+(.*)", line)
            # Such a line is for some environments only. An extra is wanted anyway, or its tests would be skipped.
            if factors and keys != ("extras",) and not any(map(_CHECKS.fullmatch, factors[1].split(","))):
                continue
            line = factors[2] if factors else line
            if (borrowed := re.fullmatch(r"\{\[(.+)\](\w+)\}", line)) and depth < 3:
                found += lines(borrowed[1], borrowed[2], depth=depth + 1)
            else:
                found.append(line)
        return found

    for name in sections:
        if name == "testenv" or (_CHECKS.fullmatch(name.removeprefix("testenv:")) and name.startswith("testenv:")):
            extras, groups = (
                re.findall(r"[\w.-]+", " ".join(lines(name, key))) for key in ("extras", "dependency_groups")
            )
            script = "\n".join(lines(name, "commands"))
            installs = _installs(lines(name, "deps"), extras, groups)
            yield _task(f"tox.ini, [{name}]", installs, script, lines(name, "setenv", "set_env"))


def _tox_toml(files: Files) -> Iterator[Task]:
    source = "tox.toml" if files.has("tox.toml") else "pyproject.toml"
    tox = files.toml(source) if source == "tox.toml" else table(files.toml(source), "tool", "tox")
    named = [env for name, env in table(tox, "env").items() if _CHECKS.fullmatch(name)]
    for env in filter(None, [table(tox, "env_run_base"), *named]):
        script = "\n".join(map(_toml_command, items(env, "commands")))
        installs = _installs(strings(env, "deps"), strings(env, "extras"), strings(env, "dependency_groups"))
        variables = [f"{name}={value}" for name, value in table(env, "set_env").items() if isinstance(value, str)]
        yield _task(f"{source}, tox", installs, script, variables)


def _toml_command(command: Any) -> str:
    words = [word for part in items(command) for word in strings(part) or strings(part, "default")]
    return " ".join(word if "{" in word else shlex.quote(word) for word in words)


def _nox(files: Files) -> Iterator[Task]:
    try:
        module = ast.parse(files.text("noxfile.py"))
    except (SyntaxError, ValueError, RecursionError):
        return
    for function in module.body:
        if not isinstance(function, ast.FunctionDef) or not _CHECKS.fullmatch(function.name):
            continue
        installs, script = [], ""
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                words = [str(one.value) if isinstance(one, ast.Constant) else UNKNOWN for one in call.args]
                if call.func.attr == "install":
                    installs += words
                elif call.func.attr == "dependency_groups":
                    installs += [f"--group={word}" for word in words]
                elif call.func.attr == "run":
                    script += shlex.join(word for word in words if word != UNKNOWN) + "\n"
        yield _task(f"noxfile.py, session {function.name}", installs, script, [])


def _scripts(files: Files) -> Iterator[Task]:
    tool = table(files.toml("pyproject.toml"), "tool")
    for name, env in table(tool, "hatch", "envs").items():
        if _CHECKS.fullmatch(name.removeprefix("hatch-")):
            deps = [*strings(env, "dependencies"), *strings(env, "extra-dependencies")]
            installs = _installs(deps, strings(env, "features"), strings(env, "dependency-groups"))
            script = "\n".join(line for lines in table(env, "scripts").values() for line in strings(lines))
            yield _task(f"pyproject.toml, Hatch's {name}", installs, script.replace("{args:", "{posargs:"), [])
    for name, task in (table(tool, "poe", "tasks") | table(tool, "pdm", "scripts")).items():
        if _CHECKS.fullmatch(name):
            lines = strings(at(task, "cmd") or at(task, "shell") or task)
            yield _task(f"pyproject.toml, task {name}", [], "\n".join(lines), [])
