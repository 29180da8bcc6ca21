"""Checks the quotes on which the reviewer's accounts rest, and says why one does not count."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from bot.agents.quotes import Haystack, tokens
from bot.analysis import diffs
from bot.analysis.syntax import code_lines
from bot.commands.done.review import Quote
from bot.commands.done.rules.evidence import is_document
from bot.commands.done.rules.unparsed import is_snapshot
from bot.commands.done.snapshot import File
from bot.domain import Change
from bot.text.secrets import redact_lines

_SHORTEST = 8
_LONGEST_READ = 2_000
_LONGEST_KEPT = 120
_MOST_PIECES = 30
_MARGIN = re.compile(r"(?m)^ *\d+(?::| [-+ ]) ?|^[-+] ?")
_GAP = re.compile(r"\n|\.{3}|…")
_IMPORT = re.compile(r"\s*(import|from \S+ import|package|use|using|#include|require(_relative)?) [^(]*\(?$")
_RUST_TESTS = re.compile(r"(?m)^#\[cfg\(test\)\]\s*(pub )?mod \w+ \{")


class Claim(NamedTuple):
    """A quote of a file as the reviewer gave it, and what it is meant to show."""

    shows: Literal["kept", "intended", "weakened"]
    path: str
    line: int
    text: str


class _Line(NamedTuple):
    number: int
    code: str
    is_deleted: bool = False


def verify(changes: Sequence[Change], claims: Sequence[Claim], altered: Collection[str]) -> list[Quote | str]:
    """Return, for each claim, the line that bears it out, or else why none does, as words that follow "because".

    `changes` holds the files that are quoted, where an untouched one is the same on both sides. `altered` holds the
    paths of the tests and snapshots that the alterations are in.
    """
    files = {change.path: _QuotedFile(File(_redacted(change)), change.path in altered) for change in changes}
    return [
        files[claim.path].check(claim) if claim.path in files else "there is no such file that may be read"
        for claim in claims
    ]


def in_issue(quoted: str, issue: str) -> Quote | str:
    """Return the quote if the issue has its words, whatever their case and markup, or else why it does not count."""
    if not issue:
        return "no issue is linked"
    pieces = [words for piece in _GAP.split(quoted[:_LONGEST_READ]) if (words := _words(piece))]
    whole = _words(issue)
    if not all(piece in whole for piece in pieces):
        return "the issue does not have these words"
    if not any(len(piece.strip()) >= _SHORTEST or piece in map(_words, issue.split("\n")) for piece in pieces):
        return "it is too short to identify a passage of the issue"
    return Quote(path="", line=0, text=" ".join(quoted.split())[:_LONGEST_KEPT])


def relocated(quote: Quote, text: str) -> Quote | None:
    """Return a quote at the line to which a rebase has moved it, or None if it is gone or commented out."""
    lines = redact_lines(text).split("\n")
    places = [number for number, line in enumerate(lines, 1) if line.strip().startswith(quote.text)]
    return quote.but(line=min(places, key=lambda number: abs(number - quote.line))) if places else None


@dataclass
class _QuotedFile:
    """One file that the reviewer quotes. It is parsed once, however often that is."""

    file: File
    is_altered: bool

    def check(self, claim: Claim) -> Quote | str:
        """Return the line of this file that bears out the claim, or else why none does."""
        if unread := self.file.unread or (self.file.after.is_too_nested and "nested too deeply"):
            return f"the file cannot be read, as it is {unread}"
        text = claim.text[:_LONGEST_READ]
        old, new = self._haystacks
        if not (places := self._places(text, claim.line)):
            return (new if self.file.change.after else old).fault(text)
        if is_document(self.file) and not self.is_altered:
            return "that file is documentation, and no code"
        for lines, fault in self._conditions(claim):
            quoted = [line for line in lines if (line.is_deleted, line.number) in places]
            if (found := _closest(text, quoted, claim.line)) is None:
                return fault
        assert found is not None
        written = self._sides[0 if found.is_deleted else 1][found.number - 1].strip()[:_LONGEST_KEPT]
        path = self.file.change.old_path if found.is_deleted else self.file.path
        return Quote(path=path, line=found.number, text=written, is_deleted=found.is_deleted)

    def _conditions(self, claim: Claim) -> Iterator[tuple[list[_Line], str]]:
        """Yield ever fewer lines, each time with what is wrong with a quote that is not among them."""
        old, new = self._code
        yield [*old, *new], "it is only a comment, or too little code to identify a line"
        if claim.shows == "kept":
            yield new, "this change deletes it"
            yield [line for line in new if self._is_test(line)], "it is not in a test"
            yield self._checking, "it checks nothing: it is an import, in a string or a skipped test, or cannot fail"
            return
        yield self._edited, "this change neither adds nor deletes that code"
        if claim.shows == "intended":
            outside = [line for line in self._edited if not self._is_test(line)]
            yield outside, "it is in the tests, which cannot call for their own change"

    def _places(self, text: str, near: int) -> set[tuple[bool, int]]:
        """Return the lines that a quote may be of, comments included, each as `is_deleted` and its number."""
        places = set()
        for is_deleted, haystack in zip((True, False), self._haystacks, strict=True):
            spans = ((span.first, span.last) for span in haystack.find(text, near))
            places |= {(is_deleted, number) for number in _numbers(spans)}
        pieces = _pieces(text)
        if places and pieces[1:]:
            return places
        # One line can occur several times, and lines that were copied from the diff can be from both sides.
        each = [{place for place, line in self._tokens.items() if piece in line} for piece in pieces[:_MOST_PIECES]]
        return places.union(*each) if all(each) else places

    def _is_test(self, line: _Line) -> bool:
        if self.file.is_test or is_snapshot(self.file):
            return True
        if self.file.path.endswith(".rs"):
            return line.number in self._inline_tests[0 if line.is_deleted else 1]
        return self.is_altered

    @cached_property
    def _sides(self) -> tuple[list[str], list[str]]:
        return diffs.sides(self.file.change)

    @cached_property
    def _haystacks(self) -> tuple[Haystack, Haystack]:
        return Haystack(self._sides[0]), Haystack(self._sides[1])

    @cached_property
    def _tokens(self) -> dict[tuple[bool, int], str]:
        sides = zip((True, False), self._sides, strict=True)
        return {(is_deleted, n): tokens(line) for is_deleted, lines in sides for n, line in enumerate(lines, 1)}

    @cached_property
    def _code(self) -> tuple[list[_Line], list[_Line]]:
        change = self.file.change
        old = code_lines.without_comments(change.old_path, change.before or "")
        new = code_lines.without_comments(change.path, change.after or "")
        return (
            [_Line(number, code.rstrip(), is_deleted=True) for number, code in enumerate(old, 1)],
            [_Line(number, code.rstrip()) for number, code in enumerate(new, 1)],
        )

    @cached_property
    def _edited(self) -> list[_Line]:
        """The lines that are added or deleted, other than those of which only a comment changes."""
        edited = []
        for hunk in diffs.hunks_of(self.file.change):
            deleted, added = self._code[0][hunk.old_start : hunk.old_end], self._code[1][hunk.start : hunk.end]
            same = {line.code for line in deleted} & {line.code for line in added}
            edited += [line for line in [*added, *deleted] if line.code not in same]
        return edited

    @cached_property
    def _checking(self) -> list[_Line]:
        """The head's lines of tests that may check something."""
        facts, lines = self.file.after, self._code[1]
        asserting = _numbers(found.span for found in facts.assertions if not found.trivial)
        idle = _numbers(found.span for found in facts.assertions if found.trivial) - asserting
        idle |= _numbers(test.span for test in facts.tests if test.skip and not test.skip_is_conditional)
        if self.file.is_covered:
            bare = code_lines.without_long_strings([line.code for line in lines])
            idle |= {number for number, code in enumerate(bare, 1) if not code.strip()} - asserting
        return [
            line for line in lines if self._is_test(line) and line.number not in idle and not _IMPORT.match(line.code)
        ]

    @cached_property
    def _inline_tests(self) -> list[set[int]]:
        """The numbers of the lines that are tests in a Rust source file, before the change and after it."""
        numbers = []
        for facts, lines in zip((self.file.before, self.file.after), self._sides, strict=True):
            spans, text = [test.span for test in facts.tests if test.collected], "\n".join(lines)
            if module := _RUST_TESTS.search(text):
                end = text.find("\n}", module.start())
                spans.append((text.count("\n", 0, module.start()) + 1, text.count("\n", 0, end) + 1))
            numbers.append(_numbers(spans))
        return numbers


