"""The check on an answer's quotes from the thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.agents.quotes import Haystack
from bot.domain import Value

LONGEST_QUOTE = 1_000


@dataclass(frozen=True)
class Source:
    """A post of the thread that can be quoted."""

    name: str
    url: str
    text: str

    @cached_property
    def haystack(self) -> Haystack:
        return Haystack(_unstyled(self.text).split("\n"))


class ThreadQuote(Value):
    """A model's quote from the thread, after it has been looked up."""

    quote: str
    verified: bool = False
    source: str = ""
    url: str = ""


def look_up(quote: str, sources: Sequence[Source]) -> ThreadQuote:
    """Return a quote with the first of the sources that holds it. Later posts may only repeat it."""
    quote = quote.strip()[:LONGEST_QUOTE]
    plain = _unstyled(quote)
    for source in sources:
        if source.haystack.find(plain, 1):
            checked = source.haystack.as_checked(plain)
            shown = quote if checked == plain else checked
            return ThreadQuote(quote=shown, verified=True, source=source.name, url=source.url)
    return ThreadQuote(quote=quote)


def _unstyled(text: str) -> str:
    """Return the text without bold and code marks, which a faithful quote may well leave out."""
    return text.replace("*", "").replace("`", "")
