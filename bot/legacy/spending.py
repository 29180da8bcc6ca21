"""The released total of spend, which does not tell what is spent from what is reserved."""

from datetime import date

from bot.services.durable import spending
from bot.services.durable.database import Transaction


def by_day_and_repo(page: Transaction, since: date) -> dict[tuple[str, str], float]:
    """Return the US dollars spent or reserved from this day on, by day and repository."""
    amounts = spending.by_day(page, "repo", since, date.max)
    return {(day.isoformat(), repo): amount.total_usd for (day, repo), amount in amounts.items()}
