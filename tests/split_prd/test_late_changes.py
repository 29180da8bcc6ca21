"""Changes that come when the work is under way or over."""

import pytest

from tests.split_prd import script
from tests.split_prd.script import PRD, aside, body
from tests.split_prd.test_offers import change


def test_a_constraint_that_comes_after_the_final_qa_gets_a_new_one(filed, claude, github):
    for number in (2, 3, 4, 5):
        github.issues[number].state, github.issues[number].state_reason = "closed", "completed"
    filed.issue.body = PRD.replace("- Every", "- No page may set a cookie.\n- Every")
    script.amendment(claude, set_aside=[aside("constraint", "a cookie")])
    script.review(claude)
    filed.say("/split-prd")
    assert ("No page may set a cookie." in body(github, 6), github.issues[6].labels) == (True, ["hitl", "ready"])
    assert "has not changed" in filed.say("/split-prd")[0]


@pytest.mark.parametrize(
    ("label", "is_started"), [("🚧 in progress 🚧", True), ("work in progress", True), ("status: not started", False)]
)
def test_labels_as_teams_name_them(filed, claude, github, label, is_started):
    github.issues[3].labels.append(label)
    assert change(filed, claude)[-1].startswith("### A change waits") == is_started
