"""The prompts and the replies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, Literal

from bot.commands.split_prd import rules
from bot.commands.split_prd.backlog import Backlog, Pending, State
from bot.commands.split_prd.plan import Drift, Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.rules import Fault
from bot.commands.split_prd.schemas import Slice
from bot.domain import Issue
from bot.text import templates
from bot.text.secrets import redact

prompt = partial(templates.prompt, "bot.commands.split_prd")
reply = partial(templates.reply, "bot.commands.split_prd")


@dataclass
class FilingOutcome:
    """The issues that filing created, updated and closed, and whether any links could not be made."""

    created: list[int] = field(default_factory=list)
    updated: list[int] = field(default_factory=list)
    closed: list[int] = field(default_factory=list)
    unattached: bool = False
    as_text: bool = False


@dataclass
class SplitReport:
    """What a run of `/split-prd` came to, from which its reply and its JSON are made."""

    state: Literal["planned", "faulty", "waiting", "filed", "unchanged"]
    prd: Prd
    plan: Plan
    backlog: Backlog
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reason: str = ""
    drift: Drift | None = None
    outcome: FilingOutcome = field(default_factory=FilingOutcome)
    parent: Issue | None = None
    """The PRD's issue. It is set only in a terminal, whose user must be told where the plan is kept."""


def names(backlog: Backlog) -> dict[str, str]:
    """Return a reference such as `#12` for each filed slice, by key."""
    return {key: f"#{number}" for key, number in backlog.numbers.items()}


def qa_additions(old: State, new: State, prd: Prd) -> str:
    """Return the text to add below a QA issue that people have edited, so that new checks and constraints reach it."""
    before, plan = old.rest or Plan(), new.rest or Plan()
    checks = [check for check in plan.qa_checks if check not in before.qa_checks]
    constraints = prd.pick(plan.aside("constraint") - before.aside("constraint"))
    return (
        "\n\n" + reply("qa_additions", checks=checks, constraints=constraints, prd=prd) if checks or constraints else ""
    )


def comment(report: SplitReport) -> str:
    """Return the reply that shows the plan and what became of it, in Markdown."""
    ordered, backlog = rules.in_order(report.plan), report.backlog
    named = {slice_.key: str(position) for position, slice_ in enumerate(ordered, 1)}
    if report.state in ("filed", "unchanged"):
        named |= names(backlog)
    closed = {key for key, filed in backlog.slices.items() if not filed.issue.is_open}
    open_ = named.keys() - closed
    return reply(
        "result",
        **vars(report),
        slices=ordered,
        named=named,
        listed=lambda keys: templates.Trusted(", ".join(named[key] for key in keys if key in named)),
        ready=[s for s in ordered if s.key in open_ and open_.isdisjoint(s.blocked_by)],
        abandoned=[filed for filed in backlog.slices.values() if filed.issue.not_planned and not filed.issue.is_open],
        fate={slice_.key: _fate(slice_, report) for slice_ in ordered},
        dropped=[filed for key, filed in backlog.slices.items() if key not in report.plan.by_key],
        last=rules.last_slices(report.plan),
        graph=templates.Trusted(graph(ordered, named, rules.last_slices(report.plan))),
        divisions=rules.divide(report.plan, report.prd) if len(ordered) > rules.MAX_SLICES else [],
        accounted=len((report.plan.built | report.plan.aside()) & report.prd.passages.keys()),
    )


def data(report: SplitReport) -> dict[str, Any]:
    """Return the report as data for JSON output, with a ledger of where each passage went."""
    plan, numbers = report.plan, report.backlog.numbers
    aside = {id_: group.disposition for group in plan.set_aside for id_ in group.passages}
    builders: dict[str, list[str]] = {}
    for slice_ in plan.slices:
        for id_ in slice_.passages:
            builders.setdefault(id_, []).append(slice_.key)
    return {
        "state": report.state,
        "slices": [s.model_dump(mode="json") | {"issue": numbers.get(s.key)} for s in rules.in_order(plan)],
        "qa": {"checks": list(plan.qa_checks), "issue": report.backlog.qa.issue.number if report.backlog.qa else None},
        "ledger": [
            {"id": id_, "line": passage.line, "disposition": "built" if id_ in builders else aside.get(id_)}
            | {"slices": builders.get(id_, [])}
            for id_, passage in report.prd.passages.items()
        ],
        "faults": [fault.model_dump() for fault in report.faults],
        **{name: value for name, value in asdict(report.outcome).items() if isinstance(value, list)},
    }


def progress(backlog: Backlog, pending: Pending | None) -> str:
    """Return the text of the PRD's progress comment."""
    issues = [filed.issue for filed in backlog]
    ready = [filed.issue for filed in backlog if filed.issue.is_open and backlog.is_ready(filed.state)]
    return reply("progress", issues=issues, ready=ready, status=pending.status if pending else None)


def _fate(slice_: Slice, report: SplitReport) -> str:
    """Return a few words on what this plan does to a slice, for a reply where there was a backlog before it."""
    filed = report.backlog.slices.get(slice_.key)
    if filed is None or filed.issue.number in report.outcome.created:
        return "new"
    if filed.touched:
        stale = not report.prd.passages.keys() >= set(slice_.passages)
        return f"kept ({filed.touched}{'; its PRD text has changed' if stale else ''})"
    return "updated" if filed.issue.number in report.outcome.updated or filed.state.slice != slice_ else "unchanged"


def graph(slices: Sequence[Slice], named: Mapping[str, str], last: Sequence[str]) -> str:
    """Return a Mermaid flowchart of which slice blocks which, ending in the final QA."""
    nodes = {slice_.key: f"s{position}" for position, slice_ in enumerate(slices, 1)}
    lines = ["flowchart TD"]
    for slice_ in slices:
        title = redact(slice_.title)
        label = f"{named[slice_.key].lstrip('#')} · {title[:48]}{'…' if title[48:] else ''}"
        text = re.sub(r"[^\w ·…,.-]", lambda match: f"#{ord(match[0])};", label)  # Mermaid's own escape
        lines.append(
            f'  {nodes[slice_.key]}["{text}"]' if slice_.kind == "afk" else f'  {nodes[slice_.key]}{{{{"{text}"}}}}'
        )
        lines += [f"  {nodes[key]} --> {nodes[slice_.key]}" for key in slice_.blocked_by if key in nodes]
    return "\n".join([*lines, '  qa{{"Final QA"}}', *(f"  {nodes[key]} --> qa" for key in last)])
