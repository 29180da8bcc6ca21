"""Reads one file's facts from its syntax tree."""

import re
from bisect import bisect_left
from dataclasses import replace
from functools import cache

from ast_grep_py import SgNode, SgRoot

from bot.analysis.languages import BY_SUFFIX, LANGUAGES
from bot.analysis.languages.base import Header, Language, Rule, enclosing, find, name_of
from bot.analysis.syntax.assertions import Blocks, assertion, expected_failures
from bot.analysis.syntax.facts import Assertion, Facts, Snippet, Test, canonical, line_of, names, snippet_of
from bot.analysis.syntax.nesting import Allowance, TooNested, is_too_deep
from bot.analysis.syntax.skips import Skips
from bot.analysis.syntax.trees import parse

_SUPPRESSING = "|".join(language.suppression_comment for language in LANGUAGES if language.suppression_comment)
_SUPPRESSION = re.compile(rf"(?:#|//|\*)\s*({_SUPPRESSING})")
_CASES = re.compile(r"parametrize|\.each\b|Source\b|test_case|#\[case")
_LONGEST_PLACEHOLDER = 1000
_LEFT_FOR_LATER = re.compile(r"\b(?:TODO|FIXME)\b|(?i:not (?:yet )?implemented)")
_ABSTRACT = re.compile(r"abstract|overload|\bABC|Protocol")


def language_of(path: str) -> Language | None:
    """Return the language that a file's suffix names, or None if it is not covered."""
    return BY_SUFFIX.get(path.rpartition(".")[2].lower())


def read(path: str, text: str, *, with_tests: bool) -> Facts:
    """Return the facts of a file in a covered language.

    Its tests are read only `with_tests`, except in Rust, which keeps tests in any file.
    """
    try:
        return _read(path, text, with_tests)
    except TooNested:
        return Facts(is_too_nested=True)


def _read(path: str, text: str, with_tests: bool) -> Facts:
    language = language_of(path)
    assert language is not None
    root = parse(language.grammar, text)
    if is_too_deep(root, text):
        raise TooNested
    allowance, is_abstract = Allowance(text), cache(_is_abstract)
    comments = find(root, prose(language))
    facts = Facts(comments=[node.text() for node in comments], has_syntax_error=root.find(kind="ERROR") is not None)
    facts.suppressions = [
        Snippet(found[1], line_of(node))
        for node in comments
        if node.kind() != "string" and (found := _SUPPRESSION.search(node.text()))
    ]
    placeholders = (node for node in comments if _marks_a_placeholder(node, language))
    facts.stubs = [snippet_of(node) for node in placeholders if not any(map(is_abstract, _owners(node)))]
    build_tag = next((snippet_of(node) for node in comments if node.text().startswith("//go:build")), None)
    rewrites = list(language.rewrites(root)) if language.rewrites else []
    replaced = {node: _blank(node) for node in comments} | {rewrite.node: rewrite.text for rewrite in rewrites}
    if replaced:  # from here on, no comment can be mistaken for code, and every line keeps its number
        edits = [node.replace(other) for node, other in replaced.items()]
        root = SgRoot("\n" * root.range().start.line + root.commit_edits(edits), language.grammar).root()
    facts.suppressions += map(snippet_of, find(root, language.suppression)) if language.suppression else []
    if "implemented" in (lowered := text.lower()) or "todo" in lowered:
        stubs = find(root, language.stub)
        facts.stubs += [snippet_of(node) for node in stubs if not any(map(is_abstract, _owners(node)))]
    if language.is_inline_test:
        modules = (node for node in root.children() if node.kind() == "mod_item" and not node.field("body"))
        facts.test_modules = [snippet_of(node) for node in modules if language.is_inline_test(node)]
    definitions = _definitions(root, language)
    facts.definitions = {name for name, _ in definitions}
    facts.chunks = [(hash(code), line_of(node)) for node in root.children() if (code := _logic(node, language))]
    if with_tests or (language.is_inline_test and "test" in text):
        in_test_file = bool(re.search(language.test_file, path))
        ends = {line_of(rewrite.node): rewrite.last_line for rewrite in rewrites if rewrite.last_line}
        facts.assertions = _assertions(root, language, ends, allowance)
        _read_tests(facts, root, language, in_test_file, Skips(root, language, build_tag), dict(definitions), allowance)
        facts.helpers = _helpers(definitions, facts, allowance)
    return facts


def _blank(comment: SgNode) -> str:
    """Return what stands in for a comment or a docstring: its line breaks, after an empty string for a docstring."""
    breaks = "\n" * comment.text().count("\n")
    return '""' + breaks if comment.kind() == "string" else breaks


def _assertions(root: SgNode, language: Language, ends: dict[int, int], allowance: Allowance) -> list[Assertion]:
    """Return a file's assertions. `ends` has the last line of each heredoc, by the line that opens it."""
    blocks, assertions = Blocks(language.catches_failure), []
    for node in find(root, language.assertion):
        found = assertion(node, blocks)
        allowance.spend(len(found.text) + len(found.guard))
        first, last = found.span
        assertions.append(replace(found, span=(first, ends[last])) if last in ends else found)
    return assertions


