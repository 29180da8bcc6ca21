"""Triggers, sources, what is filed, approval, and the backlog's life afterwards."""

import json
import subprocess

import pytest
from inline_snapshot import snapshot

from bot.commands.split_prd import filing
from tests.split_prd import script
from tests.split_prd.script import FILED, PRD, REMOVE, SAVE, SHARE, backlog, body
from tests.standins.github import REPO
from tests.standins.github.code import sha
from tests.standins.loopback import until

AS_MAINTAINER = {"GH_TOKEN": "maintainer-token"}


def test_a_prd_becomes_sub_issues_in_dependency_order(world, claude, github):
    script.good(claude)
    assert world.say("/split-prd") == snapshot(
        [
            """\
### Filed 3 slices and a final QA issue

All 6 passages of the PRD are accounted for.

**Can start now:** #2 Save a product to a wish list

| # | Slice | Kind | Blocked by | Passages |
|---|---|---|---|---|
| #2 | Save a product to a wish list | AFK |  | 1 |
| #3 | Remove from a wish list | AFK | #2 | 1 |
| #4 | Share a wish list | HITL | #2 | 1 |
| #5 | Final QA | HITL | #3, #4 | |

<sub>AFK: an agent can build it alone, and a command verifies it. HITL: a person must decide or check something.</sub>

```mermaid
flowchart TD
  s1["2 · Save a product to a wish list"]
  s2["3 · Remove from a wish list"]
  s1 --> s2
  s3{{"4 · Share a wish list"}}
  s1 --> s3
  qa{{"Final QA"}}
  s2 --> qa
  s3 --> qa
```

> [!NOTE]
> There is no committed code to read.

<details><summary>Ledger: where each passage went</summary>

**Built by #2**

- A shopper can save a product to a wish list.

**Built by #3**

- A shopper can remove a product from the list.

**Built by #4**

- A shopper can share the list by a link.

**Background**: The PRD says so.

- Shoppers keep asking for a way to remember products.

**Constraint**: The PRD says so.

- Every page must load in under a second.

**Out of scope**: The PRD says so.

- Price alerts.

</details>

<sub>claude-sonnet-5-6 · 2 calls · 1,888 tokens in, 400 out · $0.0083 · N s · run `ID`</sub>\
""",
            """\
**Progress: 0 of 4 issues closed.**
Ready: #2.

<sub>Wardmote keeps this comment up to date.</sub>\
""",
        ]
    )
    assert backlog(github) == FILED
    assert body(github, 2) == snapshot("""\
## Goal

A shopper can save, from the page to the database.

## From the PRD

> A shopper can save a product to a wish list.
>
> — Requirements, [in the PRD](https://github.example/acme/shop/issues/1)

## Acceptance criteria

- [ ] After a shopper chooses save, a reload shows the change.

## How to verify

```
pytest tests/test_save.py
```

## Non-goals

> Price alerts.
>
> — Out of scope, [in the PRD](https://github.example/acme/shop/issues/1)

## Blocked by

Nothing.

<details><summary>Constraints on every slice</summary>

> Every page must load in under a second.
>
> — Requirements, [in the PRD](https://github.example/acme/shop/issues/1)

</details>

Part of #1.\
""")
    assert body(github, 4) == snapshot("""\
## Goal

A shopper can share, from the page to the database.

## Decision needed

Do links expire?

To answer, comment `/decide ANSWER`.

## From the PRD

> A shopper can share the list by a link.
>
> — Requirements, [in the PRD](https://github.example/acme/shop/issues/1)

## Acceptance criteria

- [ ] After a shopper chooses share, a reload shows the change.

## How to verify

Open the link in a private window.

## Blocked by

- #2

<details><summary>Constraints on every slice</summary>

> Every page must load in under a second.
>
> — Requirements, [in the PRD](https://github.example/acme/shop/issues/1)

</details>

Part of #1.\
""")
    assert body(github, 5) == snapshot("""\
## Decision needed

Does the finished work do what the PRD asks? Closing this issue as completed closes the PRD.

## Acceptance criteria

- [ ] Save, share and remove a product on a phone.

## Constraints to check

> Every page must load in under a second.
>
> — Requirements, [in the PRD](https://github.example/acme/shop/issues/1)

## Blocked by

- #3
- #4

Through those, it waits for every slice: #2, #3, #4.

Part of #1.\
""")
    assert (world.issue.labels, github.labels) == ([], [label.name for label in filing.LABELS])


