"""Go, with `testing` and testify."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import NOT_IMPLEMENTED, UNFINISHED, Header, Language, kinds, name_of


def _header(function: SgNode) -> Header:
    is_test = bool(re.match(r"(Test|Fuzz)(?![a-z]|Main$)", name_of(function)))
    return Header(name_of(function), function.field("body"), is_test, [])


GO = Language(
    grammar="go",
    test_file=r"(^|/)[^_./][^/]*_test\.go$",
    comments=("comment",),
    imports=("package_clause", "import_declaration"),
    definitions=("function_declaration", "method_declaration", "type_spec", "const_spec"),
    function=kinds("function_declaration method_declaration"),
    header=_header,
    assertion=kinds("call_expression", r"^((t|tt|tb)\.(Error|Fatal|Fail)\w*|(assert|require|check)\w*(\.\w+)?)\("),
    skip=kinds("call_expression", r"^\w+\.Skip(f|Now)?\("),
    skip_note=r"$^",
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
