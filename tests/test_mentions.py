"""Lines that start with a mention: what they ask for, which names count, and what other people's mentions cost."""

import pytest

from bot import config
from bot.entrances.init import rendered
from bot.errors import SettingsError
from bot.registry import TYPED
from bot.routing import route
from bot.text.commands import Typed
from bot.text.mentions import find
from tests.standins.loopback import until

CONFIG = ".github/wardmote.yml"


@pytest.mark.parametrize(
    ("body", "name", "text"),
    [
        ("@wardmote why was B3 thrown out?", "ask", "why was B3 thrown out?"),
        ("\ufeff\r\n  @Wardmote[bot], why?\r\nAnd how?", "ask", "why?\nAnd how?"),
        ("Hi all,\n@wardmote:\n\nwhy?", "ask", "why?"),
        ("@wardmote为什么？", "ask", "为什么？"),
        ("@wardmote /usr/bin/env is missing?", "ask", "/usr/bin/env is missing?"),
        ("@wardmote why?\n\nOn 25 Dec 2026, bot ***@***.***> wrote:\n\n> /ship", "ask", "why?"),
        ("@wardmote", "ask", ""),
        ("@wardmote ask why?", "ask", "why?"),
        ("@wardmote /debate Build or buy?", "debate", "Build or buy?"),
        ("@wardmote Debate build or buy?", "debate", "build or buy?"),
        ("@wardmote /ship it", "ship", "it"),
        ("@wardmote ship", "ship", ""),
        ("@wardmote ship all", "ship", "all"),
        ("@wardmote cancel!", "cancel", ""),
        ("@wardmote cancel please", "cancel", ""),
        ("@wardmote help ship", "help", "ship"),
        ("@wardmote done sign-off", "done", "sign-off"),
        ("@wardmote done waive C2 It moved", "done", "waive C2 It moved"),
        ("@wardmote decide: Agreed, but add a flag", "decide", "Agreed, but add a flag"),
        ("@wardmote split-prd docs/prd.md --preview", "split-prd", "docs/prd.md --preview"),
        ("@wardmote triage all --dry-run", "triage", "all --dry-run"),
        ("@wardmote - status", "status", ""),
        ("@wardmote. Why?", "ask", "Why?"),
        ("@wardmote -v does what?", "ask", "-v does what?"),
        ("@wardmote ask was it merged?", "ask", "was it merged?"),
        ("@wardmote consensus: was it merged?", "consensus", "was it merged?"),
        ("@wardmote done accept 1a2b3c4d", "done", "accept 1a2b3c4d"),
        ("@wardmote skill list", "skill", "list"),
        ("@wardmote skill run release-notes v2.1", "skill", "run release-notes v2.1"),
        ("@wardmote skill: Draft release notes", "skill", "Draft release notes"),
        ("@wardmote split-prd https://a.example/prd.md?plain=1", "split-prd", "https://a.example/prd.md?plain=1"),
    ],
)
def test_a_mention_runs_a_command_or_asks(body, name, text):
    assert find(body, TYPED) == [Typed(name, text)]


@pytest.mark.parametrize(
    "said",
    [
        "help me understand this",
        "ship all of it later",
        "ship?",
        "ship it",
        "status: is S2 blocked?",
        "decide whether we need Redis",
        "done with this one",
        "cancel the second slice",
        "split-prd failed",
        "please split this PRD",
        "debates are slow",
        "ship date is when?",
        "ship: is that safe? Thanks",
        "ship --dry-run does what? Thanks",
        "skill files live where?",
        "mcp-to-skill is broken",
        "consensus was 3-1, who dissented?",
        "debate result looks wrong",
    ],
)
def test_plain_words_that_start_like_a_command_are_a_question(said):
    assert find(f"@wardmote {said}", TYPED) == [Typed("ask", said)]


@pytest.mark.parametrize(
    "body",
    [
        "Ask @wardmote why",
        "> @wardmote why?",
        "```\n@wardmote why?\n```",
        "    @wardmote why?",
        "`@wardmote why?`",
        "<!--\n@wardmote why?\n-->",
        "@wardmote's answer was good",
        "@wardmote/maintainers look",
        "@wardmote.example is down",
        "@\u2060wardmote why?",
        "Fine.\n\n---原始邮件---\n发件人: ***@***.***&gt;\n\n@wardmote why?",
    ],
)
def test_any_other_mention_asks_for_nothing(body):
    assert find(body, TYPED) == []


