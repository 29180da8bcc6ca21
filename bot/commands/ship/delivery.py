"""Work becomes a commit and a pull request. Work that failed, or that GitHub refused, is kept for the next run."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from bot.command import Context, Invocation, Result
from bot.commands.ship import description, keeping, labels, rules
from bot.commands.ship.pushing import Placement, place
from bot.commands.ship.records import Assignment, AttemptMarker, Work
from bot.errors import WardmoteError
from bot.follow_ups import NextSlice
from bot.proposing import NewCommit, open_pull_request, raw_lfs_paths
from bot.services.git import lfs
from bot.services.github.proposals import Proposal
from bot.services.github.repo import RepoInfo
from bot.text.markers import IssueMarker, PullMarker
from bot.text.safe import defuse_plain
from bot.text.templates import Trusted, reply

_SUBJECT_CHARACTERS = 72


@dataclass
class _Delivery:
    """All that became of one run's work."""

    assignment: Assignment
    work: Work
    commit: NewCommit
    placed: Placement
    home: RepoInfo | None = None
    pull: Proposal | None = None
    """The pull request, if this run opened one."""
    kept: str = ""
    """The digest of the comments that hold the work, if its push was refused."""
    local_branch: str = ""
    """The branch of the user's checkout that has the work, if GitHub would keep it nowhere."""
    label: labels.OwnLabel = field(default_factory=labels.OwnLabel)
    is_unlabelled: bool = False
    is_described: bool = False
    """Whether a revision's proof is in the description."""

    @property
    def is_displaced(self) -> bool:
        """Whether the work is on a spare branch because someone has pushed to its own."""
        return bool(self.placed.draft) and not self.placed.refusal and not _is_withheld(self.assignment, self.work)

    @property
    def is_done(self) -> bool:
        return self.work.exit == "done" and not (self.is_displaced or self.placed.refusal)

    @property
    def is_default_base(self) -> bool:
        return self.home is None or self.home.branch == self.assignment.base


async def deliver(ctx: Context, assignment: Assignment, work: Work, *, no_sandbox: bool = False) -> Result:
    """Commit the work, propose it if it is done, and return the reply."""
    raw = await raw_lfs_paths(ctx, assignment.start, work.edits)
    edits = [edit for edit in work.edits if not rules.is_protected(edit.path) and edit.path not in raw]
    if raw:
        work = work.but(warnings=(lfs.refusal(raw), *work.warnings))
    subject = defuse_plain(" ".join((work.title or "Unfinished work").split()))[:_SUBJECT_CHARACTERS]
    reason = defuse_plain(work.why) if work.exit == "done" else "This has not passed the definition of done."
    commit = NewCommit(assignment.branch, assignment.start, edits, subject, reason)
    made = _Delivery(assignment, work, commit, Placement(commit.branch))
    if ctx.repo:
        await _publish(ctx, made)
    elif edits and ctx.checkout:
        made.placed = Placement(await ctx.checkout.branch_off(commit.branch, assignment.start, edits, commit.message))

    number = made.pull.number if made.pull else assignment.pull
    data = work.model_dump(mode="json", exclude={"edits"}) | {"files": [edit.path for edit in edits]}
    stop = made.placed.refusal or _loops_end(assignment, work)
    return Result(
        _reply(ctx, made),
        data | {"branch": made.placed.branch if edits or made.is_done else None, "pull": number},
        summary=reply(__package__, "summary", work=work),
        ok=made.is_done,
        marker=_marker(made) if ctx.thread else None,
        follow_ups=(
            *(ctx.check_of(number) if number and (edits or made.pull) else ()),
            *tell_loop(ctx, assignment.loop, stop, no_sandbox, is_built=made.is_done and not made.pull),
        ),
    )


def _is_withheld(assignment: Assignment, work: Work) -> bool:
    """Return whether this is a revision that failed.

    That stays off its pull request, or the next one would inherit its faults as given.
    """
    return assignment.pull is not None and work.exit != "done"


def _loops_end(assignment: Assignment, work: Work) -> str:
    """Return why the loop must stop after this work, or "" if it may go on.

    It stops on an exit that is no fault of this issue's, and that the next one would meet too.
    """
    if work.exit == "budget" and assignment.has_loops_last_dollars:
        return "It has reached its cost cap, set by `ship.loop_cost_usd`."
    return work.detail if work.exit in ("model", "error") else ""


