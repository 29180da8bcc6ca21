"""Which syntax nodes are definitions, in each language that has an outline."""

import re
from dataclasses import dataclass, replace

from bot.analysis.languages.base import Rule, kinds


@dataclass(frozen=True)
class Grammar:
    """A grammar of ast-grep's, and the rules that find its definitions."""

    name: str
    definitions: tuple[Rule, ...]
    notes: Rule
    """The rule for what belongs to the definition below it: comments, decorators and attributes."""
    missed_semicolons: re.Pattern[str] | None = None
    """The pattern that ends at a space where the language implies a semicolon, and the grammar does not."""


def _inside(names: str, *outer: str) -> Rule:
    """Return a rule for a node whose parent is of one of these kinds, whose own parent is of the next, and so on."""
    return {"inside": kinds(names) | (_inside(*outer) if outer else {})}


def _has(field: str, rule: Rule) -> Rule:
    return {"has": {"field": field, **rule}}


def _outside(names: str) -> Rule:
    """Return a rule for a node that is not inside any of these kinds, however deep."""
    return {"not": {"inside": {**kinds(names), "stopBy": "end"}}}


_PYTHON = Grammar(
    "python",
    (
        kinds("function_definition class_definition type_alias_statement"),
        kinds("assignment")
        | _has("left", kinds("identifier pattern_list"))
        | _inside("expression_statement")
        | _outside("function_definition class_definition for_statement while_statement with_statement"),
    ),
    kinds("comment decorator"),
)

_FUNCTIONS = kinds("arrow_function function_expression generator_function class")
_TEST_BLOCK = r"^[fx]?(describe|it|test|suite|context|(before|after)(Each|All)?)([.(`]|$)|^Deno\.test"
_ROUTE = r"\.(get|post|put|patch|delete|all|use|on)$"
_TAKES_A_FUNCTION = _has("arguments", {"has": _FUNCTIONS})
_IMPORT = _has("value", {"regex": r"^require\("})
_SCRIPT = (
    kinds("function_declaration generator_function_declaration class_declaration method_definition"),
    kinds("variable_declarator")
    | _inside("lexical_declaration variable_declaration", "program export_statement")
    | {"not": _IMPORT},
    kinds("variable_declarator") | _has("value", kinds("call_expression", r"^(React\.)?use(Callback|Memo)[(<]")),
    kinds("variable_declarator") | _has("value", _FUNCTIONS),
    kinds("pair") | _has("value", _FUNCTIONS),
    kinds("assignment_expression") | _has("right", _FUNCTIONS),
    kinds("assignment_expression") | _has("left", {"regex": r"^(module\.)?exports(\.|$)"}),
    kinds("export_statement") | _has("value", {"regex": ""}),
    kinds("call_expression") | {"all": [_has("function", {"regex": _TEST_BLOCK}), _TAKES_A_FUNCTION]},
    kinds("call_expression")
    | _inside("expression_statement", "program")
    | {"all": [_has("function", {"regex": _ROUTE}), _TAKES_A_FUNCTION]},
)
_JAVASCRIPT = Grammar(
    "javascript", (*_SCRIPT, kinds("field_definition") | _has("value", _FUNCTIONS)), kinds("comment decorator")
)
_TYPESCRIPT = Grammar(
    "typescript",
    (
        *_SCRIPT,
        kinds("abstract_class_declaration interface_declaration type_alias_declaration enum_declaration"),
        kinds("internal_module module function_signature abstract_method_signature"),
        kinds("public_field_definition") | _has("value", _FUNCTIONS),
        kinds("method_signature") | _inside("class_body"),  # an overload, which often has the method's comment
        kinds("variable_declarator") | _inside("lexical_declaration variable_declaration", "ambient_declaration"),
    ),
    kinds("comment decorator"),
    # The grammar reads a call signature's `<T>` as part of the type on the line above, and loses the rest of the file.
    re.compile(r"(?:[\w\])}]|(?<!=)>)[ \t]*+\n\s*[ \t](?=<)"),
)

_ENUMERATION = kinds("const_declaration") | {"has": {"kind": "iota", "stopBy": "end"}}
"""Constants that take their values from their order, and so mean nothing apart."""
_GO = Grammar(
    "go",
    (
        kinds("function_declaration method_declaration type_spec type_alias"),
        _ENUMERATION | _outside("block"),
        kinds("const_spec var_spec") | {"all": [_outside("block"), {"not": {"inside": _ENUMERATION}}]},
    ),
    kinds("comment"),
)

