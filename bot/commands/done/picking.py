"""Where an issue has no heading that code knows, a model picks its criteria by passage id, and code checks the ids."""

import asyncio
from collections.abc import Sequence

from pydantic import BaseModel

from bot.agents.briefs import Brief, Failure
from bot.agents.investigation import Allowance, Inquiry, investigate
from bot.command import Context
from bot.commands.done import spending
from bot.commands.done.posting import CheckPoster
from bot.commands.done.rules import linked
from bot.commands.done.rules.picks import MOST_PICKED, Choice, Picked
from bot.commands.done.snapshot import LinkedIssue
from bot.errors import ModelError, OverBudget, SettingsError
from bot.text.templates import prompt

_REPLY_TOKENS = 4_000
_MOST_REMEMBERED_IDS = 500  # about 5 KB of the check's text


# The model's answer about one issue. No docstrings, as pydantic would send them to the model.
class PickedPassage(BaseModel):
    passage_id: str


class CriteriaPick(BaseModel):
    criteria: list[PickedPassage]


async def for_pull(
    ctx: Context, post: CheckPoster, issues: Sequence[LinkedIssue], commits: Sequence[str]
) -> dict[str, Picked]:
    """Return what was picked from each issue that needs it, by the issue's name.

    The model is asked once for each version of an issue, so asking again cannot fish for easier criteria.
    """
    choices = await asyncio.to_thread(linked.choices, issues)
    wanted, known = {choice.key for choice in choices.values()}, dict(post.state.picks)
    if wanted - known.keys() and (earlier := await post.earlier_state(commits, having=lambda state: bool(state.picks))):
        known = earlier.picks | known
    is_new = bool(wanted - known.keys())
    refusal = await spending.refusal(ctx, post.occasion, post.pull) if is_new else ""
    post.state = post.state.but(picks=known)
    if is_new and not refusal:
        await post.announce("Finding the criteria")
    picked = {}
    for name, choice in choices.items():
        ids = known.pop(choice.key) if choice.key in known else refusal or await _ask(ctx, choice)
        picked[name] = _picked(choice, ids)
        if not isinstance(ids, str):
            known[choice.key] = ids
    post.state = post.state.but(picks=_newest(known, at_least=len(choices)))
    return picked


async def for_branch(ctx: Context, issues: Sequence[LinkedIssue], *, no_model: bool) -> dict[str, Picked]:
    """Return what was picked from each issue that needs it, in a terminal, where nothing is remembered."""
    return {
        name: _picked(choice, "`--no-model` was given." if no_model else await _ask(ctx, choice))
        for name, choice in linked.choices(issues).items()
    }


async def _ask(ctx: Context, choice: Choice) -> tuple[str, ...] | str:
    """Return the ids that the model picks, or why it could not be asked. An answer that is unusable picks none."""

    async def faults(answer: CriteriaPick) -> str:
        return choice.faults(_ids(answer))

    passages = prompt(__package__, "passages", passages=choice.passages)
    brief = Brief(prompt(__package__, "pick_system"), passages, reply_tokens=_REPLY_TOKENS)
    inquiry = Inquiry(prompt(__package__, "pick", most=MOST_PICKED), faults)
    share = ctx.agents.budget.share_used
    try:
        answer = (await investigate(ctx.agents, CriteriaPick, brief, inquiry, (), Allowance(turns=1))).answer
    except (ModelError, OverBudget, SettingsError) as error:
        return str(error)
    if isinstance(answer, Failure):
        was_paid_for = ctx.agents.budget.share_used > share and not ctx.agents.outage
        return () if was_paid_for else f"{answer.cause}."
    return () if choice.faults(_ids(answer)) else _ids(answer)


def _ids(answer: CriteriaPick) -> tuple[str, ...]:
    return tuple(dict.fromkeys(picked.passage_id.strip().lower() for picked in answer.criteria))


def _picked(choice: Choice, ids: tuple[str, ...] | str) -> Picked:
    if isinstance(ids, str):
        return Picked(why_none=f"No model picked any: {ids}")
    if not ids:
        return Picked(why_none="A model that was asked to pick criteria gave none.")
    return Picked(choice.criteria(ids), choice.left_out(ids))


def _newest(picks: dict[str, tuple[str, ...]], *, at_least: int) -> dict[str, tuple[str, ...]]:
    """Return as many of the last picks as fit. Earlier ones are kept so that undoing an edit asks nothing anew."""
    kept = list(picks.items())
    while len(kept) > at_least and sum(len(ids) + 3 for _, ids in kept) > _MOST_REMEMBERED_IDS:
        del kept[0]
    return dict(kept)
