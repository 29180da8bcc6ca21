"""A file's definitions, from its syntax tree, or a Markdown file's headings.

Broken code can take a parser minutes, so read a repository's files through `services/processes/outlines.py`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from bot.analysis.languages.base import find
from bot.analysis.outline_rules import GRAMMARS, Grammar
from bot.text.budget import Budget, TooComplex
from bot.text.markdown import BLOCKS, lines_of

_MARKDOWN = ("md", "markdown", "mdx")
_MARKDOWN_STEPS = 5_000_000  # a changelog is many times as long as any comment
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n)*?---[ \t]*$", re.M)
_LONGEST = 160
_SIGNATURE_WINDOW = 2_000
_KEYWORDS = re.compile(r"[a-z \t]{0,40}")
_AT_A_BRACKET = re.compile(r"(?<=[(<])[ \t]*\n\s*|(?:,|(?<!\s))[ \t]*+\n\s*+(?=[)>])")
"""A line break that only lays out a list of parameters."""
_NAME_FIELDS = ("name", "declarator", "left", "key", "property", "macro")
_NAME_KINDS = ("name", "simple_identifier", "type_identifier", "variable_declaration", "variable_declarator")
_BODY_KINDS = ("class_body", "enum_class_body", "function_body")


class Definition(NamedTuple):
    """A function, a class or the like. Lines count from 1, and end at line feeds alone, as git's do."""

    name: str
    signature: str
    """What stands before the body, on one clipped line."""
    first_line: int
    """Where its decorators, attributes or the comment right above it begin."""
    last_line: int
    depth: int
    """How many other definitions it is inside of."""


def has_outline(path: str) -> bool:
    """Return whether a file's name says that it is in a known language."""
    return _suffix(path) in GRAMMARS or _suffix(path) in _MARKDOWN


def definitions(path: str, text: str) -> list[Definition] | None:
    """Return a file's definitions in order, or None if its language is not known or its Markdown is too complex."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", " ").encode(errors="replace").decode()
    if _suffix(path) in _MARKDOWN:
        return _headings(text)
    grammar = GRAMMARS.get(_suffix(path))
    return list(_definitions(grammar, text)) if grammar else None


def _suffix(path: str) -> str:
    _, dot, suffix = path.rpartition(".")
    return suffix.lower() if dot else ""


class _Code:
    """A file with spaces in place of its notes, which are its comments, decorators and attributes."""

    def __init__(self, text: str, notes: list[SgNode]) -> None:
        self._breaks = [found.start() for found in re.finditer("\n", text)]
        self._noted: set[int] = set()
        pieces: list[str] = []
        done = 0
        for start, end in map(_span, notes):
            if start >= done:
                pieces += [text[done:start], re.sub(r"[^\n]", " ", text[start:end])]
                self._noted.update(range(self.line_at(start), self.line_at(end - 1) + 1))
                done = end
        self.text = "".join([*pieces, text[done:]])
        self._lines = self.text.split("\n")

    def line_at(self, place: int) -> int:
        return bisect_left(self._breaks, place) + 1

    def first_line(self, place: int) -> int:
        """Return the line of a place, or the first of the lines right above it that hold notes alone."""
        line = self.line_at(place)
        while line - 1 in self._noted and not self._lines[line - 2].strip():
            line -= 1
        return line

    def trimmed(self, node: SgNode) -> tuple[int, int]:
        """Return where a node's own code starts and ends, with any keywords before it, such as `export const`."""
        start, end = _span(node)
        code = self.text[start:end]
        start, end = end - len(code.lstrip()), start + len(code.rstrip())
        line = self.line_at(start)
        line_start = self._breaks[line - 2] + 1 if line > 1 else 0
        return line_start if _KEYWORDS.fullmatch(self.text, line_start, start) else start, end


def _parse(grammar: Grammar, text: str) -> tuple[SgNode, _Code]:
    """Return a file's syntax tree and its code. If semicolons that it may leave out give a better tree, use them."""
    root = SgRoot(text, grammar.name).root()
    code = _Code(text, find(root, grammar.notes))
    if grammar.missed_semicolons and (errors := _errors(root)):
        characters = list(text)
        for found in grammar.missed_semicolons.finditer(code.text):
            characters[found.end() - 1] = ";"
        if _errors(mended := SgRoot("".join(characters), grammar.name).root()) < errors:
            return mended, _Code(text, find(mended, grammar.notes))
    return root, code


def _errors(root: SgNode) -> int:
    return len(root.find_all(kind="ERROR"))


