"""Offers: how a slice that people have started is changed.

An offer is a comment that shows a change, and holds the changed issue. `/split-prd apply` on the slice takes it in.
A run on the PRD writes only the comment, and a run on the slice only the issue, so neither undoes the other.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.command import Context, Result
from bot.commands.split_prd import bodies, merging, render
from bot.commands.split_prd.backlog import KINDS, Backlog, Filed, Offer, PostedOffer, fingerprint
from bot.commands.split_prd.bodies import IssueDraft
from bot.commands.split_prd.deciding import record
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.schemas import Slice
from bot.domain import Comment
from bot.errors import UsageError
from bot.follow_ups import SliceChanged
from bot.text.markers import (
    ChunkMarker,
    OfferMarker,
    OfferStanding,
    RunMarker,
    chunk,
    digest,
    join,
    pack,
    unmarked,
)
from bot.text.secrets import redact
from bot.text.split import MAX_BYTES, size
from bot.text.templates import Trusted

_OFFER = "offer"
_NOTICE = "notice"
_MOST_DIFF_BYTES = 20_000
_LEADING_MARKERS = re.compile(r"\A(?:<!-- wardmote:[^<>\n]*>\s*)+")


async def load(ctx: Context, filed: Filed, comments: Sequence[Comment] | None = None) -> Filed:
    """Return a slice with what its comments say: its offers, and whether `/ship` has worked on it.

    An offer counts if Wardmote posted it, or someone with write access did, as whom Wardmote acts from a terminal.
    """
    number = filed.issue.number
    if comments is None:
        comments = await ctx.step(ctx.github.comments.on, number) if filed.issue.comments else ()
    marked = [(comment, run) for comment in comments if (run := RunMarker.read(comment.body))]
    authors = sorted({comment.author for comment, _ in marked})
    believed = {author for author in authors if await ctx.step(ctx.github.vouches, author)}
    own = [(comment, run) for comment, run in marked if comment.author in believed]
    filed = replace(
        filed,
        offers=tuple(posted for posted in _posted(own) if posted.offer.issue == number),
        is_shipped=any(run.command == "ship" and run.status != "invalid" for _, run in own),
        own_comments=sum(run.command in (_OFFER, _NOTICE) for _, run in own),
    )
    if filed.offers and filed.offers[-1].standing == "taken" and filed.offers[-1].offer.state != filed.state:
        return await _read_again(ctx, filed)  # it may have been taken since the issue was read
    return filed


async def make(ctx: Context, filed: Filed, draft: IssueDraft, why: str) -> Filed:
    """Offer a slice this draft in place of any earlier offer, unless the plan already has it so. Return the slice.

    A draft that is what the slice already says withdraws the earlier offer. It too is posted as an offer, since the
    earlier one may be taken at this very moment.
    """
    if draft.state == filed.planned_state:
        return await end_older(ctx, filed)
    offer = Offer(issue=filed.issue.number, title=draft.title, body=draft.body, state=draft.state)
    offer = offer.but(is_withdrawal=draft.state == filed.state)
    written = await _written(ctx, filed)
    diff = merging.difference(f"## Title\n{_title(filed)}\n{written}", f"## Title\n{draft.title}\n{draft.body}")
    shown = "\n".join(diff).encode()[:_MOST_DIFF_BYTES].decode(errors="ignore").split("\n")
    if len(shown) < len(diff):
        shown.pop()
    text = render.reply(
        "offer",
        why=why,
        diff="\n".join(shown),
        left_out=len(diff) - len(shown) if diff else 0,
        filed=filed,
        kind=draft.kind,
        is_withdrawal=offer.is_withdrawal,
    )
    return await _post(ctx, filed, offer, text)


async def give_notice(ctx: Context, filed: Filed, text: str) -> Filed:
    """Tell a started slice, in these words, that the plan no longer needs it, and return the slice."""
    return await _post(ctx, filed, Offer(issue=filed.issue.number), text)


async def tell(ctx: Context, number: int, occasion: str, text: str) -> None:
    """Comment on an issue, once for each occasion."""
    await ctx.step(ctx.github.comments.put, number, RunMarker(key=f"{occasion}/{_NOTICE}", status="done"), text)


async def redraft(ctx: Context, backlog: Backlog, filed: Filed, slice_: Slice) -> IssueDraft:
    """Return the draft of a filed slice with other words of its own. It needs no PRD, as the quotes stay."""
    names, parent = render.names(backlog), filed.marker.parent
    before = bodies.slice_issue(filed.planned or slice_, backlog.plan, render.NO_PRD, names, parent)
    after = bodies.slice_issue(slice_, backlog.plan, render.NO_PRD, names, parent)
    written = filed.offer.body if filed.offer and filed.offer.body else await _written(ctx, filed)
    return replace(after, body=merging.merge(before.body, written, after.body).text)


async def take(ctx: Context, filed: Filed) -> Result:
    """Take the newest offer into an open slice, and have `ready` and its pull requests' checks brought up to date."""
    offer, issue = filed.offers[-1].offer, filed.issue
    merged = merging.Merged(unmarked(issue.body))
    if is_new := offer.state != filed.state:
        merged = merging.merge(await _written(ctx, filed), unmarked(issue.body), offer.body)
        await ctx.step(ctx.github.issues.update, issue, _fields(filed, offer, merged.text))
    # A run on the PRD may have made a newer offer meanwhile, which must go on waiting.
    taken = filed.offers[-1].comment.id
    filed = await load(ctx, replace(filed, state=offer.state), await ctx.step(ctx.github.comments.on, issue.number))
    pulls = await ctx.step(ctx.github.history.open_pulls_about, issue.number)
    for posted in filed.offers:
        if posted.comment.id == taken:
            await _end(ctx, posted, "taken")
    newer = filed.offer and filed.offers[-1].comment.url
    text = render.reply("taken", merged=merged, pulls=pulls, newer=newer, is_new=is_new)
    data = {"state": "taken", "updated": [issue.number], "contested": list(merged.contested), "pulls": pulls}
    checks = [check for pull in pulls for check in ctx.check_of(pull)]
    advance = ctx.invocation.follow_up(SliceChanged(issue=issue.number), filed.marker.parent)
    return Result(text, data, follow_ups=(advance, *checks))