def test_a_mention_of_someone_else_ends_no_commands_text_and_only_ten_are_looked_at():
    assert find("/debate x\n@Maintainer agreed?\n@wardmote why?", TYPED) == [
        Typed("debate", "x\n@Maintainer agreed?"),
        Typed("ask", "agreed?", to="maintainer"),
        Typed("ask", "why?"),
    ]
    crowd = "".join(f"@person{number} look\n" for number in range(5_000))
    assert [typed.to for typed in find(f"{crowd}/help", TYPED)] == [*(f"person{n}" for n in range(10)), ""]


def test_routing_hints_at_a_slip_and_an_edit_asks_nothing_twice(world):
    def routed(event):
        return [(asked.command, asked.hint) for asked in route(*event) if asked.actor]

    assert routed(world.comment("@wardmote /debat x")) == [("debate", "Nothing ran. Did you mean `/debate`?")]
    assert routed(world.comment("@wardmote\n/status")) == [("status", None)]
    assert routed(world.comment("@wardmote why?", by="dependabot[bot]")) == []
    world.comment("@wardmote why?")
    assert routed(world.edit(world.last, "@wardmote why not?")) == []


@pytest.mark.parametrize(
    ("body", "hints"),
    [
        ("> B3 is out.\r\n@Wardmote, why?", 1),
        ("> B3 is out.\n@maintainer why?", 0),
        ("> B3 is out.\n> @wardmote why?", 0),
        ("```\n> B3 is out.\n@wardmote why?\n```", 0),
    ],
)
def test_a_mention_that_is_lost_to_the_quote_above_it_gets_a_hint(world, body, hints):
    said = [asked.hint for asked in route(*world.comment(body)) if asked.actor]
    assert said == ["Nothing ran: that mention is part of the quote. Leave a blank line above it."] * hints


def test_the_apps_slug_and_the_configs_name_count_and_no_other(world, github):
    github.files[CONFIG] = "mention: '@Shop-Bot'"
    github.tokens["workflow-token"].login = "acme-helper[bot]"
    for name, is_ours in [("shop-bot", 1), ("Acme-Helper", 1), ("acme-helper[bot]", 1), ("shop", 0), ("writer", 0)]:
        world.action(world.comment(f"@{name} help"), WARDMOTE_APP_SLUG="acme-helper")
        assert (len(world.replies()), len(world.last.reactions)) == (is_ours, is_ours)


def test_other_people_hear_nothing_of_a_broken_config_an_outage_or_their_access(world, github):
    github.files[CONFIG] = "mention: shop-bot\nmodle: x"
    assert world.say("@github-actions help") == world.say("@maintainer why?", by="stranger") == []
    assert "Did you mean `model`?" in world.say("@shop-bot why?")[0]
    github.fail("GET", "/contents/", 502, times=7)
    assert world.say("@maintainer why?") == []


def test_a_strangers_mention_costs_what_their_command_does(world, github):
    world.say("/debate x", by="stranger")
    for_a_command = len(github.traffic)
    [refusal] = world.say("@wardmote why?", by="guest")
    assert refusal.startswith("`/ask` needs write access")
    assert len(github.traffic) == 2 * for_a_command


def test_in_the_app_mentions_of_other_people_share_one_look_at_the_config(world, github, service):
    github.files[CONFIG] = "mention: shop-bot"
    service.start().deliver(world.comment("@maintainer look"))
    until(lambda: service.runs_ended() >= 1)
    requests = len(github.traffic)
    assert [service.deliver(world.comment(f"@person{n} look")).json() for n in range(5)] == [{"started": []}] * 5
    assert len(github.traffic) == requests
    service.deliver(world.comment("@shop-bot help"))
    until(lambda: service.runs_ended() >= 2)
    assert world.replies()[0].startswith("### Wardmote's commands")


def test_the_configs_name_is_checked_and_reaches_the_workflows():
    with pytest.raises(SettingsError, match="`mention` must be one name"):
        config.parse(b"mention: shop's bot")
    files = rendered(None, [], config.Verify(), mention="shop-bot")
    assert [path.rpartition("/")[2] for path, text in files.items() if "'@shop-bot'" in text] == [
        "wardmote.yml",
        "wardmote-done.yml",
        "wardmote-reviews.yml",
    ]
