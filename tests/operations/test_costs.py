import asyncio
from dataclasses import replace
from datetime import date

import pytest

from bot.entrances import costs
from bot.entrances.costs import Breakdown, CostReport
from bot.entrances.selection import Selection, today
from bot.entrances.server.chart import Chart
from bot.services.durable import spending
from bot.services.durable.database import Database
from bot.services.durable.spending import Amount, DailyPurse
from bot.settings import Settings

DAY = date(2026, 12, 1)


def one_day(spent):
    breakdown = Breakdown({(DAY, name): Amount(spent_usd=usd) for name, usd in spent.items()})
    return CostReport({DAY: Amount(spent_usd=sum(spent.values()))}, breakdown, breakdown, DAY)


@pytest.mark.parametrize(
    ("usd", "labels"),
    [
        (0.00002, "$0.0000 $0.0005 $0.0010"),
        (0.014, "$0.000 $0.005 $0.010 $0.015"),
        (0.81, "$0.00 $0.50 $1.00"),
        (4, "$0 $1 $2 $3 $4"),
        (1499, "$0 $500 $1,000 $1,500"),
    ],
)
def test_the_axis_has_round_steps_and_reaches_the_highest_day(usd, labels):
    assert " ".join(one_day({"acme/shop": usd}).axis.values()) == labels


def test_a_chart_of_very_many_repositories_leaves_out_no_dollar():
    report = one_day({f"acme/{number}": number for number in range(1, 151)})
    chart = Chart.of(report, report.repos)
    assert (chart.rows[0].name, len(chart.rows), len(chart.unlisted)) == ("acme/150", 100, 50)
    assert sum([*(row.amount for row in chart.rows), *chart.unlisted], Amount()) == report.total
    assert sum(segment.usd for segment in chart.bars[DAY]) == report.total.spent_usd


def test_a_jobs_cost_is_reserved_by_the_run_that_orders_it_and_spent_by_the_one_that_reports_it(tmp_path):
    database = Database(settings := Settings(home=tmp_path)).open()
    purse = DailyPurse(database, settings, 1, "Acme/Shop", command="ship", run="orders")

    def booked():
        return database.run_once(lambda transaction: spending.by_attempt(transaction, ["orders", "reports"]))

    asyncio.run(purse.reserve("job", 5, 1))
    assert booked() == {("orders", 0): Amount(reserved_usd=5)}
    released = database.run_once(lambda transaction: spending.by_day_and_repo(page=transaction, since=today()))
    assert released == {(str(today()), "acme/shop"): 5}
    asyncio.run(replace(purse, command="another", run="reports").settle("job", 2))
    assert booked() == {("reports", 0): Amount(spent_usd=2)}
    assert costs.report(database, Selection()).commands.totals == {"ship": Amount(spent_usd=2)}
