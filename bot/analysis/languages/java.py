"""Java, with JUnit and TestNG."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import UNFINISHED, Header, Language, enclosing, kinds, name_of


def _header(method: SgNode) -> Header:
    def annotations(node: SgNode) -> list[SgNode]:
        modifiers = next((child for child in node.children() if child.kind() == "modifiers"), None)
        return modifiers.children() if modifiers else []

    own = annotations(method)
    is_test = any(re.match(r"@([\w.]+\.)?(\w*Test|TestFactory)\b", note.text()) for note in own)
    outer = [note for cls in enclosing(method, "class_declaration") for note in annotations(cls)]
    return Header(
        name_of(method), method.field("body"), is_test and all(n.text() != "private" for n in own), own + outer
    )


JAVA = Language(
    grammar="java",
    test_file=r"(^|/)(Test[^/]*|[^/]*(Tests?|TestCase|IT))\.java$",
    comments=("line_comment", "block_comment"),
    imports=("package_declaration", "import_declaration"),
    definitions=("method_declaration", "class_declaration"),
    function=kinds("method_declaration"),
    header=_header,
    assertion={
        "any": [
            kinds("method_invocation", r"^((\w+\.)?(assert|verify)\w*|(Assert\w*\.)?fail)\(")
            | {"not": {"inside": {"kind": "method_invocation"}}},
            {"kind": "method_invocation", "has": {"field": "name", "regex": "^andExpect"}},
        ]
    },
    skip=kinds("method_invocation", r"^(Assum\w+\.)?(assume\w+|abort)\("),
    skip_note=r"^@([\w.]+\.)?(Disabled\w*|Ignore|Enabled\w+|Test\(.*enabled *= *false)",
    stub=kinds("throw_statement", UNFINISHED),
    suppression=kinds("annotation", r"^@SuppressWarnings"),
    suffixes=("java",),
    suppression_comment="NOSONAR",
    inert=(
        kinds("marker_annotation annotation", r"^@(Override|Deprecated|Nullable|No[nt][Nn]ull|SuppressWarnings)"),
        kinds("type_arguments"),
    ),
    binders="formal_parameter variable_declarator enhanced_for_statement",
    optional_block="block",
)
