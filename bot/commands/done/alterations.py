"""What a change did to the tests, where code cannot be certain that it is a fault, so a reviewer accounts for it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from bot.domain import Value
from bot.text.markers import digest

Subject = Literal["test", "assertion", "helper", "row", "mock", "snapshot", "file", "run", "source", "behaviour"]
Weight = Literal["quiet", "changed", "lost"]
"""What an alteration comes to without a review: nothing, a warning, or a warning that leaves the rule undetermined."""

_LEAD_IN = 50
_TOKEN = re.compile(r"\w+|[^\w\s]")


def first_difference(one: str, other: str) -> int:
    """Return the position at which two texts first differ, or 0 if one starts with the other."""
    return next((place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)


class Excerpt(Value):
    """Some lines of a file, as they are written."""

    path: str
    line: int
    text: str

    def text_from(self, start: int) -> str:
        """Return the text from this character on, marked if anything is left out."""
        return ("… " if start else "") + self.text[start:]


class Alteration(Value):
    """One thing that was removed or rewritten, with its closest successor."""

    subject: Subject
    kind: str
    """The kind of the finding that it becomes, with or without a review."""
    weight: Weight
    name: str
    """The test, helper or file that it is in."""
    message: str
    """A sentence that says what happened."""
    path: str
    line: int | None = None
    """With `path`, where its finding is shown."""
    before: Excerpt | None = None
    """What the base had. None for something new, such as a mock."""
    after: Excerpt | None = None
    """The closest thing that the head has. None if nothing comes close."""

    @property
    def key(self) -> str:
        """A digest that is the same for the same alteration, wherever a rebase has moved it."""
        if self.subject == "behaviour":  # what a failure says differs from run to run
            return digest(self.subject, self.message)
        sides = [side and (side.path, side.text) for side in (self.before, self.after)]
        return digest(self.subject, self.path, self.name, sides)

    @property
    def shared_start(self) -> int:
        """How many characters to pass over so that a short view of both sides still shows where they differ."""
        same = first_difference(self.before.text, self.after.text) if self.before and self.after else 0
        return same - _LEAD_IN if same > 2 * _LEAD_IN else 0

    @property
    def difference(self) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        """The subject, with the words and signs that were removed and those that were added."""
        old, new = (Counter(_TOKEN.findall(side.text if side else "")) for side in (self.before, self.after))
        return self.subject, tuple(sorted(old - new)), tuple(sorted(new - old))


def gravest_first(alterations: Iterable[Alteration]) -> list[Alteration]:
    """Return the alterations in order of weight. Those of one weight keep their order."""
    return sorted(alterations, key=lambda alteration: ("lost", "changed", "quiet").index(alteration.weight))
