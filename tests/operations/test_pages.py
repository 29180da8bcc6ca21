"""The set-up flow and the admin page, in a real Chromium. The pictures stay in the test's folder."""

import json
import re
import stat
import threading
from contextlib import suppress

import pytest
import requests
from inline_snapshot import snapshot

from tests.debate import script
from tests.done.conftest import Gate
from tests.operations import looks
from tests.standins.github.server import MANIFEST
from tests.standins.loopback import until
from tests.standins.service import SECRET, signature
from tests.standins.usual import usual

TOKEN = "an-admin-token-for-tests"
HOSTILE = "<script>document.title = 'owned'</script><img src=//elsewhere.example/x>"


def answers(service, path):
    with suppress(requests.ConnectionError):
        return service.get(path).status_code


def set_up_link(service):
    for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"):
        del service.environment[f"WARDMOTE_{name}"]
    service.launch()
    return until(lambda: answers(service, "/healthz") and re.search(r"http\S+", service.log.read_text()))[0]


def describe_app(browser, link, address="https://bot.shop.example"):
    browser.goto(link)
    browser.get_by_label("Public address").fill(address)
    browser.get_by_label("Organisation").fill("acme")
    browser.get_by_label("App name").fill("Shop bot")
    browser.get_by_role("button").click()


def listed(world, *arguments):
    return json.loads(world.terminal("runs", *arguments, "--json", WARDMOTE_HOME=str(world.folder / "data")).stdout)


@pytest.mark.parametrize(("organisation", "secret"), [("acme", SECRET), ("", None)])
def test_set_up_creates_the_app_once_and_it_then_answers(
    world, github, service, browser, tmp_path, organisation, secret
):
    github.hook.secret = secret
    link = set_up_link(service)
    assert [
        answers(service, path) for path in ("/setup", "/setup?token=é", "/setup/done?code=1&state=x", "/readyz")
    ] == [404, 404, 404, 503]

    browser.goto(link)
    browser.get_by_label("Public address").fill("https://localhost")
    browser.get_by_label("Organisation").fill(organisation)
    browser.get_by_label("App name").fill('Shop "<b>" bot')
    browser.get_by_role("button").click()
    assert "that GitHub can reach" in browser.get_by_role("alert").inner_text()
    browser.get_by_label("Public address").fill("https://bot.shop.example/")
    assert looks.faults(browser, tmp_path / "setup") == []
    browser.get_by_role("button").click()
    browser.get_by_role("button", name="Create it on GitHub").click()
    browser.get_by_role("link", name="Install it").wait_for()

    [asked] = github.hook.manifests.values()
    owner_path = f"/organizations/{organisation}" if organisation else ""
    assert asked["posted_to"] == f"{owner_path}/settings/apps/new"
    assert (asked["name"], asked["hook_attributes"]) == ('Shop "<b>" bot', {"url": "https://bot.shop.example/webhook"})
    assert asked["default_permissions"] == MANIFEST["default_permissions"]
    assert asked["default_events"] == MANIFEST["default_events"]
    assert stat.S_IMODE((tmp_path / "data/app.json").stat().st_mode) == 0o600
    until(service.is_ready)
    assert [requests.get(url).status_code for url in (link, browser.url)] == [404, 404]
    service.kill()
    body = requests.Request("POST", service.url, json=world.comment("/help")[1]).prepare().body
    service.start().post(body, headers={"X-Hub-Signature-256": signature(body, github.hook.secret)})
    until(service.runs_ended)
    assert "Wardmote's commands" in world.replies()[0]
    assert (service.log.read_text().count("/setup?token"), "PRIVATE KEY" in service.log.read_text()) == (1, False)


def test_set_up_warns_of_a_private_address_outlasts_faults_and_keeps_its_last_page(github, service, browser, tmp_path):
    describe_app(browser, set_up_link(service), "https://wardmote.internal")
    assert "wardmote.internal is a private address" in browser.get_by_role("alert").inner_text()
    assert looks.faults(browser, tmp_path / "warning") == []
    browser.get_by_role("link", name="Change the address").click()
    browser.get_by_label("Public address").fill("https://bot.shop.example")
    browser.get_by_role("button").click()

    github.fail("POST", "/conversions", 502)
    (in_the_way := tmp_path / "data/app.json").mkdir()
    browser.get_by_role("button", name="Create it on GitHub", exact=True).click()
    assert "GitHub did not answer" in browser.get_by_role("alert").inner_text()
    assert looks.faults(browser, tmp_path / "again") == []
    browser.get_by_role("link", name="Try again").click()
    browser.get_by_text("could not be stored").wait_for()
    in_the_way.rmdir()
    browser.get_by_role("link", name="Try again").click()
    (install := browser.get_by_role("link", name="Install it")).wait_for()
    assert [asked["name"] for asked in github.hook.manifests.values()] == ["Shop bot"]
    assert looks.faults(browser, tmp_path / "created") == []

    until(service.is_ready)
    browser.context.route("**/installations/new", lambda route: route.fulfill(body="Install"))
    with browser.expect_popup() as opened:
        install.click()
    opened.value.wait_for_url("**/installations/new")
    assert "wardmote doctor" in browser.inner_text("main")
    assert opened.value.url in service.log.read_text()


