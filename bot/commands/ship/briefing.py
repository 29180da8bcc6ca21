"""What the agent is told: the issue, its PRD, what maintainers have said, the work so far, and what failed."""

from collections.abc import Sequence

from bot.agents.screenshots import MOST_PICTURES, gather
from bot.agents.tool_loop import MOST_CALLS_A_TURN
from bot.command import Context
from bot.commands.ship import rewording
from bot.commands.ship.description import with_proof
from bot.commands.ship.groundwork import Groundwork
from bot.commands.ship.guides import Guides
from bot.commands.ship.records import Assignment, ProofMarker
from bot.domain import Access, Image, Thread, logs
from bot.errors import UsageError
from bot.services.github.feedback import Remark
from bot.services.models.interface import can_see
from bot.text.context import excerpt
from bot.text.markers import IssueMarker, without_markers
from bot.text.secrets import redact
from bot.text.templates import counted, prompt

_ISSUE_TOKENS = 24_000
_PRD_TOKENS = 16_000
_FEEDBACK_TOKENS = 16_000
_LARGE_CONTEXT = 200_000


def room(ctx: Context, tokens: int) -> int:
    """Return the room for a part of the briefing that has `tokens` in a large context, and less in a smaller one."""
    return tokens * min(ctx.agents.model.window, _LARGE_CONTEXT) // _LARGE_CONTEXT


async def briefing(
    ctx: Context, assignment: Assignment, guide: str, ground: Groundwork | None = None, guides: Guides | None = None
) -> tuple[str, list[Image], list[str]]:
    """Return the agent's task as a prompt, its screenshots, and notes on what did not fit.

    `guide` is for the whole repository. Of the other `guides`, it gets those for the files that the task concerns.
    """
    heard, ground = _Heard(ctx), ground or Groundwork()
    issue = prd = pull = ""
    notes: list[str] = []
    remarks: list[Remark] = []
    if assignment.issue:
        thread = await ctx.step(ctx.github.thread, assignment.issue)
        issue = await heard.of(thread, room(ctx, _ISSUE_TOKENS), notes)
        if (marker := IssueMarker.read(thread.issue.body)) and marker.parent:
            prd = await heard.of(await ctx.step(ctx.github.thread, marker.parent), room(ctx, _PRD_TOKENS), notes)
    if assignment.occasion and assignment.pull:
        await _check_not_reworded(ctx, assignment.pull)
    if assignment.pull:
        pull = await heard.of(await ctx.step(ctx.github.thread, assignment.pull), room(ctx, _FEEDBACK_TOKENS), notes)
        reviews = await ctx.step(ctx.github.feedback.reviews, assignment.pull)
        remarks = [remark for remark in reviews if await heard.counts(remark.by)]
    failures = await ctx.step(ctx.github.feedback.failures, assignment.start, assignment.failed_ci) if pull else []
    half = room(ctx, _FEEDBACK_TOKENS) * 3 // 2
    parts = {"guide": guide, "issue": issue, "prd": prd, "pull": pull, "reviews": _reviews(remarks, half, notes)}
    parts["failures"] = _failures(failures, half, notes)
    named = "\n".join([issue, assignment.said, parts["reviews"]])
    parts["nearer"] = await guides.of_task(named, ground.diff.paths) if guides else ""
    if extra := len(heard.images[MOST_PICTURES:]):
        notes.append(f"The agent did not see {counted(extra, 'picture')}, past the limit of {MOST_PICTURES}.")
    task = prompt(
        __package__,
        "task",
        assignment=assignment,
        config=ctx.config,
        ground=ground,
        most_calls=MOST_CALLS_A_TURN,
        **parts,
    )
    return task, heard.images[:MOST_PICTURES], notes


async def _check_not_reworded(ctx: Context, number: int) -> None:
    """Raise UsageError if an outsider has edited the task, as they can while an unasked revision is being set up."""
    pull = await ctx.step(ctx.github.pulls.get, number)
    if pull and (edited := await rewording.by_outsider(ctx, pull)):
        raise UsageError(f"Someone without write access has edited #{edited}. Read it, and comment `/ship` to go on.")


def _reviews(remarks: Sequence[Remark], characters: int, notes: list[str]) -> str:
    whole = redact("\n\n".join(f"{remark.by} {remark.place}\n{remark.text}" for remark in remarks))
    if (kept := logs.tail(whole, characters)) == whole:
        return whole
    notes.append("The agent did not see all of the reviews.")
    return f"[The earlier ones are left out.]\n{kept}"


def _failures(failures: Sequence[Remark], characters: int, notes: list[str]) -> str:
    """Return the end of what each failed check said, so that one long log does not crowd out the others."""
    shown = []
    for failure in failures:
        whole = redact(failure.text)
        if (end := logs.tail(whole, characters // len(failures))) != whole:
            notes.append(f"The agent saw only the end of what `{failure.by}` said.")
        shown.append(f"=== {failure.by}\n{end}")
    return "\n\n".join(shown)


def _without_proof(body: str) -> str:
    """Return a description without its markers, or the logs of an earlier proof. What people wrote in that stays."""
    if ProofMarker.read(body):
        body = with_proof(body, "[The proof is left out.]") or body
    return without_markers(body)


class _Heard:
    """A filter for what the agent may read in a thread.

    Anyone can comment, but only maintainers and Wardmote's own results steer an agent that writes code.
    """

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._known: dict[str, bool] = {}
        self.images: list[Image] = []

    async def counts(self, login: str) -> bool:
        if login not in self._known:
            self._known[login] = await self._ctx.step(self._ctx.github.access, login) >= Access.WRITE
        return self._known[login]

    async def of(self, thread: Thread, tokens: int, notes: list[str]) -> str:
        kept = [c for c in thread.comments if c.author in thread.bots or await self.counts(c.author)]
        issue = thread.issue.but(body=_without_proof(thread.issue.body))
        ctx, heard = self._ctx, thread.but(issue=issue, comments=tuple(kept))
        found = excerpt(heard, tokens)
        images, unseen = await gather(ctx.repo, heard, ctx.step, can_see=can_see(ctx.agents.model))
        self.images += (image.but(name=f"#{issue.number}: {image.name}") for image in images)
        notes += filter(None, [found.left_out, unseen])
        return found.text
