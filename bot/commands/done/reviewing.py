"""Gets a change's alterations reviewed: once for each diff of a pull request, and on every run in a terminal."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.agents.code_tools import CodeTools
from bot.command import Context
from bot.commands.done import spending
from bot.commands.done.alterations import Alteration
from bot.commands.done.posting import CheckPoster
from bot.commands.done.review import MOST_REVIEWED, Quote, Review
from bot.commands.done.reviewer import Reviewer
from bot.commands.done.rules import Evaluation, account_quotes, of_changes, review_material, special_cases
from bot.commands.done.snapshot import LinkedIssue, Snapshot
from bot.config import Done
from bot.domain import Change
from bot.errors import Busy, Cancelled, GitError, GitHubError, SettingsError, TooLarge, WardmoteError
from bot.services.git.checkout import Checkout
from bot.services.git.grep import Query
from bot.services.processes.changes import apply_rules, apply_to_all
from bot.text.markers import digest

_MOST_OTHER_TESTS = 40
_SEARCH_SECONDS = 30


async def evaluate_pull(
    post: CheckPoster, changes: Sequence[Change], snapshot: Snapshot, commits: Sequence[str]
) -> Evaluation:
    """Evaluate a pull request with its alterations accounted for. `commits` are its own, the newest first."""
    ctx, settings, author = post.ctx, post.ctx.config.done, post.pull.author
    code = CodeTools(ctx.github, post.head)
    snapshot = replace(snapshot, other_tests=await other_tests(code, changes, settings, author))
    result = await apply_rules(of_changes.evaluate, changes, snapshot, settings, author=author)
    if not (alterations := _reviewable(result)):
        return result
    issue = await asyncio.to_thread(review_material.issue_text, snapshot.pull.issues if snapshot.pull else ())
    question = digest(await apply_to_all(of_changes.diff_id, changes, author=author), issue)
    review = await _remembered(post, question, commits, changes)
    if any(alteration.key not in review.accounts for alteration in alterations):
        if result.awaits_proof:  # it may add to the list, and one request costs less than two
            review = review.but(shortfall="the reviewer waits for the red-green proof.")
        else:
            review = await _ask(post, Reviewer(ctx, changes, issue, code, author), alterations, review)
    if review.accounts:
        post.state = post.state.remembering_review(question, review)
    if review == Review():
        return result
    return await apply_rules(of_changes.evaluate, changes, replace(snapshot, review=review), settings, author=author)


@dataclass(frozen=True)
class Branch:
    """Local work: where it left its base, what it changes since, and the issues that it closes."""

    checkout: Checkout
    fork: str
    changes: Sequence[Change]
    issues: Sequence[LinkedIssue]


async def evaluate_branch(
    ctx: Context, branch: Branch, snapshot: Snapshot, settings: Done, *, with_model: bool
) -> Evaluation:
    """Evaluate a local branch, with its alterations accounted for if a model may be asked."""
    checkout, changes = branch.checkout, branch.changes
    snapshot = replace(snapshot, other_tests=await other_tests(CodeTools(checkout, branch.fork), changes, settings))
    result = await apply_rules(of_changes.evaluate, changes, snapshot, settings)
    if not (with_model and (alterations := _reviewable(result))):
        return result
    if (review := _without_model(ctx, alterations, Review())) is None:
        async with checkout.draft() as (origin, draft):
            code = CodeTools(origin, await checkout.commit() or branch.fork, draft=draft)
            reviewer = Reviewer(ctx, changes, review_material.issue_text(branch.issues), code)
            review = await _reviewed(reviewer, alterations, Review())
    if review == Review():
        return result
    return await apply_rules(of_changes.evaluate, changes, replace(snapshot, review=review), settings)


def _reviewable(result: Evaluation) -> list[Alteration]:
    return [row.alteration for row in result.alterations[:MOST_REVIEWED]]


def _without_model(ctx: Context, alterations: Sequence[Alteration], known: Review) -> Review | None:
    """Return the review to go on with if no model is set up, or None if one is.

    Having none is no fault, so it is only mentioned where a reviewer could have settled something.
    """
    try:
        _ = ctx.agents.model
    except SettingsError as error:
        return known.but(shortfall=str(error)) if any(found.weight == "lost" for found in alterations) else known
    return None


async def _ask(post: CheckPoster, reviewer: Reviewer, alterations: Sequence[Alteration], known: Review) -> Review:
    ctx, occasion = post.ctx, post.occasion
    if (review := _without_model(ctx, alterations, known)) is not None:
        return review
    if refusal := await spending.refusal(ctx, occasion, post.pull):
        return known.but(shortfall=refusal)
    await post.announce("Reviewing the changes to the tests")
    review = await _reviewed(reviewer, alterations, known)
    return review.but(shortfall=review.shortfall + spending.promise(ctx, occasion)) if review.shortfall else review


async def _reviewed(reviewer: Reviewer, alterations: Sequence[Alteration], known: Review) -> Review:
    try:
        return await reviewer.review(alterations, known)
    except (Busy, GitHubError, Cancelled):
        raise  # so that the check is tried again, or stops
    except WardmoteError as error:
        return known.but(shortfall=str(error))


async def _remembered(post: CheckPoster, question: str, commits: Sequence[str], changes: Sequence[Change]) -> Review:
    """Return the review of this diff and issue text that the check has, here or on the last commit that it saw."""
    if review := post.state.reviews.get(question):
        return review
    earlier = await post.earlier_state(commits)
    if earlier is None or (review := earlier.reviews.get(question)) is None:
        return Review()
    # A rebase moves lines, and may take away a test that was quoted. Such an account is asked for again.
    quotes = [*(account.quote for account in review.accounts.values()), *(found.quote for found in review.unlisted)]
    texts = {(change.path, False): change.after or "" for change in changes}
    texts |= {(change.old_path, True): change.before or "" for change in changes}
    others = {quote.path for quote in quotes if quote and quote.path and (quote.path, quote.is_deleted) not in texts}
    for path, data in (await post.ctx.github.reader.read_all(post.head, others)).items():
        texts[path, False] = data.decode("utf-8-sig", "replace")
    return await asyncio.to_thread(_relocated, review, texts)


def _relocated(review: Review, texts: dict[tuple[str, bool], str]) -> Review:
    def moved(quote: Quote) -> Quote | None:
        return account_quotes.relocated(quote, texts.get((quote.path, quote.is_deleted), "")) if quote.path else quote

    accounts = {}
    for key, account in review.accounts.items():
        quote = account.quote and moved(account.quote)
        if quote or not account.quote:
            accounts[key] = account.but(quote=quote)
    unlisted = tuple(found.but(quote=moved(found.quote) or found.quote) for found in review.unlisted)
    return Review(accounts=accounts, unlisted=unlisted)


async def other_tests(code: CodeTools, changes: Sequence[Change], settings: Done, author: str = "") -> dict[str, str]:
    """Return the text of the untouched tests that hold a value which new source compares against."""
    # A search that costs too much leaves the tests in the diff, and nothing but a warning depends on it.
    with suppress(TooLarge, GitError, TimeoutError):
        is_wanted = settings.rules.weakening != "off"
        if is_wanted and (pattern := await apply_to_all(special_cases.search_pattern, changes, author=author)):
            changed = {change.path for change in changes}
            tests = [path for path in await code.sizes() if special_cases.is_test_code(path) and path not in changed]
            async with asyncio.timeout(_SEARCH_SECONDS):
                matching = await code.matching_files(Query(pattern, ignores_case=False), tests) if tests else []
            return await code.texts(sorted(set(matching) & set(tests))[:_MOST_OTHER_TESTS])
    return {}
