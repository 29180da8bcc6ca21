"""A slice that people have started is offered a change, and takes it in one command."""

import random

import pytest
from inline_snapshot import snapshot

from bot.formats import criteria
from tests.split_prd import script
from tests.split_prd.script import PRD, REMOVE, SAVE, aside, backlog, body, issue_writes
from tests.split_prd.test_crashes import Killed, die_after_write
from tests.standins.loopback import until
from tests.standins.messages import Scripted

OLD = REMOVE["criteria"][0]
SEVERAL = PRD.replace("remove a product", "remove several products")
TWO = "Two products can be removed at once."
NO_CHANGE = {
    "Amendment": {"slices": [], "remove_slices": [], "set_aside": [], "qa_checks": []},
    "Review": {"misfiled": [], "bad_slices": []},
}

STARTS = {
    "assigned": lambda github, issue: issue.assignees.append("writer"),
    "edited": lambda github, issue: github.edit_event(issue, issue.body + "\nMy note", "writer"),
    "labelled as in progress": lambda github, issue: issue.labels.append("Status: In Progress"),
    "relabelled": lambda github, issue: setattr(issue, "labels", ["hitl"]),
    "reopened": lambda github, issue: github.close_event(issue, "writer", "reopened"),
    "has a pull request": lambda github, issue: issue.mentioned_by.append(github.open_issue("PR", pull_request=True)),
    "begun by /ship": lambda github, issue: github.add_comment(
        issue, "github-actions[bot]", '<!-- wardmote:run:1 {"key":"comment-1/ship"} -->\nWorking'
    ),
}


def change(world, claude, prd=SEVERAL, command="/split-prd", **changes):
    """Have the plan give the slice `remove` other words, and return the replies."""
    world.issue.body = prd
    script.amendment(claude, [REMOVE | ({"criteria": [TWO]} | changes)])
    script.review(claude)
    return world.say(command)


def apply(world, number=3, by="writer"):
    return world.say("/split-prd apply", by, on=world.github.issues[number])


def asked(github, number=3):
    return criteria.extract(github.issues[number].body)


@pytest.fixture
def offered(filed, claude, github):
    """A world in which #3 is assigned, and a change waits on it."""
    github.issues[3].assignees.append("writer")
    change(filed, claude)
    return filed


def test_a_started_slice_is_shown_the_change_and_takes_it_in_one_command(filed, claude, github):
    github.issues[3].assignees.append("writer")
    before = github.issues[3].body
    progress, reply, offer = change(filed, claude)
    assert reply.partition("```mermaid")[0] == snapshot("""\
### Updated the backlog: 3 slices and a final QA issue

All 6 passages of the PRD are accounted for.

**Started, so left to whoever works on it:**

- #3 has [a change waiting](https://github.example/acme/shop/issues/3#issuecomment-3000000071). Type `/split-prd \
apply` there to take it in.

**Can start now:** #2 Save a product to a wish list

**What changed in the PRD:** 1 new or reworded, 0 moved, 1 gone or replaced.

- A shopper can remove several products from the list.

| # | Slice | Kind | Blocked by | Passages | Change |
|---|---|---|---|---|---|
| #2 | Save a product to a wish list | AFK |  | 1 | unchanged |
| #3 | Remove from a wish list | AFK | #2 | 1 | change offered |
| #4 | Share a wish list | HITL | #2 | 1 | unchanged |
| #5 | Final QA | HITL | #3, #4 | | |

<sub>AFK: an agent can build it alone, and a command verifies it. HITL: a person must decide or check something.</sub>

""")
    assert (progress, offer) == snapshot(
        (
            """\
**Progress: 0 of 4 issues closed.**
Ready: #2.
Waiting for an answer to a change: #3.

<sub>Wardmote keeps this comment up to date.</sub>\
""",
            """\
### A change waits for this slice

The PRD in #1 has changed. Type `/split-prd apply` here to take it in. Your edits stay, and so do the ticks of \
criteria that do not change.

```diff
@@ Acceptance criteria @@
- After a shopper chooses remove, a reload shows the change.
+ Two products can be removed at once.
@@ From the PRD @@
- A shopper can remove a product from the list.
+ A shopper can remove several products from the list.
```\
""",
        )
    )
    assert (github.issues[3].body, len(github.issues)) == (before, 5)
    assert criteria.extract(offer) == []  # from a terminal, it is a maintainer's comment, which the check reads
    progress, folded, taken = apply(filed)
    assert "#3" not in progress
    assert folded.startswith("**This change was taken into the slice.**\n\n<details>")
    assert taken == "### The change is now in this slice"
    assert asked(github) == [TWO]
    assert "remove several products" in body(github, 3)
    assert "has not changed" in filed.say("/split-prd")[0]


