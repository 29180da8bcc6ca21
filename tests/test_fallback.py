"""A request that a model refuses goes to another, if one is allowed, and the reply says so."""

import json

import pytest

from tests.debate import script
from tests.done.conftest import Gate

CONFIG = ".github/wardmote.yml"
ASK = f"/debate {script.QUESTION}"
REFUSAL = {"reply": "", "stop_reason": "refusal"}
USUAL, FALLBACK = "claude-sonnet-5-6", "claude-sonnet-5-5"


def models(calls):
    return [call.body["model"] for call in calls]


def test_the_refused_seat_stays_with_the_fallback_and_the_others_do_not_move(world, claude):
    claude.expect("Opening", to=script.SEATS["A"], **REFUSAL)
    script.full(claude)
    [reply] = world.say(ASK)
    refused, again = [call for call in claude.asked("Opening") if script.SEATS["A"] in call.task]
    assert (models([refused, again]), again.task) == ([USUAL, FALLBACK], refused.task)
    defences = [call for call in claude.asked("Defence") if call.body["model"] == FALLBACK]
    assert [call.task.rpartition("position ")[2][0] for call in defences] == ["A"]
    assert f"| A · Bold | Redis | PostgreSQL | Moved | {FALLBACK} |" in reply
    assert f"· {USUAL} refused, so {FALLBACK} was asked · run" in reply


@pytest.mark.parametrize(
    ("config", "settings", "second"),
    [
        ("fallback_model: claude-opus-5-5", {}, "claude-opus-5-5"),
        ("", {"WARDMOTE_ALLOWED_MODELS": "claude-*"}, FALLBACK),
        ("", {"WARDMOTE_MODEL": USUAL, "WARDMOTE_ALLOWED_MODELS": "openai:x, claude-opus-5-5"}, "claude-opus-5-5"),
        ("", {"WARDMOTE_MODEL": USUAL}, USUAL),
        ("fallback_model: claude-opus-5-5", {"WARDMOTE_ALLOWED_MODELS": "claude-sonnet-*"}, USUAL),
        ("fallback_model: bedrock:other", {}, USUAL),
        (f"fallback_model: {USUAL}", {}, USUAL),
    ],
)
def test_only_an_allowed_model_of_the_same_provider_is_a_fallback(world, github, claude, config, settings, second):
    github.files[CONFIG] = config
    claude.expect("Opening", **REFUSAL)
    script.settled(claude)
    world.action(world.comment(f"{ASK} --no-code"), **settings)
    assert models(claude.calls) == [USUAL] * 3 + [second]
    assert ("refused, so" in world.replies()[0]) == (second != USUAL)


@pytest.mark.parametrize("category", ["general_harms", "reasoning_extraction"])
def test_some_refusals_go_to_no_other_model(world, claude, category):
    claude.expect("Opening", category=category, times=9, **REFUSAL)
    assert f"the model refused (`{category}`)" in world.say(ASK)[0]
    assert set(models(claude.calls)) == {USUAL}


def test_json_names_the_fallback_and_each_model_is_charged_at_its_own_price(world, claude):
    claude.expect("Opening", **REFUSAL)
    script.settled(claude)
    prices = json.dumps({USUAL: {"input": 0, "output": 0}, FALLBACK: {"input": 0, "output": 100}})
    spend = json.loads(world.terminal("debate", "x", "--json", WARDMOTE_PRICES=prices).stdout)["spend"]
    assert spend["fallbacks"] == [{"refused_by": USUAL, "sent_to": FALLBACK}]
    assert spend["cost_usd"] == pytest.approx(spend["tokens"]["output"] / 3 * 100 / 1e6)


def test_the_check_says_which_criterion_a_fallback_judged(world, claude):
    gate = Gate(world, claude)
    claude.expect("Judgement", **REFUSAL)
    gate.judged()
    gate.open(body="Closes #2")
    assert gate.hear() == gate.say("/done") == "success"
    assert f"| met | ({USUAL} refused, so {FALLBACK} was asked.) It divides by five. |" in gate.summary
