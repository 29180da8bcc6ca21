"""Where a draft is kept: in a comment, in a pull request, or in a file of a terminal's user."""

from dataclasses import dataclass
from itertools import count

from bot.command import Context, Invocation
from bot.commands.write_prd import render
from bot.commands.write_prd.document import Document
from bot.domain import Edit, Thread
from bot.errors import UsageError
from bot.formats import drafts
from bot.formats.drafts import PostedDraft
from bot.formats.passages import decode
from bot.proposing import NewCommit, open_pull_request, push
from bot.services.durable.steps import step_named
from bot.services.github.proposals import Proposal
from bot.text.markers import DraftMarker, PullMarker
from bot.text.safe import defuse_plain

_EDITED_MEANWHILE = "Someone edited the draft while this ran, so it was left as it is. Type `/write-prd` again."


@dataclass(frozen=True)
class Earlier:
    """The draft that there is, with what its marker remembers. Its text is empty if there is none."""

    text: str = ""
    marker: DraftMarker = DraftMarker()  # noqa: RUF009 (it is frozen)
    url: str = ""
    comment: PostedDraft | None = None
    """The reply that holds it, unless it is a file."""
    is_unreported: bool = False
    """Whether the last reply does not tell of it, as when a run died after its push."""


@dataclass(frozen=True)
class Branch:
    """The branch that proposes a draft, or is to."""

    name: str
    start: str
    """The commit that it is at, or begins at."""
    exists: bool
    pull: Proposal | None


@dataclass(frozen=True)
class Place:
    """The draft that there is, and where the next one goes. Without a path, that is the reply."""

    earlier: Earlier
    path: str = ""
    branch: Branch | None = None
    renames: str = ""
    """The path that the draft was proposed under until now, if that is another and was never merged."""

    @property
    def must_be_written(self) -> bool:
        """Whether the draft has to be written even if none of its words change."""
        is_unproposed = self.branch is not None and self.branch.exists and self.branch.pull is None
        return is_unproposed or self.earlier.is_unreported or self.path != self.earlier.marker.path


@dataclass(frozen=True)
class Delivery:
    """What came of putting a draft in its place."""

    pull: int | None = None
    url: str = ""
    follow_ups: tuple[Invocation, ...] = ()


async def find(ctx: Context, typed: str, remembered: str) -> Place:
    """Return the place for the path that was `typed` now, or else for the last draft's, or the one `remembered`."""
    if ctx.thread is None:
        return await _on_disk(ctx, typed or remembered)
    posted = drafts.posted(ctx.thread)
    path = typed or (posted[-1].marker.path if posted else remembered)
    if not path:
        return Place(_in_comment(posted))

    home = await ctx.step(ctx.github.commit)
    if home is None:
        raise UsageError("The repository has no commit to open a pull request against. Leave the path out.")
    branch = await _branch(ctx, ctx.thread, posted, home)
    last = posted[-1].marker if posted else DraftMarker()
    is_proposed = branch.pull is not None and path == last.path
    if not is_proposed and await _read(ctx, path, home) is not None and not await _may_be_merged(ctx, posted, path):
        if posted and not typed:
            return Place(_in_comment(posted))
        raise _taken(path)
    has_file = branch.exists or await _may_be_merged(ctx, posted, last.path)
    earlier = await _on_branch(ctx, branch, last, path) if has_file else None
    if earlier is None:
        # A pull request that was closed takes its path with it.
        is_withdrawn = bool(posted) and not typed
        return Place(_in_comment(posted)) if is_withdrawn else Place(_in_comment(posted), path, branch)
    old_path = earlier.marker.path
    if old_path == path:
        return Place(earlier, path, branch)
    if await _read(ctx, path, branch.start) is not None and not any(draft.marker.path == path for draft in posted):
        raise _taken(path)
    is_merged = await _read(ctx, old_path, home) is not None and await _may_be_merged(ctx, posted, old_path)
    return Place(earlier, path, branch, "" if is_merged else old_path)


async def deliver(ctx: Context, place: Place, text: str, title: str) -> Delivery:
    """Put a draft in its place, unless that is the reply. Raise UsageError if the earlier one has changed meanwhile."""
    if ctx.thread and place.earlier.comment:
        now = drafts.posted(await ctx.step(ctx.github.thread, ctx.thread.issue.number))
        if any(draft.url == place.earlier.url and draft.text() != place.earlier.text for draft in now):
            raise UsageError(_EDITED_MEANWHILE)
    if place.branch:
        return await _propose(ctx, place, place.branch, text, title)
    if place.path and ctx.checkout:
        if (await _on_disk(ctx, place.path)).earlier.text != place.earlier.text:
            raise UsageError(_EDITED_MEANWHILE)
        file = ctx.checkout.root / place.path
        ctx.checkout.write(str(file.parent), {file.name: text})
    return Delivery()


