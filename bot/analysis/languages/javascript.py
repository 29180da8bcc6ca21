"""JavaScript and TypeScript, with Jest, Vitest, Mocha and `node:test`."""

from dataclasses import replace

from ast_grep_py import SgNode

from bot.analysis.languages.base import UNFINISHED, Header, Language, Rule, enclosing, kinds


def _header(call: SgNode) -> Header:
    callee, arguments = call.field("function"), call.field("arguments")
    given = [node for node in arguments.children() if node.is_named()] if arguments else []
    body = next((node for node in given[1:] if node.kind() in ("arrow_function", "function_expression")), None)
    suites = [function for suite in enclosing(call, "call_expression") if (function := suite.field("function"))]
    options = [node for node in given[1:] if node.kind() == "object"]
    name = given[0].text().strip("\"'`") if given else ""
    is_declaration = bool(given) and given[0].kind() in ("string", "template_string")
    return Header(name, body, is_declaration, [*filter(None, [callee]), *suites, *options])


_TYPES: tuple[Rule, ...] = (
    kinds("type_annotation type_predicate_annotation type_parameters type_arguments implements_clause"),
    kinds("interface_declaration type_alias_declaration function_signature"),
    {"follows": {"regex": "^(as|satisfies)$"}, "inside": kinds("as_expression satisfies_expression")},
    {"regex": "^(as|satisfies|!)$", "inside": kinds("as_expression satisfies_expression non_null_expression")},
    kinds("export_statement", r"^export\s+(type\s+)?[{*]"),
    kinds("lexical_declaration variable_declaration", r"^[^=]*=\s*require\([^()]*\);?$"),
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
    header=_header,
    assertion=kinds("call_expression", r"^(expect\w*\s*\(|(t\.)?assert\w*\s*[.(])")
    | {"not": {"inside": {"kind": "member_expression", "inside": _CHAINED}}},
    skip=kinds("call_expression", r"^(this|t|ctx|context|test)\.(skip|todo)\(\s*(.[^,]*)?\)$"),
    skip_note=r"^(x(it|test|describe)\b|(it|test|describe|suite)(\.\w+)*\.(skip\w*|todo|fixme|failing|fails)\b"
    r"|\{.*\b(skip|todo): *(?! |false))",
    stub=kinds("throw_statement", UNFINISHED),
    variable={
        "kind": "variable_declarator",
        "any": [{"has": {"kind": "arrow_function"}}, {"inside": {"inside": {"kind": "export_statement"}}}],
    },
    suffixes=("js", "jsx", "mjs", "cjs", "tsx"),
    suppression_comment=r"eslint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|c8|v8) ignore",
    inert=_TYPES,
    binders="required_parameter optional_parameter variable_declarator for_in_statement arrow_function",
    optional_block="statement_block",
)


TYPESCRIPT = replace(JAVASCRIPT, grammar="typescript", suffixes=("ts", "mts", "cts"))
