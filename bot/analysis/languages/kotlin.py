"""Kotlin, with JUnit, kotlin.test, Kotest, AssertJ and MockK. Its grammar names few fields, so kinds are used."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import UNFINISHED, Header, Language, Rule, enclosing, kinds, name_of
from bot.analysis.languages.java import JVM_CASE_SOURCE, JVM_FAILURE, JVM_SKIP, JVM_SKIP_NOTE, JVM_TEST

_KOTEST = r'^(x?(test|it|should|[tT]hen|scenario|expect)\(\s*"|"([^"\\]|\\.)*"\s*(\{|\.config\())'
_ASSERTION = (
    r"^((\w+\.)*(assert(ions)?[A-Z]\w*|assert)|((\w+\.)*(Assert\w*|test)\.)?fail|(co[vV]|v)erify\w*"
    r"|confirmVerified|should(Not)?Throw\w*|expectThat)\s*[(<{]"
)
_CHAINED: Rule = {"inside": {"kind": "navigation_expression", "inside": {"kind": "call_expression"}}}
_WITHOUT_A_MATCHER: Rule = {
    "has": kinds("simple_identifier", "^assertThat$"),
    "not": {"has": {"has": {"kind": "value_arguments", "has": {"regex": "^,$"}}}},
}


def _header(node: SgNode) -> Header:
    classes = enclosing(node, "class_declaration", "object_declaration")
    outer = [note for cls in classes for note in _modifiers(cls)]
    if node.kind() == "call_expression":
        return _kotest_header(node, classes, outer)
    own = _modifiers(node)
    is_marked = any(JVM_TEST.match(note.text()) for note in own)
    is_test = is_marked and all(note.text() != "private" for note in own)
    return Header(name_of(node).strip("`"), _child(node, "function_body"), is_test, own + outer)


def _kotest_header(call: SgNode, classes: list[SgNode], outer: list[SgNode]) -> Header:
    title = call.find(kind="string_literal")
    suffix = call.children()[-1]
    body, settings = _child(suffix, "annotated_lambda"), _child(suffix, "value_arguments")
    parents = (_child(cls, "delegation_specifier") for cls in classes)
    is_test = any(parent and re.match(r"[\w.]*Spec\(", parent.text()) for parent in parents)
    words = [word for one in (call, *enclosing(call, "call_expression")) if (word := _first_word(one))]
    notes = [*words, *filter(None, [title]), *(settings.children() if settings else []), *outer]
    name = re.sub(r"^(!|f:)", "", title.text().strip('"')) if title else ""
    return Header(name, body and body.child(0), is_test and body is not None, notes)


def _first_word(call: SgNode) -> SgNode | None:
    node: SgNode | None = call
    while node and node.kind() in ("call_expression", "navigation_expression"):
        node = node.child(0)
    return node if node and node.kind() in ("simple_identifier", "string_literal") else None


def _child(node: SgNode, kind: str) -> SgNode | None:
    return next((child for child in node.children() if child.kind() == kind), None)


def _modifiers(node: SgNode) -> list[SgNode]:
    modifiers = _child(node, "modifiers")
    return modifiers.children() if modifiers else []


KOTLIN = Language(
    grammar="kotlin",
    suffixes=("kt",),
    test_file=r"\.kt$",
    test_support=r"(^|/)src/([a-z]\w*Test|test[A-Z]\w*)/",
    comments=("line_comment", "multiline_comment"),
    imports=("package_header", "import_list", "file_annotation"),
    definitions=("function_declaration", "class_declaration", "object_declaration", "type_alias"),
    variable={"kind": "variable_declaration", "inside": {"inside": kinds("source_file class_body")}},
    function={"any": [kinds("function_declaration"), kinds("call_expression", _KOTEST) | {"not": _CHAINED}]},
    header=_header,
    assertion={
        "any": [
            kinds("call_expression", _ASSERTION),
            {"kind": "call_expression", "has": {"has": kinds("navigation_suffix", r"^\??\.should[A-Z]")}},
            {"kind": "infix_expression", "has": kinds("simple_identifier", "^should")},
            kinds("jump_expression", "^throw AssertionError"),
        ],
        "not": {"any": [_CHAINED, _WITHOUT_A_MATCHER, kinds("call_expression", "^assert(Softly|All)")]},
    },
    skip=kinds("call_expression jump_expression", JVM_SKIP),
    skip_note=JVM_SKIP_NOTE
    + r"|^@Ignored\b|^x(test|it|should|then|scenario|expect|describe|context|given|when|feature)$"
    r'|^"!|^enabled(If)? *= *(?! |true)',
    focus_note='"f:',
    set_up={"kind": "function_declaration", "has": kinds("modifiers", r"@([\w.]+\.)?Before")},
    case_source=JVM_CASE_SOURCE,
    catches_failure=JVM_FAILURE,
    stub={"any": [kinds("call_expression", r"^TODO\("), kinds("jump_expression", rf"^throw .*(?:{UNFINISHED})")]},
    suppression=kinds("annotation file_annotation", r"^@(file:)?Suppress"),
    suppression_comment="ktlint-disable",
    inert=(
        kinds("annotation", r"^@(Suppress|Deprecated|Jvm\w+|OptIn|Throws)"),
        kinds("visibility_modifier type_arguments type_alias"),
    ),
)
