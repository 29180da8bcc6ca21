import json
import re
import shutil
from types import SimpleNamespace

import pytest
from inline_snapshot import snapshot

from tests.standins.github import REPO
from tests.standins.service import app_settings
from tests.standins.usual import usual


@pytest.fixture
def healthy(world, github, claude):
    claude.usual = usual
    github.files[".github/workflows/wardmote-work.yml"] = ""
    github.required_checks["ruleset"] = ["Definition of done"]
    github.hook.send = lambda event: SimpleNamespace(status_code=202)
    github.hook.deliver(("ping", {}))
    return world


def examine(world, **settings):
    result = world.terminal("doctor", "--repo", REPO, "--json", **app_settings(world.folder) | settings)
    unwell = {
        found["check"]: found["message"]
        for found in json.loads(result.stdout)
        if found["status"] in ("failed", "warning")
    }
    return result.exit_code, unwell


def test_a_healthy_app_passes_and_nothing_is_changed(healthy, github):
    result = healthy.terminal("doctor", "--repo", REPO, **app_settings(healthy.folder))
    assert result.exit_code == 0
    assert re.sub(r"Version [\d.]+\d", "Version N", result.stdout.replace(str(healthy.folder), "")) == snapshot("""\
ok       credentials     The App `wardmote`.
ok       clock           It agrees with GitHub's.
ok       permissions     All that `app.yml` asks for.
ok       events          All that `app.yml` asks for.
ok       webhook         The last delivery arrived.
ok       config          It is valid, and the App answers commands.
ok       model           `claude-sonnet-5-6` answers.
ok       database        SQLite, to be created at `/data/wardmote.sqlite`.
ok       git             Version N.
ok       sandbox         Code runs on each repository's own runners.
ok       required check  "Definition of done" is required on the default branch.
""")
    assert [request.path for request in github.requests("POST")] == ["/api/v3/app/installations/7007/access_tokens"]
    assert not (healthy.folder / "data").exists()


@pytest.mark.parametrize(
    ("harm", "settings", "check", "fix"),
    [
        (None, {"WARDMOTE_APP_ID": "1"}, "credentials", "a current key of the App"),
        (None, {"WARDMOTE_WEBHOOK_SECRET": ""}, "credentials", "Set `WARDMOTE_WEBHOOK_SECRET`"),
        (lambda github: github.installed.clear(), {}, "credentials", "Install the App on `acme/shop`"),
        (None, {"WARDMOTE_ALLOWED_ACCOUNTS": "other"}, "credentials", "WARDMOTE_ALLOWED_ACCOUNTS"),
        (lambda github: setattr(github, "clock_offset", 120), {}, "clock", "behind GitHub. Turn on NTP"),
        (
            lambda github: github.granted["permissions"].update(checks="read"),
            {},
            "permissions",
            "The App lacks `checks: write`. Add that",
        ),
        (
            lambda github: setattr(github, "accepted", github.granted | {"events": ["issues"]}),
            {},
            "events",
            "An owner must accept",
        ),
        (
            lambda github: github.files.update({".github/wardmote.yml": "modle: x"}),
            {},
            "config",
            "Did you mean `model`?",
        ),
        (lambda github: github.hook.log[0].update(status_code=401), {}, "webhook", "the same webhook secret"),
        (None, {"ANTHROPIC_API_KEY": "wrong"}, "model", "rejected `ANTHROPIC_API_KEY`"),
        (None, {"WARDMOTE_DATABASE_URL": "mysql://a/b"}, "database", "must be `postgresql://"),
        (None, {"PATH": "/nowhere"}, "git", "Install git 2.33 or later"),
    ],
)
def test_each_failure_comes_with_its_fix(healthy, github, harm, settings, check, fix):
    if harm:
        harm(github)
    status, unwell = examine(healthy, **settings)
    assert (status, list(unwell)) == (1, [check])
    assert fix in unwell[check]


def test_an_older_app_or_older_workflows_are_told_what_they_cannot_hear(healthy, github):
    github.granted["events"].remove("pull_request_review_comment")
    github.files[".github/workflows/wardmote.yml"] = "name: Wardmote"
    status, unwell = examine(healthy)
    assert (status, list(unwell)) == (0, ["events", "config"])
    assert "The App lacks `pull_request_review_comment`. Add that under" in unwell["events"]
    assert "no mentions or reviews. Run `wardmote init` again" in unwell["config"]
    github.files[".github/workflows/wardmote-reviews.yml"] = "name: Wardmote reviews"
    assert list(examine(healthy)[1]) == ["events"]


def test_an_app_that_runs_code_needs_bubblewrap(healthy):
    (healthy.folder / "git").symlink_to(shutil.which("git"))
    status, unwell = examine(healthy, WARDMOTE_RUN_CODE="true", PATH=str(healthy.folder))
    assert (status, list(unwell)) == (1, ["sandbox"])
    assert "Install bubblewrap" in unwell["sandbox"]


def test_a_check_that_is_not_required_is_a_warning_and_branch_protection_counts(healthy, github):
    github.required_checks["ruleset"] = ["CI"]
    status, unwell = examine(healthy)
    assert (status, "Settings > Rules" in unwell["required check"]) == (0, True)
    github.required_checks["protection"] = ["Definition of done"]
    assert examine(healthy) == (0, {})


def test_with_a_token_it_examines_the_action(healthy):
    printed = healthy.terminal("doctor", "--repo", REPO, GH_TOKEN="maintainer-token").stdout
    assert "A token of `maintainer`" in printed
    assert "no workflow is active" in printed