def _in_comment(posted: list[PostedDraft]) -> Earlier:
    latest = drafts.in_comment(posted)
    return Earlier(latest.text(), latest.marker, latest.url, latest) if latest else Earlier()


async def _on_branch(ctx: Context, branch: Branch, last: DraftMarker, path: str) -> Earlier | None:
    """Return the draft that a branch has under its last path, or else under `path`, or None if it has none.

    The branch can be ahead of the `last` reply: a run may have died after its push, or a person renamed the file.
    """
    text = await _read(ctx, last.path, branch.start) if last.path else None
    is_own_tip = branch.exists and await ctx.step(ctx.github.proposals.is_own_commit, branch.start)
    is_unreported = False
    # A first push that has no reply is made again, as that reply may have been deleted to start over.
    if text is None and branch.exists and (last.path or not is_own_tip):
        text, last, is_unreported = await _read(ctx, path, branch.start), last.but(path=path), True
    if not text:
        return None
    if is_own_tip and (written := Document.read(text).digests) != last.written:
        last, is_unreported = last.but(written=written), True
    return Earlier(text, last, branch.pull.url if branch.pull else "", is_unreported=is_unreported)


async def _may_be_merged(ctx: Context, posted: list[PostedDraft], path: str) -> bool:
    """Return whether a draft was proposed under this path, and was merged or else never had a pull request.

    Many PRDs are called `docs/prd.md`, so a file of that name on the default branch may be another idea's.
    """
    for name in dict.fromkeys(draft.marker.branch for draft in posted if path and draft.marker.path == path):
        pulls = await ctx.step(ctx.github.proposals.of_branch, name)
        if not pulls or any(pull.is_merged for pull in pulls):
            return True
    return False


async def _on_disk(ctx: Context, path: str) -> Place:
    data = await ctx.checkout.file(path) if ctx.checkout and path else None
    text = decode(data, path) if data else ""
    if text.strip() and not drafts.SOURCE.search(text.replace("\r", "")):
        raise _taken(path)
    return Place(Earlier(text, DraftMarker(path=path)) if text.strip() else Earlier(), path)


def _taken(path: str) -> UsageError:
    return UsageError(
        f"`{path}` exists, and is not this idea's draft, so it was left as it is. Name a new file, or type "
        f"`/split-prd {path}` to split that one. If you only meant to mention it, start with another word."
    )


async def _read(ctx: Context, path: str, commit: str) -> str | None:
    @step_named("read_draft")
    async def read(path: str, commit: str) -> str | None:
        data = await ctx.github.file(path, commit)
        return None if data is None else decode(data, path)

    return await ctx.step(read, path, commit)


async def _branch(ctx: Context, thread: Thread, posted: list[PostedDraft], home: str) -> Branch:
    """Return the branch of the draft's open pull request, or else the first of the issue's that has never had one."""
    proposals, stem = ctx.github.proposals, f"{ctx.config.branch_prefix}prd-{thread.issue.number}"
    name = next((draft.marker.branch for draft in reversed(posted) if draft.marker.branch), stem)
    numbers = count(2)
    while (pulls := await ctx.step(proposals.of_branch, name)) and not any(pull.is_open for pull in pulls):
        name = f"{stem}-{next(numbers)}"
    tip = await ctx.step(proposals.tip, name)
    return Branch(name, tip or home, tip is not None, next((pull for pull in pulls if pull.is_open), None))


async def _propose(ctx: Context, place: Place, branch: Branch, text: str, title: str) -> Delivery:
    """Commit the draft on top of whatever people have committed, and open a pull request if there is none."""
    edits = [] if await _read(ctx, place.path, branch.start) == text else [Edit.of(place.path, text.encode())]
    if place.renames:
        edits.append(Edit.of(place.renames, None))
    verb = "Revise" if place.earlier.marker.path else "Add"
    commit = NewCommit(branch.name, branch.start, edits, defuse_plain(f"{verb} the PRD: {title}"))
    if branch.pull:  # whose title and description are people's to edit
        if edits and not await push(ctx, commit):
            raise UsageError(_EDITED_MEANWHILE)
        return Delivery(branch.pull.number, branch.pull.url, ctx.check_of(branch.pull.number))
    by = ctx.invocation.actor or await ctx.step(ctx.github.login)
    opened = await open_pull_request(
        ctx,
        commit,
        base=(await ctx.step(ctx.github.info)).branch,
        description=render.reply("pull", issue=ctx.invocation.issue, by=by),
        marker=PullMarker(asked_by=by, files=(place.path,)),
    )
    if opened is None:
        raise UsageError(_EDITED_MEANWHILE)
    return Delivery(opened.pull.number if opened.pull else None, opened.url, opened.follow_ups)
