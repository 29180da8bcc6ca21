"""The debate's record, and every judgement that code makes on it."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import Field

from bot.agents.choices import normalise
from bot.agents.citations import Citation
from bot.commands.debate.ids import spelt_out
from bot.commands.debate.schemas import Convergence, Defence, Difference, InformedSynthesis, Opening, Point, Synthesis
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
    agrees_with: tuple[Point, ...] = ()
    """The arguments of its allies that it seconds. They cost it nothing, so they are no concessions."""

    @property
    def has_moved_on_how(self) -> bool:
        """Whether it changed its position and kept its choice."""
        return self.outcome == "moved" and normalise(self.choice) == normalise(self.final_choice)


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
    differs_on_how: bool = False
    """Whether only the choice is settled, and each debater's position is its own."""
    disputed_costs: dict[str, str] = Field(default_factory=dict)
    """The rebuttal of each known cost that nobody conceded, by its argument's id."""
    still_open: tuple[Difference, ...] = ()
    title: str = ""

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
    def doubts(self) -> dict[str, str]:
        """Each debater's strongest objection to its own position, by an id that follows those of its arguments."""
        return {f"{debater.letter}4": debater.objection for debater in self.debaters}

    @property
    def concessions(self) -> list[Point]:
        return [point for debater in self.debaters for point in debater.concessions]

    @property
    def anyone_moved(self) -> bool:
        return any(debater.outcome == "moved" for debater in self.debaters)

    @property
    def anyone_gave_ground(self) -> bool:
        """Whether any defender granted that another's argument is right, be that an opponent's or an ally's."""
        return any(debater.concessions or debater.agrees_with for debater in self.debaters)

    def plain(self, text: str) -> str:
        """Return an agent's text as someone can follow it who has not read the transcript."""
        said = self.arguments | self.doubts
        own_words = [self.question, *said.values(), *(f"{d.choice} {d.position}" for d in self.debaters)]
        return spelt_out(text, said, "\n".join(own_words))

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


def has_plans_to_debate(debate: DebateRecord) -> bool:
    """Return whether the debaters put forward different positions on the code, which a shared choice does not end."""
    is_about_code = any(citation.verified for cited in debate.citations.values() for citation in cited)
    return is_about_code and not (_have_one_position(debate) or debate.suggests_consensus)


def settle(debate: DebateRecord, defences: Sequence[Defence] = ()) -> DebateRecord:
    """Return the record of a debate in which all made one choice, with no more than all hold as the recommendation.

    That is a position only if all wrote it, or if each has read the others' and accepts them. Otherwise it is the bare
    choice, as a position may add a plan of its own.
    """
    is_accepted = bool(defences) and all(defence.accepts_every_plan and not defence.moved for defence in defences)
    if is_accepted or _have_one_position(debate):
        return debate.but(settled=True, recommendation=min((d.position for d in debate.debaters), key=len))
    choices = [debater.choice for debater in debate.debaters]
    in_question = [
        choice for choice in choices if f" {normalise(choice)} " in f" {normalise(debate.question.replace('?', ' '))} "
    ]
    return debate.but(settled=True, recommendation=min(in_question or choices, key=len), differs_on_how=True)


def _have_one_position(debate: DebateRecord) -> bool:
    return len({normalise(debater.position) for debater in debate.debaters}) == 1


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


def repaired(first: Debater, second: Debater) -> Debater:
    """Return a debater after its repair. An argument that only lost its false quote, and is unchanged, keeps it."""
    kept = {
        id_: cited
        for id_, cited in first.citations.items()
        if id_ not in second.citations
        and second.arguments[id_] == first.arguments[id_]
        and not all(citation.verified for citation in cited)
    }
    return second.but(citations=second.citations | kept)


def rotated(debate: DebateRecord, letter: str) -> list[Debater]:
    """Return the debaters as one defender sees them, with itself last, so that no position is always read first."""
    after = [debater.letter for debater in debate.debaters].index(letter) + 1
    return [*debate.debaters[after:], *debate.debaters[:after]]