def test_all_three_entrances_file_the_same_backlog(world, claude, github, service):
    others = [github.open_issue("Wish lists", PRD) for _ in range(2)]
    for _ in range(3):
        script.good(claude)
    service.start().deliver(github.label_event(world.issue, "PRD", by="writer"))
    until(service.runs_ended)
    world.action(world.comment("/split-prd", on=others[0]))
    world.terminal("split-prd", "--repo", REPO, "--issue", "3", **AS_MAINTAINER)
    assert sum(reply.startswith("### Filed 3 slices") for reply in world.replies()) == 3
    app, action, terminal = (
        [(c.title, c.labels, len(c.blocked_by)) for c in prd.children] for prd in (world.issue, *others)
    )
    assert app == action == terminal
    assert len(app) == 4


@pytest.mark.parametrize(
    "typed",
    [
        "docs/my prd.md",
        "`./docs/my prd.md`\r\n\r\nThanks!",
        "https://github.example/Acme/Shop/blob/plans/q1/docs/my%20prd.md#L3",
        "[the PRD](https://github.example/acme/shop/blob/main/docs/my%20prd.md?plain=1)",
    ],
)
def test_a_file_is_quoted_with_links_to_its_lines_at_one_commit(world, claude, github, typed):
    world.issue.body = "See the file."
    github.files["docs/my prd.md"] = ("\ufeff" + PRD.replace("\n", "\r\n")).encode()
    github.branches["plans/q1"] = github.files
    script.scouting(claude)
    script.good(claude)
    world.say(f"/split-prd {typed}")
    assert f"(https://github.example/acme/shop/blob/{sha(github.files)}/docs/my%20prd.md?plain=1#L7-L7)" in body(
        github, 2
    )
    assert "has not changed" in world.say("/split-prd")[0]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("docs/missing.md", "There is no file `docs/missing.md`"),
        ("../../../user", "There is no file"),
        ("https://github.example/other/repo/blob/main/prd.md", "must be a file in `acme/shop`"),
        ("--previw", "Did you mean `--preview`?"),
        ("--out /tmp/x", "`--out` is not a flag that a comment can use"),
        ("apply", "No plan is waiting"),
        ("revise", "Say what to change"),
        ("Undo", "nothing to undo"),
    ],
)
def test_a_mistake_gets_a_reply_that_says_what_to_type(world, github, typed, said):
    github.files["README.md"] = "Shop"
    assert said in world.say(f"/split-prd {typed}")[0]


def test_the_label_splits_once(world, claude, github):
    script.good(claude)
    world.action(github.label_event(world.issue, "prd", by="writer"))
    assert world.replies()[0].startswith("### Filed")
    world.issue.body += "\n- Lists can be renamed."
    for who in ("writer", "maintainer", "wardmote[bot]"):
        world.action(github.label_event(world.issue, "prd", by=who))
    assert (world.replies(), backlog(github)) == ([], FILED)


def test_a_label_from_a_template_only_previews(world, claude, github):
    issue = github.open_issue("Wish lists", PRD, author="writer")
    script.good(claude)
    world.action(github.label_event(issue, "prd", by="writer"))
    world.action(github.event("issues", issue, "writer", {"action": "opened"}))
    assert "The label came with the issue, which may be a draft." in world.replies()[0]
    assert backlog(github) == []


