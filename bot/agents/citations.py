"""A model's claim about the code, and whether the code bears it out."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from urllib.parse import quote

from pydantic import BaseModel

from bot.domain import Value
from bot.text.secrets import redact_lines
from bot.text.templates import Trusted, reply

_SHORTEST_QUOTE = 8
_LONGEST_QUOTE = 2_000
_AROUND = 8
_BESIDE = 100
_TOKEN = re.compile(r"\d[\w.]*\w|\w+|[^\s\0]", re.ASCII)
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?::| [-+ ]) ?")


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

    @property
    def place(self) -> str:
        """The path and lines, as `app.py:3` or `app.py:3-7`."""
        start = f"{self.path}:{self.first_line}"
        return f"{start}-{self.last_line}" if self.last_line > self.first_line else start

    @property
    def markdown(self) -> Trusted:
        """The citation as a reply shows it. Its "verified" or "not found" label is HTML, which no model can forge."""
        return reply("bot", "citation", citation=self)

    def linked(self, blob_url: str | None) -> "Citation":
        """Return the citation with a link to its lines, if it is verified. `blob_url` ends with a commit."""
        if not (self.verified and blob_url):
            return self
        return self.but(url=f"{blob_url}/{quote(self.path)}?plain=1#L{self.first_line}-L{self.last_line}")


def path_of(cited: Cited) -> str:
    """Return the path that a model meant, as a tree spells it."""
    return cited.path.strip().removeprefix("./")[:300]


def tokens(text: str) -> str:
    """Return the text as delimited tokens, for finding one piece of code in another.

    Only white space may differ between two texts that match, and `retries = 3` is not found in `retries = 30`.
    """
    found = _TOKEN.findall(text)
    return "\0" + "\0\0".join(found) + "\0" if found else ""


def verify(cited: Cited, files: Mapping[str, str]) -> Citation:
    """Look for a model's quote in the file that it names, and return a citation that says whether it is there.

    The quote may include the line numbers that the model was shown. A short quote must be a whole line.
    """
    path, text = path_of(cited), cited.quote.strip()[:_LONGEST_QUOTE]
    claim = Citation(path=path, first_line=cited.first_line, last_line=cited.last_line, quote=text)
    real = redact_lines(files.get(path, "")).split("\n")  # a guess at a secret must not be confirmed
    lines = [tokens(line) for line in real]
    whole = "".join(lines)
    for wanted in filter(None, (tokens(text), tokens(_LINE_NUMBER.sub("", text)))):
        if wanted in whole and (len(wanted.replace("\0", "")) >= _SHORTEST_QUOTE or wanted in lines):
            near = sum(map(len, lines[: max(0, cited.first_line - 1)]))
            starts = (whole.find(wanted, near), whole.rfind(wanted, 0, near + len(wanted)))
            start = min((start for start in starts if start >= 0), key=lambda start: abs(start - near))
            first, last = _line_at(lines, start), _line_at(lines, start + len(wanted) - 1)
            shown = "\n".join(real[first - 1 : last]).strip()
            quoted = shown if len(shown) <= len(text) + _BESIDE else text
            return claim.but(first_line=first, last_line=last, quote=quoted, verified=True)
    return claim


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


def _line_at(lines: list[str], offset: int) -> int:
    return bisect_right(list(accumulate(map(len, lines))), offset) + 1


def around(citation: Citation, text: str) -> str:
    """Return the cited lines of a file and those near them, numbered, with secrets redacted."""
    start = max(1, citation.first_line - _AROUND)
    lines = redact_lines(text).split("\n")[start - 1 : citation.last_line + _AROUND]
    shown = (f"{number}: {line.rstrip()[:300]}" for number, line in enumerate(lines, start))
    return "\n".join([f"=== {citation.path}", *shown])
