"""`/ship all` and `/status`."""

import json

import pytest
from inline_snapshot import snapshot

from bot.text.markers import LoopMarker, RunMarker
from tests.ship.conftest import CONFIG, FINISH, RED, UNDERSTOOD, write
from tests.split_prd import script
from tests.standins.github import checks, jobs
from tests.standins.github.pulls import open_pulls
from tests.standins.loopback import until
from tests.standins.messages import Scripted

SLICES = (script.SAVE, script.REMOVE, script.slice_("share", ["can share"], ["save"]))
GIVE_UP = [("give_up", {"why": "Which page?"})]
DOCS = [UNDERSTOOD, write("README.md", "Wish lists\n"), FINISH]
FOR_A_PERSON = {"evidence": [], "explanation": "Only a person can see it.", "status": "needs-human"}


def split(shop, slices=SLICES):
    shop.prd = shop.github.open_issue("Wish lists", script.PRD)
    shop.github.clock_offset += 10
    script.scouting(shop.claude)
    script.plan(shop.claude, slices)
    script.review(shop.claude)
    shop.world.action(shop.github.label_event(shop.prd, "prd", "writer"))
    shop.world.replies()


def built(shop, name):
    test = f"from shop.{name} import {name}\n\n\ndef test_{name}():\n    assert {name}(['a']) == 1\n"
    stub, logic = (f"def {name}(items: list[str]) -> int:\n    return {value}\n" for value in ("0", "len(items)"))
    shop.turns(
        [UNDERSTOOD, write(f"tests/test_{name}.py", test), write(f"shop/{name}.py", stub), RED],
        [write(f"shop/{name}.py", logic), FINISH],
    )


def loop(shop):
    shop.world.replies()
    return [c.body.split("\n")[2] for c in shop.prd.comments if '"ship-all/' in c.body][-1]


def merge(shop, pull):
    pull.merge()
    number = int(pull.branch.rpartition("-")[2])
    shop.world.action(shop.github.close_event(shop.github.issues[number], "maintainer"))


def test_a_prd_goes_from_its_label_to_merged_pull_requests_until_only_the_qa_issue_is_left(shop):
    github = shop.github
    github.files[CONFIG] += "  typecheck: mypy --cache-dir /tmp/mypy --strict shop\n"
    split(shop)

    def judged(name):
        cited = {"path": f"shop/{name}.py", "line": 2, "quote": "return len(items)"}
        met = {"evidence": [cited], "explanation": "It counts.", "status": "met"}
        shop.claude.expect("Judgement", met, to=name, times=2)  # `/ship` asks, and then the check

    def pass_ci(pull):
        checks.job(github, pull.head, "test", "success")
        shop.world.action(checks.workflow(github, pull.head, "success"))
        assert checks.own(github, pull.head)[-1]["conclusion"] == "success"

    built(shop, "save")
    judged("save")
    shop.world.action(shop.world.comment("/ship all", on=shop.prd))
    assert loop(shop) == "**`/ship all` is waiting** for you to merge the work on #4. It then goes on."
    assert "Every page must load in under a second" in shop.claude.asked("Turn")[0].shared
    assert shop.world.say("/status", on=shop.prd) == snapshot(
        [
            """\
### 0 of 4 issues closed

**Waiting for a person**

- Review #8, for #4.

| Issue | State | Assignees | Pull requests |
|---|---|---|---|
| #4 Save a product to a wish list | 🟦 In review |  | #8 open |
| #5 Remove from a wish list | ⬛ Blocked by #4 |  |  |
| #6 Share from a wish list | ⬛ Blocked by #4 |  |  |
| #7 Final QA: Wish lists | ⬛ Blocked |  |  |

```mermaid
flowchart TD
  s1["4 · Save a product to a wish list"]
  s2["5 · Remove from a wish list"]
  s1 --> s2
  s3["6 · Share from a wish list"]
  s1 --> s3
  qa{{"Final QA"}}
  s2 --> qa
  s3 --> qa
  style s1 fill:#0969da,color:#fff
  style s2 fill:#57606a,color:#fff
  style s3 fill:#57606a,color:#fff
  style qa fill:#57606a,color:#fff
```\
"""
        ]
    )

    for name in ("remove", "share"):
        built(shop, name)
        judged(name)
    pass_ci(first := shop.pull)
    merge(shop, first)
    assert loop(shop).endswith("merge the work on #5, #6. It then goes on.")
    assert [len(call.body["messages"]) for call in shop.claude.asked("Turn")] == [1, 3] * 3
    for pull in open_pulls(github):
        pass_ci(pull)
        merge(shop, pull)
    assert loop(shop).startswith("**`/ship all` has stopped.** Only work that needs a person is left")
    assert [issue.title for issue in shop.prd.children if issue.state == "open"] == ["Final QA: Wish lists"]
    assert {"shop/save.py", "shop/remove.py", "shop/share.py"} <= github.files.keys()
    assert "- Do the final QA in #7." in shop.world.say("/status", on=shop.prd)[0]


