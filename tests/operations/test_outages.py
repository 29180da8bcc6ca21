"""The App through an outage of the model, a full disk, and an uninstall."""

import asyncio
import re
import resource
import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from bot.entrances.server.health import Health
from bot.services.durable.database import Database
from bot.settings import Settings
from tests.debate import script
from tests.done.conftest import Gate
from tests.done.test_review import COVER, KEPT, LOOSENED, accounts
from tests.standins.github import INSTALLATION, REPO
from tests.standins.loopback import until
from tests.standins.messages import Scripted
from tests.standins.usual import usual

ASK = f"/debate {script.QUESTION}"


def test_a_run_waits_for_the_model_for_half_an_hour_and_through_a_crash(world, claude, service):
    claude.usual = lambda call: Scripted(call.kind, status=529)
    del service.environment["WARDMOTE_OUTAGE_MINUTES"]
    began = time.time()
    service.start().deliver(world.comment(ASK))
    until(lambda: service.recorded("wait_for_model") > 3 and "Waiting for the model" in world.issue.comments[-1].body)
    hours, minutes = re.search(r"until (\d\d):(\d\d) UTC", world.issue.comments[-1].body).groups()
    assert 29 <= (int(hours) * 60 + int(minutes) - began / 60) % (24 * 60) <= 32
    service.kill()
    claude.usual = usual
    service.start()
    until(service.runs_ended)
    [reply] = world.replies()
    assert ("**Recommendation:**" in reply, "· 8 calls ·" in reply) == (True, True)


@pytest.mark.parametrize("kind", ["Judgement", "Accounting"])
def test_a_check_that_met_an_outage_says_so_and_tries_again_by_itself(world, claude, service, kind):
    gate = Gate(world, claude)
    world.github.clock_offset = 0  # or the App's JWT would be from the future
    gate.github.files |= COVER
    claude.expect(kind, status=529, times=4)
    pull = gate.open(body="Closes #2") if kind == "Judgement" else gate.open(LOOSENED)
    service.start().deliver(pull.event())
    until(lambda: service.stored() == 2)
    assert "answered 529: Overloaded. Wardmote tries again in 2 min." in gate.summary
    assert ("tries again in 2 min." in gate.replies()[0], gate.run["conclusion"]) == (True, "action_required")
    if kind == "Judgement":
        gate.judged()
    else:
        accounts(claude, KEPT)
    with closing(sqlite3.connect(world.folder / "data/wardmote.sqlite")) as database, database:
        database.execute("update workflow_status set delay_until_epoch_ms = delay_until_epoch_ms - 120000")
    until(lambda: service.runs_ended() == 2)
    assert gate.run["conclusion"] == "success"
    gate.skim()


def limit_files(service, size):
    """Past this size, a write to any file fails. The log's do too."""
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_is_named_everywhere_and_loses_nothing(world, github, claude, service):
    hold = threading.Event()
    script.settled(claude, hold=hold)
    github.hook.send = service.start(WARDMOTE_REDELIVER_SECONDS="1").deliver
    service.deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 3)
    limit_files(service, 0)
    hold.set()
    refused = service.deliver(event := world.comment("/help"))
    assert (refused.status_code, "its disk may be full" in refused.json()["error"]) == (503, True)
    assert (service.get("/readyz").status_code, service.get("/healthz").status_code) == (503, 200)
    assert "wardmote_database_up 0.0" in service.get("/metrics").text
    limit_files(service, resource.RLIM_INFINITY)
    until(service.is_ready)
    service.deliver(event)
    until(lambda: service.runs_ended() == 2)
    assert ["Already settled" in reply for reply in world.replies()] == [True, False]
    assert "wardmote_disk_free_bytes" in service.get("/metrics").text


def test_a_disk_with_a_few_megabytes_left_is_not_ready(tmp_path, monkeypatch):
    health = Health(settings := Settings(home=tmp_path), Database(settings).open())
    assert asyncio.run(health.problem()) is None
    usage = shutil.disk_usage(tmp_path)._replace(free=3_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    assert asyncio.run(health.problem()) == "the disk is full"


def held_debate(world, claude, service):
    script.openings(claude)
    script.defences(claude, hold=(hold := threading.Event()))
    service.start(WARDMOTE_CANCEL_POLL_SECONDS="0.1").deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 6)
    return hold


def remove_repository(service):
    removal = {"action": "removed", "installation": {"id": INSTALLATION}, "repositories_removed": [{"full_name": REPO}]}
    assert service.deliver(("installation_repositories", removal)).status_code == 202


def test_a_run_stops_when_its_repository_is_removed_although_anyone_can_read_it(world, github, claude, service):
    hold = held_debate(world, claude, service)
    github.installed.clear()
    remove_repository(service)
    until(service.runs_ended)
    hold.set()
    assert "The App was uninstalled" in world.replies()[0]


def test_a_run_goes_on_in_a_repository_that_was_added_again(world, github, claude, service):
    hold = held_debate(world, claude, service)
    script.ending(claude)
    remove_repository(service)
    until(lambda: github.requests("GET", "/installation$"))
    hold.set()
    until(service.runs_ended)
    assert "**Recommendation:**" in world.replies()[0]


@pytest.mark.parametrize("status", [403, 404], ids=["suspended", "uninstalled"])
def test_a_run_stops_when_its_installation_ends_although_no_event_says_so(world, github, claude, service, status):
    hold = held_debate(world, claude, service)
    github.fail("POST", "/access_tokens", status, times=99)
    github.tokens.clear()
    until(service.runs_ended)
    hold.set()
    world.replies()
    assert '"status": "cancelled"' in service.log.read_text()
