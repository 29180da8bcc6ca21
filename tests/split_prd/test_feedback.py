"""What the planner and the scout are told when a plan is guided or revised, and what the planner says back."""

from inline_snapshot import snapshot

from bot.commands.split_prd.deciding import record
from tests.split_prd import script
from tests.split_prd.script import ASIDE, PRD, REMOVE, SAVE, SHARE, aside


def between(text, tag):
    return text.partition(f"<{tag}>\n")[2].partition(f"\n</{tag}>")[0]


def test_free_text_guides_a_first_plan_and_what_cannot_be_done_is_said(world, claude):
    script.plan(claude, cannot_do="I cannot assign the slices.")
    script.review(claude)
    reply = world.say("/split-prd keep the slices small and assign them")[0]
    assert "guidance for the plan, which you should honour:\n<feedback>\nkeep the slices" in claude.calls[0].shared
    assert "\n\n**Not done as asked:** I cannot assign the slices.\n\n" in reply


def test_a_revision_shows_real_numbers_and_states_and_the_scout_sees_the_feedback(filed, claude, github):
    github.files["shop/web.py"] = "pass"
    github.issues[2].state, github.issues[2].state_reason = "closed", "completed"
    github.issues[3].assignees.append("writer")
    script.scouting(claude)
    folded = REMOVE | {"passages": ["can remove", "can share"]}
    reasons = [{"key": "share", "reason": "Sharing is built with removal."}]
    script.amendment(claude, [folded], remove=["share"], why_removed=reasons)
    script.review(claude)
    filed.say("/split-prd revise Fold #4 into #3")
    scout, planner, _ = claude.calls
    assert "Fold #4 into #3\n\n#2 Save a product to a wish list\n#3 Remove from" in between(scout.shared, "work")
    assert between(planner.shared, "slices") == snapshot("""\
- #2 = save (finished): Save a product to a wish list
- #3 = remove (started: assigned): Remove from a wish list
- #4 = share (not started): Share a wish list
- #5 is the final QA issue, which holds `qa_checks`.\
""")
    assert "are closed, and cannot be changed or removed: save." in planner.task
    assert "never add a slice to undo or correct it" in planner.task
    assert "Sharing is built with removal." in "".join(filed.say("/split-prd apply"))


def test_a_slice_that_a_waiting_plan_drops_can_be_brought_back(filed, claude):
    script.amendment(claude, set_aside=[aside("deferred", "can share")], remove=["share"])
    script.review(claude)
    filed.say("/split-prd revise Leave #4 for later")
    script.amendment(claude, [SHARE])
    filed.say("/split-prd revise Keep #4 after all")
    assert "Do links expire?" in between(claude.calls[-1].task, "dropped")


def test_a_reworded_constraint_shows_its_old_words_and_may_change_any_slice(filed, claude, github):
    filed.issue.body = PRD.replace("under a second", "under a second on 3G")
    script.amendment(claude, [SAVE | {"criteria": ["It loads in a second on 3G."]}], ASIDE[1:2])
    script.review(claude)
    filed.say("/split-prd")
    assert between(claude.calls[0].shared, "old-wording").endswith("] Every page must load in under a second.")
    assert "- [ ] It loads in a second on 3G." in script.body(github, 2)


def test_what_was_decided_on_a_slice_is_shown_and_is_not_asked_again(filed, claude, github):
    decision = record.Decision("Do links expire?", "After a week.", "writer", "2026-01-06")
    github.issues[4].body = record.with_decision(github.issues[4].body, decision)
    script.amendment(claude, [REMOVE | {"decision": "Do links expire?"}])
    script.amendment(claude, [REMOVE], to="remove asks again what maintainers have decided")
    filed.say("/split-prd revise Think about expiry")
    assert "After a week." in between(claude.calls[0].shared, "decided")
