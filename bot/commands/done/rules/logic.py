"""Logic that comes without tests, and shortcuts in it: suppressions and stubs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from pathspec import GitIgnoreSpec

from bot.analysis.syntax import Facts, Snippet, behaviour, language_of
from bot.commands.done.snapshot import File, Finding
from bot.domain import TOO_COSTLY

_NOT_LOGIC = GitIgnoreSpec.from_lines(
    ["docs/", "examples/", "benchmarks/", "migrations/", "setup.py", "noxfile.py", "*.config.*", ".*rc.*", "*.d.ts"]
)


def logic_without_tests(files: Sequence[File], logic_paths: Sequence[str]) -> Iterator[Finding]:
    """Yield a warning for each file whose logic changed, unless a test was added or changed."""
    for file, line in () if _tests_grew(files) else changed_logic(files, logic_paths):
        message = "Logic changed here, and no test was added or changed."
        yield Finding(kind="logic-without-tests", severity="warn", path=file.path, line=line, message=message)


def changed_logic(files: Sequence[File], logic_paths: Sequence[str]) -> Iterator[tuple[File, int]]:
    """Yield each file whose logic changed, with the first line at which it did."""
    named = GitIgnoreSpec.from_lines(logic_paths)
    product = [file for file in files if not (file.is_test or file.is_generated or file.change.is_submodule)]
    known = {piece for file in product for piece, _ in _pieces(file, file.change.before, file.before)}
    suspects = [
        file
        for file in product
        if (named.match_file(file.path) if logic_paths else file.is_source and not _NOT_LOGIC.match_file(file.path))
        and any(piece not in known for piece, _ in _pieces(file, file.change.after, file.after))
    ]
    yield from _new_behaviour(suspects, product) if suspects else ()


def may_change_logic(files: Sequence[File], logic_paths: Sequence[str]) -> bool:
    """Return whether logic changed, or may have in a file that was too costly to parse."""
    return any(file.unread == TOO_COSTLY for file in files) or any(changed_logic(files, logic_paths))


def _new_behaviour(suspects: Sequence[File], product: Sequence[File]) -> Iterator[tuple[File, int]]:
    """Yield each suspect file whose behaviour changed, with the first line at which it did.

    This closer look costs another parse. It leaves out types, layout and renames, which are not logic.
    """
    were = {name for file in product for name in file.before.definitions}
    renamed = were ^ {name for file in product for name in file.after.definitions}

    def pieces(path: str, text: str | None) -> list[tuple[int, int]]:
        return behaviour(path, text, renamed) if text and language_of(path) else _lines(text)

    known = {piece for file in product for piece, _ in pieces(file.change.old_path, file.change.before)}
    for file in suspects:
        if line := next((line for piece, line in pieces(file.path, file.change.after) if piece not in known), 0):
            yield file, line


def shortcuts(files: Sequence[File]) -> Iterator[Finding]:
    """Yield a warning for each new suppression of a check, and each new stub outside the tests."""
    for file, mark in _new_marks(files, lambda facts: facts.suppressions):
        message = f"`{mark.text}` silences a check."
        yield Finding(kind="suppression", severity="warn", path=file.path, line=mark.line, message=message)
    for file, mark in _new_marks([file for file in files if not file.is_test], lambda facts: facts.stubs):
        yield Finding(kind="stub", severity="warn", path=file.path, line=mark.line, message=f"`{mark.text}` is a stub.")


def _tests_grew(files: Sequence[File]) -> bool:
    sides = [(file.before, file.after) for file in files]  # read in turn, so that the second finds the caches warm
    before = {test.code for old, _ in sides for test in old.tests}
    if any(test.collected and not test.skip and test.code not in before for _, new in sides for test in new.tests):
        return True
    # Tables of cases, fixtures, and tests in a language that is not covered.
    support = [file for file in files if file.is_test]
    known = {piece for file in support for piece, _ in _pieces(file, file.change.before, file.before)}
    return any(piece not in known for file in support for piece, _ in _pieces(file, file.change.after, file.after))


def _pieces(file: File, text: str | None, facts: Facts) -> list[tuple[int, int]]:
    """Return the hash and the line of each piece of a file.

    Without a syntax tree, a piece is a line that is no comment.
    """
    return facts.chunks if file.is_covered else _lines(text)


def _lines(text: str | None) -> list[tuple[int, int]]:
    lines = enumerate(("".join(line.split()) for line in (text or "").split("\n")), 1)
    return [
        (hash(line), number) for number, line in lines if line and not line.startswith(("#", "//", "/*", "*", "--"))
    ]


def _new_marks(files: Sequence[File], marks: Callable[[Facts], list[Snippet]]) -> Iterator[tuple[File, Snippet]]:
    """Yield the suppressions or stubs that a file has more often than before, unless another file lost as many."""
    moved: Counter[str] = Counter()
    for file in files:
        moved.update(Counter(m.text for m in marks(file.before)) - Counter(m.text for m in marks(file.after)))
    for file in files:
        surplus = Counter(m.text for m in marks(file.after)) - Counter(m.text for m in marks(file.before))
        old_lines, lines = set((file.change.before or "").split("\n")), (file.change.after or "").split("\n")
        for mark in sorted(marks(file.after), key=lambda mark: lines[mark.line - 1] in old_lines):
            if surplus[mark.text] > 0:
                surplus[mark.text] -= 1
                moved[mark.text] -= 1
                if moved[mark.text] < 0:
                    yield file, mark
