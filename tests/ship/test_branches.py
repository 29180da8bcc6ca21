"""The base, the branch and the labels of `/ship`, and pushes that GitHub refuses. The agent is stubbed out."""

import os
import random

import pytest
from inline_snapshot import snapshot

from bot import config
from bot.errors import SettingsError
from bot.text.markers import IssueMarker
from tests.ship.conftest import CONFIG, FILES, git
from tests.ship.desk import Desk, done, stopped
from tests.ship.test_loop import SLICES
from tests.split_prd import script
from tests.standins.github import REPO, checks, reviews
from tests.standins.github.code import commit, resolve

pytestmark = pytest.mark.sandbox  # with the other tests of `/ship`

NOTES = {"NOTES.md": "One\n"}
QUESTION = stopped("question", "Markdown or text?", {"NOTES.md": "Half\n"})
CI = ".github/workflows/ci.yml"


@pytest.fixture
def desk(world, monkeypatch):
    return Desk(world, monkeypatch)


@pytest.fixture
def develop(desk):
    desk.github.branches["develop"] = commit(desk.github, resolve(desk.github), {"NEXT.md": "Soon\n"})
    return desk.github.branches["develop"]


def test_the_answer_to_a_question_goes_on_from_its_branch_and_puts_the_labels_back(desk):
    assert desk.ship(QUESTION) == snapshot(
        [
            """\
**`/ship` has a question:**

Markdown or text?

Its work so far is on [`wardmote/issue-2`](/compare/wardmote/issue-2?expand=1).
#2 is now labelled `hitl`. To go on, comment `/ship ANSWER`. If that changes an acceptance criterion, edit the \
issue first.\
"""
        ]
    )
    kept = desk.github.branches["wardmote/issue-2"]
    desk.ship(stopped("question", "How long?"), "/ship Markdown")
    assert desk.issue.labels == ["hitl"]
    assert desk.ship(done(NOTES), "/ship Short") == ["**Opened #3:** Take notes\n\n#2 is no longer labelled `hitl`."]
    assert (desk.given[-1].start, desk.issue.labels) == (kept, ["afk"])
    desk.world.action(checks.ci(desk.github, desk.pull, "success"))
    assert (checks.required(desk.github, desk.pull.head), desk.replies()) == ("success", [])


def test_afk_is_not_given_to_an_issue_that_never_had_it(desk):
    desk.issue.labels.clear()
    desk.ship(QUESTION)
    desk.ship(done(NOTES), "/ship Markdown")
    assert desk.issue.labels == []


@pytest.mark.parametrize("when", ["before", "during", "anew"])
def test_a_hitl_label_that_is_not_its_own_stays(desk, when):
    def labelled():
        desk.github.label_event(desk.issue, "hitl", "maintainer")
        return QUESTION

    if when == "before":
        desk.issue.labels = ["hitl"]
    desk.ship(labelled if when == "during" else QUESTION, "/ship Go")
    if when == "anew":
        desk.github.unlabel_event(desk.issue, "hitl", "maintainer")
        labelled()
    assert desk.ship(done(NOTES), "/ship Markdown") == ["**Opened #3:** Take notes"]
    assert "hitl" in desk.issue.labels


def test_an_outsiders_copy_of_the_marker_is_not_believed(desk, develop):
    desk.ship(stopped("model", "It is down."), "/ship --base develop")
    reply = desk.issue.comments.pop()
    desk.world.comment(reply.body, "reader", desk.issue)
    desk.ship(done(NOTES))
    assert desk.pull.base == "main"


@pytest.mark.parametrize(
    ("typed", "setting", "said"),
    [
        ("/ship --base develop Keep it short", "", "Keep it short"),
        ("/ship Keep it short --base=develop", "ship: {base: main}", "Keep it short"),
        ("/ship Drop --force", "ship: {base: develop}", "Drop --force"),
    ],
)
def test_the_flag_or_else_the_config_chooses_the_base(desk, develop, typed, setting, said):
    desk.github.files[CONFIG] += setting
    assert desk.ship(done(NOTES), typed) == ["**Opened #3 against `develop`:** Take notes"]
    assert (desk.pull.base, desk.github.commits[desk.pull.head].parent) == ("develop", develop)
    assert (desk.given[0].said, "Close it yourself" in desk.pull.issue.body) == (said, True)
    assert "This merges into `develop`" in desk.ship(typed="/ship --base main", on=desk.pull.issue)[0]


