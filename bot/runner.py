"""The one path that every invocation takes: permission, config, budget, run, report."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

import structlog
from pydantic import Field

from bot import reporting
from bot.agents.asking import Agents
from bot.agents.code_tools import holds_secrets
from bot.agents.memory import BriefMemory
from bot.command import Context, Invocation, Result
from bot.config import Config
from bot.domain import Access, HostKind, Spend, Thread, Value
from bot.errors import Refused, Status, WardmoteError
from bot.registry import BY_NAME, TYPED
from bot.services.cache import TTLCache
from bot.services.configuration import Configuration
from bot.services.durable.steps import Steps, step_named
from bot.services.git.checkout import Checkout
from bot.services.git.clones import Clones
from bot.services.github.auth import Account
from bot.services.github.repo import Repo
from bot.services.inbox.mail import MailAccount
from bot.services.models.budget import Budget, Purse
from bot.services.models.choice import ModelChooser
from bot.services.retries import RetryPolicy
from bot.services.workspaces import Workspaces
from bot.settings import Settings
from bot.text import arguments
from bot.text.secrets import redact, redact_json

log = structlog.get_logger()

NAMES_SECONDS = 600
_IMAGES_REFUSED = "> [!NOTE]\n> The model's API refused one of the thread's pictures, so none of them was seen."
_OUTAGE_MINUTES = {HostKind.APP: 30, HostKind.ACTION: 3, HostKind.TERMINAL: 3}


@dataclass(frozen=True, kw_only=True)
class Host:
    """What differs between the App, the Action and the terminal."""

    kind: HostKind
    settings: Settings
    account: Account | None = None
    step: Steps = field(default_factory=Steps)
    on_progress: Callable[[str], None] = lambda stage: None
    checkout: Checkout | None = None
    """The files of a terminal's user."""
    purse: Purse | None = None
    """The daily caps on what the repository may spend. Only the App, which has a database, can keep them."""
    is_stopped: Callable[[], Awaitable[bool]] = reporting.never_stopped
    """A function that returns whether the App's operator has stopped the run. It raises Cancelled for other causes."""
    cache: TTLCache = field(default_factory=lambda: TTLCache(0))
    names: TTLCache = field(default_factory=lambda: TTLCache(NAMES_SECONDS))
    """The names that Wardmote answers to in each repository, so that a mention of someone else costs no request."""
    clones: Clones | None = None
    """The clones that runs share. Without them, each run has clones of its own."""
    confirm: Callable[[str, str], bool] = lambda shown, question: False
    show_count: Callable[[int, int], None] = lambda done, total: None
    deadline: float = math.inf
    """The monotonic time at which an Actions job must stop calling models, to reply before its time limit."""
    github_deadline: float = math.inf
    """The monotonic time at which an Actions job must also stop waiting for GitHub."""


class Outcome(Value):
    """The record of how a run ended: its status, its reply and its spend."""

    command: str
    run_id: str
    status: Status
    error: str | None = None
    result: dict[str, Any] | None = None
    markdown: str = ""
    url: str | None = None
    spend: Spend = Spend()
    seconds: float = 0.0
    follow_ups: tuple[Invocation, ...] = Field(default=(), exclude=True)

    @property
    def failed(self) -> bool:
        """Whether the same request could succeed if it were made again."""
        return self.status in ("failed", "misconfigured")


async def run(invocation: Invocation, host: Host) -> Outcome:
    """Run one invocation, post its reply, and return the outcome. Follow-ups are left to the caller."""
    with structlog.contextvars.bound_contextvars(run=invocation.run_id, command=invocation.command):
        started = _Run(invocation, host)
        try:
            outcome = await started.execute()
            await started.reporter.close(is_answered=bool(outcome.markdown))
        finally:
            started.reporter.abandon()
        # An error may quote a model or a user, so the log has only its first line.
        error = outcome.error and outcome.error.partition("\n")[0][:300]
        log.info("run ended", status=outcome.status, error=error, calls=outcome.spend.calls)
        return outcome


async def run_all(invocations: list[Invocation], host: Host) -> list[Outcome]:
    """Run the invocations in order, each with its follow-ups, for a host that has no queue."""
    outcomes = []
    for invocation in invocations:
        outcomes.append(await run(invocation, host))
        outcomes += await run_all(list(outcomes[-1].follow_ups), host)
    return outcomes


async def acknowledge(invocation: Invocation, host: Host) -> None:
    """React to a command that has to wait its turn. The run itself reports any failure."""
    waiting = _Run(invocation, host)
    try:
        if await waiting.is_spoken_to():
            await waiting.begin()
            await waiting.reporter.caught_up()
    except WardmoteError as error:
        log.info("not acknowledged", run=invocation.run_id, error=str(error))


@step_named("now")
async def now() -> float:
    return time.time()


