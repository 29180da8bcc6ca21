"""A plan that waits is never lost, is shown by the real issue numbers, and can be asked for in free text."""

import pytest
from inline_snapshot import snapshot

from tests.split_prd import script
from tests.split_prd.script import FILED, PRD, REMOVE, SAVE, SHARE, backlog, body, slice_
from tests.split_prd.test_offers import OLD, SEVERAL, TWO, apply, asked, change

FOLDED = SHARE | {"passages": ["can share", "can remove"], "criteria": [*SHARE["criteria"], OLD]}


def revise(world, claude, typed="revise Fold #3 into #4", slices=(FOLDED,), remove=("remove",)):
    script.amendment(claude, slices, remove=remove)
    script.review(claude)
    return world.say(f"/split-prd {typed}")[-1]


def test_a_preview_and_the_planner_use_the_real_numbers_and_letters_for_what_is_not_filed(filed, claude):
    new = slice_("undo", ["can remove"], ["share"])
    assert revise(filed, claude, slices=[FOLDED, new]).partition("```mermaid")[0] == snapshot("""\
### A plan of 3 slices and a final QA issue

All 6 passages of the PRD are accounted for.
**Nothing is filed yet.** This is a preview. Type `/split-prd apply` to file exactly this plan, or `/split-prd revise \
FEEDBACK`.

**Can start now:** #2 Save a product to a wish list

| # | Slice | Kind | Blocked by | Passages | Change |
|---|---|---|---|---|---|
| #2 | Save a product to a wish list | AFK |  | 1 | unchanged |
| #4 | Share a wish list | HITL | #2 | 2 | to be updated |
| (A) | Undo from a wish list | AFK | #4 | 1 | new |
| #5 | Final QA | HITL | (A) | | |

<sub>AFK: an agent can build it alone, and a command verifies it. HITL: a person must decide or check something.</sub>

**No longer needed:**

- #3 would be closed.

""")
    revise(filed, claude, "revise Drop (A)", [FOLDED | {"title": "Both"}], ["undo"])
    assert "- (A) = undo (not filed yet)" in claude.calls[-1].shared
    assert "- #4 = share (not started)" in claude.calls[-1].shared


@pytest.mark.parametrize("command", ["apply", ""])
def test_a_comment_on_a_slice_does_not_stop_a_revision(filed, claude, github, command):
    revise(filed, claude)
    for number in (3, 4):
        github.add_comment(github.issues[number], "reader", "Any news?")
    filed.say(f"/split-prd {command}")
    assert (OLD in asked(github, 4), github.issues[3].state) == (True, "closed")


def test_work_that_begins_after_the_preview_turns_its_change_into_an_offer(filed, claude, github):
    revise(filed, claude)
    github.issues[4].assignees.append("writer")
    _, reply, farewell, offer = filed.say("/split-prd apply")
    assert "- #4 has [a change waiting]" in reply
    assert "**Now built by #4:**" in farewell
    assert f"+ {OLD}" in offer


@pytest.mark.parametrize("reason", ["completed", "not_planned"])
def test_what_was_to_move_into_a_slice_that_closed_meanwhile_becomes_a_follow_up(filed, claude, github, reason):
    revise(filed, claude)
    filed.action(github.close_event(github.issues[4], "writer", reason))
    _, reply, farewell = filed.say("/split-prd apply")
    assert "- #4 was closed before it could be changed, so #6 builds what it lacks." in reply
    assert "**Now built by #6:**" in farewell
    assert (asked(github, 4), asked(github, 6)) == (SHARE["criteria"], [OLD])
    assert "has not changed" in filed.say("/split-prd")[0]


def test_a_slice_that_was_finished_meanwhile_is_not_dropped(filed, claude, github):
    revise(filed, claude)
    filed.action(github.close_event(github.issues[3], "writer"))
    assert "- #3 was finished before it could be dropped" in filed.say("/split-prd apply")[-1]
    assert (github.issues[3].state_reason, github.issues[3].parent) == ("completed", filed.issue)


