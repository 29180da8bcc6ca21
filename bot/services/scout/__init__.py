"""An agent that looks around a repository for a few turns, and writes one brief for the agents after it."""

from pydantic import BaseModel

from bot.domain import Value
from bot.errors import WardmoteError
from bot.services.durable.steps import Steps
from bot.services.models.agents import Agents, Brief, Failure
from bot.services.repository import Origin, Repository
from bot.text.context import clip
from bot.text.templates import prompt

TURNS = 4
LOOKS_A_TURN = 6


class Move(BaseModel):
    read: list[str]
    search: list[str]
    brief: str


class Findings(Value):
    brief: str = ""
    missing: str = ""
    """Why there is no brief, as a sentence for the reply."""


async def scout(origin: Origin | None, purpose: str, agents: Agents, step: Steps) -> Findings:
    """A command can go on without a brief, so whatever prevents one is a finding and not an error."""
    if not agents.model.is_strong:
        return Findings(missing="The code was not read, as this model cannot use tools.")
    try:
        commit = await step(origin.commit) if origin else None
        repository = Repository(origin, commit) if origin and commit else None
        tree = await step(repository.tree) if repository else ""
    except WardmoteError as error:
        return Findings(missing=f"The repository could not be read. {error}")
    if not (repository and tree):
        return Findings(missing="There is no committed code to read.")

    brief = Brief(
        prompt(__name__, "system"), prompt(__name__, "shared", purpose=clip(purpose, 4_000), tree=tree), reused=True
    )
    seen: dict[str, str] = {}
    for turns_left in reversed(range(TURNS)):
        task = prompt(__name__, "turn", seen=seen, turns_left=turns_left, looks=LOOKS_A_TURN)
        [move] = await agents.ask_each(Move, brief, [task], retries=1)
        if isinstance(move, Failure):
            return Findings(missing=f"The code was not taken into account, as the scout failed: {move.cause}.")
        if move.brief.strip():
            return Findings(brief=clip(move.brief.strip(), 3_000))
        looks = [(repository.read, path) for path in move.read] + [(repository.search, text) for text in move.search]
        for look, argument in looks[: LOOKS_A_TURN if turns_left else 0]:
            seen[f"{look.__name__} {argument[:200]}"] = await step(look, argument)
    return Findings(missing="The code was not taken into account, as the scout ran out of turns.")
