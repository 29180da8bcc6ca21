"""Puts invocations into the queue, and runs those that come out of it."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Coroutine
from contextlib import suppress
from contextvars import Context
from datetime import datetime
from typing import Any, TypeVar

from bot import runner
from bot.command import Invocation
from bot.domain import HostKind
from bot.entrances.server import metrics, uninstalls
from bot.entrances.server.uninstalls import Uninstalls
from bot.errors import Cancelled, GitHubError
from bot.registry import BY_NAME
from bot.services.cache import TTLCache
from bot.services.durable import engine, location
from bot.services.durable.database import Database, Transaction
from bot.services.durable.history import stop_mark
from bot.services.durable.jobs import Job
from bot.services.durable.pacing import FairPacer
from bot.services.durable.queues import Placement
from bot.services.durable.spending import DailyPurse
from bot.services.durable.steps import Record, Steps
from bot.services.git.clones import Clones
from bot.services.github import registration
from bot.services.github.auth import App, Paced
from bot.services.github.pacing import Pacer
from bot.settings import Settings
from bot.text.markers import digest

T = TypeVar("T")

_MOST_EARLY_REACTIONS = 10
# Runs that start together stay in step, and each of their rounds would keep deliveries waiting for the processor.
_BETWEEN_STARTS = 0.05


def job_for(invocation: Invocation) -> Job:
    """Return the queue's job for an invocation, with the lane that it waits in and the key that finds duplicates."""
    command, place = BY_NAME[invocation.command], invocation.place
    lane = {"in-turn": place, "checks": f"{place}checks/", "triage": f"{invocation.repo}#triage/"}.get(command.lane)
    start = lane or place
    sender = [invocation.sender] if invocation.sender else []  # whose cap pays, so nobody stands in for another
    burst = (
        f"{start}{digest(command.name, invocation.arguments, invocation.delay, *sender)}/" if command.quiet else None
    )
    return Job(
        key=(burst or start) + invocation.key,
        lane=lane,
        payload=invocation.model_dump(mode="json"),
        is_check=command.lane == "checks",
        burst=burst,
        delay=invocation.delay,
        name=invocation.run_id,
    )


async def _place_urgently(job: Job) -> Placement | None:
    location.IS_URGENT.set(True)
    return await engine.place(job)


class Worker:
    """This process's end of the queue. It stores invocations, and runs those that the queue hands it."""

    def __init__(self, settings: Settings, app: App, database: Database) -> None:
        self._settings = settings
        self._app = app
        self._database = database
        self._cache = TTLCache()
        self._names = TTLCache(runner.NAMES_SECONDS)
        self._clones = Clones(settings, settings.home / "clones")
        self.uninstalls = Uninstalls(database, self._clones)
        self._is_stopping = False
        self._starts = defaultdict[str, Pacer](lambda: Pacer(_BETWEEN_STARTS))
        self._writers = asyncio.Semaphore(16)
        self._reacting = Counter[str | None]()
        self._background: set[asyncio.Task[Any]] = set()

    def start_no_more(self) -> None:
        """Leave any run that has not begun to the next worker."""
        self._is_stopping = True

    async def accept(self, invocation: Invocation) -> bool:
        """Store an invocation in the queue. Return False if it was already known, or is known to be for someone else.

        A write that is given up on keeps its place, so an outage ties up few threads.
        """
        names = self._names.peek(invocation.repo)
        if invocation.addressed_to and names is not None and invocation.addressed_to not in names:
            return False
        await self._writers.acquire()
        storing = self._in_background(_place_urgently(job_for(invocation)))
        storing.add_done_callback(lambda _: self._writers.release())
        placed = await asyncio.shield(storing)
        if placed and placed.must_wait and invocation.takes_reaction:
            self._acknowledge(invocation)
        return placed is not None

    async def work(self, payload: Record, step: Steps) -> Record:
        """Run a stored invocation, queue its follow-ups, and return its outcome as JSON data."""
        if self._is_stopping:
            await asyncio.Event().wait()
        invocation = Invocation.from_stored(payload)
        queue = job_for(invocation).queue
        await self._starts[queue].turn()
        with suppress(ValueError):
            waited = time.time() - datetime.fromisoformat(invocation.at).timestamp() - invocation.delay
            metrics.WAITS.labels(queue).observe(max(0, waited))
        outcome = await runner.run(invocation, self._host(invocation, step))
        metrics.count(outcome)
        for follow_up in outcome.follow_ups:
            await engine.aside(engine.submit(job_for(follow_up)))
        return outcome.model_dump(mode="json") | {"failed": outcome.failed}

    def _acknowledge(self, invocation: Invocation) -> None:
        """React to a command that has to wait. In a flood, each gets its reaction only when it starts."""

        async def react() -> None:
            try:
                await runner.acknowledge(invocation, self._host(invocation, Steps()))
            finally:
                self._reacting -= Counter([invocation.repo])

        if self._reacting[invocation.repo] < _MOST_EARLY_REACTIONS:
            self._reacting[invocation.repo] += 1
            self._in_background(react())

    def _in_background(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._background.add(task := asyncio.create_task(work, context=Context()))  # outside any run's steps
        task.add_done_callback(self._background.discard)
        return task

    def _host(self, invocation: Invocation, step: Steps) -> runner.Host:
        async def is_stopped() -> bool:
            is_told, was_removed = await self._database(marks)
            with suppress(GitHubError):  # the mark outlasts a new installation, so GitHub has the last word
                if was_removed and not await registration.is_installed(self._app, repo, account.id):
                    raise Cancelled("The App was uninstalled from its repository.")
            return is_told

        def marks(transaction: Transaction) -> tuple[bool, bool]:
            is_told = transaction.get(stop_mark(invocation.run_id)) is not None
            return is_told, uninstalls.was_removed(transaction, account.id, repo)

        account, repo = self._app.installation(invocation.installation or 0), invocation.repo or ""
        is_cancel = invocation.command == "cancel"  # its reply is what stops a run
        line = f"{repo}/{BY_NAME[invocation.command].lane}"
        pacer = FairPacer(
            account.pacer, self._database, account.id, line, self._settings.hourly_writes, is_urgent=is_cancel
        )
        return runner.Host(
            kind=HostKind.APP,
            settings=self._settings,
            account=Paced(account, pacer),
            step=step,
            purse=DailyPurse(
                self._database, self._settings, account.id, repo, command=invocation.command, run=invocation.run_id
            ),
            is_stopped=is_stopped,
            cache=self._cache,
            names=self._names,
            clones=self._clones,
        )
