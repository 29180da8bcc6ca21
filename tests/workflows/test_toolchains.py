"""The steps that install a project's toolchain, read by GitHub's own workflow parser."""

import re

import pytest

from tests.workflows.conftest import init
from tests.workflows.test_validity import parse, pytestmark

__all__ = ["pytestmark"]

EVERY_TOOL = (
    "verify: {test: uv run x && pnpm t && go test && cargo test && mvn test && gradle test && bundle exec rake}"
)


@pytest.mark.parametrize("remote", ["git@github.com:acme/shop.git", "git@git.example.com:acme/shop.git"])
def test_githubs_parser_accepts_every_toolchain_and_each_action_is_pinned(world, remote):
    files = init(world, remote=remote, config=EVERY_TOOL)
    workflows = [".github/workflows/wardmote.yml", ".github/workflows/wardmote-work.yml"]
    assert parse(*workflows) == (0, "")
    for path in workflows:
        pinned = set(re.findall(r"uses: \S+/setup-(\w+)@[0-9a-f]{40} ", files[path]))
        assert pinned == {"python", "node", "go", "java", "gradle", "ruby"}
