"""What the judge answers. These classes have no docstrings, as pydantic would send them to the model."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from bot.commands.done.rules.demands import EvidenceKind
from bot.commands.done.snapshot import Evidence
from bot.domain import Reply

_ANY_CASE = BeforeValidator(lambda value: str(value).lower())


def _drop_titles(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        field.pop("title", None)


# A reply whose schema does not repeat each field's name as a title, as every request pays for that.
class ShortReply(Reply):
    model_config = ConfigDict(json_schema_extra=_drop_titles)


# A claim that a path or a definition is unchanged, or that no file at a path has some text.
class Absence(ShortReply):
    path: str
    name: str = ""
    kind: Annotated[Literal["unchanged", "no-match"], _ANY_CASE]


# The answer about one criterion.
class Judgement(ShortReply):
    evidence: list[Evidence]
    absent: list[Absence] = Field(default_factory=list)
    checks: list[str] = Field(default_factory=list)
    explanation: str
    status: Annotated[Literal["met", "not-met", "needs-human", "cannot-tell"], _ANY_CASE]


class _WithId(ShortReply):
    id: str


# The id comes first, as pydantic takes the fields of the last base first.
class JudgementWithId(Judgement, _WithId):
    pass


class Judgements(ShortReply):
    judgements: list[JudgementWithId]


# The kinds of evidence that a criterion calls for, according to an agent that has seen nothing else.
class Demands(ShortReply):
    kinds: list[Annotated[EvidenceKind, _ANY_CASE]]
