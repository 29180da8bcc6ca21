"""An operator's questions about 79 runs, in Chromium and with `wardmote runs`, on SQLite and on PostgreSQL."""

import json
import os
import threading
from contextlib import ExitStack
from datetime import timedelta
from itertools import chain

import pytest
import requests
import uvicorn
from inline_snapshot import snapshot
from typer.testing import CliRunner

from bot.entrances.cli import app
from bot.entrances.selection import today
from bot.entrances.server import Service, admin
from bot.services.durable import history
from bot.settings import Settings
from tests.operations import busy_week, looks
from tests.operations.busy_week import CUT_OFF, NO_CI, OVERLOADED, RETRIED, UNDETERMINED, id_of
from tests.standins.loopback import free_port, until
from tests.standins.postgres import PG_CTL, Postgres
from tests.standins.service import AMBIENT, app_settings

pytestmark = pytest.mark.app

TOKEN = "an-admin-token-for-tests"
WEB = "https://github.example"
on_sqlite = pytest.mark.parametrize("stored", ["sqlite"], indirect=True)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def stored(request, tmp_path_factory):
    """The environment and the settings of an App whose database holds the busy week."""
    environment = app_settings(tmp_path_factory.mktemp("week")) | {
        "GITHUB_API_URL": f"{WEB}/api/v3",
        "WARDMOTE_ADMIN_TOKEN": TOKEN,
        "WARDMOTE_MAX_DAILY_REPO_COST_USD": "5000",
        "WARDMOTE_MAX_DAILY_INSTALLATION_COST_USD": "5000",
    }
    with ExitStack() as stack:
        if request.param == "postgresql":
            if PG_CTL is None:
                pytest.skip("needs PostgreSQL: apt install postgresql")
            environment["WARDMOTE_DATABASE_URL"] = stack.enter_context(Postgres()).database()
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith(AMBIENT)]:
                patch.delenv(name)
            for name, value in environment.items():
                patch.setenv(name, value)
            settings = Settings.load()
        settings.home.mkdir()
        busy_week.fill(settings)
        yield environment, settings


@pytest.fixture
def url(stored):
    """The address of the App's `/admin`. No worker runs."""
    port, api = free_port(), Service(stored[1]).api()
    server = uvicorn.Server(uvicorn.Config(api, port=port, loop="asyncio", lifespan="off", log_config=None))
    (thread := threading.Thread(target=server.run)).start()
    until(lambda: server.started)
    yield f"http://127.0.0.1:{port}/admin"
    server.should_exit = True
    thread.join()


@pytest.fixture
def page(browser, url):
    browser.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})
    browser.goto(url)
    return browser


@pytest.fixture
def runs(stored):
    return lambda *arguments: CliRunner().invoke(app, ["runs", *arguments], env=stored[0], catch_exceptions=False)


def rows(page, table):
    return [" ".join(text.split()) for text in page.locator(f"{table} tr:has(td)").all_text_contents()]


def click(page, name, within="main"):
    page.locator(within).get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def walk(page, cell):
    """Return this cell's text for each run, page by page."""
    pages = [page.locator(f"#runs {cell}").all_inner_texts()]
    while page.get_by_role("link", name="Older runs").count():
        click(page, "Older runs")
        pages.append(page.locator(f"#runs {cell}").all_inner_texts())
    return pages


def test_the_weeks_cost_is_given_by_repository_and_by_command(page):
    assert page.inner_text(".total").startswith("$21.96 spent, and $0.80 reserved")
    assert rows(page, "#by-repo")[:2] == ["acme/billing $12.75", "acme/shop $6.11$0.80"]
    assert rows(page, "#by-command") == snapshot(
        ["ship $12.00", "debate $6.76$0.80", "triage $3.00", "check-pull $0.10", "consensus $0.10", "Total$21.96$0.80"]
    )
    assert (len(rows(page, "#by-repo")), page.inner_text("#by-repo summary")) == (13 + 1, "7 more")
    click(page, "30 days")
    assert (page.inner_text(".total strong"), rows(page, "#by-command")[0]) == ("$121.96", "split-prd $100.00")
    click(page, "acme/billing", "#by-repo")
    assert rows(page, "#by-command") == ["ship $12.00", "debate $0.75", "Total$12.75"]


