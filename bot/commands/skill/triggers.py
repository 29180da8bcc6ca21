"""Would an agent pick the skill at the right times? Each request is put to a fresh one, which sees no skill's body."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, create_model

from bot.agents.asking import Agents
from bot.agents.briefs import Brief, Failure
from bot.domain import Reply, Text, Value
from bot.errors import OverBudget
from bot.formats.skills import Skill
from bot.text.templates import prompt

EACH = 4
_NONE = "(none)"

ProbeOutcome = Literal["right", "missed", "clash", "too eager", "not tested"]


# The test requests that the model writes: some that should trigger the skill, and some that should not.
class Probes(Reply):
    should_trigger: list[Text]
    near_misses: list[Text]


class Probe(Value):
    """One test request, and the skill that an agent picked for it."""

    request: str
    should_trigger: bool
    picked: str | None
    outcome: ProbeOutcome


class Triggers(Value):
    """The results of testing whether an agent picks a skill at the right times."""

    probes: tuple[Probe, ...] = ()
    untested: str = ""
    """The reason why there are no probes. Empty if there are some."""

    @property
    def answered(self) -> list[Probe]:
        """The probes for which the agent gave an answer."""
        return [probe for probe in self.probes if probe.outcome != "not tested"]

    @property
    def right(self) -> int:
        """The number of probes for which the skill was rightly picked, or rightly left alone."""
        return sum(probe.outcome == "right" for probe in self.probes)

    @property
    def clashes(self) -> list[str]:
        """The names of the other skills that were picked when this one should have been."""
        return sorted({probe.picked or "" for probe in self.probes if probe.outcome == "clash"})


async def measure(agents: Agents, skill: Skill, others: Mapping[str, Skill]) -> Triggers:
    """Test whether an agent picks the skill from among `others` when it should, and only then."""
    if not skill.is_picked_by_models:
        return Triggers(untested="It sets `disable-model-invocation`, so no agent picks it.")
    offered = {name: other.description for name, other in others.items() if other.is_picked_by_models}
    try:
        return await _measure(agents, skill, dict(sorted((offered | {skill.name: skill.description}).items())))
    except OverBudget as error:
        return Triggers(untested=str(error))


async def _measure(agents: Agents, skill: Skill, offered: dict[str, str]) -> Triggers:
    # Whoever writes the requests has not seen the description, and so cannot echo its words.
    others = {name: description for name, description in offered.items() if name != skill.name}
    brief = Brief(prompt(__package__, "tester"), prompt(__package__, "tested", body=skill.body, skills=others))
    [written] = await agents.ask_each(Probes, brief, [prompt(__package__, "probes", each=EACH)], retries=1)
    if isinstance(written, Failure):
        return Triggers(untested=f"No requests were written, as {written.cause}.")
    requests = dict.fromkeys(written.should_trigger[:EACH], True) | dict.fromkeys(written.near_misses[:EACH], False)

    name: Any = Literal[(*offered, _NONE)]
    schema: type[BaseModel] = create_model("Pick", skill=(name, ...))
    brief = Brief(prompt(__package__, "picker", no_skill=_NONE), prompt(__package__, "offered", skills=offered), 2_000)
    tasks = [prompt(__package__, "pick", request=request) for request in requests]
    picks = await agents.ask_each(schema, brief, tasks, retries=2)
    probes = tuple(_probe(skill.name, *asked, pick) for asked, pick in zip(requests.items(), picks, strict=True))
    return Triggers(probes=probes, untested="" if probes else "No requests were written.")


def _probe(name: str, request: str, should_trigger: bool, pick: BaseModel | Failure) -> Probe:
    picked = None if isinstance(pick, Failure) or dict(pick)["skill"] == _NONE else str(dict(pick)["skill"])
    outcomes: dict[ProbeOutcome, bool] = {
        "not tested": isinstance(pick, Failure),
        "right": (picked == name) == should_trigger,
        "too eager": not should_trigger,
        "clash": picked is not None,
        "missed": True,
    }
    outcome = next(outcome for outcome, holds in outcomes.items() if holds)
    return Probe(request=request[:500], should_trigger=should_trigger, picked=picked, outcome=outcome)
