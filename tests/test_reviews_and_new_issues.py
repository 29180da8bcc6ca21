"""Commands in a review's body, on a diff's lines, and in a new issue's text."""

import pytest

from bot.routing import route
from bot.text.markers import IssueMarker
from tests.debate import script
from tests.standins.github import BOT, reviews
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until

TAX = "RATE = 19\n\n\ndef tax(net):\n    return net * RATE // 100\n"
DEBATE = "/debate Should this round down? --no-code"
ONLY_COMMANDS = ("--lane", "in-turn")


@pytest.fixture
def pull(github):
    return open_pull(github, {"tax.py": TAX, ".env": "PIN=7391\n"})


def typed(event):
    return [(asked.command, asked.arguments, asked.actor) for asked in route(*event) if asked.actor]


def opened(github, body, by="writer", **more):
    return github.event("issues", github.open_issue("A title", body, by), by, {"action": "opened", **more})


@pytest.mark.parametrize(
    ("body", "commands"),
    [
        ("/debate Which?\r\n\r\nWe run 200 jobs a minute.", [("debate", "Which?")]),
        ("/split-prd\n# Wish lists\n\nUsers save items.\n\n/triage", [("split-prd", ""), ("triage", "")]),
        ("<!-- Type\n/debate\nto start one -->\n```\n/ship\n```", []),
        (f"{IssueMarker(parent=1, key='S1')}\n/ship", []),
        (None, []),
    ],
)
def test_a_command_in_a_new_issue_takes_its_own_line(github, body, commands):
    assert typed(opened(github, body)) == [(*command, "writer") for command in commands]


def test_an_issue_that_is_a_bots_or_is_edited_or_transferred_runs_nothing(github):
    issue = github.open_issue("Old", "Text")
    name, payload = opened(github, "/ship")
    assert typed((name, payload | {"changes": {"old_issue": {"number": 7}}})) == []
    assert typed(opened(github, "/ship", BOT)) == typed(github.edit_event(issue, "/ship", "writer")) == []


def test_an_edit_of_a_review_runs_only_what_it_adds_on_the_editors_permission(pull):
    assert typed(pull.review("writer", body="/status")) == [("status", "", "writer")]
    assert typed(reviews.comment_on_lines(pull, "writer", "/status", "tax.py")) == [("status", "", "writer")]
    for edit, post in ((reviews.edit_review, pull.reviews[0]), (reviews.edit_on_lines, pull.remarks[0])):
        assert typed(edit(pull, post, "/status\n/help", "reader")) == [("help", "", "reader")]
    assert typed(pull.review(BOT, body="/ship")) == typed(reviews.comment_on_lines(pull, BOT, "/ship", "tax.py")) == []


def test_a_new_issues_command_is_answered_once(world, github, claude):
    script.settled(claude)
    event = opened(github, "/debate\n\nRedis or PostgreSQL?")
    for _ in range(2):
        world.action(event, *ONLY_COMMANDS)
    [reply] = world.replies()
    assert ("Already settled" in reply, github.issues[2].reactions) == (True, ["eyes"])
    assert "Redis or PostgreSQL?" in claude.calls[0].shared


def test_a_command_on_lines_is_given_them_and_its_own_thread_and_is_answered_there(world, claude, pull):
    reviews.comment_on_lines(pull, "maintainer", "Elsewhere: a name.", "tax.py")
    reviews.comment_on_lines(pull, "maintainer", "Cents get lost.", "tax.py", 4, 5)
    first = pull.remarks[-1]
    event = reviews.comment_on_lines(pull, "writer", DEBATE, reply_to=first)
    script.settled(claude)
    for _ in range(2):
        world.action(event)
    [reply] = world.replies()
    assert ("Already settled" in reply, pull.issue.comments) == (True, [])
    assert pull.remarks[-1]["in_reply_to_id"] == first["id"]
    assert pull.reactions == {event[1]["comment"]["id"]: ["eyes"]}
    told = claude.calls[0].shared
    assert f"on lines 4 to 5 of tax.py, as of commit {pull.head[:7]}" in told
    assert ("+    return net * RATE // 100" in told, "maintainer, on the commented lines: Cents get lost." in told) == (
        True,
        True,
    )
    assert "Elsewhere" not in told


