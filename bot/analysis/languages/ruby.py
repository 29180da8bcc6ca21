"""Ruby, with minitest, its specs, RSpec and Rails."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from bot.analysis.languages.base import (
    UNFINISHED,
    Header,
    Language,
    Rewrite,
    Rule,
    arguments_of,
    enclosing,
    find,
    kinds,
    name_of,
)

_EXAMPLE = r"[xf]?(it|its|specify|example|scenario)|test|should|skip|pending|focus"
_SHARED_EXAMPLES = r"it_behaves_like|it_should_behave_like|include_examples"
_STATEMENT: Rule = {"inside": kinds("body_statement block_body then else begin rescue if_modifier unless_modifier")}


def _calls(methods: str) -> Rule:
    return {"kind": "call", "has": {"field": "method", "regex": f"^({methods})$"}}


def _header(node: SgNode) -> Header:
    calls = [call for call in (node, *enclosing(node, "call")) if call.kind() == "call"]
    loops = [call for call in calls if _method(call).startswith("each")]
    tables = [table for call in loops if (table := call.field("receiver"))]
    if node.kind() == "method":
        return Header(name_of(node), node.field("body"), name_of(node).startswith("test_"), [], tables)
    notes = [note for call in calls if call not in loops for note in _notes(call)]
    given, block = arguments_of(node), node.field("block")
    name = given[0].text().strip("\"'") if given else " ".join(node.text()[:200].split())[:80]
    if _method(node).startswith(("it_", "include_")):
        return Header(name, node, True, notes, tables)
    return Header(name, block.field("body") if block else None, True, notes, tables)


def _method(call: SgNode) -> str:
    method = call.field("method")
    return method.text() if method else ""


def _notes(call: SgNode) -> list[SgNode]:
    """Return the word that declares an example or a group, and its metadata."""
    metadata = [node for node in arguments_of(call)[1:] if node.kind() in ("simple_symbol", "pair")]
    return [*filter(None, [call.field("method")]), *metadata]


def _heredocs(root: SgNode) -> Iterator[Rewrite]:
    """Yield the edits that put each heredoc where it is used, as a string for each line of it."""
    if "<<" not in root.text():
        return
    for start, body in zip(find(root, kinds("heredoc_beginning")), find(root, kinds("heredoc_body")), strict=False):
        lines = [" ".join(line.split()) for line in body.text().strip().split("\n")[:-1]] or [""]
        text = " ".join('"' + re.sub(r'["\\]|#(?=[{@$])', r"\\\g<0>", line) + '"' for line in lines)
        yield Rewrite(start, text, last_line=body.range().end.line + 1)
        yield Rewrite(body, "\n" * body.text().count("\n"))


RUBY = Language(
    grammar="ruby",
    suffixes=("rb",),
    test_file=r"(^|/)((test|spec|tc)_[^/]*|[^/]*_(test|spec)s?|spec/(support|shared\w*)/.*)\.rb$",
    test_support=r"(^|/)spec_[^/]*\.rb$",
    comments=("comment",),
    rewrites=_heredocs,
    imports=(),
    definitions=("method", "singleton_method", "class", "module"),
    variable={"kind": "assignment", "has": {"field": "left", "kind": "constant"}},
    function={
        "any": [
            kinds("method"),
            {"all": [_calls(_EXAMPLE), {"has": kinds("block do_block")}]},
            _calls(f"x?it|{_SHARED_EXAMPLES}") | {"regex": "^[a-z_]+[ (]"},
        ],
        "not": {"has": {"field": "receiver", "regex": "."}},
    },
    header=_header,
    assertion={
        "any": [
            _calls(r"(assert|refute)(_[a-z_]+)?|flunk|(must|wont|expect)_[a-z_]+"),
            _calls("to|not_to|to_not") | {"regex": "^(expect|is_expected)"},
            _calls("should(_not)?(_receive)?")
            | {"not": {"any": [{"has": kinds("block do_block")}, {"inside": {"kind": "binary"}}]}},
            {"kind": "binary", "has": _calls("should(_not)?")},
            kinds("call", r"^@?\w*mock\w*\.verify$"),
            kinds("identifier", r"^((assert|refute|expect)_\w+|flunk)$") | _STATEMENT,
        ]
    },
    skip={
        "any": [
            kinds("identifier", "^(skip|pending|omit)$") | _STATEMENT,
            kinds("call", r"^(self\.)?(skip|pending|omit(_if|_unless)?)[ (]")
            | {"not": {"has": kinds("block do_block")}},
        ]
    },
    skip_note=r"^x(it|its|specify|example|scenario|describe|context|feature)$|^:?(skip|pending)$"
    r"|^:?(skip|pending|unless)(:| *=>) *(?! |false|nil)|^:?if(:| *=>) *(?! |true)",
    focus_note=r"f(it|specify|example|scenario|describe|context|feature)$|:?focus($|: *true| *=> *true)",
    set_up={"any": [kinds("method", r"^def setup\b"), kinds("call", r"^(before|setup)\b")]},
    catches_failure=r"\b(?:Exception|Assertion|ExpectationNotMetError)\b",
    stub=kinds("call", rf"^(raise|fail)[ (](NotImplementedError|.*(?:{UNFINISHED}))"),
    suppression_comment=r"(?:rubocop|standard) *: *(?:disable|todo)|:nocov:",
    inert=(kinds("call", r"^(require(_relative)?|autoload|private_constant)[ (]"), kinds("identifier", "^private$")),
    brackets="parenthesized_statements",
    binders="method_parameters optional_parameter block_parameters assignment",
)
