"""Splits a shell command into its steps, and follows those that run a script of `package.json`."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<between>&&|\|\||\|&?|[;\n()]|(?<!\S)#[^\n]*)|'[^']*'?|"(?:\\.|[^"\\])*"?|`[^`]*`?|\$\([^)]*\)?|\\.|.""",
    re.DOTALL,
)
_SCRIPT = re.compile(
    r"(?:^|\s)(npm|pnpm|yarn|bun(?= run )|node(?= --run ))(?: -{1,2}[\w=-]{1,30}){0,5}(?: run| run-script)?"
    r" ([\w:.-]{1,80})(?=\s|$)"
)
_SEVERAL_SCRIPTS = re.compile(r"(?:^|\s)(?:run-[sp]|npm-run-all2?)\s.*", re.DOTALL)
_CHANGES_FOLDER = re.compile(r"""\s*cd +(["']?)([^"'&;|\n]+?)\1 *&&""")
_DEEPEST = 6
_MOST_STEPS = 100


class Step(NamedTuple):
    """One simple command of a longer one."""

    text: str
    end: int
    """Where its text ends in the whole command."""
    after: str = ""
    """The operator that leads to it, such as `&&`, or `&` beside another script. It is empty for the first."""


def split(command: str) -> list[Step]:
    """Return the simple commands of a command, or none if it has a here-document, which hides where they end."""
    if "<<" in command:
        return []
    steps, start, after = [], 0, ""
    for token in _TOKEN.finditer(command + "\n"):
        if not (between := token["between"]):
            continue
        text = command[start : token.start()].rstrip()
        if text.strip():
            steps.append(Step(text.strip(), start + len(text), after))
            after = ""
        if not after and between[0] not in "()#":
            after = between
        start = token.end()
    return steps


def package_of(command: str) -> str:
    """Return the path of the `package.json` whose scripts a command runs, which a leading `cd` moves."""
    found = _CHANGES_FOLDER.match(command)
    return posixpath.normpath(f"{found[2]}/package.json") if found else "package.json"


def scripts_of(package: bytes | None) -> dict[str, str]:
    """Return the scripts of a `package.json`, or none if it cannot be read."""
    try:
        scripts = json.loads(package or b"")["scripts"]
        return {name: script for name, script in scripts.items() if isinstance(script, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def script_run_by(step: Step, scripts: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the package manager that a step calls and the name of the script that it runs, if it does."""
    found = _SCRIPT.search(step.text)
    return (found[1], found[2]) if found and found[2] in scripts else None


def expanded(command: str, scripts: Mapping[str, str]) -> list[Step]:
    """Return the steps of a command, with each script that it runs, and its hooks, replaced by their own steps."""
    steps = split(command)
    for _ in range(_DEEPEST):
        steps = [inner for step in steps[:_MOST_STEPS] for inner in _opened(step, scripts)]
    return steps


def _opened(step: Step, scripts: Mapping[str, str]) -> Iterator[Step]:
    if several := list(_started_together(step, scripts)):
        yield from several
    elif (found := _SCRIPT.search(step.text)) and (name := found[2]) in scripts:
        texts = (scripts.get(f"pre{name}"), scripts[name] + step.text[found.end() :], scripts.get(f"post{name}"))
        inner = split(" && ".join(filter(None, texts)))
        yield from (
            part._replace(after=part.after if part.after and step.after != "&" else step.after) for part in inner
        )
    else:
        yield step


def _started_together(step: Step, scripts: Mapping[str, str]) -> Iterator[Step]:
    """Yield a step for each script that `run-s`, `run-p` or `npm-run-all` starts."""
    if not (found := _SEVERAL_SCRIPTS.search(step.text)):
        return
    words = [word.strip("'\"") for word in found[0].split()[:_MOST_STEPS]]
    between = "&" if {"run-p", "-p", "--parallel"} & set(words) else "&&"
    names = [name for word in words[1:] for name in scripts if fnmatchcase(name, word)]
    for number, name in enumerate(names[:_MOST_STEPS]):
        yield Step(f"npm run {name}", step.end, between if number else step.after)
