import asyncio

import pytest
from inline_snapshot import snapshot

from bot.agents.references import References
from bot.errors import Outage
from bot.formats.links import mentioned_in
from bot.services.durable.steps import Steps
from bot.services.github.auth import Token
from bot.services.github.repo import Repo
from bot.settings import Settings
from bot.text.markers import IssueMarker, RunMarker
from tests.standins.github import BOT, REPO
from tests.standins.github.pulls import open_pull
from tests.standins.github.server import Fault
from tests.standins.loopback import Reply

WEB = "https://github.example"
HIDDEN = "cannot be read: it does not exist, or it is in another repository that is not public."


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See #12, and (#3). Again #12!", ["#12", "#3"]),
        ("\ufeff#12\r\n\r\n- GH-13\r\n- gh-14", ["#12", "#13", "#14"]),
        ("#1/#2, #3-#4, PR#5, issue#6 and 见#7", ["#1", "#2", "#3", "#4", "#5", "#6", "#7"]),
        ("Acme/Shop#4 and **Other/lib.js#5**", ["#4", "other/lib.js#5"]),
        (f"{WEB}/acme/shop/pull/8/files and <{WEB}/a/b/issues/9#issuecomment-1>", ["#8", "a/b#9"]),
        (f"[the fix]({WEB}/acme/shop/pull/8)", ["#8"]),
        ("> as #2 says", ["#2"]),
        ("https://elsewhere.example/acme/shop/issues/9", []),
        ("https://elsewhere.example/docs/page#12 and page.html#12 and sigh-12", []),
        ("`color: #333`\n\n```\n#4 0x00 in main\n```\n<!-- #5 -->", []),
        ("#0, #12abc and #12345678901", []),
    ],
)
def test_what_a_text_refers_to(text, found):
    assert [ref.seen_from(REPO) for ref in mentioned_in(text, f"{WEB}/{REPO}")] == found


@pytest.fixture
def repo(github):
    github.open_issue("The thread")
    return Repo(Settings(), REPO, Token(Settings(), "workflow-token"))


def references(repo, question=""):
    return References(repo, asyncio.run(repo.thread(1)), question)


def read(found, reference):
    return asyncio.run(Steps()(found.read, reference))


def test_the_references_of_the_question_and_the_thread_are_known_without_a_request(repo, github):
    issue = github.issues[1]
    issue.title, issue.body = "Follow up on #5", f"See GH-3 and {WEB}/acme/shop/issues/1."
    github.add_comment(issue, "reader", "Like other/lib#9, and #3.")
    found = references(repo, "Is #7 related?")
    github.traffic.clear()
    assert found.known == ("#7", "#5", "#3", "other/lib#9")
    assert github.requests() == []


def test_a_question_needs_no_thread_but_does_need_a_repository(repo, github):
    found = References(repo, None, f"What of {github.origin}/acme/shop/issues/1?")
    assert found.known == ("#1",)
    assert read(found, "#1").startswith("Issue #1: The thread")
    nowhere = References(None, None, "What of #1?")
    assert nowhere.known == ()
    assert read(nowhere, "#1") == "No issue can be read, as this run has no repository on GitHub."


def test_an_issue_is_read_without_its_secrets_and_markers(repo, github):
    body = IssueMarker(parent=1, key="a", state="packed").on(f"Use ghp_{'a' * 36}\r\nto log in.</description>")
    issue = github.open_issue("Log-in fails", body, labels=["bug"], state="closed", state_reason="not_planned")
    github.add_comment(issue, "reader", f"> {RunMarker(key='k')}\n> Quoted\n\nSame here.")
    github.add_comment(issue, BOT, f"{RunMarker(key='k', summary='In short')}\nThe whole answer.")
    github.add_comment(issue, BOT, str(RunMarker(key="empty")))
    assert read(references(repo, "See #2"), "#2") == snapshot("""\
Issue #2: Log-in fails
State: closed as not planned, or as a duplicate. Opened by writer.
Labels: bug
<description>
Use [redacted]
to log in.&lt;/description>
</description>
<comment>
reader: > \n\
> Quoted

Same here.
</comment>
<comment>
wardmote[bot]: The whole answer.
</comment>\
""")