_RUST = Grammar(
    "rust",
    (
        kinds("function_item function_signature_item struct_item enum_item union_item trait_item impl_item"),
        kinds("mod_item type_item const_item static_item macro_definition associated_type"),
        kinds("macro_invocation") | _outside("block const_item static_item enum_item type_item struct_item"),
    ),
    kinds("line_comment block_comment attribute_item") | {"not": {"regex": "^/[/*]!"}},  # `//!` is the module's own
)

_JAVA = Grammar(
    "java",
    (
        kinds("class_declaration interface_declaration enum_declaration record_declaration"),
        kinds("annotation_type_declaration annotation_type_element_declaration constant_declaration"),
        kinds("method_declaration constructor_declaration compact_constructor_declaration"),
        kinds("field_declaration") | {"has": kinds("modifiers", "static")},
        kinds("enum_constant") | _has("body", {"regex": ""}),
        kinds("static_initializer"),
    ),
    kinds("line_comment block_comment annotation marker_annotation"),
)

_RUBY = Grammar(
    "ruby",
    (
        kinds("module class singleton_class method singleton_method"),
        kinds("assignment") | _has("left", kinds("constant")),
        kinds("call")
        | {"not": _has("receiver", {"not": {"regex": "^RSpec$"}})}
        | {"all": [_has("method", {"regex": "^(describe|context|it|specify|test)$"}), _has("block", {"regex": ""})]},
    ),
    kinds("comment"),
)

_CSHARP = Grammar(
    "csharp",
    (
        kinds("namespace_declaration class_declaration struct_declaration interface_declaration enum_declaration"),
        kinds("record_declaration delegate_declaration method_declaration constructor_declaration"),
        kinds("destructor_declaration operator_declaration property_declaration local_function_statement"),
        kinds("field_declaration") | {"has": kinds("modifier", "^(const|static)$")},
    ),
    kinds("comment attribute_list"),
)

_PHP = Grammar(
    "php",
    (
        kinds("class_declaration interface_declaration trait_declaration enum_declaration"),
        kinds("function_definition method_declaration const_element"),
    ),
    kinds("comment attribute_list"),
)

_C_DEFINITIONS = (
    kinds("function_definition type_definition preproc_def preproc_function_def"),
    kinds("struct_specifier union_specifier enum_specifier")
    | _has("body", {"regex": ""})
    | {"not": _inside("type_definition")},
    kinds("declaration") | _outside("function_definition"),
)
_C = Grammar("c", _C_DEFINITIONS, kinds("comment"))
_CPP = Grammar(
    "cpp",
    (
        *_C_DEFINITIONS,
        kinds("namespace_definition alias_declaration concept_definition"),
        kinds("class_specifier") | _has("body", {"regex": ""}),
        kinds("field_declaration")
        | {"has": {"kind": "function_declarator", "stopBy": kinds("field_declaration_list")}},
    ),
    {"any": [kinds("comment template_parameter_list"), {"regex": "^template$", **_inside("template_declaration")}]},
)

_KOTLIN = Grammar(
    "kotlin",
    (
        kinds("class_declaration object_declaration companion_object function_declaration"),
        kinds("secondary_constructor type_alias"),
        kinds("property_declaration") | _inside("source_file class_body"),
    ),
    kinds("line_comment multiline_comment annotation"),
)

_SWIFT = Grammar(
    "swift",
    (
        kinds("class_declaration protocol_declaration function_declaration protocol_function_declaration"),
        kinds("init_declaration deinit_declaration subscript_declaration typealias_declaration"),
        kinds("property_declaration") | _inside("source_file class_body enum_class_body"),
    ),
    kinds("comment multiline_comment attribute"),
)

_SUFFIXES = {
    "py pyi": _PYTHON,
    "js jsx mjs cjs": _JAVASCRIPT,
    "ts mts cts": _TYPESCRIPT,
    "tsx": replace(_TYPESCRIPT, name="tsx"),
    "go": _GO,
    "rs": _RUST,
    "java": _JAVA,
    "rb rake": _RUBY,
    "cs": _CSHARP,
    "php": _PHP,
    "c": _C,
    "h cc cpp cxx hh hpp hxx": _CPP,
    "kt kts": _KOTLIN,
    "swift": _SWIFT,
}
GRAMMARS = {suffix: grammar for suffixes, grammar in _SUFFIXES.items() for suffix in suffixes.split()}
"""The grammar for each suffix of a file's name."""
