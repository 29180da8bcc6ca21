"""Looks up a model's quotes in the posts, the code and the decision records, and words what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.agents.citations import Citation, Cited
from bot.agents.grounding import Grounds
from bot.commands.write_prd import render
from bot.commands.write_prd.posts import Post, look_up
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

    async def verify(self, groups: Sequence[Sequence[Quote]], answers: Sequence[bool] = ()) -> list[Evidence]:
        """Return the evidence of each group of quotes. `answers` says which groups settle a question."""
        groups = [group[:MOST_QUOTES] for group in groups]
        of_files = [quote for group in groups for quote in group if self._names_file(quote)]
        cited = [Cited(path=q.source, first_line=q.line, last_line=q.line, quote=q.quote) for q in of_files]
        citations = iter(await self.grounds.check(cited, self.step))
        found = []
        for number, group in enumerate(groups):
            evidence = Evidence()
            for quote in group:
                citation = next(citations, None) if self._names_file(quote) else None
                self._weigh(quote, citation, evidence, is_answer=bool(answers) and answers[number])
            found.append(evidence)
        return found

    def _names_file(self, quote: Quote) -> bool:
        return self._post_named(quote) is None

    def _post_named(self, quote: Quote) -> Post | None:
        return next((post for post in self.posts if post.name.lower() == quote.source.strip("[] ").lower()), None)

    def _weigh(self, quote: Quote, citation: Citation | None, evidence: Evidence, *, is_answer: bool) -> None:
        post = self._post_named(quote)
        if citation and citation.verified:
            line = render.cited(citation, is_record=citation.path in self.grounds.found.records)
        elif isinstance(said := look_up(quote.quote, post.name if post else "", self.posts, is_answer=is_answer), str):
            why = citation.fault if citation else said
            evidence.faults.append(f'The quote "{quote.quote[:200]}" from {quote.source[:200]} failed, because {why}.')
            return
        else:
            line = render.said(said)
        if line not in evidence.lines:
            evidence.lines.append(line)
