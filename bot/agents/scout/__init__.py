"""An agent that looks around a repository for a few turns, and writes one brief for the agents after it."""

from typing import Literal

from pydantic import Field

from bot.agents.asking import Agents
from bot.agents.briefs import Brief, Failure
from bot.agents.citations import Cited
from bot.agents.code_tools import CodeTools, Origin
from bot.domain import Reply, Value
from bot.errors import WardmoteError
from bot.formats import decisions
from bot.formats.decisions import Conflict
from bot.services.durable.steps import Steps
from bot.text.context import clip
from bot.text.templates import counted, prompt

TURNS = 4
LOOKS_A_TURN = 6
_MOST_EXCERPTS = 10


# One turn of the scout: what it wants to read or search for next, or else its finished brief.
class Move(Reply):
    read: list[str]
    search: list[str]
    brief: str
    excerpts: list[Cited] = Field(default_factory=list)
    conflicts: list[Conflict] = Field(default_factory=list)


class Findings(Value):
    """What the scout learnt about a repository, for the agents that come after it."""

    brief: str = ""
    missing: str = ""
    """What the agents were not told, as a sentence for the reply."""
    excerpts: str = ""
    """Real lines, which the scout chose and code copied."""
    decisions: str = ""
    records: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()

    @property
    def for_agents(self) -> str:
        """The findings as text for a prompt."""
        return prompt(__name__, "findings", found=self)


async def scout(origin: Origin | None, purpose: str, agents: Agents, step: Steps, *, records: str = "") -> Findings:
    """Explore the repository, and return what a planner needs to know about it for this `purpose`.

    A command can go on without a brief, so a repository that cannot be read, or a scout that fails, is reported in
    `missing` and is not an error.
    """
    if not agents.model.is_strong:
        return Findings(missing="The code was not read, as this model cannot use tools.")
    try:
        commit = await step(origin.commit) if origin else None
        repository = CodeTools(origin, commit) if origin and commit else None
        tree = await step(repository.tree) if repository else ""
    except WardmoteError as error:
        return Findings(missing=f"The repository could not be read. {error}")
    if not (repository and tree):
        return Findings(missing="There is no committed code to read.")
    return await explore(
        repository, tree, purpose, agents, step, aim="plan", records=records, tokens=agents.model.window // 8
    )


async def explore(
    repository: CodeTools,
    tree: str,
    purpose: str,
    agents: Agents,
    step: Steps,
    *,
    aim: Literal["plan", "question"],
    records: str,
    tokens: int,
) -> Findings:
    """Let the scout read and search for a few turns, and return its findings.

    `records` is the folder of decision records, and `tokens` is the room for all that is found.
    """
    texts = await step(repository.records, records) if records else {}
    shown, unread = decisions.for_agents(texts, min(tokens // 3, 8_000))
    missing = f"The agents did not see the oldest {counted(unread, 'decision record')}." if unread else ""
    found = Findings(decisions=shown, records=tuple(texts), missing=missing)
    window = agents.model.window
    shared = prompt(
        __name__, "shared", aim=aim, purpose=clip(purpose, 4_000), tree=clip(tree, window // 8), decisions=shown
    )
    seen: dict[str, str] = {}
    failure = "ran out of turns"
    for turns_left in reversed(range(TURNS)):
        task = prompt(__name__, "turn", aim=aim, seen=seen, turns_left=turns_left, looks=LOOKS_A_TURN, decisions=shown)
        [move] = await agents.ask_each(Move, Brief(prompt(__name__, "system"), shared, reused=True), [task], retries=1)
        if isinstance(move, Failure):
            failure = f"failed: {move.cause}"
            break
        if move.brief.strip():
            excerpts = await step(repository.excerpts, move.excerpts[:_MOST_EXCERPTS]) if move.excerpts else []
            return found.but(
                brief=clip(move.brief.strip(), min(tokens // 3, 3_000)),
                excerpts=clip("\n".join(excerpts), min(tokens // 3, 6_000)),
                conflicts=decisions.real(move.conflicts, texts),
            )
        looks = [(repository.read, path) for path in move.read] + [(repository.search, text) for text in move.search]
        for look, argument in looks[: LOOKS_A_TURN if turns_left else 0]:
            seen[f"{look.__name__} {argument[:200]}"] = clip(await step(look, argument), window // 45)
    return found.but(missing=f"The code was not taken into account, as the scout {failure}. {missing}".strip())
