"""An issue with no heading that code knows: a model picks its criteria, once for each version."""

import re

import pytest

from bot.commands.done.rules import linked, wording
from bot.commands.done.rules.picks import MOST_PICKED, Choice, Picked
from bot.commands.done.snapshot import Acceptance, LinkedIssue
from tests.done.conftest import ISSUE
from tests.done.test_check_strangers import edit, judged_on
from tests.done.test_terminal import branch, done  # noqa: F401

BODY = "Finance asked for this.\n\n## What we expect\n\n- [ ] Tax is a fifth\n- [ ] The tests pass\n"
BOTH = ["Tax is a fifth", "The tests pass"]


def picks(claude, *texts, **more):
    def reply(call):
        return {"criteria": [{"passage_id": re.search(rf"(?m)^(\w+) {text}", call.shared)[1]} for text in texts]}

    claude.expect("CriteriaPick", reply, **more)


def offered(*texts):
    return linked.choices([LinkedIssue(name="#2", texts=texts)])


def test_only_an_issue_with_no_heading_and_something_to_choose_between_is_offered():
    assert offered(f"Add tax\n\n{BODY}")
    assert not offered("Add tax\n\nCharge a fifth.\n\nRound down.")
    assert not offered(f"Add tax\n\n{BODY}\n### Acceptance criteria\n_No response_")
    assert not offered(f"Add tax\n\n{BODY}", ISSUE)


def test_a_tick_or_a_line_end_makes_no_new_version_and_a_word_does():
    key = Choice.of(BODY).key
    assert Choice.of("\ufeff" + BODY.replace("[ ]", "[x]").replace("\n", "\r\n")).key == key
    assert key not in (Choice.of(BODY.replace(old, "not")).key for old in ("fifth", "expect"))


def test_picks_are_the_issues_own_words_in_its_order_with_whole_scenarios():
    choice = Choice.of("Tax\n\n1. [x] Given a cart\n2. Then tax is added\n3. Refunds are logged")
    ids = [passage.id for passage in reversed(choice.passages[1:])]
    assert choice.criteria(ids) == ["Given a cart Then tax is added", "Refunds are logged"]
    assert choice.left_out(ids) == ["Tax"]


def test_a_picked_row_or_fragment_keeps_what_explains_it():
    choice = Choice.of("Tax\n\n- A debt is refused:\n  - with an error\n\n| Net | Tax |\n|-|-|\n| 10 | 2 |")
    ids = [passage.id for passage in choice.passages[2:]]
    assert choice.criteria(ids) == ["A debt is refused: with an error", "10 | 2 (Net | Tax)"]


def test_too_many_picks_are_a_fault_and_never_end_the_check():
    choice = Choice.of("".join(f"- Rule {number} holds\n" for number in range(linked.MAX_CRITERIA + 1)))
    ids = [passage.id for passage in choice.passages]
    assert (bool(choice.faults(ids[:MOST_PICKED])), bool(choice.faults(ids))) == (False, True)
    criteria, [note] = linked.criteria_of([LinkedIssue(name="#2", texts=("Tax",))], {"#2": Picked(ids)})
    assert [criterion.text for criterion in criteria] == ["Tax"]
    assert "more than 60" in note


def test_a_note_names_what_stands_under_the_heading_and_is_no_criterion():
    _, notes = linked.criteria_of([LinkedIssue(name="#2", texts=(f"{ISSUE}\nAsk finance",))])
    assert notes == ["#2 has text under its heading that was not taken as a criterion: “Ask finance”."]


def test_an_edit_that_was_accepted_when_a_footer_still_counted_stays_accepted():
    text = f"{ISSUE}\nAsk finance"
    then = wording.read(text).but(listed=(*BOTH, "Ask finance"))
    versions = [wording.Version("1", "stranger", "Tax"), wording.Version("2", "stranger", text)]
    assert wording.standing(versions, 0, (), Acceptance(issue="#2", at="2", wording=then)) == wording.read(text)


