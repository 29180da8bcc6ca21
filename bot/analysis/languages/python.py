"""Python, with pytest and unittest."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import Header, Language, enclosing, find, kinds, name_of

_SKIP = (
    r"^((\w+\.)*pytest\.(\w+\.)?(skip|xfail|importorskip)|[\w.()]+\.skipTest)\(|^raise [\w.]*(SkipTest|skip\.Exception)"
)
_LIBRARY = re.compile(r"(_?pytest|unittest)\b")


def _header(function: SgNode) -> Header:
    classes = enclosing(function, "class_definition")
    wrappers = [parent for node in (function, *classes) if (parent := node.parent())]
    notes = [n for w in wrappers if w.kind() == "decorated_definition" for n in w.children() if n.kind() == "decorator"]
    in_suite = all(name_of(cls).startswith("Test") or cls.field("superclasses") for cls in classes)
    is_test = name_of(function).startswith("test") and in_suite and not enclosing(function, "function_definition")
    is_fixture = any("fixture" in note.text().partition("(")[0] for note in notes)
    return Header(name_of(function), function.field("body"), is_test and not is_fixture, notes)


def _aliases(root: SgNode) -> dict[str, str]:
    """Return the names that a file imports from pytest or unittest, and those that it gives to a mark that skips."""
    aliases = {}
    for statement in find(root, kinds("import_statement import_from_statement", "pytest|unittest")):
        module = statement.field("module_name")
        for name in statement.field_children("name"):
            full = ".".join(node.text() for node in (module, name.field("name") or name) if node)
            local = (name.field("alias") or name).text()
            if _LIBRARY.match(full) and local != full:
                aliases[local] = full
    for assignment in find(root, kinds("assignment", r"^\w+ = (\w+\.)+(skip\w*|xfail)\b")):
        local, _, value = assignment.text().partition(" = ")
        aliases[local] = value[:200]
    return aliases


PYTHON = Language(
    grammar="python",
    test_file=r"(^|/)(test[^/]*|[^/]*_test)\.py$",
    comments=("comment",),
    imports=("import_statement", "import_from_statement", "future_import_statement"),
    definitions=("function_definition", "class_definition"),
    function=kinds("function_definition"),
    header=_header,
    assertion={
        "any": [
            kinds("assert_statement"),
            kinds("call", r"^([\w.]+\.)?(_?(assert|check_)\w*|raises|warns|deprecated_call|fail)\("),
            kinds("raise_statement", r"^raise AssertionError"),
            kinds("keyword_argument", r"^side_effect\s*=\s*AssertionError"),  # a mock that forbids calls
        ]
    },
    skip=kinds("call raise_statement", _SKIP),
    aliases=_aliases,
    calls="call raise_statement",
    skip_call=_SKIP,
    set_up=kinds("function_definition", r"^(async )?def (setUp(Class|Module)?|setup_(method|class|module))\("),
    skip_note=r"^@[\w.]*\b(skip\w*|xfail|expectedFailure)\b|\bmarks\s*=[\s\[]*[\w.]*\.(skip|xfail)\b",
    stub=kinds("raise_statement", r"^raise NotImplementedError"),
    variable={"kind": "assignment", "inside": {"inside": {"kind": "module"}}},
    suffixes=("py",),
    test_support=r"(^|/)(tests\.py|conftest\.py)$",
    docstring={"kind": "string", "inside": {"kind": "expression_statement"}},
    suppression_comment=r"(?:ruff: *|flake8: *)?noqa\b|type: *ignore|pragma: *no cover|pylint: *disable"
    r"|pyright: *ignore|mypy: *ignore-errors|nosec\b",
    inert=(
        kinds("type", r"^[^(]*$"),  # a call in an annotation, such as a field's limit, does run
        kinds("type_alias_statement"),
        kinds("if_statement", r"^if (typing\.)?TYPE_CHECKING:"),
        kinds("assignment", r"^(__(all|version)__|\w+: TypeAlias|\w+ = (typing\.)?TypeVar\()"),
        kinds("decorator", r"^@(typing\.)?(override|final)$"),
        kinds("decorated_definition", r"^@(typing\.)?overload\s"),
    ),
    binders="parameters default_parameter typed_parameter typed_default_parameter assignment for_statement"
    " for_in_clause pattern_list as_pattern_target",
)
