"""A PRD as the rest of the command sees it: where it is, its passages, and links to them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bot.commands.split_prd.quoting import Quote, Quoter
from bot.domain import Value
from bot.formats.passages import Passage
from bot.text.markers import digest


class PrdSource(Value):
    """Where a PRD is. With no path, it is the issue's body or, if `ref` is `draft`, the draft of `/write-prd`."""

    path: str = ""
    ref: str | None = None


DRAFT = PrdSource(ref="draft")
"""The source of a PRD that is the latest draft in the issue's comments, and not the issue's body."""


@dataclass(frozen=True)
class Prd:
    """A product requirements document, cut into passages."""

    source: PrdSource
    passages: Mapping[str, Passage]
    """The passages that the plan must account for, by id, in order."""
    filler: int = 0
    url: str = ""
    is_converted: bool = False
    lead_ins: Mapping[str, Passage] = field(default_factory=dict)
    """The filler that introduces passages, such as "Example:", by id. It is quoted with them."""

    @property
    def has_lines(self) -> bool:
        """Whether a reader can find a passage by its line, as they cannot in an issue or a Word file."""
        return bool(self.source.path) and not self.is_converted

    @cached_property
    def places(self) -> dict[str, tuple[str, ...]]:
        """The ids of the passages under each heading and lead-in, keyed by a digest of that place.

        The place matters, as moving a passage below "Out of scope" changes what it means.
        """
        paths = {passage.section: passage.section.split(" > ") for passage in self.passages.values()}
        has_title = len({path[0] for path in paths.values()}) == 1 and len(paths) > 1
        places = defaultdict(list)
        for passage in self.passages.values():
            path = paths[passage.section]
            headings = path[1:] if has_title else path
            places[digest(headings, passage.lead)[:6]].append(passage.id)
        return {place: tuple(ids) for place, ids in places.items()}

    @cached_property
    def digest(self) -> str:
        """A digest of the passages and their places, which tells whether the PRD has changed."""
        return digest(sorted((place, sorted(ids)) for place, ids in self.places.items()))

    def lines(self, passage: Passage | Quote) -> str:
        """Return where a passage or a quote is, such as `line 3`, or an empty string if the PRD has no lines."""
        if not self.has_lines:
            return ""
        return (
            f"line {passage.line}" if passage.line == passage.end_line else f"lines {passage.line}–{passage.end_line}"
        )

    def link(self, passage: Passage | Quote) -> str:
        """Return the URL of a passage's lines if the PRD has lines, or else the PRD's own URL, which may be empty."""
        return f"{self.url}?plain=1#L{passage.line}-L{passage.end_line}" if self.url and self.has_lines else self.url

    def quotes(self, passages: Collection[Passage]) -> list[Quote]:
        """Return these passages as quotes, with neighbours joined."""
        return self._quoter.quotes(passages)

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self.passages, self.lead_ins)

    def pick(self, ids: Collection[str]) -> list[Passage]:
        """Return the passages with these ids, in the PRD's order. Unknown ids are ignored."""
        return sorted((self.passages[id_] for id_ in set(ids) if id_ in self.passages), key=lambda p: (p.line, p.id))
