"""What a release left on GitHub must open in every later one. Add files for new versions; never rewrite these."""

import json
from pathlib import Path

import pytest

from tests.split_prd import script
from tests.split_prd.script import FILED, REMOVE, backlog, body
from tests.split_prd.test_offers import OLD, TWO, apply, asked

STORED = json.loads((Path(__file__).parent / "stored_v1.json").read_bytes())
BOT = "github-actions[bot]"


def test_a_plan_that_waits_in_format_1_can_be_applied(world, github):
    github.add_comment(world.issue, BOT, STORED["pending_plan"])
    world.say("/split-prd apply")
    assert backlog(github) == FILED


def test_a_backlog_in_format_1_is_known_as_unchanged_and_untouched(world, github):
    for issue in STORED["issues"]:
        github.open_issue(issue["title"], issue["body"], BOT, labels=list(issue["labels"]))
    assert "has not changed" in world.say("/split-prd")[0]
    assert "Closed 4 issues" in world.say("/split-prd undo")[0]


@pytest.fixture
def started(world, github):
    """What the release left when the PRD changed under the assigned #3, and a revision of #4 was waiting."""
    stored = json.loads((Path(__file__).parent / "stored_v1_started.json").read_bytes())
    world.issue.body = stored["prd"]
    github.add_comment(world.issue, BOT, stored["waiting_plan"])
    for left in stored["issues"]:
        more = {name: left[name] for name in ("labels", "assignees")}
        issue = github.open_issue(left["title"], left["original"] or left["body"], BOT, **more)
        if left["original"]:
            github.edit_event(issue, left["body"], "writer")
    return world


def test_a_revision_that_waits_in_format_1_is_offered_to_a_slice_that_was_started_since(started, github):
    github.issues[4].assignees.append("writer")
    *_, reply, warning, offer = started.say("/split-prd apply")
    assert "- #3 is out of date. Type `/split-prd` here" in reply
    assert warning.startswith("### This slice may be out of date")
    assert "+ A shared link opens the list." in offer
    assert "From the PRD" not in offer
    apply(started, 4)
    assert asked(github, 4) == ["A shared link opens the list."]


def test_a_slice_that_the_release_left_outdated_is_offered_the_change_and_keeps_its_edits(started, claude, github):
    started.say("/split-prd discard")
    script.amendment(claude, [REMOVE | {"criteria": [OLD, TWO]}], remove=["bulk"], to="remove it: remove, bulk.")
    script.review(claude)
    started.say("/split-prd")
    assert "A shopper can remove a product from the list." in claude.calls[-1].shared
    apply(started)
    assert f"- [x] {OLD}\n- [ ] {TWO}\n" in body(github, 3)
    assert ("remove a product" in body(github, 3), body(github, 3)[-7:]) == (False, "My note")
    assert github.issues[6].state == "closed"