@pytest.mark.parametrize("base", ["devlop", "../../pulls", "a..b"])
def test_a_base_that_does_not_exist_costs_nothing(desk, base):
    assert f"There is no branch `{base}` to build on." in desk.ship(typed=f"/ship --base {base}")[0]
    desk.github.files[CONFIG] += "ship: {base: gone}"
    assert "no branch `gone`, which `ship.base` names" in desk.ship()[0]
    assert desk.issue.labels == ["afk"]


def test_a_kept_branch_remembers_its_base_and_another_base_gets_another_branch(desk, develop):
    assert "/compare/develop...wardmote/issue-2?" in desk.ship(QUESTION, "/ship --base develop")[0]
    kept = desk.github.branches["wardmote/issue-2"]
    desk.ship(QUESTION.but(edits=()), "/ship Markdown")
    assert (desk.given[-1].base, desk.given[-1].start, desk.given[-1].fork) == ("develop", kept, develop)
    desk.ship(done(NOTES), "/ship --base main Markdown")
    assert (desk.pull.base, desk.pull.branch) == ("main", "wardmote/issue-2-2")
    assert "NEXT.md" not in desk.files("wardmote/issue-2-2")


def test_in_a_terminal_the_flag_chooses_the_base_here_or_on_github(desk, develop):
    for command in ("init -qb main", "config user.name A", "config user.email a@example.com"):
        git(*command.split())
    (desk.world.folder / ".github").mkdir()
    (desk.world.folder / CONFIG).write_text(FILES[CONFIG] + "branch_prefix: bot-\n")
    for command in ("add .github", "commit -qm One", "branch old", "commit -qm Two --allow-empty"):
        git(*command.split())
    desk.script = [done(NOTES), done(NOTES)]
    assert desk.world.terminal("ship", "Take notes", "--base", "old").exit_code == 0
    assert git("rev-parse", "bot-task-take-notes^") == git("rev-parse", "old")
    desk.world.terminal("ship", "2", "--repo", REPO, "--base", "develop", GH_TOKEN="maintainer-token")
    assert (desk.pull.base, len(desk.replies())) == ("develop", 1)


def test_a_loop_on_another_base_closes_each_merged_slice_and_goes_on(desk, develop, claude):
    prd = desk.github.open_issue("Wish lists", script.PRD)
    desk.github.clock_offset += 10
    script.scouting(claude)
    script.plan(claude, SLICES)
    script.review(claude)
    desk.hear(desk.github.label_event(prd, "prd", "writer"))
    assert "There is no branch `nope`" in desk.ship(typed="/ship all --base nope", on=prd)[0]
    desk.github.files[CONFIG] += "done: {rules: {criteria: 'off'}}\nship: {loop_slices: 2}"
    desk.ship(done(NOTES), "/ship all --base develop", on=prd)
    first, slice_ = desk.pull, prd.children[0]
    assert ("Wardmote will close the slice." in first.issue.body, IssueMarker.read(slice_.body).parent) == (True, 3)
    first.merge()
    desk.hear(reviews.relayed_merge(first), done({"MORE.md": "Two\n"}))
    assert (slice_.state, desk.pull.base, desk.given[-1].start) == ("closed", "develop", first.head)


def test_a_new_prefix_names_new_branches_and_the_old_ones_stay_its_own(desk):
    desk.github.files[CONFIG] += "branch_prefix: feature\n"
    desk.ship(QUESTION)
    desk.github.files[CONFIG] = FILES[CONFIG] + "branch_prefix: bot-\n"
    desk.ship(done(NOTES), "/ship Markdown")
    assert desk.pull.branch == "feature/issue-2"
    assert "#3 is open for this" in desk.ship()[0]
    desk.ship(done({"NOTES.md": "Two\n"}), "/ship More", on=desk.pull.issue)
    desk.hear(checks.ci(desk.github, desk.pull, "failure"), done({"NOTES.md": "Three\n"}))
    assert [given.issue for given in desk.given] == [2] * 4


