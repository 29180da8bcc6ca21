"""What the judge answers. These classes have no docstrings, as pydantic would send them to the model."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from bot.commands.done.snapshot import Evidence
from bot.domain import Reply

_ANY_CASE = BeforeValidator(lambda value: str(value).lower())

EvidenceKind = Literal["code", "text", "absence", "checks"]


# A claim that a path or a definition is unchanged, or that no file at a path has some text.
class Absence(Reply):
    path: str
    name: str = ""
    kind: Annotated[Literal["unchanged", "no-match"], _ANY_CASE]


# The answer about one criterion.
class Judgement(Reply):
    evidence: list[Evidence]
    absent: list[Absence] = Field(default_factory=list)
    checks: list[str] = Field(default_factory=list)
    explanation: str
    status: Annotated[Literal["met", "not-met", "needs-human", "cannot-tell"], _ANY_CASE]


class _WithId(Reply):
    id: str


# The id comes first, as pydantic takes the fields of the last base first.
class JudgementWithId(Judgement, _WithId):
    pass


class Judgements(Reply):
    judgements: list[JudgementWithId]


# The kinds of evidence that a criterion calls for, according to an agent that has seen nothing else.
class Demands(Reply):
    kinds: list[Annotated[EvidenceKind, _ANY_CASE]]
