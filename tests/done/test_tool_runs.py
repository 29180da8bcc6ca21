"""A criterion that a tool passes, against what CI really runs."""

import pytest

from bot.commands.done.rules import tool_runs
from bot.commands.done.snapshot import Criterion
from bot.domain import Change, Reported
from tests.done.test_judge import CLOSES, answer, asks

CI = ".github/workflows/ci.yml"
CLEAN = Criterion(id="C1", text="mypy is clean", status="met", reason="So it is.")
OUTCOMES = {
    "runs": ("met", "So it is."),
    "never": ("needs-human", "No command that can fail the checks runs `mypy`."),
    "unknown": ("met", "So it is. Code could not confirm that the checks run `mypy`."),
}


def workflow(command):
    steps = ["uses: actions/checkout@v4", "run: pip install mypy pytest", f"run: {command}"]
    return "on: pull_request\njobs:\n  test:\n    steps:\n" + "".join(f"      - {step}\n" for step in steps)


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("uv run mypy . && pytest", "runs"),
        ("tox -e py312-mypy", "runs"),
        ("python -m pytest", "never"),
        ("mypy . || true", "never"),
        ("mypy --version", "never"),
        ("make lint", "unknown"),
        ("ruff check . && ./scripts/check", "unknown"),
    ],
)
def test_a_tool_is_looked_for_in_a_workflow_and_under_verify(command, outcome):
    change = Change(path=CI, old_path=CI, before=None, after=workflow(command))
    for runs in (tool_runs.of_workflows([change]), tool_runs.of_verify([command])):
        checked = tool_runs.checked(CLEAN, runs)
        assert (checked.status, checked.reason, checked.checks) == (*OUTCOMES[outcome], ("CI",))


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        (Reported(name="Mypy (3.12)", state="passed", workflow="CI"), "runs"),
        (Reported(name="mypy", state="skipped", workflow="CI"), "never"),
        (Reported(name="ci/circleci: lint", state="passed"), "unknown"),
    ],
)
def test_a_tool_is_looked_for_in_the_names_of_checks(check, outcome):
    checked = tool_runs.checked(CLEAN, tool_runs.of_verify(["pytest"]).plus(tool_runs.of_checks([check])))
    assert (checked.status, checked.reason) == OUTCOMES[outcome]


def test_green_ci_that_never_runs_the_tool_leaves_the_criterion_to_a_person(gate):
    asks(gate, "mypy is clean")
    gate.github.files[CI] = workflow("pytest")
    gate.claude.expect("Judgement", answer(checks=["CI"]))
    gate.open(body=CLOSES)
    assert gate.hear() == "action_required"
    assert "| needs human | No command that can fail the checks runs `mypy`." in gate.summary
    assert gate.hear(gate.pull.review("maintainer")) == "success"
    gate.skim()
