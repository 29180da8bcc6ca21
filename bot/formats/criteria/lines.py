"""An issue's Markdown tree as a flat run of lines, each with the part that it plays."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from markdown_it.token import Token

from bot.formats.criteria import scenarios, words
from bot.formats.criteria.markup import END, as_markdown, without_quotes_of_a_prd
from bot.text.markdown import BLOCKS, CODE_BLOCKS

Kind = Literal["heading", "prose", "item", "row", "header", "rule", "code"]

_CELL_LEVEL = 6
_BOX = re.compile(r"(?:[•◦▪・☐☑] *)?(?:\[[ xX]?\](?!\() *)?")
_MARKER = re.compile(r"(?:[-*+] +|\d{1,3}[.)] +|(?=[•◦▪・☐☑]|\[[ xX]\]))")
_CHECKBOX = re.compile(r"[-*+] +\[[ xX]\] ")
_PASTED = re.compile(r"[•◦▪・☐☑✅✔✓–]|\[[ xX]?\] |\(?(?:\d{1,3}|[a-z])\) |\d{1,3}、|（\d{1,3}）|-\[")
_BREAK = re.compile(r"(?i)<br ?/?>")
_GHERKIN = ("gherkin", "feature", "cucumber")


@dataclass(frozen=True)
class Line:
    """A heading, a line of prose, a list item, a table's row or the cells that head it, a rule or a block of code."""

    kind: Kind
    text: str
    level: int = 0
    """A heading's level, or else the number of lists that it is in."""
    is_quoted: bool = False
    has_box: bool = False


def lines_of(body: str) -> list[Line]:
    """Return the lines of an issue's text. Raise `TooComplex` if it would take too long to parse."""
    tokens = BLOCKS.parse(as_markdown(without_quotes_of_a_prd(body)))
    found: list[Line] = []
    items = quotes = 0
    table: list[list[str]] = []
    for position, token in enumerate(tokens):
        items += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        quotes += {"blockquote_open": 1, "blockquote_close": -1}.get(token.type, 0)
        opener = tokens[position - 1]
        if token.type == "tr_open":
            table.append([])
        elif token.type == "inline" and opener.type in ("th_open", "td_open"):
            table[-1].append(token.content)
        else:
            lines = _of_table(table) if token.type == "table_close" else _of_block(token, opener, items)
            found += [replace(line, is_quoted=True) if quotes else line for line in lines]
            table = [] if token.type == "table_close" else table
    return found


def _of_block(token: Token, opener: Token, items: int) -> Iterator[Line]:
    if token.type == "hr":
        yield Line("rule", "")
    elif token.type == "code_block" and opener.type == "list_item_open":  # a wide gap after the marker
        yield _item(token.content, items)
    elif token.type in CODE_BLOCKS:
        yield from _of_code(token, items)
    elif token.type == "inline" and opener.type == "heading_open":
        yield from _of_heading(token.content, opener)
    elif token.type in ("inline", "html_block"):
        yield from [_item(token.content, items)] if items else _of_prose(token.content)


def _of_heading(text: str, opener: Token) -> Iterator[Line]:
    if opener.markup == "-" and ("\n" in text or text.endswith(".") or words.heading(text)):
        yield from _of_prose(text)  # the rule that was typed below a paragraph made a heading of it
        yield Line("rule", "")
    else:
        yield Line("heading", " ".join(text.split()), int(opener.tag[1]))


def _item(text: str, level: int) -> Line:
    text = " ".join(text.split())
    box = _BOX.match(text)
    start = box.end() if box else 0
    return Line("item", text[start:], level, has_box="[" in text[:start])


def _of_prose(paragraph: str) -> Iterator[Line]:
    """Yield a paragraph's lines. One that starts in lower case continues the one above it."""
    for line in re.split(r"(?<=[:：*])\n|\n(?! *[a-z])|\n(?= *[a-z]\) )", _BREAK.sub("\n", paragraph)):
        if line := " ".join(line.split()):
            is_item = _PASTED.match(line) and words.heading(line) is None and not words.is_label(line)
            yield _item(line.removeprefix("-"), 1) if is_item else Line("prose", line)


def _of_code(token: Token, items: int) -> Iterator[Line]:
    """Yield what a block of code holds. People indent lists and prose by mistake, and fence scenarios on purpose."""
    rows = [row.strip() for row in token.content.split("\n") if row.strip()]
    info = token.info.strip().lower()
    if not rows:
        return
    if info in _GHERKIN or (info in ("", "text", "txt") and scenarios.opens(rows[0])):
        yield from (Line("item", text, items + 1) for text in scenarios.of_gherkin(rows))
    elif _CHECKBOX.match(rows[0]) or (token.type == "code_block" and any(map(_MARKER.match, rows))):
        yield from _of_typed_list(rows, items + 1)
    else:
        yield Line("code", " ".join(rows))


def _of_typed_list(rows: Sequence[str], level: int) -> Iterator[Line]:
    """Yield the items of a list that Markdown took for code. A row with no marker continues the item above it."""
    items: list[list[str]] = []
    for row in rows:
        if marker := _MARKER.match(row):
            items.append([row[marker.end() :]])
        elif items:
            items[-1].append(row)
        else:
            yield Line("code", row)
    yield from (_item(" ".join(parts), level) for parts in items)


def _of_table(rows: Sequence[Sequence[str]]) -> Iterator[Line]:
    """Yield a table's rows. Where a cell is itself a heading for criteria, its column or its row stands under that."""
    header, *body = rows
    columns = [column for column, cell in enumerate(header) if _names_criteria(cell)]
    if columns and body:
        yield Line("heading", header[columns[0]], _CELL_LEVEL)
        for row in body:
            pieces = [line for column in columns for line in _of_cell(row[column])]
            if len(pieces) == 1:  # the other cells say what it is about
                yield _row("row", row)
            else:
                yield from (_row("header", [cell for at, cell in enumerate(row) if at not in columns]), *pieces)
        yield Line("heading", END, _CELL_LEVEL)
        return
    for row in rows:
        if row[1:] and _names_criteria(row[0]):
            yield Line("heading", row[0], _CELL_LEVEL)
            yield from (line for cell in row[1:] for line in _of_cell(cell))
            yield Line("heading", END, _CELL_LEVEL)
        else:
            yield _row("header" if row is header else "row", row)


def _names_criteria(cell: str) -> bool:
    return len(cell) > len("AC #") and words.heading(cell) == ""


def _row(kind: Kind, cells: Sequence[str]) -> Line:
    return Line(kind, " | ".join(" ".join(_BREAK.sub(" ", cell).split()) for cell in cells))


def _of_cell(cell: str) -> Iterator[Line]:
    for piece in filter(None, map(str.strip, _BREAK.split(cell))):
        marker = _MARKER.match(piece)
        yield _item(piece[marker.end() if marker else 0 :], 1)
