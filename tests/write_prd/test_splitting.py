"""Which PRD `/split-prd` takes on an issue that has a draft."""

import pytest

from bot.formats.passages import cut
from tests.split_prd import script as splitting
from tests.split_prd.script import aside, slice_
from tests.standins.github.pulls import open_pulls
from tests.standins.messages import Scripted
from tests.write_prd import script
from tests.write_prd.script import quote, statement


@pytest.fixture(autouse=True)
def usual(claude):
    replies = {"Report": {"brief": "A shop."}, "Review": {"misfiled": [], "bad_slices": []}}
    claude.usual = lambda call: Scripted(call.kind, replies[call.kind]) if call.kind in replies else None


def split(world, typed="/split-prd"):
    return script.plain(world.say(typed)[0])


def plan_draft(claude, limit="holds 100"):
    slices = [slice_("save", ["can save"]), slice_("limit", [limit])]
    splitting.plan(claude, slices, [aside("background", "forget products")])


def test_the_draft_is_split_with_its_edits_and_without_its_sources(drafted, claude, github):
    script.edit_draft(drafted, "holds 100", "holds 20")
    plan_draft(claude, "holds 20")
    reply = split(drafted)
    assert "The PRD is [the draft](URL). For this issue's own text, type `/split-prd issue`." in reply
    assert "All 3 passages of the PRD are accounted for." in reply
    assert "A list holds 20 products." in github.issues[3].body
    filed = "".join(issue.body for issue in github.issues.values() if issue.number > 1)
    assert "kbd" not in filed + claude.asked("Amendment")[0].shared
    assert drafted.issue.body == script.IDEA


def test_a_redraft_reaches_only_the_slice_whose_statement_changed(drafted, claude, github):
    plan_draft(claude)
    split(drafted)
    saving = github.issues[2].body
    script.changes(claude, statement("", quote("C1", "100 is right"), replaces="S3", asked_in="C1"))
    drafted.say("/write-prd 100 is right")
    assert "The PRD has not changed" in split(drafted)

    script.changes(claude, statement("A list holds 50.", quote("C2", "Make it 50"), replaces="S3", asked_in="C2"))
    drafted.say("/write-prd Make it 50")
    splitting.amendment(claude, [slice_("limit", ["holds 50"])])
    split(drafted)
    assert (github.issues[2].body, "A list holds 50." in github.issues[3].body) == (saving, True)


def test_a_backlog_from_the_issues_text_stays_with_it_until_the_draft_is_asked_for(world, claude, github):
    splitting.plan(claude, [slice_("save", ["keep asking"])], [])
    split(world)
    script.draft(claude)
    world.say("/write-prd --anyway")
    reply = split(world)
    assert "The PRD has not changed" in reply
    assert "The PRD is this issue's text, as before. To go over to [the draft PRD](URL)" in reply

    plan_draft(claude)
    split(world, "/split-prd draft")
    assert "A shopper can save a product." in github.issues[2].body
    assert "The PRD is [the draft](URL)." in split(world)


@pytest.mark.parametrize("word", ["issue", "`issue`", "Issue."])
def test_the_issues_text_can_be_asked_for(drafted, claude, word):
    splitting.plan(claude, [slice_("save", ["keep asking"])], [])
    assert "The PRD is this issue's text, and not [the draft PRD](URL)." in split(drafted, f"/split-prd {word}")


def test_a_copy_of_a_draft_in_a_persons_comment_is_not_taken(drafted, claude):
    script.latest_draft(drafted).author = "maintainer"
    splitting.plan(claude, [slice_("save", ["keep asking"])], [])
    assert "A draft PRD in a person's comment was passed over." in split(drafted)
    assert "forget products" not in claude.asked("Amendment")[0].shared.partition("</prd>")[0]


def test_a_backlog_follows_its_draft_into_a_file_once_that_is_merged(drafted, claude, github):
    github.files |= {"README.md": "A shop\n"}
    plan_draft(claude)
    split(drafted)
    drafted.say("/write-prd docs/prd.md")
    [pull] = open_pulls(github)
    assert f"is not on the default branch. Merge #{pull.number}," in split(drafted)
    pull.merge()
    reply = split(drafted)
    assert ("The PRD has not changed" in reply, "The PRD is `docs/prd.md`" in reply) == (True, True)
    assert len(cut(github.files["docs/prd.md"])) == 3


def test_a_draft_whose_pull_request_was_closed_is_read_from_its_comment(drafted, claude, github):
    github.files |= {"README.md": "A shop\n"}
    drafted.say("/write-prd docs/prd.md")
    open_pulls(github)[0].issue.state = "closed"
    plan_draft(claude)
    assert "The PRD is [the draft](URL)." in split(drafted)


def test_the_planners_questions_count_once_someone_answers_them(world, claude):
    who = splitting.question("Who may see a list?", assumption="Anyone with the link.") | {"blocks": True}
    splitting.amendment(claude, questions=[who])
    split(world)
    script.draft(claude, statement("Anyone with the link sees the list.", quote("C1", "1 yes"), question=1))
    reply = script.say(world, "/write-prd 1 yes")
    assert "[`question 1`](URL): Who may see a list? (Suggested: Anyone with the link.)" in reply


def test_the_planners_unanswered_questions_do_not_replace_its_own(world, claude):
    splitting.amendment(claude, questions=[splitting.question("Who may see a list?") | {"blocks": True}])
    split(world)
    script.questions(claude, script.EXPIRY)
    assert script.say(world, "/write-prd").startswith("### 1 question before the PRD")
