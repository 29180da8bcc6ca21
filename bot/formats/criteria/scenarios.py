"""Given, When and Then over several lines, which together are one criterion."""

import re
from collections.abc import Iterator, Sequence

_STEP = re.compile(
    r"(?i)[*_]*(?:(?P<title>scenario|scénario|szenario|escenario|cenário)"
    r"|(?P<given>given|angenommen|gegeben|étant donné|dad[oa]|假如)|(?P<when>when|wenn|quand|cuando|quando)"
    r"|(?P<then>then|dann|alors|entonces|então)|(?P<more>and|but|und|et|y)|(?P<examples>examples?(?=[*_]*:)))\b"
)
_THEN = re.compile(r"(?i)\b(?:then|dann|alors|entonces|então)\b")
_GIVEN = re.compile(r"(?i)\b(?:given|angenommen|gegeben|donné|dad[oa])\b")
_PREAMBLE = re.compile(r"(?i)(?:feature|rule|background):|[@#]")


def step(line: str) -> str:
    """Return the part that a line plays: `title`, `given`, `when`, `then`, `more`, `examples`, or else ""."""
    return (found.lastgroup or "") if (found := _STEP.match(line)) else ""


def opens(line: str) -> bool:
    """Return whether a block of code that starts with this line is Gherkin."""
    return step(line) in ("title", "given", "when") or line.startswith(("Feature:", "Background:"))


def continues(first: str, previous: str, line: str) -> bool:
    """Return whether a line is the next step of the scenario that has this first line and this last one."""
    opening, part = step(first), step(line)
    if opening not in ("title", "given", "when"):
        return False
    if part == "given":
        return opening == "title" and first is previous and not _GIVEN.search(first)
    if part == "when":
        return opening != "when" and not _THEN.search(first)
    return part in ("then", "more", "examples")


def of_gherkin(rows: Sequence[str]) -> Iterator[str]:
    """Yield each scenario of a block of Gherkin as one text, with its tables and the background that it shares."""
    background: list[str] = []
    found: list[list[str]] = []
    current: list[str] | None = None
    for row in rows:
        if row.lower().startswith("background:"):
            current = background
        elif _PREAMBLE.match(row):
            continue
        elif step(row) != "title" and current is background:
            background.append(row)
        elif current and (not step(row) or continues(current[0], current[-1], row)):
            current.append(row)
        elif step(row):
            found.append(current := [row])
    for first, *rest in found:
        yield " ".join(" ".join([first, *background, *rest]).split())
    if not found:
        yield " ".join(rows)