def test_a_branch_of_an_earlier_release_is_gone_on_from_under_any_prefix(desk):
    kept = desk.github.branches["wardmote/issue-2"] = commit(desk.github, resolve(desk.github), {"HALF.md": "Half\n"})
    desk.github.files[CONFIG] += "branch_prefix: feature/\n"
    desk.ship(done(NOTES))
    assert (desk.pull.branch, desk.given[0].start) == ("wardmote/issue-2", kept)


def test_a_person_s_branch_with_the_same_name_is_left_alone(desk):
    theirs = desk.github.branches["feature/issue-2"] = commit(desk.github, resolve(desk.github), {"MINE.md": "Mine\n"})
    desk.github.files[CONFIG] += "branch_prefix: feature/\n"
    desk.ship(done(NOTES))
    assert (desk.pull.branch, desk.github.branches["feature/issue-2"]) == ("feature/issue-2-2", theirs)


def test_work_that_is_kept_for_one_base_stands_in_for_no_decision_on_another(desk):
    desk.github.branches["develop"] = resolve(desk.github)
    desk.issue.labels.append("hitl")
    desk.github.rulesets["wardmote/*"] = ["creation"]
    desk.ship(done(NOTES), "/ship In Markdown")
    assert "This needs a person's decision" in desk.ship(typed="/ship --base develop")[0]


@pytest.mark.parametrize("text", ["branch_prefix: ''", "branch_prefix: a b", "branch_prefix: ../", "ship: {base: a~}"])
def test_a_name_that_git_would_refuse_is_a_mistake_in_the_config(text):
    with pytest.raises(SettingsError, match="branch"):
        config.parse(text.encode())


def test_work_that_a_ruleset_refuses_is_kept_and_pushed_later_at_no_cost(desk):
    desk.github.rulesets["wardmote/*"] = ["creation"]
    assert desk.ship(done(NOTES)) == snapshot(
        [
            """\
**The work could not be pushed.** GitHub refused `wardmote/issue-2`, for which a ruleset restricts the creation of \
branches. Set `branch_prefix` in `.github/wardmote.yml` to one that is allowed, or let Wardmote bypass the rule.

It is kept in the commit [`ID`](/commit/ID), which is on no branch.
Once the cause is gone, comment `/ship`. That pushes it without asking the model again.

Or push it yourself, and then comment `/ship`:

```
git fetch origin ID
git push origin ID:refs/heads/wardmote/issue-2
```

**Built:** Take notes

No logic changed, by the done check's rule, so no test had to fail first.

**For a person to look at**

- NOTES.md

<details><summary>Green: the tests, with it: passed</summary>

```
$ pytest
1 passed
```

</details>\
""",
            "This comment holds the work for the next `/ship`. You can delete it once that has pushed it.",
        ]
    )
    assert "a ruleset restricts" in desk.ship()[0]
    assert (desk.github.branches, desk.issue.labels) == ({}, ["afk"])
    desk.github.files[CONFIG] += "branch_prefix: feature/\n"
    assert desk.ship() == ["**Opened #3:** Take notes"]
    assert (desk.files("feature/issue-2")["NOTES.md"], "1 passed" in desk.pull.issue.body) == ("One\n", True)


def test_new_guidance_starts_the_agent_from_the_work_that_was_refused(desk):
    desk.github.rulesets["*"] = ["creation"]
    assert "has a question" in desk.ship(QUESTION)[0]
    desk.github.rulesets.clear()
    desk.ship(done(NOTES), "/ship Markdown")
    assert (desk.carried, desk.issue.labels) == ({"NOTES.md": b"Half\n"}, ["afk"])


@pytest.mark.parametrize(("may_commit", "comments"), [(True, 1), (False, 3)])
def test_large_work_is_kept_whole_with_a_commit_or_without(desk, may_commit, comments):
    files = {"data.bin": random.Random(1).randbytes(100_000)}
    permissions = desk.github.tokens["workflow-token"].permissions
    desk.github.rulesets["*"], permissions["contents"] = ["creation"], "write" if may_commit else "read"
    reply, *kept = desk.ship(done(files))
    assert ("`contents: write`" in reply, len(kept)) == (not may_commit, comments)
    desk.github.rulesets, permissions["contents"] = {}, "write"
    desk.ship()
    assert desk.files()["data.bin"] == files["data.bin"]


