"""Chooses the debaters of a `/debate`, and what each argues for."""

from bot import config
from bot.agents import panels
from bot.commands.debate import Arguments
from bot.commands.debate.rules import STANCES, Stance
from bot.config import Seat
from bot.errors import UsageError

IN_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}

_OWN = [Seat(name=stance.name, stance=stance.charge) for stance in STANCES]


def seats(arguments: Arguments, configured: config.Debate) -> list[Seat]:
    """Return the debaters' seats: those that flags name, or else the config's, or else the built-in three."""
    chosen = configured.seats or _OWN
    if arguments.stances is not None:
        chosen = panels.named(panels.listed(arguments.stances), [*_OWN, *chosen], "stance")
    if len(chosen) not in IN_WORDS:
        raise UsageError('Name 2 to 5 stances, in quotes: `--stances "build it, buy it"`.')
    personas = panels.listed(arguments.personas)
    if personas and len(personas) != len(chosen):
        raise UsageError(f'Name one persona for each of the {len(chosen)} debaters, in quotes: `--personas "a, b, c"`.')
    chosen = [seat.model_copy(update={"persona": text}) for seat, text in zip(chosen, personas, strict=False)] or chosen
    return panels.arranged(chosen, configured.effort, models=arguments.models, efforts=arguments.effort)


def stances(seated: list[Seat]) -> list[Stance]:
    """Return a lettered stance for each seat.

    A seat with no stance argues as the built-in one of its name does, or else for what it finds best.
    """
    own = {seat.name.lower(): seat.stance for seat in _OWN}
    return [
        Stance(
            letter=letter,
            name=seat.name,
            charge=seat.stance or own.get(seat.name.lower(), "the option that you find best"),
            persona=seat.persona,
        )
        for letter, seat in zip("ABCDE", seated, strict=False)
    ]