@pytest.mark.parametrize("sign", STARTS)
def test_each_sign_of_work_gets_an_offer(filed, claude, github, sign):
    STARTS[sign](github, github.issues[3])
    filed.replies()
    assert f"| to be offered ({sign}) |" in change(filed, claude, command="/split-prd --preview")[1]
    assert filed.say("/split-prd apply")[-1].startswith("### A change waits")
    assert asked(github) == [OLD]


def test_comments_and_labels_do_not_start_a_slice_and_are_kept(filed, claude, github):
    github.add_comment(github.issues[3], "writer", "Does this cover bundles?")
    github.issues[3].labels.append("urgent")
    assert "| updated |" in change(filed, claude, kind="hitl", decision="How many?")[-1]
    assert (asked(github), sorted(github.issues[3].labels)) == ([TWO], ["hitl", "urgent"])


def test_an_offer_that_waits_is_part_of_the_plan_and_is_not_made_twice(offered, github):
    before = len(github.traffic)
    [reply] = offered.say("/split-prd")
    assert reply.startswith("### The PRD has not changed")
    assert "**Built by #3** (once it takes the change that waits)" in reply
    assert issue_writes(github, before) == []


@pytest.mark.parametrize("has_history", [True, False])
def test_taking_a_change_keeps_peoples_edits_ticks_title_and_labels(filed, claude, github, has_history):
    issue = github.issues[3]
    change(filed, claude, PRD, "/split-prd revise More", criteria=[OLD, "It takes 2 s.", "It can be undone."])
    filed.say("/split-prd apply")
    edited = issue.body.replace(f"[ ] {OLD}", f"[x] {OLD}").replace("[ ] It takes", "[X] It takes")
    edited = edited.replace("undone.", "undone for a day.\n* [ ] It works offline.").replace(
        "## Goal", "Mine\n\n## Goal"
    )
    github.edit_event(issue, edited.replace("\n", "\r\n"), "writer")
    issue.title, issue.labels, issue.edits = "My title", ["afk", "urgent"], issue.edits if has_history else []
    change(filed, claude, title="Remove many", criteria=[OLD, "It takes 1 s.", "It cannot be undone."])
    reply = apply(filed)[-1]
    assert "- It can be undone for a day." in reply.partition("These were ticked")[0]
    assert "- It takes 2 s." in reply.partition("These were ticked")[2]
    assert body(github, 3).partition("## Acceptance criteria\n\n")[2].partition("\n\n")[0].split("\n") == [
        f"- [x] {OLD}",
        "- [ ] It takes 1 s.",
        "- [ ] It cannot be undone.",
        "- [ ] It can be undone for a day.",
        "* [ ] It works offline.",
    ]
    assert body(github, 3).startswith("Mine\n\n## Goal")
    assert "remove several products" in body(github, 3)
    assert ("remove a product" in body(github, 3)) is not has_history  # in doubt, a line is a person's
    assert (issue.title, issue.labels) == ("My title", ["afk", "urgent"])


def test_a_newer_change_supersedes_an_offer(offered, claude, github):
    *_, older, newer = change(offered, claude, SEVERAL.replace("several", "all"), criteria=["All go at once."])
    assert older.startswith("**This is out of date:**")
    assert f"- {OLD}\n+ All go at once." in newer
    apply(offered)
    assert asked(github) == ["All go at once."]
    assert apply(offered) == ["### The change is already in this slice"]


def test_an_offer_is_withdrawn_when_the_prd_goes_back(offered, claude, github):
    assert change(offered, claude, PRD, criteria=[OLD])[-1].startswith("### The last change is withdrawn")
    assert "No change waits" in apply(offered)[0]
    github.issues[3].assignees.clear()
    change(offered, claude)
    assert asked(github) == [TWO]
    assert "No change waits" in apply(offered)[0]


def test_a_slice_is_not_ready_while_a_change_waits_so_that_no_agent_builds_the_old_criteria(filed, claude, github):
    filed.action(github.close_event(github.issues[2], "writer"))
    STARTS["edited"](github, github.issues[3])
    change(filed, claude)
    assert github.issues[3].labels == ["afk"]
    apply(filed)
    assert github.issues[3].labels == ["afk", "ready"]


def test_ship_says_why_it_does_not_build_a_slice_that_is_out_of_date(offered, claude, github):
    def ship():
        return offered.say("/ship", on=github.issues[3])[-1]

    assert "Type `/split-prd apply` here, and then `/ship` again." in ship()
    change(offered, claude, PRD, criteria=[OLD])
    assert "This is blocked by #2." in ship()
    fold(offered, claude)
    assert "The plan no longer needs this slice" in ship()


def test_a_deleted_offer_is_planned_again(offered, claude, github):
    github.issues[3].comments.clear()
    assert change(offered, claude)[-1].startswith("### A change waits")
    assert "Bring each up to date, or remove it: remove." in claude.calls[-2].task


