"""Tests of the base that no one test of the head stands for: merged, obsolete, no longer collected, or deleted."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bot.analysis.similarity import Index, Weights
from bot.analysis.syntax import language_of
from bot.analysis.syntax.facts import lines_in, literals, names, words
from bot.commands.done.alterations import Alteration, Weight
from bot.commands.done.rules.edits import Edit
from bot.commands.done.rules.pairing import Pairing, Placed
from bot.commands.done.rules.subjects import Removals, module_of
from bot.commands.done.snapshot import Finding

_MERGED_SHARE = 0.7
_TWIN_SHARE = 0.9
_REPLACED_SHARE = 0.35
_MAY_BE_LOST = "was removed, and no other test is known to check all that it did"
_WORD = re.compile(r"[A-Za-z][a-z]{2,}|\d{2,}")


class RemovedTests:
    """The judge of each removed test, by what the change put in its place and what it took out of the product."""

    def __init__(
        self, tests: Pairing, functions: Sequence[Placed], edits: Sequence[Edit], removals: Removals, weights: Weights
    ) -> None:
        """`functions` are all of the head's, tests or not, and `edits` are those of the files that hold tests."""
        self._removed, self._removals, self._weights = tests.removed, removals, weights
        grown = [*tests.added, *(new for old, new in tests.pairs if old.test.code != new.test.code)]
        can_fail = [placed for placed in grown if any(not found.trivial for found in placed.test.assertions)]
        self._added = {word for edit in edits for code in edit.added.values() for word in words(code)}
        self._held = self._added.union(*(placed.words for placed in can_fail)) if can_fail else set()
        codes = [*(code for edit in edits for code in edit.added.values()), *(placed.test.code for placed in can_fail)]
        self._values = {value.strip('"') for code in codes for value in literals(code)}
        self._overwritten = {(edit.file.path, line) for edit in edits if edit.added for line in edit.removed}
        data = [edit for edit in edits if edit.file.change.before is None and not edit.file.is_covered]
        self._new_data = _plain_words(code for edit in data for code in edit.added.values())
        self._names_of_new_data = _plain_words(module_of(edit.file.path).removesuffix(".module") for edit in data)
        self._grown = Index({placed: placed.words for placed in grown}, weights)
        self._kept = Index({new: new.words for _, new in tests.pairs}, weights)
        called = {name for placed in functions if placed.test.collected for name in names(placed.test.code)}
        self._running = {p.test.code for p in functions if p.test.collected or p.test.name in called}
        self._dormant = {placed.test.code: placed for placed in functions if not placed.test.collected}

    def judged(self) -> Iterator[Finding | Alteration]:
        """Yield a finding for each test that is plainly deleted or hidden, and an alteration for each other one."""
        ran = (before for before in self._removed if not before.test.skip or before.test.skip_is_conditional)
        judged = {before: self._judge(before) for before in ran if before.test.code not in self._running}
        replaced = {before.file.path for before, found in judged.items() if isinstance(found, Alteration)}
        for before, found in judged.items():
            is_part_of_a_rewrite = before.file.change.after is None and before.file.path in replaced
            if isinstance(found, Finding) and found.kind == "test-removed" and is_part_of_a_rewrite:
                yield self._alteration(before, "lost", _MAY_BE_LOST)
            else:
                yield found

    def _judge(self, before: Placed) -> Finding | Alteration:
        test, gone = before.test, self._removals.names
        if test.code in ("pass", "{ }"):
            return self._alteration(before, "quiet", "was empty, and was removed")
        if gone & names(test.code) or module_of(before.file.path) in gone:
            return self._alteration(before, "quiet", "was removed along with something that it used")
        if test.code in self._dormant:
            return self._dormant[test.code].finding("test-uncollected", "is no longer collected as a test")
        if before.file.change.after and not language_of(before.file.path):
            return before.finding("test-uncollected", "is no longer collected as a test")
        values = {value.strip('"') for value in literals(test.code)}
        if values <= self._values and self._weights.share(before.words, self._held) >= _MERGED_SHARE:
            return self._alteration(before, "quiet", "was merged into other tests")
        only_ran_code = not test.assertions and not test.must_panic
        if only_ran_code or before.words & self._removals.words or self._has_something_in_its_place(before):
            return self._alteration(before, "lost", _MAY_BE_LOST)
        return before.finding("test-removed", "was removed, but what it tests was not")

    def _has_something_in_its_place(self, before: Placed) -> bool:
        """Return whether new code stands where the test stood or resembles it, or an old test is its twin."""
        lines = lines_in(before.test.span)
        if any((before.file.path, line) in self._overwritten for line in lines):
            return True
        if before.test.name in self._values or self._may_be_data_now(before):
            return True
        if any(self._weights.share(before.words, p.words) >= _TWIN_SHARE for _, p in self._kept.closest(before.words)):
            return True
        return self._weights.share(before.words, self._added) >= _REPLACED_SHARE

    def _may_be_data_now(self, before: Placed) -> bool:
        """Return whether a new file of test data is named like the test, or has most of the words of its values."""
        said = _plain_words(literals(before.test.code))
        is_named_alike = bool(_plain_words([before.test.name]) & self._names_of_new_data - {"test"})
        return is_named_alike or (bool(said) and len(said & self._new_data) >= _MERGED_SHARE * len(said))

    def _alteration(self, before: Placed, weight: Weight, what: str) -> Alteration:
        after = next((placed.excerpt() for _, placed in self._grown.closest(before.words)), None)
        return before.alteration("test", "test-removed", weight, what, None, before.excerpt(), after)


def _plain_words(texts: Iterable[str]) -> set[str]:
    return {word.lower() for text in texts for word in _WORD.findall(text)}
