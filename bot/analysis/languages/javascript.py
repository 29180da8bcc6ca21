"""JavaScript and TypeScript, with Jest, Vitest, Mocha, `node:test`, tap, AVA, Playwright and supertest."""

from dataclasses import replace

from ast_grep_py import SgNode

from bot.analysis.languages.base import UNFINISHED, Header, Language, Rule, arguments_of, enclosing, kinds


def _header(call: SgNode) -> Header:
    given = arguments_of(call)
    body = next((node for node in given[1:] if node.kind() in ("arrow_function", "function_expression")), None)
    calls = [call, *enclosing(call, "call_expression")]
    callees = [callee for node in calls if (callee := node.field("function"))]
    options = [option for node in calls for option in arguments_of(node)[1:3] if option.kind() == "object"]
    name = given[0].text().strip("\"'`") if given else ""
    is_declaration = bool(given) and given[0].kind() in ("string", "template_string")
    return Header(name, body, is_declaration, [*callees, *options])


_TYPES: tuple[Rule, ...] = (
    kinds("type_annotation type_predicate_annotation type_parameters type_arguments implements_clause"),
    kinds("interface_declaration type_alias_declaration function_signature"),
    {"follows": {"regex": "^(as|satisfies)$"}, "inside": kinds("as_expression satisfies_expression")},
    {"regex": "^(as|satisfies|!)$", "inside": kinds("as_expression satisfies_expression non_null_expression")},
    kinds("export_statement", r"^export\s+(type\s+)?[{*]"),
    kinds("lexical_declaration variable_declaration", r"^[^=]*=\s*require\([^()]*\);?$"),
)
_CHAINED = {"kind": "call_expression", "stopBy": {"not": {"kind": "member_expression"}}}
_SUITE_OR_TEST = r"(it|test|t|describe|suite|context|specify)"
_TAP_OR_AVA = (
    r"is|not|ok|notOk|true|false|truthy|falsy|like|has|type|error|fail|snapshot|regex|notRegex|match\w*|notMatch"
    r"|\w*[eE]quals?|\w*[sS]ame|\w*[tT]hrows?(Async)?|rejects|resolves"
)
_ASSERTION = (
    r"^(expect\w*\s*[(<]|expect\.(soft|poll|fail|unreachable)\(|(\w+\.)?assert\w*\s*[.(<]|fail\("
    rf"|t\.({_TAP_OR_AVA})\(|\w+\.disableNetConnect\(|.*\.should\.\w)"
)
_ADDS_TO_A_CHAIN = {"field": "function", "has": {"field": "property", "regex": "^expect$"}}
_TAKES_A_FUNCTION = {"field": "arguments", "has": kinds("arrow_function function_expression")}

JAVASCRIPT = Language(
    grammar="tsx",  # it reads JavaScript and JSX too
    test_file=r"(^|[/._-])(test|spec)\.[cm]?[jt]sx?$|(^|/)(__tests__|tests?|spec)/",
    test_support=r"(^|/)(test|spec)\.[cm]?[jt]sx?$",
    comments=("comment",),
    imports=("import_statement",),
    definitions=("function_declaration", "class_declaration", "method_definition"),
    function=kinds("call_expression", r"^([xf]?(it|test|specify)(\.\w+)*|(t|Deno|QUnit)\.test)\s*[(`]")
    | {"not": {"inside": {"kind": "call_expression", "field": "function"}}},
    header=_header,
    assertion={
        "any": [
            kinds("call_expression", _ASSERTION)
            | {"not": {"inside": {"kind": "member_expression", "inside": _CHAINED}}},
            {"kind": "call_expression", "has": _ADDS_TO_A_CHAIN},
            kinds("generic_type", r"^(Expect|Assert)(True|False)?<"),
            kinds("throw_statement", r"(?i)^throw new \w*Error\(.(should (not|never)|must not) "),
        ]
    },
    skip=kinds("call_expression", r"^((this|t|ctx|context|test|testInfo)\.(skip|todo|fixme)|skip|pending)\(")
    | {"not": {"has": _TAKES_A_FUNCTION}, "inside": {"not": {"kind": "member_expression"}}},
    skip_note=rf"^(x{_SUITE_OR_TEST}\b|{_SUITE_OR_TEST}(\.\w+)*\.(skip\w*|runIf|todo|fixme|failing|fails)\b"
    r"|\{.*\b(skip|todo): *(?! |false))",
    focus_note=rf"f(it|describe)\b|{_SUITE_OR_TEST}(\.\w+)*\.only\b|\{{.*\bonly: *true",
    set_up=kinds("call_expression", r"^(test\.)?before(Each|All)?\("),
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
