"""The GitHub Action: runs what the workflow's event asks for, and writes a step summary and outputs."""

import asyncio
import json
import os
import secrets
import time
from pathlib import Path
from typing import TYPE_CHECKING

from bot.command import Invocation
from bot.domain import ACTIONS_BOT, HostKind
from bot.entrances import relayed
from bot.errors import SettingsError
from bot.registry import BY_NAME
from bot.routing import branches, comments, route

if TYPE_CHECKING:
    from bot.runner import Outcome

_JOB_MINUTES = {"at-once": 10, "checks": 45, "triage": 45, "mail": 45, "work": 60, "in-turn": 300, "all": 360}
"""The time limit to assume for each lane's job where it does not state its own, as GitHub tells no step."""


def act(lane: str) -> int:
    """Run this lane's commands for the job's event, write the summary and outputs, and return the exit code."""
    invocations = [i for i in _invocations() if _is_in(lane, BY_NAME[i.command].lane)]
    # A job that only answers commands may have no permission to write checks, and must not fail for that.
    answers_commands = lane == "all" and _required("GITHUB_EVENT_NAME") in ("issues", "issue_comment")
    beside = [i for i in invocations if answers_commands and BY_NAME[i.command].quiet]
    outcomes, others = (
        asyncio.run(_run(lane, [i for i in invocations if i not in beside], beside)) if invocations else ([], [])
    )
    summaries = [_summary(outcome) for outcome in (*outcomes, *others) if outcome.markdown or not _is_quiet(outcome)]
    _append("GITHUB_STEP_SUMMARY", "\n\n---\n\n".join(summaries) or "Wardmote had nothing to do.")
    main = _main(outcomes)
    outputs = {
        "status": main.status if main else "skipped",
        "comment-url": (main and main.url) or "",
        "result": json.dumps(main.result if main else None),
        "cost-usd": _total_cost([*outcomes, *others]),
    }
    # A patch is too large for an output, so a job that works for the App uploads this file.
    if main and BY_NAME[main.command].lane == "work":
        Path(_required("RUNNER_TEMP"), "wardmote-report.json").write_text(main.model_dump_json(), encoding="utf-8")
        outputs["result"] = "null"
    for name, value in outputs.items():
        end = secrets.token_hex(16)
        _append("GITHUB_OUTPUT", f"{name}<<{end}\n{value}\n{end}")
    print(f"Wardmote: {outputs['status']} {outputs['comment-url']}".strip())
    if main and main.failed:
        return 2 if main.status == "misconfigured" else 1
    return 0


def _is_in(asked: str, lane: str) -> bool:
    return asked == lane or (asked == "all" and lane != "mail")


def _main(outcomes: list["Outcome"]) -> "Outcome | None":
    """Return the outcome that gives the job its outputs: the first that failed, or else the last.

    Among those that did not fail, one with a result is preferred, and then one that answers a person.
    """
    failed = [outcome for outcome in outcomes if outcome.failed]
    telling = [outcome for outcome in reversed(outcomes) if outcome.result != {}]
    asked = [outcome for outcome in reversed(outcomes) if outcome.markdown and not _is_quiet(outcome)]
    return next(
        iter([*failed, *(outcome for outcome in asked if outcome in telling), *telling, *asked, *outcomes]), None
    )


def _is_quiet(outcome: "Outcome") -> bool:
    return BY_NAME[outcome.command].quiet


def _invocations() -> list[Invocation]:
    try:
        payload = json.loads(Path(_required("GITHUB_EVENT_PATH")).read_bytes())
    except (OSError, ValueError) as error:
        raise SettingsError(f"`GITHUB_EVENT_PATH` is not a readable JSON file: {error}") from None
    if isinstance(payload, dict):
        payload["repository"] = {"full_name": _required("GITHUB_REPOSITORY")}
    name = _required("GITHUB_EVENT_NAME")
    if run := relayed.relay_run(name, payload):
        return asyncio.run(_relayed(run))
    return route(name, payload)


async def _relayed(run: relayed.RelayRun) -> list[Invocation]:
    from bot.services.github.auth import Token
    from bot.services.github.repo import Repo
    from bot.settings import Settings

    settings = Settings.load()
    repo = Repo(settings, _required("GITHUB_REPOSITORY"), Token(settings, _required("GITHUB_TOKEN").strip()))
    payload = await relayed.payload_of(run, repo)
    return [*comments.route(run.event, payload), *branches.route(run.event, payload)] if payload else []


async def _run(lane: str, *groups: list[Invocation]) -> list[list["Outcome"]]:
    # Most events need no work, and end before these are imported.
    from bot import runner
    from bot.services import logs
    from bot.services.git.clones import Clones
    from bot.services.github.auth import Token
    from bot.settings import Settings

    settings = Settings.load()
    logs.configure(settings)
    login = settings.app_login or ACTIONS_BOT
    token = Token(settings, _required("GITHUB_TOKEN").strip(), login)
    for_models, for_github = _deadlines(settings.job_minutes or _JOB_MINUTES[lane])
    host = runner.Host(
        kind=HostKind.ACTION,
        settings=settings,
        account=token,
        clones=Clones(settings),
        on_progress=print,
        deadline=for_models,
        github_deadline=for_github,
    )
    return [await runner.run_all(invocations, host) for invocations in groups]


def _deadlines(job_minutes: float) -> tuple[float, float]:
    """Return when to stop waiting for models, and a little later for GitHub, so that the reply can still be posted.

    The margin is also for the job's earlier steps, whose length is not known.
    """
    seconds = 60 * job_minutes
    margin = min(max(120, seconds / 10), seconds / 2)
    models_end = time.monotonic() + seconds - margin
    return models_end, models_end + min(30, margin / 2)


def _summary(outcome: "Outcome") -> str:
    if outcome.status == "skipped":
        return f"`/{outcome.command}` was already answered, or is for the App or someone else, so it did not run."
    if not outcome.markdown:
        return f"`{outcome.command}` ran, and had no reply to post."
    is_posted = outcome.url or _is_quiet(outcome)
    return outcome.markdown + ("" if is_posted else "\n\nThis reply could not be posted. The log says why.")


def _total_cost(outcomes: list["Outcome"]) -> str:
    spends = [outcome.spend for outcome in outcomes]
    if any(spend.cost_usd is None or spend.interrupted for spend in spends):
        return "unknown"
    return f"{sum(spend.cost_usd or 0 for spend in spends):.4f}"


def _required(variable: str) -> str:
    if not os.environ.get(variable):
        raise SettingsError(f"`{variable}` is not set. `wardmote action` is meant to run in a GitHub Actions job.")
    return os.environ[variable]


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text + "\n")
