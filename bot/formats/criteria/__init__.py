"""The acceptance criteria in an issue, however they were headed and listed.

Shape decides first: under a heading for criteria, the list is the criteria, and what stands beside it seldom is.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.formats.criteria import scenarios, words
from bot.formats.criteria.lines import Line, lines_of
from bot.formats.criteria.markup import END, without_comments, without_quotes_of_a_prd
from bot.formats.criteria.words import may_hold
from bot.formats.passages.words import is_demand
from bot.text.budget import TooComplex

__all__ = ["Reading", "extract", "may_hold", "read", "without_comments"]

_LABEL_LEVEL = 7
_SHORT_TITLE = 24
_WORD = re.compile(r"[^\W\d_]{2}")
_STRUCK = re.compile(r"~~[^~]+~~\W*")


@dataclass(frozen=True)
class Reading:
    """What was found in an issue's text."""

    criteria: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """What stands under a heading for criteria and is not one, apart from short titles that only group them."""
    has_heading: bool = False


@dataclass
class _Group:
    """The lines under a heading for criteria, up to the next title or rule."""

    title: str = ""
    is_aside: bool = False
    is_below_rule: bool = False
    lines: list[Line] = field(default_factory=list)


def extract(body: str) -> list[str]:
    """Return the acceptance criteria in an issue's text, in order and each once."""
    return list(read(body).criteria)


def read(body: str) -> Reading:
    """Return an issue's acceptance criteria, and what was left out beside them.

    A ticked box is only a claim, so ticks are dropped. A text that is too complex to parse is one criterion as a
    whole, so that nothing which it demands is lost.
    """
    try:
        sections = list(_sections(lines_of(body)))
    except TooComplex:
        whole = without_comments(without_quotes_of_a_prd(body)).strip()
        return Reading((whole,), has_heading=True) if may_hold(whole) else Reading()
    sorted_ = [entry for section in sections for entry in _sorted(_groups(section))]
    taken = dict.fromkeys(text for text, counts in sorted_ if counts)
    left_out = dict.fromkeys(text for text, _ in sorted_ if text not in taken and _WORD.search(text))
    return Reading(tuple(taken), tuple(left_out), bool(sections))


