import json

import pytest
from inline_snapshot import snapshot

from tests.consensus.script import PERSONAS, QUESTION, vote, votes
from tests.standins.loopback import until

ASK = f"/consensus {QUESTION}"
DISSENT = vote("No", "Some libraries draw it from Math.random, which can be predicted.")


def result(world, *arguments):
    return json.loads(world.terminal("consensus", QUESTION, "--json", *arguments).stdout)["result"]


def test_four_who_agree_end_the_vote_and_none_sees_another(world, claude):
    votes(claude, "Yes", "yes.", "YES", "**Yes**")
    assert world.say(ASK) == snapshot(
        [
            """\
### Consensus: Is a UUIDv4 safe to use as a session token?

**Answer:** YES

**Unanimous, 4–0.** Act on it.

| Answer | Votes | |
|---|---|---|
| YES | ████ | 4 |

**Why:** It has 122 random bits.

> [!NOTE]
> Every voter was the same model, so their agreement is weaker evidence: they can share a mistake.
> The first four agreed, so the rest were not asked. `--all` asks everyone.

<details><summary>The majority's votes</summary>

- **Sceptic**: Yes

  > It has 122 random bits.

- **Security**: yes.

  > It has 122 random bits.

- **Simplicity**: YES

  > It has 122 random bits.

- **Maintainer**: **Yes**

  > It has 122 random bits.


</details>

<sub>claude-sonnet-5-6 · 4 calls · 1,705 tokens in, 93 out · $0.0043 · N s · run `ID`</sub>\
"""
        ]
    )
    assert len(claude.calls) == 4
    assert len({call.shared for call in claude.calls}) == 1
    assert len({call.task for call in claude.calls}) == 4

    votes(claude, "Yes", "Yes", "Yes", "Yes")
    world.say(ASK)
    assert "answered" not in claude.calls[-1].shared


def test_an_outlier_is_shown_word_for_word_and_flagged_if_its_point_is_real(world, claude):
    votes(claude, "Yes", DISSENT, "Yes", "Yes", "Yes")
    claimed = [{"vote": 2, "quote": "draw it from Math.random"}, {"vote": 1, "quote": "122 random bits"}]
    claude.expect("Oversights", {"overlooked": claimed})
    assert world.say(ASK) == snapshot(
        [
            """\
### Consensus: Is a UUIDv4 safe to use as a session token?

**Answer:** Yes

**A strong majority, 4–1.** Read the dissent before you act on it.

| Answer | Votes | |
|---|---|---|
| Yes | ████ | 4 |
| No | █ | 1 |

**Why:** It has 122 random bits.

**Outliers**

- **Security**: No

  > Some libraries draw it from Math.random, which can be predicted.

  - ⚑ **The majority missed this:** “draw it from Math.random”

> [!NOTE]
> Every voter was the same model, so their agreement is weaker evidence: they can share a mistake.

<details><summary>The majority's votes</summary>

- **Sceptic**: Yes

  > It has 122 random bits.

- **Simplicity**: Yes

  > It has 122 random bits.

- **Maintainer**: Yes

  > It has 122 random bits.

- **No persona**: Yes

  > It has 122 random bits.


</details>

<sub>claude-sonnet-5-6 · 6 calls · 2,337 tokens in, 160 out · $0.0063 · N s · run `ID`</sub>\
"""
        ]
    )
    assert not any("Math.random" in call.shared + call.task for call in claude.asked("Vote"))


@pytest.mark.parametrize("quote", ["Tokens leak through logs", "It has 122 random bits", ""])
def test_a_point_that_the_outlier_did_not_make_or_the_majority_did_is_not_flagged(world, claude, quote):
    votes(claude, "Yes", vote("No", "It has 122 random bits, not 128."), "Yes", "Yes", "Yes")
    claude.expect("Oversights", {"overlooked": [{"vote": 2, "quote": quote}]})
    assert [ballot["overlooked"] for ballot in result(world)["votes"]] == [None] * 5


def test_code_in_an_outliers_reason_stays_code(world, claude):
    votes(claude, "Yes", vote("No", "See:\n\n```js\n<a>@b\n```\nAsk @ada"), "Yes", "Yes", "Yes")
    claude.expect("Oversights", {"overlooked": []})
    assert "  > ```js\n  > <a>@b\n  > ```\n  > Ask @\u2060ada\n" in world.say(ASK)[0]


def test_a_narrow_majority_names_what_is_missing(world, claude):
    unsure = vote("It depends", missing="Which generator makes it.")
    votes(claude, "Safe", unsure, "It is safe", "Secure enough", unsure | {"answer": "Only with a CSPRNG"})
    claude.expect("Grouping", {"groups": [{"votes": [4, 1, 3]}, {"votes": [2, 5]}], "overlooked": []})
    [reply] = world.say(ASK)
    assert reply.partition("> [!NOTE]")[0] == snapshot("""\
### Consensus: Is a UUIDv4 safe to use as a session token?

**Answer:** Safe

**A narrow majority, 3–2.** The question is underspecified.

| Answer | Votes | |
|---|---|---|
| Safe | ███ | 3 |
| It depends | ██ | 2 |

**Why:** It has 122 random bits.

**What the question leaves open**

- Which generator makes it.

**Outliers**

- **Security**: It depends

  > It has 122 random bits.

- **No persona**: Only with a CSPRNG

  > It has 122 random bits.


""")


