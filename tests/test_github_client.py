import asyncio
import time

import pytest
from cryptography.hazmat.primitives import serialization

from bot.domain import Issue, Milestone
from bot.errors import GitHubError, SettingsError
from bot.services.github.auth import App
from bot.services.github.http import Pacer, Response, limit_wait
from bot.services.github.repo import Repo
from bot.settings import Settings
from bot.text.markers import IssueMarker, RunMarker
from tests.standins.github import INSTALLATION, REPO, openapi, private_key
from tests.standins.service import app_settings


@pytest.fixture
def repo(github, monkeypatch, tmp_path):
    for name, value in app_settings(tmp_path).items():
        monkeypatch.setenv(name, value)
    github.open_issue("An issue")
    return Repo(Settings(), REPO, App(Settings(), clock=github.now).installation(INSTALLATION))


def put(repo):
    return asyncio.run(repo.comments.put(1, RunMarker(key="k"), "Hello"))


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 502, "stored": True},
        {"status": None, "stored": True},
        {"status": 502, "times": 3},
        {"status": 403, "message": "You have exceeded a secondary rate limit", "headers": {"Retry-After": "0"}},
        {"status": 429, "headers": {"Retry-After": "0"}, "times": 2},
        {"status": 403, "headers": {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}},
    ],
    ids=str,
)
def test_a_write_happens_exactly_once_whatever_goes_wrong(repo, github, fault):
    github.fail("POST", "/comments$", **fault)
    assert [put(repo).id] == [comment.id for comment in github.issues[1].comments]


def test_a_write_follows_the_redirect_of_a_renamed_repository(repo, github):
    github.fail("POST", "/comments$", 307, headers={"Location": f"{github.shapes.base}/issues/1/comments"})
    assert put(repo).body.endswith("Hello")


def test_a_redirect_to_another_host_is_not_followed(repo, github):
    github.fail("POST", "/comments$", 307, headers={"Location": "http://127.0.0.1:9/elsewhere"})
    with pytest.raises(GitHubError, match="answered 307"):
        put(repo)


def test_a_run_of_61_minutes_renews_its_token_before_it_expires(repo, github, monkeypatch):
    put(repo)
    monkeypatch.setattr("time.time", lambda now=time.time: now() + 61 * 60)
    put(repo)
    assert len(github.requests("POST", "access_tokens")) == 2
    assert 401 not in [reply.status for _, _, reply in github.traffic]


def test_a_revoked_token_is_renewed(repo, github):
    put(repo)
    github.tokens.clear()
    assert put(repo).body.endswith("Hello")


@pytest.mark.parametrize("github_is_ahead", [-61, 61])
def test_the_jwt_is_accepted_when_the_clocks_differ_by_a_minute(repo, github, github_is_ahead):
    github.clock_offset = github_is_ahead
    assert put(repo).author == "wardmote[bot]"


def test_the_key_is_not_loaded_again_for_each_token(repo, github, monkeypatch):
    monkeypatch.setattr("jwt.algorithms.load_pem_private_key", lambda *_, **__: pytest.fail("loaded again"))
    assert put(repo).author == "wardmote[bot]"
    assert github.requests("POST", "access_tokens")


@pytest.mark.parametrize("kind", ["public", "encrypted", "cut short"])
def test_a_key_that_cannot_sign_is_refused_at_the_start(repo, monkeypatch, kind):
    key, pem = serialization.load_pem_private_key(private_key().encode(), None), serialization.Encoding.PEM
    texts = {
        "public": key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo),
        "encrypted": key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"word")
        ),
        "cut short": private_key().encode()[:500],
    }
    monkeypatch.setenv("WARDMOTE_PRIVATE_KEY", texts[kind].decode())
    with pytest.raises(SettingsError, match="the text of the App's PEM file"):
        App(Settings())


def test_thirty_writes_at_once_are_paced_to_one_a_second():
    pacer = Pacer(1.0)
    assert [pacer.reserve(now=1000) for _ in range(30)] == [0] * 5 + list(range(1, 26))


@pytest.mark.parametrize(
    ("status", "headers", "text", "seconds"),
    [
        (403, {"retry-after": "17"}, "", 17),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1300"}, "", 301),
        (429, {}, "", 120),
        (403, {}, "You have exceeded a secondary rate limit", 120),
        (403, {"x-ratelimit-remaining": "99"}, "Resource not accessible by integration", None),
    ],
)
def test_a_limit_is_waited_out_as_github_asks(status, headers, text, seconds):
    assert limit_wait(Response(status, headers, text), attempt=1, now=1000) == seconds


@pytest.mark.skipif(not openapi.available(), reason="needs GitHub's OpenAPI description: make openapi")
def test_traffic_that_breaks_githubs_description_is_noticed(repo, github):
    put(repo)
    request, _, reply = github.traffic[-1]
    request.body, reply.body = {"text": "Hello"}, reply.body | {"id": "seven"}
    assert len(openapi.violations(github)) == 2
    github.traffic.pop()


def test_an_issue_is_filed_with_its_assignees_and_its_milestone(repo, github):
    github.add_milestone("0.9", "closed"), github.add_milestone("1.0")
    marker = IssueMarker(parent=1, key="save")
    issue = asyncio.run(repo.issues.create(marker, "Save", "Text", [], None, assignees=["Writer"], milestone=2))
    assert (issue.assignees, issue.milestone) == (("writer",), Milestone(number=2, title="1.0"))
    assert [milestone.is_open for milestone in asyncio.run(repo.issues.milestones())] == [False, True]
    assert [asyncio.run(repo.issues.can_be_assigned(login)) for login in ("writer", "reader")] == [True, False]


def test_an_issue_that_an_earlier_release_stored_keeps_its_digest_as_a_steps_input():
    stored = {"id": 9, "number": 2, "title": "Save", "body": "", "author": "writer", "url": "", "labels": []}
    stored |= {"is_pull_request": False, "is_open": True, "not_planned": False, "assigned": True, "comments": 0}
    stored |= {"has_parent": False, "children": 0}
    issue = Issue.model_validate(stored)
    assert issue.model_dump(mode="json") == stored
    assert IssueMarker(parent=1, key="save").is_taken(issue)
