"""When the check on a pull request may ask a model, who pays, and when it asks again after an outage."""

from bot.command import Context
from bot.domain import Access, Pull
from bot.follow_ups import CheckPull

_MODEL_RETRY_SECONDS = (120, 300, 600, 1_800, 3_600)


async def refusal(ctx: Context, occasion: CheckPull, pull: Pull) -> str:
    """Return why no model may be asked about this pull request, or else "", having put an outsider's cap in force."""
    if pull.is_draft:
        return "a draft spends nothing."
    if not (occasion.asked or occasion.is_queued) and await _is_an_outsiders(ctx, pull):
        if not (ctx.is_app or ctx.config.done.judge_forks):
            source = "a fork" if pull.is_fork else "someone without write access"
            return f"this comes from {source}, so a maintainer must comment `/done` first."
        await ctx.cap_for_outsiders()
    if occasion.outside_edit:
        await ctx.cap_for_outsiders()
    return ""


def until_model_is_asked_again(ctx: Context, occasion: CheckPull) -> float:
    """Return the seconds after which the App evaluates again because the model was out, or 0 if it does not."""
    outage = ctx.agents.outage
    if not (ctx.is_app and outage and occasion.tries < len(_MODEL_RETRY_SECONDS)):
        return 0
    return max(_MODEL_RETRY_SECONDS[occasion.tries], min(outage.retry_after or 0, _MODEL_RETRY_SECONDS[-1]))


def promise(ctx: Context, occasion: CheckPull) -> str:
    """Return a sentence, after a space, that says when the model is asked again, or "" if it will not be."""
    delay = until_model_is_asked_again(ctx, occasion)
    return f" Wardmote tries again in {round(delay / 60)} min." if delay else ""


async def _is_an_outsiders(ctx: Context, pull: Pull) -> bool:
    """Return whether someone without write access can choose what the model is asked, whoever's event this is.

    That needs no fork: anyone can open a pull request between two of the repository's branches, and link any issue.
    """
    if pull.is_fork:
        return True
    # This is no step, so that the runs which an earlier release stored still find theirs in place.
    return not pull.author.endswith("[bot]") and await ctx.github.access(pull.author) < Access.WRITE
