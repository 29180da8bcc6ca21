"""What is spent and reserved: the daily caps, and the totals for an operator. Days are UTC's."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Literal

import sqlalchemy as sa
from dbos import DBOS

from bot.domain import Value
from bot.errors import OverDailyCap
from bot.services.durable.database import SPEND, Database, Transaction
from bot.settings import PREFIX, Settings

_CAPS = ("max_daily_installation_cost_usd", "max_daily_repo_cost_usd", "max_outsider_cost_usd")
# An earlier try at the same reservation does not count against it.
_SPENT = sa.text(
    "select sum(usd), sum(usd) filter (where repo = :repo), sum(usd) filter (where repo = :repo and is_for_outsider) "
    "from wardmote_spend where day = :day and installation = :installation and key != :key"
)
_RESERVE = sa.text(
    "insert into wardmote_spend "
    "(key, day, installation, repo, is_for_outsider, usd, command, run, attempt, is_reserved) "
    "values (:key, :day, :installation, :repo, :outsider, :usd, :command, :run, :attempt, true) "
    "on conflict (key) do update set usd = :usd, run = :run, attempt = :attempt, is_reserved = true"
)
# A job's cost passes from the run that ordered it to the one that reports it, whose reply shows that cost.
_SETTLE = sa.text(
    "update wardmote_spend set usd = :usd, run = :run, attempt = :attempt, is_reserved = false where key = :key"
)
_SUMS = (sa.func.sum(SPEND.c.usd).filter(~SPEND.c.is_reserved), sa.func.sum(SPEND.c.usd).filter(SPEND.c.is_reserved))


class Amount(Value):
    """US dollars that count against the daily caps."""

    spent_usd: float = 0.0
    reserved_usd: float = 0.0
    """The most that can be owed for calls and jobs that have not reported their cost, and may never."""

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(spent_usd=self.spent_usd + other.spent_usd, reserved_usd=self.reserved_usd + other.reserved_usd)

    @property
    def total_usd(self) -> float:
        return self.spent_usd + self.reserved_usd


@dataclass
class DailyPurse:
    """The `Purse` of one repository, which keeps its spend for each day in the database."""

    database: Database
    settings: Settings
    installation: int
    repo: str
    is_for_outsider: bool = False
    command: str = ""
    run: str = ""
    """The id of the run that spends."""

    async def reserve(self, key: str, most: float, least: float) -> float:
        spender = self._spender() | {"command": self.command, "outsider": self.is_for_outsider}

        def take(transaction: Transaction) -> float:
            if self.database.is_shared:  # a SQLite file has just one connection
                transaction.hold(f"spend/{self.installation}")
            row = {"key": key, "installation": self.installation, "repo": self.repo.lower()}
            row["day"] = datetime.fromtimestamp(transaction.now(), UTC).date().isoformat()
            caps = _CAPS if self.is_for_outsider else _CAPS[:2]
            spent = zip(caps, transaction.connection.execute(_SPENT, row).one(), strict=False)
            room, cap = min((getattr(self.settings, cap) - (usd or 0), cap) for cap, usd in spent)
            if room < least:
                raise OverDailyCap(
                    f"Going on could pass today's cap of ${getattr(self.settings, cap):g}, "
                    f"set by `{PREFIX}{cap.upper()}`. It starts again at midnight UTC."
                )
            transaction.connection.execute(_RESERVE, row | spender | {"usd": min(most, room)})
            return float(min(most, room))

        return await self.database(take)

    async def settle(self, key: str, spent: float) -> None:
        row = self._spender() | {"key": key, "usd": spent}
        await self.database(lambda transaction: transaction.connection.execute(_SETTLE, row))

    def _spender(self) -> dict[str, object]:
        """Return the run and its attempt. Only the id of the current workflow, `KEY~ATTEMPT`, tells the attempt."""
        attempt = (DBOS.workflow_id or "").rpartition("~")[2]
        return {"run": self.run, "attempt": int(attempt) if attempt.isdecimal() else 0}


def by_day(
    transaction: Transaction,
    and_by: Literal["repo", "command"],
    since: date,
    until: date,
    repo: str | None = None,
    command: str | None = None,
) -> dict[tuple[date, str], Amount]:
    """Return the amounts from one day to another, both included, by day and by repository or command."""
    groups = (SPEND.c.day, SPEND.c[and_by])
    query = sa.select(*groups, *_SUMS).where(SPEND.c.day.between(since.isoformat(), until.isoformat()))
    if repo:
        query = query.where(SPEND.c.repo == repo.lower())
    if command:
        query = query.where(SPEND.c.command == command)
    rows = transaction.connection.execute(query.group_by(*groups))
    return {(date.fromisoformat(day), name): _amount(spent, reserved) for day, name, spent, reserved in rows}


def by_attempt(transaction: Transaction, runs: Collection[str]) -> dict[tuple[str, int], Amount]:
    """Return the amounts of the runs with these ids, by id and attempt."""
    groups = (SPEND.c.run, SPEND.c.attempt)
    rows = transaction.connection.execute(sa.select(*groups, *_SUMS).where(SPEND.c.run.in_(runs)).group_by(*groups))
    return {(run, attempt): _amount(spent, reserved) for run, attempt, spent, reserved in rows}


def forget(transaction: Transaction, before: date) -> None:
    """Delete the records of what was spent before this day."""
    transaction.connection.execute(SPEND.delete().where(SPEND.c.day < before.isoformat()))


def _amount(spent: float | None, reserved: float | None) -> Amount:
    return Amount(spent_usd=spent or 0, reserved_usd=reserved or 0)