def _closest(text: str, lines: Sequence[_Line], near: int) -> _Line | None:
    """Return the line that has the most code in common with a quote, and of several such the nearest."""
    whole = tokens(text)
    pieces = [piece for piece in _pieces(text) if _size(piece) >= _SHORTEST]

    def shared(line: _Line) -> int:
        code = tokens(line.code)
        if code and code in whole and (_size(code) >= _SHORTEST or _is_whole_line(line.code, text)):
            return _size(code)
        return max((_size(piece) for piece in pieces if piece in code), default=0)

    ranked = [(size, -abs(line.number - near), not line.is_deleted, line) for line in lines if (size := shared(line))]
    return max(ranked)[-1] if ranked else None


def _pieces(text: str) -> list[str]:
    return [piece for piece in map(tokens, _GAP.split(_MARGIN.sub("", text))) if piece]


def _is_whole_line(code: str, text: str) -> bool:
    """Return whether a short line, such as `n = 3`, says something and is all that was quoted."""
    return len(re.findall(r"\w+", code)) > 1 and tokens(code) == tokens(_MARGIN.sub("", text))


def _size(tokenised: str) -> int:
    return len(tokenised) - tokenised.count("\0")


def _numbers(spans: Iterable[tuple[int, int]]) -> set[int]:
    return {number for first, last in spans for number in range(first, last + 1)}


def _words(text: str) -> str:
    words = re.findall(r"[a-z0-9]+|[^\W_]", text.casefold())
    return f" {' '.join(words)} " if words else ""


def _redacted(change: Change) -> Change:
    before, after = (text and redact_lines(text) for text in (change.before, change.after))
    return change.but(before=before, after=after)
