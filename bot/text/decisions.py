"""Decision records: which files are records, what the next one is called, and how agents are shown them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from bot.domain import Text, Value
from bot.text.context import clip, estimate_tokens

_NAME = re.compile(
    r"(?i)(?P<prefix>(?:[a-z]{1,10}[-_ ]?)?)(?P<number>\d{4}-\d\d-\d\d|\d{1,8})(?P<gap>[-_. ]*).*\.(md|rst|adoc|txt)"
)
_DATE = re.compile(r"20\d\d(-?)[01]\d-?[0-3]\d")
_DECISION = re.compile(r"(?im)^#+ *(decision|status)\b.*\n(?:(?!#).*\n?)*")
_SHORTEST_TOKENS = 120


class Conflict(Value):
    path: str
    how: Text


@dataclass(frozen=True)
class Name:
    """A record's file name, without its title."""

    prefix: str = ""
    number: str = "0000"
    gap: str = "-"

    @classmethod
    def read(cls, path: str) -> "Name | None":
        match = _NAME.fullmatch(path.rpartition("/")[2])
        name = cls(match["prefix"], match["number"], match["gap"] or "-") if match else None
        return name if name and (name.rank or "template" not in path.lower()) else None

    @property
    def rank(self) -> int:
        return int(self.number.replace("-", ""))

    def titled(self, title: str) -> str:
        return f"{self.prefix}{self.number}{self.gap}{_slug(title, '_' if self.gap == '_' else '-')}.md"


def in_order(paths: Iterable[str]) -> list[str]:
    """The records among these, oldest first."""
    ranked = [(name.rank, path) for path in paths if (name := Name.read(path))]
    return [path for _, path in sorted(ranked)]


def next_name(paths: Iterable[str], today: date) -> Name:
    """In the style of the latest record, which may be numbered or dated."""
    latest = max(filter(None, map(Name.read, paths)), key=lambda name: name.rank, default=Name())
    if dated := _DATE.fullmatch(latest.number):
        return replace(latest, number=today.strftime(dated[1].join(["%Y", "%m", "%d"])))
    return replace(latest, number=str(latest.rank + 1).zfill(len(latest.number)))


def _slug(title: str, gap: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower())
    return gap.join(words[:8])[:60].strip(gap) or "decision"


def for_agents(records: Mapping[str, str], tokens: int) -> tuple[str, int]:
    """As many as fit, each cut down to its title, status and decision if need be; and how many did not."""
    shown = list(records.items())[: tokens // _SHORTEST_TOKENS]
    share = tokens // max(1, len(shown))
    texts = (f"=== {path}\n{text if estimate_tokens(text) <= share else _gist(text)}" for path, text in shown)
    return "\n".join(clip(text.strip(), share) for text in texts), len(records) - len(shown)


def _gist(text: str) -> str:
    parts = [match[0].strip() for match in _DECISION.finditer(text)]
    return "\n".join([text.strip().partition("\n")[0], *parts]) if parts else text


def real(conflicts: Sequence[Conflict], paths: Collection[str]) -> tuple[Conflict, ...]:
    return tuple({conflict.path: conflict for conflict in conflicts if conflict.path in paths}.values())
