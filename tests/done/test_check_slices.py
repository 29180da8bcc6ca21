"""The check on a slice's pull request, when the slice takes a change of its plan."""

import pytest

from tests.split_prd import script
from tests.split_prd.test_offers import OLD, TWO, change
from tests.standins.messages import Scripted

BOT = "github-actions[bot]"


@pytest.fixture
def slice_(gate, world, claude, github):
    """The slice `remove`, with a green pull request and a change that waits."""
    world.issue.body = script.PRD
    claude.usual = lambda call: Scripted("Report", {"brief": "A shop."}) if call.kind == "Report" else None
    script.good(claude)
    world.say("/split-prd")
    issue = github.issues[4]
    gate.judged(to=OLD)
    gate.open(body="Closes #4")
    assert gate.hear() == "success"
    change(world, claude)
    gate.later()
    return issue


def take(gate, issue):
    """Apply the change in a job, whose own edits start no other."""
    gate.world.say("/split-prd apply", on=issue)


def test_the_check_judges_the_new_criteria_at_once_and_shows_what_changed(gate, slice_):
    gate.judged("not-met", to=TWO)
    take(gate, slice_)
    assert (gate.run["conclusion"], slice_.edits[-1][1]) == ("failure", BOT)
    change_shown = gate.summary.partition("changed after this was opened.")[2].partition("\n")[0]
    assert (OLD in change_shown, TWO in change_shown) == (True, True)


def test_a_persons_edit_beside_the_change_is_still_shown(gate, slice_, github):
    github.edit_event(slice_, slice_.body.replace(OLD, f"{OLD}\n- [ ] It is quick."), "writer")
    gate.later()
    gate.judged_together()
    take(gate, slice_)
    assert "“It is quick.”" in gate.summary.partition("changed after this was opened.")[2].partition("\n")[0]
