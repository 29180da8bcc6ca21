"""What the planner and the critic must reply. These are proposals: `plan` and `rules` decide what counts."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from bot.domain import Value


def _slug(key: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", key.lower()))[:40]
    return f"slice-{slug}" if re.fullmatch("p[0-9a-f]{6}", slug) else slug  # a fault's subject must name one thing


def _blank_if_none(text: str) -> str:
    return "" if text.strip(" .-\n").lower() in ("", "none", "n/a", "na", "null", "tbd") else text.strip()


def _lower(value: object) -> object:
    """Return a string in lower case, and anything else as it is. Some models change the case of an enum's value."""
    return value.lower() if isinstance(value, str) else value


# The patterns steer the model and are not validated: a wrong id is a fault to send back, not a broken reply.
SliceKey = Annotated[str, AfterValidator(_slug), Field(json_schema_extra={"pattern": "^[a-z][a-z0-9-]{1,30}$"})]
PassageId = Annotated[
    str,
    AfterValidator(lambda id_: id_.strip("[] ").lower()),
    Field(json_schema_extra={"pattern": "^p[0-9a-z-]{6,12}$"}),
]
Words = Annotated[str, AfterValidator(_blank_if_none)]
Disposition = Literal["constraint", "out_of_scope", "deferred", "background"]


class Slice(Value):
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


class SetAside(Value):
    """Passages that no slice builds."""

    passages: tuple[PassageId, ...]
    disposition: Annotated[Disposition, BeforeValidator(_lower)]
    reason: Words


class Amendment(BaseModel):
    slices: list[Slice]
    remove_slices: list[SliceKey]
    set_aside: list[SetAside]
    qa_checks: list[Words]


class Misfiled(BaseModel):
    passage: PassageId
    explanation: Words


class BadSlice(BaseModel):
    key: SliceKey
    explanation: Words


class Review(BaseModel):
    misfiled: list[Misfiled]
    bad_slices: list[BadSlice]
