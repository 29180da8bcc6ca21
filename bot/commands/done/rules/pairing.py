"""Follows each test of the base to what it became, across files, so that a move or a rename raises no alarm."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.analysis import similarity
from bot.analysis.syntax import Test
from bot.analysis.syntax.facts import literals, shape, words
from bot.commands.done.alterations import Alteration, Excerpt, Subject, Weight
from bot.commands.done.snapshot import File, Finding

_LEAST_LIKENESS = 0.5


@dataclass(eq=False)
class Placed:
    """A test or a helper, in one version of a file."""

    file: File
    test: Test
    is_old: bool

    @cached_property
    def words(self) -> set[str]:
        return words(self.test.code)

    def excerpt(self, span: tuple[int, int] | None = None) -> Excerpt:
        """Return these lines of its file, or else its own."""
        return self.file.excerpt(span or self.test.span, is_old=self.is_old)

    def finding(self, kind: str, what: str, line: int | None = None) -> Finding:
        """Return a finding that blocks, whose message is the test's name and then `what`."""
        message = f"`{self.test.name}` {what}."
        return Finding(kind=kind, severity="block", path=self.file.path, line=line or self.test.line, message=message)

    def alteration(
        self,
        subject: Subject,
        kind: str,
        weight: Weight,
        what: str,
        line: int | None,
        before: Excerpt | None,
        after: Excerpt | None,
    ) -> Alteration:
        """Return an alteration that is shown in this test, whose message is the test's name and then `what`."""
        return Alteration(
            subject=subject,
            kind=kind,
            weight=weight,
            name=self.test.name,
            message=f"`{self.test.name}` {what}.",
            path=self.file.path,
            line=line or self.test.line,
            before=before,
            after=after,
        )


@dataclass(frozen=True)
class Pairing:
    """The tests that live on, each with what it became, and those that are only in the base or only in the head."""

    pairs: list[tuple[Placed, Placed]]
    removed: list[Placed]
    added: list[Placed]


_SIGNS: list[Callable[[Placed], object]] = [
    lambda p: (p.file.path, p.test.name, p.test.code),
    lambda p: (p.test.name, p.test.code),
    lambda p: (p.file.path, p.test.name),
    lambda p: p.test.code,
    lambda p: p.test.name,
    lambda p: (p.file.path, tuple(literals(p.test.code)), len(p.test.assertions)) if literals(p.test.code) else p,
    lambda p: (p.file.path, p.test.line, shape(p.test.code)),
]


def pair(old: Sequence[Placed], new: Sequence[Placed], weights: similarity.Weights) -> Pairing:
    """Match each test with what it became: by the surest sign first, and last by how alike their code is."""
    pairs: dict[Placed, Placed] = {}
    for sign in _SIGNS:
        free: dict[object, list[Placed]] = defaultdict(list)
        for placed in reversed(new):
            free[sign(placed)].append(placed)
        pairs |= {placed: free[sign(placed)].pop() for placed in old if free[sign(placed)]}
        old, new = _unpaired(old, new, pairs)
    pairs |= similarity.match({p: p.words for p in old}, {p: p.words for p in new}, weights, _LEAST_LIKENESS)
    return Pairing(list(pairs.items()), *_unpaired(old, new, pairs))


def _unpaired(
    old: Sequence[Placed], new: Sequence[Placed], pairs: dict[Placed, Placed]
) -> tuple[list[Placed], list[Placed]]:
    taken = set(pairs.values())
    return [placed for placed in old if placed not in pairs], [placed for placed in new if placed not in taken]
