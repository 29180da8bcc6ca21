"""A model that is out for a while, and an issue that goes away under a run."""

import re
import threading

import pytest
from inline_snapshot import snapshot

from bot.agents.outages import Patience
from bot.services.models.outages import turned_away
from tests.debate import script
from tests.standins.chat import Chat
from tests.standins.loopback import Reply, free_port, until
from tests.standins.messages import Scripted
from tests.standins.usual import REPLIES

ASK = f"/debate {script.QUESTION}"
BROKEN = {
    "overloaded": "the Claude API failed during the reply (`overloaded_error`)",
    "dropped": "the connection to the Claude API dropped during the reply",
    "closed": "the reply's stream ended early",
}
THROTTLED = {"status": 429, "error": {"type": "rate_limit_error", "message": "Slow down"}}


@pytest.fixture(autouse=True)
def default_patience(isolated, monkeypatch):
    monkeypatch.delenv("WARDMOTE_OUTAGE_MINUTES")


@pytest.fixture
def pauses(monkeypatch):
    """The seconds of each pause with the default settings. None of them is really slept."""
    taken = []

    async def pause(self, problem: str, seconds: float, left: float) -> float:
        taken.append(min(seconds, left))
        return taken[-1]

    pause.step_name = Patience.pause.step_name
    monkeypatch.setattr(Patience, "pause", pause)
    monkeypatch.setattr("bot.agents.batch._QUICK_PAUSES", (0,))
    monkeypatch.delenv("WARDMOTE_RETRY_SECONDS")
    return taken


def out(claude, **how):
    claude.usual = lambda call: Scripted(call.kind, **how or {"status": 529})


@pytest.mark.parametrize("how", [{"status": 529}, {"status": 500}, {"status": 503}, THROTTLED], ids=str)
def test_a_run_waits_out_an_outage_says_so_and_is_not_charged_for_it(world, claude, how):
    claude.expect("Opening", times=3 * 4 * 5, **how)
    script.settled(claude)
    [reply] = world.say(ASK)
    assert "Already settled" in reply
    assert "· 3 calls ·" in reply
    assert any(
        re.search(rf"Waiting for the model, until \d\d:\d\d UTC at the latest: .* answered {how['status']}", shown)
        for shown in world.issue.comments[-1].history
    )


@pytest.mark.parametrize("fault", BROKEN)
def test_a_stream_that_breaks_uses_no_retry_and_only_its_seat_is_asked_again(world, claude, fault):
    claude.expect("Opening", fault=fault, to=script.SEATS["A"], times=4)
    script.settled(claude)
    assert "· 7 calls ·" in world.say(ASK)[0]
    assert claude.calls[-1].task == next(call.task for call in claude.calls if script.SEATS["A"] in call.task)


def test_the_action_backs_off_for_three_minutes_and_then_names_the_cause(world, claude, pauses):
    out(claude)
    [reply] = world.say(ASK)
    assert pauses == [4, 8, 16, 32, 60, 60]
    assert reply == snapshot("""\
**`/debate` failed.**

A debate needs two debaters, and too few answered: the Claude API answered 529: Overloaded, even after a wait of 3 min.

<sub>Nothing was spent · run `ID`</sub>\
""")


@pytest.mark.parametrize("fault", BROKEN)
def test_tries_that_are_billed_are_few_and_the_failure_names_the_cause_and_the_spend(world, claude, pauses, fault):
    out(claude, fault=fault)
    world.action(world.comment(ASK), WARDMOTE_OUTAGE_MINUTES="30")
    [reply] = world.replies()
    assert pauses == [4, 16, 64, 256, 1024, 436]
    assert f"{BROKEN[fault]}, even after a wait of 30 min" in reply
    assert "· 21 calls ·" in reply
    assert "· $0.00 ·" not in reply


def test_retry_after_is_heeded(world, claude, pauses):
    claude.expect("Opening", headers={"retry-after": "45"}, times=3, **THROTTLED)
    script.settled(claude)
    assert "Already settled" in world.say(ASK)[0]
    assert (pauses, len(claude.calls)) == ([45], 6)


def test_a_retry_after_past_the_limit_ends_the_run_at_once(world, claude):
    claude.expect("Opening", headers={"retry-after": "3600"}, times=3, **THROTTLED)
    assert "Slow down, and asked for a wait of 60 min" in world.say(ASK)[0]