def test_an_outsiders_issue_from_a_template_spends_nothing(world, github):
    issue = github.open_issue("Wish lists", PRD, author="stranger")
    world.action(github.label_event(issue, "prd", by="stranger"))
    assert "needs write access" in world.replies()[0]


@pytest.mark.parametrize("how", ["--preview", "—Preview", "config"])
def test_apply_files_exactly_the_previewed_plan_with_no_model_call(world, claude, github, how):
    if how == "config":
        github.files[".github/wardmote.yml"] = "split:\n  approval: required"
        script.scouting(claude)
    script.good(claude)
    reply, kept = world.say("/split-prd " + how.replace("config", ""))
    assert "**Nothing is filed yet.**" in reply
    assert "After a shopper chooses save" in reply
    assert kept.startswith("A plan is waiting")
    assert backlog(github) == []
    world.issue.body = PRD.replace("\n", "\r\n")
    world.say("/split-prd Apply.")
    assert backlog(github) == FILED


def test_apply_refuses_if_the_prd_has_changed(world, claude, github):
    script.good(claude)
    world.say("/split-prd --preview")
    world.issue.body = PRD.replace("a second", "two seconds")
    assert "The PRD has changed" in world.say("/split-prd apply")[0]
    assert backlog(github) == []


def test_a_plan_in_a_users_comment_is_not_believed(world, claude):
    script.good(claude)
    world.say("/split-prd --preview")
    world.issue.comments[-1].author = "maintainer"
    assert "No plan is waiting" in world.say("/split-prd apply")[0]


def test_a_plan_too_large_for_one_comment_is_chunked_and_checked(world, claude, github, monkeypatch):
    monkeypatch.setattr("bot.text.markers._CHUNK", 300)
    script.good(claude)
    assert len(world.say("/split-prd --preview")) > 3
    lost = world.issue.comments.pop(2)
    assert "No plan is waiting" in world.say("/split-prd apply")[0]
    world.issue.comments.insert(2, lost)
    world.say("/split-prd apply")
    assert backlog(github) == FILED


def test_revise_plans_again_from_the_feedback(world, claude, github):
    script.good(claude)
    world.say("/split-prd --preview")
    script.amendment(claude, [SAVE | {"passages": ["can save", "can remove"]}], remove=["remove"])
    script.review(claude)
    assert "### A plan of 2 slices" in world.say("/split-prd revise: Merge remove into save,\nit's #2 --really")[1]
    assert "Merge remove into save,\nit's #2 --really" in claude.calls[-1].shared
    world.say("/split-prd apply")
    assert len(backlog(github)) == 3


def test_without_sub_issues_and_links_it_falls_back_to_text(world, claude, github):
    github.has_relations = False
    script.good(claude)
    reply = world.say("/split-prd")[0]
    assert "did not take the issues as sub-issues" in reply
    assert "## Blocked by\n\n- #2\n" in body(github, 3)
    assert body(github, 3).endswith("Part of #1.")
    world.action(github.close_event(github.issues[2], by="writer"))
    assert (github.issues[3].labels, len(world.replies())) == (["afk", "ready"], 1)


def test_closing_slices_moves_ready_on_and_closing_qa_closes_the_prd(filed, github):
    def close(number, reason="completed"):
        github.clock_offset += 1
        filed.action(github.close_event(github.issues[number], by="merge-queue[bot]", reason=reason))
        return [issue.number for issue in github.issues.values() if "ready" in issue.labels]

    assert close(2) == [3, 4]
    assert (filed.folder / "summary.md").read_text().endswith("`advance-backlog` ran, and had no reply to post.\n")
    assert filed.replies() == snapshot(
        [
            """\
**Progress: 1 of 4 issues closed.**
Ready: #3, #4.

<sub>Wardmote keeps this comment up to date.</sub>\
"""
        ]
    )
    assert close(2, "reopened") == [2]
    assert [close(2), close(3), close(4)] == [[3, 4], [4], [5]]
    assert (close(5, "not_planned"), filed.issue.state) == ([], "open")
    assert (close(5, "reopened"), close(5), filed.issue.state) == ([5], [], "closed")
    assert "4 of 4 issues closed" in filed.replies()[0]


