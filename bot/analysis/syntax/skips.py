"""Whether a test is skipped, and whether that is always or only under a condition."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.analysis.languages.base import Header, Language, find, kinds
from bot.analysis.syntax.dialects import without_strings
from bot.analysis.syntax.facts import Snippet, canonical, names, snippet_of

_MAY_SKIP = (
    "skip",
    "xfail",
    "assum",
    "abort",
    "todo",
    "fixme",
    "pending",
    "omit",
    "ignore",
    "inconclusive",
    "incomplete",
)
_FIRST_NAME = re.compile(r"(@|raise |pytestmark\s*=[\s\[]*)?(\w+)")
_BRANCH = re.compile(
    r"(?:if|unless|elif|else_if|elsif|conditional|ternary)(?:_statement|_expression|_modifier|_clause)?"
    r"|except_clause|catch_\w+|rescue\w*|\w+_case|case_\w+|switch_\w+|match_arm|when\w*|binary\w*|boolean_operator"
)
_DEPENDS_ON_ITS_SETTING = re.compile(
    r"(?i:[^(\"']*(?:importorskip|parametrize|(?:dis|en)abled(?:on|for|in|if)|skipon|onlyon|requires))"
    r"|//go:build (?!ignore)|#(?:if|el)|(?:InlineData|TestCase|DataRow)\(|.*\bSkip(?:When|Unless) *=",
    re.DOTALL,
)
_TAKES_CONDITION = re.compile(r"(?:#\[)?[@\w.\\$:>-]*?(?:If|if\b|(?i:unless|assum|when)|cfg|xfail)[\w.]*\s*\(")
_OPTION = re.compile(
    r"\b(?:skip|todo|pending|if|unless)\s*(?::|=>)(?!:)|\benabled(?:If)?\s*=|^(?:test\.)?(?:skip|fixme)\("
)
_ARGUMENT = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`|\([^()]*+\)|[^,)}])*+""")
_WHOLE_FILE_SKIP = re.compile(
    r"pytestmark\s*=.*\b(skip|xfail)|(\w+ = )?pytest\.(importor)?skip\(|__test__\s*=\s*False", re.S
)
_CHECKS = re.compile(r"(?i:assert|expect)|require\.|\.(Error|Fatal|Fail)|[Ss]hould|must_|refute")
_RETURN = re.compile(r"(?:return(?:@\w+)?|next);?")
_GUARDED_RETURN = re.compile(r"if\b[^\n]*(?:\n\s*(?:\{\s*)?)?\breturn;?\s*\}?|(?:return|next) (?:if|unless) .*")
_STATEMENT_LISTS = ("statement_list", "statements", "body_statement", "block_body")
_MOST_CALLS = 20


class Skip(NamedTuple):
    """What skips a test."""

    mark: Snippet
    is_conditional: bool


class Skips:
    """The statements and annotations that skip the tests of one file."""

    def __init__(self, root: SgNode, language: Language, build_tag: Snippet | None) -> None:
        self._language = language
        lowered = root.text().lower()
        may_skip = any(word in lowered for word in _MAY_SKIP)
        self._aliases = language.aliases(root) if language.aliases and may_skip else {}
        self._calls = self._find_calls(root) if may_skip else []
        self._functions = set(find(root, language.function)) if self._calls else set()
        self._starts = [_start(call) for call in self._calls]
        self._of_file = [Skip(build_tag, _is_conditional(build_tag.text))] if build_tag else self._file_skips(root)
        self._of_suites: dict[SgNode, list[Skip]] = {}
        for set_up in find(root, language.set_up) if language.set_up and self._calls else ():
            if (suite := _suite_of(set_up)) and (skips := list(self._called_in(set_up))):
                self._of_suites.setdefault(suite, skips)

    def of(self, function: SgNode, header: Header) -> Skip | None:
        """Return what skips a test. A skip that always applies comes before one that has a condition."""
        spelt = ((note, self._spelt_out(note)) for note in header.notes)
        found = [
            Skip(snippet_of(note), _is_conditional(text))
            for note, text in spelt
            if re.search(self._language.skip_note, text, re.DOTALL)
        ]
        found += self._called_in(function)
        for suite in function.ancestors() if self._of_suites else ():
            found += self._of_suites.get(suite, [])
        found += [*self._of_file, *_early_returns(header.body)]
        return min(found, key=lambda skip: skip.is_conditional, default=None)

    def _find_calls(self, root: SgNode) -> list[SgNode]:
        calls = find(root, self._language.skip)
        if self._aliases and self._language.skip_call:
            candidates = find(root, kinds(self._language.calls))
            renamed = ((node, self._spelt_out(node, 200)) for node in candidates)
            calls += [node for node, text in renamed if re.match(self._language.skip_call, text)]
        return sorted(calls, key=_start)

    def _spelt_out(self, node: SgNode, most: int | None = None) -> str:
        """Return a node's text, with the full name in place of an alias that it starts with."""
        text = node.text()[:most]
        if node.kind() == "name" and (arguments := node.next()):  # a link of Pest's chain, such as `->skip()`
            return text + arguments.text()
        found = _FIRST_NAME.match(text)
        if not found or found[2] not in self._aliases:
            return text
        return (found[1] or "") + self._aliases[found[2]] + text[found.end() :]

    def _called_in(self, function: SgNode) -> Iterator[Skip]:
        first = bisect_left(self._starts, _start(function))
        last = bisect_left(self._starts, function.range().end.index)
        for call in self._calls[first : min(last, first + _MOST_CALLS)]:
            between = list(takewhile(lambda node: node != function, call.ancestors()))
            # A skip in a subtest is that subtest's own.
            if any(map(self._is_test, between)):
                continue
            yield Skip(snippet_of(call), any(map(_is_branch, between)) or _is_conditional(self._spelt_out(call)))

    def _is_test(self, node: SgNode) -> bool:
        return node in self._functions and self._language.header(node).is_test

    def _file_skips(self, root: SgNode) -> list[Skip]:
        statements = (
            (node, self._spelt_out(node)) for node in root.children() if node.kind() == "expression_statement"
        )
        skips = [
            Skip(snippet_of(node), _is_conditional(_first_skip(text)))
            for node, text in statements
            if _WHOLE_FILE_SKIP.match(text)
        ]
        return sorted(skips, key=lambda skip: skip.is_conditional)[:1]


