"""Requests to GitHub, beside the least that the documented behaviour takes. Set `SHOW=1` to list them."""

import os
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.rig import DEBATE, Rig, Row, rig
from tests.done.conftest import TAX
from tests.done.project import FILES, PY, PY_TEST
from tests.split_prd import script
from tests.standins.github import checks
from tests.standins.github.pulls import open_pull

_COMMAND = {"permission": 1, "reaction": 1, "issue": 1, "comments": 1, "config": 1, "first comment": 1, "answer": 1}
LEAST = {
    "a debate": _COMMAND | {"progress of each later round": 3, "a look for /cancel before each": 3},
    "a 12-slice split": _COMMAND
    | {
        "earlier slices": 1,
        "the commit": 1,
        "one download, with its address": 3,
        "progress": 3,
        "a look for /cancel": 2,
        "labels": 4,
    }
    | {"storing the plan, then the progress": 2, "12 slices and the QA issue": 13, "their links": 11 + 12},
    "a check": {
        "config": 1,
        "pull request": 1,
        "the access of whoever caused it": 1,
        "its links and edits": 1,
        "where it left its base": 1,
        "the address, the trees and then the files": 1 + 2 + 2,
    }
    | {
        "the issue and its edits": 2,
        "check runs, workflows and statuses": 3,
        "waivers": 1,
        "pending, then the result": 2,
    },
}


def _counted(ready: Rig, name: str, event: tuple[str, Any]) -> Row:
    before, fetched = len(ready.github.traffic), len(ready.github.fetches)
    time.sleep(5)  # until a burst of writes is allowed again
    ready.finish(event)
    sent = [f"{request.verb} {request.path}" for request, _, _ in ready.github.traffic[before:]]
    made, least = len(sent) + len(ready.github.fetches) - fetched, sum(LEAST[name].values())
    if os.environ.get("SHOW"):
        print(*sent, sep="\n")
    return Row(f"GitHub requests for {name}", str(made), f"The least, {least}", made / least, 1.3)


def requests_made() -> Iterator[Row]:
    with rig() as ready:
        github, ready.claude.reply_seconds = ready.github, 2  # so that no progress is dropped
        github.files |= {path: FILES[path] for path in (PY, PY_TEST)} | {
            ".github/wardmote.yml": "done: {ci_start_seconds: 0}"
        }
        yield _counted(ready, "a debate", ready.comment(DEBATE.format(1))[1])

        keys = [f"step{letter}" for letter in "abcdefghijkl"]
        prd = github.open_issue("Steps", "".join(f"- A shopper can {key}.\n" for key in keys))
        script.plan(ready.claude, [script.slice_(key, [key], [] if key == keys[0] else [keys[0]]) for key in keys], [])
        yield _counted(ready, "a 12-slice split", ready.comment("/split-prd", prd)[1])

        issue = github.open_issue("Add tax", "## Acceptance criteria\n\n- [ ] Tax is a fifth\n")
        pull = open_pull(github, TAX, f"Closes #{issue.number}")
        checks.job(github, pull.head, "test", "success")
        yield _counted(ready, "a check", pull.event())
        if len(prd.children) != 13 or checks.own(github, pull.head)[-1]["conclusion"] != "success":
            raise RuntimeError("The split or the check did not succeed.")
