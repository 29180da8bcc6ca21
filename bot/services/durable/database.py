"""Wardmote's own tables, beside DBOS's: what is spent, and the times by which workers keep in step."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.errors import SettingsError
from bot.services.durable import location
from bot.services.retries import RetryPolicy
from bot.settings import Settings

T = TypeVar("T")

FORMAT = 2
Unreachable = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)

_UNTIL_IT_ANSWERS = RetryPolicy(first_seconds=1 / 60, tries=math.inf)  # the pauses grow to one second
_TABLES = sa.MetaData()
MARKS = sa.Table(
    "wardmote_marks",
    _TABLES,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)
SPEND = sa.Table(
    "wardmote_spend",
    _TABLES,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("day", sa.Text, nullable=False),
    sa.Column("installation", sa.BigInteger, nullable=False),
    sa.Column("repo", sa.Text, nullable=False),
    sa.Column("is_for_outsider", sa.Boolean, nullable=False),
    sa.Column("usd", sa.Double, nullable=False),
    # Since format 2. The defaults describe older rows, and those of a worker that is not yet upgraded.
    sa.Column("command", sa.Text, nullable=False, server_default=""),
    sa.Column("run", sa.Text, nullable=False, server_default=""),
    sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
    sa.Column("is_reserved", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("wardmote_spend_by_day", "day", "installation"),
    sa.Index("wardmote_spend_by_run", "run"),
)
_MARK = sa.select(MARKS.c.at).where(MARKS.c.name == sa.bindparam("name"))


class Transaction:
    """One database transaction, with methods for marks: named numbers, mostly times, that workers share."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self._is_shared = connection.dialect.name == "postgresql"

    def now(self) -> float:
        """Return the time by the database's clock, which all workers share."""
        clock = sa.select(sa.extract("epoch", sa.func.clock_timestamp()))
        return float(self.connection.scalar(clock) or 0) if self._is_shared else time.time()

    def get(self, name: str) -> float | None:
        """Return a mark's value, or None if there is no such mark."""
        at: float | None = self.connection.scalar(_MARK, {"name": name})
        return at

    def hold(self, name: str) -> float:
        """Lock a mark and return its value, which is 0 if it is new. No other transaction can hold it meanwhile."""
        return self._upsert(name, 0, MARKS.c.at)

    def put(self, name: str, at: float) -> None:
        """Set a mark's value."""
        self._upsert(name, at, at)

    def drop(self, name: str) -> None:
        """Delete a mark."""
        self.connection.execute(MARKS.delete().where(MARKS.c.name == name))

    def under(self, prefix: str) -> dict[str, float]:
        """Return the marks whose names start with this prefix, by the rest of their names."""
        rows = self.connection.execute(MARKS.select().where(MARKS.c.name.startswith(prefix)))
        return {name.removeprefix(prefix): at for name, at in rows}

    def _upsert(self, name: str, new: float, updated: object) -> float:
        insert = (postgresql if self._is_shared else sqlite).insert(MARKS).values(name=name, at=new)
        upsert = insert.on_conflict_do_update(index_elements=["name"], set_={"at": updated})
        return float(self.connection.execute(upsert.returning(MARKS.c.at)).scalar_one())


class Database:
    """The App's database, in SQLite or PostgreSQL. Call it with a function to run that in a transaction."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = location.connect(settings)
        self.is_shared = location.file(settings) is None

    def open(self, patience: float = 0) -> "Database":
        """Create or migrate the tables, and return self. It waits about `patience` seconds for the server."""
        failures = (sa.exc.DBAPIError, sa.exc.TimeoutError)
        retry = replace(_UNTIL_IT_ANSWERS, tries=1 + patience)
        try:
            stored = retry.run_blocking(lambda: self.run_once(self._prepare), on=failures)
        except failures as error:
            cause = " ".join(str(getattr(error, "orig", error)).split())[:300].rstrip(".")
            raise SettingsError(f"The database cannot be used: {cause}.") from None
        if stored > FORMAT:
            raise SettingsError(f"The database has format {stored:g}, from a later Wardmote. Upgrade this one.")
        return self

    def has_runs(self) -> bool:
        """Return whether DBOS's table of runs exists, which shows that an App has used this database."""
        return sa.inspect(self.engine).has_table("workflow_status", "dbos" if self.is_shared else None)

    def run_once(self, work: Callable[[Transaction], T]) -> T:
        """Run the work in one transaction, blocking and with no retry, and return its result."""
        with self.engine.begin() as connection:
            return work(Transaction(connection))

    async def __call__(self, work: Callable[[Transaction], T]) -> T:
        """Run the work in a transaction and return its result, waiting out any outage as DBOS does.

        A commit's answer can be lost, so the work must be safe to repeat.
        """
        return await _UNTIL_IT_ANSWERS.run(lambda: asyncio.to_thread(self.run_once, work), on=Unreachable)

    async def answer_within(self, seconds: float) -> bool:
        """Return whether the database answers a query within this many seconds."""
        try:
            async with asyncio.timeout(seconds):
                await asyncio.to_thread(self.run_once, lambda transaction: transaction.get("format"))
        except (TimeoutError, *Unreachable):
            return False
        return True

    def _prepare(self, transaction: Transaction) -> float:
        if self.is_shared:  # workers may start together
            transaction.connection.execute(sa.select(sa.func.pg_advisory_xact_lock(0x77617264)))
        _TABLES.create_all(transaction.connection)
        # On SQLite this write also begins the transaction, so that a migration happens whole or not at all.
        stored = transaction.hold("format")
        if stored < FORMAT:
            _migrate_to_format_2(transaction.connection)
            transaction.put("format", FORMAT)
        return stored


def _migrate_to_format_2(connection: sa.Connection) -> None:
    """Add the columns and indexes that the table of spend lacks."""
    present = {column["name"] for column in sa.inspect(connection).get_columns(SPEND.name)}
    for column in SPEND.columns:
        if column.name not in present:
            definition = sa.schema.CreateColumn(column).compile(connection)
            connection.execute(sa.text(f"alter table {SPEND.name} add column {definition}"))
    for index in SPEND.indexes:
        index.create(connection, checkfirst=True)
