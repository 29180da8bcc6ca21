"""Asks for each item's label in a call of its own, so that no item's text can sway another's."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, create_model

from bot.agents.asking import Agents
from bot.agents.briefs import Brief, Failure
from bot.config import Taxonomy
from bot.text.templates import prompt

ItemKind = Literal["issue", "email"]


# A model's label for one item, and its reason.
class Sorting(BaseModel):
    reason: str
    label: str


async def choose(agents: Agents, taxonomy: Taxonomy, kind: ItemKind, texts: Sequence[str]) -> list[Sorting | Failure]:
    """Ask the model for each text's label, in parallel, and return the answers in the same order."""
    label: Any = Annotated[
        Literal[tuple(taxonomy.labels)], BeforeValidator(lambda name: taxonomy.spelt(str(name)) or name)
    ]
    schema = create_model("Sorting", __base__=Sorting, label=(label, ...))
    fallback = taxonomy.spelt(taxonomy.fallback) or ""
    shared = prompt(
        __package__,
        "labels",
        kind=kind,
        labels=taxonomy.labels,
        fallback=fallback,
        is_urgent=taxonomy.calls_for_action(fallback),
    )
    brief = Brief(prompt(__package__, "system", kind=kind), shared, reply_tokens=2_000, reused=len(texts) > 1)
    tasks = [prompt(__package__, "item", kind=kind, text=text) for text in texts]
    return await agents.ask_each(schema, brief, tasks, retries=len(tasks))
