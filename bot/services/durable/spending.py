"""The daily caps of a repository and an installation. Days are UTC's."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import sqlalchemy as sa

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
    "insert into wardmote_spend (key, day, installation, repo, is_for_outsider, usd) "
    "values (:key, :day, :installation, :repo, :outsider, :usd) on conflict (key) do update set usd = :usd"
)
_SETTLE = sa.text("update wardmote_spend set usd = :usd where key = :key")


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
            transaction.connection.execute(_RESERVE, row | {"outsider": self.is_for_outsider, "usd": min(most, room)})
            return float(min(most, room))

        return await self.database(take)

    async def settle(self, key: str, spent: float) -> None:
        await self.database(lambda transaction: transaction.connection.execute(_SETTLE, {"key": key, "usd": spent}))


def by_day_and_repo(transaction: Transaction, since: date) -> dict[tuple[str, str], float]:
    """Return the US dollars spent or reserved from this day on, by day and repository."""
    sums = sa.select(SPEND.c.day, SPEND.c.repo, sa.func.sum(SPEND.c.usd)).where(SPEND.c.day >= since.isoformat())
    return {
        (day, repo): usd for day, repo, usd in transaction.connection.execute(sums.group_by(SPEND.c.day, SPEND.c.repo))
    }


def forget(transaction: Transaction, before: date) -> None:
    """Delete the records of what was spent before this day."""
    transaction.connection.execute(SPEND.delete().where(SPEND.c.day < before.isoformat()))
