import pytest

from tests.split_prd import script


@pytest.fixture
def world(world):
    world.issue.title, world.issue.body, world.issue.at = "Wish lists", script.PRD, "2026-01-05T09:00:00Z"
    return world


@pytest.fixture
def filed(world, claude):
    """A world in which the PRD has been split."""
    script.good(claude)
    world.say("/split-prd")
    assert script.backlog(world.github) == script.FILED
    claude.calls.clear()
    return world
