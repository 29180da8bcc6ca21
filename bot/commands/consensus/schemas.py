"""What the agents must reply. These are proposals: `rules` does the counting."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bot.agents.citations import Cited
from bot.domain import Reply, Text


def _is_given(answer: str) -> str:
    """Return the answer stripped, and reject an empty one. `Text` would not do, as it rejects an answer like `===`."""
    if not answer.strip(" .…\n"):
        raise ValueError("it is empty")
    return answer.strip()


class Vote(Reply):
    reason: Annotated[Text, Field(json_schema_extra={"minLength": 20})]
    answer: Annotated[str, AfterValidator(_is_given), Field(json_schema_extra={"maxLength": 80})]
    cannot_tell: bool = False
    missing: str = ""
    discovery: str = ""
    is_a_trade_off: bool = False


# Only where there is code to cite.
class CitingVote(Vote):
    model_config = ConfigDict(title="Vote")

    citations: list[Cited] = Field(default_factory=list)


class Overlooked(BaseModel):
    vote: int
    quote: str


class Oversights(Reply):
    overlooked: list[Overlooked] = Field(default_factory=list)


class Group(BaseModel):
    votes: list[int]


class Grouping(Reply):
    groups: list[Group]
    overlooked: list[Overlooked] = Field(default_factory=list)
