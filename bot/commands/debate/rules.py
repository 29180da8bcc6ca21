"""The debate's record, and every judgement that code makes on it."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Literal

from bot.commands.debate.schemas import Convergence, Defence, Opening, Point, Synthesis
from bot.domain import Value

_LEAD_IN = re.compile(
    r"^(?:(?:we|i|you|should|must|would|let['’]s|just|simply|recommend|use|using|choose|pick|adopt|prefer|"
    r"go with|go for|opt for|the|an?|option) )+"
)
_TAIL = re.compile(r" (?:is (?:the )?(?:best|better|right)(?: choice| option)?|it is|option|approach)$")
_LONGEST_CHOICE = 6


class Stance(Value):
    letter: str
    name: str
    charge: str


STANCES = (
    Stance(letter="A", name="Bold", charge="the boldest option: the one with the most to gain"),
    Stance(letter="B", name="Conservative", charge="the most conservative option: the least risk and the least change"),
    Stance(letter="C", name="Maintainer", charge="the option that is cheapest to maintain for years"),
)


class Debater(Value):
    letter: str
    stance: str
    choice: str
    position: str
    arguments: dict[str, str]
    objection: str
    outcome: Literal["held", "moved", "undefended"] = "held"
    final_choice: str
    final_position: str
    rebuttals: tuple[Point, ...] = ()
    concessions: tuple[Point, ...] = ()


class Absence(Value):
    who: str
    round: str
    cause: str


class Debate(Value):
    question: str
    settled: bool = False
    recommendation: str | None = None
    surviving_arguments: tuple[Point, ...] = ()
    known_costs: tuple[Point, ...] = ()
    losing_option_wins_when: str | None = None
    debaters: tuple[Debater, ...] = ()
    convergence: Convergence | None = None
    asked_again: bool = False
    dropped_references: int = 0
    absences: tuple[Absence, ...] = ()
    left_out: str = ""

    @property
    def arguments(self) -> dict[str, str]:
        return {id_: text for debater in self.debaters for id_, text in debater.arguments.items()}

    @property
    def concessions(self) -> list[Point]:
        return [point for debater in self.debaters for point in debater.concessions]

    @property
    def anyone_moved(self) -> bool:
        return any(debater.outcome == "moved" for debater in self.debaters)

    def missing(self, who: str, round_: str, cause: str) -> "Debate":
        return self.but(absences=(*self.absences, Absence(who=who, round=round_, cause=cause)))


def normalise(choice: str) -> str:
    """A choice without its wording. Order, symbols and camel case stay: "^1.2" is not "~1.2", nor "userId" "userID"."""
    words = (word.rstrip(".,!;:。").strip("\"'`*“”‘’()") for word in unicodedata.normalize("NFKC", choice).split())
    folded = (word if word[:1].islower() else word.casefold() for word in words if word)
    return _TAIL.sub("", _LEAD_IN.sub("", " ".join(folded))) or choice


def unanimous(debate: Debate) -> bool:
    """A long "choice" is a weak model repeating the question, and three of those agree on nothing."""
    choices = {normalise(debater.choice) for debater in debate.debaters}
    return len(choices) == 1 and len(choices.pop().split()) <= _LONGEST_CHOICE


def unanimous_in_other_words(defences: Sequence[Defence], debate: Debate) -> bool:
    """Only a model can tell that "PG" is "PostgreSQL". Believe it if all say so, and none found a thing to rebut."""
    return len(defences) == len(debate.debaters) and all(d.all_chose_the_same and not d.rebuttals for d in defences)


def settle(debate: Debate) -> Debate:
    return debate.but(settled=True, recommendation=debate.debaters[0].position)


def seat(debate: Debate, stance: Stance, opening: Opening) -> Debate:
    texts = (opening.first_argument, opening.second_argument, opening.third_argument)
    debater = Debater(
        letter=stance.letter,
        stance=stance.name,
        choice=opening.choice,
        position=opening.position,
        arguments={f"{stance.letter}{number}": text for number, text in enumerate(texts, 1)},
        objection=opening.strongest_objection,
        outcome="held",
        final_choice=opening.choice,
        final_position=opening.position,
    )
    return debate.but(debaters=(*debate.debaters, debater))


def rotated(debate: Debate, letter: str) -> list[Debater]:
    """The positions as one defender sees them, with its own last, so that no position is always read first."""
    after = [debater.letter for debater in debate.debaters].index(letter) + 1
    return [*debate.debaters[after:], *debate.debaters[:after]]


def defend(debate: Debate, letter: str, defence: Defence) -> Debate:
    *others, own = rotated(debate, letter)
    ids = [id_ for other in others for id_ in other.arguments]
    rebuttals, concessions = _valid(defence.rebuttals, ids), _valid(defence.concessions, ids)
    moved = _moved(own, others, defence)
    defended = own.but(
        outcome="moved" if moved else "held",
        final_choice=defence.choice if moved else own.choice,
        final_position=defence.position if moved else own.position,
        rebuttals=rebuttals,
        concessions=concessions,
    )
    dropped = len(defence.rebuttals) + len(defence.concessions) - len(rebuttals) - len(concessions)
    return _with(debate, defended).but(dropped_references=debate.dropped_references + dropped)


def leave_undefended(debate: Debate, letter: str, cause: str) -> Debate:
    own = rotated(debate, letter)[-1]
    return _with(debate, own.but(outcome="undefended")).missing(own.stance, "rebuttals", cause)


def conclude(debate: Debate, synthesis: Synthesis) -> Debate:
    """A survivor must be an argument that was made, and a known cost one that was conceded."""
    survivors = _valid(synthesis.surviving_arguments, debate.arguments)
    costs = _valid(synthesis.known_costs, [point.argument_id for point in debate.concessions])
    dropped = len(synthesis.surviving_arguments) + len(synthesis.known_costs) - len(survivors) - len(costs)
    return debate.but(
        recommendation=" ".join(synthesis.recommendation.split()),
        surviving_arguments=_once_each(survivors),
        known_costs=_once_each(costs),
        losing_option_wins_when=synthesis.losing_option_wins_when,
        dropped_references=debate.dropped_references + dropped,
    )


def _moved(own: Debater, others: Sequence[Debater], defence: Defence) -> bool:
    """Saying so is not enough, and going over to another's choice counts even if the model says that it held."""
    choice = normalise(defence.choice)
    if choice == normalise(own.choice):
        return defence.moved and normalise(defence.position) != normalise(own.position)
    return defence.moved or any(choice == normalise(other.choice) for other in others)


def _valid(points: Sequence[Point], ids: Collection[str]) -> tuple[Point, ...]:
    tidied = (Point(argument_id=re.sub(r"[\W_]", "", p.argument_id).upper(), text=p.text) for p in points)
    return tuple(point for point in tidied if point.argument_id in ids)


def _once_each(points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple({point.argument_id: point for point in points}.values())


def _with(debate: Debate, changed: Debater) -> Debate:
    return debate.but(debaters=tuple(changed if d.letter == changed.letter else d for d in debate.debaters))
