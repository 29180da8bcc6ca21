"""Takes a change of Wardmote's into a text that people may have edited, without losing a line of theirs."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.formats import criteria
from bot.text.markdown import tidy

_BOX = re.compile(r"^(\s*)(?:[-*+]|\d+[.)]) +\[[ xX]\] +")
_TICKED = re.compile(r"\s*(?:[-*+]|\d+[.)]) +\[[xX]\] ")
_HEADING = re.compile(r"## (.+)|<details><summary>(.+)</summary>")
_LINK = re.compile(r"\[([^\[\]]*)\]\(https?://[^\s()]*\)")
_NO_WORDS = re.compile(r"[>`~\s]*|> — .*|</details>")
_CRITERIA = "Acceptance criteria"
_WIDTH = 100


@dataclass(frozen=True)
class Merged:
    """A text with a change taken in, and what its reader should look over."""

    text: str
    contested: tuple[str, ...] = ()
    """People's lines that stand in place of one which the change replaces or removes. They are kept."""
    unticked: tuple[str, ...] = ()
    """The ticked items that the change replaces or removes."""


def merge(written: str, current: str, wanted: str) -> Merged:
    """Return `current` with the change from `written` to `wanted`.

    A line goes only if Wardmote wrote it and the change removes it. A tick stays as long as its item's words do.
    """
    base, theirs, ours = (tidy(text).strip().split("\n") for text in (written, current, wanted))
    places, rewrites = _align(base, theirs)
    in_base, in_theirs, still_wanted = (set(map(_plain, lines)) for lines in (base, theirs, ours))
    by_people = in_theirs - in_base
    added_or_deleted = in_theirs ^ in_base
    notes = {line for line in by_people if not line.startswith("- [ ] ")}
    ticked = {_plain(line): line for line in theirs if _TICKED.match(line)}
    removed: set[int] = set()
    rewritten: dict[range, None] = {}
    inserted: dict[int, list[str]] = defaultdict(list)
    for tag, start, stop, first, last in _opcodes(base, ours):
        if tag == "equal":
            continue
        for position in range(start, stop):
            removed |= _copies(base, position, theirs, places)
            if _plain(base[position]) not in still_wanted and position not in places:
                rewritten[rewrites[position]] = None
        fresh = [line for line in ours[first:last] if not (_BOX.match(line) and _plain(line) in added_or_deleted)]
        anchor = _anchor(start, stop, places, rewrites)
        while start == stop and anchor < len(theirs) and _plain(theirs[anchor]) in notes:
            anchor += 1  # what people wrote right below a line belongs to that line
        inserted[anchor] += [ticked.get(_plain(line), line) for line in fresh]

    lines: list[str] = []
    for position, line in enumerate(theirs):
        lines += inserted[position]
        if position not in removed:
            lines.append(line)
    lines += inserted[len(theirs)]
    kept, unwanted = set(map(_plain, lines)), by_people - still_wanted
    contested = [theirs[place] for stretch in rewritten for place in stretch if _plain(theirs[place]) in unwanted]
    return Merged(
        _with_criteria("\n".join(lines), written, wanted),
        contested=tuple(dict.fromkeys(_words(line) for line in contested if line.strip())),
        unticked=tuple(_words(line) for plain, line in ticked.items() if plain not in kept),
    )


def unticked(text: str) -> str:
    """Return the text with every box empty, as Wardmote writes them."""
    return "\n".join(_BOX.sub(r"\1- [ ] ", line) for line in tidy(text).split("\n"))


def difference(before: str, after: str) -> list[str]:
    """Return a diff of two bodies by section, criteria first. It leaves out links, which move by themselves."""
    old, new = _sections(before), _sections(after)
    lines = []
    for heading in dict.fromkeys([_CRITERIA, *new, *old]):
        in_both = set(old[heading]).intersection(new[heading])
        changed = [
            *(("-", line) for line in old[heading] if line not in in_both),
            *(("+", line) for line in new[heading] if line not in in_both),
        ]
        if changed:
            lines.append(f"@@ {heading} @@")
        for sign, line in changed:
            lines += textwrap.wrap(
                line, _WIDTH, initial_indent=f"{sign} ", subsequent_indent=f"{sign}   ", break_on_hyphens=False
            )
    return lines


def _plain(line: str) -> str:
    return _BOX.sub(r"\1- [ ] ", line).rstrip()


def _words(line: str) -> str:
    return _BOX.sub("", line).strip()


def _opcodes(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[str, int, int, int, int]]:
    # In a long text, `autojunk` starts no match at a line as common as a blank one. Without it, the time is cubic.
    yield from SequenceMatcher(None, [*map(_plain, one)], [*map(_plain, other)], autojunk=True).get_opcodes()


def _align(base: Sequence[str], theirs: Sequence[str]) -> tuple[dict[int, int], dict[int, range]]:
    """Return, by the position of each line of `base`, where it is in `theirs`, or else the lines there instead."""
    places: dict[int, int] = {}
    rewrites: dict[int, range] = {}
    for tag, start, stop, first, last in _opcodes(base, theirs):
        if tag == "equal":
            places |= zip(range(start, stop), range(first, last), strict=True)
        else:
            rewrites |= dict.fromkeys(range(start, stop), range(first, last))
    return places, rewrites


def _copies(base: Sequence[str], position: int, theirs: Sequence[str], places: dict[int, int]) -> set[int]:
    """Return where a line of `base` is in `theirs`. An item with a box is found wherever people have moved it."""
    if position in places:
        return {places[position]}
    if not _BOX.match(base[position]):
        return set()
    return {place for place, line in enumerate(theirs) if _plain(line) == _plain(base[position])}


def _anchor(start: int, stop: int, places: dict[int, int], rewrites: dict[int, range]) -> int:
    """Return the position in people's text for the lines that take the place of Wardmote's from `start` to `stop`."""
    position = start if stop > start else start - 1
    if position in places:
        return places[position] + 1
    return rewrites[position].stop if position in rewrites else 0


def _with_criteria(text: str, written: str, wanted: str) -> str:
    """Return the text with a section for any new criterion that would not be read as one, as its heading is gone."""
    old, read = criteria.extract(written), criteria.extract(text)
    new = [criterion for criterion in criteria.extract(wanted) if criterion not in old]
    missing = [f"- [ ] {criterion}" for criterion in new if not any(found.startswith(criterion) for found in read)]
    return "\n".join([text, "", f"## {_CRITERIA}", "", *missing]) if missing else text


def _sections(body: str) -> defaultdict[str, list[str]]:
    """Return the lines of a body that hold words, by heading."""
    sections: defaultdict[str, list[str]] = defaultdict(list)
    heading = ""
    for line in tidy(body).split("\n"):
        if found := _HEADING.fullmatch(line):
            heading = found[1] or found[2]
        elif not _NO_WORDS.fullmatch(line):
            sections[heading].append(_LINK.sub(r"\1", _words(line)).removeprefix("> ").removeprefix("- "))
    return sections