def defend(debate: DebateRecord, letter: str, defence: Defence) -> DebateRecord:
    """Return the record with a debater's defence applied. Points that name no opponent's argument are dropped."""
    *others, own = rotated(debate, letter)
    ids = [id_ for other in others for id_ in other.arguments]
    lists = (defence.rebuttals, defence.concessions, defence.agrees_with)
    rebuttals, granted, seconded = (_valid(points, ids) for points in lists)
    moved = _moved(own, others, defence)
    costless = {point.argument_id for point in seconded} | _of_allies(own, others, rebuttals)
    concessions = tuple(point for point in granted if moved or point.argument_id not in costless)
    defended = own.but(
        outcome="moved" if moved else "held",
        final_choice=defence.choice if moved else own.choice,
        final_position=defence.position if moved else own.position,
        rebuttals=rebuttals,
        concessions=concessions,
        agrees_with=_once_each([*(point for point in granted if point not in concessions), *seconded]),
    )
    dropped = sum(map(len, lists)) - len(rebuttals) - len(granted) - len(seconded)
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

    A surviving argument must be one that was made and cites nothing false. A known cost must have been raised, and is
    disputed if it was rebutted and not conceded. What is settled stays as it is, as the chair may add to it.
    """
    if isinstance(synthesis, InformedSynthesis):
        earlier = debate.earlier and debate.earlier.but(what_changed=debate.plain(synthesis.what_changed.strip()))
        conflicts = [one.but(how=debate.plain(one.how)) for one in decisions.real(synthesis.conflicts, records)]
        debate = debate.but(earlier=earlier, conflicts=tuple(conflicts))
    conceded = {point.argument_id for point in debate.concessions}
    survivors = _valid(synthesis.surviving_arguments, debate.arguments)
    raised = _valid(synthesis.known_costs, debate.arguments | debate.doubts)
    costs = [point for point in raised if point.argument_id not in debate.unfounded - conceded]
    rebutted = {point.argument_id: point.text for debater in debate.debaters for point in debater.rebuttals}
    disputed = [point.argument_id for point in costs if point.argument_id in rebutted.keys() - conceded]
    dropped = len(synthesis.surviving_arguments) + len(synthesis.known_costs) - len(survivors) - len(raised)
    return debate.but(
        recommendation=debate.recommendation if debate.settled else debate.plain(synthesis.recommendation),
        title=debate.plain(" ".join(synthesis.decision_title.split())),
        surviving_arguments=_plain(debate, _once_each([p for p in survivors if p.argument_id not in debate.unfounded])),
        set_aside=tuple(sorted(debate.unfounded & {point.argument_id for point in (*survivors, *raised)})),
        known_costs=_plain(debate, list({point.text: point for point in costs}.values())),
        disputed_costs={id_: debate.plain(rebutted[id_]) for id_ in disputed},
        losing_option_wins_when=debate.plain(synthesis.losing_option_wins_when),
        still_open=_open_points(debate, synthesis.still_open) or debate.still_open,
        dropped_references=debate.dropped_references + dropped,
    )


def converge(debate: DebateRecord, convergence: Convergence) -> DebateRecord:
    """Return the record with the mediator's account. Its differences are what is open, unless the chair names some."""
    return debate.but(convergence=convergence, still_open=_open_points(debate, convergence.differences))


def _open_points(debate: DebateRecord, points: Sequence[Difference]) -> tuple[Difference, ...]:
    return tuple(
        Difference(difference=debate.plain(p.difference), settled_by=debate.plain(p.settled_by)) for p in points
    )


def _plain(debate: DebateRecord, points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple(Point(argument_id=point.argument_id, text=debate.plain(point.text)) for point in points)


def _of_allies(own: Debater, others: Sequence[Debater], rebuttals: Sequence[Point]) -> set[str]:
    """Return the ids of the arguments of those who made the same choice. One that it rebuts differs from it on how."""
    rebutted = {point.argument_id for point in rebuttals}
    same = (other for other in others if normalise(other.choice) == normalise(own.choice))
    return {id_ for other in same if rebutted.isdisjoint(other.arguments) for id_ in other.arguments}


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
