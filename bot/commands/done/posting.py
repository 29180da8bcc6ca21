"""One evaluation's dealings with the check run on its commit, and with the one comment."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self, TypeVar

from bot.command import Context, Invocation, Result
from bot.commands.done import render
from bot.commands.done.rules import Evaluation
from bot.commands.done.rules.ci import has_result, until_workflows_end
from bot.commands.done.snapshot import Criterion, Gap
from bot.commands.done.state import CheckMarker
from bot.domain import TIME_FORMAT, Pull, Reported
from bot.errors import WardmoteError
from bot.follow_ups import CheckPull
from bot.services.durable.steps import step_named
from bot.services.github.checks import CheckRun, CommitChecks
from bot.text.markers import CheckId, RunMarker, digest

T = TypeVar("T")

_COMMENT = RunMarker(key="definition-of-done", status="done")
_EARLIER_COMMITS = 5
_TRIES_BESIDE_TWINS = 5
_NO_STATUS = (
    "This job may not write commit statuses, so the check can vanish when another workflow runs again. "
    "Run `wardmote init` to update the workflows, or give the job `statuses: write`."
)


class Overtaken(Exception):
    """The signal that another evaluation has posted since this one began."""


@step_named("clock")
async def clock() -> str:
    """Return the current time in UTC. Call it as a step, so that a resumed run sees the same time."""
    return datetime.now(UTC).strftime(TIME_FORMAT)


async def supersede(ctx: Context, commit: str) -> None:
    """End the pull request's unfinished check on a commit that will not be evaluated again.

    It is only tidying, so a failure does not hold up the check on the new commit.
    """
    conclusion = "neutral" if ctx.config.done.mode == "advisory" else "cancelled"
    with suppress(WardmoteError):
        newest = await ctx.step(ctx.github.checks.supersede, commit, ctx.invocation.issue or 0, conclusion)
        if newest and ctx.is_action:
            await ctx.step(ctx.github.statuses.mirror, commit, newest)


@dataclass
class CheckPoster:
    """One evaluation's handle on the check run and the comment of a pull request."""

    ctx: Context
    occasion: CheckPull
    pull: Pull
    head: str
    """The commit whose changes are judged."""
    commit: str
    """The commit that gets the check, and whose CI counts. In a merge queue, it is not the head."""
    runs: tuple[CheckRun, ...]
    ci: tuple[Reported, ...]
    state: CheckMarker
    now: str
    status_note: str = ""
    """Why the Action could not post the commit status that keeps the result in sight."""
    status_failed: bool = False

    @classmethod
    async def open(cls, ctx: Context, occasion: CheckPull, *, with_ci: bool = True) -> Self | None:
        """Read the pull request and its checks, and return a poster for them.

        Return None if the pull request is not open, or is not in the merge queue at the commit that a queue's event
        named.
        """
        pull = await ctx.step(ctx.github.pulls.get, ctx.invocation.issue or 0)
        if pull is None or not pull.is_open:
            return None
        named = occasion.commit or pull.head
        if occasion.is_queued and not await ctx.step(ctx.github.pulls.is_queued_at, pull, named):
            return None
        # For some seconds after a push, the API can still give the head before it.
        is_news = not occasion.only_ci and not occasion.tries and pull.updated_at <= ctx.invocation.at
        head = named if is_news and not occasion.is_queued else pull.head
        commit = named if occasion.is_queued else head
        checks = ctx.github.checks
        board = (
            await ctx.step(checks.read, commit)
            if with_ci
            else CommitChecks(own=await ctx.step(checks.own, commit), ci=())
        )
        now = await ctx.step(clock)
        state = _state(board.own, pull.number) or CheckMarker(since=now)
        if occasion.anew or occasion.asked:  # this makes the result differ from the last, so it is posted again
            state = state.but(pressed=digest(ctx.invocation.cause))
        ci = until_workflows_end(board.ci) if occasion.is_queued else board.ci
        return cls(ctx, occasion, pull, head, commit, board.own, ci, state, now)

    @property
    def is_ahead_of_api(self) -> bool:
        """Whether the event named a head that GitHub's API does not report yet."""
        return self.head != self.pull.head

    @property
    def is_after_a_newer_push(self) -> bool:
        """Whether this is the first try for an event whose commit is no longer the one to check."""
        return not self.occasion.tries and self.occasion.commit not in (None, self.commit)

    @property
    def ci_may_start(self) -> bool:
        """Whether CI that has not appeared is still awaited.

        In a merge queue it always is, as a failure there is final, and the queue has a deadline of its own.
        """
        if self.occasion.is_queued:
            return True
        settings, arrived = self.ctx.config.done, self.state.since
        if not self.ctx.is_app:
            # No job comes back by itself. It waits only where the alternative is red for having no CI at all.
            if settings.mode == "advisory" or has_result(self.ci):
                return False
            if not self.is_ahead_of_api:  # a job can start long after the push
                arrived = min(arrived, self.pull.updated_at)
        age = datetime.fromisoformat(self.now) - datetime.fromisoformat(arrived)
        return age.total_seconds() < settings.ci_start_seconds

    def later(self, occasion: CheckPull, seconds: float) -> tuple[Invocation]:
        """Return a follow-up that evaluates this pull request again after `seconds`."""
        return (self.ctx.invocation.follow_up(occasion, self.pull.number, seconds),)

    async def judgements(self, wanted: set[str], commits: Sequence[str]) -> dict[str, Criterion]:
        """Return the judgements stored on this commit, and any `wanted` ones from the last evaluated commit."""
        known = self.state.judgements
        if wanted - known.keys() and (state := await self.earlier_state(commits)):
            return {key: answer for key, answer in state.judgements.items() if key in wanted} | known
        return known

    async def earlier_state(
        self, commits: Sequence[str], having: Callable[[CheckMarker], bool] = lambda state: True
    ) -> CheckMarker | None:
        """Return the state on the last of the pull request's other commits that has one which is wanted, or None."""
        earlier = [commit for commit in dict.fromkeys([self.head, *commits]) if commit != self.commit]
        for commit in earlier[:_EARLIER_COMMITS]:
            state = _state(await self.ctx.step(self.ctx.github.checks.own, commit), self.pull.number)
            if state and having(state):
                return state
        return None

    async def announce(self, title: str) -> None:
        """Show the check as in progress, under this title.

        This ends an earlier green, and shows that a result can be posted, before anything is spent.
        """
        self.state = self.state.but(verdict="pending", ci="")
        await self._past_twins(lambda: self._put(render.working(title, self.state)))

    async def publish(
        self, result: Evaluation, *, ci: str = "", found_at: Mapping[str, str] = {}, fork: str = ""
    ) -> Result:
        """Post the evaluation as the check run, and create or update the comment where one is needed."""
        self.state = self.state.but(verdict=result.verdict, ci=ci, ids=render.ids(result))
        return await self._past_twins(lambda: self._publish(result, found_at, fork))

    async def _past_twins(self, write: Callable[[], Awaitable[T]]) -> T:
        """Write, and write again if only another pull request on this commit has posted meanwhile.

        That says nothing newer about this one, and starting over would pay again for answers that are not yet stored.
        """
        for _ in range(_TRIES_BESIDE_TWINS):
            try:
                return await write()
            except Overtaken:
                runs = await self.ctx.step(self.ctx.github.checks.own, self.commit)
                if _last_post(runs, self.pull.number) != _last_post(self.runs, self.pull.number):
                    raise
                self.runs = runs
        raise Overtaken

    async def _publish(self, result: Evaluation, found_at: Mapping[str, str], fork: str) -> Result:
        if result.verdict == "done" and (twins := await self._twins_not_done()):
            gap = Gap(message=f"#{twins[0]} has the same commit, so the two share this check, and it is not done.")
            result = result.but(verdict="undetermined", gaps=(gap,), undetermined=(gap.message,))
        view = render.View(result, self.pull, self.head, found_at, self.ctx.config.done.mode == "advisory", fork)
        fields = render.check_run(view, self.state)
        run = await self._put(fields)
        is_red = result.verdict not in ("done", "pending")
        if self.commit == self.pull.head and (is_red or self.pull.has_comments):
            text = render.comment(view, run.url)
            await self.ctx.step(self.ctx.github.comments.keep, self.pull.number, _COMMENT, text, create=is_red)
        summary = "\n\n".join(filter(None, [fields["output"]["summary"], self.status_note]))
        return Result(summary, render.data(result) | {"check_url": run.url}, ok=not self.status_failed)

    async def _twins_not_done(self) -> list[int]:
        """Return the numbers of other open pull requests that share this commit's check and are not done.

        Without this, a second pull request from the same branch, which closes nothing, could turn the first one green.
        """
        twins = []
        for number in dict.fromkeys(run.key.pull for run in self.runs if run.key.pull != self.pull.number):
            state, other = _state(self.runs, number), await self.ctx.step(self.ctx.github.pulls.get, number)
            if other and other.is_open and other.head == self.commit and not (state and state.verdict == "done"):
                twins.append(number)
        return twins

    async def _put(self, fields: dict[str, Any]) -> CheckRun:
        key = CheckId(pull=self.pull.number, digest=digest(fields))
        await self._cancel_if_hidden()
        run = await self.ctx.step(self.ctx.github.checks.put, self.commit, key, fields, next(iter(self.runs), None))
        if run is None:
            raise Overtaken
        self.runs = (run, *self.runs)
        if not self.ctx.is_app:
            await self._mirror(run)
        return run

    async def _mirror(self, run: CheckRun) -> None:
        """Post the run's result as a commit status too. A failure fails the job, and leaves the verdict as it is."""
        try:
            is_shown = await self.ctx.step(self.ctx.github.statuses.mirror, self.commit, run)
            self.status_note, self.status_failed = "" if is_shown else _NO_STATUS, False
        except WardmoteError as error:
            self.status_note, self.status_failed = f"**The commit status may show an older result.** {error}", True

    async def _cancel_if_hidden(self) -> None:
        """Cancel an unfinished check run from before the latest `/done`, so that no result goes into it.

        This applies only in Actions, where GitHub may be hiding such a run.
        """
        if self.ctx.is_app or not self.runs or self.runs[0].is_complete or self.runs[0].key.pull != self.pull.number:
            return
        shown = CheckMarker.read(self.runs[0].text)
        if shown and shown.pressed != self.state.pressed:
            await self.ctx.step(self.ctx.github.checks.cancel, self.runs[0])


def _last_post(runs: Sequence[CheckRun], pull: int) -> tuple[int, CheckId] | None:
    return next(((run.id, run.key) for run in runs if run.key.pull == pull), None)


def _state(runs: Sequence[CheckRun], pull: int) -> CheckMarker | None:
    return next((CheckMarker.read(run.text) for run in runs if run.key.pull == pull), None)
