"""A backlog is found whole, and in as few requests, however many other issues and pull requests there are."""

import asyncio
import json

import pytest

from bot.formats import links
from bot.services.github.http import Http
from tests.split_prd import script
from tests.split_prd.script import FILED, PRD, SHARE, backlog
from tests.split_prd.test_crashes import Killed
from tests.split_prd.test_stored_formats import STORED
from tests.standins.github import REPO
from tests.standins.github.pulls import open_pull
from tests.standins.github.server import Fault
from tests.standins.loopback import Reply, until

ACTION = "github-actions[bot]"
SIZES = pytest.mark.parametrize("others", [100, 20_000])
SERVERS = pytest.mark.parametrize("has_relations", [True, False], ids=["sub-issues", "no-sub-issues"])


def crowd(github, count=100, author="reader"):
    for _ in range(count):
        github.open_issue("Something else", author=author)


def sent(world, event):
    before = len(world.github.traffic)
    assert world.action(event).exit_code == 0
    return world.github.requests()[before:]


def listings(requests):
    """Return how many of these requests read a list of issues, pull requests or labels. The rest must be few."""
    assert len(requests) < 50
    reads = [request for request in requests if request.verb == "GET" or request.path.endswith("/graphql")]
    return sum(read.path.endswith(("issues", "/timeline", "/pulls", "/labels", "/graphql")) for read in reads)


def hide_mentions(github):
    """As GitHub does from some tokens, and from all for a moment."""

    def comments_alone():
        events = [github.shapes.comment(comment) for comment in github.issues[1].comments]
        return Reply(body=[event | {"event": "commented"} for event in events])

    github.faults.append(Fault(lambda request: request.path.endswith("/1/timeline"), comments_alone, times=1_000))


def titles(github):
    return [issue.title for issue in github.issues.values() if issue.body.startswith("<!-- wardmote:issue:")]


TITLES = ["Save a product to a wish list", "Remove from a wish list", "Share a wish list", "Final QA: Wish lists"]


@pytest.mark.parametrize(("others", "requests"), [(0, 1), (100, 3), (20_000, 3)])
@SERVERS
def test_closing_a_slice_takes_the_same_requests_at_any_size(world, claude, github, has_relations, others, requests):
    github.has_relations = has_relations
    script.good(claude)
    world.say("/split-prd")
    crowd(github, others, author=ACTION)
    assert listings(sent(world, github.close_event(github.issues[2], by="writer"))) == requests
    assert world.replies()[0].startswith("**Progress: 1 of 4 issues closed.**\nReady: #3, #4.")


@SIZES
def test_splitting_an_old_prd_takes_the_same_requests_at_any_size(world, claude, github, others):
    crowd(github, others, author=ACTION)
    github.labels += [f"area-{number}" for number in range(others)]
    script.good(claude)
    assert listings(sent(world, world.comment("/split-prd"))) == 4
    assert world.replies()[0].startswith("### Filed 3 slices")


def test_a_stranger_who_comments_as_wardmote_does_not_have_their_issues_listed(world, claude, github):
    github.add_comment(world.issue, "stranger", '<!-- wardmote:run:1 {"key":"backlog"} -->')
    crowd(github, 2_000, author="stranger")
    script.good(claude)
    assert listings(sent(world, world.comment("/split-prd"))) == 4
    assert world.replies()[1].startswith("### Filed 3 slices")


@SIZES
def test_splitting_again_takes_the_same_requests_at_any_size(filed, claude, github, others):
    crowd(github, others, author=ACTION)
    filed.issue.body = PRD.replace("by a link", "by email") + "\n## More\n\n- A shopper can rename the list.\n"
    script.amendment(claude, [SHARE | {"title": "Share by email"}, script.slice_("rename", ["can rename"], ["save"])])
    script.review(claude)
    assert listings(sent(filed, filed.comment("/split-prd"))) == 16
    filed.replies()
    assert titles(github) == [*TITLES[:2], "Share by email", TITLES[3], "Rename from a wish list"]


