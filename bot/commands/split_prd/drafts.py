"""Decides whether `/split-prd` takes the draft that `/write-prd` left in the thread, and reads that draft."""

from dataclasses import dataclass

from bot.command import Context
from bot.commands.split_prd.prd import PrdSource
from bot.domain import Issue
from bot.errors import UsageError
from bot.formats import drafts
from bot.formats.drafts import PostedDraft
from bot.services.durable.steps import step_named
from bot.text.templates import counted

DRAFT = PrdSource(ref="draft")
"""The source of a PRD that is the latest draft in the issue's comments, and not the issue's body."""

_BODY = PrdSource()


@dataclass(frozen=True)
class Choice:
    """The PRD that is to be split, on an issue that has a draft."""

    source: PrdSource
    note: str
    """A sentence for the reply, which says what was taken."""
    is_same_work: bool = False
    """Whether it may take the place of the backlog's PRD, however few words the two share."""


async def choose(ctx: Context, typed: str, last: PrdSource, *, is_filed: bool) -> Choice | None:
    """Return the PRD that a bare `/split-prd` means, or the word `draft` or `issue` after it.

    Return None if the thread has no draft, or something else was typed. `last` is the source of the latest plan, and
    `is_filed` says whether any of its issues exist. A backlog stays with its PRD until someone asks for the draft.
    """
    posted = drafts.posted(ctx.thread) if ctx.thread else []
    word = typed.lower()
    if not posted or word not in ("", "draft", "issue"):
        return None
    latest = posted[-1]
    link = f"[the draft PRD]({latest.url})"
    if word == "issue":
        return Choice(_BODY, f"The PRD is this issue's text, and not {link}.", is_same_work=last == DRAFT)
    is_drafted = last == DRAFT or (bool(last.path) and any(draft.marker.path == last.path for draft in posted))
    if not word and not is_drafted and (is_filed or last.path):
        name = f"`{last.path}`" if last.path else "this issue's text"
        return Choice(last, f"The PRD is {name}, as before. To go over to {link}, type `/split-prd draft`.")
    if latest.marker.path:
        return await _proposed(ctx, latest, _BODY if word else last)
    note = f"The PRD is {link}. For this issue's own text, type `/split-prd issue`."
    if assumed := latest.text().count("<sub><kbd>assumption</kbd>"):
        note += f" The draft still has {counted(assumed, 'assumption')}, which the plan takes as decided."
    return Choice(DRAFT, note, is_same_work=is_drafted or last == _BODY)


async def _proposed(ctx: Context, draft: PostedDraft, last: PrdSource) -> Choice:
    """Return the file that a draft was proposed as. Raise UsageError if it has not reached the default branch."""
    path, repo = draft.marker.path, ctx.github

    @step_named("has_file")
    async def has_file(path: str) -> bool:
        return await repo.file(path) is not None

    note = f"The PRD is `{path}`, which [`/write-prd` drafted]({draft.url})."
    if last.path == path and last.ref:
        return Choice(last, f"{note} It was read from `{last.ref}`, as before.")
    pulls = await ctx.step(repo.proposals.of_branch, draft.marker.branch)
    waiting = next((pull for pull in pulls if pull.is_open), None)
    if not await ctx.step(has_file, path):
        where = f"#{waiting.number}" if waiting else f"the branch `{draft.marker.branch}`"
        raise UsageError(
            f"The draft PRD, `{path}`, is not on the default branch. Merge {where}, and type `/split-prd` again. "
            "For this issue's own text, type `/split-prd issue`."
        )
    if waiting:
        note += f" The changes in #{waiting.number} are not merged, so they were left out."
    return Choice(PrdSource(path=path), note, is_same_work=True)


async def read(ctx: Context, parent: Issue) -> tuple[str, str]:
    """Return the text of the latest draft that a comment on this issue holds, and that comment's URL."""
    thread = ctx.thread
    if thread is None or thread.issue.number != parent.number:
        thread = await ctx.step(ctx.github.thread, parent.number)
    in_comments = [draft for draft in drafts.posted(thread) if not draft.marker.path]
    if not in_comments:
        raise UsageError(
            "The draft that was split here is gone, or was posted from a terminal. Type `/write-prd` for another."
        )
    return in_comments[-1].text(), in_comments[-1].url
