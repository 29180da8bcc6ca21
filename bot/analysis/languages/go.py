"""Go, with `testing`, testify, gocheck, Ginkgo and Gomega."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import (
    NOT_IMPLEMENTED,
    UNFINISHED,
    Header,
    Language,
    arguments_of,
    enclosing,
    find,
    kinds,
    matching,
    name_of,
)

_SKIP = r"^((t|tt|tb|\w+\.T\(\)|ginkgo)\.Skip(f|Now)?|Skip)\("
_TESTIFY = (
    r"((Not)?(Equal|Empty|Nil|Zero|Same|Contains|Subset|Regexp|Panics|Error[IA]s|ElementsMatch)\w*|NoError\w*|Len|True"
    r"|False|Exactly|ErrorContains|Greater\w*|Less\w*|Positive|Negative|IsType|Implements|In(Delta|Epsilon)\w*|JSONEq"
    r"|Eventually\w*|Never|WithinDuration|(No)?(File|Dir)Exists|Assert\w*)f?"
)
_SUITE = r"(s|ts|\w*[sS]uite|\w+\.(Require|Assert)\(\))"
_STATEMENT = {"inside": {"kind": "expression_statement"}}


def _header(function: SgNode) -> Header:
    if function.kind() == "call_expression":
        return _ginkgo_header(function)
    is_test = bool(re.match(r"(Test|Fuzz)(?![a-z]|Main$)", name_of(function)))
    return Header(name_of(function), function.field("body"), is_test, [])


def _ginkgo_header(call: SgNode) -> Header:
    given = arguments_of(call)
    body = next((node for node in given if node.kind() == "func_literal"), None)
    callees = [callee for node in (call, *enclosing(call, "call_expression")) if (callee := node.field("function"))]
    return Header(given[0].text().strip('"`') if given else "", body, body is not None, callees)


def _aliases(root: SgNode) -> dict[str, str]:
    """Return the parameters that stand for the running test, whatever they are called."""
    declared = find(root, kinds("parameter_declaration", r"^\w+ (\*?testing\.(T|TB|F|B)|\*(\w+\.)?C)$"))
    return {name: "t" for name in map(name_of, declared) if name != "t"}


GO = Language(
    grammar="go",
    test_file=r"(^|/)[^_./][^/]*_test\.go$",
    comments=("comment",),
    imports=("package_clause", "import_declaration"),
    definitions=("function_declaration", "method_declaration", "type_spec", "const_spec"),
    function={
        "any": [
            kinds("function_declaration method_declaration"),
            kinds("call_expression", r'^(ginkgo\.)?[FPX]?(It|Specify)\(["`]'),
        ]
    },
    header=_header,
    assertion={
        "any": [
            kinds(
                "call_expression",
                r"^((t|tt|tb|\w+\.T\(\))\.(Error|Fatal|Fail)\w*|c\.Fatalf?|(assert|require|check)\w*(\.\w+)?)\("
                r"|^(expect|verify)\w*\(\s*t\b",
            ),
            {
                "kind": "call_expression",
                "has": {"field": "function"} | matching(rf"^{_SUITE}\.(NoError|NotNil|Error[IA]s)$"),
            },
            # Only a statement counts, as `a.Equal(b)` and `err.Error()` are also plain expressions.
            kinds(
                "call_expression",
                rf"^(\w+\.{_TESTIFY}|{_SUITE}\.({_TESTIFY}|Errorf?|Fail\w*)|(c|qt)\.Check|s\.assert\w*"
                r"|(\w+\.)?(Expect|Eventually|Consistently|Ω)|[\w.]+\.EXPECT)\(",
            )
            | _STATEMENT,
        ],
        "not": {"inside": {"kind": "selector_expression"}},
    },
    skip=kinds("call_expression", _SKIP) | _STATEMENT,
    skip_note=r"^(ginkgo\.)?[PX](It|Specify|Describe|Context|When)$",
    focus_note=r"(ginkgo\.)?F(It|Specify|Describe|Context|When)$",
    aliases=_aliases,
    calls="call_expression",
    skip_call=_SKIP,
    stub={
        "any": [
            kinds("call_expression", rf"^panic\(.*(?:{UNFINISHED})"),
            kinds("return_statement", rf'^return .*(errors\.New|fmt\.Errorf)\("[^"]*(?:{NOT_IMPLEMENTED})'),
        ]
    },
    suffixes=("go",),
    suppression_comment=r"nolint\b|lint:ignore",
    binders="parameter_declaration var_spec expression_list",
)
