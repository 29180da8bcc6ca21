"""The words after `/split-prd`, as people type them."""

import pytest

from tests.split_prd import script
from tests.split_prd.script import FILED, backlog
from tests.split_prd.test_offers import OLD, TWO, asked, change
from tests.split_prd.test_waiting_plans import revise


@pytest.fixture
def waiting(filed, claude):
    """A world in which a revision waits that folds #3 into #4."""
    revise(filed, claude)
    return filed


@pytest.mark.parametrize("typed", ["apply please", "Apply.", "please apply", "`apply`", "apply it, great work 👍"])
def test_apply_can_be_said_politely(waiting, github, typed):
    waiting.say(f"/split-prd {typed}")
    assert OLD in asked(github, 4)


@pytest.mark.parametrize("typed", ["discard please", "Discard the waiting plan. Thanks!"])
def test_discard_can_be_said_politely(waiting, typed):
    assert "is discarded" in waiting.say(f"/split-prd {typed}")[-1]


@pytest.mark.parametrize("typed", ["undo the fold", "apply the same criteria to each", "apply, but keep removal apart"])
def test_feedback_that_starts_with_a_verb_closes_and_files_nothing(waiting, github, typed):
    assert "so nothing was done" in waiting.say(f"/split-prd {typed}")[0]
    assert backlog(github) == FILED


def test_a_part_of_an_offer_cannot_be_taken(filed, claude, github):
    issue = github.issues[3]
    issue.assignees.append("writer")
    change(filed, claude)
    assert "so nothing was done" in filed.say("/split-prd apply only the title", on=issue)[0]
    assert asked(github) == [OLD]
    filed.say("/split-prd please apply this change", on=issue)
    assert asked(github) == [TWO]


def test_feedback_on_a_slice_is_sent_to_the_prd_and_does_not_split_the_slice(filed, github):
    assert "on #1" in filed.say("/split-prd Fold this into #4", on=github.issues[3])[0]
    assert backlog(github) == FILED


def test_a_strangers_marker_makes_no_slice(world, github):
    state = "eJyrrgUAAXUA+Q=="  # holds nothing, as that of a QA issue may
    issue = github.open_issue("Idea", f'<!-- wardmote:issue:1 {{"parent":1,"key":"x","state":"{state}"}} -->', "reader")
    assert "No plan is waiting" in world.say("/split-prd apply", on=issue)[0]


def test_a_preview_that_is_not_ready_goes_on_as_a_preview(world, claude):
    script.amendment(claude, questions=[script.question("For whom?", blocks=True)])
    assert "`/split-prd --preview --anyway`" in world.say("/split-prd --preview")[0]


def test_a_slice_is_told_of_each_revision_that_the_plan_holds(waiting, claude):
    revise(waiting, claude, "revise Rename #2", [script.SAVE | {"title": "Keep"}], [])
    assert "“Fold #3 into #4; Rename #2”" in waiting.say("/split-prd apply")[-1]


@pytest.mark.parametrize("path", ["our product docs/prd.md", "docs/wish lists"])
def test_a_path_that_reads_like_a_sentence_is_still_a_path(world, claude, github, path):
    file = world.folder / path
    file.parent.mkdir()
    file.write_text(script.PRD)
    script.good(claude)
    assert world.terminal("split-prd", path).stdout.startswith("### A plan of 3 slices")

    github.files[path], world.issue.body = script.PRD, "See the file."
    script.scouting(claude)
    script.good(claude)
    world.say(f"/split-prd {path}")
    assert backlog(github) == FILED