def test_a_rewording_of_a_slice_that_was_finished_meanwhile_needs_no_follow_up(filed, claude, github):
    change(filed, claude, SEVERAL, "/split-prd --preview", criteria=[OLD], title="Reworded")
    filed.action(github.close_event(github.issues[3], "writer"))
    assert "The change left nothing new to build." in filed.say("/split-prd apply")[-1]
    assert (len(github.issues), "has not changed" in filed.say("/split-prd")[0]) == (5, True)


def test_a_revision_outlives_an_edit_of_the_prd(filed, claude, github):
    revise(filed, claude)
    filed.issue.body = PRD.replace("- Every", "- A shopper can rename the list.\n- Every")
    assert "It keeps any revision." in filed.say("/split-prd apply")[0]
    assert "It builds on the plan that was waiting." in revise(filed, claude, "", [slice_("rename", ["rename"])], [])
    filed.say("/split-prd apply")
    assert (OLD in asked(github, 4), github.issues[6].title) == (True, "Rename from a wish list")


def test_a_slice_that_is_reopened_while_a_plan_waits_is_planned_with_it(filed, claude, github):
    github.issues[3].state = "closed"
    filed.issue.body = SEVERAL
    revise(filed, claude, "--preview", [slice_("bulk", ["can remove"], ["remove"])], [])
    filed.action(github.close_event(github.issues[3], "writer", "reopened"))
    assert "| to be offered (reopened) |" in revise(filed, claude, "", [REMOVE | {"criteria": [TWO]}], ["bulk"])


def test_a_faulty_revision_does_not_take_the_place_of_a_sound_one(filed, claude, github):
    revise(filed, claude)
    script.amendment(claude, remove=["save"], times=3)
    assert "The one from before it still waits." in filed.say("/split-prd revise Drop #2")[-1]
    filed.say("/split-prd apply")
    assert (OLD in asked(github, 4), github.issues[2].state) == (True, "open")


def test_a_waiting_plan_goes_only_when_it_is_discarded(filed, claude, github):
    revise(filed, claude)
    assert "is discarded" in filed.say("/split-prd discard")[-1]
    assert "nothing to discard" in filed.say("/split-prd discard")[0]
    assert "has not changed" in filed.say("/split-prd")[0]
    assert backlog(github) == FILED


@pytest.mark.parametrize("typed", ["undo the last revision", "undo #4", "apply only #3", "apply all except (A)"])
def test_a_word_that_acts_on_everything_does_nothing_if_asked_for_a_part(filed, github, typed):
    assert "so nothing was done" in filed.say(f"/split-prd {typed}")[0]
    assert backlog(github) == FILED


def test_free_text_is_guidance_for_a_first_plan_and_then_a_revision(world, claude, github):
    script.good(claude)
    assert world.say("/split-prd make the slices smaller")[0].startswith("### Filed")
    assert "guidance for the plan" in claude.calls[0].shared
    assert "make the slices smaller" in claude.calls[0].shared
    assert "**Nothing is filed yet.**" in revise(world, claude, "discard the second slice, and fold it into #4")
    assert backlog(github) == FILED


@pytest.mark.parametrize(("doubts", "flag", "waits"), [(2, "", True), (1, "", False), (2, "--anyway", False)])
def test_a_first_plan_with_more_questions_than_passages_waits(world, claude, github, doubts, flag, waits):
    world.issue.body = "A shopper can save a product."
    questions = [script.question(f"Question {number}?", assumption="Yes.") for number in range(doubts)]
    script.plan(claude, [SAVE | {"non_goals": []}], [], questions=questions)
    script.review(claude)
    reply = world.say(f"/split-prd {flag}")[0]
    assert ("It rests more on assumptions than on the PRD." in reply, backlog(github) == []) == (waits, waits)
    if waits:
        assert "### Filed" in world.say("/split-prd apply")[-1]