def _read_tests(
    facts: Facts,
    root: SgNode,
    language: Language,
    in_test_file: bool,
    skips: Skips,
    sources: dict[str, SgNode],
    allowance: Allowance,
) -> None:
    by_line: dict[int, list[int]] = {}
    for position, found in enumerate(facts.assertions):
        by_line.setdefault(found.line, []).append(position)
    for function in find(root, language.function):
        header = language.header(function)
        lines = range(line_of(function), function.range().end.line + 2)
        cases = _cases(header, language, sources)
        parent, notes = function.parent(), [note.text() for note in header.notes]
        above = [line_of(note) for note in header.notes if note.parent() == parent]
        test = Test(
            name=header.name,
            line=lines.start,
            code=canonical(" ".join([*cases, header.body.text() if header.body else ""])).removeprefix('"" '),
            cases=canonical(" ".join(cases)),
            span=(min([lines.start, *above]), lines.stop - 1),
            collected=header.is_test and in_test_file,
            must_panic=any("should_panic" in note[:20] for note in notes),
            focused=any(re.match(language.focus_note, note, re.DOTALL) for note in notes),
            assertions=[facts.assertions[position] for line in lines for position in by_line.get(line, [])],
        )
        allowance.spend(len(test.code) + len(test.assertions) + sum(map(len, notes)), nodes=len(notes))
        declared = expected_failures(header.notes)
        test.assertions += declared
        facts.assertions += declared
        test.skip, test.skip_is_conditional = skips.of(function, header) or (None, False)
        facts.tests.append(test)


def _cases(header: Header, language: Language, sources: dict[str, SgNode]) -> list[str]:
    """Return the notes that list a test's cases, and the definitions that they take cases from."""
    nodes = header.tables or [note for note in header.notes if _CASES.search(note.text()[:200])]
    tables = [node.text() for node in nodes]
    named = re.findall(language.case_source, " ".join(tables)) if language.case_source else []
    return [*tables, *(sources[name].text() for name in dict.fromkeys(named) if name in sources)]


def _on(lines: range, places: list[int]) -> slice:
    """Return the part of a sorted list of line numbers that is on these lines."""
    return slice(bisect_left(places, lines.start), bisect_left(places, lines.stop))


def _definitions(root: SgNode, language: Language) -> list[tuple[str, SgNode]]:
    rules: list[Rule] = [{"kind": kind} for kind in language.definitions]
    nodes = find(root, {"any": [*rules, *filter(None, [language.variable])]})
    return [(name, node) for node in nodes if (name := name_of(node))]


def _helpers(definitions: list[tuple[str, SgNode]], facts: Facts, allowance: Allowance) -> dict[str, list[Assertion]]:
    in_tests = {found.line for test in facts.tests if test.collected for found in test.assertions}
    others = [found for found in facts.assertions if found.line not in in_tests and not found.trivial]
    others.sort(key=lambda found: found.line)
    places = [found.line for found in others]
    helpers = {}
    for name, node in definitions if others else ():
        if own := others[_on(range(line_of(node), node.range().end.line + 2), places)]:
            allowance.spend(len(own))
            helpers[name] = own
    return helpers


def _logic(node: SgNode, language: Language) -> str:
    if node.kind() in language.imports or (node.kind() == "mod_item" and not node.field("body")):
        return ""
    if language.is_inline_test and language.is_inline_test(node):
        return ""
    return canonical(node.text()).replace(': "" ', ": ").replace('""', "").strip()


def prose(language: Language) -> Rule:
    """Return the rule that matches a language's comments and docstrings."""
    rules: list[Rule] = [{"kind": kind} for kind in language.comments]
    if language.docstring:
        rules.append(language.docstring)
    return {"any": rules}


def _marks_a_placeholder(comment: SgNode, language: Language) -> bool:
    """Return whether a comment puts off the work of a function that does nothing, or only returns a constant."""
    if not _LEFT_FOR_LATER.search(comment.text()):
        return False
    function = next((node for node in comment.ancestors() if re.search("function|method", node.kind())), None)
    if not function or not (body := function.field("body")):
        return False
    if (span := body.range()).end.index - span.start.index > _LONGEST_PLACEHOLDER:
        return False
    code = body.commit_edits([node.replace("") for node in find(body, prose(language))])
    return names(canonical(code)) <= {"return", "pass", "Ok"}


def _owners(stub: SgNode) -> list[SgNode]:
    return enclosing(stub, "decorated_definition", "class_definition", "class")


def _is_abstract(owner: SgNode) -> bool:
    """Return whether a definition is an abstract or base class, an abstract method or an overload.

    In Python and Ruby, these raise NotImplementedError on purpose.
    """
    text = owner.text()
    if owner.kind() == "class":  # Ruby's, whose heading ends with its line
        text = text.partition("\n")[0]
    return bool(_ABSTRACT.search(text.partition(":")[0])) or text.startswith(("class Base", "class Abstract"))