async def _publish(ctx: Context, made: _Delivery) -> None:
    """Push the work or keep it, see to the issue's labels, and open or update the pull request."""
    assignment, work = made.assignment, made.work
    made.home = await ctx.step(ctx.github.info)
    made.placed = await place(ctx, assignment, made.commit, is_withheld=_is_withheld(assignment, work))
    if made.placed.refusal:
        pushable = work.but(edits=tuple(made.commit.edits))
        made.kept = await keeping.keep(ctx, assignment, pushable, is_committed=bool(made.placed.draft))
    if made.placed.refusal and not (made.placed.draft or made.kept) and ctx.checkout:
        with suppress(WardmoteError):  # the checkout may be of another repository, or lack the commit
            edits, message = made.commit.edits, made.commit.message
            made.local_branch = await ctx.checkout.branch_off(assignment.branch, assignment.start, edits, message)
    if assignment.issue and not assignment.pull:
        await _relabel(ctx, made, assignment.issue)
    if made.is_done and not assignment.pull:
        made.pull = await _open(ctx, made)
    elif made.is_done and assignment.pull and work.proof:
        made.is_described = await description.update(ctx, assignment.pull, work.proof.markdown)


async def _relabel(ctx: Context, made: _Delivery, issue: int) -> None:
    """Label the issue `hitl` if the agent needs a person, and take Wardmote's own label off once it is done."""
    made.label = await labels.own(ctx, issue)
    if made.work.exit == "done" and made.label.by:
        await labels.take_off(ctx, issue, made.label)
        made.label, made.is_unlabelled = labels.OwnLabel(), True
    elif made.work.exit != "done" and not made.label.by and not _loops_end(made.assignment, made.work):
        made.label = await labels.put_on(ctx, issue)


async def _open(ctx: Context, made: _Delivery) -> Proposal | None:
    assignment, work = made.assignment, made.work
    filed = IssueMarker.read(ctx.thread.issue.body) if ctx.thread else None
    text = reply(
        __package__,
        "pull",
        work=work,
        assignment=assignment,
        evidence=_evidence(made, description.section(work.proof.markdown) if work.proof else ""),
        is_default_base=made.is_default_base,
        is_slice=bool(filed and filed.parent),
    )
    pushed, marker = replace(made.commit, edits=()), PullMarker(asked_by=assignment.by)
    opened = await open_pull_request(ctx, pushed, base=assignment.base, description=text, marker=marker)
    return opened.pull if opened else None


def _evidence(made: _Delivery, in_place_of_proof: str | None = None) -> Trusted:
    """Return the agent's assumptions, the warnings and the proof, or else what is to stand for the proof."""
    text = reply(__package__, "evidence", work=made.work, assignment=made.assignment)
    proof = made.work.proof.markdown.strip() if made.work.proof else ""
    return Trusted(text.replace(proof, in_place_of_proof)) if proof and in_place_of_proof else text


def _marker(made: _Delivery) -> AttemptMarker:
    return AttemptMarker(
        branch=made.assignment.branch,
        base=made.assignment.base,
        start=made.assignment.start,
        draft=made.placed.draft,
        kept=made.kept,
        labelled_by=made.label.by,
        took_afk=made.label.took_afk,
    )


def _reply(ctx: Context, made: _Delivery) -> str:
    assignment, placed, home = made.assignment, made.placed, made.home.url if made.home else ""
    against = "" if made.is_default_base else f"{quote(assignment.base)}..."
    return reply(
        __package__,
        "result",
        work=made.work,
        assignment=assignment,
        placed=placed,
        pull=made.pull,
        home=home,
        compare_url=f"{home}/compare/{against}{quote(placed.branch)}?expand=1" if home and placed.branch else "",
        quoted_refspec=shlex.quote(f"{placed.draft}:refs/heads/{assignment.branch}"),
        evidence=_evidence(made, "The description has the new proof." if made.is_described else None),
        most_revisions=ctx.config.ship.revisions,
        has_edits=bool(made.commit.edits),
        has_thread=ctx.thread is not None,
        is_default_base=made.is_default_base,
        is_displaced=made.is_displaced,
        is_withheld=_is_withheld(assignment, made.work),
        local_branch=made.local_branch,
        is_kept=bool(made.kept),
        is_labelled=bool(made.label.by),
        is_unlabelled=made.is_unlabelled,
    )


def tell_loop(
    ctx: Context, loop: int | None, stop: str, no_sandbox: bool = False, *, is_built: bool = False
) -> tuple[Invocation, ...]:
    """Return the follow-up that tells the loop on PRD `loop` how this slice ended, or none if there is no loop."""
    cost = ctx.agents.budget.spend.cost_usd
    finished = NextSlice(issue=ctx.invocation.issue, cost_usd=cost, stop=stop, no_sandbox=no_sandbox, is_built=is_built)
    return (ctx.invocation.follow_up(finished, loop),) if loop else ()
