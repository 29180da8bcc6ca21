import pytest

from tests.write_prd import script


@pytest.fixture
def world(world):
    world.issue.title, world.issue.body, world.issue.author = "Wish lists", script.IDEA, "writer"
    return world


@pytest.fixture
def asked(world, claude):
    """A world in which two questions wait."""
    script.questions(claude, script.EXPIRY, script.GUESTS)
    world.say("/write-prd")
    return world


@pytest.fixture
def drafted(world, claude):
    """A world with a draft of three statements, of which the last is an assumption."""
    script.draft(claude)
    world.say("/write-prd --anyway")
    claude.calls.clear()
    return world
