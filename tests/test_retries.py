"""One policy says when a request is tried again, and which runs wait out an outage."""

import asyncio

import pytest

from bot.errors import GitHubError, Outage
from bot.services.durable.steps import Steps
from bot.services.github.auth import App
from bot.services.github.repo import Repo
from bot.services.retries import RetryAfter, RetryPolicy
from bot.settings import Settings
from tests.ship.conftest import HONEST, Shop
from tests.standins.github import INSTALLATION, REPO
from tests.standins.loopback import until
from tests.standins.service import app_settings


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that were asked for. None really passes."""
    asked, sleep = [], asyncio.sleep

    async def noting(seconds):
        asked.append(seconds)
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", noting)
    return asked


def failing(error):
    async def attempt():
        raise error

    return attempt


def test_pauses_double_up_to_a_minute_and_the_last_error_is_raised(pauses):
    with pytest.raises(Outage):
        asyncio.run(RetryPolicy(tries=9).run(failing(Outage("Down.")), on=Outage))
    assert [int(pause) for pause in pauses] == [1, 2, 4, 8, 16, 32, 60, 60]


def test_a_pause_that_the_server_names_is_kept_unless_it_passes_the_deadline(pauses):
    limited = failing(RetryAfter("The limit was reached", 90))
    with pytest.raises(RetryAfter):
        asyncio.run(RetryPolicy(tries=2).run(limited, on=RetryAfter))
    with pytest.raises(GitHubError, match=r"The limit was reached, and waiting .* again in 2 min"):
        asyncio.run(RetryPolicy(deadline=0).run(limited, on=RetryAfter))
    assert pauses == [90]


def test_a_failing_token_request_is_never_repeated_without_a_pause(github, monkeypatch, tmp_path, pauses):
    for name, value in app_settings(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("WARDMOTE_RETRY_SECONDS")
    github.fail("POST", "access_tokens", 502, times=20)
    repo = Repo(Settings(), REPO, App(Settings()).installation(INSTALLATION))
    assert asyncio.run(Steps().patient()(repo.info)).branch == "main"
    assert len([pause for pause in pauses if pause >= 1]) == 20


def test_a_reply_that_cannot_be_posted_is_logged_also_when_the_run_had_failed(world, github):
    github.fail("POST", "/comments$", 403, message="Locked")
    result = world.action(world.comment("/decide"))
    assert '"event": "the reply could not be posted"' in result.stderr
    assert "Locked" in result.stderr


def test_ship_waits_out_an_outage_and_keeps_the_work_that_was_paid_for(world, claude, sandbox, service):
    shop = Shop(world, claude)
    shop.turns(*HONEST)
    shop.github.fail("POST", "/git/trees", 502, times=20)
    service.start(WARDMOTE_RUN_CODE="true").deliver(world.comment("/ship", on=shop.issue))
    until(service.runs_ended)
    assert shop.replies() == ["**Opened #3:** Add tax to the total"]
