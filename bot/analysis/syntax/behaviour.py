"""A file's code without what cannot change how it runs: types, layout, visibility and the names of locals."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Set

from ast_grep_py import SgNode

from bot.analysis.languages.base import Language, find, kinds
from bot.analysis.syntax.facts import canonical
from bot.analysis.syntax.nesting import is_too_deep
from bot.analysis.syntax.reader import language_of, prose
from bot.analysis.syntax.trees import parse

_Placed = tuple[int, int, SgNode]
"""A node after its first and last offsets, which are slow to ask of it."""

_ERASED = "§"  # marks where a Python type stood, so that the `:` or `->` before it goes too
_CONTAINERS = {"class_definition", "class_declaration", "impl_item"}
_TAKES_ANY_EXPRESSION = {"return_statement", "assignment", "variable_declarator", "arrow_function"}
_TAKES_ONE_STATEMENT = {"if_statement", "else_clause", "for_statement", "enhanced_for_statement", "while_statement"}
_NOISE = re.compile(
    rf"(?:: |- > )?{_ERASED} ?|(?<!\. )\b(?:export|final|readonly|public|protected|private|const|let|var) (?=[\w{{\[])"
)
_BRACKETED_NAME = re.compile(r"\( (\w+) \)(?= = >)|(?<=[-+*/=(] )\( (\w+) \)")
_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<!\. )\b\w+|(?<=\. )(\w+)')


def behaviour(path: str, text: str, renamed: Set[str]) -> list[tuple[int, int]]:
    """Return a hash and the line of each top-level piece and class member. The names in `renamed` do not count."""
    language = language_of(path)
    assert language is not None
    root = parse(language.grammar, text)
    if is_too_deep(root, text):
        return [(hash(text), 1)]
    erased = _in_order([*inert_nodes(root, language), *_optional_brackets(root, language)])
    variables = _in_order(local_variables(root, language))
    pieces = []
    for piece in _pieces(root, language):
        edits = [node.replace(f" {_ERASED} " if node.kind() == "type" else " ") for node in _within(piece, erased)]
        local = {node.text() for node in _within(piece, variables)}
        if code := _tidy(piece.commit_edits(edits)):
            pieces.append((hash(_numbered(code, local, renamed)), piece.range().start.line + 1))
    return pieces


def inert_nodes(root: SgNode, language: Language) -> list[SgNode]:
    """Return the comments, imports, types and whatever else cannot change how the code runs."""
    return find(root, {"any": [prose(language), *map(kinds, language.imports), *language.inert]})


def local_variables(root: SgNode, language: Language) -> list[SgNode]:
    """Return each name that declares a parameter or a local variable."""
    names = find(root, {"kind": "identifier", "inside": kinds(language.binders)}) if language.binders else []
    return [name for name in names if _is_bound(name)]


def _pieces(parent: SgNode, language: Language) -> Iterator[SgNode]:
    for node in parent.children():
        is_module = node.kind() == "mod_item" and not node.field("body")
        if not node.is_named() or is_module or (language.is_inline_test and language.is_inline_test(node)):
            continue
        if node.kind() in _CONTAINERS and (body := node.field("body")):
            yield from filter(None, map(node.field, ("superclasses", "superclass")))
            yield from _pieces(body, language)
        else:
            yield node


def _optional_brackets(root: SgNode, language: Language) -> Iterator[SgNode]:
    block = language.optional_block
    for node in find(root, kinds(f"{language.brackets} {block}")):
        children, parent = node.children(), node.parent()
        allowed = _TAKES_ONE_STATEMENT if node.kind() == block else _TAKES_ANY_EXPRESSION
        if len(children) == 3 and parent and parent.kind() in allowed:
            yield from (children[0], children[-1])


def _is_bound(name: SgNode) -> bool:
    """Return whether a function declares the name here, as opposed to reading it."""
    parent = name.parent()
    assert parent is not None
    if parent.kind() == "expression_list":
        return bool((after := parent.next()) and after.text() == ":=")
    is_read = any(name == parent.field(field) for field in ("right", "value", "body"))
    return not is_read and any(re.search("function|method|constructor", node.kind()) for node in name.ancestors())


def _in_order(nodes: list[SgNode]) -> list[_Placed]:
    placed = ((node.range(), node) for node in nodes)
    return sorted(((span.start.index, span.end.index, node) for span, node in placed), key=_start)


def _start(placed: _Placed) -> int:
    return placed[0]


def _within(piece: SgNode, nodes: list[_Placed]) -> list[SgNode]:
    span = piece.range()
    first, last = (bisect_left(nodes, edge.index, key=_start) for edge in (span.start, span.end))
    return [node for _, end, node in nodes[first:last] if end <= span.end.index]


def _tidy(code: str) -> str:
    code = re.sub(r"^export\b", "", _NOISE.sub("", canonical(code))).replace("interface { }", "any")
    return _BRACKETED_NAME.sub(lambda found: found[1] or found[2], code).strip()


def _numbered(code: str, local: Set[str], renamed: Set[str]) -> str:
    numbers: dict[str, int] = {}

    def number(word: re.Match[str]) -> str:
        is_free = word[0] in renamed or (word[0] in local and not word[1])
        return f"${numbers.setdefault(word[0], len(numbers))}" if is_free else word[0]

    return _WORD.sub(number, code)
