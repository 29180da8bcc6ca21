"""Grouping and counting votes. No model counts, and the order of the votes never matters."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from bot.agents.choices import normalise
from bot.agents.citations import Citation
from bot.domain import Value

FIRST_ROUND = 4
QUORUM = 3

Confidence = Literal["unanimous", "strong", "narrow", "none", "too-few"]

_ITEM = re.compile(
    r"(?m)^[^\S\n]*(?:(?:[-*+•] +)?\(?([a-z]|\d)[.)]|[-*+•]) +(?:\[ \] +)?"
    r"(\S(?:[^\S\n]*+\S)*?)(?:[^\S\n]*+[,;])?[^\S\n]*+$",
    re.IGNORECASE,
)
_INLINE = re.compile(r"(?i)\(([a-z])\) ([^()\n]{1,100}?)(?:,? or |, |; |\?|\.?$)(?=\(|\s|$)")
_AFTER_COLON = re.compile(r":([^:?\n]{3,300})\?")
_EITHER = re.compile(r"(?<!\S)(\S{1,60}) or (\S{1,60})\?")
_OPPOSITES = ({"yes", "no"}, {"true", "false"})


class Ballot(Value):
    """One agent's vote, with its reason and its checked citations."""

    number: int
    persona: str
    model: str
    answer: str = ""
    reason: str = ""
    missing: str = ""
    sees_a_trade_off: bool = False
    citations: tuple[Citation, ...] = ()
    dropped: str | None = None
    """The reason why the vote does not count, or None if it counts."""
    overlooked: str | None = None
    """The words of its reason that raise a point which the majority missed."""


class TallyRow(Value):
    """One answer, and the numbers of the ballots that gave it."""

    answer: str
    votes: tuple[int, ...]


class Tally(Value):
    """The count of a vote: the ballots for each answer, how far they agree, and the winner if there is one."""

    rows: tuple[TallyRow, ...]
    """One row for each answer, with the most votes first."""
    confidence: Confidence
    winner: str | None


def options(question: str) -> dict[str, str]:
    """Return the options that a question lists, keyed by each way in which an answer may name them.

    A letter alone names its option. A digit alone does not, as it may be the answer itself.
    """
    tail, pair = _AFTER_COLON.search(question), _EITHER.search(question)
    alternatives = (
        re.split(r",? or |, ", tail[1].strip()) if tail and " or " in tail[1] else pair.groups() if pair else []
    )
    found = (_ITEM.findall(question), _INLINE.findall(question), [("", text) for text in alternatives])
    listed = next((items for items in found if len(items) > 1), [])
    labelled = {
        normalise(form.format(label, text)).lower(): text for label, text in listed for form in _label_forms(label)
    }
    spellings = Counter(normalise(text) for _, text in listed)  # `string` and `String` may be the two options
    worded = {normalise(text): text for _, text in listed if spellings[normalise(text)] == 1}
    return labelled | worded | {f"={text.strip('`')}": text for _, text in listed}


def _label_forms(label: str) -> tuple[str, ...]:
    """Return the formats, to be filled with a label and its option's text, in which an answer may use this label."""
    if not label:
        return ()
    with_text = ("{}) {}", "{}: {}")
    return ("{}", *with_text) if label.isalpha() else with_text


def option_of(answer: str, listed: dict[str, str]) -> str | None:
    """Return the listed option that an answer names, or None if it names none."""
    keys = (f"={answer.rstrip('.').strip('`')}", normalise(answer), normalise(answer).lower())
    return next((listed[key] for key in keys if key in listed), None)


def by_wording(ballots: Sequence[Ballot], listed: dict[str, str]) -> list[list[Ballot]]:
    """Group the ballots that name the same option, or whose answers are equal once normalised."""
    groups: dict[str, list[Ballot]] = {}
    for ballot in ballots:
        option = option_of(ballot.answer, listed)
        groups.setdefault(f"={option}" if option else normalise(ballot.answer), []).append(ballot)
    return [groups[key] for key in sorted(groups)]


