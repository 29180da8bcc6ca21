"""Joins a PRD's passages into quotes that read as the PRD does: lists as lists, tables as tables, and code as code."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from bot.formats.passages import Passage
from bot.formats.passages.residue import plain_title
from bot.formats.passages.words import EXCLUSION, is_label
from bot.text.templates import fence_for, indented

_MOST_LED_INTO = 12
_NEAR = 4
"""How many passages apart two may be, and still share a quote with a mark for the gap."""
_LONGEST_CONTEXT = 300
_GAP = "…"
_NUMBER = re.compile(r"\d{1,6}[.)] ")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class Quote:
    """Passages that belong together, as Markdown that is not yet defused."""

    text: str
    heading: str
    line: int
    end_line: int
    has_more: bool = False
    """Whether it also shows what a lead-in leads into, which was not asked for."""


class Quoter:
    """Quotes the passages of one PRD. `passages` are those that a plan accounts for, and `lead_ins` any others."""

    def __init__(self, passages: Mapping[str, Passage], lead_ins: Mapping[str, Passage]) -> None:
        everything = {**lead_ins, **passages}
        self._real = list(passages.values())
        self._position = {id_: at for at, id_ in enumerate(passages)}
        self._children: dict[str, list[Passage]] = defaultdict(list)
        self._parent: dict[str, Passage] = {}
        for passage in self._real:
            parent, siblings = everything.get(passage.parent), self._children[passage.parent]
            if parent and (not siblings or _leads_on(parent, siblings[0], passage)):
                self._parent[passage.id] = parent
                siblings.append(passage)

    def quotes(self, chosen: Iterable[Passage]) -> list[Quote]:
        """Return one quote for each run of neighbours, and for what was chosen from one table or below one lead-in."""
        asked = {passage.id: passage for passage in chosen}
        followed = {parent.id for passage in asked.values() for parent in self._parents(passage)}
        unfollowed = [passage for passage in asked.values() if passage.id not in followed]
        more = {child.id: child for passage in unfollowed for child in self._led_into(passage, asked)}
        runs: list[list[Passage]] = []
        for passage in sorted((more | asked).values(), key=self._order):
            if runs and self._belongs_with(runs[-1][-1], passage):
                runs[-1].append(passage)
            else:
                runs.append([passage])
        return [self._quote(run, any(passage.id in more for passage in run)) for run in runs]

    def _order(self, passage: Passage) -> tuple[int, int]:
        return passage.line, self._position.get(passage.id, -1)

    def _led_into(self, passage: Passage, asked: Mapping[str, Passage]) -> list[Passage]:
        """Return what follows a lead-in that would otherwise end in a colon with nothing after it."""
        if passage.kind == "code" or not passage.text.rstrip("*_").endswith((":", "：")):
            return []
        after = self._position.get(passage.id, len(self._real)) + 1
        code = [p for p in self._real[after : after + 1] if p.kind == "code" and p.section == passage.section]
        if code and code[0].id in asked:
            return []
        return (self._children.get(passage.id) or code)[:_MOST_LED_INTO]

    def _parents(self, passage: Passage) -> list[Passage]:
        """Return the lead-in and the items that a passage stands under, the outermost first."""
        parents = []
        while parent := self._parent.get(passage.id):
            parents.append(passage := parent)
        return parents[::-1]

    def _belongs_with(self, before: Passage, passage: Passage) -> bool:
        if before.section != passage.section:
            return False
        roots = [[*self._parents(one), one][0].id for one in (before, passage)]
        is_framed_alike = bool(before.frame and passage.frame and before.frame.line == passage.frame.line)
        return roots[0] == roots[1] or is_framed_alike or self._order(passage)[1] - self._order(before)[1] <= _NEAR

    def _skips(self, before: Passage, passage: Passage) -> bool:
        """Return whether any passage lies between two, other than the header of a table."""
        if before.id not in self._position or passage.id not in self._position:
            return False
        start, end = self._position[before.id] + 1, self._position[passage.id]
        return end - start > 1 or (end > start and not _is_header(self._real[start]))

    def _quote(self, run: Sequence[Passage], has_more: bool) -> Quote:
        context = {parent.id: _clipped(parent) for passage in run for parent in self._parents(passage)}
        shown = sorted((context | {passage.id: passage for passage in run}).values(), key=self._order)
        # A column of non-goals is a table of its own, below the one that it was taken from.
        shown.sort(key=lambda p: (p.frame.line, -len(p.frame.head)) if p.frame else (p.line, 0))
        is_lone_item = len(shown) == 1 and shown[0].kind == "item"
        text = shown[0].text if is_lone_item else "".join(self._blocks(shown)).strip()
        if has_more and len(self._children.get(run[-1].parent, ())) > _MOST_LED_INTO:
            text += f"\n\n{_GAP}"
        return Quote(text, _heading(run[0].section), run[0].line, max(passage.end_line for passage in run), has_more)

    def _blocks(self, shown: Sequence[Passage]) -> Iterator[str]:
        """Yield each paragraph, item, table and fence, with the line breaks and the indent that go before it."""
        before: Passage | None = None
        for _, group in groupby(shown, lambda p: (p.frame.line, p.frame.head) if p.frame else p.id):
            first, *rest = passages = list(group)
            margin = "".join(" " * _marker_width(p) for p in self._parents(first) if p.kind == "item")
            is_tight = first.kind == "item" and before is not None and before.kind == "item"
            if before and "row" not in (before.kind, first.kind) and self._skips(before, first):
                yield f"\n{margin}- {_GAP}" if is_tight else f"\n\n{margin}{_GAP}"
            if first.kind == "code" and first.frame:
                block = self._fenced(passages)
            elif first.frame:
                block = _table(first.frame.head, passages)
            else:
                block = first.text if first.kind != "item" or _NUMBER.match(first.text) else f"- {first.text}"
            # A list that starts with a number other than 1 cannot interrupt a paragraph.
            is_first_number = bool(before and before.id == first.parent and _NUMBER.match(first.text))
            yield ("\n" if is_tight and not is_first_number else "\n\n") + indented(block, margin)
            before = rest[-1] if rest else first

    def _fenced(self, passages: Sequence[Passage]) -> str:
        code, language = "", ""
        for before, passage in zip([None, *passages], passages, strict=False):
            margin, language = (passage.frame.margin, passage.frame.head) if passage.frame else ("", "")
            if before and self._skips(before, passage):
                code += f"\n\n{margin}{_GAP}\n\n"
            elif before:
                code += "\n" * min(passage.line - before.end_line, 2)
            code += margin + passage.text
        fence = fence_for(code)
        return f"{fence}{language.replace('`', '')}\n{textwrap.dedent(code)}\n{fence}"


def _leads_on(parent: Passage, first: Passage, passage: Passage) -> bool:
    """Return whether a passage is below the same parent as the first. A lead-in opens one list, table or fence."""
    if parent.kind == "item" or EXCLUSION.match(parent.text):
        return True
    return (passage.kind, passage.frame and passage.frame.line) == (first.kind, first.frame and first.frame.line)


def _heading(section: str) -> str:
    """Return the last heading of a section, and the one above too if the last could stand in any of its siblings."""
    titles = [title for title in map(plain_title, section.split(" > ")) if title]
    return " › ".join(titles[-2:] if len(titles) > 2 and is_label(titles[-1]) else titles[-1:])


def _is_header(passage: Passage) -> bool:
    return passage.kind == "row" and passage.frame is not None and passage.line == passage.frame.line


def _clipped(passage: Passage) -> Passage:
    """Return a lead-in that is only shown as context, with no more than its end if it is long."""
    if len(passage.text) <= _LONGEST_CONTEXT or passage.kind == "item":
        return passage
    return passage.but(text=f"{_GAP} {passage.text[-_LONGEST_CONTEXT:].partition(' ')[2] or passage.text[-80:]}")


def _marker_width(item: Passage) -> int:
    number = _NUMBER.match(item.text)
    return number.end() if number else len("- ")


def _table(header: str, rows: Sequence[Passage]) -> str:
    lines = [_BREAK.sub(" ", line) for line in (header, *(row.text for row in rows if not _is_header(row)))]
    # GitHub drops the cells of a row that is wider than its header.
    widths = [len(_CELL_EDGE.findall(line)) + 1 for line in lines]
    head = f"| {lines[0]} |" + " |" * (max(widths) - widths[0])
    return "\n".join([head, "|" + "---|" * max(widths), *(f"| {line} |" for line in lines[1:])])
