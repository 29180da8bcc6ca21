"""The Agent Skills format: a folder with a `SKILL.md`, which is YAML frontmatter and then Markdown."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile

import yaml

from bot.config.bounded_yaml import BoundedLoader
from bot.errors import UsageError
from bot.text.markdown import tidy

HOME = ".claude/skills"
ENTRY = "SKILL.md"
MAX_FILE_BYTES = 1_000_000
_MAX_FRONTMATTER = 20_000

Files = Mapping[str, str | None]
"""A skill's files by their paths inside its folder. None for one that is not text, or was not read."""

_PLAIN = re.compile(r"""([\w-]+): +([^\s"'|>].*)""")
# Claude Code documents these with values that are no YAML, such as `[file] [format]`.
_LOOSE = re.compile(r"(?m)^(argument-hint: +)(\[.*\].*)$")


class LinkedFiles(dict[str, str | None]):
    """A skill's files, with the names under which agents reach them through links. It can stand wherever `Files` do."""

    def __init__(self, files: Files, names: Sequence[str] = (), fault: str = "", loops: bool = False) -> None:
        super().__init__(files)
        self.names = names
        self.fault = fault
        """Why the link cannot be followed, in which case there are no files."""
        self.loops = loops


class Malformed(UsageError):
    """A `SKILL.md` whose frontmatter cannot be read, with the line of the mistake."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Skill:
    """A parsed `SKILL.md`. `str()` gives the text to write to the file."""

    name: str
    description: str
    body: str
    others: Mapping[str, str] = field(default_factory=dict)
    """The other keys of the frontmatter, each with its lines as they were typed."""
    lines: Mapping[str, int] = field(default_factory=dict)
    """The line number of each key, and under "" that of the body."""
    cut_short: bool = False
    """Whether a `#` in the description starts a YAML comment."""

    @property
    def is_picked_by_models(self) -> bool:
        return not re.match(r"(?i)[^:]*: *[\"']?true", self.others.get("disable-model-invocation", ""))

    def __str__(self) -> str:
        head = [f"name: {quoted(self.name)}", f"description: {quoted(self.description)}", *self.others.values()]
        return "\n".join(["---", *head, "---", "", self.body.strip(), ""])


def quoted(text: str) -> str:
    """Return the text as a quoted YAML string on one line.

    Any `---` is escaped, as some readers end the frontmatter at the first one, wherever it is.
    """
    plain = json.dumps("".join(filter(str.isprintable, " ".join(text.split()))), ensure_ascii=False)
    return re.sub("-(?=--)", lambda _: r"\u002d", plain)


def entry_of(files: Files) -> str | None:
    """Return the path of a skill's `SKILL.md`, in any letter case, or None if it has none."""
    return ENTRY if ENTRY in files else next((path for path in files if path.lower() == ENTRY.lower()), None)


def read(text: str) -> Skill:
    """Parse a `SKILL.md`. Raise `Malformed` if its frontmatter cannot be read."""
    lines = tidy(text).split("\n")
    fences = _fences(lines)
    if not fences or fences[0]:
        is_below = len(fences) > 1 and any(line.startswith("name:") for line in lines[fences[0] : fences[1]])
        above = " Remove what is above it, blank lines too." if is_below else ""
        raise Malformed(f"The first line must be `---`, which opens the frontmatter.{above}")
    if len(fences) < 2:
        raise Malformed("The frontmatter is never closed. End it with a line `---`.")
    head = lines[1 : fences[1]]
    entries = _entries(head)
    starts = [key.start_mark.line for key, _ in entries]
    typed = {
        str(key.value): "\n".join(head[start:end]).rstrip()
        for (key, _), start, end in zip(entries, starts, [*starts[1:], len(head)], strict=False)
    }
    places = {str(key.value): key.start_mark.line + 2 for key, _ in entries}
    if len(places) < len(entries):
        twice = Counter(str(key.value) for key, _ in entries).most_common(1)[0][0]
        raise Malformed(f"`{twice}` is set twice.", places[twice])
    values = {str(key.value): value for key, value in entries}
    name, description = (_text(key, values.get(key), places.get(key, 1)) for key in ("name", "description"))
    plain = _PLAIN.match(typed.get("description", ""))
    return Skill(
        name,
        description,
        "\n".join(lines[fences[1] + 1 :]),
        others={key: text for key, text in typed.items() if key not in ("name", "description")},
        lines=places | {"": fences[1] + 2},
        cut_short=bool(plain and " #" in plain[2]),
    )


def other_keys(text: str) -> Mapping[str, str]:
    """Return the frontmatter's keys other than the name and description, as typed, or none if it is unreadable.

    A broken description is passed over, as that is what a revision mends.
    """
    with suppress(Malformed):
        return read(re.sub(r"(?m)^description:.*\n([ \t].*\n|\n)*", "", tidy(text), count=1)).others
    return {}


def without_frontmatter(text: str) -> str:
    """Return a Markdown file with any frontmatter left blank, so that the other lines keep their numbers."""
    lines = tidy(text).split("\n")
    fences = _fences(lines)
    end = fences[1] + 1 if len(fences) == 2 and fences[0] == 0 else 0
    return "\n" * end + "\n".join(lines[end:])


def _fences(lines: list[str]) -> list[int]:
    """Return the places of the first two lines that could open and close a frontmatter."""
    return list(islice((at for at, line in enumerate(lines) if "---" in line and line.rstrip() == "---"), 2))


def _entries(head: list[str]) -> list[tuple[yaml.Node, yaml.Node]]:
    source = _LOOSE.sub(lambda loose: loose[1] + quoted(loose[2]), "\n".join(head))
    if len(source) > _MAX_FRONTMATTER:
        raise Malformed(f"The frontmatter is longer than {_MAX_FRONTMATTER:,} characters.")
    try:
        root = yaml.compose(source, BoundedLoader)
    except yaml.MarkedYAMLError as error:
        raise _explained(head, error) from None
    except (yaml.YAMLError, RecursionError):
        raise Malformed("The frontmatter holds a control character, or is nested too deeply.") from None
    if not isinstance(root, yaml.MappingNode):
        raise Malformed("The frontmatter must hold `key: value` lines, with a space after each colon.", 2)
    return list(root.value)


def _explained(head: list[str], error: yaml.MarkedYAMLError) -> Malformed:
    place = min(error.problem_mark.line if error.problem_mark else 0, len(head) - 1)
    start = next((number for number in range(place, -1, -1) if head[number][:1].strip()), 0)
    if "\u00a0" in "".join(head[start : place + 1]):
        return Malformed("The frontmatter holds a non-breaking space, which YAML does not take for a space.", start + 2)
    lines = [*head[start : place + 1], *takewhile(lambda line: line.startswith(" "), head[place + 1 :])]
    pair = re.fullmatch(r"([\w-]+): +(\S.*)", " ".join(map(str.strip, lines)))
    if pair is None or not re.match(r"[\w-]+: +[^\s|>]", head[start]):
        return Malformed(f"The frontmatter is not valid YAML: {error.problem}.", place + 2)
    has_colon = _PLAIN.match(pair[0]) and re.search(r":(\s|$)", pair[2])
    cause = "holds an unquoted colon, which YAML reads as a new key" if has_colon else "needs quotes around all of it"
    return Malformed(f"`{pair[1]}` {cause}. Write: {pair[1]}: {quoted(pair[2])}", start + 2)


def _text(key: str, node: yaml.Node | None, line: int) -> str:
    if node is not None and not isinstance(node, yaml.ScalarNode):
        raise Malformed(f"`{key}` must be text. Put its value in double quotes.", line)
    return str(node.value).strip() if node else ""
