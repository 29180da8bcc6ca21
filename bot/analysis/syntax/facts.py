"""The facts about a file, in terms that are the same for every language."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from ast_grep_py import SgNode

# An escaped quote opens no string, or the end of an unclosed one would be sought again from each.
_TOKEN = re.compile(r"""\d+\.\d+|\w+|(?<!\\)"(?:[^"\\\n]|\\.)*+"|(?<!\\)'(?:[^'\\\n]|\\.)*+'|[^\w\s,;]""")
_LITERAL = re.compile(r'"(?:[^"\\]|\\.)*+"|\b\d[\w.]*|\b(?:[Tt]rue|[Ff]alse|None|null|nil|undefined)\b')
_NAME = re.compile(r"[^\W\d]\w*")
_CALLED = re.compile(r"\b(\w+) (?:! )?\(")


@lru_cache(maxsize=2048)  # most of a file is the same before and after a change
def canonical(code: str) -> str:
    """Return the code without what a formatter changes: spacing, the kind of quote, commas and semicolons."""
    return " ".join([token if token[0] != "'" else _double_quoted(token) for token in _TOKEN.findall(code)])


def _double_quoted(string: str) -> str:
    return '"' + string[1:-1].replace('"', "'") + '"' if string[1:] else string


@lru_cache(maxsize=2048)
def shape(canonical_code: str) -> str:
    """Return the code with each literal replaced by `·`."""
    return _LITERAL.sub("·", canonical_code)


def literals(canonical_code: str) -> list[str]:
    return _LITERAL.findall(canonical_code)


def names(canonical_code: str) -> set[str]:
    """Return the identifiers and keywords in the code, outside its literals."""
    return set(_NAME.findall(shape(canonical_code)))


def calls(canonical_code: str) -> set[str]:
    """Return the names of the functions, methods and macros that the code calls."""
    return set(_CALLED.findall(shape(canonical_code)))


def unqualified(canonical_code: str) -> str:
    """Return the code without the classes that its names are reached through, such as `Opcode` in `Opcode.CLOSE`."""
    return re.sub(r"\b[A-Z]\w* (?:\.|: :) ", "", canonical_code)


def words(canonical_code: str) -> set[str]:
    """Return the names in the code, and its literals without their quotes."""
    return names(canonical_code) | {value.strip('"') for value in literals(canonical_code)}


@dataclass(frozen=True, slots=True)
class Snippet:
    """A short piece of source, and its line."""

    text: str
    line: int


def line_of(node: SgNode) -> int:
    """Return the number of a node's first line."""
    return node.range().start.line + 1


def lines_in(span: tuple[int, int]) -> range:
    """Return the numbers of the lines from the first of `span` to the last."""
    return range(span[0], span[1] + 1)


def snippet_of(node: SgNode) -> Snippet:
    """Return the start of a node's text, on one line."""
    return Snippet(" ".join(node.text()[:200].split())[:80], line_of(node))


@dataclass(frozen=True, slots=True)
class Assertion:
    """One assertion in a source file, and how much it says."""

    text: str
    """The assertion as canonical code, without its failure message where the language sets that apart."""
    line: int
    trivial: bool
    """Whether it can never fail."""
    weak: bool
    """Whether it says little more than that there is a value."""
    guard: str = ""
    """The condition without which it does not run."""
    span: tuple[int, int] = (0, 0)
    """The first and last line of the assertion as it is written. In Go, that starts at its condition."""


@dataclass(slots=True)
class Test:
    """A function that is a test, or would be one under another name or annotation."""

    __test__ = False

    name: str
    line: int
    code: str
    """The test's body, and any cases that it is run over, as canonical code."""
    collected: bool
    skip: Snippet | None = None
    skip_is_conditional: bool = False
    focused: bool = False
    must_panic: bool = False
    assertions: list[Assertion] = field(default_factory=list)
    cases: str = ""
    """The decorators or annotations that list the test's cases, as canonical code."""
    span: tuple[int, int] = (0, 0)
    """The first and last line of the function, with its own decorators or annotations."""


@dataclass(slots=True)
class Facts:
    """What one version of a source file holds: its tests, assertions, definitions, suppressions and stubs."""

    tests: list[Test] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    helpers: dict[str, list[Assertion]] = field(default_factory=dict)
    """The functions that can fail a test, by name."""
    definitions: set[str] = field(default_factory=set)
    chunks: list[tuple[int, int]] = field(default_factory=list)
    """A hash and the line of each top-level piece that is neither an import, a comment nor a test."""
    suppressions: list[Snippet] = field(default_factory=list)
    stubs: list[Snippet] = field(default_factory=list)
    test_modules: list[Snippet] = field(default_factory=list)
    """Rust's `mod tests;`, without which that file's tests are never compiled."""
    comments: list[str] = field(default_factory=list)
    has_syntax_error: bool = False
    is_too_nested: bool = False
    """Whether the file was left unread, as its nesting would have the same code read too many times."""
