"""A file's code without what cannot change how it runs: types, layout, visibility and the names of locals."""

import re
from collections.abc import Iterator, Set

from ast_grep_py import SgNode, SgRoot

from bot.analysis.syntax.facts import canonical
from bot.analysis.syntax.languages import RUST, Rule, find, is_for_tests, kinds
from bot.analysis.syntax.reader import language_of, prose

_ERASED = "§"  # marks where a Python type stood, so that the `:` or `->` before it goes too
_TYPESCRIPT: list[Rule] = [
    kinds("type_annotation type_predicate_annotation type_parameters type_arguments implements_clause"),
    kinds("interface_declaration type_alias_declaration function_signature"),
    {"follows": {"regex": "^(as|satisfies)$"}, "inside": kinds("as_expression satisfies_expression")},
    {"regex": "^(as|satisfies|!)$", "inside": kinds("as_expression satisfies_expression non_null_expression")},
    kinds("export_statement", r"^export\s+(type\s+)?[{*]"),
    kinds("lexical_declaration variable_declaration", r"^[^=]*=\s*require\([^()]*\);?$"),
]
_INERT: dict[str, list[Rule]] = {
    "python": [
        kinds("type", r"^[^(]*$"),  # a call in an annotation, such as a field's limit, does run
        kinds("type_alias_statement"),
        kinds("if_statement", r"^if (typing\.)?TYPE_CHECKING:"),
        kinds("assignment", r"^(__(all|version)__|\w+: TypeAlias|\w+ = (typing\.)?TypeVar\()"),
        kinds("decorator", r"^@(typing\.)?(override|final)$"),
        kinds("decorated_definition", r"^@(typing\.)?overload\s"),
    ],
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": [],
    "rust": [
        {"regex": r"^[^=]", "inside": {"kind": "let_declaration", "field": "type"}},
        kinds("visibility_modifier lifetime type_parameters"),
    ],
    "java": [
        kinds("marker_annotation annotation", r"^@(Override|Deprecated|Nullable|No[nt][Nn]ull|SuppressWarnings)"),
        kinds("type_arguments"),
    ],
}
_BINDS = {
    "python": "parameters default_parameter typed_parameter typed_default_parameter assignment for_statement"
    " for_in_clause pattern_list as_pattern_target",
    "typescript": "required_parameter optional_parameter variable_declarator for_in_statement arrow_function",
    "go": "parameter_declaration var_spec expression_list",
    "rust": "parameter let_declaration for_expression closure_parameters",
    "java": "formal_parameter variable_declarator enhanced_for_statement",
}
_BINDS["tsx"] = _BINDS["typescript"]
_CONTAINERS = {"class_definition", "class_declaration", "impl_item"}
_TAKES_ANY_EXPRESSION = {"return_statement", "assignment", "variable_declarator", "arrow_function"}
_TAKES_ONE_STATEMENT = {"if_statement", "else_clause", "for_statement", "enhanced_for_statement", "while_statement"}
_NOISE = re.compile(
    rf"(?:: |- > )?{_ERASED} ?|(?<!\. )\b(?:export|final|readonly|public|protected|private|const|let|var) (?=[\w{{\[])"
)
_BRACKETED_NAME = re.compile(r"\( (\w+) \)(?= = >)|(?<=[-+*/=(] )\( (\w+) \)")
_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<!\. )\b\w+|(?<=\. )(\w+)')


def behaviour(path: str, text: str, renamed: Set[str]) -> list[tuple[int, int]]:
    """A hash and the line of each top-level piece and class member. The names in `renamed` do not count."""
    language = language_of(path)
    assert language is not None
    root = SgRoot(text, language.grammar).root()
    inert = find(root, {"any": [prose(language), kinds(" ".join(language.imports)), *_INERT[language.grammar]]})
    bound = find(root, {"kind": "identifier", "inside": kinds(_BINDS[language.grammar])})
    erased = _by_line([*inert, *_optional_brackets(root, language.grammar)])
    variables = _by_line([node for node in bound if _is_bound(node)])
    pieces = []
    for piece in _pieces(root, language is RUST):
        edits = [node.replace(f" {_ERASED} " if node.kind() == "type" else " ") for node in _within(piece, erased)]
        local = {node.text() for node in _within(piece, variables)}
        if code := _tidy(piece.commit_edits(edits)):
            pieces.append((hash(_numbered(code, local, renamed)), piece.range().start.line + 1))
    return pieces


def _pieces(parent: SgNode, has_inline_tests: bool) -> Iterator[SgNode]:
    for node in parent.children():
        is_module = node.kind() == "mod_item" and not node.field("body")
        if not node.is_named() or is_module or (has_inline_tests and is_for_tests(node)):
            continue
        if node.kind() in _CONTAINERS and (body := node.field("body")):
            yield from filter(None, map(node.field, ("superclasses", "superclass")))
            yield from _pieces(body, has_inline_tests)
        else:
            yield node


def _optional_brackets(root: SgNode, grammar: str) -> Iterator[SgNode]:
    block = {"java": "block", "typescript": "statement_block", "tsx": "statement_block"}.get(grammar, "")
    for node in find(root, kinds(f"parenthesized_expression {block}")):
        children, parent = node.children(), node.parent()
        allowed = _TAKES_ONE_STATEMENT if node.kind() == block else _TAKES_ANY_EXPRESSION
        if len(children) == 3 and parent and parent.kind() in allowed:
            yield from (children[0], children[-1])


def _is_bound(name: SgNode) -> bool:
    """Whether a function declares the name here, as opposed to reading it."""
    parent = name.parent()
    assert parent is not None
    if parent.kind() == "expression_list":
        return bool((after := parent.next()) and after.text() == ":=")
    is_read = any(name == parent.field(field) for field in ("right", "value", "body"))
    return not is_read and any(re.search("function|method|constructor", node.kind()) for node in name.ancestors())


def _by_line(nodes: list[SgNode]) -> dict[int, list[SgNode]]:
    lines: dict[int, list[SgNode]] = {}
    for node in sorted(nodes, key=lambda node: node.range().start.index):
        lines.setdefault(node.range().start.line, []).append(node)
    return lines


def _within(piece: SgNode, nodes: dict[int, list[SgNode]]) -> list[SgNode]:
    start, end = piece.range().start, piece.range().end
    near = (node for line in range(start.line, end.line + 1) for node in nodes.get(line, []))
    return [node for node in near if start.index <= node.range().start.index and node.range().end.index <= end.index]


def _tidy(code: str) -> str:
    code = re.sub(r"^export\b", "", _NOISE.sub("", canonical(code))).replace("interface { }", "any")
    return _BRACKETED_NAME.sub(lambda found: found[1] or found[2], code).strip()


def _numbered(code: str, local: Set[str], renamed: Set[str]) -> str:
    numbers: dict[str, int] = {}

    def number(word: re.Match[str]) -> str:
        is_free = word[0] in renamed or (word[0] in local and not word[1])
        return f"${numbers.setdefault(word[0], len(numbers))}" if is_free else word[0]

    return _WORD.sub(number, code)
