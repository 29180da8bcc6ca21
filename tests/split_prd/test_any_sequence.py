"""Whatever people do to a backlog, in any order, nothing is lost and nothing goes out of date unsaid.

`TEST_SEEDS=0:300` runs more seeds than the suite does.
"""

import os

import pytest

from tests.split_prd.team import Team, answer

SEEDS = range(*map(int, os.environ.get("TEST_SEEDS", "0:2").split(":")))
STEPS = 30


@pytest.mark.parametrize("seed", SEEDS)
def test_no_requirement_waiting_plan_or_edit_is_lost_and_no_open_slice_is_outdated_unsaid(world, claude, seed):
    claude.usual = answer
    team = Team(world, seed)
    try:
        for _ in range(STEPS):
            team.step()
            team.check()
        team.settle()
    finally:
        print(*team.log)
    claude.calls.clear()
    assert "The PRD has not changed" in team.command("")
    assert claude.calls == []
    team.check()
