"""A debate's result says what was really agreed, conceded and left open."""

import json
import re

import pytest
from inline_snapshot import snapshot

from bot.agents.citations import Citation
from bot.commands.debate import render, rules
from bot.commands.debate.rules import STANCES, DebateRecord
from bot.commands.debate.schemas import Convergence, Defence, Opening, Synthesis
from bot.text.markers import Ruling, unpack
from bot.text.safe import is_live
from tests.debate import script
from tests.debate.script import DEFENCES, OPENINGS, QUESTION, SEATS, SYNTHESIS, points
from tests.debate.test_grounding import cite, code, scouting  # noqa: F401
from tests.standins.github.attachments import png
from tests.standins.usual import usual

PLANS = {
    "A": {"choice": "Yes", "position": "Yes, and rewrite every worker around it."},
    "B": {"choice": "yes", "position": "Yes, in the one module that needs it."},
    "C": {"choice": "Yes.", "position": "Yes, behind the interface that exists."},
}
SAME = {"all_chose_the_same": True, "rebuttals": [], "concessions": [], "moved": False}
TRUE = Citation(path="a.py", first_line=1, last_line=2, quote="if a:\n    run()", verified=True)
FALSE = TRUE.but(verified=False)


def opened(cited=(), **changes):
    record = DebateRecord(question=QUESTION)
    for stance in STANCES:
        opening = Opening(**OPENINGS[stance.letter] | changes.get(stance.letter, {}))
        record = rules.seat(record, stance, opening, cited if stance.letter == "A" else ())
    return record


def defended(record, **changes):
    for letter in "ABC":
        record = rules.defend(record, letter, Defence(**DEFENCES[letter] | changes.get(letter, {})))
    return record


def concluded(record, **changes):
    return rules.conclude(record, Synthesis(**SYNTHESIS | changes))


def first_screen(record):
    return render.comment(record).partition("<details>")[0]


def ruling(record):
    return unpack(Ruling, render.marker(record).ruling)


def test_one_debaters_plan_is_not_settled_by_a_shared_choice(world, claude):
    script.openings(claude, **PLANS)
    [reply] = world.say("/debate Should jobs be retried?")
    assert reply.partition("| Debater")[0] == snapshot("""\
### Debate: Should jobs be retried?

**Already settled:** Yes

Every debater made this choice independently. **How to go about it is not settled.** Each proposed:

- **Bold:** Yes, and rewrite every worker around it.
- **Conservative:** Yes, in the one module that needs it.
- **Maintainer:** Yes, behind the interface that exists.

""")
    result = json.loads(world.outputs()["result"])
    assert (result["settled"], result["recommendation"], result["differs_on_how"]) == (True, "Yes", True)
    assert len(claude.calls) == 3


@pytest.mark.parametrize(
    ("accepting", "recommendation"), [("", "Yes"), ("AB", "Yes"), ("ABC", "Yes, in the one module that needs it.")]
)
def test_a_position_is_settled_only_if_all_accept_every_plan(accepting, recommendation):
    defences = [Defence(**DEFENCES[letter] | SAME, accepts_every_plan=letter in accepting) for letter in "ABC"]
    assert rules.settle(opened(**PLANS), defences).recommendation == recommendation


def test_a_choice_under_several_names_is_settled_under_the_questions():
    assert rules.settle(opened(A={"choice": "PG"})).recommendation == "PostgreSQL"


def test_the_chair_cannot_add_to_what_is_settled():
    assert concluded(rules.settle(opened(**PLANS)), recommendation=PLANS["A"]["position"]).recommendation == "Yes"


@pytest.mark.usefixtures("code")
def test_different_plans_for_the_code_are_debated(world, claude):
    scouting(claude)
    script.openings(claude, **PLANS | {"A": PLANS["A"] | {"citations": [cite(argument=1)]}})
    held = {key: plan | {"all_chose_the_same": True, "moved": False} for key, plan in PLANS.items()}
    script.defences(claude, **held | {"A": held["A"] | {"moved": True, "position": PLANS["B"]["position"]}})
    script.ending(claude)
    [reply] = world.say("/debate Should jobs be retried?")
    assert "**Recommendation:**" in reply
    assert "| A · Bold | Yes | Yes | Moved on how |" in reply
    assert "They may still differ on how" in claude.asked("Defence")[0].task


@pytest.mark.parametrize(
    ("openings", "defence", "conceded"),
    [
        ({}, {"concessions": points(B1="It binds me to one store.")}, ["B1"]),
        ({}, {"concessions": points(B1="True."), "agrees_with": points(B1="My point too.")}, []),
        ({"C": {"choice": "Use PostgreSQL"}}, {"concessions": points(B1="True.", A1="Redis is faster.")}, ["A1"]),
        ({"C": {"choice": "PostgreSQL"}}, {"concessions": points(B1="True."), "rebuttals": points(B2="No.")}, ["B1"]),
        (
            {"C": {"choice": "PostgreSQL"}},
            {"concessions": points(B1="True."), "moved": True, "position": "B's."},
            ["B1"],
        ),
    ],
    ids=["another choice", "said to be shared", "the same choice", "a rival plan", "it moved"],
)
def test_agreeing_with_an_ally_is_no_concession(openings, defence, conceded):
    record = defended(opened(**openings), C=defence | openings.get("C", {}))
    assert [point.argument_id for point in record.debaters[2].concessions] == conceded
    assert ("Agrees with **B1**" in render.comment(concluded(record))) == ("B1" not in conceded)
    assert record.dropped_references == 0


