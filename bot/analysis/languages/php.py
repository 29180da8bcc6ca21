"""PHP, with PHPUnit, Pest and Mockery."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from bot.analysis.languages.base import (
    UNFINISHED,
    Header,
    Language,
    Rewrite,
    arguments_of,
    enclosing,
    find,
    kinds,
    name_of,
)

_TAG = re.compile(r"@(?:test\b|requires\b[ \w.<>=]*|dataProvider +\w+|testWith\b[^@]*\])")
_MOST_TAGS = 50
_CALLS = "member_call_expression scoped_call_expression function_call_expression"
_LINKS = ("member_call_expression", "member_access_expression")
_ASSERTION = (
    r"^(\$this->|(\w*\\)*\w+::|(\w*\\)*)(assert\w*|fail|expect(Exception|Output|Error|Warning|Deprecation)\w*)\("
    r"|^expect\("
)
_OF_A_MOCK_OR_RESPONSE = r"^(assert[A-Z]\w*|expects|should(Not)?(Receive|HaveReceived|BeCalled\w*))$"


def _header(node: SgNode) -> Header:
    if node.kind() == "function_call_expression":
        return _pest_header(node)
    own = _notes(node)
    is_marked = any(re.match(r"(\w*\\)*Test$|/\*\* @test ", note.text()) for note in own)
    is_public = all(child.text() == "public" for child in node.children() if child.kind() == "visibility_modifier")
    outer = [note for cls in enclosing(node, "class_declaration") for note in _notes(cls)]
    tables = [note for note in own if re.search(r"[dD]ataProvider|[tT]estWith", note.text())]
    is_test = is_public and (is_marked or name_of(node).startswith("test"))
    return Header(name_of(node), node.field("body"), is_test, own + outer, tables)


def _notes(node: SgNode) -> list[SgNode]:
    """Return a declaration's attributes, and the tags of its docblock."""
    attributes, above = node.field("attributes"), node.prev()
    notes = find(attributes, kinds("attribute")) if attributes else []
    while above and above.kind() == "comment":
        notes.append(above)
        above = above.prev()
    return notes


def _pest_header(call: SgNode) -> Header:
    given = arguments_of(call)
    chain = list(_chained(call))
    groups = [link for group in enclosing(call, "function_call_expression") for link in _chained(group)]
    tables = [arguments for link in chain if name_of(link) == "with" and (arguments := link.field("arguments"))]
    body = given[1].child(0) if given[1:] else None
    notes = [link.field("name") or link for link in (*chain, *groups) if name_of(link) != "with"]
    return Header(given[0].text().strip("\"'"), body, True, notes, tables)


def _chained(call: SgNode) -> Iterator[SgNode]:
    """Yield the calls that are chained to this one, such as Pest's `->with(...)` and `->skip()`."""
    while (outer := call.parent()) and outer.kind() == "member_call_expression":
        yield outer
        call = outer


def _docblocks(root: SgNode) -> Iterator[Rewrite]:
    """Yield the edits that leave of a docblock only the tags that PHPUnit obeys, each as a comment of its own."""
    for comment in find(root, kinds("comment", r"^/\*\*")):
        if tags := _TAG.findall(comment.text()):
            kept = "".join("/** " + " ".join(tag.replace("*", " ").split()) + " */" for tag in tags[:_MOST_TAGS])
            yield Rewrite(comment, kept + "\n" * comment.text().count("\n"))


PHP = Language(
    grammar="php",
    suffixes=("php",),
    test_file=r"(Test|TestCase|TestTrait|Tests)\.php$",
    comments=("comment",),
    rewrites=_docblocks,
    imports=("php_tag", "namespace_use_declaration"),
    definitions=(
        "function_definition",
        "method_declaration",
        "class_declaration",
        "interface_declaration",
        "trait_declaration",
        "enum_declaration",
    ),
    function={
        "any": [kinds("method_declaration"), kinds("function_call_expression", r"""^(it|test)\(\s*["']""")],
    },
    header=_header,
    assertion={
        "any": [
            kinds(_CALLS, _ASSERTION) | {"not": {"inside": kinds(" ".join(_LINKS)) | {"field": "object"}}},
            {
                "kind": "member_call_expression",
                "has": kinds("name", _OF_A_MOCK_OR_RESPONSE),
                "not": kinds(_CALLS, _ASSERTION),
            },
        ]
    },
    skip=kinds(_CALLS, r"^(\$this->|(\w*\\)*\w+::|test\(\)->)markTest(Skipped|Incomplete)\("),
    skip_note=r"^(skip\w*|todo|onlyOn\w+)\(|^(\w*\\)*Requires|^/\*\* @requires ",
    focus_note="only$",
    set_up={
        "any": [
            {"kind": "method_declaration", "has": kinds("name", "^setUp(BeforeClass)?$")},
            kinds("function_call_expression", r"^before(Each|All)\("),
        ]
    },
    case_source=r"""[dD]ataProvider[ ('"]+(\w+)""",
    catches_failure=r"\b(?:Exception|Throwable|AssertionFailedError|ExpectationFailedException)\b",
    stub=kinds("throw_expression", UNFINISHED),
    suppression_comment=r"@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable)|@codeCoverageIgnore(?!End)",
    inert=(
        kinds("declare_statement final_modifier"),
        kinds("namespace_definition", ";$"),
        kinds("primitive_type named_type optional_type union_type") | {"not": {"inside": kinds("type_list")}},
        {"regex": "^:$", "inside": kinds("method_declaration function_definition anonymous_function arrow_function")},
    ),
    optional_block="compound_statement",
)
