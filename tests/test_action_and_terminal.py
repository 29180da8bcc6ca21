import json
import os
import re
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
import yaml

from bot.registry import BY_NAME, TYPED
from bot.routing import route
from tests.debate import script
from tests.debate.script import OPENINGS, QUESTION
from tests.standins.github import REPO, openapi
from tests.standins.github.server import MANIFEST, Holder
from tests.standins.loopback import until
from tests.standins.service import WARDMOTE
from tests.world import steady

ROOT = Path(__file__).parents[1]
WORKFLOWS = [yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/workflows/wardmote*.yml")]
JOBS = {name: job for workflow in WORKFLOWS for name, job in workflow["jobs"].items()}
ACTION = yaml.safe_load((ROOT / "actions/run/action.yml").read_text())


def test_the_action_writes_a_summary_and_outputs(world, claude):
    script.full(claude)
    [reply] = world.say(f"/debate {QUESTION}")
    outputs = world.outputs()
    assert outputs.keys() == ACTION["outputs"].keys()
    assert outputs["status"] == "done"
    assert (
        outputs["comment-url"] == f"https://github.example/{REPO}/issues/1#issuecomment-{world.issue.comments[-1].id}"
    )
    assert json.loads(outputs["result"])["recommendation"] == "Keep the queue in PostgreSQL."
    assert 0 < float(outputs["cost-usd"]) < 0.1
    assert steady((world.folder / "summary.md").read_text()).strip() == reply


def test_each_job_runs_only_its_own_lane(world, claude):
    event = world.comment("/help\n/debate x")
    world.action(event, "--lane", "at-once")
    assert [reply[:9] for reply in world.replies()] == ["### Wardm"]
    script.settled(claude)
    world.action(event, "--lane", "in-turn")
    assert [reply[:9] for reply in world.replies()] == ["### Debat"]


def test_with_an_apps_token_the_action_knows_its_own_comments(world, github):
    github.tokens["app-token"] = Holder("helper[bot]", MANIFEST["default_permissions"])
    event = world.comment("/help")
    for _ in range(2):
        world.action(event, GITHUB_TOKEN="app-token", WARDMOTE_APP_SLUG="helper")
    assert len(world.replies()) == 1


def test_a_missing_key_gets_a_reply_that_says_how_to_add_it(world):
    assert world.action(world.comment("/debate x"), ANTHROPIC_API_KEY="").exit_code == 2
    assert "Set `ANTHROPIC_API_KEY`" in world.replies()[0]


def test_a_reply_that_cannot_be_posted_fails_the_job_and_is_kept_in_the_summary(world, claude, github):
    script.settled(claude)
    github.fail("PATCH", "/comments/", 403, message="Resource not accessible by integration")
    assert world.action(world.comment("/debate x")).exit_code == 1
    assert "Already settled" in (world.folder / "summary.md").read_text()
    assert "Working on" in world.replies()[0]


@pytest.mark.parametrize("name", TYPED)
@pytest.mark.parametrize("form", ["/{} x\r\nmore", "\n\n  /{}", "Hello!\n/{} x", "`/{}`"])
def test_the_workflows_conditions_let_every_command_and_hint_through(world, name, form):
    body = form.format(name.title())
    [invocation] = route(*world.comment(body))
    job = JOBS[BY_NAME[invocation.command].lane]
    needles = re.findall(r"contains\(github\.event\.comment\.body, '([^']+)'\)", job["if"])
    assert any(needle in body.lower() for needle in needles)  # `contains` ignores letter case


def test_the_workflow_queues_commands_but_not_cancel():
    assert JOBS["in-turn"]["concurrency"]["queue"] == "max"
    assert JOBS["checks"]["concurrency"]["queue"] == "max"
    assert not any("concurrency" in part for part in (*WORKFLOWS, JOBS[BY_NAME["cancel"].lane]))


def test_no_expression_is_put_into_a_script():
    steps = [*ACTION["runs"]["steps"], *(step for job in JOBS.values() for step in job["steps"])]
    assert [step["run"] for step in steps if "${{" in step.get("run", "")] == []


@pytest.mark.skipif(not openapi.available(), reason="needs GitHub's OpenAPI description: make openapi")
def test_the_manifest_asks_for_permissions_and_events_that_exist():
    permissions = json.loads(openapi.REST.read_bytes())["components"]["schemas"]["app-permissions"]["properties"]
    assert all(level in permissions[name]["enum"] for name, level in MANIFEST["default_permissions"].items())
    hooks = json.loads(openapi.WEBHOOKS.read_bytes())["webhooks"].values()
    assert set(MANIFEST["default_events"]) <= {hook["post"]["x-github"]["subcategory"] for hook in hooks}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["debate"], "There is no question"),
        (["debate", "x" * 70_000], "at most 65536 characters"),
        (["debate", "x", "--issue", "1"], "`--issue` needs `--repo"),
        (["debate", "x", "--repo", "shop"], "OWNER/NAME"),
        (["debate", "x", "--repo", REPO, "--issue", "99"], "has no issue 99"),
        (["debate", "x", "--model", "sonnet"], "must be a Claude id"),
        (["cancel"], "press Ctrl+C"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_wrong_usage_exits_2_and_says_what_to_type(world, arguments, said):
    result = world.terminal(*arguments, "--json", GH_TOKEN="maintainer-token")
    assert result.exit_code == 2
    assert said in json.loads(result.stdout)["error"]
    assert said in result.stderr


def test_the_terminal_reads_the_config_of_the_checkout(world, claude, monkeypatch):
    for folder in (".git", ".github", "src"):
        (world.folder / folder).mkdir()
    (world.folder / ".github/wardmote.yml").write_text("model: claude-opus-5-6")
    monkeypatch.chdir("src")
    script.settled(claude)
    assert "claude-opus-5-6" in world.terminal("debate", "x").stdout


def test_ctrl_c_leaves_no_comment_that_claims_to_be_working(world, claude):
    never = threading.Event()
    script.settled(claude, hold=never)
    command = [WARDMOTE, "debate", "x", "--repo", REPO, "--issue", "1"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits that it is ignored
    with subprocess.Popen(command, env=os.environ | {"GH_TOKEN": "maintainer-token"}, preexec_fn=heed) as process:
        until(lambda: len(claude.calls) == 3)
        process.send_signal(signal.SIGINT)
    never.set()
    assert process.returncode == 1
    assert "It was interrupted." in world.replies()[0]


def test_an_answer_prints_where_only_ascii_can(world, claude):
    script.settled(claude)
    result = subprocess.run(
        [WARDMOTE, "debate", "Café?"], env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True
    )
    assert result.stdout.startswith(b"### Debate: Caf\\xe9?")


def test_a_model_cannot_send_escape_codes_to_the_terminal(world, claude):
    claude.expect("Opening", OPENINGS["B"] | {"position": "Stay\x1b]0;title\x07"}, times=3)
    assert "\x1b" not in world.terminal("debate", "x").stdout


def test_every_command_is_a_subcommand_and_help_imports_no_sdk(world):
    assert all(name in world.terminal("--help").stdout for name in TYPED)
    probe = "import sys, bot.entrances.cli, bot.entrances.action; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout.split()
    assert {"anthropic", "dbos", "github", "fastapi"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("lane", "typed", "minutes", "wait"),
    [("at-once", "/help", "", 9), ("checks", "/done", "", 44), ("in-turn", "/debate x", "20", 19)],
)
def test_a_job_does_not_sleep_past_its_time_limit(world, github, lane, typed, minutes, wait):
    for verb in ("GET", "POST"):
        github.fail(verb, "", 403, headers={"Retry-After": str(60 * wait)}, times=99)
    assert world.action(world.comment(typed), "--lane", lane, WARDMOTE_JOB_MINUTES=minutes).exit_code == 1
    summary = (world.folder / "summary.md").read_text()
    assert f"would pass this job's time limit. Run the job again in {wait} min." in summary


def test_each_job_tells_wardmote_its_own_time_limit():
    told = {
        name: step["with"]["timeout-minutes"]
        for name, job in JOBS.items()
        for step in job["steps"]
        if "lane" in step.get("with", {})
    }
    assert told == {name: job["timeout-minutes"] for name, job in JOBS.items() if name != "relay"}
