"""The agent's conversation, as each provider must get it."""

import anthropic
import pytest

from tests.ship.conftest import HONEST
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
