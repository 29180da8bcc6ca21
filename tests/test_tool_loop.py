"""The one tool loop, through the real clients: its caps, its repair, its cache, and models that cannot use tools."""

import asyncio
import os
from itertools import pairwise

import pytest
from pydantic import BaseModel

from bot.agents.asking import Agents
from bot.agents.briefs import Brief, Failure
from bot.agents.investigation import Allowance, Inquiry, investigate_each
from bot.agents.tool_loop import MOST_CALLS_A_TURN, Tool
from bot.config import Limits
from bot.domain import Image, Reply
from bot.errors import OverBudget
from bot.services.durable.steps import Steps
from bot.services.models.budget import Budget
from bot.services.models.claude import Claude, _client
from bot.services.models.compatible import Compatible
from bot.settings import Settings
from tests.standins import loopback
from tests.standins.chat import Chat
from tests.standins.messages import KEY

BRIEF = Brief("You count.", "Shared words. " * 400, reply_tokens=1_000)
PICTURE = Image(name="Screenshot 1", media_type="image/png", data="AAAA")
NO_TOOLS = "`openai:q` cannot use tools, so it answered without reading the code."
STOPPED = "The agent reached its limit on reading, and answered from what it had seen."


class Count(Reply):
    number: int


class Echo(BaseModel):
    """Repeat a word."""

    word: str
    times: int = 1


async def echo(asked):
    return asked.word * asked.times


async def is_even(count):
    return "" if count.number % 2 == 0 else "It must be even."


def saying(word, times=1):
    return [("echo", {"word": word, "times": times})]


@pytest.fixture
def ask(claude):
    """Return a function that investigates, and gives each task's outcome."""

    async def never() -> None:
        return

    def ask(*tasks, model=None, run=echo, brief=BRIEF, allowance=None, language=None, **limits):
        _client.cache_clear()  # a client belongs to one event loop
        model = model or Claude("claude-sonnet-5-6", KEY, os.environ["ANTHROPIC_BASE_URL"])
        budget = Budget(Settings(), Limits(**limits))
        agents = Agents(lambda: model, budget, Steps(), check_cancelled=never, poll_seconds=9, language=language)
        inquiries = [Inquiry(task, is_even) for task in tasks or ["Count."]]
        tools = [Tool.of("echo", Echo, run, is_read_only=True)]
        return asyncio.run(investigate_each(agents, Count, brief, inquiries, tools, allowance or Allowance()))

    return ask


@pytest.fixture
def chat():
    with Chat() as chat:
        chat.model = Compatible("openai:q", "none", f"{chat.origin}/v1", 32_768)
        chat.replies["Count"] = {"number": 2}
        yield chat
    assert (chat.problems, chat.turns) == ([], [])


def test_the_calls_of_a_turn_run_at_once_and_a_wrong_one_is_told_why(ask, claude):
    both = asyncio.Barrier(2)

    async def meet(asked):
        await asyncio.wait_for(both.wait(), 30)
        return asked.word

    claude.expect("Count", [*saying("a"), ("echo", {"word": "b", "times": None}), ("echo", {}), ("bash", {})])
    claude.expect("Count", {"number": 2})
    [outcome] = ask(run=meet)
    assert (outcome.answer.number, outcome.note) == (2, "")
    assert claude.calls[1].results == [
        "a",
        "b",
        "Not run: `word`: Field required.",
        "Not run: there is no such tool. Choose from echo.",
    ]


def test_a_turn_has_limits_on_its_calls_and_on_their_results(ask, claude):
    claude.expect("Count", saying("x", 70_000) * 2 + saying("y") * MOST_CALLS_A_TURN)
    claude.expect("Count", {"number": 2})
    ask()
    results = claude.calls[1].results
    assert (len(results[0]), results[1][:9], results[2]) == (70_000, "Not shown", "y")
    assert results[MOST_CALLS_A_TURN:] == ["Not run: a turn may make 12 calls."] * 2


def test_each_turn_reads_all_before_it_from_the_cache_and_agents_share_their_brief(ask, claude):
    for task in ("First.", "Second."):
        claude.expect("Count", saying(task, 500), to=task, times=2)
        claude.expect("Count", {"number": 2}, to=task)
    ask("First.", "Second.")
    first, second = ([call.usage for call in claude.calls if call.task.startswith(task)] for task in ("Fir", "Sec"))
    assert second[0]["cache_read_input_tokens"] > 1_400
    for before, after in pairwise(first):
        written = before.get("cache_read_input_tokens", 0) + before["cache_creation_input_tokens"]
        assert (after["cache_read_input_tokens"], after["input_tokens"]) == (written, 0)


@pytest.mark.parametrize(
    ("caps", "size", "looks"),
    [
        ({"allowance": Allowance(turns=3)}, 1, 2),
        ({"allowance": Allowance(calls_kept=6), "calls": 10}, 1, 2),
        ({"allowance": Allowance(share=0.01), "cost_usd": 1}, 20_000, 2),
        ({}, 110_000, 4),
    ],
    ids=["turns", "calls", "cost", "context"],
)
def test_at_each_cap_the_agent_is_told_to_answer_and_the_reply_says_so(ask, claude, caps, size, looks):
    claude.expect("Count", saying("x", size), times=looks)
    claude.expect("Count", {"number": 2}, to="This is your last turn")
    [outcome] = ask(**caps)
    assert (outcome.answer.number, outcome.note) == (2, STOPPED)
    assert "This is your last turn" not in claude.calls[-2].task


