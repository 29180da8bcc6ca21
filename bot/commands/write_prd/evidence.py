"""Looks up a model's quotes in the posts, the code and the decision records, and words what it finds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bot.agents.citations import Citation, Cited
from bot.agents.grounding import Grounds
from bot.commands.write_prd import render
from bot.commands.write_prd.posts import Post, Said, is_short, look_up
from bot.commands.write_prd.schemas import Quote
from bot.services.durable.steps import Steps

MOST_QUOTES = 3


@dataclass
class Evidence:
    """What came of the quotes for one statement or question."""

    lines: list[str] = field(default_factory=list)
    """A line of Markdown for each quote that was found."""
    faults: list[str] = field(default_factory=list)
    """A sentence for the model about each that was not."""


@dataclass(frozen=True)
class Verifier:
    """The check on quotes."""

    posts: Sequence[Post]
    grounds: Grounds
    step: Steps

    async def verify(
        self, groups: Sequence[Sequence[Quote]], answered_in: Sequence[Collection[str] | None] = ()
    ) -> list[Evidence]:
        """Return the evidence of each group of quotes.

        For a group that settles a question, `answered_in` has the names of the posts that came after that question.
        """
        groups = [group[:MOST_QUOTES] for group in groups]
        of_files = [quote for group in groups for quote in group if self._names_file(quote)]
        cited = [Cited(path=q.source, first_line=q.line, last_line=q.line, quote=q.quote) for q in of_files]
        citations = iter(await self.grounds.check(cited, self.step))
        found = []
        for number, group in enumerate(groups):
            evidence = Evidence()
            for quote in group:
                citation = next(citations, None) if self._names_file(quote) else None
                self._weigh(quote, citation, evidence, answered_in[number] if answered_in else None)
            found.append(evidence)
        return found

    def _names_file(self, quote: Quote) -> bool:
        return self._post_named(quote) is None

    def _post_named(self, quote: Quote) -> Post | None:
        return next((post for post in self.posts if post.name.lower() == quote.source.strip("[] ").lower()), None)

    def _weigh(
        self, quote: Quote, citation: Citation | None, evidence: Evidence, answered_in: Collection[str] | None
    ) -> None:
        found = self._look_up(quote, answered_in)
        if citation and citation.verified:
            line = render.cited(citation, is_record=citation.path in self.grounds.found.records)
        elif isinstance(found, Said):
            line = render.said(found)
        else:
            why = citation.fault if citation else found
            evidence.faults.append(f'The quote "{quote.quote[:200]}" from {quote.source[:200]} failed, because {why}.')
            return
        if line not in evidence.lines:
            evidence.lines.append(line)

    def _look_up(self, quote: Quote, answered_in: Collection[str] | None) -> Said | str:
        name = post.name if (post := self._post_named(quote)) else ""
        if answered_in is not None and name not in answered_in and is_short(quote.quote):
            return "that post is older than the question, so it does not answer it"
        return look_up(quote.quote, name, self.posts, is_answer=answered_in is not None)
