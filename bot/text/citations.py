"""A model's claim about the code, and whether the code bears it out."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from urllib.parse import quote

from pydantic import BaseModel

from bot.domain import Value
from bot.text.secrets import redact
from bot.text.templates import Trusted, reply

_SHORTEST_QUOTE = 8
_LONGEST_QUOTE = 2_000
_AROUND = 8
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?::| [+ ]) ?")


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


def verify(cited: Cited, files: Mapping[str, str]) -> Citation:
    """Only white space may differ, and the line numbers that the model was shown may be copied along."""
    path, text = cited.path.strip().removeprefix("./")[:300], cited.quote.strip()[:_LONGEST_QUOTE]
    claim = Citation(path=path, first_line=cited.first_line, last_line=cited.last_line, quote=text)
    lines = ["".join(line.split()) for line in files.get(path, "").split("\n")]
    whole = "".join(lines)
    for wording in (text, _LINE_NUMBER.sub("", text)):
        wanted = "".join(wording.split())
        # A guess at a secret must not be confirmed.
        if len(wanted) >= _SHORTEST_QUOTE and wanted in whole and wanted in "".join(redact(files[path]).split()):
            near = sum(map(len, lines[: max(0, cited.first_line - 1)]))
            starts = (whole.find(wanted, near), whole.rfind(wanted, 0, near + len(wanted)))
            start = min((start for start in starts if start >= 0), key=lambda start: abs(start - near))
            first, last = _line_at(lines, start), _line_at(lines, start + len(wanted) - 1)
            return claim.but(first_line=first, last_line=last, quote=wording, verified=True)
    return claim


def _line_at(lines: list[str], offset: int) -> int:
    return bisect_right(list(accumulate(map(len, lines))), offset) + 1


def around(citation: Citation, text: str) -> str:
    start = max(1, citation.first_line - _AROUND)
    lines = text.split("\n")[start - 1 : citation.last_line + _AROUND]
    shown = (f"{number}: {line.rstrip()[:300]}" for number, line in enumerate(lines, start))
    return redact("\n".join([f"=== {citation.path}", *shown]))