def test_results_that_the_budget_cannot_pay_for_are_left_out_so_that_there_is_an_answer(ask, claude):
    claude.expect("Count", saying("x", 100_000) + saying("small"))
    claude.expect("Count", {"number": 2}, to="You have no tools now")
    [outcome] = ask(cost_usd=0.06)
    assert (outcome.answer.number, outcome.note) == (2, STOPPED)
    assert ("small" in claude.calls[1].task, "xxxx" in claude.calls[1].task) == (True, False)


def test_a_turn_of_nothing_but_thinking_is_asked_for_again_and_never_sent_back(ask, claude):
    claude.expect("Count", "")
    claude.expect("Count", {"number": 2})
    assert ask()[0].answer.number == 2
    assert [len(call.body["messages"]) for call in claude.calls] == [1, 1]


def test_a_budget_that_lets_nobody_answer_is_an_error(ask):
    with pytest.raises(OverBudget):
        ask(cost_usd=0.0001)


def test_a_failed_check_gets_one_repair_which_may_look_first(ask, claude):
    claude.expect("Count", {"number": 1})
    claude.expect("Count", saying("x"), to="It must be even.")
    claude.expect("Count", {"number": 3})
    [outcome] = ask()
    assert (outcome.answer.number, outcome.note) == (3, "")


def test_the_first_answer_stands_if_its_repair_fails(ask, claude):
    claude.expect("Count", {"number": 1})
    claude.expect("Count", status=400)
    assert ask()[0].answer.number == 1


def test_one_agents_failure_leaves_the_others_answer(ask, claude):
    claude.expect("Count", status=400, to="First.")
    claude.expect("Count", {"number": 2}, to="Second.")
    failed, answered = ask("First.", "Second.")
    assert (type(failed.answer), answered.answer.number) == (Failure, 2)


def test_a_compatible_server_calls_functions_and_answers_with_one(ask, chat):
    hasty = [("reply", {"number": 8}), *saying("a"), *saying("b")]
    chat.turns = [[("echo", "{not json")], hasty, [("reply", {"number": 1})], [("reply", {"number": 4})]]
    [outcome] = ask(model=chat.model)
    assert (outcome.answer.number, outcome.note) == (4, "")
    messages = chat.requests[-1].body["messages"]
    assert [message["role"] for message in messages] == [
        "system",
        "user",
        "assistant",
        "tool",
        "tool",
        "assistant",
        "user",
    ]
    assert [message["content"] for message in messages[3:6]] == ["a", "b", '{"number": 1}']


@pytest.mark.parametrize(
    "turns",
    [
        [loopback.Reply(500, {"error": {"message": "tools param requires --jinja flag"}})],
        [loopback.Reply(400, {"error": {"message": "registry/library/q does not support tools"}})],
        [loopback.Reply(400, {"message": '"auto" tool choice requires --enable-auto-tool-choice to be set'})],
        ["I would say two.", "Two, as I said."],
    ],
    ids=["llama.cpp", "Ollama", "vLLM", "dropped in silence"],
)
def test_a_model_without_tools_goes_on_without_them_and_says_so(ask, chat, turns):
    chat.turns = list(turns)
    [outcome] = ask(model=chat.model)
    assert (outcome.answer.number, outcome.note, len(chat.requests)) == (2, NO_TOOLS, len(turns) + 1)


@pytest.mark.parametrize(("looks", "note"), [([], NO_TOOLS), ([saying("a")], STOPPED)], ids=["at once", "later"])
def test_a_model_that_keeps_garbling_its_calls_answers_without_tools(ask, chat, looks, note):
    chat.turns = looks + [[("echo", "{not json")]] * 3
    [outcome] = ask(model=chat.model)
    assert (outcome.answer.number, outcome.note) == (2, note)


def test_a_call_without_a_type_or_an_id_is_still_a_call(ask, chat):
    message = {"role": "assistant", "tool_calls": [{"function": {"name": "reply", "arguments": '{"number": 4}'}}]}
    chat.turns = [loopback.Reply(body={"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})]
    assert ask(model=chat.model)[0].answer.number == 4


def test_several_agents_can_share_a_model_with_the_released_signature(ask, chat):
    class Released(Compatible):
        async def converse(self, talk):
            return await super().converse(talk)

    chat.turns = [[("reply", {"number": 2})]] * 2
    outcomes = ask("First.", "Second.", model=Released("openai:q", "none", f"{chat.origin}/v1", 32_768))
    assert [outcome.answer.number for outcome in outcomes] == [2, 2]


def test_a_model_with_a_small_window_is_offered_no_tools(ask, chat):
    [outcome] = ask(model=Compatible("openai:q", "none", f"{chat.origin}/v1", 8_192))
    assert (outcome.note, len(chat.requests)) == (NO_TOOLS, 1)


@pytest.mark.parametrize("can_see", [True, False])
def test_pictures_go_only_to_a_model_that_can_see(ask, chat, can_see):
    chat.turns, chat.model.can_see = [[("reply", {"number": 2})]], can_see
    ask(model=chat.model, brief=Brief("You count.", "Words.", images=(PICTURE,)))
    assert ("data:image/png;base64,AAAA" in str(chat.requests[0].body)) == can_see


def test_the_language_is_in_every_turn_and_in_a_request_without_tools(ask, claude):
    claude.expect("Count", saying("x"), times=2)
    claude.expect("Count", {"number": 2})
    ask(language="German", allowance=Allowance(turns=2))
    assert ["tools" in call.body for call in claude.calls] == [True, True, False]
    assert [call.body["system"].count("The team reads German.") for call in claude.calls] == [1, 1, 1]
