"""Seats, and the providers behind them. Every credential is a dummy, and every address is on loopback."""

import json

import pytest

from bot.services.models.catalogue import list_name
from tests.consensus.script import QUESTION, vote
from tests.debate import script
from tests.standins.chat import Chat
from tests.standins.loopback import until
from tests.standins.messages import KEY

CONFIG = ".github/wardmote.yml"
ASK = f"/consensus {QUESTION}"


@pytest.fixture
def chat(monkeypatch):
    with Chat() as chat:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{chat.origin}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "dummy-openai-key")
        chat.replies["Vote"] = vote("Yes")
        yield chat
    assert chat.problems == []


def asked(claude):
    return sorted((call.body["model"], call.body["output_config"].get("effort", "")) for call in claude.calls)


def test_config_sets_each_seat_and_the_reply_names_the_real_models(world, claude, github, chat):
    github.files[CONFIG] = """
debate:
  effort: low
  seats:
    - {name: Bold, model: claude-opus-5-6, effort: high}
    - {stance: the least to run, persona: the one on call, model: "openai:qwen"}
"""
    script.openings(claude, "A")
    script.defences(claude, "A")
    script.ending(claude)
    chat.replies |= {"Opening": script.OPENINGS["B"], "Defence": script.DEFENCES["B"]}
    [reply] = world.say("/debate Where should jobs live?")
    assert "| A · Bold | Redis | PostgreSQL | Moved | claude-opus-5-6 |\n" in reply
    assert "| B · the least to run | PostgreSQL | PostgreSQL | Held | openai:qwen3-8b.gguf |\n" in reply
    assert "<sub>claude-opus-5-6, openai:qwen3-8b.gguf · 6 calls" in reply
    assert asked(claude) == [("claude-opus-5-6", "")] * 2 + [("claude-opus-5-6", "high")] * 2  # the first seat chairs
    for request in chat.requests:
        assert (request.body["model"], request.body["reasoning_effort"]) == ("qwen", "low")
        assert request.headers["authorization"] == "Bearer dummy-openai-key"
        assert "You are the one on call." in request.body["messages"][1]["content"]


def test_five_debaters_can_answer_each_other(world, claude):
    for number in range(5):
        claude.expect("Opening", script.OPENINGS["A"] | {"choice": f"Plan {number}"}, to=f"Argue for way {number}")
    held = script.DEFENCES["B"] | {"rebuttals": [], "concessions": script.points(E1="True."), "choice": "Mine"}
    claude.expect("Defence", held, times=5)
    claude.expect("Synthesis", script.SYNTHESIS | {"known_costs": script.points(E1="It costs.")})
    [reply] = world.say('/debate Which? --stances "way 0; way 1; way 2; way 3; way 4, slowly"')
    assert "| E · way 4, slowly | Plan 4 |" in reply
    assert "**Known costs**\n\n- It costs." in reply


def test_a_comment_picks_only_among_the_models_that_the_config_allows(world, claude, github):
    assert (
        "`claude-fable-5-2` is not among this repository's models" in world.say(f"{ASK} --models claude-fable-5-2")[0]
    )
    github.files[CONFIG] = "models: [claude-haiku-5-5]"
    claude.expect("Vote", vote("Yes"), times=4)
    [reply] = world.say(f"{ASK} --models claude-haiku-5-5, claude-sonnet-5-6 --effort High")
    assert asked(claude) == [("claude-haiku-5-5", "high")] * 2 + [("claude-sonnet-5-6", "high")] * 2
    assert "Every voter was the same model" not in reply


def test_the_operators_model_overrides_the_seats_that_it_does_not_allow(world, claude, github):
    github.files[CONFIG] = "consensus: {seats: [{model: claude-fable-5-2}, {model: claude-haiku-5-5}, {}]}"
    claude.expect("Vote", vote("Yes"), times=3)
    operator = {"WARDMOTE_MODEL": "claude-opus-5-6", "WARDMOTE_ALLOWED_MODELS": "claude-haiku-*"}
    world.action(world.comment(ASK), **operator)
    assert [model for model, _ in asked(claude)] == ["claude-haiku-5-5", "claude-opus-5-6", "claude-opus-5-6"]
    world.action(world.comment(f"{ASK} --models claude-fable-5-2"), **operator)
    assert "only the workflow's operator can choose" in world.replies()[1]


def test_the_operators_model_does_not_take_a_seat_off_the_premises(world, github):
    github.files[CONFIG] = "consensus: {seats: [{model: 'openai:q'}, {}, {}]}"
    world.action(world.comment(ASK), WARDMOTE_MODEL="claude-opus-5-6")
    assert "`WARDMOTE_ALLOWED_MODELS`" in world.replies()[0]


def test_a_repository_cannot_spend_the_apps_cloud_account(world, github, service):
    github.files[CONFIG] = "model: bedrock:global.anthropic.claude-opus-5-6"
    service.start().deliver(world.comment(ASK))
    until(service.runs_ended)
    assert "only the App's operator can choose" in world.replies()[0]


def test_a_panel_on_the_premises_stays_there(world, chat):
    chat.replies |= {"Opening": script.OPENINGS["B"] | {"choice": "Which of these two should hold all of the jobs?"}}
    chat.replies |= {"Defence": script.DEFENCES["B"], "Synthesis": script.SYNTHESIS}
    assert "**Recommendation:**" in world.terminal("debate", "Jobs?", "--models", "openai:qwen").stdout


