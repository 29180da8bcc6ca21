import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from bot import config
from bot.errors import SettingsError
from tests.standins.loopback import until
from tests.standins.usual import usual

ROOT = Path(__file__).parents[2]
WORKFLOW = ".github/workflows/wardmote.yml"
SCHEMA = Draft202012Validator(json.loads((ROOT / "docs/wardmote.schema.json").read_text()))


def test_a_repository_overrides_its_organisation_key_by_key():
    defaults = (
        b"limits: {calls: 9, cost_usd: 2}\n"
        b"done: {checks: [a, b], mode: advisory}\n"
        b"triage: {labels: {a: A, b: B}, fallback: a}"
    )
    merged = config.parse(
        b"limits: {calls: 5}\ndone:\n  checks: [c]\n  mode:\ntriage: {labels: {action-required: A, c: C}}", defaults
    )
    assert merged.limits.calls == 5
    assert merged.limits.cost_usd == 2
    assert merged.done.checks == ["c"]
    assert merged.done.mode == "advisory"
    assert (list(merged.triage.labels), merged.triage.fallback) == (["action-required", "c"], "action-required")


def test_the_organisations_defaults_are_used_and_its_mistake_names_its_file(world, github, claude):
    claude.usual = usual
    github.org_files[config.PATH] = "triage: {model: claude-opus-5-6}"
    assert "claude-opus-5-6" in world.say("/triage")[0]
    github.org_files[config.PATH] = "modle: x"
    assert "`acme/.github/.github/wardmote.yml` needs a correction" in world.say("/triage")[0]
    github.fail("GET", "/acme/.github/", 403, message="Resource protected")
    assert "left as it is" in world.say("/triage")[0]


@pytest.mark.parametrize(
    "text",
    [
        "limits:",
        "done: {rules: {ci: off, hitl: warn}}",
        "triage: {needs_action: reference}",
        "modle: x",
        "limits: {calls: many}",
        "limits: {calls: 0}",
        "done: {mode: on}",
        "debate: {seats: [{name: a}]}",
    ],
)
def test_the_schema_and_the_reader_agree(text):
    try:
        is_valid = bool(config.parse(text.encode()))
    except SettingsError:
        is_valid = False
    assert SCHEMA.is_valid(yaml.safe_load(text)) == is_valid


@pytest.mark.parametrize(
    ("settings", "is_disabled", "author"),
    [("", False, "github-actions[bot]"), ("responder: app", False, "wardmote[bot]"), ("", True, "wardmote[bot]")],
)
def test_with_both_installed_one_answers(world, github, service, settings, is_disabled, author):
    github.files |= {WORKFLOW: "", config.PATH: settings}
    github.disabled_workflows = {"wardmote.yml"} if is_disabled else set()
    event = world.comment("/help")
    if settings:
        world.action(event)
        assert (world.outputs()["status"], world.last.reactions) == ("skipped", [])
    service.start().deliver(event)
    until(service.runs_ended)
    if not settings and not is_disabled:
        assert world.last.reactions == []
        world.action(event)
    assert [comment.author for comment in world.issue.comments[1:]] == [author]
    assert len(world.replies()) == 1


def test_who_answers_is_no_matter_for_the_organisation_and_needs_no_readable_config(world, github):
    github.org_files[config.PATH] = "responder: app"
    assert "Set it in each repository" in world.say("/triage")[0]
    github.fail("GET", "/contents/", 403, message="Resource not accessible")
    assert "Wardmote's commands" in world.say("/help")[0]
