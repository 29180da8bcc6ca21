"""Errors against the Agent Skills format, and warnings against the house style."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal
from urllib.parse import unquote

from pydantic import Field

from bot.domain import Value
from bot.errors import did_you_mean
from bot.formats import skills
from bot.formats.skills import ENTRY, Files, Skill
from bot.text import leaks, secrets
from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, GITHUB, lines_of, tidy

MAX_NAME = 64
MAX_DESCRIPTION = 1_024
BODY_LINES = 50
_MAX_COMPATIBILITY = 500
_MOST_BROKEN_LINKS = 100
_MOST_PYTHON_TOKENS = 40_000  # Python's parser takes up to a kilobyte for each
_PYTHON_TOKEN = re.compile(r"\w+|\S|\n")

_KEYS = {
    *("name", "description", "license", "compatibility", "metadata", "allowed-tools"),
    # Claude Code's
    *("argument-hint", "arguments", "disable-model-invocation", "user-invocable", "disallowed-tools", "when_to_use"),
    *("model", "effort", "context", "agent", "hooks", "paths", "shell", "version", "mode"),
}
_NOT_A_VERB = re.compile(r"(?i)(the|a|an|this|these|it|you|we|i|claude|(?!b?ring|ping|string)\w+ing)\s")
_CONSTRAINTS = re.compile(r"(?im)^[#*_ ]*(constraints|rules|guardrails|limits)\b")
_SKILL_FOLDER = re.compile(r"(?:\$?\{(?:baseDir|CLAUDE_SKILL_DIR)\}|\$CLAUDE_SKILL_DIR)(?:/+|$)")
_FOR_PEOPLE = re.compile(r"(?i)(readme|changelog|changes|history|contributing|license|notice)\.md")

Effect = Literal["loading", "format", "content"]
EFFECTS: dict[Effect, str] = {"loading": "stops loading", "format": "format only", "content": "still loads"}
"""What an error does to a skill, and the words that say so."""


class Problem(Value):
    """An error or a warning about one line of a skill's files."""

    severity: Literal["error", "warning"]
    rule: str
    path: str
    """The file's path inside the skill's folder."""
    line: int
    message: str
    effect: Effect | None = None
    """Whether an error keeps agents from loading the skill, only breaks the format's rules, or is a fault in content
    that loads. None for a warning."""
    waived_as: str = Field(default="", exclude=True)
    """The words that stored waivers of this problem are tied to, where they are not the message's."""

    @property
    def explained(self) -> str:
        """The message, after what the error does to the skill."""
        return f"({EFFECTS[self.effect]}) {self.message}" if self.effect else self.message


def lint(folder: str, files: Files) -> list[Problem]:
    """Return a skill's problems, errors first. `folder` is the name of the skill's own folder."""
    problems = [*_entry(folder, files), *(problem for path in files for problem in _bundled(path, files))]
    return sorted(dict.fromkeys(problems), key=lambda problem: (problem.severity, problem.path, problem.line))


def is_name(name: str) -> bool:
    """Return whether the format allows this name for a skill."""
    return len(name) <= MAX_NAME and name == name.lower() and all(map(str.isalnum, name.split("-")))


def lint_as_any(names: Iterable[str], files: Files) -> list[Problem]:
    """Return the problems of a skill whose folder has several names, through links. Its `name` may be any of them."""
    return min((lint(name, files) for name in dict.fromkeys(names)), key=len)


def _error(rule: str, line: int, message: str, path: str = ENTRY, effect: Effect = "content") -> Problem:
    return Problem(severity="error", rule=rule, path=path, line=line, message=secrets.redact(message), effect=effect)


def _against_format(rule: str, line: int, message: str) -> Problem:
    return _error(rule, line, message, effect="format")


def _warning(rule: str, line: int, message: str) -> Problem:
    return _error(rule, line, message).but(severity="warning", effect=None)


def _entry(folder: str, files: Files) -> Iterator[Problem]:
    path = skills.entry_of(files)
    text = files[path] if path else None
    if path is None or text is None:
        fault = f"is not UTF-8 text of at most {skills.MAX_FILE_BYTES:,} bytes" if path else "is missing"
        yield _error("file", 1, f"`{ENTRY}` {fault}.", path or ENTRY, "loading")
        return
    try:
        skill = skills.read(text)
        found = [*_frontmatter(folder, skill), *_triggers(skill), *_body(skill)]
    except skills.Malformed as error:
        found = [_error("frontmatter", error.line, str(error), effect="loading")]
    if path != ENTRY:
        found.append(_warning("file", 1, f"Rename it to `{ENTRY}`, as some agents look for no other spelling."))
    yield from (problem.but(path=path) for problem in found)