async def end(ctx: Context, filed: Filed, standing: OfferStanding, follow_up: int | None = None) -> Filed:
    """Say on each of a slice's offers that still seems to wait that it does no more, and return the slice."""
    ended = [await _end(ctx, p, standing, follow_up) if p.standing == "waiting" else p for p in filed.offers]
    return replace(filed, offers=tuple(ended))


async def end_older(ctx: Context, filed: Filed) -> Filed:
    """Say on each of a slice's offers but the newest that it is superseded, and return the slice."""
    older = await end(ctx, replace(filed, offers=filed.offers[:-1]), "superseded")
    return replace(filed, offers=(*older.offers, *filed.offers[-1:]))


def _posted(comments: Sequence[tuple[Comment, RunMarker]]) -> list[PostedOffer]:
    """Return the whole offers among these comments, oldest first."""
    pieces = defaultdict(list)
    for comment, run in comments:
        if run.command == _OFFER and (piece := ChunkMarker.read(comment.body)):
            pieces[run.key].append(piece)
    posted = []
    for comment, run in comments:
        marker = OfferMarker.read(comment.body) if pieces[run.key] else None
        if marker and (offer := join(Offer, pieces[run.key][0], pieces[run.key])):
            posted.append(PostedOffer(offer, comment, marker.standing))
    return posted


