"""Turns the lines that a scout names into whole functions, copied by code, within the room that there is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from bot.agents.code_tools import CodeTools, plain_path, shown_lines, without_pictures
from bot.agents.tools.paging import shortened
from bot.analysis.outline import Definition
from bot.domain import Value
from bot.services.durable.steps import step_named
from bot.services.processes.outlines import outlines
from bot.text.context import estimate_tokens

MOST_SPANS = 20

_LONGEST_DEFINITION = 400
_AROUND = 8
_LONGEST_LINE = 400


# Lines of a file, as a model names them.
class Span(BaseModel):
    path: str
    first_line: int
    last_line: int


class Excerpts(Value):
    """Real lines for a prompt, and the places that had no room."""

    text: str = ""
    left_out: tuple[str, ...] = ()


class _File(NamedTuple):
    lines: list[str]
    definitions: Sequence[Definition]

    def named(self, span: Span) -> range:
        """Return the numbers of the lines that a span names and that exist."""
        return range(max(span.first_line, 1), min(max(span.first_line, span.last_line), len(self.lines)) + 1)

    def widened(self, numbers: range) -> range:
        """Return the lines with the rest of the definitions that they start and end in, or else their neighbours."""
        first, last = self._innermost(numbers[0]), self._innermost(numbers[-1])
        start = first.first_line if first else max(1, numbers[0] - _AROUND)
        return range(start, (last.last_line if last else min(len(self.lines), numbers[-1] + _AROUND)) + 1)

    def row(self, number: int) -> str:
        return f"{number}: {shortened(self.lines[number - 1], _LONGEST_LINE)}"

    def around(self, number: int) -> list[Definition]:
        """Return the definitions that hold a line, outermost first."""
        return [one for one in self.definitions if one.first_line <= number <= one.last_line]

    def _innermost(self, number: int) -> Definition | None:
        short = [one for one in self.around(number) if one.last_line - one.first_line < _LONGEST_DEFINITION]
        return short[-1] if short else None


class Copier:
    """Copies lines out of one commit."""

    def __init__(self, code: CodeTools) -> None:
        self._code = code

    @step_named("unreal_spans")
    async def unreal(self, spans: Sequence[Span]) -> list[str]:
        """Return the places among these that name no readable line."""
        texts = await self._code.texts({plain_path(span.path) for span in spans})
        files = {path: _File(shown_lines(text), ()) for path, text in texts.items()}
        return [_place(span) for span in spans if not _named(span, files)]

    @step_named("copy_spans")
    async def copy(self, spans: Sequence[Span], tokens: int) -> Excerpts:
        """Return the spans' lines. All get their own lines first, and then, in order, their whole definitions."""
        texts = await self._code.texts({plain_path(span.path) for span in spans})
        lines = {path: shown_lines(without_pictures(text, path)) for path, text in texts.items()}
        found = await outlines({path: "\n".join(text) for path, text in lines.items()})
        return _copied(spans, {path: _File(lines[path], found[path] or ()) for path in lines}, tokens)


def _copied(spans: Sequence[Span], files: Mapping[str, _File], room: int) -> Excerpts:
    chosen: dict[str, set[int]] = {}

    def take(path: str, numbers: range) -> bool:
        nonlocal room
        new = set(numbers) - chosen.get(path, set())
        if (tokens := sum(estimate_tokens(files[path].row(number)) for number in new)) > room:
            return False
        chosen.setdefault(path, set()).update(new)
        room -= tokens
        return True

    real = [(span, plain_path(span.path), numbers) for span in spans if (numbers := _named(span, files))]
    left_out = [span for span, path, numbers in real if not take(path, numbers)]
    for span, path, numbers in real:
        if span not in left_out:
            take(path, files[path].widened(numbers))
    text = "\n".join(_shown(path, files[path], sorted(numbers)) for path, numbers in chosen.items())
    return Excerpts(text=text, left_out=tuple(map(_place, left_out)))


def _shown(path: str, file: _File, numbers: list[int]) -> str:
    """Return a file's chosen lines. Where they start in the middle of a definition, a line says in which."""
    rows = [f"=== {path}"]
    for place, number in enumerate(numbers):
        if not place or numbers[place - 1] != number - 1:
            inside = [one.signature for one in file.around(number) if one.first_line < number]
            if inside:
                rows.append(f"[inside {', '.join(inside)}]")
            elif place:
                rows.append("--")
        rows.append(file.row(number))
    return "\n".join(rows)


def _named(span: Span, files: Mapping[str, _File]) -> range:
    file = files.get(plain_path(span.path))
    return file.named(span) if file else range(0)


def _place(span: Span) -> str:
    return f"{plain_path(span.path)[:300]}:{span.first_line}-{span.last_line}"
