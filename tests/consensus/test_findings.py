"""A vote's result says what is missing and what was found, and a failed quote does not cost a vote at once."""

import json

import pytest
from inline_snapshot import snapshot

from bot.commands.consensus import rules
from tests.consensus.script import PERSONAS, vote, votes
from tests.consensus.test_tally import ballots, count
from tests.debate.test_grounding import cite, code, scouting  # noqa: F401

ASK = "/consensus Are jobs transactional?"


def cast(*answers):
    return [ballot.but(cannot_tell=ballot.answer.startswith("?")) for ballot in ballots(answers)]


def test_voters_who_cannot_tell_give_no_answer_and_say_what_is_missing(world, claude):
    flagged = vote("Nicht feststellbar", "The driver decides.", cannot_tell=True, missing="The database's driver.")
    plain = vote("Cannot tell.", "No setting is given.", missing="The value of `AUTOCOMMIT`.")
    votes(claude, flagged, flagged, plain, plain | {"answer": "I can't tell from this", "missing": "None"})
    [reply] = world.say(ASK)
    assert reply.partition("> [!NOTE]")[0] == snapshot("""\
### Consensus: Are jobs transactional?

**No answer: 4 of 4 voters could not tell.** Supply what is missing, and ask again.

**What is missing**

- The database's driver.
- The value of `AUTOCOMMIT`.

| Answer | Votes | |
|---|---|---|
| Cannot tell | ████ | 4 |

**Why:** No setting is given.

""")
    result = json.loads(world.outputs()["result"])
    assert (result["answer"], result["confidence"], result["cannot_tell"]) == (None, "none", True)
    assert len(claude.calls) == 4


@pytest.mark.parametrize(
    ("answers", "winner", "cannot_tell"),
    [
        (["?a", "?b", "?c", "Yes", "Yes"], None, True),
        (["It depends"] * 3, None, True),
        (["?a", "Yes", "Yes", "Yes", "Yes"], "Yes", False),
        (["?a", "?b", "Yes", "Yes", "No"], None, False),
        (["?a", "?b"], None, False),
    ],
)
def test_not_knowing_is_counted_but_never_wins(answers, winner, cannot_tell):
    tally = count(cast(*answers))
    assert (tally.winner, tally.cannot_tell) == (winner, cannot_tell)


def test_not_knowing_is_never_grouped_with_an_answer():
    assert rules.regrouped(rules.by_wording(cast("?", "Safe", "Secure"), {}), [[1, 2, 3]], {}) is None
    assert rules.are_distinct(cast("?", "Yes", "No"), {})


@pytest.mark.parametrize(
    ("answer", "is_none"),
    [
        ("**Can’t tell**", True),
        ("Cannot be determined from the code", True),
        ("Not enough information.", True),
        ("I don't know", True),
        ("unknown", False),
        ("Cannot determine type", False),
        ("Unclear", False),
    ],
)
def test_the_words_that_give_no_answer(answer, is_none):
    assert rules.is_no_answer(answer, rules.options("Is the message clear or unclear?")) is is_none


@pytest.mark.usefixtures("code")
def test_a_discovery_is_shown_even_when_all_agree_and_its_voters_quotes_stay_with_the_vote(world, claude):
    scouting(claude)
    found = "A job that fails to insert is lost without a log line."
    around = cite(quote="import db\n...\ndb.insert(job)")
    elided = cite(quote="def enqueue(job):\n...\ndb.insert(job)")
    votes(
        claude,
        vote("Yes", "`enqueue` opens a transaction around the insert.", citations=[around], discovery="N/A"),
        vote("Yes", discovery=found, citations=[elided]),
        vote("Yes", discovery=found.lower()),
        "Yes",
    )
    shown, _, folded = world.say(ASK)[0].partition("> [!NOTE]")
    assert "**Unanimous, 4–0.** Read the points below before you act on it." in shown
    assert shown.endswith(f"**Also found**\n\n- {found}\n\n")
    assert "    ```py\n    def enqueue(job):\n            …\n            db.insert(job)\n    ```\n" in folded
    assert json.loads(world.outputs()["result"])["discoveries"] == [found]


def test_paraphrases_of_a_discovery_are_folded_into_their_votes(world, claude):
    fullest, *paraphrases, other = found = [
        "Creation with mode 600 only arrived in 0.13, so older key files may still have looser permissions. "
        "Separately, a keys.json with invalid JSON is silently overwritten, destroying the stored keys.",
        "If the existing keys.json holds invalid JSON, `keys_set` falls back to the default and overwrites the file "
        "without warning, losing every key it held.",
        "An existing keys.json with invalid JSON is silently replaced by the default note plus the new key, so the "
        "other keys are lost.",
        "Users whose keys.json predates 0.13 never get the tighter mode through `keys set`. The command also silently "
        "discards all existing keys when the file holds invalid JSON.",
        "`keys get` prints what keys.json holds to the terminal.",
    ]
    votes(claude, *(vote("No", discovery=text) for text in found))
    [reply] = world.say("/consensus Is an existing keys.json readable only by its owner? --all")
    shown, _, folded = reply.partition("> [!NOTE]")
    assert shown.partition("**Also found**\n\n")[2] == (
        f"- {fullest}\n  - 3 other voters reported something like it, in the votes below.\n- {other}\n\n"
    )
    assert all(f"*Also found:* {text}" in folded for text in paraphrases)
    assert (json.loads(world.outputs()["result"])["discoveries"], len(claude.calls)) == (found, 5)


@pytest.mark.usefixtures("code")
@pytest.mark.parametrize(
    ("repair", "counts"),
    [
        (vote("Yes", citations=[cite()]), True),
        (vote("Yes", "The scout's brief says so."), True),
        (vote("Yes"), False),
        ("not JSON", False),
    ],
    ids=["mended", "withdrawn", "only the quote is gone", "unusable"],
)
def test_a_failed_quote_gets_one_repair_before_its_vote_is_dropped(world, claude, repair, counts):
    scouting(claude)
    votes(claude, vote("Yes", citations=[cite("jobs.py")]), "Yes", "Yes", "Yes")
    claude.expect("Vote", repair, to=PERSONAS[0])
    [reply] = world.say(f"{ASK} --agents 4")
    assert ("**Unanimous, 4–0.** Act on it." in reply, "Not counted" in reply) == (counts, not counts)
    assert "there is no file at that path" in claude.calls[-1].task