async def _post(ctx: Context, filed: Filed, offer: Offer, text: str) -> Filed:
    """Post an offer. One that is too large for its comment goes into further ones, which are written first."""
    put, number = ctx.github.comments.put, filed.issue.number
    name = digest([posted.comment.id for posted in filed.offers[-1:]], pack(offer.state))
    run = RunMarker(key=f"{name}/{_OFFER}", status="done")
    head, pieces = f"{offer.marker('waiting')}\n", [f"{piece}\n" for piece in chunk(offer)]
    if size(head + "".join(pieces) + text) < MAX_BYTES - 1_000:
        head += pieces.pop()
    for part, piece in enumerate(pieces, 2):
        await ctx.step(put, number, run.but(part=part), piece + "<sub>This comment holds part of a large change.</sub>")
    comment = await ctx.step(put, number, run, head + text)
    return await end_older(ctx, replace(filed, offers=(*filed.offers, PostedOffer(offer, comment, "waiting"))))


async def _end(ctx: Context, posted: PostedOffer, standing: OfferStanding, follow_up: int | None = None) -> PostedOffer:
    """Fold an offer's comment away below what became of it. The offer stays in it, as later merges start from that."""
    comment = posted.comment
    run, piece = RunMarker.read(comment.body), ChunkMarker.read(comment.body)
    if run is None or posted.standing != "waiting":
        return posted
    # A copy of a marker further down stays, as taking it out of a code span could turn that code into live text.
    shown = Trusted(_LEADING_MARKERS.sub("", comment.body).strip())
    text = render.reply("offer_ended", standing=standing, follow_up=follow_up, shown=shown)
    markers = "".join(f"{marker}\n" for marker in (posted.offer.marker(standing), piece) if marker)
    comment = await ctx.step(ctx.github.comments.put, posted.offer.issue, run, markers + text, comment.id)
    return PostedOffer(posted.offer, comment, standing)


async def _read_again(ctx: Context, filed: Filed) -> Filed:
    backlog = Backlog({filed.marker.key: filed})
    if issue := await ctx.step(ctx.github.issues.get, filed.issue.number):
        backlog.add(issue)
    return backlog.slices[filed.marker.key]


async def _written(ctx: Context, filed: Filed) -> str:
    """Return a slice's body as Wardmote last wrote it, before people's edits. Its marker holds only a digest of that.

    If GitHub's history has lost it, all that is known to be Wardmote's is what the slice in the marker says.
    """

    def among(texts: Sequence[str]) -> str | None:
        same = (text for text in texts if fingerprint(_title(filed), text) == filed.marker.written)
        return next((unmarked(text) for text in same), None)

    body = filed.issue.body
    written = among([body, merging.unticked(body), *(posted.offer.body for posted in filed.offers)])
    if written is None:
        history = await ctx.step(ctx.github.history.of_issue, filed.issue.number)
        written = among([revision.text or "" for revision in history.revisions])
    if written is None and filed.state.slice:
        return bodies.slice_issue(filed.state.slice, Plan(), render.NO_PRD, {}, filed.marker.parent).body
    return written or ""


def _title(filed: Filed) -> str:
    return redact(filed.state.slice.title) if filed.state.slice else ""


def _fields(filed: Filed, offer: Offer, body: str) -> dict[str, object]:
    """Return the fields of an issue that takes an offer. A title that people have changed stays theirs."""
    marker = filed.marker.but(written=fingerprint(offer.title, offer.body), state=pack(offer.state))
    if size(marker.on(body)) > MAX_BYTES:
        raise UsageError("With the change, this issue would be longer than GitHub allows. Shorten it, and try again.")
    fields: dict[str, object] = {"body": marker.on(body)}
    if filed.issue.title.strip() == _title(filed):
        fields["title"] = offer.title
    old, new = filed.state.slice, offer.state.slice
    # `/decide` takes the kind off while its criteria wait, so that no agent builds the old ones.
    is_held = record.has_decisions(filed.issue.body) and set(filed.issue.labels).isdisjoint(KINDS)
    if old and new and (old.kind != new.kind or is_held):
        fields["labels"] = filed.labels_as(new.kind)
    return fields
