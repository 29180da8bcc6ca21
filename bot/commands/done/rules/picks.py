"""The criteria that a model picks from an issue with no known heading: what it chooses from, and what comes of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.errors import UsageError
from bot.formats import passages
from bot.formats.criteria import scenarios
from bot.formats.passages import Passage
from bot.formats.passages.words import is_label
from bot.text.markers import digest

MOST_PICKED = 30
_MOST_PIECES = 2_000
_FEWEST_PASSAGES = 3  # the title, and two to choose between
_SHORT_PROSE = 300
_LAYOUT = re.compile(r"(?m)^ *(?:[^\w\s]|\d)|[:：]$")  # of a list, a table, a heading or a label
_NUMBER = re.compile(r"^\d{1,3}[.)] ")
_TICK = re.compile(r"^(\S{1,8} )?\[x\] ")


@dataclass(frozen=True)
class Choice:
    """The passages of an issue that a model may pick from."""

    passages: tuple[Passage, ...]

    @classmethod
    def of(cls, text: str) -> "Choice | None":
        """Return the choice that a text offers, or None if it is so short, or so long, that it is judged whole."""
        if len(text) < _SHORT_PROSE and not _LAYOUT.search(text):
            return None
        try:
            found = [passage for passage in passages.cut(text, most_pieces=_MOST_PIECES) if not passage.filler]
        except UsageError:
            return None
        unticked = tuple(passage.but(text=_TICK.sub(r"\1", passage.text)) for passage in found)
        return cls(unticked) if len(found) >= _FEWEST_PASSAGES else None

    @cached_property
    def key(self) -> str:
        """A digest of this version of the issue. Ticks and spacing make no new version."""
        return digest([(passage.id, passage.section, passage.lead) for passage in self.passages])

    def faults(self, ids: Sequence[str]) -> str:
        """Return what is wrong with a model's pick, in words for the model, or ""."""
        known = {passage.id for passage in self.passages}
        if unknown := [id_ for id_ in ids if id_ not in known]:
            return f"No passage has the id {', '.join(id_[:20] for id_ in unknown[:5])}. Copy each id exactly."
        if len(set(ids)) > MOST_PICKED:
            return f"That is more than {MOST_PICKED} passages. Pick none if so many are needed."
        return ""

    def criteria(self, ids: Sequence[str]) -> list[str]:
        """Return the picked passages in the issue's own words and order, with each scenario's steps joined."""
        runs: list[list[str]] = []
        for text in (_words(passage) for passage in self.passages if passage.id in ids):
            if runs and scenarios.continues(runs[-1][0], runs[-1][-1], text):
                runs[-1].append(text)
            else:
                runs.append([text])
        return [" ".join(run) for run in runs]

    def left_out(self, ids: Sequence[str]) -> list[str]:
        """Return the passages that were not picked. Those beside a picked one come first, as the likeliest misses."""
        sections = {passage.section for passage in self.passages if passage.id in ids}
        rest = [passage for passage in self.passages if passage.id not in ids]
        return [_words(passage) for passage in sorted(rest, key=lambda passage: passage.section not in sections)]


@dataclass(frozen=True)
class Picked:
    """What came of asking a model for an issue's criteria. With none, the issue is judged whole."""

    criteria: Sequence[str] = ()
    left_out: Sequence[str] = ()
    why_none: str = ""
    """A sentence that says why there are none."""


def _words(passage: Passage) -> str:
    """Return a passage as one line. A table's row, or the end of a sentence, is given what it needs to make sense."""
    text = " ".join(_NUMBER.sub("", passage.text).split())
    if " | " in passage.lead:
        return f"{text} ({passage.lead})"
    is_fragment = passage.lead.endswith(":") and text[:1].islower() and not is_label(passage.lead)
    return f"{passage.lead} {text}" if is_fragment and not scenarios.step(text) else text
