"""What a language declares. Patterns are matched against single syntax nodes, never a file's raw text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from ast_grep_py import SgNode

Rule = dict[str, object]

_KOTLIN_NAMES = ("simple_identifier", "type_identifier")


@dataclass(frozen=True)
class Header:
    """What stands before a function's body, or around it."""

    name: str
    body: SgNode | None
    is_test: bool
    notes: list[SgNode]
    """The function's own decorators or annotations, and those of what encloses it."""
    tables: Sequence[SgNode] = ()
    """What lists the cases that it is run over, if that is not a note such as `parametrize`."""


class Rewrite(NamedTuple):
    """Text to read in place of a node. Together, a file's rewrites must leave every line with its number."""

    node: SgNode
    text: str
    last_line: int = 0
    """The line on which what it stands for ends, if that is past the node."""


@dataclass(frozen=True)
class Language:
    """The syntax rules that find one language's tests, assertions, skips, stubs and suppressions."""

    grammar: str
    test_file: str
    comments: tuple[str, ...]
    imports: tuple[str, ...]
    definitions: tuple[str, ...]
    function: Rule
    header: Callable[[SgNode], Header]
    assertion: Rule
    skip: Rule
    """The rule for a statement that skips the test that it is in."""
    skip_note: str
    stub: Rule
    suppression: Rule | None = None
    """The rule for code, other than a comment, that silences a check."""
    variable: Rule | None = None
    """The rule for a variable that counts as a definition."""
    suffixes: tuple[str, ...] = ()
    test_support: str = ""
    """A pattern for the paths that only tests use, beyond the folders and names that all languages share."""
    docstring: Rule | None = None
    suppression_comment: str = ""
    """A pattern for the words that start a comment which silences a check."""
    is_inline_test: Callable[[SgNode], bool] | None = None
    """A function that tells whether a top-level item is a test, where tests can be in any file."""
    inert: tuple[Rule, ...] = ()
    """The rules for what cannot change how code runs, such as types."""
    binders: str = ""
    """The kinds of node in which a name can be declared."""
    optional_block: str = ""
    """The kind of a block whose braces can be left out around one statement."""
    brackets: str = "parenthesized_expression"
    """The kind of an expression in round brackets."""
    aliases: Callable[[SgNode], dict[str, str]] | None = None
    """A function that returns the full name for each other name that a file gives to a part of its test library."""
    calls: str = ""
    """The kinds of node that can skip a test by such a name."""
    skip_call: str = ""
    """A pattern for the start of such a node, with the name in full."""
    set_up: Rule | None = None
    """The rule for a function that runs before each of the tests beside it."""
    focus_note: str = "$^"
    """A pattern for the start of a note that keeps the other tests from running."""
    case_source: str = ""
    """A pattern for a note that takes a test's cases from a definition, whose name is its first group."""
    catches_failure: str = r"\b(?:AssertionError|Exception|BaseException|Throwable)\b"
    """A pattern for the first line of a handler that would catch a failed assertion."""
    rewrites: Callable[[SgNode], Iterable[Rewrite]] | None = None
    """A function that returns the edits which make a file easier to read, such as for Ruby's heredocs."""


def kinds(names: str, regex: str | None = None) -> Rule:
    """Return a rule for nodes of any of these space-separated kinds, whose text matches `regex` if one is given."""
    return {"any": [{"kind": kind} for kind in names.split()], **(matching(regex) if regex else {})}


def matching(regex: str) -> Rule:
    """Return a rule for nodes whose text matches `regex`, in which words and spaces are those of ASCII."""
    # ast-grep compiles a rule for each file, which takes many times as long with Unicode classes.
    return {"regex": regex.replace(r"\w", "[[:word:]]").replace(r"\s", "[[:space:]]")}


def find(root: SgNode, rule: Rule) -> list[SgNode]:
    return root.find_all(cast("Any", {"rule": rule}))


def name_of(node: SgNode) -> str:
    """Return the name that a node declares, or nothing."""
    name = node.field("name") or node.field("left")
    if name is None:  # Kotlin's grammar has no field for it
        name = next((child for child in node.children() if child.kind() in _KOTLIN_NAMES), None)
    return name.text() if name else ""


def arguments_of(call: SgNode) -> list[SgNode]:
    arguments = call.field("arguments")
    return [node for node in arguments.children() if node.is_named()] if arguments else []


def enclosing(node: SgNode, *wanted: str) -> list[SgNode]:
    """Return the node's ancestors of the wanted kinds, innermost first."""
    return [ancestor for ancestor in node.ancestors() if ancestor.kind() in wanted]


NOT_IMPLEMENTED = r"(?i)not.?(yet.?)?implemented|unimplemented"
UNFINISHED = rf"{NOT_IMPLEMENTED}|todo"
