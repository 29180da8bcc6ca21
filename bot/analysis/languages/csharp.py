"""C#, with xUnit, NUnit, MSTest, FluentAssertions and Shouldly."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import UNFINISHED, Header, Language, enclosing, kinds, name_of

_TEST = re.compile(r"(\w+\.)*(\w*Fact|\w*Theory|Test|TestCase(Source)?|\w*TestMethod)(Attribute)?\b(?!\.)")
_TABLE = re.compile(r"(\w+\.)*(\w+Data|DataRow|TestCase(Source)?)\b")
_SKIP = r"^(\w+\.)*(Assert\.(Ignore|Inconclusive|Skip\w*)|Skip\.If\w*|Assume\.That)\("
_CALLEE = (
    r"^(\w+\.)*(\w*Assert\w*\.|Assert\w|Should\.)|^Verif(y\w*|ier\.)|\.Should\(\)|\.Should[A-Z]\w*(<.*>)?$"
    r"|\.Verify(All|Get|Set|NoOtherCalls)?$|\.(Received|DidNotReceive)\w*\(|\.Must(Not)?HaveHappened"
)
_CHAINED = {"kind": "invocation_expression", "stopBy": {"not": {"kind": "member_access_expression"}}}


def _header(method: SgNode) -> Header:
    own = _attributes(method)
    outer = [note for cls in enclosing(method, "class_declaration") for note in _attributes(cls)]
    is_test = any(_TEST.match(note.text()) for note in own)
    tables = [note for note in own if _TABLE.match(note.text())]
    return Header(name_of(method), method.field("body"), is_test, [*own, *outer, *_directives(method)], tables)


def _attributes(node: SgNode) -> list[SgNode]:
    lists = (child for child in node.children() if child.kind() == "attribute_list")
    return [attribute for one in lists for attribute in one.children() if attribute.kind() == "attribute"]


def _directives(method: SgNode) -> list[SgNode]:
    """Return the `#if` that a method is compiled under, or its `false` if it never is."""
    for block in enclosing(method, "preproc_if", "preproc_else", "preproc_elif")[:1]:
        condition = block.field("condition")
        note = condition if condition and condition.text() == "false" else block.child(0)
        return [note] if note else []
    return []


CSHARP = Language(
    grammar="csharp",
    suffixes=("cs",),
    test_file=r"\.cs$",
    test_support=r"[^/]\.\w*(Tests?|Specs)(\.\w+)*/",
    comments=("comment",),
    imports=("using_directive", "file_scoped_namespace_declaration"),
    definitions=(
        "method_declaration",
        "class_declaration",
        "struct_declaration",
        "record_declaration",
        "interface_declaration",
        "enum_declaration",
        "property_declaration",
    ),
    variable={"kind": "variable_declarator", "inside": {"inside": {"kind": "field_declaration"}}},
    function=kinds("method_declaration"),
    header=_header,
    assertion={
        "kind": "invocation_expression",
        "has": kinds("member_access_expression conditional_access_expression identifier generic_name", _CALLEE),
        "not": {
            "any": [
                {"inside": {"kind": "member_access_expression", "inside": _CHAINED}},
                kinds("invocation_expression", rf"{_SKIP}|^Assert\.(Pass|Multiple)"),
            ]
        },
    },
    skip=kinds("invocation_expression", _SKIP),
    skip_note=r"^(\w+\.)*(Ignore|Explicit)(Attribute)?\b|[(,]\s*(Skip|Ignore|Explicit) *=(?! *(null|false))|^false$|^#",
    set_up={"kind": "method_declaration", "has": kinds("attribute_list", r"^\[((OneTime)?SetUp|TestInitialize)\b")},
    case_source=r"(?:Data|Source)\((?:nameof\(|\")(\w+)",
    catches_failure=r"\b(?:Exception|XunitException|Assert\w*Exception)\b",
    stub=kinds("throw_statement throw_expression", UNFINISHED),
    suppression={
        "any": [
            kinds("preproc_pragma", r"^#\s*pragma\s+warning\s+disable"),
            kinds("attribute", r"^(\w+\.)*(SuppressMessage|ExcludeFromCodeCoverage)"),
        ]
    },
    suppression_comment="ReSharper disable",
    inert=(
        kinds("preproc_pragma preproc_nullable preproc_region preproc_endregion"),
        kinds("modifier", "^(internal|sealed|static|partial)$"),
        kinds("attribute_list", r"^\[(Obsolete|SuppressMessage|NotNull|MaybeNull|EditorBrowsable)"),
    ),
    binders="parameter variable_declarator foreach_statement",
    optional_block="block",
)