@pytest.mark.parametrize("forgery", ["an outsider's", "another slice's"])
def test_a_copy_of_an_offer_is_not_believed(offered, github, forgery):
    comment = github.issues[3].comments.pop()
    number, author = (3, "stranger") if forgery == "an outsider's" else (4, "writer")
    github.add_comment(github.issues[number], author, comment.body)
    assert "No change waits" in apply(offered, number)[-1]


def test_only_a_writer_can_take_a_change_and_a_preview_takes_none(offered, github):
    assert "needs write access" in apply(offered, by="reader")[0]
    assert "Nothing was changed" in offered.say("/split-prd apply --preview", on=github.issues[3])[0]
    assert asked(github) == [OLD]


@pytest.mark.parametrize("typed", ["revise Smaller", "undo", "discard"])
def test_what_belongs_on_the_prd_is_sent_there(filed, github, typed):
    assert "Type it on #1." in filed.say(f"/split-prd {typed}", on=github.issues[3])[0]


def test_an_offer_from_a_terminal_is_taken_by_a_comment(filed, claude, github):
    github.issues[3].assignees.append("writer")
    filed.issue.body = SEVERAL
    script.amendment(claude, [REMOVE | {"criteria": [TWO]}])
    script.review(claude)
    filed.terminal("split-prd", "--repo", "acme/shop", "--issue", "1", GH_TOKEN="maintainer-token")
    assert github.issues[3].comments[0].author == "maintainer"
    apply(filed)
    assert asked(github) == [TWO]


def test_an_offer_too_large_for_one_comment_is_whole(filed, claude, github):
    rng = random.Random(1)
    noise = ["".join(chr(rng.randrange(0x4E00, 0x9FFF)) for _ in range(400)) + "." for _ in range(44)]
    github.issues[3].assignees.append("writer")
    prd = PRD.replace("- Every", "".join(f"- {text}\n" for text in noise) + "- Every")
    script.amendment(claude, [REMOVE | {"passages": ["can remove", *noise], "criteria": [TWO]}])
    claude.usual = lambda call: Scripted(call.kind, NO_CHANGE[call.kind])  # so long a PRD is planned in parts
    filed.issue.body = prd
    *_, part, offer = filed.say("/split-prd")
    assert "part of a large change" in part
    assert "Not shown, for lack of room" in offer
    apply(filed)
    assert all(text in body(github, 3) for text in noise)


def test_a_slice_closed_while_its_offer_waits_gets_a_follow_up_with_no_model_call(offered, github):
    offered.action(github.close_event(github.issues[3], "writer"))
    assert offered.replies()[-1] == snapshot(
        "**#3 was closed while a change was waiting.** Type `/split-prd` here to file what is missing as a "
        "follow-up. If the work already covers the change, reopen the slice, type `/split-prd apply` there, and "
        "close it again."
    )
    assert "This slice is closed. Reopen it" in apply(offered)[0]
    _, reply, offer = offered.say("/split-prd")
    assert "- #3 was closed before it could be changed, so #6 builds what it lacks." in reply
    assert offer.startswith("**The slice was closed without this change, so #6 builds it.**")
    assert backlog(github)[-1] == "#6 Follow-up to #3: Remove from a wish list [afk] in #1 after #2 after #3"
    assert (asked(github), asked(github, 6)) == ([OLD], [TWO])
    assert "has not changed" in offered.say("/split-prd")[0]


def test_the_prd_stays_open_after_its_qa_while_a_change_is_unbuilt(offered, github):
    for number in range(2, 6):
        offered.action(github.close_event(github.issues[number], "writer"))
    assert "so this PRD stays open" in offered.replies()[-1]
    assert offered.issue.state == "open"


def test_a_slice_that_is_reopened_can_still_take_its_offer(offered, github):
    for reason in ("completed", "reopened"):
        offered.action(github.close_event(github.issues[3], "writer", reason))
    apply(offered)
    assert asked(github) == [TWO]


def test_a_slice_that_is_reopened_after_the_prd_went_on_is_told_and_then_planned(offered, claude, github):
    offered.action(github.close_event(github.issues[3], "writer"))
    offered.say("/split-prd")
    offered.action(github.close_event(github.issues[3], "writer", "reopened"))
    assert offered.replies()[-1] == snapshot("""\
### This slice may be out of date

The plan has gone on without it, and what it lacked went to #6. Before you work on it, type `/split-prd` on #1, which \
offers it any change.\
""")
    script.amendment(claude, [REMOVE | {"criteria": [TWO]}], remove=["remove-follow-up"])
    script.review(claude)
    *_, offer, farewell = offered.say("/split-prd")
    assert offer.startswith("### A change waits")
    assert "**Now built by #3:**" in farewell


