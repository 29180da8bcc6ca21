"""Chooses the voters of a `/consensus`."""

from bot import config
from bot.agents import panels
from bot.commands.consensus import Arguments
from bot.config import Seat
from bot.errors import UsageError

DEFAULT_AGENTS = 5

_OWN = [
    Seat(name="Sceptic", persona="a sceptical staff engineer, who trusts only what they can check"),
    Seat(name="Security", persona="a security reviewer"),
    Seat(name="Simplicity", persona="a lover of simplicity"),
    Seat(name="Maintainer", persona="this project's maintainer, five years from now"),
    Seat(name="None"),
    Seat(name="Operator", persona="the engineer who is on call for this in production"),
    Seat(name="Tester", persona="a tester, who looks for the case that breaks the rule"),
    Seat(name="Standards", persona="someone who knows the specifications and manuals by heart"),
    Seat(name="Performance", persona="a performance engineer, who wants measurements"),
]


def seats(arguments: Arguments, configured: config.Consensus) -> list[Seat]:
    """Return the voters' seats: those that flags name, or else the config's, or else the built-in ones."""
    named = configured.seats
    if arguments.personas is not None:
        named = panels.named(panels.listed(arguments.personas), [*_OWN, *(named or ())], "persona")
        if not 3 <= len(named) <= (arguments.agents or 9):
            raise UsageError(
                f'Name 3 to {arguments.agents or 9} personas, in quotes: `--personas "sceptic, a DBA, none"`.'
            )
    count = (
        arguments.agents or (None if arguments.personas else configured.agents) or len(named or ()) or DEFAULT_AGENTS
    )
    chosen = panels.filled(named or _OWN, count)
    return panels.arranged(chosen, configured.effort, models=arguments.models, efforts=arguments.effort)
