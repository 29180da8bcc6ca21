"""Decision records: where they are kept, what the next one is called, and how agents are shown them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain, count

from bot.domain import Text, Value
from bot.text.context import clip, estimate_tokens

DEFAULT_FOLDER = "docs/decisions"

_NAME = re.compile(
    r"(?i)(?P<prefix>(?:[a-z]{1,10}[-_ ]?)?)(?P<number>\d{4}-\d\d-\d\d|\d{1,8})"
    r"(?P<gap>[-_. ]*).*\.(mdx?|markdown|rst|adoc|txt)"
)
_NO_RECORD = re.compile(r"(?i)^[\W\d_]*(adr[-_])?template\b")
_TEXT = re.compile(r"(?i)\.(mdx?|markdown|rst|adoc|txt)$")
_STATUS = re.compile(r"(?im)^(?:# .*|[-* ]*status\W{0,3}:.*)")
_LONGEST_JUMP = 500
_LONGEST_SLUG = 60
_DATE = re.compile(r"20\d\d(-?)[01]\d-?[0-3]\d")
_DECISION = re.compile(r"(?im)^#+ *(decision|status)\b.*\n(?:(?!#).*\n?)*")
_SHORTEST_TOKENS = 120
_FOLDER = re.compile(
    r"(?i)[\W\d_]{0,4}(m?adrs?|((architect(ure|ural)|design|tech(nical)?)[-_ ]?)?"
    r"(decisions|decisions?[-_ ]?(records?|logs?)))"
)
_SAYS_IT_IS_ONE = re.compile(r"(?i)adr[-_ ]?\d|\d{1,8}[-_](record|use[-_]markdown)[-_]\w{1,20}[-_]decision")
_NOT_THE_TEAMS = re.compile(
    r"(?i)(^|[/_.-])(tests?|testdata|fixtures?|examples?|samples?|templates?|vendor|node_modules|third[-_]party"
    r"|archived?|_build|dist)[_-]{0,2}/"
)
_DOCS = re.compile(r"(?i)\.?(docs?|documentation|architecture|design|github)")
_INDEX = re.compile(r"(?i)_?(readme|index|toc|summary)\.")


# An earlier decision record that a model says is contradicted, and how.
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
        """Parse the name at the end of a path. Return None if it has no number, or is a template's."""
        last = path.rpartition("/")[2]
        match = _NAME.fullmatch(last if "." in last else f"{last}.md")  # a record can be a folder
        name = cls(match["prefix"], match["number"], match["gap"] or "-") if match else None
        return None if _NO_RECORD.search(last) else name

    @property
    def rank(self) -> int:
        """The record's number or date as an integer, to sort by."""
        return int(self.number.replace("-", ""))

    @property
    def serial(self) -> str:
        """The number by which people refer to the record, or "" if the folder goes by dates or by titles alone."""
        return "" if _DATE.fullmatch(self.number) else self.number

    def titled(self, title: str) -> str:
        """Return the whole file name for a record with this title."""
        start = f"{self.prefix}{self.number}{self.gap}" if self.number else ""
        return f"{start}{_slug(title, '_' if self.gap == '_' else '-')}.md"


def folder_of(paths: Iterable[str], configured: str | None) -> str:
    """Return the folder of decision records: the one that the config names, or the repository's own, or the default.

    `paths` are all the repository's files. A folder is known by its name, such as `doc/adr`, or by its files' names,
    such as `adr-001-x.md` or the first record that adr-tools writes. Of several, one for the whole repository goes
    before one package's, and then the one with the most records.
    """
    if configured:
        return configured
    files: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        if _TEXT.search(path) and not _NOT_THE_TEAMS.search(path) and (folder := _folder_holding(path)):
            files[folder].append(path.removeprefix(f"{folder}/"))
    ranks = {}
    for folder, names in sorted(files.items()):
        is_for_all = "/" not in folder or bool(_DOCS.fullmatch(folder.partition("/")[0]))
        numbered = sum(any(map(Name.read, name.split("/"))) for name in names)
        if numbered or is_for_all:  # `src/decisions/README.md` is about code
            records = numbered or len(_records_among(names))
            ranks[folder] = (records > 0, is_for_all, records, -folder.count("/"))
    return max(ranks, key=ranks.__getitem__, default=DEFAULT_FOLDER)