class _Run:
    def __init__(self, invocation: Invocation, host: Host) -> None:
        self.invocation = invocation
        self.host = host
        self.command = BY_NAME[invocation.command]
        self.is_app = host.kind is HostKind.APP
        retry = RetryPolicy(host.settings.retry_seconds, deadline=host.github_deadline)
        self.step = host.step.patient(retry) if self.is_app and self.command.waits_out_outages else host.step
        self.repo = None
        if invocation.repo and host.account:
            self.repo = Repo(
                host.settings, invocation.repo, host.account, retry, host.clones, invocation.installation or 0
            )
        self.thread_repo = None if self.command.quiet else self.repo
        # A job that works for the App says nothing, but heeds `/cancel`.
        heard = self.repo if self.command.lane == "work" else self.thread_repo
        self.reporter = reporting.Reporter(
            invocation, self.step, heard, host.on_progress, is_mute=self.command.quiet, is_stopped=host.is_stopped
        )
        self.config = Config()
        self.budget = Budget(host.settings, self.config.limits)
        self.configuration = Configuration(self.repo or host.checkout, host.cache)
        self.thread: Thread | None = None

    async def execute(self) -> Outcome:
        started = await self.step(now)
        outcome = Outcome(command=self.command.name, run_id=self.invocation.run_id, status="skipped")
        try:
            result = await self._perform()
            if result is None:
                return outcome
            outcome = outcome.but(status="done" if result.ok else "failed", result=dict(result.data))
        except (Exception, asyncio.CancelledError) as error:
            if self.is_app and not isinstance(error, Exception):
                raise  # the service is stopping, and the run will resume
            failure = self._explained(error)
            result = replace(reporting.stopped(self.invocation, failure), follow_ups=await self._withdraw(failure))
            outcome = outcome.but(status=failure.status, error=str(failure))
        outcome = outcome.but(spend=self.budget.spend, follow_ups=result.follow_ups)
        return await self._report(outcome.but(seconds=await self.step(now) - started), result)

    async def is_ours(self) -> bool:
        """Return whether this host should answer. Where both the App and the Action are installed, only one does."""
        is_ordered = self.invocation.is_follow_up or self.command.lane in ("work", "mail")
        if is_ordered or self.host.kind is HostKind.TERMINAL:
            return True
        responder = await self.configuration.responder(self.command.lane, is_app=self.is_app)
        return HostKind(responder) is self.host.kind

    async def is_spoken_to(self) -> bool:
        """Return whether the command is meant for Wardmote. If that cannot be learnt, people are left to their talk."""
        if self.invocation.addressed_to is None:
            return True
        try:
            return await self.step(self.answers_to, self.invocation.addressed_to)
        except WardmoteError as error:
            log.warning("a mention was not read", error=str(self._explained(error)))
            return False

    @step_named("answers_to")
    async def answers_to(self, name: str) -> bool:
        return name in await self.host.names.get(self.invocation.repo, self.configuration.names)

    @step_named("begin")
    async def begin(self) -> bool:
        """Return whether this host should answer, and if so check the actor's permission and react to the comment.

        All that comes before the reaction is one step, as the user is waiting for it.
        """
        if await self.is_on_an_outsiders_word():
            return False
        if is_ours := await self.is_ours():
            await self.reporter.stop_if_told()
            await self.admit()
        return is_ours

    async def is_on_an_outsiders_word(self) -> bool:
        """Return whether the run rests on what someone without write access wrote, which one request tells."""
        given = self.invocation.arguments
        login = given.get(self.command.on_word_of) if isinstance(given, dict) else None
        if self.repo is None or not login:
            return False
        return await self.repo.access(login) < Access.WRITE

    async def admit(self) -> None:
        """Raise Refused if the actor lacks the access that the command needs, and otherwise react to the comment."""
        actor, needed = self.invocation.actor, self.command.permission
        if self.repo and actor and await self.repo.access(actor) < needed:
            raise Refused(
                f"`/{self.command.name}` needs {needed.name.lower()} access to this repository, "
                f"which `{actor}` does not have. Ask a maintainer to run it."
            )
        if not self.invocation.hint:
            await self.reporter.react()

    async def _perform(self) -> Result | None:
        if not (await self.is_spoken_to() and await self.step(self.begin)):
            return None
        if self.invocation.hint:
            return Result(self.invocation.hint)
        if self.thread_repo and self.invocation.issue and self.command.reads_thread:
            thread = self.thread = await self._read_thread(self.thread_repo, self.invocation.issue)
            if self.reporter.already_answered(thread):
                return None
            if self.command.lane == "in-turn" and (cancellations := self.reporter.cancellations(thread.comments)):
                await self.step(self.reporter.stop_if_allowed, cancellations)
        parsed = arguments.parse(self.command.arguments, self.invocation.arguments)
        if self.command.reads_config:
            self.config = await self.step(self.configuration.read_config)
        self.budget = Budget(self.host.settings, self.config.limits, self.host.purse)
        self.budget.end_with_job(self.host.deadline)
        ctx = self._context()
        result = await self.command.run(ctx, parsed)
        if ctx.agents.has_dropped_images and result.markdown:
            result = replace(result, markdown=f"{result.markdown}\n\n{_IMAGES_REFUSED}")
        return replace(result, brief=ctx.agents.briefs.latest)

    async def _read_thread(self, repo: Repo, issue: int) -> Thread:
        if self.invocation.typed_in == "review" and self.invocation.comment:
            return await self.step(repo.thread_with_review, issue, self.invocation.comment)
        if self.invocation.review_thread is None:
            return await self.step(repo.thread, issue)
        thread = await self.step(repo.thread_on_lines, issue, self.invocation.review_thread)
        if thread.lines and (holds_secrets(thread.lines.path) or "PRIVATE KEY-" in thread.lines.diff):
            return thread.but(lines=thread.lines.but(diff=""))
        return thread

    async def _withdraw(self, failure: WardmoteError) -> tuple[Invocation, ...]:
        try:
            return await self.command.on_failure(self._context(), failure) if self.command.on_failure else ()
        except Exception as error:  # noqa: BLE001
            log.warning("not withdrawn", error=str(self._explained(error)))
            return ()

    async def _cap_for_outsiders(self) -> None:
        self.budget.lower_cost(self.host.settings.max_outsider_cost_usd, "WARDMOTE_MAX_OUTSIDER_COST_USD")
        if self.host.purse:
            self.host.purse.is_for_outsider = True

    async def _cap_by_sender(self) -> None:
        if self.repo and self.invocation.sender and not await self.step(self.repo.vouches, self.invocation.sender):
            await self._cap_for_outsiders()

    def _outage_minutes(self) -> float:
        """Return how long to wait for a model. A run that will be tried again holds up its lane only briefly."""
        minutes = self.host.settings.outage_minutes
        minutes = _OUTAGE_MINUTES[self.host.kind] if minutes is None else minutes
        return minutes / 30 if self.is_app and not self.command.waits_out_outages else minutes

    def _context(self) -> Context:
        choice = ModelChooser(self.host.settings, self.config, host=self.host.kind)
        agents = Agents(
            choice.default,
            self.budget,
            self.step,
            check_cancelled=self.reporter.check_cancelled,
            poll_seconds=self.host.settings.cancel_poll_seconds,
            choice=choice,
            outage_seconds=60 * self._outage_minutes(),
            retry_seconds=self.host.settings.retry_seconds,
            say=lambda note: self.reporter.say(redact(note, self.host.settings.secrets)),
            before_spending=self._cap_by_sender,
            language=self.config.language,
            briefs=BriefMemory(self.thread),
        )
        return Context(
            host=self.host.kind,
            invocation=self.invocation,
            config=self.config,
            commands=tuple(TYPED.values()),
            step=self.step,
            agents=agents,
            progress=self.reporter.progress,
            check_cancelled=self.reporter.check_cancelled,
            repo=self.repo,
            thread=self.thread,
            is_rerun=self.reporter.has_comment,
            checkout=self.host.checkout,
            workspaces=Workspaces(self.host.settings, self.repo, self.host.checkout, host=self.host.kind),
            cap_for_outsiders=self._cap_for_outsiders,
            confirm=self.host.confirm,
            show_count=self.host.show_count,
            mail=None if self.is_app else MailAccount(self.host.settings),
        )

    async def _report(self, outcome: Outcome, result: Result) -> Outcome:
        text, secrets = result.markdown, self.host.settings.secrets
        if text and (outcome.spend.model or (outcome.failed and outcome.error)):
            text += "\n\n" + reporting.footer(self.invocation, outcome.spend, outcome.seconds)
        outcome = outcome.but(markdown=redact(text, secrets), result=redact_json(outcome.result, secrets))
        result = replace(result, markdown=outcome.markdown, summary=redact(result.summary, secrets))
        try:
            return outcome.but(url=await self.reporter.finish(outcome.status, result)) if text else outcome
        except Exception as error:  # noqa: BLE001
            cause = self._explained(error)
            log.error("the reply could not be posted", error=str(cause))
            if outcome.error:
                return outcome
            return outcome.but(status="failed", error=f"The reply could not be posted. {cause}")

    def _explained(self, error: BaseException) -> WardmoteError:
        if isinstance(error, asyncio.CancelledError):
            return WardmoteError("It was interrupted.")
        if isinstance(error, WardmoteError):
            return error.saying(redact(str(error), self.host.settings.secrets))
        log.error("unexpected error", exc_info=error)
        return WardmoteError(f"Wardmote hit a bug. Its log has the details, under run `{self.invocation.run_id}`.")
