"""The steps of a GitHub workflow, and what decides whether each runs and can fail the build."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from bot.commands.done.rules.shell import Limits, Script
from bot.config.bounded_yaml import BoundedLoader

_NEVER = re.compile(r"false|0|!always\(\)|github\.event_name *== *'(workflow_dispatch|schedule)'")
_ALWAYS = re.compile(r"none|true|always\(\)|success\(\)|! *cancelled\(\)|github\.repository\w* *==[^&|]*")
_COMMAND_INPUTS = ("command", "run", "args", "arguments")
_MAIN_BRANCHES = {"main", "master", "develop", "dev", "trunk", "*", "**"}


class _WorkflowLoader(BoundedLoader):
    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        # A generated workflow can have thousands of steps. A short one cannot stand for as many through aliases.
        self.most_values = min(50_000, len(stream))


def load_yaml(text: str) -> Any:
    return yaml.load(text, _WorkflowLoader)


def workflow_scripts(text: str) -> Iterator[Script]:
    """Yield each step of a workflow, and each job that calls another workflow."""
    workflow = load_yaml(text)
    triggers = _triggers(workflow.get("on", workflow.get(True)))  # YAML 1.1 reads `on` as true
    jobs = workflow.get("jobs", {})
    never = {name for name, job in jobs.items() if _never_runs(job)}
    for job in jobs.values():
        is_held_up = not never.isdisjoint(as_list(job.get("needs"))) and "if" not in job
        counts = triggers is not None and _counts(job) and not is_held_up
        limits = {**(triggers or {}), **_conditions(job, "the job's")}
        shell = (
            _default_shell(job) or _default_shell(workflow) or ("pwsh" if "windows" in str(job.get("runs-on")) else "")
        )
        matrix = _matrix(job)
        if "uses" in job:
            yield Script("", (_script(job),), counts)
        for step in job.get("steps", []):
            used = {key: matrix[key] for key in re.findall(r"matrix\.[\w-]+", _script(step)) if key in matrix}
            yield _step(step, counts, shell, {**limits, **used})


def action_scripts(text: str) -> Iterator[Script]:
    """Yield each step of a composite action."""
    for step in load_yaml(text).get("runs", {}).get("steps", []):
        yield _step(step, True, "", {})


def _step(step: Any, counts: bool, shell: str, limits: Limits) -> Script:
    shell = str(step.get("shell", shell))
    return Script(
        str(step.get("name", "")) if "run" in step else "",
        (_script(step),),
        counts and _counts(step) and not re.match(r"(true|echo|cat)\b", shell),
        stops=not re.fullmatch(r"(ba)?sh \{0\}", shell),
        has_pipefail=shell not in ("", "sh") and ("{0}" not in shell or "pipefail" in shell),
        limits={**limits, **_conditions(step, "the step's")},
    )


def _script(step: Any) -> str:
    """Return the script that a step runs itself or hands to an action, or else the action's name."""
    if "run" in step:
        return str(step["run"])
    given = " ".join(str(value) for key, value in (step.get("with") or {}).items() if key in _COMMAND_INPUTS)
    action = str(step.get("uses")).partition("@")[0]
    tool = re.search("cargo|gradle", action)
    return f"{tool[0]} {given}" if tool else given or f"uses {action}"


def _triggers(on: Any) -> Limits | None:
    """Return the filters that hold a workflow back from some changes, or None if it runs for none."""
    events = {name: on[name] or {} for name in on} if isinstance(on, dict) else {name: {} for name in as_list(on)}
    if "tags" in events.get("push", ()) and not any(key.startswith("branches") for key in events["push"]):
        del events["push"]
    usual = ("workflow_call", "pull_request", "pull_request_target", "merge_group", "push")
    event = next((name for name in usual if name in events), None)
    if event is None:
        return None
    filters = {key: frozenset(as_list(value)) for key, value in events[event].items() if isinstance(value, list | str)}
    is_usual = {
        "paths": False,
        "types": "synchronize" in filters.get("types", ()) or event == "merge_group",
        "branches": event != "push" and not _MAIN_BRANCHES.isdisjoint(filters.get("branches", ())),
        "branches-ignore": _MAIN_BRANCHES.isdisjoint(filters.get("branches-ignore", ())),
    }
    return {f"`{key}`": values for key, values in filters.items() if not is_usual.get(key, True)}


def _conditions(part: Any, whose: str) -> Limits:
    found = {key: _expression(part, key) for key in ("if", "continue-on-error")}
    return {
        f"{whose} `{key}`": frozenset([_without_numbers(value)])
        for key, value in found.items()
        if value != "false" and not _ALWAYS.fullmatch(value)
    }


def _matrix(job: Any) -> Limits:
    strategy = job.get("strategy")  # either can be an expression
    matrix = strategy.get("matrix") if isinstance(strategy, dict) else None
    lists = matrix.items() if isinstance(matrix, dict) else ()
    return {
        f"matrix.{key}": frozenset(map(_without_numbers, as_list(values)))
        for key, values in lists
        if not re.search("^os$|version|python|node|ruby|php|java|^go$|toolchain", str(key))
    }


def _without_numbers(text: str) -> str:
    """Return the text without its numbers, as projects take up and drop versions all the time."""
    return re.sub(r"\d[\d.x]*", "", text)


def _default_shell(part: Any) -> str:
    return str(part.get("defaults", {}).get("run", {}).get("shell", ""))


def _counts(part: Any) -> bool:
    return not _never_runs(part) and _expression(part, "continue-on-error") != "true"


def _never_runs(part: Any) -> bool:
    condition = _expression(part, "if")
    return "||" not in condition and any(_NEVER.fullmatch(term.strip()) for term in condition.split("&&"))


def _expression(part: Any, key: str) -> str:
    return str(part.get(key)).strip("${} \n").lower()


def as_list(value: Any) -> list[str]:
    """Return a setting that may be missing, one value or a list, as a list."""
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)] if value else []