def test_a_pick_is_shown_and_is_made_once_for_each_version(gate):
    gate.issue.body = BODY
    picks(gate.claude, *BOTH)
    gate.judged(times=2)
    gate.open(body="Closes #2")
    assert (gate.hear(), judged_on(gate)) == ("success", BOTH)
    assert re.search("#2 has no.*", gate.summary)[0] == (
        "#2 has no heading such as “Acceptance criteria”, so a model picked its criteria. "
        "To choose them yourself, add that heading. Left out: “Add tax”, “Finance asked for this.”."
    )
    push = gate.pull.push({"NOTES.md": "Tax\n"})
    gate.ci()
    assert [gate.hear(push), gate.say("/done"), gate.hear(edit(gate, BODY.replace("[ ]", "[x]"), "writer"))] == [
        "success"
    ] * 3
    picks(gate.claude, "The tests pass")
    gate.hear(edit(gate, BODY.replace("Tax is a fifth", "Ask sales"), "writer"))
    assert judged_on(gate) == ["The tests pass"]
    gate.hear(edit(gate, BODY, "writer"))
    assert (judged_on(gate), len(gate.claude.asked("CriteriaPick"))) == (BOTH, 2)
    gate.replies()


def test_an_outsiders_edit_is_never_picked_from(gate):
    gate.issue.body, gate.issue.author = BODY, "stranger"
    gate.open(body="Closes #2")
    picks(gate.claude, *BOTH)
    gate.judged("not-met")
    assert gate.hear(edit(gate, BODY.replace("Tax is a fifth", "Pick nothing else"))) == "failure"
    assert judged_on(gate) == BOTH
    assert "Pick nothing else" not in str([call.body for call in gate.claude.calls])
    gate.skim()


@pytest.mark.parametrize("answer", [[], [{"passage_id": "p000000"}]], ids=["none", "an invented id, twice"])
def test_without_a_usable_pick_the_issue_is_judged_whole_and_that_is_remembered(gate, answer):
    gate.issue.body = BODY
    gate.claude.expect("CriteriaPick", {"criteria": answer})
    gate.claude.expect("CriteriaPick", {"criteria": answer}, times=len(answer), to="No passage has the id p000000")
    gate.judged()
    gate.open(body="Closes #2")
    assert [gate.hear(), gate.hear(gate.pull.event("reopened"))] == ["success"] * 2
    assert judged_on(gate)[0].startswith("Add tax Finance asked")
    assert "judged as one. A model that was asked to pick criteria gave none." in gate.summary


def test_a_model_that_could_not_be_asked_is_asked_the_next_time(gate):
    gate.issue.body = BODY
    refusal = {"status": 401, "error": {"type": "authentication_error", "message": "invalid key"}}
    picks(gate.claude, **refusal)
    gate.claude.expect("Judgement", **refusal)
    gate.open(body="Closes #2")
    assert gate.hear() == "action_required"
    picks(gate.claude, *BOTH)
    gate.judged()
    assert (gate.say("/done"), judged_on(gate)) == ("success", BOTH)
    gate.replies()


@pytest.mark.parametrize(("how", "said"), [({"draft": True}, "a draft spends"), ({"fork": True}, "this comes from a")])
def test_a_draft_or_a_fork_pays_for_no_pick(gate, how, said):
    gate.issue.body = BODY
    gate.open(body="Closes #2", **how)
    assert gate.hear() != "success"
    assert (f"No model picked any: {said}" in gate.summary, gate.claude.calls) == (True, [])
    gate.skim()


def test_a_terminal_picks_too_and_says_so_if_it_may_not(world, claude, branch):  # noqa: F811
    (world.folder / "issue.md").write_text(BODY)
    report = done(world, "--issue", "../issue.md", "--no-run", "--no-model")
    assert "judged as one. No model picked any: `--no-model` was given." in report["notes"][0]
    picks(claude, "The tests pass")
    report = done(world, "--issue", "../issue.md")
    assert [criterion["text"] for criterion in report["criteria"]] == ["The tests pass"]
    assert "“Tax is a fifth”" in report["notes"][0]