def test_without_its_comment_kept_work_is_a_draft_on_the_commit_that_it_was_made_on(desk):
    start, desk.github.rulesets["*"] = resolve(desk.github), ["creation"]
    desk.ship(done(NOTES))
    desk.issue.comments.pop()
    desk.github.rulesets.clear()
    desk.github.files["LATER.md"] = "Later\n"
    desk.ship(done(NOTES))
    assert (desk.given[-1].start, desk.given[-1].fork, desk.carried) == (start, start, {"NOTES.md": b"One\n"})


def test_a_branch_that_is_in_the_way_is_named(desk):
    desk.github.branches["wardmote"] = resolve(desk.github)
    assert "Git cannot have `wardmote/issue-2` beside the branch `wardmote`." in desk.ship(done(NOTES))[0]


def test_a_revision_that_a_ruleset_refuses_is_kept_beside_its_pull_request(desk):
    desk.ship(done(NOTES))
    desk.github.rulesets["*"] = ["update"]
    reply, _ = desk.ship(done({"NOTES.md": "Two\n"}, "second run"), "/ship More", on=desk.pull.issue)
    assert "Repository rule violations found. Cannot update this protected ref." in reply
    assert ("It is kept on [`wardmote/issue-2-aside-" in reply, "second run" in desk.pull.issue.body) == (True, False)
    desk.github.rulesets.clear()
    assert desk.ship(on=desk.pull.issue)[0].startswith("**Revised:**")
    assert (desk.files()["NOTES.md"], "second run" in desk.pull.issue.body) == ("Two\n", True)


def changing(desk, files):
    def meanwhile():
        desk.github.files |= {CI: "on: pull_request"} | files
        return done(NOTES)

    desk.github.files[CI] = "on: push"
    return meanwhile


def test_when_a_workflow_changes_meanwhile_the_work_moves_to_the_newest_commit(desk):
    assert desk.ship(changing(desk, {})) == snapshot(
        [
            """\
**Opened #3:** Take notes

A workflow changed on `main` meanwhile, and GitHub takes no branch from Wardmote with the old version. So the work \
is on top of the newest commit, while its tests ran on `ID`.\
"""
        ]
    )
    assert desk.files() == desk.github.files | NOTES


def test_if_its_own_files_changed_too_a_person_can_push_it_and_ship_opens_it_at_no_cost(desk):
    reply, _ = desk.ship(changing(desk, {"NOTES.md": "Theirs\n"}))
    assert ("a file in `.github/workflows` has changed" in reply, "contents: write" in reply) == (True, False)
    draft = desk.issue.comments[1].body.partition("git fetch origin ")[2][:40]
    desk.github.branches["wardmote/issue-2"] = draft
    assert (desk.ship(), desk.pull.head) == (["**Opened #3:** Take notes"], draft)


def test_a_push_that_loses_a_race_is_no_refusal(desk):
    desk.github.fail("POST", "/git/refs$", 422, message="Reference already exists", stored=True)
    assert desk.ship(done(NOTES)) == ["**Opened #3:** Take notes"]


@pytest.mark.parametrize("route", ["/git/trees$", "/git/refs$"])
def test_files_in_which_github_finds_a_secret_are_kept_nowhere(desk, route):
    desk.github.fail("POST", route, 422, message="Repository rule violations found\n\nSecret detected in content")
    [reply] = desk.ship(done(NOTES))
    assert "push protection found a secret" in reply


def test_a_refusal_that_only_has_the_word_secret_loses_no_work(desk):
    said = "Repository rule violations found\n\nFile path is restricted: secrets/NOTES.md"
    desk.github.fail("POST", "/git/trees$", 422, message=said)
    assert "This comment holds the work" in desk.ship(done(NOTES))[-1]


def test_a_file_under_git_lfs_is_left_out_of_kept_work(desk):
    desk.github.files[".gitattributes"] = "*.png filter=lfs\n"
    [reply] = desk.ship(stopped("gave-up", "No.", NOTES | {"logo.png": os.urandom(9)}))
    assert ("logo.png" in reply, "logo.png" in desk.files(), "NOTES.md" in desk.files()) == (True, False, True)