def test_set_up_says_how_to_keep_an_app_whose_credentials_were_lost_on_the_way(github, service, browser, tmp_path):
    github.fail("POST", "/conversions", 502, stored=True)
    describe_app(browser, set_up_link(service))
    browser.get_by_role("button", name="Create it on GitHub").click()
    browser.get_by_role("link", name="Try again").click()
    apps = browser.get_by_role("link", name="your GitHub Apps")
    assert apps.get_attribute("href") == f"{github.origin}/organizations/acme/settings/apps"
    assert "generate a private key" in browser.inner_text("main")
    assert looks.faults(browser, tmp_path / "lost") == []


def test_a_cancelled_attempts_calls_stay_reserved_and_the_runs_add_up(world, claude, service):
    never = threading.Event()
    claude.expect("Opening", status=400, times=3)
    claude.usual = lambda call: usual(call, hold=None if call.kind == "Opening" else never)
    service.start(WARDMOTE_CANCEL_POLL_SECONDS="0.1")
    event = world.comment(f"/debate {script.QUESTION}")
    [id_] = service.deliver(event).json()["started"]
    until(lambda: listed(world, "--status", "failed"))
    service.deliver(event)
    until(lambda: len(claude.calls) == 9)
    world.terminal("runs", "cancel", id_, WARDMOTE_HOME=str(world.folder / "data"))
    [second] = until(lambda: listed(world, "--status", "cancelled"))
    never.set()
    [first], [debates] = listed(world, "--status", "failed"), listed(world, "spend")["commands"]
    assert (first["spent_usd"], first["reserved_usd"]) == (0, 0)
    assert 0 < second["spent_usd"] == pytest.approx(second["spend"]["cost_usd"])
    assert second["reserved_usd"] > 10 * second["spent_usd"]
    assert debates == {"command": "debate", **{name: second[name] for name in ("spent_usd", "reserved_usd")}}
    assert "was cancelled" in world.replies()[0]


def test_a_check_that_ends_undetermined_is_a_failure_that_can_be_retried(world, github, claude, service):
    gate = Gate(world, claude)
    github.clock_offset, gate.later = 0, lambda: None
    claude.usual = lambda call: usual(call, status=400)
    service.start().deliver(gate.open(body="Closes #2").event())
    [run] = until(lambda: listed(world, "--status", "failed"))
    assert (run["status"], run["verdict"]) == ("done", "undetermined")
    assert "judged" in run["error"]
    claude.usual = usual
    assert world.terminal("runs", "retry", run["id"], WARDMOTE_HOME=str(world.folder / "data")).exit_code == 0
    until(lambda: listed(world, "--status", "done"))
    assert gate.run["conclusion"] == "success"
    gate.skim()


def test_the_admin_page_shows_runs_rounds_and_spend_and_keeps_text_as_text(
    world, github, claude, service, browser, tmp_path
):
    claude.usual, claude.reply_seconds = usual, 0.5
    assert service.start().get("/admin", auth=("", "")).status_code == 404
    service.kill()
    service.start(WARDMOTE_ADMIN_TOKEN=TOKEN)
    refused = [
        service.get("/admin"),
        service.get("/admin/runs/x", auth=("a", "wrong")),
        requests.post(f"{service.url}/admin", auth=("", TOKEN)),
    ]
    assert [answer.status_code for answer in refused] == [401, 401, 405]
    claude.expect("Vote", status=400, error={"type": "invalid_request_error", "message": "prompt is too long"}, times=5)
    for ended, typed in enumerate(["/consensus Why?", "/triage", "/help", f"/debate {script.QUESTION}"], 1):
        [id_] = service.deliver(world.comment(typed)).json()["started"]
        until(lambda ended=ended: service.runs_ended() == ended)

    browser.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})
    until(lambda: browser.goto(f"{service.url}/admin") and not browser.locator("#runs .running").count())
    assert browser.locator("#runs .state").all_inner_texts() == ["done", "done", "done", "failed"]
    assert browser.locator("#by-command tbody a").all_inner_texts() == ["debate", "triage", "consensus"]
    browser.get_by_role("link", name=id_).click()
    assert looks.faults(browser, tmp_path / "run") == []
    assert list(filter(None, browser.locator("td:nth-child(3)").all_inner_texts())) == snapshot(["3", "3", "1", "1"])

    claude.expect("Opening", status=400, error={"type": "invalid_request_error", "message": HOSTILE}, times=3)
    [id_] = service.deliver(world.comment("/debate Tabs?")).json()["started"]
    for path in (f"/admin/runs/{id_}", "/admin?status=failed&repo=acme/shop"):
        until(lambda path=path: browser.goto(service.url + path) and HOSTILE in browser.inner_text("main"))
        assert browser.locator("script, img").count() == 0
    assert all(url.startswith(service.url) for url in browser.visited)
    until(lambda: service.runs_ended() == 5)
    assert len(world.replies()) == 5