def test_without_a_majority_there_is_no_winner_and_a_trade_off_is_sent_to_debate(world, claude):
    votes(claude, *(vote(answer, is_a_trade_off=True) for answer in ("Tabs", "Spaces", "Tabs", "Spaces", "Both")))
    [reply] = world.say("/consensus Which is better: tabs, spaces or both?")
    assert "**No majority, 2–2–1,** so there is no answer." in reply
    assert "**Answer:**" not in reply
    assert "`/debate` suits that better" in reply


@pytest.mark.parametrize("grouping", [{"groups": [{"votes": [1, 2, 3, 4]}]}, "not JSON"])
def test_a_grouping_that_is_no_partition_is_not_used(world, claude, grouping):
    votes(claude, "Safe", "Safe", "Secure", "Fine", "Unsafe")
    claude.expect("Grouping", grouping)
    found = result(world)
    assert (found["answer"], found["grouped_by"], len(found["tally"])) == (None, "code", 4)
    assert found["notes"][0].startswith("Answers were matched by their wording alone")


def test_an_unusable_reply_is_dropped_and_shown_and_does_not_end_the_vote_early(world, claude):
    claude.expect("Vote", vote(" "), to=PERSONAS[0], times=3)
    claude.expect("Vote", vote("Yes"), times=4)
    [reply] = world.say(ASK)
    assert "**Unanimous, 4–0 of those counted.**" in reply
    assert "**Dropped**\n\n- **Sceptic**\n  - **Not counted:** the reply did not fit its format" in reply


def test_two_votes_are_no_consensus(world, claude):
    claude.expect("Vote", status=400, to=PERSONAS[0])
    claude.expect("Vote", vote("Yes"), times=2)
    outcome = world.terminal("consensus", QUESTION, "--agents", "3")
    assert outcome.exit_code == 1
    assert "Too few votes could be counted" in outcome.stdout


def test_a_retry_that_would_pass_a_cap_loses_no_other_vote(world, claude, github):
    github.files[".github/wardmote.yml"] = "limits: {calls: 4}"
    votes(claude, " ", "Yes", "Yes", "Yes")
    assert "Unanimous, 3–0 of those counted" in world.say(ASK)[0]


def test_a_cap_keeps_the_votes_that_were_paid_for(world, claude, github):
    github.files[".github/wardmote.yml"] = "limits: {calls: 4}"
    votes(claude, "Yes", "Yes", "No", "Yes")
    [reply] = world.say(ASK)
    assert "A strong majority, 3–1" in reply
    assert "Not every agent was asked" in reply


@pytest.mark.parametrize(
    ("typed", "calls"),
    [
        (f"{QUESTION} --all", 5),
        (f"--agents 9 --all {QUESTION}", 9),
        (f"—Agents=7 {QUESTION} —all", 7),
        (f"{QUESTION} --agents 9", 4),
        (f"{QUESTION} --agents 7 --all.", 7),
        (f"{QUESTION} --personas sceptic, a DBA, none", 3),
        (f"{QUESTION} --agents 3\r\n", 3),
        (f"--personas “sceptic, a DBA, none” {QUESTION}", 3),
    ],
)
def test_flags_go_at_either_end(world, claude, typed, calls):
    claude.expect("Vote", vote("Yes"), times=calls)
    assert world.say(f"/consensus {typed}")[0].startswith(f"### Consensus: {QUESTION}\n")


@pytest.mark.parametrize(
    "question",
    [
        "Does git push --all push tags?",
        "--force or --force-with-lease?",
        "What does rm do with --force",
        "Rename --engine to --model",
        "Default to --effort high?",
    ],
)
def test_a_question_about_a_flag_arrives_whole(world, claude, question):
    claude.expect("Vote", vote("Yes"), times=4)
    assert world.say(f"/consensus {question}")[0].startswith(f"### Consensus: {question}\n")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--agents 2", "The agents should be greater than or equal to 3."),
        ("--agents 7 please", "The agents should be a valid integer"),
        ("--agents many", "The agents should be a valid integer"),
        ("--agents", "`--agents` needs a value"),
        ("--agent 5", "Did you mean `--agents`?"),
        ("--effort extreme", "`extreme` is no effort"),
        ("--personas DBA", "Name 3 to 9 personas"),
        ("--models gpt", "The model `gpt` must be"),
    ],
)
def test_a_mistaken_flag_spends_nothing_and_says_what_to_type(world, flags, said):
    assert said in world.say(f"{ASK} {flags}")[0]


def test_the_app_the_action_and_the_terminal_give_one_result(world, claude, service):
    claude.expect("Vote", vote("Yes"), times=12)
    service.start().deliver(world.comment(ASK))
    until(service.runs_ended)
    replies = [*world.replies(), *world.say(ASK), world.terminal("consensus", QUESTION).stdout]
    assert len({reply.partition("<sub>")[0] for reply in replies}) == 1
    assert len(replies) == 3