@pytest.mark.parametrize(("command", "requests"), [("/status", 4), ("/ship all", 7)])
@pytest.mark.parametrize(("issues", "pulls"), [(100, 0), (20_000, 250)])
def test_status_and_the_loop_take_the_same_requests_at_any_size(filed, github, command, requests, issues, pulls):
    pull = open_pull(github, {"a.py": "pass"}, "Closes #2")
    for _ in range(pulls):
        open_pull(github, {}, head=pull.head)
    crowd(github, issues)
    assert listings(sent(filed, filed.comment(command))) == requests
    assert {"/status": "Review #6, for #2.", "/ship all": "merge the work on #2."}[command] in filed.replies()[0]


def test_a_slice_is_in_review_only_while_an_open_pull_request_would_close_it(filed, github):
    github.branches["next"] = github.files
    stacked = open_pull(github, {"a.py": "pass"}, "Fixes #2", base="next")
    open_pull(github, {}, "Like #3, but `closes #3` is only code", head=stacked.head)
    open_pull(github, {}, "Closes #4", head=stacked.head).issue.state = "closed"
    open_pull(github, {}, head=stacked.head).sidebar.append(github.issues[5])
    filed.say("/status")
    assert [row["pull"] for row in json.loads(filed.outputs()["result"])["issues"]] == [6, None, None, 9]


def test_a_description_that_mentions_a_slice_is_parsed_off_the_event_loop(filed, github, monkeypatch):
    parsed = []

    def closed_by(text, url):
        with pytest.raises(RuntimeError, match="no running event loop"):
            asyncio.get_running_loop()
        parsed.append(text)
        return []

    open_pull(github, {"a.py": "pass"}, "Like #2 and #3", author="stranger", fork=True)
    monkeypatch.setattr(links, "closed_by", closed_by)
    filed.say("/status")
    assert parsed == ["Like #2 and #3"]


@pytest.mark.parametrize("reason", ["completed", "reopened"])
@pytest.mark.parametrize("others", [0, 20_000])
def test_a_strangers_copy_of_a_slice_costs_two_requests_at_most(filed, github, others, reason):
    crowd(github, others)
    copy = github.open_issue("Mine", github.issues[2].body, author="stranger")
    assert len(sent(filed, github.close_event(copy, by="stranger", reason=reason))) <= 2
    assert backlog(github)[:4] == FILED


def test_in_the_app_a_strangers_copy_costs_two_requests_and_stands_in_for_no_real_slice(world, claude, github, service):
    script.good(claude)
    service.start().deliver(world.comment("/split-prd"))
    until(service.runs_ended)
    copy, before = github.open_issue("Mine", github.issues[2].body, author="stranger"), len(github.traffic)
    service.deliver(github.close_event(copy, by="stranger"))
    until(lambda: service.runs_ended() == 3)
    assert len(github.traffic) - before == 2

    github.clock_offset, github.seconds = 1, 0.1  # so that the stranger's runs still wait when the real ones come
    service.deliver(github.close_event(copy, by="stranger"))
    service.deliver(github.close_event(github.issues[2], by="writer"))
    until(lambda: service.runs_ended() == 7)
    assert world.replies()[-1].startswith("**Progress: 1 of 4 issues closed.**")


@pytest.mark.parametrize("shows_mentions", [True, False])
@pytest.mark.parametrize("created", [1, 3])
@SERVERS
def test_a_split_that_died_as_it_created_an_issue_files_none_twice(
    world, claude, github, monkeypatch, has_relations, created, shows_mentions
):
    send = Http._send

    def dying(self, verb, *arguments):
        response = send(self, verb, *arguments)
        if len(github.issues) == 1 + created:
            raise Killed
        return response

    github.has_relations = has_relations
    monkeypatch.setattr(Http, "_send", dying)
    script.good(claude)
    event = world.comment("/split-prd")
    with pytest.raises(Killed):
        world.action(event)
    crowd(github)
    if not shows_mentions:
        hide_mentions(github)
    world.action(event)
    world.replies()
    assert titles(github) == TITLES