def _frontmatter(folder: str, skill: Skill) -> Iterator[Problem]:
    line = skill.lines.get("name", 1)
    if not is_name(skill.name):
        rule = f"1 to {MAX_NAME} lower-case letters, digits and single inner hyphens"
        message = f"`name` must be {rule}." if skill.name else f"`name` is missing. Give it {rule}."
        yield _against_format("name", line, message)
    elif skill.name != folder:
        message = f"`name` is `{skill.name}`, but the folder is `{folder}`. Make them the same."
        yield _against_format("name", line, message)
    line = skill.lines.get("description", 1)
    if not skill.description:
        yield _error("description", line, "`description` is missing or empty.", effect="loading")
    elif (length := len(skill.description)) > MAX_DESCRIPTION:
        message = f"`description` has {length:,} characters, and may have {MAX_DESCRIPTION:,}."
        yield _against_format("description", line, message)
    if len(skill.others.get("compatibility", "").partition(":")[2].strip("\"' >|")) > _MAX_COMPATIBILITY:
        message = f"It may have {_MAX_COMPATIBILITY} characters."
        yield _against_format("compatibility", skill.lines["compatibility"], message)
    if skill.cut_short:
        yield _warning("description", line, "YAML drops the description from its `#` on. Put it in double quotes.")
    for key in sorted(skill.others.keys() - _KEYS):
        hint = did_you_mean(key, _KEYS)
        advice = hint if hint.endswith("?") else "Keys of your own go under `metadata`."
        yield _warning("key", skill.lines[key], f"`{key}` is not a known key. {advice}")


def _triggers(skill: Skill) -> Iterator[Problem]:
    clauses = re.split(
        r"(?i)(?<!not )(?<!n't )(?<!never )(?<!not be )\bused? (?:\w+ ){0,2}?when(?:ever)?\b", skill.description
    )[1:]
    sentences = [re.split(r"(?<=\w{2})[.!] (?=[A-Z])", clause)[0] for clause in clauses]
    cases = [_cases(re.sub(r'\([^()]*\)|"[^"]*"', "…", sentence)) for sentence in sentences]
    count = len(cases) if len(cases) > 1 else sum(cases)
    if skill.description and count not in (2, 3):
        message = f'Give two or three triggers, as in "Use when A, when B, or when C". The description has {count}.'
        yield _warning("triggers", skill.lines["description"], message)


def _cases(sentence: str) -> int:
    """Count the cases that a "Use when" sentence lists.

    Where "when" is repeated, a comma or an "or" between two of them is no new case.
    """
    parts = re.split(r"(?i)\bwhen(?:ever)?\b", sentence)
    return sum(bool(re.search(r"\w|…", part)) for part in (parts if parts[1:] else re.split(r"[,;]|\bor\b", sentence)))


def _body(skill: Skill) -> Iterator[Problem]:
    first = skill.lines[""]
    if (length := len(skill.body.strip().split("\n"))) >= BODY_LINES:
        message = f"The body has {length} lines. Keep it under {BODY_LINES}, and move the rest to `REFERENCE.md`."
        yield _warning("length", first, message)
    try:
        tokens = BLOCKS.parse(skill.body)
    except TooComplex:
        return  # which the check of its links reports
    blocks = [token for token in tokens if token.level == 0 and token.map and token.type != "heading_open"]
    if not blocks or blocks[0].type != "paragraph_open" or len(lines_of(blocks[0])) > 1:
        line = first + (lines_of(blocks[0]).start if blocks else 0)
        yield _warning("job", line, "Start the body with one line that says what the skill's job is.")
    steps = [
        tokens[place + 2]
        for place, token in enumerate(tokens[:-2])
        if token.type == "list_item_open" and token.level == 1 and token.info
    ]
    if not steps:
        yield _warning("steps", first, "Give the work as a numbered list of steps.")
    for step in steps:
        if _NOT_A_VERB.match(step.content.lstrip("*_")):
            yield _warning("steps", first + lines_of(step).start, "Start each step with a verb, as an order.")
    after = "\n".join(skill.body.split("\n")[lines_of(steps[0]).stop if steps else 0 :])
    if not _CONSTRAINTS.search(after):
        yield _warning("constraints", first, "After the steps, add `## Constraints`: what must never happen.")


