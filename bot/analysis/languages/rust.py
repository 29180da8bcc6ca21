"""Rust, whose tests can be in any file."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ast_grep_py import SgNode

from bot.analysis.languages.base import NOT_IMPLEMENTED, Header, Language, enclosing, kinds, name_of

_ABOVE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")


def _header(function: SgNode) -> Header:
    own = list(rust_attributes(function))
    outer = [note for module in enclosing(function, "mod_item") for note in rust_attributes(module)]
    is_test = any(re.match(r"#\[(\w+::)*(test|rstest|test_case)\b", note.text()) for note in own)
    return Header(name_of(function), function.field("body"), is_test, own + outer)


def rust_attributes(item: SgNode) -> Iterator[SgNode]:
    """Return the `#[...]` attributes above an item, nearest first."""

    def above() -> Iterator[SgNode]:
        node = item.prev()
        while node:
            yield node
            node = node.prev()

    before = takewhile(lambda node: node.kind() in _ABOVE_AN_ITEM, above())
    return (node for node in before if node.kind() == "attribute_item")


def is_for_tests(item: SgNode) -> bool:
    """Return whether an item has an attribute that mentions `test`, such as `#[cfg(test)]`."""
    return item.kind() not in _ABOVE_AN_ITEM and any("test" in note.text() for note in rust_attributes(item))


RUST = Language(
    grammar="rust",
    test_file=r"\.rs$",
    comments=("line_comment", "block_comment"),
    imports=("use_declaration", "extern_crate_declaration", "attribute_item"),
    definitions=("function_item", "struct_item", "enum_item", "const_item"),
    function=kinds("function_item"),
    header=_header,
    assertion={
        "any": [
            kinds("macro_invocation", r"^(\w+::)*((prop_|debug_)?assert\w*|(expect|verify)_(that|eq))!"),
            kinds("call_expression", r"^(\w+::)*(assert|check)\w*(::<[^(]*>)?\("),
            {  # a method, as in `expect![[..]].assert_eq(..)`, or a mock's count of calls
                "kind": "call_expression",
                "has": {"field": "function", "has": {"field": "field", "regex": "^(assert_[a-z_]+|never|times)$"}},
            },
            kinds("call_expression", r"\.assert\(\)\s*\.") | {"inside": {"kind": "expression_statement"}},
        ]
    },
    skip=kinds("macro_invocation", r"^skip!"),
    skip_note=r"^#\[(ignore\b|cfg\((any\(\)|(?i:false))\)|cfg\((?!test\))|cfg_attr\(.*\bignore\b)",
    stub=kinds(
        "macro_invocation call_expression",
        rf'^(todo|unimplemented)!|^(panic!|bail!|Err)\([^"\n]*"[^"]*(?:{NOT_IMPLEMENTED})',
    ),
    suppression=kinds("attribute_item inner_attribute_item", r"^#!?\[allow\("),
    suffixes=("rs",),
    is_inline_test=is_for_tests,
    inert=(
        {"regex": r"^[^=]", "inside": {"kind": "let_declaration", "field": "type"}},
        kinds("visibility_modifier lifetime type_parameters"),
    ),
    binders="parameter let_declaration for_expression closure_parameters",
)
