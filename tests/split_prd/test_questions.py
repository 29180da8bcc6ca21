"""What a PRD leaves open: questions that block its plan, and smaller ones that reach its slices."""

import json
import re

import pytest
from inline_snapshot import snapshot

from tests.split_prd import script
from tests.split_prd.script import FILED, PRD, REMOVE, SAVE, SHARE, question
from tests.split_prd.test_planning import requirements

WHO = question("Who may see a shared list?", "can share", assumption="Anyone with the link.")
HOW_MANY = question("How many lists has a shopper?", assumption="One.")
BLOCKING = [WHO | {"blocks": True}, HOW_MANY | {"blocks": True}]


def quote(text):
    return {"path": "shop/web.py", "first_line": 9, "last_line": 9, "quote": text}


def asking(github, words):
    return [number for number in (2, 3, 4) if words in script.body(github, number)]


def test_a_prd_that_is_not_ready_gets_questions_and_files_nothing(world, claude, github):
    script.amendment(claude, [SAVE], questions=[*BLOCKING, question("Which icon?")])
    assert world.action(world.comment("/split-prd")).exit_code == 1
    [reply] = world.replies()
    assert reply.rpartition("\n\n")[0] == snapshot("""\
### Nothing was filed: 2 questions need an answer first

1. Who may see a shared list?
   - **Suggested:** Anyone with the link.
   - PRD: A shopper can share the list by a link.
2. How many lists has a shopper?
   - **Suggested:** One.

**To go on, do one of these:**

- Answer in the PRD or in a comment, and type `/split-prd` again. Only comments by people with write access count.
- Have a full PRD drafted from the idea with `/write-prd`.
- Plan with the suggested answers: `/split-prd --anyway`.

> [!NOTE]
> There is no committed code to read.\
""")
    assert script.issue_writes(github) == []
    assert "No plan is waiting" in world.say("/split-prd apply")[0]


def test_answers_in_the_thread_reach_the_next_plan_beside_their_questions(world, claude, github):
    long = [question(f"Question {n}? {'Why. ' * 60}", assumption=f"Answer {n}.", blocks=True) for n in range(1, 7)]
    script.amendment(claude, questions=long)
    assert "Left out 1 question, past the limit of 5." in world.say("/split-prd")[0]
    world.comment("Yes to 5.")
    github.files["shop/web.py"] = "pass"
    script.scouting(claude)
    script.good(claude)
    world.say("/split-prd")
    for call in claude.calls[1:]:
        assert re.search(r"(?s)5\. Question 5\?.*Answer 5\..*Yes to 5\.", call.shared)
    assert script.backlog(github) == FILED


def test_anyway_plans_regardless_and_each_question_reaches_the_slices_that_it_concerns(world, claude, github):
    others = [question("Measured where?", "under a second"), question("Ever?", "alerts")]
    script.plan(claude, questions=[*BLOCKING, *others])
    script.review(claude, to="Who may see a shared list? Assumed: Anyone with the link.")
    reply = world.say("/split-prd --anyway")[0]
    assert "no question blocks" in claude.calls[0].task
    assert "**The PRD leaves 4 questions open.**" in reply
    assert script.backlog(github) == FILED
    reached = [asking(github, words) for words in ("Who may see", "How many", "Measured where", "Ever?")]
    assert reached == [[4], [2, 3, 4], [2, 3, 4], [2]]


def test_a_prd_in_parts_is_held_back_by_its_first_part_before_the_rest_is_paid_for(world, claude):
    (world.folder / "big.md").write_text(requirements(200))
    script.amendment(claude, questions=BLOCKING[1:], to="Other passages follow in later requests")
    result = json.loads(world.terminal("split-prd", "big.md", "--json", "--out", "issues").stdout)["result"]
    assert (result["state"], result["slices"]) == ("not_ready", [])
    assert result["questions"] == [
        {"text": "How many lists has a shopper?", "assumption": "One.", "passages": [], "citations": []}
    ]
    assert not (world.folder / "issues").exists()


def test_a_later_part_cannot_throw_away_what_is_planned(world, claude, github):
    claude.expect("Amendment", "{", stop_reason="max_tokens", times=2)
    script.plan(claude, [SAVE, REMOVE], to="is ready to plan")
    script.amendment(claude, [SHARE], questions=BLOCKING[:1], to="no question blocks")
    script.review(claude)
    world.say("/split-prd")
    assert asking(github, "Who may see") == [4]


def test_an_edit_of_a_backlog_is_planned_whatever_it_leaves_open(filed, claude, github):
    filed.issue.body = PRD.replace("by a link", "somehow")
    script.amendment(claude, [SHARE], questions=BLOCKING[:1], to="no question blocks")
    script.review(claude)
    filed.say("/split-prd")
    assert asking(github, "somehow") == asking(github, "Who may see") == [4]


@pytest.fixture
def assumed(world, claude):
    """A world in which a backlog rests on an assumption about removing and sharing."""
    script.plan(claude, questions=[question("Is a removed product still shared?", "can remove", "can share")])
    script.review(claude)
    world.say("/split-prd")
    assert asking(world.github, "still shared") == [3, 4]
    return world


def test_a_question_lapses_with_its_passage_and_the_slices_that_assumed_it_are_looked_at(assumed, claude, github):
    assumed.issue.body = PRD.replace("by a link", "by a link that shows it as it is now")
    script.amendment(claude, [SHARE], to="or remove it: remove, share.")
    script.review(claude)
    assumed.say("/split-prd")
    assert "are dropped. Raise one again" in claude.asked("Amendment")[-1].task
    assert asking(github, "still shared") == []


def test_a_revision_can_answer_a_question(assumed, claude, github):
    script.amendment(claude, answered=[1], to="1. Is a removed product still shared?")
    assumed.say("/split-prd revise No, it is not")
    assumed.say("/split-prd apply")
    assert asking(github, "still shared") == []


def test_evidence_is_verified_repaired_once_and_otherwise_left_out(world, claude, github):
    github.files["shop/web.py"] = "import os\nMOST_SAVED_PRODUCTS = 10\n"
    real, invented = quote("MOST_SAVED_PRODUCTS = 10"), quote("SHARING_IS_ENABLED = False")
    asked = [
        question("Is ten enough?", "can save", code=[real, invented]),
        question("Is removal capped?", "pfffff0"),
        question("Is sharing off?", "can share", code=[invented]),
    ]
    script.scouting(claude)
    script.plan(claude, questions=asked)
    script.review(claude)

    def corrected(call):
        again = asked[1] | {"passages": [script.id_of(call, "can remove")], "number": 2}
        return {"slices": [], "questions": [again]}

    claude.expect("Corrections", corrected, to="pfffff0 is not a passage")
    reply = world.say("/split-prd")[0]
    assert [asking(github, one["question"]) for one in asked] == [[2], [3], []]
    assert "/shop/web.py?plain=1#L2-L2) `MOST_SAVED_PRODUCTS = 10`" in script.body(github, 2)
    assert "SHARING" not in reply + script.body(github, 2)
    assert "Left out 1 question whose evidence could not be found." in reply


def test_a_blocking_question_still_blocks_when_its_evidence_fails(world, claude):
    script.amendment(claude, questions=[question("What is a list?", "pfffff0", blocks=True)])
    claude.expect("Corrections", {"slices": [], "questions": []})
    assert "1 question needs an answer first\n\n1. What is a list?" in world.say("/split-prd")[0]
