"""What a file's code decides and computes, in parts so small that moving or extracting code leaves them the same.

The parts are known by their tokens, which most grammars share, so a new language needs no rules here.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.analysis.syntax.behaviour import inert_nodes, local_variables
from bot.analysis.syntax.nesting import TooNested, is_too_deep
from bot.analysis.syntax.reader import language_of
from bot.analysis.syntax.trees import parse

TEXT = "<text>"
"""What stands for a message, a version number or a checksum."""
PARAMETER = "<parameter>"
"""The start of the place of a function's parameter."""


class _Kinds:
    """The kinds of node whose name has a match of a pattern. There are few, and each is searched only once."""

    def __init__(self, pattern: str) -> None:
        self._search = cache(re.compile(pattern).search)

    def __contains__(self, kind: str) -> bool:
        return self._search(kind) is not None


_DECIDES = re.compile(
    r"if|elif|elsif|elseif|unless|while|until|for|foreach|case|when|switch|match|catch|except|rescue|raise|throw"
    r"|break|continue|\?"
)
_COMPUTES = re.compile(r"([-+*/%&|^<>]|\*\*|//|<<|>>|&&|\|\||\?\?)=?|[=!]==?|!|~|\+\+|--|\?:|and|or|not.*|i[ns]( not)?")
_IS_NO_OPERATION = _Kinds(r"type|parameter|splat|reference|jsx|lambda|separator|token_tree|impl_item")
_FUNCTION = _Kinds(r"(function|method|constructor)(_(definition|declaration|item|expression))?$|lambda|closure")
_CALL = _Kinds(r"call(_expression)?$|invocation|new_expression|object_creation")
_MEMBER = _Kinds(r"attribute$|member_(access_)?expression|selector_|field_(expression|access)|navigation_|^scoped_")
_INDEX = _Kinds(r"subscript|slice|index_|indexing_|array_access|element_(access|reference)")
_LITERAL = _Kinds(r"(integer|float|number|int|real|point|true|false|boolean|regex|symbol)(_literal)?$")
_STRING = _Kinds(r"(string|char|character|rune)(_literal)?$|heredoc")
_LIST = _Kinds(r"arguments$|argument_list|parameters$|parameter_list")
_BLOCK = _Kinds(r"block|body|(?<!parenthesized_)statement|else|then|_clause")
_WRAPPER = _Kinds(r"parenthesized|await|argument$|expression_list|(as|satisfies|non_null|cast)_expression")
_LOGGING = re.compile(
    r"(?i)(\w+\.)?_?(s?log(ger|ging)?|console|tracing|warnings)(\.|::|->)\w+!?\(|(debug|trace|info|warn)!"
)
_ONLY_DECLARES = _Kinds(
    r"(^|_)type(_identifier)?$|^(marker_)?annotation$|attribute_(item|list)$|^namespace_name$|^file_scoped_namespace"
    r"|^(where_clause|trait_bounds)$"
)
_RUN_BY_HAND = re.compile(r"if __name__ ==")
_TYPE_ALIAS = re.compile(r"_?[A-Z]\w*[a-z]\w* = \(?\s*[\w.]+(\[| \|)")
_RELEASE = re.compile(r"v?\d+\.\d+\.\d+([-+.]?[a-zA-Z][\w.+-]*)?|[0-9a-f]{40,64}")
_WORD = re.compile(r"""[("'`]*[^\W\d_]+(['-][^\W\d_]+)*[)"'`.,:;!?]*""")
_LONG_TEXT_WORDS = 30
_QUERY = re.compile(r"(?i)\b(select\s.{0,200}\bfrom|insert into|delete from|update \w+ set|(create|alter) table)\b")


class Part(NamedTuple):
    """A step that the code takes, or a value that it holds."""

    owner: str
    """The name of the function or the top-level variable that it is in."""
    words: tuple[str, ...]
    """For a step, its keyword or operator and its operands, or the name that it calls. For a value, that value."""
    line: int
    place: tuple[str, ...] | None = None
    """Where a value goes, such as the first argument of `round`. None for a step."""


@dataclass
class Workings:
    """The steps and values of one version of a file. Types, messages and logging have neither."""

    parts: list[Part] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    """The names of parameters and local variables."""
    assigned: dict[str, str] = field(default_factory=dict)
    """What each name is first set to."""


def workings(path: str, text: str) -> Workings:
    """Return the workings of a file in a covered language, or raise TooNested."""
    language = language_of(path)
    assert language is not None
    root = parse(language.grammar, text)
    if is_too_deep(root, text):
        raise TooNested
    inert = {_span(node) for node in inert_nodes(root, language)}
    if language.is_inline_test:
        inert |= {_span(node) for node in filter(language.is_inline_test, root.children())}
    found = Workings(variables={node.text() for node in local_variables(root, language)})
    waiting: list[tuple[SgNode, str, tuple[str, ...]]] = [(node, "", ()) for node in reversed(root.children())]
    while waiting:
        node, owner, place = waiting.pop()
        if not node.is_named() or _span(node) in inert or _is_aside(node):
            continue
        children = [child for child in node.children() if _span(child) not in inert]
        target = _assigned_name(node, children, found)
        if node.kind() in _FUNCTION and (node.field("body") or not node.field("parameters")):
            owner = _name(node) or owner
            found.functions.add(owner)
        owner = owner or target
        line = node.range().start.line + 1
        if step := _step(node, children):
            found.parts.append(Part(owner, step, line))
        if value := _value(node):
            found.parts.append(Part(owner, (value,), line, place))
        waiting += reversed([(child, owner, to) for child, to in _inside(node, children, place, target)])
    return found