def are_distinct(ballots: Sequence[Ballot], listed: dict[str, str]) -> bool:
    """Return whether answers that are worded differently must mean different things.

    That is so if each is a listed option, or if all are yes or no, or true or false.
    """
    answers = {normalise(ballot.answer) for ballot in ballots}
    return all(option_of(ballot.answer, listed) for ballot in ballots) or any(answers <= pair for pair in _OPPOSITES)


def regrouped(
    groups: Sequence[Sequence[Ballot]], proposed: Sequence[Sequence[int]], listed: dict[str, str]
) -> list[list[Ballot]] | None:
    """Return the ballots in the groups that a model proposed, or None if those groups are unsound.

    They must hold each vote once, part no equal answers, and join none that plainly differ.
    """
    by_number = {ballot.number: ballot for group in groups for ballot in group}
    if Counter(number for group in proposed for number in group) != Counter(by_number.keys()):
        return None
    merged = [[by_number[number] for number in group] for group in proposed if group]
    keeps_equals = all(any(all(ballot in new for ballot in old) for new in merged) for old in groups)
    return merged if keeps_equals and not any(_differ(group, listed) for group in merged) else None


def _differ(group: Sequence[Ballot], listed: dict[str, str]) -> bool:
    answers = [normalise(ballot.answer).lower() for ballot in group]
    first_words = {answer.partition(" ")[0] for answer in answers}
    numbers = {float(answer) for answer in answers if re.fullmatch(r"-?\d{1,15}(\.\d+)?", answer)}
    chosen = {option_of(ballot.answer, listed) for ballot in group} - {None}
    return any(pair <= first_words for pair in _OPPOSITES) or len(numbers) > 1 or len(chosen) > 1


def tally(groups: Iterable[Sequence[Ballot]], listed: dict[str, str]) -> Tally:
    """Count groups of equal answers, and grade their agreement. A winner needs a quorum and over half the votes."""
    unordered = (TallyRow(answer=_label(g, listed), votes=tuple(sorted(b.number for b in g))) for g in groups)
    rows = tuple(sorted(unordered, key=lambda row: (-len(row.votes), row.answer)))
    counted, most = sum(len(row.votes) for row in rows), max((len(row.votes) for row in rows), default=0)
    levels: dict[Confidence, bool] = {
        "too-few": counted < QUORUM,
        "none": 2 * most <= counted,
        "unanimous": most == counted,
        "strong": 4 * most >= 3 * counted,
        "narrow": True,
    }
    confidence = next(level for level, holds in levels.items() if holds)
    return Tally(rows=rows, confidence=confidence, winner=None if confidence in ("too-few", "none") else rows[0].answer)


def _label(group: Sequence[Ballot], listed: dict[str, str]) -> str:
    """Return a group's name: its listed option, or else a voter's own words, the commonest and then the shortest."""
    chosen = sorted(filter(None, (option_of(ballot.answer, listed) for ballot in group)))
    said = Counter(chosen or [ballot.answer for ballot in group])
    return min(said, key=lambda answer: (-said[answer], len(answer), answer))


def flagged(ballots: Sequence[Ballot], count: Tally, claims: Iterable[tuple[int, str]]) -> list[Ballot]:
    """Return the ballots, with `overlooked` set on each outlier that raised a point which the majority missed.

    Each claim is a ballot's number and a quote. It holds if it quotes an outlier's reason, in words that none of the
    majority used.
    """
    majority = count.rows[0].votes if count.winner else ()
    said = " ".join(_folded(ballot.reason) for ballot in ballots if ballot.number in majority)
    reasons = {b.number: _folded(b.reason) for b in ballots if majority and b.number not in majority and not b.dropped}
    points = {n: quote for n, quote in claims if _folded(quote) in reasons.get(n, "") and _folded(quote) not in said}
    return [ballot.but(overlooked=points.get(ballot.number)) for ballot in ballots]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".")
