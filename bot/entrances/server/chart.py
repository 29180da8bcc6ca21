"""The admin page's chart of spend by day, and the table that is its legend."""

from dataclasses import dataclass
from datetime import date
from itertools import islice

from bot.entrances.costs import Breakdown, CostReport
from bot.services.durable.spending import Amount

_COLOURED = 6
_LISTED = 100


@dataclass(frozen=True)
class Segment:
    """A part of one day's bar."""

    name: str
    style: str
    usd: float


@dataclass(frozen=True)
class Row:
    """A repository or a command, with the style of its segments."""

    name: str
    style: str
    amount: Amount


@dataclass(frozen=True)
class Chart:
    """Bars in which the period's largest spenders have a colour each, and a row for every spender."""

    bars: dict[date, list[Segment]]
    rows: list[Row]
    unlisted: list[Amount]
    """The amounts of the smallest spenders, where there are too many for a row each."""

    @classmethod
    def of(cls, costs: CostReport, breakdown: Breakdown) -> "Chart":
        styles = {name: f"s{place}" for place, name in enumerate(islice(breakdown.totals, _COLOURED))}
        others = dict.fromkeys(costs.days, 0.0)
        for (day, name), amount in breakdown.amounts.items():
            if name not in styles:
                others[day] += amount.spent_usd
        bars = {}
        for day, total in costs.days.items():
            segments = [
                Segment(name, style, breakdown.amounts.get((day, name), Amount()).spent_usd)
                for name, style in styles.items()
            ]
            segments += [Segment("the rest", "rest", others[day]), Segment("reserved", "reserved", total.reserved_usd)]
            bars[day] = [segment for segment in segments if segment.usd]
        rows = [Row(name, styles.get(name, "rest"), amount) for name, amount in breakdown.totals.items()]
        return cls(bars, rows[:_LISTED], [row.amount for row in rows[_LISTED:]])
