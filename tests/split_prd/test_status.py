"""`/status`: people, pull requests, offers, and a PRD that has changed."""

import json

import pytest
from inline_snapshot import snapshot

from tests.split_prd import script
from tests.split_prd.test_deciding import SETTLED, plain
from tests.standins.github.pulls import open_pull


def status(world, on=None):
    [reply] = world.say("/status", on=on)
    return plain(reply.partition("\n\n```mermaid")[0], world.github), json.loads(world.outputs()["result"] or "null")


def test_on_a_slice_it_shows_the_whole_backlog_with_people_and_pull_requests(filed, github):
    open_pull(github, {"a.py": "pass"}, "Closes #2").merge()
    filed.action(github.close_event(github.issues[2], "writer"))
    filed.replies()
    github.issues[3].assignees += ["writer", "maintainer"]
    github.issues[3].title = "Remove | @all"
    open_pull(github, {"b.py": "pass"}, "Closes #3", branch="remove").draft = True
    text, data = status(filed, github.issues[3])
    assert text == snapshot("""\
### 1 of 4 issues closed, for the PRD in #1

**Waiting for a person**

- Decide in #4, with `/decide ANSWER`: Do links expire?

| Issue | State | Assignees | Pull requests |
|---|---|---|---|
| #2 Save a product to a wish list | 🟪 Done |  | #6 merged |
| #3 Remove \\| @\u2060all **(this issue)** | 🟦 In review | `writer`, `maintainer` | #7 draft |
| #4 Share a wish list | 🟨 Needs a person |  |  |
| #5 Final QA: Wish lists | ⬛ Blocked |  |  |\
""")
    assert data | {"issues": data["issues"][:2]} == snapshot(
        {
            "issues": [
                {
                    "issue": 2,
                    "state": "done",
                    "pull": None,
                    "title": "Save a product to a wish list",
                    "assignees": [],
                    "pulls": [{"number": 6, "state": "merged"}],
                    "blocked_by": [],
                    "offer": None,
                },
                {
                    "issue": 3,
                    "state": "review",
                    "pull": 7,
                    "title": "Remove | @all",
                    "assignees": ["writer", "maintainer"],
                    "pulls": [{"number": 7, "state": "draft"}],
                    "blocked_by": [],
                    "offer": None,
                },
            ],
            "prd": 1,
            "prd_changed": False,
            "plan": None,
        }
    )
    assert status(filed, github.issues[5])[1] == data


def test_a_slice_that_someone_has_taken_is_not_left_to_the_loop(filed, github):
    assert "Ready for `/ship all`: #2." in status(filed)[0]
    github.issues[2].assignees.append("writer")
    text = status(filed)[0]
    assert "Ready for" not in text
    assert "| 🟩 Taken | `writer` |" in text


def test_it_says_what_an_edit_of_the_prd_reaches_and_then_which_offers_wait(filed, claude, github):
    github.issues[2].assignees.append("writer")
    filed.issue.body = script.PRD.replace("save a product", "save any product")
    text, data = status(filed, github.issues[2])
    assert (text.partition("\n\n**Waiting")[0], data["prd_changed"]) == (
        snapshot("""\
### 0 of 4 issues closed, for the PRD in #1

> [!WARNING]
> **The PRD has changed since it was split.** Passages: 1 new or reworded, 1 removed or replaced. That reaches #2. \
Type `/split-prd` on #1 to bring the slices up to date.\
"""),
        True,
    )

    script.amendment(claude, [script.SAVE | {"criteria": ["Any product can be saved."]}])
    script.review(claude)
    filed.say("/split-prd --preview")
    text, data = status(filed)
    assert "Read the plan that waits" in text
    assert "up to date" not in text
    assert data["plan"] == "waiting"

    filed.say("/split-prd apply")
    text, data = status(filed)
    assert text == snapshot("""\
### 0 of 4 issues closed

**Waiting for a person**

- Type `/split-prd apply` on #2, to take in [the change that \
waits](https://github.example/acme/shop/issues/2#issuecomment-N).

| Issue | State | Assignees | Pull requests |
|---|---|---|---|
| #2 Save a product to a wish list | 🟩 Taken; a change waits | `writer` |  |
| #3 Remove from a wish list | ⬛ Blocked by #2 |  |  |
| #4 Share a wish list | ⬛ Blocked by #2 |  |  |
| #5 Final QA: Wish lists | ⬛ Blocked |  |  |\
""")
    assert data["prd_changed"] is False


def test_rewrapping_or_renumbering_the_prd_is_no_change(filed):
    filed.issue.body = script.PRD.replace("- ", "* ").replace("\n", "\r\n")
    assert status(filed)[1]["prd_changed"] is False


@pytest.mark.parametrize("loss", ["deleted", "emptied", "forbidden"])
def test_a_prd_that_cannot_be_read_does_not_fail_it(world, claude, github, loss):
    github.files["prd.md"] = script.PRD
    script.scouting(claude)
    script.good(claude)
    world.say("/split-prd prd.md")
    github.files |= {"prd.md": "", "other.md": "Text"}
    if loss == "deleted":
        del github.files["prd.md"]
    if loss == "forbidden":
        github.fail("GET", "/contents/prd.md", 403, message="Forbidden")
    text, data = status(world)
    assert "The PRD could not be read" in text
    assert "Ready for `/ship all`: #2." in text
    assert data["prd_changed"] is None


def test_offers_take_one_request_however_many_slices_have_comments(filed, claude, github):
    def requests():
        before = len(github.traffic)
        text = status(filed)[0]
        return len(github.traffic) - before, text

    claude.expect("Consequences", SETTLED)
    filed.say("/decide 30 days", on=github.issues[4])
    few, text = requests()
    assert "`/split-prd apply` on #4" in text
    for number in (2, 3):
        filed.comment("Looks good", on=github.issues[number])
    assert requests() == (few, text)

    chatter = [github.add_comment(github.issues[4], "reader", "+1") for _ in range(100)]
    github.issues[4].comments = [*chatter, *github.issues[4].comments[:-100]]
    assert requests()[1] == text


def test_before_filing_it_says_that_a_plan_waits(world, claude):
    script.good(claude)
    world.say("/split-prd --preview")
    assert "A plan is waiting for `/split-prd apply`" in world.say("/status")[0]


def test_an_outsiders_copy_of_a_slice_leads_to_no_backlog(filed, github):
    copy = github.open_issue("Mine", github.issues[2].body, "stranger")
    assert "There are no slices here" in filed.say("/status", on=copy)[0]


def test_a_slice_takes_two_more_requests_than_its_prd(filed, github):
    def requests(on):
        before = len(github.traffic)
        status(filed, on)
        return len(github.traffic) - before

    filed.comment("Looks good", on=github.issues[2])
    assert requests(github.issues[2]) == requests(filed.issue) + 2
