"""Where the App's database is, and that only one process has a SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from bot.errors import SettingsError
from bot.settings import Settings

IS_URGENT = ContextVar("is_urgent", default=False)
"""Whether the work in this context goes ahead of runs for SQLite's one connection, as a delivery's does."""


class _UrgentFirst(sa.QueuePool):
    """A pool whose queue holds all the urgent threads, and only one of the others at a time."""

    def __init__(self, creator: Any, pool_size: int, max_overflow: int, **options: Any) -> None:
        super().__init__(creator, pool_size, max_overflow, **options)
        self._others = threading.Lock()

    def connect(self) -> sa.PoolProxiedConnection:
        with nullcontext() if IS_URGENT.get() else self._others:
            return super().connect()


def url(settings: Settings) -> sa.URL:
    """Return the database's URL, which by default names a SQLite file in the data folder."""
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home.resolve() / "wardmote.sqlite"))
    try:
        given = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        given = sa.URL.create("unknown")
    if given.get_backend_name() in ("postgres", "postgresql"):
        return given.set(drivername="postgresql+psycopg")
    if given.get_backend_name() != "sqlite" or given.database in (None, "", ":memory:"):
        raise SettingsError(
            "`WARDMOTE_DATABASE_URL` must be `postgresql://USER:PASSWORD@HOST/NAME` or `sqlite:///PATH`."
        )
    return given


def file(settings: Settings) -> Path | None:
    """Return the path of the SQLite file, or None for PostgreSQL."""
    return Path(found.database or "") if (found := url(settings)).get_backend_name() == "sqlite" else None


def connect(settings: Settings) -> sa.Engine:
    """Return an engine for the database.

    Its errors leave a statement's values out, as those hold what users and models wrote.
    """
    if path := file(settings):
        try:
            path.touch(0o600)
            with closing(sqlite3.connect(path)) as connection:
                connection.execute("pragma journal_mode=wal")
        except (sqlite3.Error, OSError) as error:
            raise SettingsError(f"`{path}` cannot be used as the database: {error}.") from None
        # One connection, for which threads queue. With more, a second writer sleeps and polls, and can starve.
        options = {"timeout": 30, "isolation_level": "IMMEDIATE"}
        engine = sa.create_engine(
            url(settings),
            hide_parameters=True,
            poolclass=_UrgentFirst,
            pool_size=1,
            max_overflow=0,
            connect_args=options,
        )
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("pragma foreign_keys=on"))
        sa.event.listen(engine, "handle_error", _wait_for_room)
        return engine
    try:
        patience = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}
        return sa.create_engine(url(settings), hide_parameters=True, pool_pre_ping=True, connect_args=patience)
    except ImportError:
        raise SettingsError('PostgreSQL needs the `postgres` extra: `pip install ".[postgres]"` in a clone.') from None


def _wait_for_room(context: sa.engine.ExceptionContext) -> None:
    """Raise a full disk as an error that DBOS waits out, as it does with PostgreSQL. It would end the run otherwise."""
    code = getattr(context.original_exception, "sqlite_errorcode", 0)
    if code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        raise sa.exc.TimeoutError(f"the database cannot be written to: {context.original_exception}")


def lock(path: Path) -> FileLock | None:
    """Take the lock file at this path and return the lock, or return None if another process holds it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = FileLock(path)
        held.acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise SettingsError(f"`WARDMOTE_HOME` cannot be used: {error}.") from None
    return held


@contextmanager
def claimed(settings: Settings) -> Iterator[Settings]:
    """Lock a data folder for this process alone, and yield the settings with that folder as their `home`.

    A SQLite file is locked too, as a second process would run the first's steps again.
    """
    with ExitStack() as stack:
        path = file(settings)
        for number in count(1):
            home = settings.home / f"worker-{number}" if number > 1 else settings.home
            if held := lock(home / "serve.lock"):
                stack.callback(held.release)
                break
            if path:
                raise _taken(settings.home)
        if path:
            if (held := lock(Path(f"{path.resolve()}.lock"))) is None:
                raise _taken(path)
            stack.callback(held.release)
        yield settings.model_copy(update={"home": home})


def _taken(path: Path) -> SettingsError:
    return SettingsError(f"Another `wardmote serve` is using `{path}`. Several need PostgreSQL.")
