import json
import threading

import pytest
from inline_snapshot import snapshot

from bot.domain import Usage
from bot.services.models.catalogue import cost
from bot.settings import Settings
from tests.debate import script
from tests.debate.script import OPENINGS, QUESTION
from tests.standins.messages import KEY

ASK = f"/debate {QUESTION}"
BROKEN = {
    "the reply was empty": {"reply": ""},
    "the reply was cut off at its token limit": {"reply": '{"posi', "stop_reason": "max_tokens"},
    "the model refused (`cyber`)": {"reply": "I cannot help.", "stop_reason": "refusal"},
    "the model could not keep to the reply's format": {"stop_reason": "schema_enforcement_failed"},
    "the reply stopped unfinished (`pause_turn`)": {"stop_reason": "pause_turn"},
    "the reply stopped unfinished (`tool_use`)": {"stop_reason": "tool_use"},
    "the reply stopped unfinished (`stop_sequence`)": {"stop_reason": "stop_sequence"},
    "the reply did not fit its format (`choice`": {"reply": OPENINGS["B"] | {"choice": " , "}},
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_reply_is_asked_for_again(world, claude, cause, monkeypatch):
    monkeypatch.setenv("WARDMOTE_MODEL", "claude-sonnet-5-6")  # which leaves no fallback for a refusal
    claude.expect("Opening", **{"reply": OPENINGS["A"]} | BROKEN[cause])
    script.settled(claude)
    [reply] = world.say(ASK)
    assert "Already settled" in reply
    assert "· 4 calls ·" in reply
    assert cause in claude.calls[-1].task


@pytest.mark.parametrize("cause", BROKEN)
def test_a_reply_that_stays_broken_is_a_failure_that_names_the_cause_and_the_spend(world, claude, cause):
    claude.expect("Opening", times=9, **BROKEN[cause])
    [reply] = world.say(ASK)
    assert reply.startswith("**`/debate` failed.**")
    assert cause in reply
    assert "· 9 calls ·" in reply
    assert "· $0.00 ·" not in reply


def test_a_cut_off_reply_gets_more_room(world, claude):
    claude.expect("Opening", "{", stop_reason="max_tokens")
    script.settled(claude)
    world.say(ASK)
    assert [call.body["max_tokens"] for call in claude.calls] == [8000, 8000, 8000, 16000]


def test_an_overloaded_api_is_retried_without_counting_as_a_call(world, claude):
    claude.expect("Opening", status=529, times=2)
    script.settled(claude)
    assert "· 3 calls ·" in world.say(ASK)[0]


SPEND_LIMIT = {"type": "rate_limit_error", "message": "", "details": {"error_code": "enforced_spend_limit_reached"}}


@pytest.mark.parametrize(
    ("scripted", "requests", "cause"),
    [
        ({"stop_reason": "model_context_window_exceeded"}, 3, "the model ran out of context"),
        ({"status": 404, "error": {"type": "not_found_error", "message": "model: x"}}, 3, "answered 404: model: x"),
        ({"status": 529, "headers": {"x-should-retry": "false"}}, 3, "answered 529: Overloaded"),
        ({"status": 429, "error": SPEND_LIMIT}, 3, "has reached its spend limit"),
    ],
)
def test_what_asking_again_cannot_fix_fails_at_once(world, claude, scripted, requests, cause):
    claude.expect("Opening", times=requests, **scripted)
    assert cause in world.say(ASK)[0]


def test_a_wrong_key_is_named_and_not_shown(world):
    result = world.terminal("debate", "Tabs?", ANTHROPIC_API_KEY="a-wrong-key-of-some-length")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "rejected `ANTHROPIC_API_KEY`" in result.stderr


@pytest.mark.parametrize("pasted", [f" {KEY}", f"{KEY}\n", f"\t{KEY}\r\n", f"{KEY}\xa0"])
def test_spaces_around_a_key_are_dropped(world, claude, pasted):
    script.settled(claude)
    assert world.terminal("debate", "Tabs?", ANTHROPIC_API_KEY=pasted).exit_code == 0


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        (" \n", "There is no key for Claude"),
        (f'"{KEY}"', "has quotation marks around it"),
        (f"Bearer {KEY}", "starts with the word `Bearer`"),
        (f"export ANTHROPIC_API_KEY={KEY}", "starts with a variable's name"),
        (f"{KEY}\nmore", "has a line break in it"),
        (f"{KEY} more", "has a space in it"),
        (f"{KEY}...wxyz", "is the shortened form"),
        (f"\ufeff{KEY}", "not plain ASCII"),
        (f"{KEY}\u200b", "not plain ASCII"),
        (f"sk-ant-oat01-{KEY}", "is an OAuth token"),
        (f"sk-ant-admin01-{KEY}", "is an Admin API key"),
    ],
)
def test_a_malformed_key_gets_a_reply_that_names_the_cause_and_shows_none_of_it(world, claude, pasted, cause):
    result = world.action(world.comment(ASK), ANTHROPIC_API_KEY=pasted)
    [reply] = world.replies()
    assert (result.exit_code, cause in reply, KEY in reply + result.output, claude.calls) == (2, True, False, [])