def test_an_outsiders_copy_of_the_qa_issue_cannot_close_the_prd(filed, github):
    copy = github.open_issue("Mine", github.issues[5].body.replace('"qa:1"', '"qa:2"'), author="stranger")
    filed.action(github.close_event(copy, by="stranger"))
    assert filed.issue.state == "open"


def test_two_prds_with_the_same_keys_do_not_collide(filed, claude, github):
    second = github.open_issue("Wish lists", PRD)
    script.good(claude)
    filed.say("/split-prd", on=second)
    assert [child.number for child in second.children] == [7, 8, 9, 10]
    assert backlog(github)[:4] == FILED


def test_model_and_prd_text_is_defused_in_issues_and_in_the_graph(world, claude, github):
    world.issue.body = PRD.replace("to a wish list.", "for @octocat, and it closes #1. <img src=x>")
    script.plan(claude, [SAVE | {"title": 'A "]; click s1 ``` <b>', "verify": "pytest\n```\n@octocat"}, REMOVE, SHARE])
    script.review(claude)
    reply = world.say("/split-prd")[0]
    assert '  s1["2 · A #34;#93;#59; click s1 #96;#96;#96; #60;b#62;"]\n' in reply
    assert "````\npytest\n```\n@octocat\n````" in body(github, 2)
    assert not any(live in reply + body(github, 2) for live in ("for @octocat", "closes #1", "<img"))


def test_a_slice_with_more_text_than_fits_says_what_is_not_quoted(world, claude, github):
    github.files["prd.md"] = PRD + "".join(f"- Rule {n}. " + "long words " * 200 + "\n" for n in range(1, 41))
    script.scouting(claude)
    script.plan(
        claude, [SAVE | {"passages": ["can save", *(f"Rule {n}." for n in range(1, 41))]}, REMOVE, SHARE], times=3
    )
    script.review(claude)
    world.say("/split-prd prd.md")
    assert "Not quoted, for lack of room: 21 more passages" in body(github, 2)


def test_in_a_terminal_it_prints_the_plan_and_writes_the_issues(world, claude, github):
    (world.folder / "prd.md").write_text(PRD)
    (world.folder / "web.py").write_text("pass")
    for command in ("init -q", "add web.py", "-c user.name=A -c user.email=a@example.com commit -qm Start"):
        subprocess.run(["git", *command.split()], check=True)
    script.scouting(claude)
    script.good(claude)
    result = world.terminal("split-prd", "prd.md", "--out", "issues")
    assert result.stdout.startswith("### A plan of 3 slices and a final QA issue")
    assert "<tree>\nweb.py\n</tree>" in claude.calls[0].shared
    written = sorted(path.name for path in (world.folder / "issues").iterdir())
    assert written == ["01-save.md", "02-remove.md", "03-share.md", "04-final-qa.md"]
    assert "- [save](01-save.md)" in (world.folder / "issues/02-remove.md").read_text()
    assert world.terminal("split-prd", "prd.md", "--out", "issues").exit_code == 2
    assert github.traffic == []


def test_a_file_filed_from_a_terminal_gets_one_issue_and_the_bot_keeps_its_backlog_moving(world, claude, github):
    (world.folder / "prd.md").write_text(PRD)
    script.good(claude)
    for state in ("filed", "unchanged"):
        result = world.terminal("split-prd", str(world.folder / "prd.md"), "--repo", REPO, "--json", **AS_MAINTAINER)
        assert json.loads(result.stdout)["result"]["state"] == state
    assert backlog(github)[:2] == ["#2 PRD: prd.md []", "#3 Save a product to a wish list [afk ready] in #2"]
    world.action(github.close_event(github.issues[3], by="writer"))
    assert "ready" in github.issues[4].labels
    assert "1 of 4 issues closed" in world.replies()[-1]
