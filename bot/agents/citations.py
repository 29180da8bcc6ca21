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


class Cited(BaseModel):
    path: str
    first_line: int
    last_line: int
    quote: str


class Citation(Value):
    path: str
    first_line: int
    last_line: int
    """Where it is verified, these are the lines at which code found the quote, whatever the model said."""
    quote: str
    verified: bool = False
    url: str | None = None
    is_deleted: bool = False
    """By the pull request."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.first_line}" + f"-{self.last_line}" * (self.last_line > self.first_line)

    @property
    def markdown(self) -> Trusted:
        """Its label is HTML, which no model's text can hold."""
        return reply("bot", "citation", citation=self)

    def linked(self, blob_url: str | None) -> "Citation":
        """`blob_url` ends with a commit."""
        if not (self.verified and blob_url):
            return self
        return self.but(url=f"{blob_url}/{quote(self.path)}?plain=1#L{self.first_line}-L{self.last_line}")


def path_of(cited: Cited) -> str:
    """Return the path that a model meant, as a tree spells it."""
    return cited.path.strip().removeprefix("./")[:300]


def tokens(text: str) -> str:
    """For matching: only white space may differ, and `retries = 3` is not in `retries = 30`."""
    return "".join(f"\0{token}\0" for token in _TOKEN.findall(text))


def verify(cited: Cited, files: Mapping[str, str]) -> Citation:
    """The line numbers that the model was shown may be copied along. A short quote must be a whole line."""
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
    """The citation, if it quotes lines that this numbered diff deletes. They have no place at the head to link to."""
    path = path_of(cited)
    patch = f"\n{diff}".partition(f"\n=== {path}\n")[2].partition("\n=== ")[0]
    rows = re.findall(r"(?m)^(\d+) - (.*)", patch)
    found = verify(cited, {path: "\n".join(text for _, text in rows)})
    line = int(rows[found.first_line - 1][0]) if found.verified else 0
    return found.but(first_line=line, last_line=line, is_deleted=True) if found.verified else None


def _line_at(lines: list[str], offset: int) -> int:
    return bisect_right(list(accumulate(map(len, lines))), offset) + 1


def around(citation: Citation, text: str) -> str:
    start = max(1, citation.first_line - _AROUND)
    lines = redact_lines(text).split("\n")[start - 1 : citation.last_line + _AROUND]
    shown = (f"{number}: {line.rstrip()[:300]}" for number, line in enumerate(lines, start))
    return "\n".join([f"=== {citation.path}", *shown])
