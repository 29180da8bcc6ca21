"""Reads the tasks of a task runner, each with the names of the tasks and tools that it runs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice

from bot.analysis.syntax.code_lines import without_marked_comments
from bot.commands.done.rules.scripts import scripts, sections
from bot.commands.done.rules.steps import commands_in

Tasks = dict[str, set[str]]
_Listed = Iterator[tuple[str, Iterable[str]]]

TOX_LIST, NOX_LIST = "envlist", "sessions"
"""The names that stand for what tox and nox run when they are given none."""
TOOL = "$ "
"""What starts the name of a step that is a program, and no task."""
PYTHON = "py"
"""The name that stands for every tox environment that is only a version of Python."""

_RUNNER_FILE = re.compile(
    r"(^|/)((GNUm|M|m)akefile|[jJ]ustfile|Rakefile|tox\.ini|noxfile\.py|(package|composer|deno)\.json)$|\.(mk|rake)$"
)
_LAUNCHER = re.compile(
    r"(?:\(|\{env:\w+:|(?:\w+=\S*|-\S+|npx|bunx|cross-env|env|time|c8|nyc|@?php|(?:uv|poetry|pdm|pipenv|coverage) run"
    r"|(?:bundle|npm|pnpm) exec|python[\d.]*|node|tsx|(?:ba)?sh|ruby) )*+"
)
_RUNS_ONE = {"npm", "pnpm", "yarn", "bun", "composer", "deno"}
_RUNS_SEVERAL = {
    "make", "just", "rake", "grunt", "gulp", "gradle", "gradlew", "tox", "nox", "turbo", "run-s", "run-p",
    "npm-run-all", "npm-run-all2", "concurrently",
}  # fmt: skip
_HAS_SUBCOMMANDS = {"go", "cargo", "dotnet", "mvn", "mvnw", "ruff", "docker", "git"}
_NAME = re.compile(r"[\w:.*/$(){}-]+")
_QUOTED = re.compile(r"""["'`]([\w:.-]+)["'`]""")
_GRADLE_TASK = re.compile(
    r"""(?:named|register|create|getByName|findByName)(?:<\w+>)?\(\s*["']([\w:-]+)|tasks\[["']([\w:-]+)"""
    r"|^(?:task |val )(\w+)|^(?:project\.)?(?:tasks\.)?(?!tasks\b)(\w+)(?:\.dependsOn|\.configure| *\{)"
)
_PYTHON_FACTOR = re.compile(r"(?:py|pypy|python)?[\d.]*t?")
_LONGEST_LIST = 2_000
_MOST_PATTERNS = 50


def tasks_in(path: str, text: str | None) -> Tasks:
    """Return the tasks that a file defines. A workflow or a shell script has none."""
    if text is None:
        return {}
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    tasks: Tasks = defaultdict(set)
    if _RUNNER_FILE.search(path):
        tasks.update((script.name, set()) for script in scripts(path, text))
        for command in commands_in(path, text):
            tasks[command.script.name].update(steps_of(command.text))
    for pattern, read in _LISTS:
        if re.search(pattern, path):
            for name, steps in read("\n".join(without_marked_comments(text))):
                tasks[name].update(steps)
    return _as_npm_runs_them(tasks) if path.endswith("package.json") else dict(tasks)


def steps_of(command: str) -> list[str]:
    """Return the names of the tasks that a command calls, or else that of its tool, after the mark `TOOL`."""
    launcher = _LAUNCHER.match(command)
    first, _, rest = command[launcher.end() if launcher else 0 :].partition(" ")
    tool = first.strip("$(){}").rpartition("/")[2]
    tool = tool.lower() if first.startswith("$") else tool  # such as `$(MAKE)`
    words = _NAME.findall(re.sub(r"\S*=\S*|\b(?:npm|pnpm|yarn):| -- .*", " ", rest[:_LONGEST_LIST]))
    names = [word for word in words if not word.startswith("-") and word not in ("run", "run-script", "task")]
    if tool in _RUNS_SEVERAL and names:
        return [name for name in names if name not in _RUNS_ONE]
    if tool in _RUNS_ONE and names:
        return names[:1]
    return [TOOL + (" ".join([tool, *names[:1]]) if tool in _HAS_SUBCOMMANDS else tool)]


def _as_npm_runs_them(tasks: Tasks) -> Tasks:
    """Return a package's scripts, each with the steps of its `pre` and `post` hooks, and `test:*` written out."""
    patterns = islice(sorted({step for steps in tasks.values() for step in steps if "*" in step}), _MOST_PATTERNS)
    matched = {pattern: [name for name in tasks if fnmatchcase(name, pattern)][:_MOST_PATTERNS] for pattern in patterns}
    return {
        name: {
            found
            for part in (f"pre{name}", name, f"post{name}")
            for step in tasks.get(part, ())
            for found in matched.get(step, [step])
        }
        for name in tasks
    }


def _statement(text: str) -> str:
    """Return the text up to the end of its first line at which every bracket is closed, or up to a block."""
    text, depth = text[:_LONGEST_LIST], 0
    for sign in re.finditer(r"[][(){\n]|\bfunction\b|=>", text):
        depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(sign[0], 0)
        if depth < 0 or sign[0] in ("{", "function", "=>") or (sign[0] == "\n" and not depth):
            return text[: sign.start()]
    return text


def _grunt(text: str) -> _Listed:
    for name, rest in sections(text, r"""\bregisterTask[( ]\s*["']([\w:.-]+)["'],\s*(?:["'][^"'\n]*["'],\s*)?"""):
        lists = [rest, *re.split(r"\btask\.run\(\s*", rest)[1:]]
        yield name, [step for listed in lists for step in _QUOTED.findall(_statement(listed))]


def _gulp(text: str) -> _Listed:
    header = r"""(?:\btask\(\s*["']|\bexports\.|\b(?:const|let|var|export) )([\w:.-]+)(?:["'],| *=|(?<=default))\s*"""
    for name, rest in sections(text, header):
        is_a_list = re.match(r"\[|(?:gulp\.)?(?:series|parallel)\(", rest)
        listed = re.sub(r"(?:gulp\.)?(?:series|parallel)\(", " ", _statement(rest)) if is_a_list else ""
        if is_a_list or re.match(r"[\w.]+\)?;?\n", rest):  # or another name for one task
            yield name, re.findall(r"\w[\w:.-]*", listed or rest.partition("\n")[0])


def _gradle(text: str) -> _Listed:
    """Yield what each `dependsOn` lists, with the task that was named last at its own level or an outer one."""
    yield from ((built_in, ()) for built_in in ("build", "check", "test"))
    owners: list[tuple[int, str]] = []
    start = 0
    for line in text.split("\n"):
        code, indent = line.strip()[:_LONGEST_LIST], len(line) - len(line.lstrip())
        while code and owners and owners[-1][0] >= indent:
            owners.pop()
        before, has_list, _ = code.partition("dependsOn")
        if found := _GRADLE_TASK.search(before + has_list):
            owners.append((indent, next(filter(None, found.groups()))))
            yield owners[-1][1], ()
        if has_list and owners:
            first = start + indent + len(before + has_list)
            listed = _statement(text[first : first + _LONGEST_LIST].partition("dependsOn")[0])
            words = re.findall(r"\w[\w:-]*", listed)
            yield owners[-1][1], [w for w in words if w not in ("tasks", "named", "getByName", "project", "add")]
        start += len(line) + 1


def _tox(text: str) -> _Listed:
    """Yield the default environments. One with Python or alternatives in its name gives its factors, but no version."""
    if found := re.search(r"(?m)^env_?list *=(.*(?:\n[ \t].*|\n$)*+)", text):
        for name in re.findall(r"(?:[\w.-]|\{[^{}]*+\})++", found[1]):
            factors = re.findall(r"[\w.]+", re.sub(r"\{(?=\d)[^{}]*\}", "00", name))
            if "{" not in name and not any(map(_PYTHON_FACTOR.fullmatch, factors)):
                yield TOX_LIST, [name]
                continue
            named = (PYTHON if _PYTHON_FACTOR.fullmatch(factor) else factor for factor in factors)
            yield TOX_LIST, [factor for factor in named if not re.search(r"\d\.?\d", factor)]


def _nox(text: str) -> _Listed:
    """Yield the sessions that each one calls on, and those that run by default."""
    for name, body in sections(text, r"(?m)^def (\w+)"):
        yield name, re.findall(r"""\.notify\(\s*["'](\w+)""", body)
    if found := re.search(r"\boptions\.sessions *= *", text):
        yield NOX_LIST, [name.partition("-")[0] for name in _QUOTED.findall(_statement(text[found.end() :]))]
    else:
        defined = sections(text, r"(?m)^(@(?:nox\.)?session)\b")
        heads = (re.split(r"(?m)^def (\w+)", rest, maxsplit=1) for _, rest in defined)
        yield NOX_LIST, [head[1] for head in heads if head[1:] and not re.search(r"default *= *False", head[0])]


_LISTS: tuple[tuple[str, Callable[[str], _Listed]], ...] = (
    (r"(?i)(^|/)gruntfile\.[\w.]+$", _grunt),
    (r"(?i)(^|/)gulpfile\.[\w.]+$", _gulp),
    (r"\.gradle(\.kts)?$", _gradle),
    (r"(^|/)(tox\.(ini|toml)|setup\.cfg|pyproject\.toml)$", _tox),
    (r"(^|/)noxfile\.py$", _nox),
)
