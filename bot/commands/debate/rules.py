"""The debate's record, and every judgement that code makes on it."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import Field

from bot.agents.choices import normalise
from bot.agents.citations import Citation
from bot.commands.debate.schemas import Convergence, Defence, InformedSynthesis, Opening, Point, Synthesis
from bot.domain import Value
from bot.formats import decisions
from bot.formats.decisions import Conflict

_LONGEST_CHOICE = 6


class Stance(Value):
    """What one debater is told to argue for, with the letter that starts the ids of its arguments."""

    letter: str
    name: str
    charge: str
    persona: str = ""


STANCES = (
    Stance(letter="A", name="Bold", charge="the boldest option: the one with the most to gain"),
    Stance(letter="B", name="Conservative", charge="the most conservative option: the least risk and the least change"),
    Stance(letter="C", name="Maintainer", charge="the option that is cheapest to maintain for years"),
)


class Debater(Value):
    """One side of a debate: its opening position, and what became of that in the rebuttals."""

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
    model: str = ""
    citations: dict[str, tuple[Citation, ...]] = Field(default_factory=dict)
    """The checked citations of each argument, by the argument's id, such as `A1`."""
    sees_a_matter_of_fact: bool = False


class Earlier(Value):
    """The debate before this one in the thread."""

    url: str
    recommendation: str
    is_same_question: bool
    comments_since: int
    what_changed: str = ""


class Absence(Value):
    """An agent that gave no usable reply in a round, and why."""

    who: str
    round: str
    cause: str


class DebateRecord(Value):
    """Everything that a debate has produced so far. Each round returns a copy with more filled in."""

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
    commit: str | None = None
    earlier: Earlier | None = None
    conflicts: tuple[Conflict, ...] = ()
    set_aside: tuple[str, ...] = ()
    """Arguments that the chair relied on, but that cite code which is not there."""
    suggests_consensus: bool = False

    @property
    def citations(self) -> dict[str, tuple[Citation, ...]]:
        return {id_: cited for debater in self.debaters for id_, cited in debater.citations.items()}

    @property
    def unfounded(self) -> set[str]:
        """The ids of the arguments that cite code which is not there."""
        return {id_ for id_, cited in self.citations.items() if not all(citation.verified for citation in cited)}

    @property
    def arguments(self) -> dict[str, str]:
        """The text of every debater's arguments, by id."""
        return {id_: text for debater in self.debaters for id_, text in debater.arguments.items()}

    @property
    def concessions(self) -> list[Point]:
        return [point for debater in self.debaters for point in debater.concessions]

    @property
    def anyone_moved(self) -> bool:
        return any(debater.outcome == "moved" for debater in self.debaters)

    def missing(self, who: str, round_: str, cause: str) -> "DebateRecord":
        """Return the record with a note that an agent gave no usable reply in a round."""
        return self.but(absences=(*self.absences, Absence(who=who, round=round_, cause=cause)))


def unanimous(debate: DebateRecord) -> bool:
    """Return whether all the debaters opened with the same short choice, and none cited code that is not there.

    A long "choice" is a weak model repeating the question, and three of those agree on nothing.
    """
    choices = {normalise(debater.choice) for debater in debate.debaters}
    return len(choices) == 1 and len(choices.pop().split()) <= _LONGEST_CHOICE and not debate.unfounded


def unanimous_in_other_words(defences: Sequence[Defence], debate: DebateRecord) -> bool:
    """Return whether every debater says that all chose the same, and none found a thing to rebut.

    Only a model can tell that "PG" is "PostgreSQL", so it is believed, but only on those terms.
    """
    return len(defences) == len(debate.debaters) and all(d.all_chose_the_same and not d.rebuttals for d in defences)


def settle(debate: DebateRecord) -> DebateRecord:
    """Return the record of a debate in which all agree, with the first debater's position as the recommendation."""
    return debate.but(settled=True, recommendation=debate.debaters[0].position)


