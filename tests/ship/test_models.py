"""The agent's conversation, as each provider must get it."""

import asyncio
import json

import anthropic
import pytest

from bot.services.models.compatible import Compatible
from bot.services.models.interface import Conversation
from bot.text.context import estimate_tokens
from tests.ship.conftest import CART, FINISH, HONEST, TAXED, TEST_TAX, UNDERSTOOD, bash, judgement, write
from tests.standins.chat import Chat
from tests.standins.loopback import Reply
from tests.standins.messages import KEY
from tests.test_panels import AWS, GOOGLE


def marked(call):
    """The places of the messages that end with a cache breakpoint."""
    messages = call.body["messages"]
    return [place for place, message in enumerate(messages) if "cache_control" in message["content"][-1]]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("claude-sonnet-5-6", {}),
        ("bedrock:global.anthropic.claude-opus-5-6", AWS | {"AWS_BEARER_TOKEN_BEDROCK": KEY}),
        ("vertex:claude-opus-5-6", GOOGLE | {"WARDMOTE_VERTEX_TOKEN": KEY}),
    ],
)
def test_the_conversation_is_cached_by_marks_on_blocks_which_every_provider_takes(shop, monkeypatch, model, settings):
    urls = dict.fromkeys(["ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"], shop.claude.origin)
    for name, value in (urls | settings | {"WARDMOTE_MODEL": model}).items():
        monkeypatch.setenv(name, value)
    shop.turns(HONEST[0][:1], HONEST[0][1:], HONEST[1])
    assert shop.ship().startswith("**Opened #3:** Add tax to the total")
    assert [marked(call) for call in shop.claude.calls] == [[0], [0, 2], [2, 4]]


def test_the_stand_in_refuses_a_mark_on_the_whole_request_as_the_clouds_do(claude):
    client = anthropic.AnthropicVertex(
        region="europe-west1", project_id="shop", base_url=claude.origin, access_token=KEY
    )
    request = {"model": "claude-opus-5-6", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
    with pytest.raises(anthropic.BadRequestError, match="cache_control: Extra inputs"):
        client.messages.create(**request, stream=True, cache_control={"type": "ephemeral"})


def test_after_a_refusal_the_conversation_stays_with_the_fallback(shop, monkeypatch):
    monkeypatch.setenv("WARDMOTE_ALLOWED_MODELS", "claude-sonnet-5-6, claude-sonnet-5-5")
    shop.turns("", "", stop_reason="refusal")
    shop.turns(*HONEST)
    assert shop.ship() == "**Opened #3:** Add tax to the total"
    assert [call.body["model"] for call in shop.claude.calls] == ["claude-sonnet-5-6", *["claude-sonnet-5-5"] * 3]
    assert "claude-sonnet-5-6 refused, so claude-sonnet-5-5 was asked" in shop.issue.comments[-1].body


@pytest.fixture
def chat(monkeypatch):
    with Chat() as chat:
        monkeypatch.setenv("WARDMOTE_MODEL", "openai:q")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{chat.origin}/v1")
        yield chat
    assert (chat.problems, chat.turns) == ([], [])


def test_a_compatible_server_with_a_small_context_ships_a_long_issue_past_the_judge(shop, chat):
    shop.issue.body = "## Acceptance criteria\n- Tax is a fifth\n\n## Background\n" + "It is a long story. " * 3_000
    shop.github.files |= {"AGENTS.md": "Keep this rule in mind.\n" * 5_000, "shop/AGENTS.md": "Round down."}
    # Servers with strict schemas give null for each argument that the model leaves out.
    replace = {"command": "str_replace", "path": "shop/cart.py", "old_str": CART, "new_str": TAXED, "view_range": None}
    chat.turns = [
        [UNDERSTOOD, write("tests/test_tax.py", TEST_TAX), ("red", "")],
        [("str_replace_based_edit_tool", replace), bash("grep -c taxed shop/cart.py")],
        [FINISH],
    ]
    chat.replies["Judgement"] = judgement("met")
    assert shop.ship().startswith("**Opened #3:** Add tax to the total")
    first, _, last, judged = (request.body for request in chat.requests[:4])
    assert {"bash", "str_replace_based_edit_tool", "ask"} < {tool["function"]["name"] for tool in first["tools"]}
    assert estimate_tokens(json.dumps(first)) < 32_768 // 3
    counted, guide = last["messages"][-1]["content"].split("\n", 1)
    assert (counted, "Round down." in guide) == ("2", True)
    assert judged["response_format"]["json_schema"]["name"] == "Judgement"


def test_a_server_that_is_not_set_up_for_tools_is_named_and_relabels_nothing(shop, chat):
    chat.turns = [Reply(400, {"error": {"message": "This model does not support tools"}})]
    assert "does not support tools" in shop.ship()
    assert shop.issue.labels == ["afk"]


def test_a_long_conversation_asks_for_no_more_than_the_context_has_left(chat):
    model = Compatible("openai:q", "key", f"{chat.origin}/v1", window=16_000)
    talk = Conversation(system="", tools=(), messages=({"role": "user", "content": "x" * 39_000},), max_tokens=4_000)
    chat.turns = ["Hello"]
    asyncio.run(model.converse(talk))
    assert chat.requests[0].body["max_tokens"] == 16_000 - talk.tokens < 4_000
