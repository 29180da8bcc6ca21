"""How each language writes a test. Patterns are matched against single syntax nodes, never a file's raw text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, cast

from ast_grep_py import SgNode

Rule = dict[str, object]


@dataclass(frozen=True)
class Header:
    """What stands before a function's body, or around it."""

    name: str
    body: SgNode | None
    is_test: bool
    notes: list[SgNode]
    """Its own decorators or annotations, and those of what encloses it."""


@dataclass(frozen=True)
class Language:
    grammar: str
    test_file: str
    comments: tuple[str, ...]
    imports: tuple[str, ...]
    definitions: tuple[str, ...]
    function: Rule
    header: Callable[[SgNode], Header]
    assertion: Rule
    skip: Rule
    """A statement that skips the test that it is in."""
    skip_note: str
    stub: Rule
    suppression: Rule | None = None
    """Besides comments."""
    variable: Rule | None = None
    """One that counts as a definition."""


def kinds(names: str, regex: str | None = None) -> Rule:
    # ast-grep compiles a rule for each file, which takes many times as long with Unicode classes.
    plain = (regex or "").replace(r"\w", "[[:word:]]").replace(r"\s", "[[:space:]]")
    return {"any": [{"kind": kind} for kind in names.split()], **({"regex": plain} if plain else {})}


def find(root: SgNode, rule: Rule) -> list[SgNode]:
    return root.find_all(cast("Any", {"rule": rule}))


def _name(node: SgNode) -> str:
    name = node.field("name")
    return name.text() if name else ""


def _enclosing(node: SgNode, *wanted: str) -> list[SgNode]:
    return [ancestor for ancestor in node.ancestors() if ancestor.kind() in wanted]


def _python(function: SgNode) -> Header:
    classes = _enclosing(function, "class_definition")
    wrappers = [parent for node in (function, *classes) if (parent := node.parent())]
    notes = [n for w in wrappers if w.kind() == "decorated_definition" for n in w.children() if n.kind() == "decorator"]
    in_suite = all(_name(cls).startswith("Test") or cls.field("superclasses") for cls in classes)
    is_test = _name(function).startswith("test") and in_suite and not _enclosing(function, "function_definition")
    is_fixture = any("fixture" in note.text().partition("(")[0] for note in notes)
    return Header(_name(function), function.field("body"), is_test and not is_fixture, notes)


def _javascript(call: SgNode) -> Header:
    callee, arguments = call.field("function"), call.field("arguments")
    given = [node for node in arguments.children() if node.is_named()] if arguments else []
    body = next((node for node in given[1:] if node.kind() in ("arrow_function", "function_expression")), None)
    suites = [function for suite in _enclosing(call, "call_expression") if (function := suite.field("function"))]
    options = [node for node in given[1:] if node.kind() == "object"]
    name = given[0].text().strip("\"'`") if given else ""
    is_declaration = bool(given) and given[0].kind() in ("string", "template_string")
    return Header(name, body, is_declaration, [*filter(None, [callee]), *suites, *options])


def _go(function: SgNode) -> Header:
    is_test = bool(re.match(r"(Test|Fuzz)(?![a-z]|Main$)", _name(function)))
    return Header(_name(function), function.field("body"), is_test, [])


def _rust(function: SgNode) -> Header:
    own = list(rust_attributes(function))
    outer = [note for module in _enclosing(function, "mod_item") for note in rust_attributes(module)]
    is_test = any(re.match(r"#\[(\w+::)*(test|rstest|test_case)\b", note.text()) for note in own)
    return Header(_name(function), function.field("body"), is_test, own + outer)


def rust_attributes(item: SgNode) -> Iterator[SgNode]:
    def above() -> Iterator[SgNode]:
        node = item.prev()
        while node:
            yield node
            node = node.prev()

    before = takewhile(lambda node: node.kind() in ("attribute_item", "line_comment", "block_comment"), above())
    return (node for node in before if node.kind() == "attribute_item")


def is_for_tests(item: SgNode) -> bool:
    return any("test" in note.text() for note in rust_attributes(item))


def _java(method: SgNode) -> Header:
    def annotations(node: SgNode) -> list[SgNode]:
        modifiers = next((child for child in node.children() if child.kind() == "modifiers"), None)
        return modifiers.children() if modifiers else []

    own = annotations(method)
    is_test = any(re.match(r"@([\w.]+\.)?(\w*Test|TestFactory)\b", note.text()) for note in own)
    outer = [note for cls in _enclosing(method, "class_declaration") for note in annotations(cls)]
    return Header(_name(method), method.field("body"), is_test and all(n.text() != "private" for n in own), own + outer)


_NOT_IMPLEMENTED = r"(?i)not.?(yet.?)?implemented|unimplemented"
_UNFINISHED = rf"{_NOT_IMPLEMENTED}|todo"

PYTHON = Language(
    grammar="python",
    test_file=r"(^|/)(test[^/]*|[^/]*_test)\.py$",
    comments=("comment",),
    imports=("import_statement", "import_from_statement", "future_import_statement"),
    definitions=("function_definition", "class_definition"),
    function=kinds("function_definition"),
    header=_python,
    assertion={
        "any": [kinds("assert_statement"), kinds("call", r"^([\w.]+\.)?(_?(assert|check_)\w*|raises|warns|fail)\(")]
    },
    skip={
        "any": [
            kinds("call", r"^(pytest\.(skip|xfail|importorskip)|self\.skipTest)\("),
            kinds("raise_statement", "SkipTest"),
        ]
    },
    skip_note=r"^@[\w.]*\b(skip\w*|xfail|expectedFailure)\b|\bmarks\s*=[\s\[]*[\w.]*\.(skip|xfail)\b",
    stub=kinds("raise_statement", r"^raise NotImplementedError"),
    variable={"kind": "assignment", "inside": {"inside": {"kind": "module"}}},
)

