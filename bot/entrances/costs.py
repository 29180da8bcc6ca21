"""What a period cost, by day, repository and command, for `wardmote runs spend` and the admin page."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from bot.entrances.selection import Selection, today
from bot.reporting import dollars
from bot.services.durable import spending
from bot.services.durable.database import Database, Transaction
from bot.services.durable.spending import Amount

NOT_RECORDED = "(not recorded)"
"""What stands for the command of spend from before format 2."""

_BAR_CHARACTERS = 40


@dataclass(frozen=True)
class Breakdown:
    """A period's amounts, by day and by the name of a repository or a command."""

    amounts: Mapping[tuple[date, str], Amount]

    @cached_property
    def totals(self) -> dict[str, Amount]:
        """Each name's amount over the whole period, from the one that spent most."""
        totals: dict[str, Amount] = defaultdict(Amount)
        for (_, name), amount in self.amounts.items():
            totals[name] += amount
        return dict(sorted(totals.items(), key=lambda row: (-row[1].spent_usd, -row[1].reserved_usd, row[0])))


@dataclass(frozen=True)
class CostReport:
    """What a period cost."""

    days: dict[date, Amount]
    repos: Breakdown
    commands: Breakdown
    kept_since: date
    """The day before which records are pruned."""

    @property
    def since(self) -> date:
        return min(self.days)

    @property
    def until(self) -> date:
        return max(self.days)

    @property
    def total(self) -> Amount:
        return sum(self.days.values(), Amount())

    @property
    def axis(self) -> dict[float, str]:
        """The round amounts on a chart's axis, each with its label, from zero to the first that no day passes."""
        highest = max(0.001, *(amount.total_usd for amount in self.days.values()))
        unit = 10.0 ** math.floor(math.log10(highest / 4))
        step = next(unit * factor for factor in (1, 2, 5, 10) if 4 * unit * factor >= highest)
        decimals = 0 if step >= 1 else max(2, -math.floor(math.log10(step)))
        return {step * count: f"${step * count:,.{decimals}f}" for count in range(math.ceil(highest / step) + 1)}

    def facts(self) -> dict[str, Any]:
        """Return the report as `wardmote runs spend --json` prints it."""
        return {
            "since": str(self.since),
            "until": str(self.until),
            **self.total.model_dump(),
            "days": [{"day": str(day), **amount.model_dump()} for day, amount in self.days.items()],
            "repos": [{"repo": name, **amount.model_dump()} for name, amount in self.repos.totals.items()],
            "commands": [
                {"command": None if name == NOT_RECORDED else name, **amount.model_dump()}
                for name, amount in self.commands.totals.items()
            ],
        }


def report(database: Database, wanted: Selection) -> CostReport:
    """Return what the selected repository and command cost in the selected period."""
    days = dict.fromkeys(wanted.days(), Amount())
    scope = (min(days), max(days), wanted.repo, wanted.command)

    def read(transaction: Transaction) -> list[dict[tuple[date, str], Amount]]:
        return [spending.by_day(transaction, "repo", *scope), spending.by_day(transaction, "command", *scope)]

    repos, commands = database.run_once(read)
    for (day, _), amount in commands.items():
        days[day] += amount
    named = {(day, command or NOT_RECORDED): amount for (day, command), amount in commands.items()}
    return CostReport(days, Breakdown(repos), Breakdown(named), today() - timedelta(days=database.settings.keep_days))


def as_text(costs: CostReport) -> str:
    """Return the report for a terminal: the total, the days with a bar each, and then repositories and commands."""
    total = costs.total
    heading = (
        f"{costs.since} to {costs.until}, UTC: {dollars(total.spent_usd)} spent, "
        f"and {dollars(total.reserved_usd)} reserved for calls and jobs that have not reported."
    )
    if costs.since < costs.kept_since:
        heading += f"\nDays before {costs.kept_since} are pruned, by `WARDMOTE_KEEP_DAYS`."
    if not total.total_usd:
        return heading
    width = max(map(len, ["Repository", *costs.repos.totals, *costs.commands.totals]))
    top, label = max(costs.axis.items())
    axis = "$0 ".ljust(_BAR_CHARACTERS - len(label) - 1, "-") + f" {label}"
    head, *days = _table("Day", {str(day): amount for day, amount in costs.days.items()}, width)
    bars = [f"{row}  {_bar(amount, top)}".rstrip() for row, amount in zip(days, costs.days.values(), strict=True)]
    tables = [
        [f"{head}  {axis}", *bars],
        _table("Repository", costs.repos.totals, width),
        _table("Command", costs.commands.totals, width),
    ]
    return "\n\n".join([heading, *("\n".join(table) for table in tables)])


def _table(title: str, amounts: Mapping[str, Amount], width: int) -> list[str]:
    rows = [(name, dollars(amount.spent_usd), dollars(amount.reserved_usd)) for name, amount in amounts.items()]
    return [
        f"{name:<{width}} {spent:>10} {reserved:>10}" for name, spent, reserved in [(title, "Spent", "Reserved"), *rows]
    ]


def _bar(amount: Amount, top: float) -> str:
    spent, whole = (round(_BAR_CHARACTERS * usd / top) for usd in (amount.spent_usd, amount.total_usd))
    return ("#" * spent).ljust(whole, ".")
