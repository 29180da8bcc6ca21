"""Looks up the files and functions that the planner names under "Where to start"."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from bot.agents.code_tools import CodeTools, shown_lines
from bot.analysis.outline import Definition
from bot.commands.split_prd.schemas import Pointer
from bot.domain import Value
from bot.services.durable.steps import step_named
from bot.services.processes.outlines import outlines

_SEPARATOR = re.compile(r"::|\.|#| > ")
_GO_RECEIVER = re.compile(r"func \((?:\w+ )?\*?(\w+)")
_TYPE_ARGUMENTS = re.compile(r"<.*")
_DECORATION = re.compile(r"^\((?:\w+ )?\*?|\)(?=\.)|(?<=\w)\([^()]*\)$")
_MOST_CHOICES = 5


class CheckedPointer(Value):
    """A pointer with its link or, if `fault` says why it has none, as the planner gave it."""

    pointer: Pointer
    fault: str = ""


class NotFound(Exception):
    """A name that leads to no one place in a file. The message is for the planner."""


class PointerCheck:
    """Checks pointers against one commit. `blob_url` ends with that commit, and is empty if it is not on GitHub."""

    def __init__(self, code: CodeTools, blob_url: str) -> None:
        self._code = code
        self._blob_url = blob_url

    @step_named("check_pointers")
    async def check(self, pointers: Sequence[Pointer]) -> list[CheckedPointer]:
        """Return each pointer with its lines and its link, or with the reason why it has none."""
        paths = {pointer.path for pointer in pointers}
        lines = {path: shown_lines(text) for path, text in (await self._code.texts(paths)).items()}
        named = sorted({pointer.path for pointer in pointers if pointer.name} & lines.keys())
        definitions = await outlines({path: "\n".join(lines[path]) for path in named})
        checked = []
        for pointer in pointers:
            try:
                found = await self._find(pointer, lines.get(pointer.path), definitions.get(pointer.path))
                checked.append(CheckedPointer(pointer=found.but(commit=self._code.commit)))
            except NotFound as error:
                checked.append(CheckedPointer(pointer=pointer, fault=str(error)))
        return checked

    async def _find(self, pointer: Pointer, lines: list[str] | None, definitions: list[Definition] | None) -> Pointer:
        if {"", ".", ".."} & set(pointer.path.split("/")) or not pointer.path.isprintable():
            raise NotFound("that is no path from the repository's root")
        exists = lines is not None or await self._code.has(pointer.path)
        if pointer.use == "create":
            if exists:
                raise NotFound('that path exists already, so its use cannot be "create"')
            return pointer.but(name="")
        if lines is None:
            raise NotFound("that is a folder, or a file that cannot be read" if exists else "there is no such file")
        url = f"{self._blob_url}/{quote(pointer.path)}" if self._blob_url else ""
        if not pointer.name:
            return pointer.but(url=url)
        first, last = lines_of(pointer.name, pointer.path, lines, definitions)
        return pointer.but(lines=(first, last), url=url and f"{url}?plain=1#L{first}-L{last}")


def lines_of(name: str, path: str, lines: Sequence[str], definitions: Sequence[Definition] | None) -> tuple[int, int]:
    """Return the first and last line of what a file defines under this name.

    Where the language is known, a mere import or call does not count. Elsewhere, the first mention must do.
    """
    name = name.strip("`")
    plain = _plain(name, path)
    if found := _defined(name, definitions or ()) or _defined(plain, definitions or ()):
        return found
    number = _assigned(plain, lines, definitions or ()) if plain else 0
    if plain and not number and (definitions is None or " " in name):  # words with spaces are a title, and so no call
        word = re.compile(rf"(?<![\w$]){re.escape(name.removesuffix('()'))}(?![\w$])")
        number = next((number for number, line in enumerate(lines, 1) if word.search(line)), 0)
    if not number:
        raise NotFound("that file defines nothing of that name")
    return number, number


def _plain(name: str, path: str) -> str:
    """Return a name without its parameters, the brackets of Go's `(*Mux).Use`, or the modules that its path spells."""
    parts = _SEPARATOR.split(_DECORATION.sub("", name))
    while parts[1:] and parts[0] in re.split("[/.]", path) and parts[0].islower():
        parts.pop(0)
    return ".".join(parts)


def _assigned(name: str, lines: Sequence[str], definitions: Sequence[Definition]) -> int:
    """Return the line that gives this name a value outside any function, or 0. An outline leaves such names out."""
    before, after = r"(?:[\w<>\[\],.?]+ +){0,8}[\"']?", r"[\"']?\??(?: *:(?!:)|(?: +[\w.*\[\]]+)? *=(?!=))"
    pattern = re.compile(before + re.escape(name) + after)
    functions = [range(one.first_line, one.last_line + 1) for one in definitions if _is_function(one)]
    for number, line in enumerate(lines, 1):
        if name in line and pattern.match(line.lstrip()[:300]) and not any(number in body for body in functions):
            return number
    return 0


def _is_function(definition: Definition) -> bool:
    return "(" in definition.signature and not re.search(r"\b(?:class|record|struct)\b", definition.signature)


def _defined(name: str, definitions: Sequence[Definition]) -> tuple[int, int] | None:
    """Return the lines of the definition that a plain or a qualified name means, with the overloads next to it."""
    scopes = _scopes(definitions)
    wanted = tuple(_SEPARATOR.split(name))
    matches = [
        place
        for place, scope in enumerate(scopes)
        if name in (scope[-1], ".".join(scope), definitions[place].signature) or scope[-len(wanted) :] == wanted
    ]
    matches = [place for place in matches if scopes[place] == wanted] or matches
    if not matches:
        return None
    choices = list(dict.fromkeys(".".join(scopes[place]) for place in matches))
    if choices[1:]:
        raise NotFound(f"that file has several of that name, so choose one: {', '.join(choices[:_MOST_CHOICES])}")
    first = last = definitions[matches[0]]
    for place in range(matches[0] + 1, len(definitions)):
        if place in matches:
            last = definitions[place]
        elif definitions[place].depth <= first.depth:
            break
    return first.first_line, last.last_line


def _scopes(definitions: Sequence[Definition]) -> list[tuple[str, ...]]:
    """Return each definition's name, after the names of those that it is in or is a method of."""
    scopes, around = [], list[str]()
    for definition in definitions:
        is_impl = definition.signature.startswith("impl")
        around[definition.depth :] = [_TYPE_ARGUMENTS.sub("", definition.name) if is_impl else definition.name]
        receiver = _GO_RECEIVER.match(definition.signature)
        scopes.append((receiver[1], definition.name) if receiver else tuple(around))
    return scopes