def fold(world, claude):
    script.amendment(claude, [SAVE | {"passages": ["can save", "can remove"]}], remove=["remove"])
    script.review(claude)
    world.say("/split-prd revise Fold #3 into #2")
    return world.say("/split-prd apply")


def test_a_started_slice_that_is_no_longer_needed_is_told_and_stays_open(filed, claude, github):
    github.issues[3].assignees.append("writer")
    _, reply, notice = fold(filed, claude)
    assert notice == snapshot("""\
### This slice is no longer needed

The plan in #1 was revised: “Fold #3 into #2”.

- **Now built by #2:** A shopper can remove a product from the list.

It stays open, as work may have begun (assigned). Close it as not planned, or finish it if that is still worth doing.\
""")
    assert "- #3 is no longer needed, and [was told why]" in reply
    assert github.issues[3].state == "open"
    assert "Close it as not planned" in apply(filed)[0]
    assert "has not changed" in filed.say("/split-prd")[0]
    filed.action(github.close_event(github.issues[3], "writer", "not_planned"))
    assert backlog(github)[1] == "#3 Remove from a wish list [afk] closed"
    assert "will not be built" not in "".join(filed.say("/split-prd"))


@pytest.mark.parametrize("write", [2, 3, 4])
def test_closing_a_slice_that_is_no_longer_needed_killed_after_a_write(filed, claude, github, monkeypatch, write):
    github.issues[3].assignees.append("writer")
    fold(filed, claude)
    die_after_write(monkeypatch, write)
    event = github.close_event(github.issues[3], "writer", "not_planned")
    with pytest.raises(Killed):
        filed.action(event)
    filed.action(event)
    assert "will not be built" not in "".join(filed.say("/split-prd"))


def test_a_slice_that_is_finished_despite_its_notice_counts_as_built(filed, claude, github):
    github.issues[3].assignees.append("writer")
    fold(filed, claude)
    filed.action(github.close_event(github.issues[3], "writer"))
    assert "**Built by #3**" in filed.say("/split-prd")[-1]


def test_a_slice_that_closes_says_why_and_where_its_passages_went(filed, claude, github):
    line = "- A shopper can remove a product from the list.\n"
    filed.issue.body = PRD.replace(line, "") + line
    script.amendment(claude, set_aside=[aside("out_of_scope", "can remove")], remove=["remove"])
    script.review(claude)
    assert filed.say("/split-prd")[-1] == snapshot("""\
### This slice is no longer needed

The PRD in #1 has changed.

- **Now out of scope:** A shopper can remove a product from the list. The PRD says so.\
""")


@pytest.mark.parametrize("write", range(1, 4))
def test_taking_a_change_killed_after_a_write_and_run_again(offered, github, monkeypatch, write):
    STARTS["edited"](github, github.issues[3])
    die_after_write(monkeypatch, write)
    event = offered.comment("/split-prd apply", on=github.issues[3])
    with pytest.raises(Killed):
        offered.action(event)
    offered.action(event)
    *_, offer, reply = offered.replies()
    assert offer.startswith("**This change was taken")
    assert reply.endswith(" in this slice")
    assert (asked(github), body(github, 3).count("My note")) == ([TWO], 1)


@pytest.mark.parametrize("write", range(5, 10))
def test_a_newer_offer_killed_after_a_write_and_run_again(offered, claude, github, monkeypatch, write):
    offered.issue.body = SEVERAL.replace("several", "all")
    script.amendment(claude, [REMOVE | {"criteria": ["All go at once."]}])
    script.review(claude)
    die_after_write(monkeypatch, write)
    event = offered.comment("/split-prd")
    with pytest.raises(Killed):
        offered.action(event)
    offered.action(event)
    *_, older, newer = offered.replies()
    assert (older[:21], newer[:18], len(github.issues[3].comments)) == (
        "**This is out of date",
        "### A change waits",
        2,
    )


def test_the_app_offers_a_change_and_takes_it_in_though_it_is_killed_at_each(filed, claude, github, service):
    github.issues[2].state = "closed"
    STARTS["edited"](github, github.issues[3])
    filed.issue.body = SEVERAL
    script.amendment(claude, [REMOVE | {"criteria": [TWO]}])
    script.review(claude)
    service.start()
    for runs, typed, number, write in [(1, "", 1, ("POST", "/3/comments$")), (3, "apply", 3, ("PATCH", "/issues/3$"))]:
        github.on(*write, service.kill)
        service.deliver(filed.comment(f"/split-prd {typed}", on=github.issues[number]))
        service.process.wait(60)
        service.start()
        until(lambda runs=runs: service.runs_ended() == runs)
    assert filed.replies()[-1] == "### The change is now in this slice"
    assert (asked(github), github.issues[3].labels, len(github.issues[3].comments)) == ([TWO], ["afk", "ready"], 3)
