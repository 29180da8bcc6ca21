"""The set-up flow and the admin page, in a real Chromium. The pictures stay in the test's folder."""

import re
import sqlite3
import stat
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
import requests
from inline_snapshot import snapshot

from tests.debate import script
from tests.standins.github.server import MANIFEST
from tests.standins.loopback import until
from tests.standins.service import SECRET, signature
from tests.standins.usual import usual

TOKEN = "an-admin-token-for-tests"
HOSTILE = "<script>document.title = 'owned'</script><img src=//elsewhere.example/x>"


def answers(service, path):
    with suppress(requests.ConnectionError):
        return service.get(path).status_code


@pytest.mark.parametrize(("organisation", "secret"), [("acme", SECRET), ("", None)])
def test_set_up_creates_the_app_once_and_it_then_answers(
    world, github, service, browser, tmp_path, organisation, secret
):
    for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"):
        del service.environment[f"WARDMOTE_{name}"]
    github.hook.secret = secret
    service.launch()
    link = until(lambda: answers(service, "/healthz") and re.search(r"http\S+", service.log.read_text()))[0]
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
    browser.screenshot(path=tmp_path / "setup.png")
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
    with closing(sqlite3.connect(tmp_path / "data/wardmote.sqlite")) as database, database:
        for back in range(1, 14):
            for place, repo in enumerate(["acme/shop", "acme/billing", "acme/docs"]):
                row = (
                    f"{repo}{back}",
                    (datetime.now(UTC) - timedelta(back)).date().isoformat(),
                    repo,
                    back * 7 % 5 / (place + 1),
                )
                database.execute("insert into wardmote_spend values (?, ?, 1, ?, 0, ?)", row)

    browser.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})
    until(lambda: browser.goto(f"{service.url}/admin") and not browser.locator("#runs .running").count())
    browser.screenshot(path=tmp_path / "runs.png")
    assert browser.locator("#runs td:nth-child(5)").all_inner_texts() == ["done", "done", "done", "failed"]
    assert browser.locator(".chart > div").count() == 14
    assert "acme/billing $13.50" in browser.locator(".legend").inner_text()
    browser.get_by_role("link", name=id_).click()
    browser.screenshot(path=tmp_path / "run.png")
    assert list(filter(None, browser.locator("td:nth-child(3)").all_inner_texts())) == snapshot(["3", "3", "1", "1"])

    claude.expect("Opening", status=400, error={"type": "invalid_request_error", "message": HOSTILE}, times=3)
    [id_] = service.deliver(world.comment("/debate Tabs?")).json()["started"]
    for path in (f"/admin/runs/{id_}", "/admin?status=failed&repo=acme/shop"):
        until(lambda path=path: browser.goto(service.url + path) and HOSTILE in browser.inner_text("main"))
        assert browser.locator("script, img").count() == 0
    assert all(url.startswith(service.url) for url in browser.visited)
    until(lambda: service.runs_ended() == 5)
    assert len(world.replies()) == 5
