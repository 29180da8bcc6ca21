"""Gets a change's alterations reviewed: once for each diff of a pull request, and on every run in a terminal."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from bot.agents.code_tools import CodeTools
from bot.commands.done import spending
from bot.commands.done.alterations import Alteration
from bot.commands.done.people import People
from bot.commands.done.posting import CheckPoster
from bot.commands.done.review import MOST_REVIEWED, Quote, Review
from bot.commands.done.reviewer import FirstAnswer, Reviewer
from bot.commands.done.rules import account_quotes, awaits_proof, of_changes, review_material, special_cases
from bot.commands.done.snapshot import LinkedIssue, Snapshot, Wording
from bot.config import Done
from bot.domain import Change
from bot.errors import Busy, Cancelled, GitError, GitHubError, SettingsError, TooLarge, WardmoteError
from bot.services.git.grep import Query
from bot.services.processes.changes import apply_rules, apply_to_all
from bot.text.markers import digest

_MOST_OTHER_TESTS = 40
_SEARCH_SECONDS = 30


async def alterations(
    changes: Sequence[Change], snapshot: Snapshot, settings: Done, author: str = ""
) -> list[Alteration]:
    """Return the alterations that a reviewer is asked about."""
    return (await apply_rules(of_changes.alterations, changes, snapshot, settings, author=author))[:MOST_REVIEWED]


@dataclass(frozen=True)
class PullReview:
    """The review of a pull request's alterations, with what the check remembers of it."""

    post: CheckPoster
    reviewer: Reviewer
    question: str = ""
    """A digest of the diff and the issues' text, under which the review is remembered."""
    waits: bool = False
    """Whether it waits for the proof, which may add to the list: one request costs less than two."""

    @classmethod
    async def open(
        cls, post: CheckPoster, people: People, changes: Sequence[Change], snapshot: Snapshot, commits: Sequence[str]
    ) -> Self:
        """List the alterations and recall their accounts. `commits` are the pull request's own, the newest first."""
        ctx, settings, author = post.ctx, post.ctx.config.done, post.pull.author
        code = CodeTools(ctx.github, post.head)
        if not (listed := await alterations(changes, snapshot, settings, author)):
            return cls(post, Reviewer(ctx, changes, "", code, listed))
        issues = snapshot.pull.issues if snapshot.pull else ()
        issue = await asyncio.to_thread(review_material.issue_text, issues)
        question = digest(await apply_to_all(of_changes.diff_id, changes, author=author), issue)
        known = await _remembered(post, question, commits, changes)
        reviewer = Reviewer(ctx, changes, issue, code, listed, known, author, await _vouched(people, issues))
        return cls(post, reviewer, question, awaits_proof(snapshot, settings))

    async def finish(self, given: FirstAnswer | None) -> Review:
        """Return the review, having asked for what it lacks where that is allowed, and remember it."""
        review = await self._ask(given) if self.reviewer.is_needed else self.reviewer.known
        if review.accounts:
            self.post.state = self.post.state.remembering_review(self.question, review)
        return review

    async def _ask(self, given: FirstAnswer | None) -> Review:
        post, reviewer = self.post, self.reviewer
        if self.waits:
            return reviewer.known.but(shortfall="the reviewer waits for the red-green proof.")
        if (review := _without_model(reviewer)) is not None:
            return review
        if refusal := await spending.refusal(post.ctx, post.occasion, post.pull):
            return reviewer.known.but(shortfall=refusal)
        await post.announce("Reviewing the changes to the tests")
        review = await _reviewed(reviewer, given)
        promise = spending.promise(post.ctx, post.occasion)
        return review.but(shortfall=review.shortfall + promise) if review.shortfall else review


async def _vouched(people: People, issues: Sequence[LinkedIssue]) -> str | None:
    """Return the part of the issues that may call for an outsider's change to the tests, or None if all of it may.

    Anyone can open an issue and link it, so its text would otherwise be a description that the reviewer believes.
    """
    if not issues or await people.vouches(people.pull.author):
        return None
    texts = []
    for issue in issues:
        is_here = issue.name.startswith("#")  # another repository's workflows have the login of this one's
        is_vouched = await (people.vouches(issue.author) if is_here else people.can_write(issue.author))
        texts.append(issue if is_vouched else issue.but(standing=Wording()))
    return None if texts == list(issues) else await asyncio.to_thread(review_material.issue_text, texts)


async def of_branch(reviewer: Reviewer, given: FirstAnswer | None) -> Review:
    """Return the review of a local branch, which is empty if there is nothing to ask or no model is set up."""
    if not reviewer.is_needed:
        return Review()
    review = _without_model(reviewer)
    return await _reviewed(reviewer, given) if review is None else review


def _without_model(reviewer: Reviewer) -> Review | None:
    """Return the review to go on with if no model is set up, or None if one is.

    Having none is no fault, so it is only mentioned where a reviewer could have settled something.
    """
    try:
        _ = reviewer.ctx.agents.model
    except SettingsError as error:
        is_missed = any(found.weight == "lost" for found in reviewer.alterations)
        return reviewer.known.but(shortfall=str(error)) if is_missed else reviewer.known
    return None


async def _reviewed(reviewer: Reviewer, given: FirstAnswer | None) -> Review:
    try:
        return await reviewer.review(given)
    except (Busy, GitHubError, Cancelled):
        raise  # so that the check is tried again, or stops
    except WardmoteError as error:
        return reviewer.known.but(shortfall=str(error))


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
        if quote or account.status not in ("kept", "intended"):  # a full marker may have kept no quote to look for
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
