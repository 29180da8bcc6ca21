"""What the agents must reply. These are proposals: `rules` decides what counts."""

from typing import Annotated

from pydantic import BaseModel, Field

from bot.domain import Text

# The pattern steers the model and is not validated, so that one bad id does not cost the whole reply.
ArgumentId = Annotated[str, Field(json_schema_extra={"pattern": "^[ABC][123]$"})]


class Opening(BaseModel):
    position: Text
    choice: Text
    # Three fields, as the API cannot enforce the length of a list.
    first_argument: Text
    second_argument: Text
    third_argument: Text
    strongest_objection: Text


class Point(BaseModel):
    argument_id: ArgumentId
    text: Text


class Defence(BaseModel):
    all_chose_the_same: bool
    rebuttals: list[Point]
    concessions: list[Point]
    moved: bool
    position: Text
    choice: Text


class Difference(BaseModel):
    difference: Text
    settled_by: Text


class Convergence(BaseModel):
    agreements: list[Text]
    differences: list[Difference]


class Synthesis(BaseModel):
    recommendation: Text
    surviving_arguments: list[Point]
    known_costs: list[Point]
    losing_option_wins_when: Text
