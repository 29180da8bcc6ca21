"""Finds the data that tests hold outside their assertions: rows of tables, long texts and expected values."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ast_grep_py import SgNode

from bot.analysis.languages.base import name_of
from bot.analysis.syntax.facts import canonical
from bot.analysis.syntax.reader import language_of
from bot.analysis.syntax.trees import parse

# Grammars name their nodes alike, so these hold for every language.
_LIST = re.compile(
    r"list|tuple|array(?!_pattern)\w*|literal_value|(?:element_value_array_)?initializer\w*|collection_\w+"
)
_SCALAR = re.compile(r"string|number|int|float|identifier|true|false|none|null|nil|symbol")
_TEXT = re.compile(r"string(?:_literal)?$|heredoc|nowdoc|text_block")
_BINDING = re.compile(r"assignment|declarat|var_spec|const_item|static_item")
_CASES = re.compile(r"decorator|annotation|attribute(?:_item|_list)$")
_ONE_CASE = re.compile(r"(?:InlineData|TestCase|DataRow|TestWith)\(")
_EXPECTED = re.compile(r"(?i)[^=\n(]{0,60}?(?:\b|_)(?:want|expect|exp\b)[^=\n(]{0,60}=")
_FUNCTION = re.compile(r"[=-]>\s*[{\w]+[.(\s]|\b(?:function|func|lambda|do)\b")
_FEWEST_PLAIN_ROWS = 4
_LONGEST_ROW = 4_000


@dataclass(frozen=True, eq=False)
class Datum:
    """A piece of a test's data, as canonical code."""

    kind: Literal["row", "text", "expected"]
    code: str
    span: tuple[int, int]


def data_at(path: str, text: str, lines: Sequence[int]) -> list[Datum]:
    """Return the data that reaches into these lines, which must be in order. Nothing else in the file is looked at."""
    language = language_of(path)
    if not (language and lines):
        return []
    found: list[Datum] = []
    waiting = [(parse(language.grammar, text), False)]
    while waiting:
        node, is_case = waiting.pop()
        first, last = _span(node)
        if (place := bisect_left(lines, first)) == len(lines) or lines[place] > last:
            continue
        if kind := _kind_of(node, is_case):
            found.append(Datum(kind, canonical(node.text()), (first, last)))
        else:
            waiting += reversed(list(_parts(node)))
    return found


def _kind_of(node: SgNode, is_case: bool) -> Literal["row", "text", "expected"] | None:
    first, last = _span(node)
    is_case = is_case or (node.kind() == "attribute" and bool(_ONE_CASE.match(node.text())))
    if is_case and node.range().end.index - node.range().start.index < _LONGEST_ROW:
        return "row"
    if _TEXT.search(node.kind()) and last > first:
        parent = node.parent()
        return None if parent and parent.kind() == "expression_statement" else "text"  # a docstring is no data
    if _BINDING.search(node.kind()) and last - first < 100 and _EXPECTED.match(node.text()):
        return None if _FUNCTION.search(node.text()) else "expected"
    return None


def _parts(node: SgNode) -> Iterator[tuple[SgNode, bool]]:
    """Yield a node's parts, each with whether it is a row of a table."""
    parts = [part for part in node.children() if part.is_named() and "comment" not in part.kind()]
    is_table = bool(_LIST.fullmatch(node.kind())) and _holds_cases(node, parts)
    yield from ((part, is_table) for part in parts)


def _holds_cases(table: SgNode, rows: list[SgNode]) -> bool:
    """Return whether a list is a table of cases: of records, long and named, or run through by a loop or annotation."""
    outer = table.parent()
    if outer and outer.kind().startswith("for_"):
        return table != outer.field("left")
    if outer and (method := outer.field("method")) and method.text().startswith("each"):  # Ruby's loop
        return True
    is_one_to_a_line = len({row.range().start.line for row in rows}) == len(rows) >= _FEWEST_PLAIN_ROWS
    if outer and _BINDING.search(outer.kind()) and is_one_to_a_line:
        return True
    for _ in range(3):
        if outer and outer.kind() == "member_call_expression" and name_of(outer) == "with":  # Pest's cases
            return True
        if outer and _CASES.search(outer.kind()):
            return not (table.kind() == "tuple" and table.next_all()[2:])  # that one names the columns
        outer = outer and outer.parent()
    return bool(rows) and all(map(_is_record, rows))


def _is_record(row: SgNode) -> bool:
    if row.kind() == "keyed_element":  # Go names a case by a string, and a struct's field by an identifier
        return row.child(0) is not None and row.text().startswith('"') and row.text().endswith("}")
    return not _SCALAR.search(row.kind()) and row.text().endswith((")", "]", "}"))


def _span(node: SgNode) -> tuple[int, int]:
    where = node.range()
    return where.start.line + 1, where.end.line + 1