def test_a_wait_that_would_outlast_the_job_is_not_begun(world, claude):
    claude.expect("Opening", headers={"retry-after": "100"}, times=3, **THROTTLED)
    world.action(world.comment(ASK), WARDMOTE_JOB_MINUTES="1.5")
    assert "answered 429: Slow down" in world.replies()[0]


def test_waiting_does_not_use_up_the_runs_minutes(world, claude):
    claude.expect("Opening", headers={"retry-after": "6.1"}, times=3, **THROTTLED)
    script.settled(claude)
    world.action(world.comment(ASK), WARDMOTE_MAX_MINUTES="0.1")
    assert "Already settled" in world.replies()[0]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after-ms": "1500", "retry-after": "2"}, 1.5), ({"retry-after": "7"}, 7)]
    + [({"retry-after": odd}, None) for odd in ("", "nan", "inf", "-3", "soon")],
)
def test_retry_after_is_read_only_where_it_is_a_number(headers, seconds):
    assert turned_away("Busy", 429, headers).retry_after == seconds


def test_a_run_that_waits_can_be_cancelled(world, github, claude, monkeypatch):
    monkeypatch.setenv("WARDMOTE_CANCEL_POLL_SECONDS", "0.05")
    claude.expect("Opening", headers={"retry-after": "150"}, times=3, **THROTTLED)
    job = world.action_process(world.comment(ASK))
    until(lambda: "Waiting for the model" in world.issue.comments[-1].body)
    world.action(world.comment("/cancel"))
    job.wait(60)
    reply = world.replies()[0]
    assert reply.startswith("**`/debate` was cancelled.** `writer` stopped it.")
    assert "interrupted" not in reply


def test_the_terminal_says_that_it_waits_for_a_server_that_is_down(world):
    nowhere = {"OPENAI_BASE_URL": f"http://127.0.0.1:{free_port()}/v1", "WARDMOTE_OUTAGE_MINUTES": "0.0005"}
    result = world.terminal("debate", "Tabs?", "--model", "openai:q", **nowhere)
    assert result.exit_code == 1
    assert re.search("Waiting for the model.*Connection error", " ".join(result.stderr.split()))


@pytest.mark.parametrize(("code", "is_answered"), [("rate_limit_exceeded", True), ("insufficient_quota", False)])
def test_a_compatible_server_is_waited_for_unless_its_quota_is_spent(world, code, is_answered):
    class Busy(Chat):
        refusals = 30

        def answer(self, request):
            self.refusals -= 1
            return Reply(429, {"error": {"code": code}}) if self.refusals > 0 else super().answer(request)

    with Busy() as chat:
        chat.replies["Vote"] = REPLIES["Vote"]
        result = world.terminal("consensus", "Tabs?", "--model", "openai:q", OPENAI_BASE_URL=f"{chat.origin}/v1")
    assert (result.exit_code == 0, bool(chat.requests)) == (is_answered, is_answered)


@pytest.mark.parametrize("status", [404, 410])
def test_a_run_stops_spending_when_its_issue_is_deleted(world, github, claude, status):
    def delete(call):
        github.fail("GET", "/issues/1(/comments)?$", status, message="This issue was deleted", times=99)
        github.fail("PATCH", "/issues/comments/", 404, times=99)
        return script.OPENINGS["A"]

    claude.expect("Opening", delete, to=script.SEATS["A"])
    script.openings(claude, "BC")
    result = world.action(world.comment(ASK))
    world.replies()
    assert (len(claude.calls), "Its issue was deleted" in result.output) == (3, True)


def test_one_stray_404_ends_no_run(world, github, claude):
    def stumble(call):
        github.fail("GET", "/issues/1/comments", 404)
        return script.OPENINGS["A"]

    claude.expect("Opening", stumble, to=script.SEATS["A"])
    script.openings(claude, "BC")
    script.defences(claude)
    script.ending(claude)
    assert "**Recommendation:**" in world.say(ASK)[0]


def test_a_call_is_given_up_when_its_issue_is_deleted_meanwhile(world, github, claude):
    def delete(call):
        github.fail("GET", "/issues/1(/comments)?$", 410, times=99)
        return script.OPENINGS["A"]

    claude.expect("Opening", delete, times=3, hold=(never := threading.Event()))
    world.action(world.comment(ASK), WARDMOTE_CANCEL_POLL_SECONDS="0.5")
    never.set()
    assert "3 interrupted calls" in world.replies()[0]