@on_sqlite
def test_a_bar_is_as_high_as_its_amount_on_the_axis(page):
    ticks = page.locator("#by-repo .tick")
    assert ticks.all_inner_texts() == ["$0", "$2", "$4", "$6", "$8"]
    bar = page.get_by_title(f"{today() - timedelta(2)}, acme/billing: $6.00").bounding_box()
    assert bar["y"] == pytest.approx(ticks.nth(3).bounding_box()["y"], abs=1.5)
    assert page.locator("#by-repo .day .reserved").get_attribute("title") == f"{today()}, reserved: $0.80"


def test_the_runs_add_up_to_the_total_with_what_is_reserved_apart(runs):
    listed = json.loads(runs("--since", str(today() - timedelta(6)), "--limit", "100", "--json").stdout)
    report = json.loads(runs("spend", "--json").stdout)
    for amount, total in (("spent_usd", 21.958), ("reserved_usd", 0.8)):
        sums = [sum(row[amount] for row in part) for part in (listed, *map(report.get, ("days", "repos", "commands")))]
        assert [report[amount], *sums] == pytest.approx([total] * 5)
    assert runs("show", id_of(CUT_OFF)).stdout.splitlines()[0].endswith("$0.0080  acme/shop#78  +$0.80 reserved")


def test_the_terminal_gives_a_periods_cost(runs):
    text = runs("spend", "--since", "Yesterday", "--repo", "ACME/shop").stdout
    assert text.replace(str(today()), "TODAY     ").replace(str(today() - timedelta(1)), "YESTERDAY ") == snapshot("""\
YESTERDAY  to TODAY     , UTC: $1.51 spent, and $0.80 reserved for calls and jobs that have not reported.

Day             Spent   Reserved  $0 ---------------------------------- $3
YESTERDAY       $0.00      $0.00
TODAY           $1.51      $0.80  ####################...........

Repository      Spent   Reserved
acme/shop       $1.51      $0.80

Command         Spent   Reserved
debate          $1.51      $0.80
check-pull      $0.00      $0.00
""")
    assert "are pruned" in runs("spend", "--since", str(today() - timedelta(40))).stdout
    assert "after `spend`" in runs("--since", "today", "spend").stderr


def test_paging_reaches_every_run_once_and_says_where_it_ends(page, runs):
    click(page, "30 days")
    assert "50 on this page" in page.inner_text("main")
    pages = walk(page, ".command")
    assert (list(map(len, pages)), len({*pages[0], *pages[1]})) == ([50, 29], 79)
    assert "No more in this period" in page.inner_text("main")
    assert ["older runs" in runs("--limit", limit).stderr for limit in ("78", "79")] == [True, False]


def test_a_long_listing_is_read_in_pages_and_passes_over_other_workflows(runs, monkeypatch):
    whole = [(run["id"], run["attempt"]) for run in json.loads(runs("--limit", "100", "--json").stdout)]
    monkeypatch.setattr(history, "_PAGE", 7)
    assert [(run["id"], run["attempt"]) for run in json.loads(runs("--limit", "100", "--json").stdout)] == whole
    assert (len(whole), whole[0]) == (79, (id_of(CUT_OFF), 1))


def test_a_search_that_is_cut_short_can_be_gone_on_with(page, url, monkeypatch):
    monkeypatch.setattr(admin, "_SEARCHED", 9)
    page.goto(f"{url}?status=failed")
    pages = walk(page, ".state")
    assert (len(pages), sorted(chain(*pages))) == (9, ["failed", "misconfigured", "undetermined"])


def test_yesterdays_failures_include_an_undetermined_check_and_link_to_their_issues(page, runs):
    click(page, "Yesterday")
    assert {text.split()[1] for text in page.locator("#runs .stored").all_inner_texts()} == {
        str(today() - timedelta(1))
    }
    assert sorted(page.locator("#failures .why").all_inner_texts()) == [OVERLOADED, NO_CI]
    links = {link.inner_text(): link.get_attribute("href") for link in page.locator("#runs .where a").all()}
    assert (len(links), links["acme/shop#77"]) == (12, f"{WEB}/acme/shop/issues/77")
    failed = json.loads(runs("--status", "failed", "--since", "yesterday", "--until", "yesterday", "--json").stdout)
    assert {run["id"]: (run["status"], run["verdict"]) for run in failed} == {
        id_of(RETRIED): ("failed", None),
        id_of(UNDETERMINED): ("done", "undetermined"),
    }


