"""Python, with pytest and unittest."""

from ast_grep_py import SgNode

from bot.analysis.languages.base import Header, Language, enclosing, kinds, name_of


def _header(function: SgNode) -> Header:
    classes = enclosing(function, "class_definition")
    wrappers = [parent for node in (function, *classes) if (parent := node.parent())]
    notes = [n for w in wrappers if w.kind() == "decorated_definition" for n in w.children() if n.kind() == "decorator"]
    in_suite = all(name_of(cls).startswith("Test") or cls.field("superclasses") for cls in classes)
    is_test = name_of(function).startswith("test") and in_suite and not enclosing(function, "function_definition")
    is_fixture = any("fixture" in note.text().partition("(")[0] for note in notes)
    return Header(name_of(function), function.field("body"), is_test and not is_fixture, notes)


PYTHON = Language(
    grammar="python",
    test_file=r"(^|/)(test[^/]*|[^/]*_test)\.py$",
    comments=("comment",),
    imports=("import_statement", "import_from_statement", "future_import_statement"),
    definitions=("function_definition", "class_definition"),
    function=kinds("function_definition"),
    header=_header,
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