def _sections(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Yield the lines under each heading for criteria."""
    position = 0
    while position < len(lines):
        opener = lines[position]
        position += 1
        rest = words.heading(opener.text) if _may_be_heading(opener, lines[position : position + 1]) else None
        if rest is None:
            continue
        section = [_inline(rest)] if rest else []
        while position < len(lines) and not _ends(opener, lines[position]):
            line = lines[position]
            section.append(replace(line, is_quoted=False) if opener.is_quoted else line)
            position += 1
        yield section


def _may_be_heading(line: Line, following: Sequence[Line]) -> bool:
    if line.kind == "item":  # an issue can be one nested list
        return not line.has_box and any(below.kind == "item" and below.level > line.level for below in following)
    return line.kind in ("heading", "prose")


def _inline(text: str) -> Line:
    """Return what follows a heading's colon, which is a criterion unless it leads into them."""
    return Line("prose" if words.introduces(text) else "item", text, 1)


def _ends(opener: Line, line: Line) -> bool:
    """Return whether a line is the first that is no longer under this heading for criteria."""
    if opener.kind == "item":
        return line.kind != "item" or line.level <= opener.level
    if line.kind == "heading":
        return line.level <= (opener.level if opener.kind == "heading" else _LABEL_LEVEL)
    # Any other label is taken to group criteria, as one too many is safer than one dropped.
    return opener.kind == "prose" and _is_label(line) and words.is_other_section(line.text)


def _is_label(line: Line) -> bool:
    is_step = scenarios.step(line.text) not in ("", "title")
    return line.kind == "prose" and not line.is_quoted and words.is_label(line.text) and not is_step


def _groups(section: Sequence[Line]) -> list[_Group]:
    groups = [_Group()]
    aside_level = 0
    for line in _with_whole_scenarios(section):
        rest = words.heading(line.text) if line.kind in ("heading", "prose") else None
        if rest is not None:
            groups.append(_Group(lines=[_inline(rest)] if rest else []))
            aside_level = 0
        elif line.kind == "rule":
            groups.append(_Group(is_aside=bool(aside_level), is_below_rule=True))
        elif line.kind == "heading" or _is_label(line):
            level = line.level or _LABEL_LEVEL
            if not aside_level or level <= aside_level:
                aside_level = level if words.is_aside(line.text) else 0
            is_below_rule = groups[-1].is_below_rule and line.kind != "heading"
            groups.append(_Group("" if line.text == END else line.text, bool(aside_level), is_below_rule))
        else:
            groups[-1].lines.append(line)
    return groups


def _with_whole_scenarios(section: Sequence[Line]) -> Iterator[Line]:
    """Yield the lines with the steps of each scenario, and its table of examples, joined into one item."""
    runs: list[list[Line]] = []
    for line in section:
        if runs and _is_next_step(runs[-1], line):
            runs[-1].append(line)
        else:
            runs.append([line])
    for first, *rest in runs:
        is_scenario = rest or (first.kind == "prose" and scenarios.step(first.text) == "given")
        text = " ".join(line.text for line in (first, *rest))
        yield replace(first, kind="item", text=text) if is_scenario else first


def _is_next_step(run: Sequence[Line], line: Line) -> bool:
    first, last = run[0], run[-1]
    if line.kind == "header":
        return len(run) > 1 and scenarios.step(last.text) == "examples"
    if line.kind == "row":
        return len(run) > 1 and last.kind in ("header", "row")
    is_text = {first.kind, line.kind} <= {"prose", "item"}
    return is_text and scenarios.continues(first.text, last.text, line.text)


def _sorted(groups: Sequence[_Group]) -> Iterator[tuple[str, bool]]:
    """Yield each text of one section, and whether it is a criterion."""
    lists = [[line for line in group.lines if _is_listed(line) and not group.is_aside] for group in groups]
    has_list = any(lists)
    has_plain_list = any(not line.is_quoted for listed in lists for line in listed)
    for group, listed in zip(groups, lists, strict=True):
        # The first lines lead into all the lists below. Under a title of its own, prose can be the criteria.
        is_beside_list = bool(listed) or group.is_below_rule or (has_list and not group.title)
        entries = []
        for line, below in zip(group.lines, [*group.lines[1:], None], strict=False):
            if _is_parent_title(line, below):
                continue
            is_out = group.is_aside or (line.is_quoted and has_plain_list)
            entries.append((_text(line), not is_out and _counts(line, is_beside_list, group.is_below_rule)))
        has_criteria = any(counts for _, counts in entries)
        if group.title and not (has_criteria and _only_names(group.title)):
            yield group.title, not (group.is_aside or group.lines) and words.is_requirement(group.title)
        yield from entries


def _is_listed(line: Line) -> bool:
    """Return whether a line is a list's item or a table's row that asks for something."""
    text = line.text
    if line.kind not in ("item", "row") or _STRUCK.fullmatch(text) or (words.is_field(text) and not line.has_box):
        return False
    return not (words.is_blank(_text(line)) or words.is_hint(text, is_item=True))


def _is_parent_title(line: Line, below: Line | None) -> bool:
    has_children = line.kind == "item" and below is not None and below.kind == "item" and below.level > line.level
    return has_children and not line.has_box and words.is_label(line.text) and _only_names(line.text)


def _only_names(title: str) -> bool:
    """Return whether a title is too short to do more than name a group of criteria."""
    return len(title.strip("*_:")) <= _SHORT_TITLE and not is_demand(title)


def _counts(line: Line, is_beside_list: bool, is_below_rule: bool) -> bool:
    text = line.text
    if line.kind != "prose":
        return _is_listed(line)
    if words.is_blank(text) or words.is_field(text) or words.is_hint(text, is_item=False) or words.is_footer(text):
        return False
    if is_beside_list or line.is_quoted:
        return words.is_requirement(text) and not is_below_rule
    return not words.introduces(text)


def _text(line: Line) -> str:
    """Return a line's words. A row leaves out the cells that only number or tick it."""
    if line.kind not in ("row", "header"):
        return line.text
    first, *rest = line.text.split(" | ")
    cells = [first] if _WORD.search(first) else []
    return " — ".join(cells + [cell for cell in rest if _WORD.search(cell) or any(map(str.isdigit, cell))])