def _folder_holding(path: str) -> str:
    """Return the folder of records that a text file is in, at most one level down, or else ""."""
    *folders, name = path.split("/")
    for parts in (folders, folders[:-1]):
        if parts and _FOLDER.fullmatch(parts[-1]):
            return "/".join(parts)
    return "/".join(folders) if _SAYS_IT_IS_ONE.match(name) else ""


def _records_among(names: Iterable[str]) -> list[str]:
    return [name for name in in_order(names) if not _INDEX.match(name.rpartition("/")[2])]


def in_order(paths: Iterable[str]) -> list[str]:
    """Return the records among a folder's files, oldest first, after those that have no number."""
    texts = [path for path in paths if _TEXT.search(path) and not _NO_RECORD.search(path.rpartition("/")[2])]
    return sorted(texts, key=lambda path: ((Name.read(path) or Name()).rank, path))


def next_name(paths: Iterable[str], today: date) -> Name:
    """Return the next record's name, in the folder's commonest style: numbered, dated, or with neither.

    A stray such as `k8s.md` or `2024-roadmap.md` does not set the style.
    """
    paths = list(paths)
    names = sorted(filter(None, map(Name.read, paths)), key=lambda name: name.rank)
    if not names and len(unnumbered := _records_among(paths)) > 1:
        return Name(number="", gap="_" if all("_" in path.rpartition("/")[2] for path in unnumbered) else "-")
    prefixes = Counter(name.prefix for name in names)
    latest, *later = [name for name in names if name.prefix == max(prefixes, key=lambda p: (prefixes[p], not p))] or [
        Name()
    ]
    for name in later:
        latest = name if name.rank - latest.rank <= _LONGEST_JUMP or _DATE.fullmatch(name.number) else latest
    if dated := _DATE.fullmatch(latest.number):
        return replace(latest, number=today.strftime(dated[1].join(["%Y", "%m", "%d"])))
    return replace(latest, number=str(latest.rank + 1).zfill(len(latest.number)))


def unused(path: str, taken: Iterable[str]) -> str:
    """Return the path or, if a record of the same title and day has it, the first with a number that none has."""
    known, stem = {other.lower() for other in taken}, path.removesuffix(".md")
    candidates = chain([path], (f"{stem}-{number}.md" for number in count(2)))
    return next(candidate for candidate in candidates if candidate.lower() not in known)


def _slug(title: str, gap: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower().replace("'", "").replace("’", ""))
    whole = gap.join(words)
    slug = whole if len(whole) <= _LONGEST_SLUG else whole[: _LONGEST_SLUG + 1].rsplit(gap, 1)[0]
    return slug[:_LONGEST_SLUG] or "decision"


def for_agents(records: Mapping[str, str], tokens: int) -> tuple[str, int]:
    """Return as many records as fit in `tokens`, as one text, and how many did not fit.

    Each is cut down to its title, status and decision if need be.
    """
    shown = list(records.items())[: tokens // _SHORTEST_TOKENS]
    share = tokens // max(1, len(shown))
    texts = (f"=== {path}\n{text if estimate_tokens(text) <= share else _gist(text)}" for path, text in shown)
    return "\n".join(clip(text.strip(), share) for text in texts), len(records) - len(shown)


def _gist(text: str) -> str:
    """Return a record's title, status and decision.

    The title and the status come first, so that no cut hides that a record is superseded.
    """
    parts = [match[0].strip() for match in _DECISION.finditer(text)]
    return "\n".join([*_STATUS.findall(text)[:3], *(parts or [text])])


def real(conflicts: Sequence[Conflict], paths: Collection[str]) -> tuple[Conflict, ...]:
    """Return the conflicts that name one of these records, one for each record."""
    return tuple({conflict.path: conflict for conflict in conflicts if conflict.path in paths}.values())
