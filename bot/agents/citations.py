"""A model's claim about the code, and whether the code bears it out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from textwrap import dedent
from urllib.parse import quote

from pydantic import BaseModel

from bot.agents.quotes import Haystack, Span
from bot.agents.quotes import tokens as tokens
from bot.domain import Value
from bot.text.secrets import redact_lines
from bot.text.templates import Trusted, fence_for, indented, prompt, reply

_LONGEST_QUOTE = 2_000
_BESIDE = 100
_SHOWN_LINES = 12
_SHOWN_WIDTH = 160


# A quote from the code, as a model gives it, before it is checked.
class Cited(BaseModel):
    path: str
    first_line: int
    last_line: int
    quote: str


class Citation(Value):
    """A model's quote from the code, after it has been checked against the real file."""

    path: str
    first_line: int
    last_line: int
    """The quote's last line. If it is verified, both lines are where it was found, whatever the model said."""
    quote: str
    verified: bool = False
    url: str | None = None
    is_deleted: bool = False
    """Whether the quoted lines are ones that the pull request deletes."""
    fault: str = ""
    """Why the quote is not verified, as words that follow "because"."""

    @property
    def place(self) -> str:
        """The path and lines, as `app.py:3` or `app.py:3-7`."""
        start = f"{self.path}:{self.first_line}"
        return f"{start}-{self.last_line}" if self.last_line > self.first_line else start

    @property
    def markdown(self) -> Trusted:
        """The citation as a reply shows it. Its "verified" or "not found" label is HTML, which no model can forge."""
        return reply("bot", "citation", citation=self)

    def as_item(self, depth: int = 0) -> Trusted:
        """Return the citation as a list item at this depth, with a quote of several lines in a code block below it."""
        lines = self.quote.split("\n")
        if len(lines) == 1:
            return Trusted(f"{'  ' * depth}- {self.markdown}")
        shown = [line if len(line) <= _SHOWN_WIDTH else line[:_SHOWN_WIDTH] + "…" for line in lines[:_SHOWN_LINES]]
        if lines[_SHOWN_LINES:]:
            shown.append("…")
        fence = fence_for(self.quote)
        suffix = re.search(r"\.(\w{1,10})$", self.path, re.ASCII)  # GitHub takes it as the name of a language
        code = "\n".join([fence + (suffix[1] if suffix else ""), *shown, fence])
        item = reply("bot", "citation_item", label=self.but(quote="").markdown, code=code)
        return Trusted(indented(item, "  " * depth))

    def linked(self, blob_url: str | None) -> "Citation":
        """Return the citation with a link to its lines, if it is verified. `blob_url` ends with a commit."""
        if not (self.verified and blob_url):
            return self
        return self.but(url=f"{blob_url}/{quote(self.path)}?plain=1#L{self.first_line}-L{self.last_line}")


def path_of(cited: Cited) -> str:
    """Return the path that a model meant, as a tree spells it."""
    return cited.path.strip().removeprefix("./")[:300]


def verify(cited: Cited, files: Mapping[str, str]) -> Citation:
    """Look for a model's quote in the file that it names, and return a citation that says whether it is there.

    The quote may include the line numbers that the model was shown, and may leave out lines or words if `...` marks
    each gap. A short quote must be a whole line.
    """
    path, text = path_of(cited), _shortened(cited.quote.strip())
    claim = Citation(path=path, first_line=cited.first_line, last_line=cited.last_line, quote=text)
    if path not in files:
        return claim.but(fault="there is no file at that path that can be read")
    real = redact_lines(files[path]).split("\n")  # a guess at a secret must not be confirmed
    haystack = Haystack(real)
    if not (spans := haystack.find(text, cited.first_line)):
        return claim.but(fault=haystack.fault(text))
    shown = _real_lines(real, spans)
    is_minified = len("".join(shown.split())) > len(text) + _BESIDE * len(spans)
    quoted = haystack.as_checked(text) if is_minified else shown
    return claim.but(first_line=spans[0].first, last_line=spans[-1].last, quote=quoted, verified=True)


def repair_note(checked: Iterable[Citation]) -> str:
    """Return the words that tell a model which of its quotes failed and why, or "" if none did."""
    failed = [citation for citation in checked if not citation.verified]
    return prompt("bot.agents", "failed_quotes", failed=failed) if failed else ""


def _shortened(text: str) -> str:
    """Return the start of a very long quote, cut between two words, as half of a word would not be found."""
    if len(text) <= _LONGEST_QUOTE:
        return text
    start = text[:_LONGEST_QUOTE]
    return start.rpartition("\n")[0] or start.rpartition(" ")[0] or start


def _real_lines(lines: Sequence[str], spans: Sequence[Span]) -> str:
    """Return the file's own lines for these spans, with an ellipsis wherever lines are left out."""
    shown: list[str] = []
    done = spans[0].first - 1
    for span in spans:
        if span.first > done + 1:
            following = lines[span.first - 1]
            shown.append(following.removesuffix(following.lstrip()) + "…")
        shown += lines[max(done, span.first - 1) : span.last]
        done = span.last
    return dedent("\n".join(line.rstrip() for line in shown))


def deleted(cited: Cited, diff: str) -> Citation | None:
    """Return a verified citation if the quote is of lines that this numbered diff deletes, or else None.

    Such lines have no place at the head to link to.
    """
    path = path_of(cited)
    patch = f"\n{diff}".partition(f"\n=== {path}\n")[2].partition("\n=== ")[0]
    rows = re.findall(r"(?m)^(\d+) - (.*)", patch)
    found = verify(cited, {path: "\n".join(text for _, text in rows)})
    line = int(rows[found.first_line - 1][0]) if found.verified else 0
    return found.but(first_line=line, last_line=line, is_deleted=True) if found.verified else None
