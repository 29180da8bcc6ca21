"""The section of a slice's issue that holds its decisions. It is plain text, which people may edit like the rest."""

import re
from dataclasses import dataclass
from itertools import pairwise

from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, lines_of, tidy
from bot.text.safe import defuse_line
from bot.text.templates import reply

_TITLE = "Decided"
_LATER_HOLDS = "*Where two of these disagree, the later one holds.*"
_SIGNATURE = re.compile(r"(?m)^— `.*\n?")


@dataclass(frozen=True)
class Decision:
    """An answer, with who gave it, when and where."""

    question: str
    answer: str
    by: str
    day: str
    url: str = ""
    """The address of the comment that gave it. One from a terminal has none."""
    debate_url: str = ""


def section(body: str) -> str:
    """Return the text below the heading of the decisions, or "" if there are none."""
    lines, span = _find(body)
    return "\n".join(lines[span.start + 1 : span.stop]).strip() if span else ""


def has_decisions(body: str) -> bool:
    return bool(section(body))


def entries(body: str) -> list[str]:
    """Return the text of each decision, oldest first. Whatever people wrote below the last counts as one more."""
    text = section(body).replace(_LATER_HOLDS, "")
    ends = [signature.end() for signature in _SIGNATURE.finditer(text)]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return list(filter(None, pieces))


def was_asked(body: str, question: str) -> bool:
    """Return whether a decision in this body answers a question in these very words."""
    return bool(question) and f"asked: {defuse_line(question)}".lower() in section(body).lower().split("\n")


def with_decision(body: str, decision: Decision) -> str:
    """Return the body with one more decision, and no other line changed. One that is already there is not repeated."""
    entry, earlier = reply(__package__, "entry", decision=decision), entries(body)
    if (decision.url and f"({decision.url})" in section(body)) or (earlier and earlier[-1].endswith(entry)):
        return body
    lines, span = _find(body)
    if not span:
        added = [f"## {_TITLE}", entry]
    elif earlier and _LATER_HOLDS not in lines:
        lines.insert(span.start + 1, f"\n{_LATER_HOLDS}")
        span, added = range(span.start, span.stop + 1), [entry]
    else:
        added = [entry]
    above, below = "\n".join(lines[: span.stop]).rstrip("\n"), "\n".join(lines[span.stop :])
    return "\n\n".join(filter(None, [above, *added, below]))


def _find(body: str) -> tuple[list[str], range]:
    """Return a body's lines, and those of the section. With none, the range is empty, and lies below the goal."""
    lines = tidy(body).split("\n")
    try:
        tokens = BLOCKS.parse("\n".join(lines))
        starts = [lines_of(t).start for t in tokens if t.type == "heading_open" and t.level == 0 and t.tag <= "h2"]
    except TooComplex:
        starts = [number for number, line in enumerate(lines) if line.startswith("## ")]
    starts.append(len(lines))
    for start, stop in pairwise(starts):
        if lines[start].strip("# ").lower() == _TITLE.lower():
            return lines, range(start, stop)
    place = starts[1] if starts[1:] else starts[0]
    return lines, range(place, place)