FREE = [slice_ | {"blocked_by": []} for slice_ in SLICES]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("ship: {loop_slices: 1}", "its cap of 1, set by `ship.loop_slices`"),
        ("ship: {loop_cost_usd: 0.02}", "its cost cap, set by `ship.loop_cost_usd`"),
    ],
)
def test_the_loop_stops_at_its_cap_and_says_which(shop, config, said):
    shop.github.files[CONFIG] += config
    split(shop, FREE)
    shop.turns([*DOCS, ("bash", {"command": "#" * 6_000})])
    shop.claude.usual = lambda call: Scripted("Judgement", FOR_A_PERSON)  # `/ship` asks only if its cap has room
    shop.world.action(shop.world.comment("/ship all", on=shop.prd))
    assert said in loop(shop)
    assert len(open_pulls(shop.github)) == 1
    assert all("afk" in issue.labels for issue in shop.prd.children[:3])


def test_a_slice_that_fails_is_left_to_a_person_and_the_loop_goes_on(shop):
    split(shop, FREE)
    shop.turns(GIVE_UP, GIVE_UP, GIVE_UP)
    shop.world.action(shop.world.comment("/Ship all.", on=shop.prd))
    assert "Only work that needs a person" in loop(shop)
    shop.world.say("/status", on=shop.prd)
    states = [row["state"] for row in json.loads(shop.world.outputs()["result"])["issues"]]
    assert states == ["person", "person", "person", "blocked"]


def test_a_fault_that_would_befall_every_slice_stops_the_loop(shop):
    split(shop, FREE)
    shop.github.files[CONFIG] += "  setup: 'false'\n"
    shop.world.action(shop.world.comment("/ship all", on=shop.prd))
    assert "#4 did not finish. The base cannot be set up. Change `verify.setup`" in loop(shop)
    assert "\n```\n" in next(comment.body for comment in shop.prd.comments if '"ship-all/' in comment.body)
    assert all("afk" in issue.labels for issue in shop.prd.children[:3])


@pytest.mark.parametrize("how", ["cancel", "access"])
def test_a_waiting_loop_ends_on_cancel_or_when_its_starter_loses_access(shop, how):
    split(shop)
    shop.turns(DOCS)
    shop.claude.expect("Judgement", FOR_A_PERSON, times=2)
    shop.world.action(shop.world.comment("/ship all", on=shop.prd))
    if how == "cancel":
        shop.world.action(shop.world.comment("/cancel", "maintainer", shop.prd), "--lane", "at-once")
        assert loop(shop) == "**`/ship all` has stopped.** `maintainer` cancelled it."
    else:
        shop.github.access["writer"] = "read"
    merge(shop, shop.pull)
    assert "has stopped" in loop(shop)


def test_the_loop_waits_for_a_pull_request_that_a_person_must_open(shop):
    shop.github.actions_may_open_pulls = False
    split(shop)
    shop.turns(DOCS)
    shop.claude.expect("Judgement", FOR_A_PERSON)
    shop.world.action(shop.world.comment("/ship all", on=shop.prd))
    assert "is waiting** for you to merge the work on #4" in loop(shop)


def test_closing_the_slice_of_a_job_that_died_lets_the_loop_go_on(shop):
    split(shop)
    marker = RunMarker(key="ship-all/comment-1")
    state = LoopMarker(by="writer", at=shop.github.timestamp(), most_slices=5, most_usd=20, started=(4,), current=4)
    shop.github.add_comment(shop.prd, "github-actions[bot]", f"{marker}\n{state}\nWorking")
    shop.turns(GIVE_UP, GIVE_UP)
    shop.world.action(shop.github.close_event(shop.github.issues[4], "maintainer"))
    assert "Only work that needs a person" in loop(shop)


def test_in_the_app_the_loop_goes_from_one_job_to_the_next_and_books_their_spend(shop, service):
    shop.github.files[jobs.PATH] = "on: workflow_dispatch"
    split(shop, FREE)
    service.start().deliver(shop.world.comment("/ship all", on=shop.prd))
    for count in (1, 2, 3):
        until(lambda: sum("runners" in c.body for i in shop.prd.children for c in i.comments) == count)  # noqa: B023
        report = {"result": {"exit": "gave-up"}, "spend": {"model": "claude-sonnet-5-6", "calls": 1, "cost_usd": 1.5}}
        service.deliver(jobs.finish(shop.github, jobs.dispatched(shop.github)[-1], json.dumps(report)))
    until(lambda: "has stopped" in loop(shop))
    assert "3 of at most 5 slices, and $4.50 of $20" in shop.prd.comments[-1].body
    shop.world.replies()


def test_a_blocked_slice_is_declined_even_where_github_has_no_links(shop):
    shop.github.has_relations = False
    split(shop)
    assert "This slice is blocked" in shop.ship(on=shop.github.issues[5])
    assert "for a person" in shop.ship("/ship now", on=shop.github.issues[7])


def test_both_say_where_they_work(shop):
    assert "works on a PRD" in shop.ship("/ship all")
    assert "works on a PRD" in shop.ship("/status")
