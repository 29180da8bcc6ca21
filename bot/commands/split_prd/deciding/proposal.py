"""The model's part: what follows for a slice from its decisions. Code checks that by the rules for any slice."""

import re
from dataclasses import dataclass

from pydantic import Field

from bot.agents.briefs import Brief, Failure
from bot.agents.grounding import Survey
from bot.agents.investigation import Allowance, Inquiry, investigate
from bot.command import Context
from bot.commands.split_prd import rules
from bot.commands.split_prd.backlog import Backlog, Filed
from bot.commands.split_prd.briefing import maintainers_only
from bot.commands.split_prd.deciding import record
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd, PrdSource
from bot.commands.split_prd.schemas import Slice, Words
from bot.domain import Reply, Thread
from bot.errors import ModelError, OverBudget
from bot.text.context import clip, excerpt
from bot.text.markers import without_markers
from bot.text.secrets import redact
from bot.text.templates import prompt

_ALLOWANCE = Allowance(turns=8, share=0.7)
_THREAD_TOKENS = 6_000


class Rewording(Reply):
    criterion_number: int
    new_text: Words


# What a slice's decisions change in it. Whatever is left out stays word for word, and so keeps its tick.
class Consequences(Reply):
    reworded: list[Rewording] = Field(default_factory=list)
    dropped: list[int] = Field(default_factory=list)
    added: list[Words] = Field(default_factory=list)
    goal: Words = ""
    still_open: Words
    verify: Words = ""
    reverses: list[int] = Field(default_factory=list)
    warning: Words = ""


@dataclass(frozen=True)
class Proposal:
    """A slice as its decisions would have it, or else the reason why there is none."""

    slice: Slice | None = None
    failure: str = ""
    reverses: tuple[str, ...] = ()
    """The text of the earlier decisions that the last one overturns."""
    warning: str = ""
    notes: tuple[str, ...] = ()


async def propose(ctx: Context, thread: Thread, backlog: Backlog, filed: Filed, slice_: Slice) -> Proposal:
    """Have an agent, with the code in view, bring a slice in line with the decisions in its issue."""
    window, decisions = ctx.agents.model.window, record.entries(filed.issue.body)
    heard = await maintainers_only(ctx, thread.but(issue=filed.issue))
    said = excerpt(heard, min(_THREAD_TOKENS, window // 12), with_body=False)
    survey = Survey(ctx.repo, None, heard, ctx.agents, ctx.step, ctx.progress)
    grounds = await survey.open(window=window)
    body = redact(without_markers(filed.issue.body))
    others = [other.issue for other in backlog.slices.values() if other.marker.key != filed.marker.key]
    shared = prompt(
        __package__, "shared", body=clip(body, window // 4), thread=said.text, others=others, tree=grounds.tree
    )
    task = prompt(
        __package__,
        "task",
        slice=slice_,
        decisions=[redact(text) for text in decisions],
        has_offer=filed.offer is not None,
        is_shipped=filed.is_shipped,
        test=ctx.config.verify.test,
    )

    async def check(answer: Consequences) -> str:
        return "\n".join(f"- {fault}." for fault in faults(slice_, answer))

    brief = Brief(prompt(__package__, "system"), shared, images=grounds.images)
    tools = survey.tools(grounds, body)
    try:
        outcome = await investigate(ctx.agents, Consequences, brief, Inquiry(task, check), tools, _ALLOWANCE)
    except (ModelError, OverBudget) as error:
        return Proposal(failure=str(error))
    answer = outcome.answer
    if isinstance(answer, Failure):
        return Proposal(failure=f"The model gave no usable reply: {answer.cause}.")
    if left := faults(slice_, answer):
        return Proposal(failure=f"Code rejected the model's proposal: {'; '.join(left)}.")
    return Proposal(
        changed(slice_, answer),
        reverses=tuple(text for number, text in enumerate(decisions[:-1], 1) if number in answer.reverses),
        warning=answer.warning,
        notes=tuple(filter(None, [said.left_out, *grounds.notes, outcome.note])),
    )


def changed(slice_: Slice, answer: Consequences) -> Slice:
    """Return the slice with these consequences. It is AFK exactly if nothing is still open."""
    reworded = {item.criterion_number: item.new_text for item in answer.reworded if item.new_text}
    kept = [reworded.get(n, text) for n, text in enumerate(slice_.criteria, 1) if n not in answer.dropped]
    verify = _one_line(answer.verify) if answer.still_open else answer.verify  # a command is shown as code
    return slice_.but(
        goal=_one_line(answer.goal) or slice_.goal,
        criteria=tuple(dict.fromkeys(filter(None, [*kept, *answer.added]))),
        kind="hitl" if answer.still_open else "afk",
        decision=_one_line(answer.still_open),
        verify=verify or slice_.verify,
    )


def _one_line(text: str) -> str:
    """Return a model's words as one line that is no heading, so that they cannot pass for a person's decision."""
    return re.sub(r"^(?:#+ )+", "", " ".join(text.split()))


def faults(slice_: Slice, answer: Consequences) -> list[str]:
    """Return what is wrong with a proposal, without any fault that the slice had before it."""
    numbers = {*answer.dropped, *(item.criterion_number for item in answer.reworded)}
    found = [f"there is no criterion {n}" for n in sorted(numbers) if not 0 < n <= len(slice_.criteria)]
    new = changed(slice_, answer)
    if slice_.kind == "hitl" and new.kind == "afk" and not answer.verify:  # what it had is for a person to do
        found.append("nothing is still open, so the slice needs a shell command as `verify`")
    before = _slice_faults(slice_)
    return found + [f"the slice {message}" for message in _slice_faults(new) if message not in before]


def _slice_faults(slice_: Slice) -> list[str]:
    found = rules.faults(Plan(slices=(slice_,)), Prd(PrdSource(), {}))
    return [fault.message for fault in found if fault.subject == slice_.key]