def test_a_failed_attempt_that_was_retried_opens_as_failed(page, runs):
    click(page, id_of(RETRIED), "#failures")
    assert (page.inner_text("h1"), page.inner_text("#why")) == ("debate on Acme/Billing#76 failed", OVERLOADED)
    assert page.locator("#attempts :is(.state, .cost)").all_inner_texts() == ["failed", "$0.25", "done", "$0.50"]
    page.locator("#attempts .command a").last.click()
    assert page.inner_text("h1").endswith("done")
    shown = json.loads(runs("show", id_of(RETRIED), "--json").stdout)
    assert [(run["attempt"], run["status"]) for run in (*shown["earlier_attempts"], shown)] == [
        (1, "failed"),
        (2, "done"),
    ]
    assert OVERLOADED in runs("show", id_of(RETRIED)).stdout


def test_the_repository_filter_ignores_letter_case_and_knows_no_wildcard(page, runs):
    page.get_by_label("Repository", exact=True).fill(" acme/BILLING ")
    page.get_by_role("button").click()
    page.wait_for_url("**/admin?*")
    assert (page.locator("#runs tbody").count(), page.inner_text(".total strong")) == (6, "$12.75")
    found = [runs("--repo", repo, "--json").stdout for repo in ("aCME/billing", "acme/bill", "acme/%", "acme/sho_")]
    assert [len(json.loads(one)) for one in found] == [6, 0, 0, 0]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("?since=last+week", 400, "is not a day"),
        ("?since=0001-01-01", 400, "is not a day"),
        ("?since=today&until=yesterday", 400, "after its last day"),
        ("?since=2001-01-01", 400, "up to 366 days"),
        ("?until=9999-12-31", 200, "No runs in this period"),
        ("?status=faled", 400, "Did you mean failed"),
        ("?repo=%00", 400, "printable"),
        ("?before=%00", 400, "no such page"),
        ("?before=pruned", 200, "No more in this period"),
        ("/runs/%00", 404, "There is no run"),
        (f"/runs/{id_of(RETRIED)}?attempt=3", 404, "no such attempt"),
    ],
)
def test_a_mistaken_address_is_explained(url, path, status, words):
    answer = requests.get(url + path, auth=("", TOKEN))
    assert (answer.status_code, words in answer.text) == (status, True)


@on_sqlite
@pytest.mark.parametrize(
    "path",
    ["", f"?since={today() - timedelta(45)}", "?status=failed", f"/runs/{id_of(RETRIED)}?attempt=1", "/runs/none"],
    ids=["week", "long", "failures", "run", "message"],
)
def test_a_page_can_be_read_at_both_widths_and_in_both_themes(page, url, tmp_path, path):
    page.goto(url + path)
    for summary in page.locator("summary").all():
        summary.click()
    assert looks.faults(page, tmp_path / "page") == []


@on_sqlite
def test_a_phone_shows_each_runs_status_and_cost(page):
    page.set_viewport_size({"width": 390, "height": 720})
    cells = page.locator(f"#runs tbody:has-text('{id_of(CUT_OFF)}') :is(.state, .cost)")
    assert [cell.inner_text().split() for cell in cells.all() if cell.is_visible()] == [
        ["cancelled"],
        ["$0.0080", "+$0.80", "reserved"],
    ]


@on_sqlite
@pytest.mark.parametrize(
    ("style", "fault"),
    [("a { color: #0969da }", "dark: `Today` has a contrast of 3.6"), ("table { width: 50rem }", "off the screen")],
)
def test_a_page_that_cannot_be_read_is_noticed(page, tmp_path, style, fault):
    page.add_style_tag(content=style)
    assert any(fault in found for found in looks.faults(page, tmp_path / "page"))


@on_sqlite
def test_options_before_list_or_show_are_not_ignored(runs):
    listed = json.loads(runs("--repo", "acme/billing", "--json", "list", "--limit", "3").stdout)
    assert [run["repo"] for run in listed] == ["Acme/Billing"] * 3
    assert json.loads(runs("--json", "show", id_of(CUT_OFF)).stdout)["reserved_usd"] == 0.8
