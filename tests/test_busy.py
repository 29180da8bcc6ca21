"""Long threads, repeated reads, and more writes than GitHub allows."""

import asyncio
import json
import re
import time

import pytest

from bot import runner
from bot.domain import HostKind
from bot.routing import route
from bot.services.durable.database import Database, Transaction
from bot.services.durable.pacing import FairPacer
from bot.services.github.auth import Token
from bot.services.github.pacing import Pacer, creates_content
from bot.services.github.repo import Repo
from bot.settings import Settings
from bot.text.markers import RunMarker
from tests.debate import script
from tests.standins.github import REPO, openapi
from tests.standins.github.server import ROUTES
from tests.standins.loopback import until

ASK = f"/debate {script.QUESTION}"


def chatter(github, issue, comments):
    github.clock_offset -= 60
    for number in range(comments):
        github.add_comment(issue, "reader", f"Remark {number}")
    github.clock_offset += 60


def writes(github):
    return [f"{r.verb} {r.path.rpartition('/')[2].strip('0123456789')}".strip() for r in github.requests() if r.body]


@pytest.mark.parametrize(("text", "by"), [(ASK, "stranger"), ("/help", "reader"), ("/debat", "reader")])
def test_a_strangers_command_costs_as_much_on_a_long_thread_as_on_an_empty_one(world, github, text, by):
    def requests_for_two_tries(issue):
        before = len(github.traffic)
        for _ in range(2):
            world.say(text, by=by, on=issue)
        return len(github.traffic) - before

    chatter(github, long := github.open_issue("Long"), 3_000)
    assert requests_for_two_tries(long) == requests_for_two_tries(world.issue)
    assert len(long.comments) - 3_000 == len(world.issue.comments)


def test_a_job_that_is_run_again_answers_help_once(world, github):
    chatter(github, world.issue, 150)
    event = world.comment("/help")
    for _ in range(2):
        world.action(event)
    assert len(world.replies()) == 1


def test_a_comment_that_is_edited_again_and_again_gets_its_hint_once(world, github):
    world.say(many := "/help\n" * 12)
    for more in ("Please.", "Now."):
        github.clock_offset += 5
        world.action(world.edit(world.last, f"{many}{more}"))
    assert len(world.issue.comments) == 2


@pytest.fixture
def repo(world):
    return Repo(Settings(), REPO, Token(Settings(), "workflow-token"))


def bodies(repo):
    return [comment.body for comment in asyncio.run(repo.comments.on(1))]


def test_a_repeated_read_is_free_until_something_changes(world, github, repo):
    chatter(github, world.issue, 250)
    assert bodies(repo) == bodies(repo)
    github.edit_comment(world.issue.comments[120], "Edited")
    assert bodies(repo)[120] == "Edited"
    assert [request.is_free for request in github.requests()] == [False] * 3 + [True] * 3 + [True, False, True]


def test_a_comment_that_starts_a_new_page_is_seen(world, github, repo):
    chatter(github, world.issue, 100)
    bodies(repo)
    world.comment("One more")
    assert bodies(repo)[100:] == ["One more"]


class Behind(Pacer):
    """A pacer with no turn to spare until `is_free` is set. Answers never wait for it."""

    is_free = False

    def __init__(self):
        super().__init__(0.001)

    async def take_spare_turn(self, *, creates):
        return self.is_free


def run(event, pacer):
    account = Token(Settings(), "workflow-token")
    account.pacer = pacer
    [invocation] = route(*event)
    return asyncio.run(runner.run(invocation, runner.Host(kind=HostKind.ACTION, settings=Settings(), account=account)))


def test_while_writes_are_behind_a_debate_makes_only_its_answer(world, github, claude):
    script.full(claude)
    assert run(world.comment(ASK), Behind()).status == "done"
    assert (writes(github), len(world.replies())) == (["POST comments"], 1)