def test_a_cost_that_was_rebutted_is_kept_and_marked_as_disputed():
    costs = [*points(A3="It loads the database.", A1="It caps throughput.", B4="Vacuuming."), *points(A3="Locks.")]
    record = concluded(defended(opened()), known_costs=[*costs, *points(E1="Invented.")])
    assert first_screen(record).partition("**Known costs**")[2].partition("**When")[0] == snapshot("""\


- It loads the database.
- It caps throughput.
  - *Disputed:* We need 4 a second.
- Vacuuming.
- Locks.

""")
    assert (record.disputed_costs, record.dropped_references) == ({"A1": "We need 4 a second."}, 1)
    assert ruling(record).costs[1] == "It caps throughput.\n\n*Disputed:* We need 4 a second."


@pytest.mark.parametrize(("argument", "is_kept"), [(1, False), (3, True)])
def test_a_cost_that_rests_on_a_false_quote_stays_only_if_it_was_conceded(argument, is_kept):
    record = concluded(defended(opened([(argument, FALSE)])), known_costs=points(**{f"A{argument}": "It is slow."}))
    assert bool(record.known_costs) is is_kept


def test_what_is_open_is_on_the_first_screen_whether_or_not_anyone_moved():
    still_open = [{"difference": "Whether A1 matters (A1, B3).", "settled_by": "A load test."}]
    mediated = rules.converge(defended(opened()), Convergence(**script.CONVERGENCE))
    assert "- Whether to use a library.\n  - *Would be settled by:* Whether jobs" in first_screen(concluded(mediated))
    shown = first_screen(concluded(defended(opened()), still_open=still_open))
    assert "- Whether “It handles far more jobs a second” matters.\n  - *Would be settled by:* A load test." in shown
    assert not re.search(r"\b[A-E]\d\b", shown)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("It stood (B1).", "It stood."),
        ("It stood [A1/B2], as (see C1 and B3) shows.", "It stood, as shows."),
        ("Nobody rebutted B2.", "Nobody rebutted “Backups already cover it”."),
        ("Read `A1`, sheet/A1.csv and\n```\nx = B2\n```", None),
        ("Use S3, E2 or D1.", None),
        ("C2 traffic is the risk.", None),
        ("(B1)", None),
    ],
)
def test_ids_are_spelt_out_but_code_and_real_names_are_left(text, plain):
    assert opened(C={"third_argument": "It hides C2 traffic."}).plain(text) == (plain or text)


def test_code_keeps_its_lines_and_stays_harmless_wherever_it_lands():
    text = "Do so:\n```py\nif a < b:\n    ping('@ada')\n```\nThen ask @ada <img src=x>"
    record = concluded(
        defended(opened([(1, TRUE)]), C={"rebuttals": points(A2=text)}),
        recommendation=text,
        surviving_arguments=points(A1=text),
        known_costs=points(A2=text),
        losing_option_wins_when=text,
        still_open=[{"difference": text, "settled_by": text}],
    )
    shown = first_screen(record)
    assert len(re.findall(r"(?m)^( *)```py\n\1if a < b:\n\1    ping\('@ada'\)\n\1```$", shown)) == 7
    assert "    ```py\n    if a:\n        run()\n    ```" in shown
    assert not is_live(shown.replace("<kbd>verified</kbd>", ""))


@pytest.mark.usefixtures("code")
def test_a_failed_quote_gets_one_repair_and_an_elided_one_needs_none(world, claude):
    scouting(claude)
    elided = cite(quote="def enqueue(job):\n    ...\n    db.insert(job)", argument=1)
    script.openings(claude, A={"citations": [elided]}, B={"citations": [cite(quote="with db.atomic():", argument=1)]})
    claude.expect("Opening", OPENINGS["B"] | {"citations": [cite(argument=1)]}, to=SEATS["B"])
    script.defences(claude)
    script.ending(claude)
    [reply] = world.say(f"/debate {QUESTION}")
    assert (reply.count("<kbd>verified</kbd>"), "not found" in reply) == (3, False)
    [repair] = claude.asked("Opening")[3:]
    assert "the file does not have this text: with db.atomic():" in repair.task
    assert OPENINGS["B"]["first_argument"] in repair.task


@pytest.mark.parametrize(
    ("cited", "argument", "unfounded"),
    [
        ([(1, TRUE)], {}, False),
        ([], {"first_argument": "It is fast."}, False),
        ([], {}, True),
        ([(1, FALSE)], {}, True),
    ],
    ids=["mended", "withdrawn", "only the quote is gone", "false again"],
)
def test_a_repair_must_mend_the_quote_or_withdraw_the_claim(cited, argument, unfounded):
    debater = rules.repaired(opened([(1, FALSE)]).debaters[0], opened(cited, A=argument).debaters[0])
    assert bool(DebateRecord(question=QUESTION, debaters=(debater,)).unfounded) is unfounded


@pytest.mark.parametrize("typed", ["/debate", "/debate --no-code", "/consensus", "/consensus --no-code"])
def test_every_seat_sees_the_issues_screenshot(world, claude, github, typed):
    world.issue.body += f"\n\n![The error]({github.attachments.add(png())})"
    claude.usual = usual
    world.say(typed)
    assert [json.dumps(call.body).count('"media_type": "image/png"') for call in claude.calls[:4]] == [1] * 4