def test_the_cost_cap_holds_for_claude_beside_a_model_of_unknown_price(world, claude, github, chat):
    github.files[CONFIG] = "limits: {cost_usd: 0.05}\nmodels: ['openai:qwen']"
    claude.expect("Vote", vote("No", "Because. " * 1_000), times=2)
    [reply] = world.say(f"{ASK} --models claude-sonnet-5-6,openai:qwen")
    assert "cap of $0.05" in reply
    assert "cost unknown" in reply


@pytest.mark.parametrize("usage", [None, {"total_tokens": 5}])
def test_tokens_are_estimated_where_a_server_reports_none(world, chat, usage):
    chat.usage = usage
    outcome = json.loads(world.terminal("consensus", "x", "--model", "openai:q", "--json").stdout)
    assert outcome["spend"]["tokens"]["input"] > 400


def test_a_compatible_servers_failures_are_named(world, chat):
    chat.finish_reason = "length"
    assert "cut off at its token limit" in world.terminal("consensus", "x", "--model", "openai:q").stdout
    assert (
        "File Not Found" in world.terminal("consensus", "x", "--model", "openai:q", OPENAI_BASE_URL=chat.origin).stdout
    )


AWS = {"AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true"}
GOOGLE = {"CLOUD_ML_REGION": "europe-west1", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (
            "bedrock:global.anthropic.claude-opus-5-6",
            AWS | {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": "dummy"},
        ),
        ("bedrock:eu.anthropic.claude-opus-5-6-v1:0", AWS | {"AWS_BEARER_TOKEN_BEDROCK": KEY}),
        ("vertex:claude-opus-5-6@default", GOOGLE | {"WARDMOTE_VERTEX_TOKEN": KEY}),
    ],
)
def test_claude_on_a_cloud(world, claude, model, settings):
    claude.expect("Vote", vote("Yes"), times=4)
    urls = {"ANTHROPIC_BEDROCK_BASE_URL": claude.origin, "ANTHROPIC_VERTEX_BASE_URL": claude.origin}
    result = world.terminal("consensus", "x", "--json", "--model", model, ANTHROPIC_API_KEY="", **urls | settings)
    outcome = json.loads(result.stdout)
    assert (outcome["result"]["answer"], outcome["spend"]["model"]) == ("Yes", model)
    assert outcome["spend"]["cost_usd"] > 0
    assert {call.body["model"] for call in claude.calls} == {model.partition(":")[2]}


def test_vertexs_policy_against_structured_outputs_is_named(world, claude):
    violated = (
        "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated for `projects/1`"
    )
    claude.expect("Opening", status=400, error={"code": 400, "message": violated}, times=3)
    settings = GOOGLE | {"WARDMOTE_VERTEX_TOKEN": KEY, "ANTHROPIC_VERTEX_BASE_URL": claude.origin}
    said = world.terminal("debate", "x", "--model", "vertex:claude-opus-5-6", **settings).stderr
    assert "needs `structured_outputs` allowed in the organisation policy" in said


def test_a_key_file_that_is_missing_is_named(world, claude):
    settings = GOOGLE | {"GOOGLE_APPLICATION_CREDENTIALS": "dummy.json", "ANTHROPIC_VERTEX_BASE_URL": claude.origin}
    said = world.terminal("consensus", "x", "--model", "vertex:claude-opus-5-6", **settings).stdout
    assert "signing in to the cloud failed: File dummy.json was not found" in said


@pytest.mark.parametrize(
    ("model", "needs"), [("bedrock:x", "AWS_REGION"), ("vertex:x", "CLOUD_ML_REGION"), ("openai:x", "OPENAI_BASE_URL")]
)
def test_a_provider_that_is_not_set_up_says_what_it_needs(world, model, needs):
    result = world.terminal("consensus", "x", "--model", model)
    assert (result.exit_code, needs in result.stderr) == (2, True)


def test_a_clouds_id_has_the_list_price_of_its_model():
    ids = [
        "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "vertex:claude-opus-5@20260101",
        "openai:claude-opus-5-6",
    ]
    assert list_name("claude-opus-5-6-20261001") == "claude-opus-5-6"
    assert list(map(list_name, ids)) == ["claude-haiku-4-5", "claude-opus-5", "openai:claude-opus-5-6"]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (
            "debate: {seats: [{stance: a}, {modle: b}]}",
            "`debate.seats.1.modle` is not a setting. Did you mean `model`?",
        ),
        ("debate: {seats: [{stance: a}]}", "at least 2 items"),
        ("decide: {folder: ../x}", "must be a folder inside the repository"),
    ],
)
def test_a_mistake_in_a_panel_is_named(world, github, config, said):
    github.files[CONFIG] = config
    assert said in world.say("/debate x")[0]


def test_a_small_models_flags_and_asides_are_not_believed(world, chat, monkeypatch):
    monkeypatch.setenv("WARDMOTE_OPENAI_WINDOW", "8192")
    chat.replies["Vote"] = vote("Yes", cannot_tell=True, discovery="Tokens are tokens.", missing="A token.")
    assert "**Unanimous, 4–0.** Act on it." in world.terminal("consensus", QUESTION, "--model", "openai:tiny").stdout
    chat.replies |= {"Opening": script.OPENINGS["B"] | {"choice": "Which of these two should hold all of the jobs?"}}
    conceded = script.points(A3="It loads the database.")
    granting = script.DEFENCES["B"] | {"concessions": conceded, "agrees_with": conceded}
    chat.replies |= {"Defence": granting, "Synthesis": script.SYNTHESIS}
    assert "Concedes **A3**" in world.terminal("debate", "Jobs?", "--model", "openai:tiny").stdout
