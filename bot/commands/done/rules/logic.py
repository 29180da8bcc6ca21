"""Logic that changes, and that comes without tests."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pathspec import GitIgnoreSpec

from bot.analysis.syntax import Facts, behaviour, language_of
from bot.analysis.syntax.nesting import TooNested
from bot.commands.done.rules.substance import lines_to_test
from bot.commands.done.snapshot import File, Finding
from bot.domain import TOO_COSTLY

_NOT_LOGIC = GitIgnoreSpec.from_lines(
    ["docs/", "examples/", "benchmarks/", "migrations/", "setup.py", "noxfile.py", "*.config.*", ".*rc.*", "*.d.ts"]
)
_TOOLING = GitIgnoreSpec.from_lines(
    [
        *(".*", "/scripts/", "/tools/", "/build/", "/hack/", "/ci/", "/xtask/", "buildSrc/", "build-logic/"),
        *("build.rs", "*.gradle.kts", "*.gemspec", "*.rake", "Rakefile", "gulpfile.*", "Gruntfile.*", "magefile.go"),
        *("_examples/", "example/", "/samples/", "/sample/", "/demo/", "/playground/", "/website/", "*.stories.*"),
        *("benchmark/", "bench/", "benches/", "*.bench.*", "fuzz/"),
        *("/_*/", "codegen/", "__version__.py", "_version.py", "__about__.py"),
    ]
)
_VERSION_FILE = re.compile(r"(?i)(^|/)version\.\w+$")
_SETS_A_CONSTANT = re.compile(r"""[\w =:]{1,200}= *(?:["'][^"']*["']|\d+|[Tt]rue|[Ff]alse)[,;]?""")
_DOCTEST = re.compile(r"(?m)^[ \t]*+(?://[/!] +assert|>>> ).*")


def is_product(file: File) -> bool:
    """Return whether a file is part of what the project ships, as opposed to its tests, examples and tooling."""
    return not (file.is_test or _NOT_LOGIC.match_file(file.path) or _TOOLING.match_file(file.path))


def logic_without_tests(files: Sequence[File], logic_paths: Sequence[str]) -> Iterator[Finding]:
    """Yield a warning for each file that decides or computes something new, unless a test was added or changed.

    This asks less than `changed_logic` does, as a warning on every reworded message would soon be ignored.
    """
    if _tests_changed(files):
        return
    changed = [(file, line) for file, line in changed_logic(files, logic_paths) if logic_paths or is_product(file)]
    changed = [(file, line) for file, line in changed if not _only_marks_a_release(file)]
    lines = {file.path: line for file, line in changed}
    if any(file.is_covered for file, _ in changed):
        with suppress(TooNested):
            found = lines_to_test([file for file in files if not (file.is_test or file.is_generated or file.unread)])
            lines = {file.path: found.get(file.path, 0) if file.is_covered else line for file, line in changed}
    for path, line in lines.items():
        if line:
            message = "Logic changed here, and no test was added or changed."
            yield Finding(kind="logic-without-tests", severity="warn", path=path, line=line, message=message)


def changed_logic(files: Sequence[File], logic_paths: Sequence[str]) -> Iterator[tuple[File, int]]:
    """Yield each file whose logic changed, with the first line at which it did."""
    named = GitIgnoreSpec.from_lines(logic_paths)
    product = [file for file in files if not (file.is_test or file.is_generated or file.change.is_submodule)]
    logic = [
        file
        for file in product
        if (named.match_file(file.path) if logic_paths else file.is_source and not _NOT_LOGIC.match_file(file.path))
    ]
    if not logic:
        return
    known = {piece for file in product for piece, _ in _pieces(file, file.change.before, file.before)}
    suspects = [
        file for file in logic if any(piece not in known for piece, _ in _pieces(file, file.change.after, file.after))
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


def _only_marks_a_release(file: File) -> bool:
    """Return whether a file is named for the version, and the change only sets constants in it."""
    if not _VERSION_FILE.search(file.path):
        return False
    had, has = (set(lines) for lines in file.lines)
    return all(_SETS_A_CONSTANT.fullmatch(line.strip()) for line in had ^ has if line.strip())


def _tests_changed(files: Sequence[File]) -> bool:
    sides = [(file.before, file.after) for file in files]  # read in turn, so that the second finds the caches warm
    before = {test.code for old, _ in sides for test in old.tests}
    running = (t for _, new in sides for t in new.tests if t.collected and (not t.skip or t.skip_is_conditional))
    if any(test.code not in before for test in running) or any(map(_gains_a_doctest, files)):
        return True
    # Tables of cases, fixtures, and tests in a language that is not covered. What is only lost is reviewed as that.
    support = [file for file in files if file.is_test]
    known = {piece for file in support for piece, _ in _pieces(file, file.change.before, file.before)}
    return known != {piece for file in support for piece, _ in _pieces(file, file.change.after, file.after)}


def _gains_a_doctest(file: File) -> bool:
    had, has = (set(_DOCTEST.findall(text or "")) for text in (file.change.before, file.change.after))
    return file.path.endswith((".rs", ".py")) and bool(has - had)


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