_CHAINED = {"kind": "call_expression", "stopBy": {"not": {"kind": "member_expression"}}}

JAVASCRIPT = Language(
    grammar="tsx",  # it reads JavaScript and JSX too
    test_file=r"\.(test|spec)\.[cm]?[jt]sx?$|(^|/)(__tests__|tests?)/",
    comments=("comment",),
    imports=("import_statement",),
    definitions=("function_declaration", "class_declaration", "method_definition"),
    function=kinds("call_expression", r"^[xf]?(it|test)(\.\w+)*\s*[(`]")
    | {"not": {"inside": {"kind": "call_expression", "field": "function"}}},
    header=_javascript,
    assertion=kinds("call_expression", r"^(expect\w*\s*\(|(t\.)?assert\w*\s*[.(])")
    | {"not": {"inside": {"kind": "member_expression", "inside": _CHAINED}}},
    skip=kinds("call_expression", r"^(this|t|ctx|context|test)\.(skip|todo)\(\s*(.[^,]*)?\)$"),
    skip_note=r"^(x(it|test|describe)\b|(it|test|describe|suite)(\.\w+)*\.(skip\w*|todo|fixme|failing|fails)\b"
    r"|\{.*\b(skip|todo): *(?! |false))",
    stub=kinds("throw_statement", _UNFINISHED),
    variable={
        "kind": "variable_declarator",
        "any": [{"has": {"kind": "arrow_function"}}, {"inside": {"inside": {"kind": "export_statement"}}}],
    },
)
TYPESCRIPT = replace(JAVASCRIPT, grammar="typescript")

GO = Language(
    grammar="go",
    test_file=r"(^|/)[^_./][^/]*_test\.go$",
    comments=("comment",),
    imports=("package_clause", "import_declaration"),
    definitions=("function_declaration", "method_declaration", "type_spec", "const_spec"),
    function=kinds("function_declaration method_declaration"),
    header=_go,
    assertion=kinds("call_expression", r"^((t|tt|tb)\.(Error|Fatal|Fail)\w*|(assert|require|check)\w*(\.\w+)?)\("),
    skip=kinds("call_expression", r"^\w+\.Skip(f|Now)?\("),
    skip_note=r"$^",
    stub={
        "any": [
            kinds("call_expression", rf"^panic\(.*(?:{_UNFINISHED})"),
            kinds("return_statement", rf'^return .*(errors\.New|fmt\.Errorf)\("[^"]*(?:{_NOT_IMPLEMENTED})'),
        ]
    },
)

RUST = Language(
    grammar="rust",
    test_file=r"\.rs$",
    comments=("line_comment", "block_comment"),
    imports=("use_declaration", "extern_crate_declaration", "attribute_item"),
    definitions=("function_item", "struct_item", "enum_item", "const_item"),
    function=kinds("function_item"),
    header=_rust,
    assertion={
        "any": [kinds("macro_invocation", r"^(\w+::)*assert\w*!"), kinds("call_expression", r"^(assert|check)\w*\(")]
    },
    skip=kinds("macro_invocation", r"^skip!"),
    skip_note=r"^#\[(ignore\b|cfg\((any\(\)|(?i:false))\)|cfg\(.*\bfeature\b|cfg_attr\(.*\bignore\b)",
    stub=kinds(
        "macro_invocation call_expression",
        rf'^(todo|unimplemented)!|^(panic!|bail!|Err)\([^"\n]*"[^"]*(?:{_NOT_IMPLEMENTED})',
    ),
    suppression=kinds("attribute_item inner_attribute_item", r"^#!?\[allow\("),
)

JAVA = Language(
    grammar="java",
    test_file=r"(^|/)(Test[^/]*|[^/]*(Tests?|TestCase|IT))\.java$",
    comments=("line_comment", "block_comment"),
    imports=("package_declaration", "import_declaration"),
    definitions=("method_declaration", "class_declaration"),
    function=kinds("method_declaration"),
    header=_java,
    assertion={
        "any": [
            kinds("method_invocation", r"^((\w+\.)?(assert|verify)\w*|(Assert\w*\.)?fail)\(")
            | {"not": {"inside": {"kind": "method_invocation"}}},
            {"kind": "method_invocation", "has": {"field": "name", "regex": "^andExpect"}},
        ]
    },
    skip=kinds("method_invocation", r"^(Assum\w+\.)?(assume\w+|abort)\("),
    skip_note=r"^@([\w.]+\.)?(Disabled\w*|Ignore|Enabled\w+|Test\(.*enabled *= *false)",
    stub=kinds("throw_statement", _UNFINISHED),
    suppression=kinds("annotation", r"^@SuppressWarnings"),
)

BY_SUFFIX = {"py": PYTHON, "go": GO, "rs": RUST, "java": JAVA}
BY_SUFFIX |= dict.fromkeys(("js", "jsx", "mjs", "cjs", "tsx"), JAVASCRIPT) | dict.fromkeys(
    ("ts", "mts", "cts"), TYPESCRIPT
)