def test_the_lines_of_a_secrets_file_reach_no_model(world, claude, pull):
    script.settled(claude)
    world.action(reviews.comment_on_lines(pull, "writer", DEBATE, ".env"))
    assert "Already settled" in world.replies()[0]
    assert ("line 1 of .env" in claude.calls[0].shared, "7391" in claude.calls[0].shared) == (True, False)


def test_an_answer_whose_thread_was_deleted_goes_to_the_conversation(world, claude, pull):
    claude.expect("Opening", lambda call: pull.remarks.clear() or script.OPENINGS["B"], times=3)
    world.action(reviews.comment_on_lines(pull, "writer", DEBATE, "tax.py"))
    assert "Already settled" in world.replies()[0]
    assert len(pull.issue.comments) == 1


def test_a_command_that_was_deleted_while_it_waited_spends_nothing(world, pull):
    event = reviews.comment_on_lines(pull, "writer", DEBATE, "tax.py")
    pull.remarks.clear()
    world.action(event)
    assert world.replies() == ["**`/debate` was cancelled.** Its review comment was deleted."]


def test_cancel_on_lines_stops_runs_anywhere_on_the_pull_request(world, pull):
    waiting = world.comment(DEBATE, on=pull.issue)
    world.action(reviews.comment_on_lines(pull, "writer", "/cancel", "tax.py"))
    said, link = world.replies()
    assert "will not start" in said
    assert link.startswith("`/cancel` is answered [in the conversation](https://github.example/")
    world.action(waiting)
    assert "was cancelled" in world.replies()[0]


def test_a_sign_off_in_a_review_says_where_it_counts(world, pull):
    world.action(pull.review("maintainer", body="/done sign-off"), "--lane", "checks")
    assert any("only as a comment in the conversation" in reply for reply in world.replies())


@pytest.mark.parametrize("where", ["review", "line"])
def test_a_stranger_is_told_once_however_long_the_thread_is(world, github, pull, where):
    for _ in range(250):
        github.add_comment(pull.issue, "stranger", "More.")
        pull.remark("stranger", "tax.py", 1, "More.")
    for replies in (1, 0):
        github.traffic.clear()
        if where == "review":
            world.action(pull.review("stranger", "COMMENTED", DEBATE), *ONLY_COMMANDS)
        else:
            world.action(reviews.comment_on_lines(pull, "stranger", DEBATE, "tax.py"))
        assert ["needs write access" in reply for reply in world.replies()] == [True] * replies
        assert len(github.requests("GET", "/comments$")) == 1


def test_a_relayed_review_is_read_from_github(world, pull):
    for event in (pull.review("reader", body="/help"), reviews.comment_on_lines(pull, "reader", "/help", "tax.py")):
        world.action(reviews.relayed(pull, event))
        assert world.replies()[0].startswith("### Wardmote's commands")
    assert (len(pull.issue.comments), len(pull.remarks)) == (1, 2)


def test_a_relays_title_cannot_name_another_persons_or_an_old_or_a_foreign_post(world, github, pull):
    other = open_pull(github, {"tax.py": TAX}, branch="other")
    github.clock_offset = -2 * 86_400
    old = reviews.comment_on_lines(pull, "writer", "/help", "tax.py")[1]["comment"]
    github.clock_offset = 0
    others = reviews.comment_on_lines(pull, "maintainer", "/help", "tax.py")[1]["comment"]
    foreign = reviews.comment_on_lines(other, "writer", "/help", "tax.py")[1]["comment"]
    event = reviews.comment_on_lines(pull, "writer", "Fine.", "tax.py")
    for id_ in (old["id"], others["id"], foreign["id"], 1, "../../issues/1"):
        assert world.action(reviews.relayed(pull, event, id=id_)).exit_code == 0
    assert (world.replies(), github.requests("POST")) == ([], [])


def test_the_app_killed_just_after_its_reply_on_lines_posts_no_second(world, github, claude, pull, service):
    script.settled(claude)
    github.on("POST", "/replies$", service.kill)
    event = reviews.comment_on_lines(pull, "writer", DEBATE, "tax.py")
    service.start().deliver(event)
    until(lambda: len(pull.remarks) == 2 and service.process.poll() is not None)
    assert service.start().deliver(event).json() == {"started": []}
    until(lambda: service.runs_ended() >= 1)
    [reply] = world.replies()
    assert "Already settled" in reply
