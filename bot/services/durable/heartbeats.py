"""Workers on one PostgreSQL watch each other, and take over the runs of one that falls silent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import structlog

from bot.services.durable.database import Database, Transaction, Unreachable

log = structlog.get_logger()

_PREFIX = "worker/"
_FORGET_SECONDS = 120  # a worker that was only paused may claim one more run before it beats again


@dataclass
class Heartbeats:
    """One worker's heartbeat, and its watch on the heartbeats of the others."""

    database: Database
    me: str
    silence: float
    """The seconds for which a worker may be silent before its runs are taken over."""
    take_over: Callable[[list[str]], int]
    _listening_since: float = 0
    _last_beat: float = 0

    def announce(self) -> None:
        """Record this worker's first heartbeat, so that the others know of it."""
        self.database.run_once(self._beat)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Send heartbeats, and take over the runs of silent workers, until the block ends.

        This happens in a thread, as a busy event loop must not look like a dead worker.
        """
        stop = threading.Event()
        threading.Thread(target=self._watch, args=(stop,), name="heartbeats", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            with suppress(*Unreachable):  # so that the others need not wait
                self.database.run_once(lambda transaction: transaction.put(_PREFIX + self.me, -transaction.now()))

    def _watch(self, stop: threading.Event) -> None:
        while not stop.wait(self.silence / 10):
            try:
                if (dead := self.database.run_once(self._beat)) and (taken := self.take_over(list(dead))):
                    log.warning("took over runs", workers=list(dead), runs=taken)
                for worker in (
                    worker for worker, at in dead.items() if abs(at) < self._last_beat - self.silence - _FORGET_SECONDS
                ):
                    self.database.run_once(partial(Transaction.drop, name=_PREFIX + worker))
            except Exception as error:  # noqa: BLE001
                log.warning("no heartbeat", error=type(error).__name__)

    def _beat(self, transaction: Transaction) -> dict[str, float]:
        """Record a heartbeat, and return the time of the last one from each worker that is silent or has left.

        One that has left has a negative time. After an outage, all get time to be heard again.
        """
        transaction.put(_PREFIX + self.me, now := transaction.now())
        if now - self._last_beat > self.silence / 2:
            self._listening_since = now
        self._last_beat = now
        beats = transaction.under(_PREFIX)
        return {
            worker: at for worker, at in beats.items() if at < 0 or max(at, self._listening_since) < now - self.silence
        }


def alive(transaction: Transaction, silence: float) -> list[str]:
    """Return the ids of the workers that have sent a heartbeat in the last `silence` seconds."""
    now = transaction.now()
    return [worker for worker, at in transaction.under(_PREFIX).items() if at > now - silence]