def seat(
    debate: DebateRecord, stance: Stance, opening: Opening, cited: Sequence[tuple[int, Citation]] = (), model: str = ""
) -> DebateRecord:
    """Return the record with a debater added from its opening. `cited` pairs an argument's number with a citation."""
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
        model=model,
        citations={
            f"{stance.letter}{number}": found
            for number in (1, 2, 3)
            if (found := tuple(citation for argument, citation in cited if argument == number))
        },
        sees_a_matter_of_fact=opening.is_a_matter_of_fact,
    )
    return debate.but(debaters=(*debate.debaters, debater))


def rotated(debate: DebateRecord, letter: str) -> list[Debater]:
    """Return the debaters as one defender sees them, with itself last, so that no position is always read first."""
    after = [debater.letter for debater in debate.debaters].index(letter) + 1
    return [*debate.debaters[after:], *debate.debaters[:after]]


def defend(debate: DebateRecord, letter: str, defence: Defence) -> DebateRecord:
    """Return the record with a debater's defence applied. Points that name no opponent's argument are dropped."""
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


def leave_undefended(debate: DebateRecord, letter: str, cause: str) -> DebateRecord:
    """Return the record with a debater marked as having given no usable defence."""
    own = rotated(debate, letter)[-1]
    return _with(debate, own.but(outcome="undefended")).missing(own.stance, "rebuttals", cause)


def is_a_matter_of_fact(debate: DebateRecord) -> bool:
    """Return whether most debaters see the question as one of fact, which suits `/consensus` better."""
    return 2 * sum(debater.sees_a_matter_of_fact for debater in debate.debaters) > len(debate.debaters)


def conclude(debate: DebateRecord, synthesis: Synthesis, records: Collection[str] = ()) -> DebateRecord:
    """Return the record with the chair's recommendation, and those of its points that the debate bears out.

    A surviving argument must be one that was made and cites nothing false, and a known cost one that was conceded.
    """
    if isinstance(synthesis, InformedSynthesis):
        earlier = debate.earlier and debate.earlier.but(what_changed=synthesis.what_changed.strip())
        debate = debate.but(earlier=earlier, conflicts=decisions.real(synthesis.conflicts, records))
    survivors = _valid(synthesis.surviving_arguments, debate.arguments)
    costs = _valid(synthesis.known_costs, [point.argument_id for point in debate.concessions])
    dropped = len(synthesis.surviving_arguments) + len(synthesis.known_costs) - len(survivors) - len(costs)
    return debate.but(
        recommendation=" ".join(synthesis.recommendation.split()),
        surviving_arguments=_once_each([point for point in survivors if point.argument_id not in debate.unfounded]),
        set_aside=tuple(sorted(debate.unfounded & {point.argument_id for point in survivors})),
        known_costs=_once_each(costs),
        losing_option_wins_when=synthesis.losing_option_wins_when,
        dropped_references=debate.dropped_references + dropped,
    )


def _moved(own: Debater, others: Sequence[Debater], defence: Defence) -> bool:
    """Return whether a debater really changed its position.

    Saying so is not enough, and going over to another's choice counts even if the model says that it held.
    """
    choice = normalise(defence.choice)
    if choice == normalise(own.choice):
        return defence.moved and normalise(defence.position) != normalise(own.position)
    return defence.moved or any(choice == normalise(other.choice) for other in others)


def _valid(points: Sequence[Point], ids: Collection[str]) -> tuple[Point, ...]:
    tidied = (Point(argument_id=re.sub(r"[\W_]", "", p.argument_id).upper(), text=p.text) for p in points)
    return tuple(point for point in tidied if point.argument_id in ids)


def _once_each(points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple({point.argument_id: point for point in points}.values())


def _with(debate: DebateRecord, changed: Debater) -> DebateRecord:
    return debate.but(debaters=tuple(changed if d.letter == changed.letter else d for d in debate.debaters))