def test_a_context_too_short_for_one_form_is_written_to_the_cache_once_a_round(world, claude):
    world.issue.body = "Background. " * 800
    script.full(claude)
    [reply] = world.say(ASK)
    billed = [
        "w" if "cache_creation_input_tokens" in c.usage else "r" if c.usage["cache_read_input_tokens"] else "-"
        for c in claude.calls
    ]
    assert "".join(billed) == "wrrwrr--"
    assert reply.rpartition("\n")[2] == snapshot(
        "<sub>claude-sonnet-5-6 · 8 calls · 22,813 tokens in (10,048 cached), 562 out · $0.04 · N s · run `ID`</sub>"
    )


@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("claude-sonnet-5-6", Usage(input=10**6, output=10**6), 12),
        ("claude-sonnet-5-6", Usage(cache_write=10**6, cache_read=10**6), 2.7),
        ("claude-opus-5-6", Usage(cache_read=10**6), 0.2),
        ("claude-haiku-5-5", Usage(input=100_000), 0.01),
        ("claude-haiku-5-5", Usage(input=200_000), 0.1),
        ("local:some/model", Usage(input=10**6), 0),
    ],
)
def test_prices(model, usage, dollars):
    assert cost(model, usage, Settings()) == pytest.approx(dollars)


def test_an_unknown_price_is_shown_as_unknown_until_the_operator_gives_it(world, claude):
    script.settled(claude)
    assert "cost unknown" in world.terminal("debate", "Tabs?", "--model", "claude-next").stdout
    script.settled(claude)
    prices = json.dumps({"claude-next": {"input": 100, "output": 100}})
    assert "· $0.0" in world.terminal("debate", "Tabs?", "--model", "claude-next", WARDMOTE_PRICES=prices).stdout


def test_the_token_cap_holds_for_an_unknown_price(world):
    result = world.terminal("debate", "Tabs?", "--model", "claude-next", WARDMOTE_MAX_TOKENS="2000")
    assert result.exit_code == 1
    assert "cap of 2,000 tokens, set by `WARDMOTE_MAX_TOKENS`" in result.stderr


def test_the_cost_cap_shortens_replies_so_that_it_cannot_be_passed(world, claude, github):
    github.files[".github/wardmote.yml"] = "limits: {cost_usd: 0.06}"
    script.settled(claude)
    world.say(ASK)
    assert 0.05 < sum(call.body["max_tokens"] for call in claude.calls) * 10 / 1e6 < 0.06


def test_a_cap_is_checked_before_the_first_call(world, github):
    github.files[".github/wardmote.yml"] = "limits: {cost_usd: 0.001}"
    assert world.say(ASK) == snapshot(
        [
            """\
**`/debate` failed.**

Going on would pass this run's cap of $0.001, set by `limits.cost_usd`.

<sub>Nothing was spent · run `ID`</sub>\
"""
        ]
    )


def test_a_repository_can_lower_the_operators_caps_but_not_raise_them(world, claude, github):
    github.files[".github/wardmote.yml"] = "limits: {calls: 50}"
    script.openings(claude)
    world.action(world.comment(ASK), WARDMOTE_MAX_CALLS="4")
    [reply] = world.replies()
    assert "cap of 4 calls, set by `WARDMOTE_MAX_CALLS`" in reply
    assert "Workers need not poll." in reply


def test_the_time_cap_ends_a_call_that_hangs(world, claude):
    never = threading.Event()
    script.settled(claude, hold=never)
    world.action(world.comment(ASK), WARDMOTE_MAX_MINUTES="0.1")
    never.set()
    [reply] = world.replies()
    assert "cap of 0.1 minutes" in reply
    assert "3 interrupted calls that may be billed" in reply


def test_a_job_stops_waiting_for_the_model_before_its_own_time_limit(world, claude):
    never = threading.Event()
    script.settled(claude, hold=never)
    world.action(world.comment(ASK), WARDMOTE_JOB_MINUTES="0.2")
    never.set()
    assert "cap of 0.2 minutes, set by `timeout-minutes`" in world.replies()[0]
