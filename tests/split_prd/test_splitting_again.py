import pytest
from inline_snapshot import snapshot

from tests.split_prd import script
from tests.split_prd.script import FILED, PRD, REMOVE, SAVE, SHARE, aside, backlog, body, issue_writes, slice_

TOUCHES = {
    "closed": lambda github, issue: setattr(issue, "state", "closed"),
    "assigned": lambda github, issue: issue.assignees.append("writer"),
    "edited": lambda github, issue: setattr(issue, "body", issue.body.replace("- [ ]", "- [x]")),
    "has comments": lambda github, issue: github.add_comment(issue, "writer", "On it."),
    "relabelled": lambda github, issue: issue.labels.append("urgent"),
    "has a pull request": lambda github, issue: issue.mentioned_by.append(github.open_issue("PR", pull_request=True)),
}


def test_an_unchanged_prd_costs_no_model_call_and_no_issue_write(filed, github):
    filed.issue.body = "\n\n" + PRD.replace("- ", "* ").replace("\n", "\r\n").replace(
        "Wish lists", "Wish lists\r\n\r\n<!-- note -->"
    )
    before = len(github.traffic)
    assert filed.say("/split-prd")[0].startswith("### The PRD has not changed")
    assert issue_writes(github, before) == []


def test_an_edit_touches_only_what_it_changed(filed, claude, github):
    filed.issue.body = PRD.replace("by a link", "by email").replace(
        "- Every", "- A shopper can rename the list.\n- Every"
    )
    reworded = SAVE | {"goal": "The same, in other words."}
    script.amendment(
        claude,
        [reworded, SHARE | {"title": "Share by email"}, slice_("rename", ["can rename"], ["remove"])],
        remove=["remove"],
        to="or remove it: share.",
    )
    script.review(claude, to="no others: rename share\n")
    untouched, before = [github.issues[n].body for n in (2, 3)], len(github.traffic)
    assert filed.say("/split-prd")[1].partition("```mermaid")[0] == snapshot("""\
### Updated the backlog: 4 slices and a final QA issue

All 7 passages of the PRD are accounted for.

**Can start now:** #2 Save a product to a wish list

**What changed in the PRD:** 2 new or reworded, 0 moved, 1 gone or replaced.

- A shopper can share the list by email.
- A shopper can rename the list.

| # | Slice | Kind | Blocked by | Passages | Change |
|---|---|---|---|---|---|
| #2 | Save a product to a wish list | AFK |  | 1 | unchanged |
| #3 | Remove from a wish list | AFK | #2 | 1 | unchanged |
| #4 | Share by email | HITL | #2 | 1 | updated |
| #6 | Rename from a wish list | AFK | #3 | 1 | new |
| #5 | Final QA | HITL | #4, #6 | | |

<sub>AFK: an agent can build it alone, and a command verifies it. HITL: a person must decide or check something.</sub>

""")
    assert [github.issues[n].body for n in (2, 3)] == untouched
    assert backlog(github)[2:] == snapshot(
        [
            "#4 Share by email [hitl] in #1 after #2",
            "#5 Final QA: Wish lists [hitl] in #1 after #4 after #6",
            "#6 Rename from a wish list [afk] in #1 after #3",
        ]
    )
    assert issue_writes(github, before) == snapshot(
        [
            "PATCH /issues/4",
            "POST /issues",
            "POST /issues/6/dependencies/blocked_by",
            "DELETE /issues/5/dependencies/blocked_by/3000000036",
            "PATCH /issues/5",
            "POST /issues/5/dependencies/blocked_by",
        ]
    )
    assert "by email" in body(github, 4)


def test_deleting_background_costs_no_model_call_and_is_recorded(filed, github):
    filed.issue.body = PRD.replace("Shoppers keep asking for a way to remember products.", "")
    assert "0 new or reworded, 0 moved, 1 gone" in filed.say("/split-prd")[-1]
    assert "has not changed" in filed.say("/split-prd")[0]
    assert backlog(github) == FILED


def test_a_requirement_that_moves_out_of_scope_closes_its_slice(filed, claude, github):
    line = "- A shopper can share the list by a link.\n"
    filed.issue.body = PRD.replace(line, "") + line
    script.amendment(claude, set_aside=[aside("out_of_scope", "can share")], remove=["share"])
    script.review(claude)
    assert "Closed, as the plan no longer needs it: #4." in filed.say("/split-prd")[1]
    assert backlog(github)[2:] == [
        "#4 Share a wish list [hitl] closed",
        "#5 Final QA: Wish lists [hitl] in #1 after #3",
    ]


def test_a_closed_slice_is_kept_whatever_the_model_says(filed, claude, github):
    TOUCHES["closed"](github, github.issues[3])
    kept = github.issues[3].body
    filed.issue.body = PRD.replace("remove a product", "remove several products")
    script.amendment(
        claude, [REMOVE | {"title": "Rewritten"}], remove=["remove"], to="cannot be changed or removed: remove."
    )
    script.amendment(claude, [slice_("bulk", ["can remove"], ["remove"])], to="is not accounted for")
    script.review(claude)
    assert "| closed; its PRD text has changed |" in filed.say("/split-prd")[1]
    assert (github.issues[3].body, github.issues[3].title) == (kept, "Remove from a wish list")
    assert "Bulk from a wish list" in backlog(github)[-1]


