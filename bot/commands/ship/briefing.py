"""What the agent is told: the issue, its PRD, what maintainers have said, and what failed."""

from bot.agents.screenshots import MOST_PICTURES, gather
from bot.command import Context
from bot.commands.ship.records import Assignment
from bot.domain import Access, Image, Thread
from bot.services.github.feedback import Remark
from bot.services.models.interface import can_see
from bot.text.context import clip, excerpt
from bot.text.markers import IssueMarker, unmarked
from bot.text.secrets import redact
from bot.text.templates import counted, prompt

_ISSUE_TOKENS = 24_000
_PRD_TOKENS = 16_000
_FEEDBACK_TOKENS = 16_000


async def briefing(ctx: Context, assignment: Assignment, guide: str) -> tuple[str, list[Image], list[str]]:
    """Return the agent's task as a prompt, its screenshots, and notes on what did not fit."""
    heard = _Heard(ctx)
    issue = prd = pull = ""
    notes: list[str] = []
    remarks: list[Remark] = []
    if assignment.issue:
        thread = await ctx.step(ctx.github.thread, assignment.issue)
        issue = await heard.of(thread, _ISSUE_TOKENS, notes)
        if (marker := IssueMarker.read(thread.issue.body)) and marker.parent:
            prd = await heard.of(await ctx.step(ctx.github.thread, marker.parent), _PRD_TOKENS, notes)
    if assignment.pull:
        pull = await heard.of(await ctx.step(ctx.github.thread, assignment.pull), _FEEDBACK_TOKENS, notes)
        reviews = await ctx.step(ctx.github.feedback.reviews, assignment.pull)
        remarks += [remark for remark in reviews if await heard.counts(remark.by)]
        remarks += await ctx.step(ctx.github.feedback.failures, assignment.start)
    feedback = redact("\n\n".join(f"{remark.by} {remark.place}\n{remark.text}" for remark in remarks))
    if clip(feedback, _FEEDBACK_TOKENS) != feedback:
        notes.append("The agent did not see all of the reviews.")
    parts = {"issue": issue, "prd": prd, "pull": pull, "feedback": clip(feedback, _FEEDBACK_TOKENS), "guide": guide}
    if extra := len(heard.images[MOST_PICTURES:]):
        notes.append(f"The agent did not see {counted(extra, 'picture')}, past the limit of {MOST_PICTURES}.")
    task = prompt(__package__, "task", assignment=assignment, config=ctx.config, **parts)
    return task, heard.images[:MOST_PICTURES], notes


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
        issue = thread.issue.but(body=unmarked(thread.issue.body))
        ctx, heard = self._ctx, thread.but(issue=issue, comments=tuple(kept))
        found = excerpt(heard, tokens)
        images, unseen = await gather(ctx.repo, heard, ctx.step, can_see=can_see(ctx.agents.model))
        self.images += (image.but(name=f"#{issue.number}: {image.name}") for image in images)
        notes += filter(None, [found.left_out, unseen])
        return found.text