def _span(node: SgNode) -> tuple[int, int, str]:
    span = node.range()
    return span.start.index, span.end.index, node.kind()


def _is_aside(node: SgNode) -> bool:
    """Return whether a node only logs, annotates, names a type or a namespace, or is a module's demonstration."""
    kind = node.kind()
    if kind in _CALL:
        return bool(_LOGGING.match(node.text()))
    if kind == "subscript":  # a class's generic base
        return bool((bases := node.parent()) and (owner := bases.parent()) and owner.field("superclasses") == bases)
    if kind in ("assignment", "if_statement"):
        return bool((_TYPE_ALIAS if kind == "assignment" else _RUN_BY_HAND).match(node.text()))
    return kind in _ONLY_DECLARES


def _name(function: SgNode) -> str:
    names = [function.field("name"), *(node for node in function.children() if node.kind() == "simple_identifier")]
    return next((name.text() for name in names if name), "")


def _assigned_name(node: SgNode, children: list[SgNode], found: Workings) -> str:
    """Return the name to which a node gives a value, as an assignment, a keyword argument or a pair does."""
    named = [child for child in children if child.is_named() and child.kind() != "mutable_specifier"]
    signs = ("=", ":=", ":", "=>") if re.search("pair|keyed|field_init|element_init", node.kind()) else ("=", ":=")
    if len(named) < 2 or not any(child.kind() in signs for child in children):
        return ""
    name = _head(node.field("name") or named[0])
    found.assigned.setdefault(name, _head(named[-1]))
    return name


def _step(node: SgNode, children: list[SgNode]) -> tuple[str, ...]:
    """Return the decision, operation or call that a node is, or nothing."""
    kind = node.kind()
    if kind in _CALL:
        return () if _head(node) in (TEXT, "cast()") else (_head(node),)
    if kind in _IS_NO_OPERATION or kind in _STRING or kind in _LITERAL:
        return ()
    tokens = [child.kind() for child in children if not child.is_named()]
    signs = [token for token in tokens if _DECIDES.fullmatch(token) or _COMPUTES.fullmatch(token)]
    if not signs and kind not in _INDEX:
        return ()
    operands = [_head(child) for child in children if child.is_named() and child.kind() not in _BLOCK]
    is_pointer = signs in (["*"], ["&"]) and len(operands) == 1
    is_message = signs in (["+"], ["+="], ["%"]) and TEXT in operands
    return () if is_pointer or is_message else (" ".join(signs) or "[]", *operands)


def _value(node: SgNode) -> str:
    """Return the literal, the name or the member that a node is, or nothing."""
    kind = node.kind()
    is_value = node.is_leaf() or kind in _STRING or kind in _LITERAL or kind in _MEMBER
    return _head(node) if is_value or kind in _CALL else ""


def _inside(
    node: SgNode, children: list[SgNode], place: tuple[str, ...], target: str
) -> list[tuple[SgNode, tuple[str, ...]]]:
    """Return the children that are still to be read, each with the place that its value goes to."""
    kind, named = node.kind(), [child for child in children if child.is_named()]
    if kind in _STRING or kind in _LITERAL:
        return [(child, ()) for child in named if re.search("interpolation|substitution", child.kind())]
    if target:
        return [(named[-1], (target,))]
    if kind in _LIST:
        start = PARAMETER if "parameter" in kind else "".join(place[:1])
        return [(child, (start, str(position))) for position, child in enumerate(named)]
    if kind in _CALL:
        return [(child, (_head(node),) if child.kind() in _LIST else ()) for child in named]
    if kind in _MEMBER:
        return [(child, (_head(node), ".")) for child in named[:1]]
    if re.search("return|yield", kind):
        return [(child, ("return",)) for child in named]
    return [(child, () if kind in _BLOCK or kind in _FUNCTION else place) for child in named]


def _head(node: SgNode) -> str:
    """Return the one word that stands for an expression: its literal, its last name, or its operator."""
    while node.kind() in _WRAPPER and (inner := [child for child in node.children() if child.is_named()]):
        node = node.field("value") or inner[0]
    kind = node.kind()
    if kind in _STRING:
        return _string(node.text())
    if node.is_leaf() or kind in _LITERAL or kind == "variable_name":
        return node.text()
    named = [child for child in node.children() if child.is_named()]
    if kind in _CALL and named:
        callee = next(filter(None, map(node.field, ("name", "method", "function", "constructor", "type"))), named[0])
        name = re.findall(r"\w+", callee.text()[-200:].partition("<")[0])[-1:]
        return TEXT if name in (["format"], ["_"], ["Sprintf"]) else "".join(name) + "()"
    if kind in _MEMBER and named:
        return "." + named[-1].text().lstrip(".")
    if any(child.kind() in _STRING and _string(child.text()) == TEXT for child in named):
        return TEXT
    return " ".join(child.kind() for child in node.children() if _COMPUTES.fullmatch(child.kind())) or kind


def _string(literal: str) -> str:
    """Return a string's contents, or `TEXT` if it is a release's number or mostly words, and is no query."""
    contents = re.sub(r"""^\w{0,2}#*["'`]+""", "", literal).rstrip("\"'`#")
    words = contents.replace("\\n", " ").split()
    share = 0.5 if len(words) < _LONG_TEXT_WORDS else 0.7  # a script has many words too
    is_prose = len(words) > 1 and sum(bool(_WORD.fullmatch(word)) for word in words) >= share * len(words)
    return TEXT if _RELEASE.fullmatch(contents) or (is_prose and not _QUERY.search(contents)) else f'"{contents}"'
