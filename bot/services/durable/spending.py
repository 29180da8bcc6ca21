"""The daily caps of a repository and an installation. Days are UTC's."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import sqlalchemy as sa

from bot.errors import OverDailyCap
from bot.services.durable.books import SPEND, Books, Page
from bot.settings import PREFIX, Settings


@dataclass
class DailyPurse:
    books: Books
    settings: Settings
    installation: int
    repo: str
    is_for_outsider: bool = False

    async def reserve(self, key: str, most: float, least: float) -> float:
        def take(page: Page) -> float:
            page.hold(f"spend/{self.installation}")
            page.connection.execute(SPEND.delete().where(SPEND.c.key == key))  # from an earlier try at this
            day = datetime.fromtimestamp(page.now(), UTC).date().isoformat()
            room, setting = min(self._room(page, day))
            if room < least:
                raise OverDailyCap(
                    f"Going on could pass today's cap of ${getattr(self.settings, setting):g}, "
                    f"set by `{PREFIX}{setting.upper()}`. It starts again at midnight UTC."
                )
            row = {"day": day, "installation": self.installation, "repo": self.repo.lower(), "usd": min(most, room)}
            page.connection.execute(SPEND.insert().values(key=key, is_for_outsider=self.is_for_outsider, **row))
            return min(most, room)

        return await self.books(take)

    async def settle(self, key: str, spent: float) -> None:
        await self.books(
            lambda page: page.connection.execute(SPEND.update().where(SPEND.c.key == key).values(usd=spent))
        )

    def _room(self, page: Page, day: str) -> list[tuple[float, str]]:
        here = SPEND.c.repo == self.repo.lower()
        counted = {"max_daily_installation_cost_usd": sa.true(), "max_daily_repo_cost_usd": here}
        if self.is_for_outsider:
            counted["max_outsider_cost_usd"] = here & SPEND.c.is_for_outsider
        sums = sa.select(*(sa.func.sum(SPEND.c.usd).filter(which) for which in counted.values()))
        spent = page.connection.execute(sums.where(SPEND.c.day == day, SPEND.c.installation == self.installation)).one()
        return [(getattr(self.settings, cap) - (usd or 0), cap) for cap, usd in zip(counted, spent, strict=True)]


def by_day_and_repo(page: Page, since: date) -> dict[tuple[str, str], float]:
    sums = sa.select(SPEND.c.day, SPEND.c.repo, sa.func.sum(SPEND.c.usd)).where(SPEND.c.day >= since.isoformat())
    return {(day, repo): usd for day, repo, usd in page.connection.execute(sums.group_by(SPEND.c.day, SPEND.c.repo))}


def forget(page: Page, before: date) -> None:
    page.connection.execute(SPEND.delete().where(SPEND.c.day < before.isoformat()))