def test_peoples_edits_to_the_qa_issue_are_kept_while_it_waits_for_new_slices(filed, claude, github):
    github.issues[5].body = "My note\r\n\r\n" + github.issues[5].body + "\r\n- [ ] Try it on a tablet."
    filed.issue.body += "\n## More\n\n- A shopper can rename the list.\n"
    script.amendment(claude, [slice_("rename", ["can rename"])])
    script.review(claude)
    filed.say("/split-prd")
    assert body(github, 5).startswith("My note")
    assert body(github, 5).endswith("on a tablet.")
    assert backlog(github)[3].endswith("after #3 after #4 after #6")
    assert "has not changed" in filed.say("/split-prd")[0]


def test_work_that_comes_after_a_closed_qa_issue_gets_a_new_one(filed, claude, github):
    for number in range(2, 6):
        github.issues[number].state = "closed"
    filed.issue.body += "\n## More\n\n- A shopper can rename the list.\n"
    script.amendment(claude, [slice_("rename", ["can rename"], ["save"])])
    script.review(claude)
    filed.say("/split-prd")
    assert backlog(github)[4:] == snapshot(
        [
            "#6 Rename from a wish list [afk ready] in #1 after #2",
            "#7 Final QA: Wish lists [hitl] in #1 after #3 after #4 after #6",
        ]
    )
    assert "has not changed" in filed.say("/split-prd")[0]


def test_another_prd_cannot_replace_a_backlog(filed, github):
    github.files["other.md"] = "- Invoices can be printed."
    assert "already has a backlog, from its own text" in filed.say("/split-prd other.md")[0]


@pytest.mark.parametrize("touch", TOUCHES)
def test_undo_keeps_a_slice_that_people_touched_in_any_way(filed, github, touch):
    TOUCHES[touch](github, github.issues[3])
    assert f"- Kept #3: {touch}." in filed.say("/split-prd undo")[1]


def test_undo_closes_only_what_nobody_touched_and_a_later_split_plans_around_the_rest(filed, claude, github):
    github.issues[3].assignees.append("writer")
    assert filed.say("/split-prd undo")[1] == snapshot("""\
### The split is undone

Closed 3 issues that nobody had touched: #2, #4, #5.

- Kept #3: assigned.

Type `/split-prd` to plan again around what was kept.\
""")
    assert [line.endswith("closed") for line in backlog(github)] == [True, False, True, True]
    script.plan(claude, [SAVE, SHARE])
    script.review(claude)
    filed.say("/split-prd")
    assert [child.title for child in filed.issue.children] == snapshot(
        ["Remove from a wish list", "Save a product to a wish list", "Share a wish list", "Final QA: Wish lists"]
    )
    assert github.issues[6] in github.issues[3].blocked_by


def test_renaming_a_heading_further_up_is_a_change_but_renaming_the_title_is_not(world, claude):
    world.issue.body = PRD.replace("- Price", "### Notifications\n\n- Price")
    script.good(claude)
    world.say("/split-prd --preview")
    world.issue.body = world.issue.body.replace("Out of scope", "Also required")
    assert "The PRD has changed" in world.say("/split-prd apply")[0]
    world.issue.body = world.issue.body.replace("Also required", "Out of scope").replace("# Wish lists", "# Lists")
    assert "### Filed" in "".join(world.say("/split-prd apply"))


def test_a_new_constraint_reaches_a_qa_issue_that_was_edited(filed, claude, github):
    TOUCHES["edited"](github, github.issues[5])
    filed.issue.body = PRD.replace("- Every", "- All data must be encrypted.\n- Every")
    script.amendment(claude, set_aside=[aside("constraint", "encrypted")], checks=[*script.CHECKS, "Read the disk."])
    script.review(claude)
    filed.say("/split-prd")
    kept, added = body(github, 5).split("## Added when the PRD changed")
    assert "- [x]" in kept
    assert added.startswith("\n\n- [ ] Read the disk.\n\n> All data must be encrypted.")


def test_passages_of_a_slice_closed_as_not_planned_are_said_to_be_dropped(filed, github):
    github.close_event(github.issues[4], by="writer", reason="not_planned")
    assert "#4 was closed as not planned, so its passage will not be built." in filed.say("/split-prd")[0]


def test_a_kept_slice_is_ready_once_its_blocker_is_undone(filed, github):
    TOUCHES["assigned"](github, github.issues[3])
    filed.say("/split-prd undo")
    assert github.issues[3].labels == ["afk", "ready"]


def test_a_terminal_does_not_file_again_what_the_app_filed(filed, github):
    for child in filed.issue.children:
        child.author = "wardmote[bot]"
    command = ["split-prd", "--repo", "acme/shop", "--issue", "1"]
    assert "set `WARDMOTE_APP_SLUG=wardmote`" in filed.terminal(*command, GH_TOKEN="maintainer-token").stderr
    filed.terminal(*command, GH_TOKEN="maintainer-token", WARDMOTE_APP_SLUG="wardmote")
    assert "has not changed" in filed.replies()[1]
    assert backlog(github) == FILED
