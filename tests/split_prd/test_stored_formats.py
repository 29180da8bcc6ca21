"""What a release left on GitHub must open in every later one. Add files for new versions; never rewrite these."""

import json
from pathlib import Path

from tests.split_prd.script import FILED, backlog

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