def _start(node: SgNode) -> int:
    return node.range().start.index


def _first_skip(statement: str) -> str:
    """Return a statement from the name of its first skip on, as it may list other marks before that."""
    found = re.search(r"\b(?:importorskip|skip|xfail)", statement)
    return statement[found.start() :] if found else statement


def _suite_of(set_up: SgNode) -> SgNode | None:
    """Return the block whose tests a set-up function runs before."""
    return next(
        (n for n in set_up.ancestors() if n.kind() not in ("expression_statement", "decorated_definition")), None
    )


def _is_branch(node: SgNode) -> bool:
    """Return whether a node runs its parts only sometimes, which `if true` does not."""
    if not _BRANCH.fullmatch(node.kind()):
        return False
    condition = node.field("condition")
    return not condition or not _is_constant(condition.text())


def _is_conditional(skip: str) -> bool:
    """Return whether a skip's own words make it depend on something, as `skipif(WINDOWS)` does."""
    if _DEPENDS_ON_ITS_SETTING.match(skip):
        return True
    skip = skip[:500]
    found = _TAKES_CONDITION.match(skip) or _OPTION.search(without_strings(skip))
    argument = _ARGUMENT.match(skip, found.end()) if found else None
    if not found or not argument:
        return False
    if "assum" in found[0].lower():  # whose message can come first, and whose name can be the condition
        return skip.endswith("()") or not _is_constant(skip[found.end() :])
    condition = re.sub(r"^\s*condition\s*=", "", argument[0]).strip()
    if found[0].endswith("skipif(") and condition.startswith(('"', "'")):  # pytest evaluates such a string
        condition = condition[1:-1]
    return not _is_constant(condition) and not re.match(
        r"(?:reason|strict|raises|run|msg|allow_module_level)\s*=[^=]|(?:any|all)\(\)", condition
    )


def _is_constant(expression: str) -> bool:
    return expression.startswith("`") or names(canonical(expression)) <= {"not", "and", "or"}


def _early_returns(body: SgNode | None) -> list[Skip]:
    """Find a `return` that cuts a test short.

    It must be in the test's own block, with statements after it. One under a condition counts only if no assertion
    comes before it.
    """
    if not body or not re.search("return|next", body.text()):
        return []
    block = body.field("body") or body
    statements = [node for node in block.children() if node.is_named()]
    if len(statements) == 1 and statements[0].kind() in _STATEMENT_LISTS:
        statements = [node for node in statements[0].children() if node.is_named()]
    if found := next((node for node in statements[:-1] if _RETURN.fullmatch(node.text())), None):
        return [Skip(snippet_of(found), False)]
    unchecked = takewhile(lambda node: not _CHECKS.search(node.text()), statements[:-1])
    found = next((node for node in unchecked if _GUARDED_RETURN.fullmatch(node.text())), None)
    return [Skip(snippet_of(found), _is_branch(found))] if found else []