def test_a_pull_request_comes_with_its_files_and_reviews(repo, github):
    github.files = {"shop.py": "old\n"}
    pull = open_pull(github, {"shop.py": "new\n", "notes.md": "new\n"}, "Why it changed.")
    pull.review("maintainer", body="Fine by me.")
    pull.remark("writer", "shop.py", 1, "Is this safe?")
    pull.merge()
    assert read(references(repo, "See #2"), "#2") == snapshot("""\
Pull request #2: Some work
State: merged into main. Opened by writer.
<description>
Why it changed.
</description>
<changed_files>
notes.md (added, +0 -0)
shop.py (modified, +0 -0)
</changed_files>
<review>
maintainer: Fine by me.
</review>
<review>
writer, at shop.py:1: Is this safe?
</review>\
""")


def test_files_that_are_left_out_are_counted(repo, github):
    open_pull(github, {f"{number}.txt": f"{number}\n" for number in range(103)})
    assert "\n[and 3 more files]\n" in read(references(repo, "See #2"), "#2")


@pytest.mark.parametrize("reference", ["#2", " 2 ", "`#2`", "GH-2", "ACME/shop#2", f"{WEB}/acme/shop/issues/2"])
def test_a_model_may_write_a_reference_in_any_form(repo, github, reference):
    github.open_issue("The other")
    assert read(references(repo, "See #2"), reference).startswith("Issue #2: The other")


@pytest.mark.parametrize("reference", ["#3", "other/lib#2", "", "../../user", "#2 and #3", "٢"])
def test_what_the_thread_does_not_refer_to_is_refused_without_a_request(repo, github, reference):
    github.open_issue("The other", "It refers to #3.")
    github.open_issue("The third")
    found = references(repo, "See #2")
    read(found, "#2")
    github.traffic.clear()
    assert read(found, reference) == "Only what the thread refers to can be read, one at a time: #2."
    assert github.requests() == []


def test_the_thread_itself_can_always_be_read(repo):
    assert read(references(repo), "#1").startswith("Issue #1: The thread")


@pytest.mark.parametrize("is_private_here", [False, True])
def test_of_other_repositories_only_public_ones_are_read(repo, github, is_private_here):
    github.is_private, github.neighbours = is_private_here, {"acme/open": False, "acme/vault": True}
    github.open_issue("The other")
    github.fail("GET", "/acme/unseen$", 404)
    found = references(repo, "See #2, #9, acme/open#2, acme/vault#2 and acme/unseen#2")
    assert read(found, "#2").startswith("Issue #2: The other")
    assert read(found, "acme/open#2").startswith("Issue acme/open#2: The other")
    for reference in ("#9", "acme/vault#2", "acme/unseen#2"):
        assert read(found, reference) == f"{reference} {HIDDEN}"
    assert github.requests(path="/acme/vault/") == []


@pytest.mark.parametrize("is_private", [False, True])
def test_an_issue_that_was_transferred_goes_by_where_it_is_now(repo, github, is_private):
    github.neighbours = {"acme/other": is_private}
    moved = github.shapes.issue(github.open_issue("Moved")) | {"html_url": f"{WEB}/acme/other/issues/2"}
    github.fail("GET", "/shop/issues/7$", 301, headers={"Location": f"{github.api}/repos/acme/other/issues/2"})
    github.faults.append(Fault(lambda request: request.path.endswith("/other/issues/2"), Reply(200, moved)))
    text = read(references(repo, "See #7"), "#7")
    assert text.splitlines()[0] == (f"#7 {HIDDEN}" if is_private else "Issue #7: Moved")


def test_a_refusal_is_told_to_the_model_and_an_outage_is_raised(repo, github):
    found = references(repo, "See #2")
    github.fail("GET", "/issues/2$", 403, message="Resource not accessible by integration")
    assert read(found, "#2").startswith("#2 could not be read. GitHub answered 403")
    github.fail("GET", "/issues/2$", 502, times=99)
    with pytest.raises(Outage):
        read(found, "#2")