def _bundled(path: str, files: Files) -> Iterator[Problem]:
    text = tidy(files[path] or "")
    line, place = 1, 0
    for start in sorted({start for start, _ in leaks.certain(text)}):
        line, place = line + text.count("\n", place, start), start
        yield _error("secret", line, "This looks like a credential. Read it from a named variable.", path)
    if re.search(r"(?i)(^|/)(assets|examples?)/|template", path):  # whose blanks are filled in elsewhere
        return
    if path.lower().endswith(".md"):
        try:
            broken = list(islice(_links(path, text, files), _MOST_BROKEN_LINKS + 1))
        except TooComplex:
            yield _warning("size", 1, "It is too long or too complex for its Markdown to be checked.").but(path=path)
        else:
            yield from broken
            if len(broken) > _MOST_BROKEN_LINKS:
                yield _error("link", broken[-1].line, "Too many links are wrong for the rest to be checked.", path)
    if path.endswith(".py") or re.match(r"#!.*python", text):
        yield from _python(path, text)


def _python(path: str, text: str) -> Iterator[Problem]:
    if next(islice(_PYTHON_TOKEN.finditer(text), _MOST_PYTHON_TOKENS, None), None):
        yield _warning("size", 1, "It is too long for its Python to be checked.").but(path=path)
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "it is nested too deeply")
        yield _error("python", getattr(error, "lineno", None) or 1, f"It does not parse: {reason}.", path)


def _links(path: str, text: str, files: Files) -> Iterator[Problem]:
    """Yield a problem for each link to a missing file, or out of the skill's folder.

    A link out of the folder cannot be checked here, and breaks when the skill is installed alone.
    """
    for line, target in _targets(text):
        places = _places(path, target)
        if not places or any(_may_exist(place, files) for place in places):
            continue
        if places[0].startswith(("../", "/")) or places[0] == "..":
            fault = f"`{target}` is outside the skill's folder."
            yield _warning("link", line, fault).but(path=path, waived_as=_without_variable(fault))
            continue
        fault = f"The linked file `{target}` does not exist."
        other_case = _there_is(name for name in files if name.lower() == places[0].lower())
        message = fault + (other_case or _elsewhere(places[0], files))
        # A file for people, to which no agent is sent, only gets a warning.
        is_for_people = _FOR_PEOPLE.fullmatch(path) and path not in (files.get(skills.entry_of(files) or ENTRY) or "")
        problem = _warning("link", line, message) if is_for_people else _error("link", line, message)
        yield problem.but(path=path, waived_as=_without_variable(fault) + other_case)


def _targets(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the target of each link and image, without its fragment and query."""
    for block in GITHUB.parse(text):
        line = lines_of(block).start + 1
        for token in block.children or ():
            if token.type in ("softbreak", "hardbreak"):
                line += 1
            if target := unquote(re.split("[#?]", str(token.attrs.get("href") or token.attrs.get("src") or ""))[0]):
                yield line, target


def _places(path: str, target: str) -> list[str]:
    """Return the paths in the skill's folder that a link in the file `path` can mean: none for a URL or a blank.

    Markdown starts from the linking file's folder, and the format from the skill's, so an agent may try both.
    """
    if variable := _SKILL_FOLDER.match(target):
        starts, target = [""], target[variable.end() :]
    else:
        starts = [posixpath.dirname(path), ""]
    if target.lower() in ("url", "link", "href", "path", "...") or re.match(r"[a-zA-Z][\w+.-]*:|//|[${<]", target):
        return []
    return [posixpath.normpath(posixpath.join(start, target)) for start in starts]


def _may_exist(place: str, files: Files) -> bool:
    """Return whether a path is a file or a folder of the skill, or lies behind a link that could not be followed."""
    return place in (".", *files) or any(
        name.startswith(f"{place}/") or (text is None and place.startswith(f"{name}/")) for name, text in files.items()
    )


def _elsewhere(place: str, files: Files) -> str:
    """Return a sentence that names the file which a link may have meant, if just one other folder has its name."""
    wanted = posixpath.basename(place).lower()
    others = [name for name in files if posixpath.basename(name).lower() == wanted]
    return _there_is(others) if len(others) == 1 else ""


def _there_is(names: Iterable[str]) -> str:
    return next((f" There is `{name}`." for name in names), "")


def _without_variable(message: str) -> str:
    return _SKILL_FOLDER.sub("", message, count=1)
