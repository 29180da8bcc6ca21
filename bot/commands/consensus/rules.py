"""Grouping and counting votes. No model counts, and the order of the votes never matters."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal

from bot.agents.choices import normalise
from bot.agents.citations import Citation
from bot.domain import Value

FIRST_ROUND = 4
QUORUM = 3
CANNOT_TELL = "Cannot tell"

Confidence = Literal["unanimous", "strong", "narrow", "none", "too-few"]

_ITEM = re.compile(
    r"(?m)^[^\S\n]*(?:(?:[-*+•] +)?\(?([a-z]|\d)[.)]|[-*+•]) +(?:\[ \] +)?"
    r"(\S(?:[^\S\n]*+\S)*?)(?:[^\S\n]*+[,;])?[^\S\n]*+$",
    re.IGNORECASE,
)
_INLINE = re.compile(r"(?i)\(([a-z])\) ([^()\n]{1,100}?)(?:,? or |, |; |\?|\.?$)(?=\(|\s|$)")
_AFTER_COLON = re.compile(r":([^:?\n]{3,300})\?")
_EITHER = re.compile(r"(?<!\S)(\S{1,60}) or (\S{1,60})\?")
_NO_ANSWER = re.compile(
    r"(?:it is |there is )?(?:(?:can ?not|can['’]t|unable to|impossible to) (?:tell|say|know|determine|be determined)"
    r"|(?:do not|don['’]t) know|not sure|unclear|(?:not enough|insufficient) (?:information|evidence|context))"
    r"(?:$| (?:from|without|based on|here|yet|for sure|to tell|to say)\b)"
)
_NOTHING = ("", "none", "nothing", "n/a", "no", "-")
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
    cannot_tell: bool = False
    discovery: str = ""
    """What the voter found that the team should know, whatever the answer."""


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
    cannot_tell: bool = False
    """Whether most voters could not tell. That is no answer, so there is no winner and no confidence."""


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


def is_no_answer(answer: str, listed: dict[str, str]) -> bool:
    """Return whether an answer only says, in English, that the voter cannot tell. A listed option never does."""
    return option_of(answer, listed) is None and bool(_NO_ANSWER.match(normalise(answer).lower()))


def remark(text: str) -> str:
    """Return what a voter wrote in a field that it may leave empty, or "" if that is a word such as "None"."""
    return "" if normalise(text).lower().strip() in _NOTHING else text.strip()


def by_wording(ballots: Sequence[Ballot], listed: dict[str, str]) -> list[list[Ballot]]:
    """Group the ballots that name the same option, whose answers are equal once normalised, or that cannot tell."""
    groups: dict[str, list[Ballot]] = {}
    for ballot in ballots:
        option = option_of(ballot.answer, listed)
        key = f"={option}" if option else normalise(ballot.answer)
        groups.setdefault("" if ballot.cannot_tell else key, []).append(ballot)
    return [groups[key] for key in sorted(groups)]


def are_distinct(ballots: Sequence[Ballot], listed: dict[str, str]) -> bool:
    """Return whether answers that are worded differently must mean different things.

    That is so if each is a listed option, or if all are yes or no, or true or false. Those who cannot tell differ
    from all the others.
    """
    given = [ballot.answer for ballot in ballots if not ballot.cannot_tell]
    answers = set(map(normalise, given))
    are_options = all(option_of(answer, listed) for answer in given)
    return are_options or len(answers) == 1 or any(answers <= pair for pair in _OPPOSITES)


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
    if len({ballot.cannot_tell for ballot in group}) > 1:
        return True
    return any(pair <= first_words for pair in _OPPOSITES) or len(numbers) > 1 or len(chosen) > 1


def tally(groups: Iterable[Sequence[Ballot]], listed: dict[str, str]) -> Tally:
    """Count groups of equal answers, and grade their agreement. A winner needs a quorum and over half the votes."""
    groups = list(groups)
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
    if confidence in ("too-few", "none"):
        return Tally(rows=rows, confidence=confidence, winner=None)
    if max(groups, key=len)[0].cannot_tell or normalise(rows[0].answer).lower() in ("it depends", "depends"):
        return Tally(rows=rows, confidence="none", winner=None, cannot_tell=True)
    return Tally(rows=rows, confidence=confidence, winner=rows[0].answer)


def _label(group: Sequence[Ballot], listed: dict[str, str]) -> str:
    """Return a group's name: its listed option, or else a voter's own words, the commonest and then the shortest."""
    if group[0].cannot_tell:
        return CANNOT_TELL
    chosen = sorted(filter(None, (option_of(ballot.answer, listed) for ballot in group)))
    said = Counter(chosen or [ballot.answer for ballot in group])
    return min(said, key=lambda answer: (-said[answer], len(answer), answer))


def repaired(first: Ballot, second: Ballot) -> Ballot:
    """Return the ballot that stands after a repair. Taking the quotes away and changing nothing else is no repair."""
    is_unchanged = normalise(first.answer) == normalise(second.answer) and first.reason == second.reason
    return first if is_unchanged and not second.citations else second


def discoveries(ballots: Sequence[Ballot]) -> list[Ballot]:
    """Return the counted ballots that found something, without those that only repeat an earlier one."""
    found: list[Ballot] = []
    for ballot in ballots:
        if ballot.discovery and not ballot.dropped and not any(_repeats(ballot.discovery, b.discovery) for b in found):
            found.append(ballot)
    return found


def _repeats(text: str, earlier: str) -> bool:
    """Return whether a text has no word that an earlier one lacks. One word can be the whole difference."""
    return set(re.findall(r"\w+", text.casefold())) <= set(re.findall(r"\w+", earlier.casefold()))


def alike(finders: Sequence[Ballot], question: str) -> list[list[Ballot]]:
    """Group the ballots whose discoveries seem to be about one thing, each group with its fullest first.

    They share a phrase that the question lacks, and a quarter of their words. That is a guess, so it may decide what is
    folded away, and never what is left out.
    """
    asked = set(pairwise(_stems(question)))

    def resembles(ballot: Ballot, fuller: Ballot) -> bool:
        own, other = _stems(ballot.discovery), _stems(fuller.discovery)
        phrases = set(pairwise(own)) & set(pairwise(other))
        return bool(phrases - asked) and 4 * len(set(own) & set(other)) >= len(set(own))

    groups: list[list[Ballot]] = []
    for ballot in sorted(finders, key=lambda ballot: -len(ballot.discovery)):
        if group := next((group for group in groups if resembles(ballot, group[0])), None):
            group.append(ballot)
        else:
            groups.append([ballot])
    return groups


def _stems(text: str) -> list[str]:
    """Return the first letters of each longer word, which "overwrites" and "overwritten" share."""
    return [word[:5] for word in re.findall(r"\w{4,}", text.casefold())]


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
