import asyncio
import json
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from bot.legacy.limiter import FairLimiter
from tests.debate import script
from tests.standins.github import REPO
from tests.standins.loopback import until
from tests.standins.service import app_settings
from tests.standins.usual import usual

ASK = f"/debate {script.QUESTION}"


def runs(world, *arguments):
    return world.terminal("runs", *arguments, WARDMOTE_HOME=str(world.folder / "data"))


def listed(world, *arguments):
    return json.loads(runs(world, *arguments, "--json").stdout)


def test_on_start_it_asks_for_each_delivery_that_never_got_through_and_no_other(world, github, service):
    hook = github.hook
    service.start().kill()
    hook.send = service.deliver
    lost, mended = world.comment("/help"), world.comment("/help", on=github.open_issue("Other"))
    assert [hook.deliver(lost, "lost"), hook.deliver(lost, "lost"), hook.deliver(mended, "mended")] == [0, 0, 0]
    for number in range(150):
        hook.deliver(("ping", {}), "mended" if number else "refused")
        hook.log[0]["status_code"] = 202 if number else 400
    service.start(WARDMOTE_REDELIVER_SECONDS="300")
    until(service.runs_ended)
    assert (len(world.replies()), len(world.issue.comments), len(github.requests("POST", "/attempts"))) == (1, 2, 1)


def test_while_redeliveries_fail_only_one_is_tried_and_then_all_get_through(world, github, service):
    github.hook.send = lambda event: service.post(b"", headers={"X-Hub-Signature-256": "wrong"})
    service.start(WARDMOTE_REDELIVER_SECONDS="0.5")
    for _ in range(3):
        github.hook.deliver(world.comment("/help"))
    until(lambda: service.log.read_text().count("asked for redelivery") >= 5)
    assert len(github.requests("POST", "/attempts")) <= service.log.read_text().count("asked for redelivery") + 4
    github.hook.send = service.deliver
    until(lambda: service.runs_ended() == 3)
    assert len(world.replies()) == 3


def test_a_command_that_was_acknowledged_outlasts_an_outage_of_githubs(world, github, service):
    github.fail("GET", "/repos/", 503, times=30)
    service.start().deliver(world.comment("/help"))
    until(service.runs_ended)
    assert "Wardmote's commands" in world.replies()[0]
    assert {path.stat().st_mode & 0o777 for path in (world.folder / "data").glob("*.sqlite")} == {0o600}


def test_sigterm_lets_a_run_finish(world, claude, service):
    hold = threading.Event()
    script.settled(claude, hold=hold)
    service.start().deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 3)
    service.process.send_signal(signal.SIGTERM)
    until(lambda: "Waiting for application shutdown" in service.log.read_text())
    hold.set()
    service.process.wait(60)
    assert "Already settled" in world.replies()[0]
    assert all(json.loads(line) for line in service.log.read_text().splitlines())
    assert script.QUESTION not in service.log.read_text()


def test_old_runs_are_pruned_and_the_daily_round_triages_what_asks_for_it(world, github, claude, service):
    service.start()
    for _ in range(2):
        service.deliver(world.comment("/help"))
    until(lambda: [run["status"] for run in listed(world)] == ["done", "done"])
    service.kill()
    newer, _ = listed(world)
    with closing(sqlite3.connect(world.folder / "data/wardmote.sqlite")) as database, database:
        ages = f"(case authenticated_user when '{newer['id']}' then 29 else 31 end)"
        database.execute(f"update workflow_status set completed_at = completed_at - 86400000 * {ages}")
        database.execute("delete from wardmote_marks where name like 'chore/%'")
    github.files[".github/wardmote.yml"] = "triage: {schedule: true, mail: {schedule: true}}"
    claude.usual = usual
    service.start(WARDMOTE_DAILY_ROUND="true")
    until(lambda: world.issue.labels and [run["command"] for run in listed(world)] == ["triage-issues", "help"])
    assert listed(world)[1]["id"] == newer["id"]
    assert len(world.replies()) == 2