def test_what_a_revision_cannot_do_is_said(filed, claude, github):
    github.issues[2].state = "closed"
    script.amendment(claude, [SAVE | {"title": "Rewritten"}])
    [reply] = filed.say("/split-prd Fold #9 into #2")
    assert reply.partition("**Can start")[0] == snapshot("""\
### The PRD has not changed, and neither has its backlog

All 6 passages of the PRD are accounted for.

**Not done as asked:** #2 is closed, so it stays as it is.

**Not done as asked:** #9 is not a slice of this plan.

**Not done as asked:** The plan is as it was. A revision can add, drop, merge, divide, reword and reorder slices. To \
change what is built, edit the PRD. For the rest, use `--milestone`, `--assignee` and `--label`.


""")
    assert "No plan is waiting" in filed.say("/split-prd apply")[0]


def test_thanks_below_a_path_ask_for_no_revision(filed, github):
    github.files["prd.md"] = PRD
    assert "has not changed" in filed.say("/split-prd prd.md\n\nThanks!")[0]


def old_wording(claude):
    return claude.calls[-1].shared.partition("<old-wording>")[2].partition("</old-wording>")[0]


def test_the_old_wording_of_an_issue_comes_from_the_slices_quotes_and_its_history(filed, claude, github):
    github.edit_event(filed.issue, SEVERAL.replace("keep asking", "often ask"), "writer")
    script.amendment(claude, [REMOVE | {"criteria": [TWO]}], [script.aside("background", "often ask")])
    script.review(claude)
    filed.say("/split-prd")
    assert "A shopper can remove a product from the list." in old_wording(claude)
    assert "Shoppers keep asking" in old_wording(claude)


def test_the_old_wording_of_a_slice_needs_no_history(filed, claude):
    change(filed, claude)
    assert "A shopper can remove a product from the list." in old_wording(claude)


def test_a_slice_that_takes_an_offer_while_it_is_withdrawn_is_told_to_go_back(filed, claude, github):
    """The run on the PRD passes between the moments at which the run on the slice reads the offer and writes."""
    issue = github.issues[3]
    issue.assignees.append("writer")
    change(filed, claude)
    [offer], shown = issue.comments, issue.comments[0].body
    change(filed, claude, PRD, criteria=[OLD])
    withdrawal, ended = issue.comments.pop(), offer.body
    offer.body = shown
    github.on("PATCH", "/issues/3$", lambda: (setattr(offer, "body", ended), issue.comments.append(withdrawal)))
    assert any("came meanwhile" in reply for reply in apply(filed))
    apply(filed)
    assert (asked(github), "remove a product" in body(github, 3)) == ([OLD], True)


def test_a_change_that_is_taken_while_the_prd_is_planned_is_the_start_of_the_next_offer(filed, claude, github):
    issue = github.issues[3]
    issue.assignees.append("writer")
    change(filed, claude)
    waiting, before = issue.comments[0].body, issue.body
    apply(filed)
    taken, after = issue.comments[0].body, issue.body
    issue.comments[0].body, issue.body = waiting, before

    def meanwhile(call):
        issue.comments[0].body, issue.body = taken, after
        return {"misfiled": [], "bad_slices": []}

    script.amendment(claude, [REMOVE | {"criteria": ["All go at once."]}])
    claude.expect("Review", meanwhile)
    filed.say("/split-prd revise All")
    assert f"- {TWO}\n+ All go at once." in filed.say("/split-prd apply")[-1]


def test_a_slice_that_is_started_as_it_is_rewritten_stops_the_run_and_loses_nothing(filed, claude, github):
    github.on("GET", "/labels$", lambda: github.issues[3].assignees.append("writer"))
    assert "Someone changed #3 during this run" in change(filed, claude)[-1]
    assert filed.say("/split-prd")[-1].startswith("### A change waits")


def test_closing_a_slice_in_a_job_leaves_the_plans_comment_to_a_split_that_is_at_work(filed, github):
    github.add_comment(filed.issue, "github-actions[bot]", '<!-- wardmote:run:1 {"key":"comment-1/split-prd"} -->\n…')
    filed.replies()
    filed.action(github.close_event(github.issues[2], "writer"))
    assert (filed.replies(), github.issues[3].labels) == ([], ["afk", "ready"])
    filed.issue.comments[-1].updated = github.timestamp(-7200)
    filed.action(github.close_event(github.issues[3], "writer"))
    assert filed.replies()[0].startswith("**Progress: 2 of 4")
