"""What the agents must reply. These are proposals: `rules` decides what counts."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from bot.agents.citations import Cited
from bot.domain import Reply, Text
from bot.formats.decisions import Conflict

# These bounds steer the model and are not validated, so that one bad id does not cost the whole reply.
Sentence = Annotated[Text, Field(json_schema_extra={"minLength": 20})]
Choice = Annotated[Text, Field(json_schema_extra={"maxLength": 80})]
ArgumentId = Annotated[str, Field(json_schema_extra={"pattern": "^[A-E][1-4]$"})]


class Opening(Reply):
    position: Sentence
    choice: Choice
    # Three fields, as the API cannot enforce the length of a list.
    first_argument: Sentence
    second_argument: Sentence
    third_argument: Sentence
    strongest_objection: Sentence
    is_a_matter_of_fact: bool = False


class Support(Cited):
    argument: Annotated[int, Field(json_schema_extra={"enum": [1, 2, 3]})]


# Only where there is code to cite.
class CitingOpening(Opening):
    model_config = ConfigDict(title="Opening")

    citations: list[Support] = Field(default_factory=list)


class Point(BaseModel):
    argument_id: ArgumentId
    text: Sentence


class Defence(Reply):
    all_chose_the_same: bool
    accepts_every_plan: bool = False
    agrees_with: list[Point] = Field(default_factory=list)
    rebuttals: list[Point]
    concessions: list[Point]
    moved: bool
    position: Sentence
    choice: Choice


class Difference(BaseModel):
    difference: Sentence
    settled_by: Sentence


class Convergence(BaseModel):
    agreements: list[Sentence]
    differences: list[Difference]


class Synthesis(Reply):
    recommendation: Sentence
    surviving_arguments: list[Point]
    known_costs: list[Point]
    losing_option_wins_when: Sentence
    still_open: list[Difference] = Field(default_factory=list)
    decision_title: Annotated[str, Field(json_schema_extra={"maxLength": 80})] = ""


# Only where there is an earlier debate, or a recorded decision.
class InformedSynthesis(Synthesis):
    model_config = ConfigDict(title="Synthesis")

    what_changed: str = ""
    conflicts: list[Conflict] = Field(default_factory=list)
