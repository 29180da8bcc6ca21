"""The check on a pull request: gather, judge, let the rules decide, and post."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bot.agents.code_tools import CodeTools
from bot.command import Context, Invocation, Result
from bot.commands.done import approvals, gather, picking, proving, remembered, reviewing, rules, spending
from bot.commands.done.joint_reading import JointReading
from bot.commands.done.judge import Background, FirstReader, judge
from bot.commands.done.people import People
from bot.commands.done.posting import CheckPoster, Overtaken, supersede
from bot.commands.done.rules import ci, ci_criteria, evidence, linked, of_changes, tool_runs
from bot.commands.done.snapshot import Criterion, File, Gap, LinkedIssue, PullRequest, Snapshot
from bot.commands.done.titles import titled
from bot.commands.done.untouched import untouched
from bot.domain import Change
from bot.errors import Busy, GitHubError, TooLarge, WardmoteError
from bot.follow_ups import CheckPull
from bot.services.processes.changes import apply_rules, apply_to_all
from bot.services.skill_files import CommittedSkills
from bot.text.markers import digest

_MOST_TRIES = 3
_MOST_WORKFLOWS = 100
_LAG_SECONDS = 10
_RETRY_SECONDS = (5, 120, 1_800)


async def check(ctx: Context, occasion: CheckPull) -> Result:
    """Evaluate a pull request and post its check, with a follow-up if it must be looked at again."""
    if await _is_an_outsiders_noise(ctx, occasion):
        return Result("")
    post = await CheckPoster.open(ctx, occasion)
    if occasion.superseded and (post is None or post.head != occasion.superseded):
        await supersede(ctx, occasion.superseded)
    if post is None or _is_old_news(ctx, occasion, post):
        return Result("")
    again = occasion.but(only_ci=False, tries=occasion.tries + 1)
    try:
        result = await _evaluate(ctx, occasion, post)
    except Overtaken:
        # Whichever of the two read GitHub first, reading it once more gives the newest result.
        return Result("", follow_ups=post.later(again, 0) if again.tries <= _MOST_TRIES else ())
    if delay := spending.until_model_is_asked_again(ctx, occasion):
        return replace(result, follow_ups=post.later(again.but(anew=False), delay))
    if ctx.is_app and again.tries <= _MOST_TRIES and post.is_ahead_of_api:
        return replace(result, follow_ups=post.later(again, _LAG_SECONDS))
    if ctx.is_app and post.ci_may_start and not occasion.is_queued and result.data["verdict"] == "pending":
        # If no CI ever starts, no event will say so.
        look = CheckPull(commit=post.commit, only_ci=True)
        return replace(result, follow_ups=post.later(look, ctx.config.done.ci_start_seconds))
    return result


async def withdraw(ctx: Context, occasion: CheckPull, error: WardmoteError) -> tuple[Invocation, ...]:
    """Mark the check as undetermined after an error, and return any retry.

    An earlier green must not stand for something that could not be evaluated. Only the App retries, and only after an
    error from GitHub or a wait for its author's other changes.
    """
    gap = Gap(message=str(error))
    unknown = rules.Evaluation(
        verdict="undetermined", criteria=(), findings=(), undetermined=(gap.message,), notes=(), gaps=(gap,)
    )
    with suppress(GitHubError, Overtaken):
        if post := await CheckPoster.open(ctx, occasion, with_ci=False):
            await post.publish(unknown)
    if not (ctx.is_app and isinstance(error, GitHubError | Busy) and occasion.tries < len(_RETRY_SECONDS)):
        return ()
    again = occasion.but(only_ci=False, tries=occasion.tries + 1)
    return (ctx.invocation.follow_up(again, ctx.invocation.issue, _RETRY_SECONDS[occasion.tries]),)


async def _is_an_outsiders_noise(ctx: Context, occasion: CheckPull) -> bool:
    """Return whether someone without write access caused this run, and gave the check nothing new to say.

    Their comments never count. Their edit of an issue is shown once, so further ones cost no evaluation and no write.
    """
    if occasion.commenter:
        return not await ctx.step(ctx.github.vouches, occasion.commenter)
    if not occasion.outside_edit or occasion.tries:
        return False
    post = await CheckPoster.open(ctx, occasion, with_ci=False)
    if post is None or post.state.issues is None:
        return post is None
    shown = post.state.issues.get(f"#{occasion.outside_edit}")
    if shown in (None, linked.EDITED):
        return True
    issue = await ctx.step(ctx.github.issues.get, occasion.outside_edit)
    return issue is None or shown in await asyncio.to_thread(linked.fingerprints, titled(issue.title, issue.body))


def _is_old_news(ctx: Context, occasion: CheckPull, post: CheckPoster) -> bool:
    """Return whether the event cannot change the verdict, so that the App may skip the evaluation.

    Most events only say that one more CI job has started or passed. In Actions nothing is skipped, as one job stands in
    for all the events that came while it waited.
    """
    if not (ctx.is_app and post.state.ci):
        return False
    return post.is_after_a_newer_push or (occasion.only_ci and post.state.ci == _ci_digest(ctx, post))


def _ci_digest(ctx: Context, post: CheckPoster) -> str:
    """Return a digest of all in CI that can change the verdict. A criterion can name a check that is not required."""
    standing = ci.standing(post.ci, ctx.config.done.checks, may_start=post.ci_may_start)
    if any(judgement.checks for judgement in post.state.judgements.values()):
        return digest(standing.digest, ci_criteria.ci_results(post.ci))
    return standing.digest


async def _evaluate(ctx: Context, occasion: CheckPull, post: CheckPoster) -> Result:
    pull, settings = post.pull, ctx.config.done
    history = await ctx.step(ctx.github.history.of_pull, pull.number)
    for commit in history.pending if ctx.is_action else ():  # a job is not told which head a push replaced
        if commit != post.head:
            await supersede(ctx, commit)
    people = People(ctx, pull, history.revisions)
    # These are no steps: they can be read again, and a copy of every diff would swell the database.
    comparison = await ctx.github.commits.compare(pull.base, post.head)
    try:
        changes, is_whole = await ctx.github.reader.changes(comparison.fork, post.head), True
    except TooLarge:
        changes, is_whole = [], False
    files = [File(change) for change in changes]
    exemptions = await gather.exemptions(ctx, pull, history, comparison, people)
    if await gather.adds_only_records(ctx, changes, post.head):
        exemptions |= {"decision record"}
    # A dependency bot quotes release notes, whose links are another project's.
    links = gather.Links() if "dependency bot" in exemptions else await gather.linked(ctx, pull, history, people)
    demanding = links.issues if settings.rules.criteria != "off" else []
    picked = await picking.for_pull(ctx, post, demanding, history.commits) if is_whole else {}
    listed, notes = await asyncio.to_thread(linked.criteria_of, demanding, picked)
    notes += linked.unchecked(links.tickets) if settings.rules.criteria != "off" else []

    consents = await people.consents_in_comments()
    removers = dict.fromkeys(login for issue in links.issues for login in issue.hitl_removed_by)
    facts = PullRequest(
        commit=post.head,
        ci=post.ci,
        ci_may_start=post.ci_may_start,
        is_draft=pull.is_draft,
        is_whole=is_whole,
        issues=links.issues,
        unreadable=links.unreadable if settings.rules.criteria != "off" else (),
        unlinked=links.unlinked,
        unlinked_hitl=links.unlinked_hitl,
        has_wiped_description=any(revision.text is None for revision in history.revisions),
        approvers=frozenset([login for login in removers if await people.may_consent(login)]),
        exemptions=exemptions,
        kept_links=links.kept,
        may_have_lost_links=links.may_be_incomplete,
    )
    proof = None
    if settings.rules.proof != "off" and not (exemptions or pull.is_draft):
        has_logic = await apply_rules(of_changes.has_logic, changes, settings, author=pull.author)
        proof = await proving.of_pull(ctx, occasion, post, comparison.fork) if has_logic else None
    has_issue = bool(links.issues or links.unreadable)
    snapshot = replace(
        Snapshot([], listed, has_issue, linked.is_hitl(facts), pull=facts, proof=proof),
        skills=await gather.skills(CommittedSkills(ctx.github.reader, post.head), files, settings),
        untouched=await untouched(ctx.github.reader, comparison.fork, changes, settings, pull.author),
        other_tests=await reviewing.other_tests(CodeTools(ctx.github, post.head), changes, settings, pull.author),
    )

    review = await reviewing.PullReview.open(post, people, changes, snapshot, history.commits)
    joint, criteria = JointReading(review.reviewer), listed
    if is_whole:
        reader = None if review.waits else joint.ask
        criteria = await _judged(post, listed, files, history.commits, comparison.fork, demanding, reader)
    if any(map(tool_runs.relied_on, criteria)):
        runs = await _what_ci_runs(post, has_proof=proof is not None)
        criteria = [tool_runs.checked(criterion, runs) for criterion in criteria]
    if snapshot.is_hitl or any(criterion.status == "needs-human" for criterion in criteria):
        consents += await approvals.of_head(ctx, post, people, comparison.fork, changes)
    reviewed = await review.finish(joint.for_reviewer)

    snapshot = replace(snapshot, criteria=criteria, review=reviewed, pull=replace(facts, consents=consents))
    result = await apply_rules(of_changes.evaluate, changes, snapshot, settings, author=pull.author)
    post.state = post.state.but(issues={issue.name: linked.fingerprint(issue) for issue in demanding})
    deleted = {file.path: comparison.fork for file in files if file.change.after is None}
    return await post.publish(
        result.but(notes=(*notes, *result.notes)), ci=_ci_digest(ctx, post), found_at=deleted, fork=comparison.fork
    )


async def _what_ci_runs(post: CheckPoster, *, has_proof: bool) -> tool_runs.CiRuns:
    """Return what code can see of the commands and checks that run on the pull request."""
    code = CodeTools(post.ctx.github, post.head)
    paths = [path for path in await code.sizes() if path.startswith(".github/workflows/")]
    texts = await code.texts(paths) if len(paths) <= _MOST_WORKFLOWS else {}
    workflows = [Change(path=path, old_path=path, before=None, after=text) for path, text in texts.items()]
    runs = await apply_rules(tool_runs.of_workflows, workflows, author=post.pull.author)
    if has_proof:
        runs = runs.plus(tool_runs.of_verify(post.ctx.config.verify.checks.values()))
    return runs.plus(tool_runs.of_checks(post.ci))


async def _judged(
    post: CheckPoster,
    listed: list[Criterion],
    files: list[File],
    commits: Sequence[str],
    fork: str,
    issues: Sequence[LinkedIssue],
    first_reader: FirstReader | None,
) -> list[Criterion]:
    """Return the criteria with their judgements, reusing those that the check remembers.

    The model is asked about each criterion once for each diff, so asking again cannot fish for a "met". What it
    judged by looking outside the diff is asked again after a rebase, and all of it after an edit of the issues' prose.
    """
    if not (questions := [criterion for criterion in listed if not evidence.is_about_ci(criterion)]):
        return listed
    ctx, changes = post.ctx, [file.change for file in files]
    diff = await apply_to_all(of_changes.diff_id, changes, author=post.pull.author)
    keys = {criterion.id: digest(diff, criterion.text) for criterion in questions}
    known = await post.judgements(set(keys.values()), commits)
    if post.state.judged and not known.keys() >= set(keys.values()):  # an earlier release may have judged this commit
        first = await apply_to_all(of_changes.first_diff_id, changes, author=post.pull.author)
        known |= {keys[c.id]: known[key] for c in questions if (key := digest(first, c.text)) in known}
    standing = ci.standing(post.ci, ctx.config.done.checks, may_start=post.ci_may_start)
    is_green = not (standing.failed or standing.missing or standing.is_waiting)
    prose = await asyncio.to_thread(linked.prose_id, issues, listed)
    now = remembered.Circumstances(fork, prose, is_green, was_asked=post.occasion.asked)
    known = {key: answer for key, answer in known.items() if now.holds(answer)}
    background = Background(issues, ci_criteria.ci_results(post.ci))
    fresh = await _ask(post, [c for c in questions if keys[c.id] not in known], files, background, first_reader)
    answers = known | {keys[criterion.id]: now.kept(criterion) for criterion in fresh}
    current = {key: answers[key] for key in keys.values() if key in known or answers[key].rests_on}
    post.state = post.state.remembering(current | known, needed=len(current))
    by_path = {file.path: file for file in files}
    return await asyncio.to_thread(
        lambda: [remembered.answered(c, answers[keys[c.id]], by_path) if c.id in keys else c for c in listed]
    )


async def _ask(
    post: CheckPoster,
    criteria: list[Criterion],
    files: list[File],
    background: Background,
    first_reader: FirstReader | None,
) -> list[Criterion]:
    ctx, occasion = post.ctx, post.occasion

    def unjudged(reason: str) -> list[Criterion]:
        return [criterion.but(reason=f"Not judged: {reason}") for criterion in criteria]

    if not criteria:
        return []
    if refusal := await spending.refusal(ctx, occasion, post.pull):
        return unjudged(refusal)
    await post.announce("Judging the criteria")
    try:
        code = CodeTools(ctx.github, post.head)
        judged = await judge(ctx, criteria, files, post.pull.author, code, background, first_reader)
    except Busy:
        raise  # so that the check is tried again
    except WardmoteError as error:
        return unjudged(str(error))
    if promise := spending.promise(ctx, occasion):
        return [c if c.rests_on else c.but(reason=c.reason + promise) for c in judged]
    return judged
