"""Reads the scripts in a workflow, a package, a Makefile or a runner's config."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import yaml

from bot.commands.done.rules.shell import Script
from bot.commands.done.rules.workflows import action_scripts, as_list, load_yaml, workflow_scripts

CI_FILE = re.compile(
    r"^\.(github/(workflows|actions)|circleci|buildkite)/|(^|/)(\.(gitlab-ci|travis)\.yml|Jenkinsfile"
    r"|(azure|bitbucket)-pipelines\.yml|\.?appveyor\.yml)$"
)
RUNS_CHECKS = re.compile(
    rf"{CI_FILE.pattern}|^\.ci/|(^|/)((GNUm|M|m)akefile|[jJ]ustfile|Rakefile|[^/]*\.rake|Taskfile\.ya?ml|tox\.ini|noxfile\.py"
    r"|(package|composer|deno)\.json)$|\.(sh|bash|mk|ps1)$"
)
_SHEBANG = re.compile(r"#!.{0,40}\b(ba|z|da)?sh\b")
_OWN_WORKFLOW = re.compile(r"\.github/workflows/wardmote[^/]*\.ya?ml")
# In a justfile, a recipe may start with `@`, and its parameters may have defaults.
_TARGET = r"""(?m)^@?([\w./-]+)(?: (?:[^:=\n]|\b=["'][^"'\n]*+["'])*+)?:(?![:=]?=)"""
_BROKEN = (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError)  # such a file runs nothing


def holds_scripts(path: str, text: str | None) -> bool:
    return bool(RUNS_CHECKS.search(path) or _SHEBANG.match(text or ""))


def scripts(path: str, text: str | None) -> list[Script]:
    """Return a file's scripts. Wardmote's own workflows have none: they judge the checks, so never stand in for one."""
    if not text or not holds_scripts(path, text) or _OWN_WORKFLOW.fullmatch(path):
        return []
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    for pattern, read in _READERS:
        if re.search(pattern, path):
            with suppress(*_BROKEN):
                return list(read(text))
            return []
    return [Script(path.rpartition("/")[2], (text,))]


def _gitlab(text: str) -> Iterator[Script]:
    for name, job in load_yaml(text.replace("!reference ", "")).items():
        if isinstance(job, dict):
            counts = job.get("allow_failure") is not True and job.get("when") not in ("manual", "never")
            yield Script(str(name), tuple(as_list(job.get("script"))), counts, stops=True, has_pipefail=True)


def _other_ci(text: str) -> Iterator[Script]:
    """Read every line of another service's config as a command, without its key or its quotes."""
    commands = re.sub(r"(?m)^[ \t]*(- )?((run|command|script|cmd|bash):|sh )?", "", text)
    lines = (line.strip().strip("'\"") for line in commands.split("\n"))
    yield Script(
        "", tuple(line for line in lines if not re.match(r"[\w-]+:( |$)", line)), stops=True, has_pipefail=True
    )


def _package(text: str) -> Iterator[Script]:
    package = json.loads(text)
    for name, script in (package.get("scripts") or package.get("tasks") or {}).items():
        yield Script(name, tuple(re.sub(r"^@(?!php )", "composer ", line) for line in as_list(script)))


def sections(text: str, header: str) -> Iterator[tuple[str, str]]:
    """Yield the name in each match of `header`, with the text from there to the next."""
    parts = re.split(header, text)
    yield from zip(parts[1::2], parts[2::2], strict=True)


def _makefile(text: str) -> Iterator[Script]:
    counts = not re.search(r"(?m)^\.IGNORE: *$|^MAKEFLAGS\b.* (-i|--ignore-errors)\b", text)
    has_pipefail = "pipefail" in text
    for name, rule in sections(text.replace("\\\n", " "), _TARGET):
        needed, *lines = rule.split("\n")
        if not name.startswith("."):
            calls = [f"make {target}" for target in needed.partition("#")[0].split()]
            recipe = [line.strip().lstrip("@+") for line in lines if line[:1].isspace()]
            yield Script(name, (*calls, *map(_dash_spelled_out, recipe)), counts, has_pipefail=has_pipefail)


def _dash_spelled_out(line: str) -> str:
    """Return a line of Make or tox as a shell would have it: there, a leading `-` ignores the command's failure."""
    return f"{line.lstrip('-@ ')} || true" if line.startswith("-") else line


def _tox(text: str) -> Iterator[Script]:
    for name, section in sections(text.replace("\\\n", " "), r"(?m)^\[(.*)\]"):
        if found := re.search(r"(?m)^commands *=(.*(?:\n[ \t].*|\n$)*+)", section):
            lines = (_dash_spelled_out(line.strip()) for line in found[1].split("\n"))
            counts = not re.search(r"(?mi)^ignore_outcome *= *true", section)
            yield Script(name.removeprefix("testenv").lstrip(":") or "test", tuple(lines), counts)


def _nox(text: str) -> Iterator[Script]:
    for name, body in sections(text, r"(?m)^def (\w+)"):
        reached = re.split(r"(?m)^    (?:session\.skip\(|return$)", body)[0]
        calls = re.findall(r"(?m)^[ \t]*session\.run\(([^()]*)", reached)
        yield Script(name, tuple(map(_nox_command, calls)))


def _nox_command(arguments: str) -> str:
    command = " ".join(re.findall(r"""["']([^"'\n]*)["']""", arguments))
    return f"{command} || true" if re.search(r"success_codes *=[^=]{0,40}\b1\b", arguments) else command


def _rakefile(text: str) -> Iterator[Script]:
    """Read each task's prerequisites, which may be a list of several lines, as the commands that it runs."""
    header = r"""(?m)^[ \t]*(?:multi)?task[ (]+[:"']?([\w:]*\w)["']?(?:, \[[^][\n]*\])?(?::| *=>) +"""
    for name, rest in sections(re.sub(r"(?m)(^|[ \t])#.*", "", text), header):
        needed = re.match(r"(?:%[iwIW])?\[[^]]*|%[iwIW]\([^)]*|(?:(?! do\b| \{).)*", rest)
        tasks = re.findall(r"(?<!%)\b\w[\w:]*", needed[0] if needed else "")
        yield Script(name, tuple(f"rake {task}" for task in tasks))


_READERS: tuple[tuple[str, Callable[[str], Iterator[Script]]], ...] = (
    (r"^\.github/workflows/.*\.ya?ml$", workflow_scripts),
    (r"^\.github/actions/.*\.ya?ml$", action_scripts),
    (r"^\.github/(?!.*\.sh$)", lambda _: iter(())),
    (r"\.gitlab-ci\.yml$", _gitlab),
    (r"\.ya?ml$|Jenkinsfile$|\.ps1$", _other_ci),
    (r"\.json$", _package),
    (r"[mM]akefile$|[jJ]ustfile$|\.mk$", _makefile),
    (r"tox\.ini$", _tox),
    (r"noxfile\.py$", _nox),
    (r"Rakefile$|\.rake$", _rakefile),
)
