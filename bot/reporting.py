"""A run's side of the conversation: one comment that shows progress, and then the answer."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from bot.command import Invocation, Result
from bot.domain import Comment, Spend, Thread
from bot.errors import Cancelled, GitHubError, Gone, Status, WardmoteError
from bot.progress import Progress, is_answered_on_lines, last_page, replies_to
from bot.services.durable.steps import Steps, step_named
from bot.services.github.repo import Repo
from bot.text.markers import CancelMarker, RunMarker
from bot.text.split import MAX_BYTES, size, split
from bot.text.templates import reply

_SUMMARY_CHARACTERS = 1_000


async def never_stopped() -> bool:
    """Return False, for a host that has no operator to stop a run."""
    return False


@dataclass
class Reporter:
    """The writer of one run's progress and answer on its issue. It also notices when the run is cancelled."""

    invocation: Invocation
    step: Steps
    repo: Repo | None
    on_progress: Callable[[str], None]
    _stages: list[str] = field(default_factory=list)
    _comment: int | None = None
    is_mute: bool = False
    is_stopped: Callable[[], Awaitable[bool]] = never_stopped
    _progress: Progress | None = None
    _has_note: bool = False

    def __post_init__(self) -> None:
        if self.repo and self.invocation.issue and not self.is_mute:
            self._progress = Progress(self.invocation, self.repo)

    def already_answered(self, thread: Thread) -> bool:
        """Return whether the thread holds this run's final reply, and remember the run's comment if it has one.

        This is how the Action, which has no database, runs a command only once.
        """
        for comment in thread.comments:
            marker = RunMarker.believed(comment, thread.bots)
            if marker and (marker.key, marker.part) == (self.invocation.key, 1):
                self._comment = comment.id
                return marker.status in ("done", "cancelled", "invalid")
        return False

    @property
    def has_comment(self) -> bool:
        return self._comment is not None

    async def react(self) -> None:
        """React to the comment that asked for the run. If writes are behind, that happens in the background."""
        if self._progress and self.invocation.takes_reaction:
            await self._progress.react()

    async def caught_up(self) -> None:
        """Wait until the reaction and the progress are sent."""
        if self._progress:
            await self._progress.caught_up()

    async def progress(self, stage: str) -> None:
        """Tell the user that the run is starting on this stage."""
        self.on_progress(stage)
        self._stages.append(stage)
        await self.step(self.begin_stage, stage)
        if len(self._stages) == 1 and self._progress:
            marker = RunMarker(key=self.invocation.key)
            comment = await self.step(self.open, self.invocation.issue, marker, self._progress_text(), self._comment)
            self._comment = comment.id if comment else self._comment

    @step_named("begin_stage")
    async def begin_stage(self, stage: str) -> str:
        """Have the progress comment edited in the background, so that no round waits for it, and return the stage.

        This is a step, so that the timeline has the stage and a replay cannot write over an answer.
        """
        if self._stages[1:]:
            self._show(self._progress_text())
        return stage

    @step_named("put")
    async def open(self, issue: int | None, marker: RunMarker, text: str, known_id: int | None) -> Comment | None:
        """Post the first progress, which shows that an answer can be posted, unless writes are behind."""
        if self._progress is None:
            return None
        self._progress.comment = self._progress.comment or known_id
        return await self._progress.open(text)

    def say(self, note: str) -> None:
        """Show a note below the stages, or with an empty one, take the last away. Any answer replaces it."""
        if note:
            self.on_progress(note)
        if note or self._has_note:
            self._show(self._progress_text(note))
        self._has_note = bool(note)

    def _show(self, text: str) -> None:
        if self._progress:
            self._progress.comment = self._progress.comment or self._comment
            self._progress.show(text)

    def _progress_text(self, note: str = "") -> str:
        asked = self.invocation
        return reply("bot", "progress", command=asked.command, stages=self._stages, run_id=asked.run_id, note=note)

    async def close(self, *, is_answered: bool) -> None:
        """Stop showing progress."""
        if self._progress:
            await self._progress.close(is_answered=is_answered)

    def abandon(self) -> None:
        """Stop showing progress at once, whatever ended the run."""
        if self._progress:
            self._progress.abandon()

    async def finish(self, status: Status, result: Result) -> str | None:
        """Post the answer, in several comments if it is long, and return its address if it was posted."""
        await self.close(is_answered=True)
        is_refusal = status == "refused"
        # An outsider who keeps trying is told once on each page of comments, and cannot use up the bot's rate limit.
        key = f"refused/{self.invocation.actor}" if is_refusal else self.invocation.key
        marker = RunMarker(key=key, status=status, summary=result.summary[:_SUMMARY_CHARACTERS], brief=result.brief)
        state = "".join(f"{kept}\n" for kept in (result.marker, *result.more_markers) if kept)
        first, *rest = split(result.markdown, MAX_BYTES - size(f"{marker}\n{state}") - 100)
        if rest and self._comment is None:
            await self._put(RunMarker(key=key), first)
        # The first part says that the run is over, so it is written last.
        for part, more in enumerate(rest, 2):
            await self._put(RunMarker(key=key, status=status, part=part), more)
        comment = await self._put(marker, state + first + ("\n\n*Continued in the next comment.*" if rest else ""))
        if comment and self.invocation.review_thread and not is_answered_on_lines(self.invocation) and not is_refusal:
            await self.step(self.link_from_lines, comment.url)
        return comment.url if comment else None

    async def stop_if_told(self) -> None:
        """Raise Cancelled if the App's operator has stopped the run."""
        if await self.is_stopped():
            raise Cancelled("The App's operator stopped it.")

    @step_named("check_cancelled")
    async def check_cancelled(self) -> None:
        """Raise Cancelled if the App's operator or a `/cancel` has stopped the run, or nobody could read its answer."""
        await self.stop_if_told()
        if self.repo and self.invocation.issue:
            try:
                comments = await self.repo.comments.on(self.invocation.issue, since=self.invocation.at or None)
                await self.stop_if_allowed(self.cancellations(comments))
            except Gone:
                if await _is_gone(self.repo, self.invocation.issue):
                    raise Cancelled("Its issue was deleted, or Wardmote can no longer reach it.") from None
            except GitHubError:
                return  # an outage is no reason to throw away a round

    def cancellations(self, comments: tuple[Comment, ...]) -> list[tuple[str, CancelMarker]]:
        """Return the markers among these comments that would stop this run, each after the account that posted it."""
        marked = ((comment.author, CancelMarker.read(comment.body)) for comment in comments)
        asked = self.invocation
        return [(author, marker) for author, marker in marked if marker and marker.covers(asked.at, asked.comment)]

    @step_named("stop_if_allowed")
    async def stop_if_allowed(self, cancellations: list[tuple[str, CancelMarker]]) -> None:
        """Raise Cancelled if Wardmote, or a person with write access, posted one of these cancellations.

        People count too, as `wardmote cancel` posts as a person.
        """
        for author, marker in cancellations:
            if self.repo and await self.repo.vouches(author):
                raise Cancelled(f"`{marker.by or author}` stopped it.")

    @step_named("put")
    async def post(self, issue: int, marker: RunMarker, text: str, known_id: int | None) -> Comment | None:
        """Post one part of the answer. An outsider gets none while the hour's writes are needed for maintainers."""
        asked, repo = self.invocation, self.repo
        if repo is None or (asked.actor and await repo.pacer.is_scarce() and not await repo.vouches(asked.actor)):
            return None
        if marker.key != asked.key:
            if asked.review_thread:
                return await repo.review_thread(asked.review_thread).put(issue, marker, text)
            return await (await last_page(asked, repo, repo.comments)).put(issue, marker, text)
        shown = self._progress.comment if self._progress and marker.part == 1 else None
        try:
            return await (await replies_to(asked, repo)).put(issue, marker, text, shown or known_id)
        except Gone:
            if not is_answered_on_lines(asked):
                raise
            return await repo.comments.since(asked.at).put(issue, marker, text)  # the answer is paid for

    @step_named("link_from_lines")
    async def link_from_lines(self, url: str) -> None:
        """Tell the review thread in which the command was typed that its answer is in the conversation."""
        asked = self.invocation
        if self.repo and asked.issue and asked.review_thread:
            marker = RunMarker(key=f"{asked.key}/link", status="done")
            text = f"`/{asked.command}` is answered [in the conversation]({url})."
            with suppress(Gone):
                await self.repo.review_thread(asked.review_thread, since=asked.at).put(asked.issue, marker, text)

    async def _put(self, marker: RunMarker, text: str) -> Comment | None:
        if self.is_mute or not (self.repo and self.invocation.issue):
            return None
        known = self._comment if marker.part == 1 else None
        comment = await self.step(self.post, self.invocation.issue, marker, text, known)
        if comment and marker.part == 1:
            self._comment = comment.id
        return comment


async def _is_gone(repo: Repo, issue: int) -> bool:
    """Return whether the issue itself cannot be found either. One stray 404 must not end a run for good."""
    try:
        return await repo.issues.get(issue) is None
    except GitHubError as error:
        return isinstance(error, Gone)


def stopped(invocation: Invocation, error: WardmoteError) -> Result:
    """Return the result that tells the user which error stopped the run."""
    text = reply("bot", "stopped", command=invocation.command, status=error.status, message=str(error))
    return Result(text, ok=False)


def footer(invocation: Invocation, spend: Spend, seconds: float) -> str:
    """Return the footer of a reply, with the run's spend, time and id."""
    return reply("bot", "footer", spend=spend, cost=dollars(spend.cost_usd), seconds=seconds, run_id=invocation.run_id)


def dollars(amount: float | None) -> str:
    """Format a cost for a reply, with four decimal places if it is under a cent."""
    if amount is None:
        return "cost unknown"
    return f"${max(amount, 0.0001):.4f}" if 0 < amount < 0.01 else f"${amount:.2f}"