def test_progress_that_fell_behind_is_shown_in_one_write(world, github, claude):
    def catch_up(call):
        pacer.is_free = True
        until(lambda: len(world.issue.comments) == 2)
        return script.SYNTHESIS

    script.openings(claude)
    script.defences(claude)
    claude.expect("Convergence", script.CONVERGENCE)
    claude.expect("Synthesis", catch_up)
    run(world.comment(ASK), pacer := Behind())
    assert writes(github) == ["POST reactions", "POST comments", "PATCH"]
    [progress] = world.issue.comments[1].history
    assert (progress.count("✅"), progress.count("⏳"), len(world.replies())) == (3, 1, 1)


def test_a_spare_turn_is_one_that_no_answer_has_reserved():
    async def scenario():
        taken = [await pacer.take_spare_turn(creates=False) for _ in range(7)]
        return taken, round(pacer.reserve(time.monotonic()), -2)

    pacer = Pacer(1_000)
    assert asyncio.run(scenario()) == ([True] * 5 + [False] * 2, 1_000)


@pytest.fixture
def hour(monkeypatch, tmp_path):
    """Makes pacers with room for ten creations an hour, on a clock that the test can set forward."""

    def pacer(installation=1, hourly=10, **more):
        return FairPacer(Pacer(1e-6), database, installation, "line", hourly, **more)

    pacer.ahead = 0
    monkeypatch.setattr(Transaction, "now", lambda self: time.time() + pacer.ahead)
    database = Database(Settings(home=tmp_path)).open()
    return pacer


def test_half_of_the_hour_is_kept_for_answers_and_an_answer_past_it_waits(hour):
    async def scenario():
        spare = [await hour().take_spare_turn(creates=True) for _ in range(7)]
        assert (spare, await hour().take_spare_turn(creates=False)) == ([True] * 5 + [False] * 2, True)
        assert (await hour().is_scarce(), await hour(installation=2).is_scarce()) == (True, False)
        for _ in range(5):
            await hour().count_creation()
        eleventh = asyncio.create_task(hour().count_creation())
        hour.ahead = 3_600
        await asyncio.wait([eleventh], timeout=0.2)
        assert not eleventh.done()
        hour.ahead = 3_600 + 180
        await eleventh
        assert not await hour().is_scarce()

    asyncio.run(scenario())


def paced(pacer):
    account = Token(Settings(), "workflow-token")
    account.pacer = pacer
    return Repo(Settings(), REPO, account)


def test_a_creation_is_counted_once_however_often_it_is_tried(world, github, hour):
    async def scenario():
        for key in "abcd":
            github.fail("POST", "/comments$", 502, times=3, stored=key == "b")
            await repo.comments.put(1, RunMarker(key=key), "Hello")
            github.faults.clear()
        assert not await hour().is_scarce()
        await repo.comments.put(1, RunMarker(key="e"), "Hello")
        assert await hour().is_scarce()
        assert await repo.comments.keep(1, RunMarker(key="a red check"), "Not done", create=True) is None

    repo = paced(hour())
    asyncio.run(scenario())
    assert len(world.replies()) == 5


def test_the_last_of_the_hour_is_kept_for_a_cancel(hour):
    async def scenario():
        for _ in range(49):
            await hour(hourly=50).count_creation()
        answer = asyncio.create_task(hour(hourly=50).count_creation())
        await asyncio.wait([answer], timeout=0.2)
        await asyncio.wait_for(hour(hourly=50, is_urgent=True).count_creation(), 30)
        return answer.done()

    assert asyncio.run(scenario()) is False


def test_strangers_cannot_use_up_the_hour(world, hour):
    for _ in range(8):
        run(world.comment("/help", by="reader"), hour())
    assert len(world.replies()) == 5
    run(world.comment("/help", by="writer"), hour())
    assert len(world.replies()) == 1


@pytest.mark.skipif(not openapi.available(), reason="needs GitHub's OpenAPI description: make openapi")
def test_the_hour_counts_the_routes_of_which_github_says_that_they_create_content():
    described = json.loads(openapi.REST.read_text())["paths"]
    ours = [(verb, template) for verb, template, *_ in ROUTES if verb != "GET" and template in described]
    said = {one for one in ours if "content too quickly" in described[one[1]][one[0].lower()]["description"]}
    assert len(said) >= 5
    assert {(verb, path) for verb, path in ours if creates_content(verb, re.sub(r"\{\w+\}", "1", path))} == said
