"""Shortcuts in new code: suppressions that are broad and unexplained, and stubs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bot.analysis.syntax import Facts, Snippet
from bot.commands.done.rules.logic import is_product
from bot.commands.done.snapshot import File, Finding

_LONGEST_LINE = 2_000
_WHOLE_FILE = re.compile(r"eslint-disable(?!-)|#!\[|@file:|(ruff|flake8): *noqa|(?i:ignore[- ]?file)|biome-ignore-all")
_NO_TYPECHECK = re.compile(r"@ts-nocheck|mypy: *ignore-errors")
_COVERAGE = re.compile(r"(?i)cover|nocov|istanbul|[cv]8 ignore")
_NEVER_RUN_BY_TESTS = re.compile(
    r"\s*(import |from \S+ import |if (\w+\.)?TYPE_CHECKING|if __name__|except Import|\.\.\.)"
)
# These say how far a suppression reaches, or name every rule at once.
_SAYS_NOTHING = re.compile(r"(?i)next|line|if|else|start|stop|end|file|all|warnings|clippy|value")
_REASON = re.compile(r"--\s+\w|reason\s*=|(//|#)\s*\w+ \w")
_COMMENT = re.compile(r"\s*(//|#|/\*)")
_SENTENCE = re.compile(r"\s*(//|#) (\S+ ){3}")
_ON_PURPOSE = re.compile(r"(?i)support|subclass|overrid")

_Marks = Callable[[Facts, list[str]], list[Snippet]]


def shortcuts(files: Sequence[File]) -> Iterator[Finding]:
    """Yield a warning for each new suppression that is broad and gives no reason, and for each new stub."""
    for file, mark in _new_marks(files, _broad_suppressions):
        if is_product(file) or _NO_TYPECHECK.search(mark.text):
            message = f"`{mark.text}` silences a check."
            yield Finding(kind="suppression", severity="warn", path=file.path, line=mark.line, message=message)
    for file, mark in _new_marks(list(filter(is_product, files)), _stubs):
        yield Finding(kind="stub", severity="warn", path=file.path, line=mark.line, message=f"`{mark.text}` is a stub.")


def _broad_suppressions(facts: Facts, lines: list[str]) -> list[Snippet]:
    broad = [mark for mark in facts.suppressions if _is_broad(mark.text, lines[mark.line - 1][:_LONGEST_LINE])]
    return [mark for mark in broad if not _is_explained_above(mark, lines)]


def _is_explained_above(mark: Snippet, lines: list[str]) -> bool:
    """Return whether a suppression is of one line of code, which has a comment in words just above it."""
    if mark.line < 2 or _WHOLE_FILE.search(mark.text) or _NO_TYPECHECK.search(mark.text):
        return False
    return not _COMMENT.match(lines[mark.line - 1]) and bool(_SENTENCE.match(lines[mark.line - 2]))


def _is_broad(directive: str, line: str) -> bool:
    """Return whether a suppression covers a whole file, every rule, or code that tests could run, with no reason."""
    name = directive.partition("(")[0] if "(" in directive else " ".join(directive.split()[:3])
    _, found, rest = line.partition(name)
    rest = rest if found else directive.removeprefix(name)
    if _NO_TYPECHECK.search(directive):
        return True
    if _WHOLE_FILE.search(name + rest):
        return not _REASON.search(rest)
    if _COVERAGE.search(name) and _NEVER_RUN_BY_TESTS.match(line):
        return False
    if directive.startswith("#[allow(unused)"):  # in Rust, a group of over twenty lints
        return not _REASON.search(rest)
    return all(_SAYS_NOTHING.fullmatch(word) for word in re.findall(r"[^\W\d]\w*", rest))


def _stubs(facts: Facts, lines: list[str]) -> list[Snippet]:
    """Return the stubs, but not an error that refuses what is unsupported or leaves a method to subclasses."""
    return [mark for mark in facts.stubs if not _ON_PURPOSE.search(mark.text) or "todo" in mark.text.lower()]


def _new_marks(files: Sequence[File], marks: _Marks) -> Iterator[tuple[File, Snippet]]:
    """Yield the suppressions or stubs that a file has more often than before, unless another file lost as many."""
    moved: Counter[str] = Counter()
    gained: list[tuple[File, Snippet]] = []
    for file in files:
        old_lines, lines = (file.change.before or "").split("\n"), (file.change.after or "").split("\n")
        spare, kept = Counter(mark.text for mark in marks(file.before, old_lines)), set(old_lines)
        for mark in sorted(marks(file.after, lines), key=lambda mark: lines[mark.line - 1] not in kept):
            spare[mark.text] -= 1
            if spare[mark.text] < 0 and mark.line not in file.rewrapped:
                gained.append((file, mark))
        moved.update(+spare)
    for file, mark in gained:
        moved[mark.text] -= 1
        if moved[mark.text] < 0:
            yield file, mark
