"""Work that did not reach its branch is kept, so that the next `/ship` does not pay for it again."""

from bot.command import Context
from bot.commands.ship.attempts import Attempt, last_attempt
from bot.commands.ship.drafts import edits_between
from bot.commands.ship.records import Assignment, Work
from bot.domain import Value
from bot.text.markers import ChunkMarker, RunMarker, chunk, join
from bot.text.templates import reply

_MOST_COMMENTS = 20


class KeptWork(Value):
    """Work whose push was refused, and what it was made for."""

    assignment: Assignment
    work: Work
    """The work. It is without its edits if they are too large for one comment and a commit has them."""


async def keep(ctx: Context, assignment: Assignment, work: Work, *, is_committed: bool) -> str:
    """Keep the work in comments on the run's thread, and return their digest. Return "" if it cannot be kept so."""
    chunks = chunk(KeptWork(assignment=assignment, work=work))
    if len(chunks) > 1 and is_committed:
        chunks = chunk(KeptWork(assignment=assignment, work=work.but(edits=())))
    if ctx.thread is None or len(chunks) > _MOST_COMMENTS:
        return ""
    for piece in chunks:
        # The key is the thread's own, so that another refusal writes over these comments and adds none.
        marker = RunMarker(key="ship/kept", status="done", part=piece.place + 1)
        await ctx.step(
            ctx.github.comments.put, ctx.thread.issue.number, marker, f"{piece}\n{reply(__package__, 'kept')}"
        )
    return chunks[0].digest


async def has_finished_work(ctx: Context, typed_base: str) -> bool:
    """Return whether the thread keeps work that is done for this base, and only has to be pushed."""
    attempt = await last_attempt(ctx)
    kept = _read(ctx, attempt) if attempt and typed_base in ("", attempt.marker.base) else None
    return kept is not None and kept.work.exit == "done"


async def resume(ctx: Context, assignment: Assignment) -> tuple[Assignment, Work | None]:
    """Return the assignment as it goes on from what the last run kept, with the work if that is done already.

    Work that is unfinished, or for which there is new guidance, becomes the draft that the agent begins with.
    """
    attempt = await last_attempt(ctx)
    if attempt is None or attempt.marker.base != assignment.base:
        return assignment, None
    start, draft, kept = attempt.marker.start, attempt.marker.draft, _read(ctx, attempt)
    is_new_branch = assignment.pull is None and assignment.start == assignment.fork
    is_pushed = assignment.start == draft  # by a person, as the reply said how
    if not (draft or kept) or not (is_new_branch or is_pushed or assignment.start == start):
        return assignment, None
    resumed = assignment.but(start=start, fork=await ctx.step(ctx.github.proposals.fork_point, assignment.base, start))
    if kept and kept.work.exit == "done" and not assignment.occasion and assignment.said in ("", kept.assignment.said):
        edits = kept.work.edits or (await edits_between(ctx, start, draft) if draft else ())
        return resumed.but(said=kept.assignment.said), kept.work.but(edits=edits)
    if is_pushed or (assignment.occasion and not kept):
        return assignment, None
    if kept and not draft:
        draft = await ctx.step(ctx.github.proposals.draft, start, kept.work.edits, "Unfinished work")
    return resumed.but(draft=draft), None


def _read(ctx: Context, attempt: Attempt) -> KeptWork | None:
    """Return the work that an attempt kept, or None if it kept none or a comment of it is gone."""
    if ctx.thread is None or not attempt.marker.kept:
        return None
    pieces = (
        ChunkMarker.believed(comment, {attempt.reply.author, *ctx.thread.bots}) for comment in ctx.thread.comments
    )
    own = [piece for piece in pieces if piece and piece.digest == attempt.marker.kept]
    return join(KeptWork, own[0], own) if own else None