def test_a_busy_repository_delays_neither_another_nor_a_cancel(world, github, claude, service):
    never = threading.Event()
    claude.usual = lambda call: usual(call, hold=never)
    github.neighbours["acme/quiet"] = False
    github.installed.append("acme/quiet")
    service.start(WARDMOTE_CONCURRENT_RUNS="2")
    for number in range(5):
        service.deliver(world.comment("/triage", on=github.open_issue(f"Busy {number}")))
    until(lambda: len(claude.calls) == 2 and world.last.reactions)
    until(lambda: 'wardmote_held_back{queue="in-turn"} 3.0' in service.get("/metrics").text)
    assert len(listed(world, "--status", "waiting")) == 3
    name, payload = world.comment("/triage")
    service.deliver((name, payload | {"repository": {"full_name": "acme/quiet"}}))
    service.deliver(world.comment("/cancel", on=github.open_issue("Elsewhere")))
    until(lambda: len(claude.calls) == 3 and service.runs_ended() == 1)
    assert "job queue" in claude.calls[2].task
    never.set()
    until(lambda: service.runs_ended() == 7)
    assert len(world.replies()) == 7
    metrics = service.get("/metrics").text
    assert 'wardmote_runs_total{command="triage",status="done"} 6.0' in metrics
    assert 'wardmote_tokens_total{kind="output"}' in metrics
    assert "acme" not in metrics


def test_a_free_place_goes_to_the_repository_that_has_fewest():
    async def scenario():
        gate, order, release = FairLimiter(2), [], asyncio.Semaphore(0)

        async def run(repo):
            async with gate.place(repo):
                order.append(repo)
                await release.acquire()

        tasks = [asyncio.create_task(run(repo)) for repo in "aaaaabb"]
        await asyncio.sleep(0)
        tasks.pop(2).cancel()
        for _ in tasks:
            release.release()
            await asyncio.sleep(0.001)
        await asyncio.gather(*tasks)
        return "".join(order), gate.waiting, gate.has_room("a")

    assert asyncio.run(scenario()) == ("aababa", 0, True)


def test_an_operator_lists_shows_retries_and_cancels_runs(world, claude, service):
    claude.expect("Opening", status=400, times=3)
    [id_] = service.start(WARDMOTE_CANCEL_POLL_SECONDS="0.1").deliver(world.comment(ASK)).json()["started"]
    until(lambda: listed(world, "list", "--status", "failed", "--repo", REPO))
    assert id_ in world.issue.comments[1].body
    shown = runs(world, "show", id_).stdout
    assert "(3 to the model)" in shown
    assert "! the Claude API answered 400" in shown
    assert (runs(world, "cancel", id_).exit_code, runs(world, "show", "nothing").exit_code) == (2, 2)

    never = threading.Event()
    script.settled(claude, hold=never)
    assert runs(world, "retry", id_).exit_code == 0
    [waiting] = service.deliver(world.comment(ASK)).json()["started"]
    until(lambda: len(claude.calls) == 6)
    assert "Only a run that failed" in runs(world, "retry", id_).stderr
    assert [runs(world, "cancel", one).exit_code for one in (waiting, id_)] == [0, 0]
    until(lambda: [run["status"] for run in listed(world)] == ["cancelled", "cancelled", "failed"])
    never.set()
    assert [reply.partition("\n")[0] for reply in world.replies()] == [
        "**`/debate` was cancelled.** The App's operator stopped it."
    ] * 2


def test_an_account_that_is_not_allowed_gets_nothing(world, github, service):
    service.start(WARDMOTE_ALLOWED_ACCOUNTS="other, @ACME")
    name, payload = world.comment("/help")
    assert service.deliver((name, payload | {"repository": {"full_name": "acme2/shop"}})).json() == {"started": []}
    assert github.traffic == []
    service.deliver((name, payload))
    until(service.runs_ended)
    assert len(world.replies()) == 1


def test_a_second_process_on_one_sqlite_file_is_refused_from_another_folder_too(world, service, tmp_path):
    url = {"WARDMOTE_DATABASE_URL": f"sqlite:///{tmp_path}/shared.sqlite"}
    service.start(**url)
    assert "Several need PostgreSQL" in world.terminal("serve", **app_settings(tmp_path / "other") | url).stderr


@pytest.mark.parametrize(
    ("setting", "value"),
    [("WARDMOTE_DATABASE_URL", "mysql://a/b"), ("WARDMOTE_KEEP_DAYS", "3"), ("WARDMOTE_ADMIN_TOKEN", "short")],
)
def test_a_setting_that_would_be_unsafe_is_refused(world, setting, value):
    result = world.terminal("serve", **app_settings(world.folder) | {setting: value})
    assert (result.exit_code, setting in result.stderr) == (2, True)
