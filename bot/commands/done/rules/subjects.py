"""What a change does to the product, which may be why a test went, or be what a mock hides."""

import re
from collections.abc import Sequence
from functools import cached_property

from bot.analysis import diffs, outline
from bot.analysis.syntax.facts import canonical, lines_in, words
from bot.commands.done.snapshot import File


class Removals:
    """The names and words that a change removes from everything but the tests."""

    def __init__(self, files: Sequence[File]) -> None:
        self._product = [file for file in files if not file.is_test]

    @cached_property
    def names(self) -> set[str]:
        """The functions, classes and modules that are gone. One that only moves does not count."""
        product = self._product
        tests = {test.name for file in product for test in file.before.tests if test.collected}
        before = {name for file in product for name in file.before.definitions} - tests
        after = {name for file in product for name in file.after.definitions}
        modules = {module_of(file.path) for file in product if file.is_source and file.change.after is None}
        return (before - after) | (modules - {module_of(f.path) for f in product if f.change.after is not None})

    @cached_property
    def words(self) -> set[str]:
        """The words of the deleted lines of source that no added line has, such as an option or a message."""
        removed: set[str] = set()
        added: set[str] = set()
        for file in self._product:
            if file.is_source:
                inline = {n for test in file.before.tests if test.collected for n in lines_in(test.span)}
                old, new = file.lines
                for hunk in diffs.hunks_of(file.change):
                    lines = [old[n] for n in range(hunk.old_start, hunk.old_end) if n + 1 not in inline]
                    removed |= words(canonical("\n".join(lines)))
                    added |= words(canonical("\n".join(new[hunk.start : hunk.end])))
        return removed - added


class Subjects:
    """What the source files of a change define, which is what its tests are likely to be about."""

    def __init__(self, files: Sequence[File]) -> None:
        self._sources = [file for file in files if file.is_source and not file.is_test]
        self._product = [file for file in self._sources if file.after.definitions]
        self.defined_before = {name for file in files for name in file.before.definitions}

    @cached_property
    def have_changed(self) -> bool:
        """Whether old code outside the tests was edited, without which no old test has a new failure to hide."""
        for file in self._sources:
            had, has = ({piece for piece, _ in side.chunks} for side in (file.before, file.after))
            if had - has if file.is_covered else file.change.before:
                return True
        return False

    @cached_property
    def defined(self) -> set[str]:
        return {name for file in self._product for name in file.after.definitions}

    @cached_property
    def changed_words(self) -> set[str]:
        """The names and values that some hunk of the source gains or loses."""
        changed: set[str] = set()
        for file in self._sources:
            for hunk in diffs.hunks_of(file.change):
                sides = file.lines[0][hunk.old_start : hunk.old_end], file.lines[1][hunk.start : hunk.end]
                old, new = (words(canonical("\n".join(lines))) for lines in sides)
                changed |= old ^ new
        return changed

    @cached_property
    def brought(self) -> set[str]:
        """The functions and classes that are new."""
        return self.defined - self.defined_before

    @cached_property
    def edited(self) -> set[str]:
        """The innermost functions or classes that hold a changed line. Finding them costs another parse."""
        edited = set()
        for file in self._product:
            found = outline.definitions(file.path, file.change.after or "") or []
            owners = {line: one.name for one in found for line in range(one.first_line, one.last_line + 1)}
            lines = (
                n for hunk in diffs.hunks_of(file.change) for n in range(min(hunk.start + 1, hunk.end), hunk.end + 1)
            )
            edited |= {owners[line] for line in lines if line in owners}
        return edited


def module_of(path: str) -> str:
    """Return a name that a module and its test file share, and that no identifier can have."""
    name = path.rpartition("/")[2].partition(".")[0]
    return re.sub(r"^(?:test|spec)_|[_-](?:test|spec)s?$|(?:Tests?|Spec)$", "", name) + ".module"