def _definitions(grammar: Grammar, text: str) -> Iterator[Definition]:
    root, code = _parse(grammar, text)
    enclosing_ends: list[int] = []
    for node in find(root, {"any": list(grammar.definitions)}):
        start, end = code.trimmed(node)
        if start >= end or not node.is_named():  # in Ruby, the keyword `class` has the kind of a class
            continue
        while enclosing_ends and enclosing_ends[-1] < end:
            enclosing_ends.pop()
        signature = _signature(node, code.text, start, end)
        first_line = code.first_line(_span(node)[0])
        yield Definition(
            _clip(_name(node)) or signature, signature, first_line, code.line_at(end - 1), len(enclosing_ends)
        )
        enclosing_ends.append(end)
        if node.kind() == "macro_invocation":
            yield from _within_macro(grammar, node, len(enclosing_ends))


def _within_macro(grammar: Grammar, macro: SgNode, depth: int) -> Iterator[Definition]:
    """Yield the definitions that a Rust macro wraps. The grammar sees only tokens there."""
    tokens = macro.children()[-1]
    inner, lines_above = tokens.text()[1:-1], tokens.range().start.line
    if tokens.text().startswith("{") and not _errors(SgRoot(inner, grammar.name).root()):
        for one in _definitions(grammar, inner):
            first_line, last_line = one.first_line + lines_above, one.last_line + lines_above
            yield one._replace(first_line=first_line, last_line=last_line, depth=one.depth + depth)


def _span(node: SgNode) -> tuple[int, int]:
    place = node.range()
    return place.start.index, place.end.index


def _name(node: SgNode) -> str:
    """Return a definition's name, a test block's title, or "" if it has neither."""
    if node.kind() in ("call", "call_expression"):
        arguments = node.field("arguments")
        title = next((child for child in arguments.children() if child.is_named()), None) if arguments else None
        is_title = title and title.kind() in ("string", "template_string", "constant", "scope_resolution")
        return title.text().strip("'\"`") if title and is_title else ""
    if node.kind() == "export_statement":
        return "default"
    if node.kind() == "const_declaration" and (first := node.find(kind="const_spec")):
        return _name(first)
    if node.kind() == "impl_item" and (implemented := node.field("type")):
        return implemented.text()
    inner = _name_within(node)
    if inner is None:
        return ""
    while inner.kind().endswith(("_declarator", "_declaration")) and (deeper := _name_within(inner)):
        inner = deeper
    return inner.text()


def _name_within(node: SgNode) -> SgNode | None:
    for field in _NAME_FIELDS:
        if named := node.field(field):
            return named
    if node.kind() in ("reference_declarator", "parenthesized_declarator"):
        return next((child for child in node.children() if child.is_named()), None)
    return next((child for child in node.children() if child.kind() in _NAME_KINDS), None)


def _signature(node: SgNode, code: str, start: int, end: int) -> str:
    """Return what stands before a definition's body, or else its first line, with `…` if that ends in a list."""
    value = node.field("value") or node.field("right") or node
    body = node.field("body") or value.field("body")
    body = body or next((child for child in node.children() if child.kind() in _BODY_KINDS), None)
    head = code[start : min(_span(body)[0] if body else end, start + _SIGNATURE_WINDOW)].strip()
    is_whole = node.field("parameters") or node.kind() in ("declaration", "method_declaration", "const_declaration")
    is_cut = not body and not is_whole and "\n" in head
    if is_cut:
        head = head.partition("\n")[0]
    head = _AT_A_BRACKET.sub("", head)
    head = " ".join(head.split()).rstrip(" {:;=")
    return _clip(f"{head}…" if is_cut and head.endswith(("(", "[", "<", ",")) else head.removesuffix(","))


def _clip(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"


def _headings(text: str) -> list[Definition] | None:
    """Return each heading, with the lines up to the next one of its level or a higher one."""
    if front := _FRONT_MATTER.match(text):  # its last line would underline a heading
        text = "\n" * front[0].count("\n") + text[front.end() :]
    try:
        tokens = BLOCKS.parse(text, {"budget": Budget(_MARKDOWN_STEPS)})
    except TooComplex:
        return None
    found: list[Definition] = []
    unclosed: list[tuple[int, int]] = []  # each one's level, and its place in `found`
    last_line = text.rstrip().count("\n") + 1
    for token, title in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0:
            level, line = int(token.tag[1]), lines_of(token).start + 1
            while unclosed and unclosed[-1][0] >= level:
                _, place = unclosed.pop()
                found[place] = found[place]._replace(last_line=line - 1)
            signature = _clip(f"{'#' * level} {title.content}")
            found.append(Definition(_clip(title.content), signature, line, last_line, len(unclosed)))
            unclosed.append((level, len(found) - 1))
    return found