def test_an_issue_that_nothing_leads_to_is_found_when_filing_goes_on(filed, claude, github):
    """Its elders show in the timeline, so only the unfinished plan tells that there may be more."""
    filed.issue.body += "\n## More\n\n- A shopper can rename the list.\n"
    script.amendment(claude, [script.slice_("rename", ["can rename"], ["save"])])
    script.review(claude)
    github.has_relations = False
    github.fail("POST", "/issues$", 403, stored=True)
    filed.say("/split-prd")
    github.issues[6].body = github.issues[6].body.replace("Part of #1.", "")
    crowd(github)
    filed.say("/split-prd")
    assert titles(github) == [*TITLES, "Rename from a wish list"]


def test_the_service_killed_as_it_created_an_issue_that_nothing_leads_to_files_none_twice(
    world, claude, github, service
):
    github.has_relations = False
    script.good(claude)
    github.on("POST", "/issues$", service.kill)
    service.start().deliver(world.comment("/split-prd"))
    service.process.wait(60)
    crowd(github)
    hide_mentions(github)
    service.start()
    until(service.runs_ended)
    world.replies()
    assert titles(github) == TITLES


@pytest.mark.parametrize("by", [ACTION, "maintainer"])
@pytest.mark.parametrize("trace", ["sub-issues", "mentions", "comment"])
def test_a_released_backlog_is_found_by_any_one_trace(world, github, trace, by):
    if trace == "comment":
        github.add_comment(world.issue, by, '<!-- wardmote:run:1 {"key":"backlog","status":"done"} -->\nProgress')
    slices = [github.open_issue(i["title"], i["body"], by, labels=list(i["labels"])) for i in STORED["issues"]]
    github.has_relations = trace == "sub-issues"
    world.issue.children += slices if trace == "sub-issues" else []
    if trace != "mentions":
        hide_mentions(github)
    crowd(github)
    assert "has not changed" in world.say("/split-prd")[-1]


def test_a_new_issue_is_found_before_its_mention_reaches_the_timeline(world, claude, github):
    github.has_relations = False
    crowd(github)
    script.good(claude)
    world.say("/split-prd")
    qa = github.issues[105]
    qa.body = qa.body.replace("Part of #1.", "")
    assert world.say("/status")[0].startswith("### 0 of 4 issues closed")


def test_an_issue_of_another_repository_is_no_slice(filed, github):
    crowd(github)
    theirs = github.shapes.issue(github.issues[2]) | {"state": "closed", "repository_url": f"{github.api}/repos/a/b"}
    github.faults.append(Fault(lambda request: request.path.endswith("/sub_issues"), Reply(body=[theirs])))
    assert filed.say("/status")[0].startswith("### 0 of 4 issues closed")


def split_file(world, token="maintainer-token"):
    (world.folder / "prd.md").write_text(PRD)
    before = len(world.github.traffic)
    result = world.terminal("split-prd", "prd.md", "--repo", REPO, "--json", GH_TOKEN=token)
    world.replies()
    return json.loads(result.stdout)["result"]["state"], listings(world.github.requests()[before:])


@SIZES
def test_a_files_issue_is_found_in_the_same_requests_at_any_size(world, claude, github, others):
    crowd(github, others)
    script.good(claude)
    first = split_file(world)
    crowd(github)
    assert first == ("filed", 5)
    assert split_file(world) == split_file(world, "workflow-token") == ("unchanged", 12)


@pytest.mark.parametrize(
    ("token", "searched"),
    [
        ("maintainer-token", Reply(body={"total_count": 0, "incomplete_results": False, "items": []})),
        ("workflow-token", Reply(body={"total_count": 0, "incomplete_results": True, "items": []})),
        ("workflow-token", Reply(422, {"message": "Validation Failed"})),
    ],
    ids=["lags", "times-out", "refuses"],
)
def test_a_files_issue_is_found_when_search_fails(world, claude, github, token, searched):
    script.good(claude)
    split_file(world)
    crowd(github)
    github.faults.append(Fault(lambda request: "/search/" in request.path, searched))
    assert split_file(world, token)[0] == "unchanged"
