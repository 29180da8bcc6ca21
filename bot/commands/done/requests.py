"""`/done` in a comment: evaluate again, sign off, or waive."""

from bot.command import Context, Result
from bot.commands.done.people import ConsentRequest, People, request
from bot.commands.done.state import CheckMarker, ReceiptMarker
from bot.domain import Pull
from bot.errors import UsageError
from bot.follow_ups import CheckPull
from bot.text.templates import reply


async def answer(ctx: Context, text: str) -> Result:
    """Answer `/done`: record any sign-off or waiver in `text`, and request a new evaluation."""
    invocation = ctx.invocation
    pull = await ctx.step(ctx.github.pulls.get, invocation.issue) if invocation.issue else None
    if pull is None or not pull.is_open:
        raise UsageError("`/done` works on an open pull request.")
    evaluation = (invocation.follow_up(CheckPull(asked=True), pull.number),)
    if (asked := request(text)) is None:
        if text.partition("\n")[0].strip(" .!"):
            raise UsageError("Type `/done` to evaluate again, `/done sign-off`, or `/done waive ID REASON`.")
        return Result("Evaluating again." if ctx.is_rerun else "", follow_ups=evaluation)

    await _check_standing(ctx, pull)
    covers = await _covered(ctx, pull, asked)
    return Result(
        reply(__package__, "receipt", by=invocation.actor, asked=asked, commit=pull.head),
        {"by": invocation.actor, "waived": asked.id or None, "commit": pull.head},
        marker=ReceiptMarker(comment=invocation.comment or 0, id=asked.id, covers=covers),
        follow_ups=evaluation,
    )


async def _check_standing(ctx: Context, pull: Pull) -> None:
    actor, comments = ctx.invocation.actor or "", ctx.thread.comments if ctx.thread else ()
    if not any((comment.id, comment.author) == (ctx.invocation.comment, actor) for comment in comments):
        raise UsageError("A sign-off or a waiver counts only in a comment of your own. Post it as a new one.")
    history = await ctx.step(ctx.github.history.of_pull, pull.number)
    if not await People(ctx, pull, history.revisions).may_consent(actor):
        raise UsageError(
            "This is your own work, so someone else with write access must sign off or waive. If you work alone, "
            "set `done.allow_self_approval: true` in `.github/wardmote.yml` on the default branch."
        )


async def _covered(ctx: Context, pull: Pull, asked: ConsentRequest) -> str:
    """Return what a consent covers: the head commit for a sign-off, or the digest of what is waived.

    It must be what the person was looking at, so the request is refused if a push may have followed their comment.
    """
    runs = [run for run in await ctx.step(ctx.github.checks.own, pull.head) if run.key.pull == pull.number]
    shown = CheckMarker.read(runs[0].text) if runs else None
    if min(pull.updated_at, shown.since if shown else pull.updated_at) > ctx.invocation.at:
        raise UsageError(f"`{pull.head[:7]}` may have been pushed after you wrote that. Look at it, and say it again.")
    if not asked.id:
        return pull.head
    ids = shown.ids if shown else {}
    if asked.id not in ids:
        known = ", ".join(f"`{id_}`" for id_ in list(ids)[:20]) or "nothing"
        raise UsageError(f"The check on `{pull.head[:7]}` shows no `{asked.id}`. What can be waived: {known}.")
    if not asked.reason:
        raise UsageError(f"Say why: `/done waive {asked.id} REASON`.")
    return ids[asked.id]
