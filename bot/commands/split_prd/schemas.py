"""What the planner and the critic must reply. These are proposals: `plan` and `rules` decide what counts."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from bot.agents.citations import Citation, Cited
from bot.domain import Reply, Value


def _slug(key: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", key.lower()))[:40]
    return f"slice-{slug}" if re.fullmatch("p[0-9a-f]{6}", slug) else slug  # a fault's subject must name one thing


def _blank_if_none(text: str) -> str:
    return "" if text.strip(" .-\n").lower() in ("", "none", "n/a", "na", "null", "tbd") else text.strip()


def _lower(value: object) -> object:
    """Return a string in lower case, and anything else as it is. Some models change the case of an enum's value."""
    return value.lower() if isinstance(value, str) else value


def _size(value: object) -> str:
    """Return S, M or L for a size however it is spelt, or "" for anything else, which is not worth a new reply."""
    word = str(value).strip().lower()
    return word[0].upper() if word in ("s", "m", "l", "small", "medium", "large") else ""


# The patterns steer the model and are not validated: a wrong id is a fault to send back, not a broken reply.
SliceKey = Annotated[str, AfterValidator(_slug), Field(json_schema_extra={"pattern": "^[a-z][a-z0-9-]{1,30}$"})]
PassageId = Annotated[
    str,
    AfterValidator(lambda id_: id_.strip("[] ").lower()),
    Field(json_schema_extra={"pattern": "^p[0-9a-z-]{6,12}$"}),
]
Words = Annotated[str, AfterValidator(_blank_if_none)]
Disposition = Literal["constraint", "out_of_scope", "deferred", "background"]
Size = Annotated[str, BeforeValidator(_size), WithJsonSchema({"type": "string", "enum": ["S", "M", "L"]})]

SIZES = {"S": "100", "M": "400", "L": "1,000"}
"""The number of changed lines, with tests, up to about which a slice has each size."""


class _Limits(NamedTuple):
    blocking: int = 5
    questions: int = 12
    passages: int = 6
    quotes: int = 2
    pointers: int = 8
    pitfalls: int = 4


LIMITS = _Limits()
"""The most questions in a plan, passages and quotes in a question, and pointers and pitfalls in a slice."""


# A place in the code from which a slice's builder starts. The model names it, and code fills in the rest.
class Pointer(Reply, Value):
    path: Words
    name: Words = ""
    why: Words = ""
    use: Annotated[Literal["change", "copy", "test", "create"], BeforeValidator(_lower)]
    lines: SkipJsonSchema[tuple[int, int] | None] = None
    commit: SkipJsonSchema[str] = ""
    url: SkipJsonSchema[str] = ""


class Slice(Reply, Value):
    key: SliceKey
    title: Words
    goal: Words
    passages: tuple[PassageId, ...]
    criteria: tuple[Words, ...]
    kind: Annotated[Literal["afk", "hitl"], BeforeValidator(_lower)]
    decision: Words
    verify: Words
    non_goals: tuple[PassageId, ...]
    blocked_by: tuple[SliceKey, ...]
    start: tuple[Pointer, ...] = ()
    pitfalls: tuple[Words, ...] = ()
    size: Size = ""


class SetAside(Value):
    """Passages that no slice builds."""

    passages: tuple[PassageId, ...]
    disposition: Annotated[Disposition, BeforeValidator(_lower)]
    reason: Words


# An ambiguity or a contradiction as the planner raises it, before code has checked it.
class Doubt(Reply):
    passages: list[PassageId] = Field(default_factory=list)
    code: list[Cited] = Field(default_factory=list)
    question: Words
    assumption: Words = ""
    blocks: bool = False


class Question(Value):
    """What a PRD leaves open, with the passages and the verified lines of code that show it."""

    text: str
    assumption: str = ""
    """The answer that the plan takes for granted or, if there is no plan yet, suggests."""
    passages: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()


class Removal(BaseModel):
    key: SliceKey
    reason: Words


class Amendment(Reply):
    questions: list[Doubt] = Field(default_factory=list)
    slices: list[Slice]
    remove_slices: list[SliceKey]
    why_removed: list[Removal] = Field(default_factory=list)
    set_aside: list[SetAside]
    qa_checks: list[Words]
    answered: list[int] = Field(default_factory=list)
    cannot_do: Words = ""


class CorrectedDoubt(Doubt):
    number: int


class CorrectedStart(BaseModel):
    key: SliceKey
    start: list[Pointer]


# What the planner gives in place of the pointers and questions that code could not verify.
class Corrections(BaseModel):
    slices: list[CorrectedStart]
    questions: list[CorrectedDoubt]


class Misfiled(BaseModel):
    passage: PassageId
    explanation: Words


class BadSlice(BaseModel):
    key: SliceKey
    explanation: Words


class Review(BaseModel):
    misfiled: list[Misfiled]
    bad_slices: list[BadSlice]
