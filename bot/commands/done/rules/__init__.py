"""The rules, each a pure function from a snapshot to findings, and the verdict that they add up to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from bot.analysis.proof import Proof, ran_nothing
from bot.commands.done.alterations import Alteration
from bot.commands.done.review import Accounted
from bot.commands.done.rules import accounts, ci, ci_criteria, linked, skills, unknowns
from bot.commands.done.rules.approval import criterion_reasons, hitl_reasons
from bot.commands.done.rules.gates import audit_gates
from bot.commands.done.rules.logic import logic_without_tests
from bot.commands.done.rules.shortcuts import shortcuts
from bot.commands.done.rules.weakened_tests import audit
from bot.commands.done.snapshot import AWAITED, Consent, Criterion, Finding, Gap, PullRequest, Snapshot
from bot.config import Done, Level
from bot.domain import Value
from bot.text.markers import digest

Verdict = Literal["done", "not-done", "needs-human", "undetermined", "pending"]
"""The outcome of an evaluation. Only a pull request can be `pending`."""

_ENFORCED = (None, "block")  # a rule that only warns cannot hold a change back by being unknown, either


class Evaluation(Value):
    """The verdict on a change, with the criteria, findings and gaps that led to it."""

    verdict: Verdict
    criteria: tuple[Criterion, ...]
    findings: tuple[Finding, ...]
    undetermined: tuple[str, ...]
    """A message for each thing that could not be evaluated."""
    notes: tuple[str, ...]
    alterations: tuple[Accounted, ...] = Field(default=(), exclude_if=lambda accounted: not accounted)
    """What the change does to the tests that needs an account, the gravest first."""
    gaps: tuple[Gap, ...] = Field(default=(), exclude=True)
    waived: tuple[tuple[str, Consent], ...] = Field(default=(), exclude=True)
    awaits_ci: bool = Field(default=False, exclude=True)
    awaits_proof: bool = Field(default=False, exclude=True)
    proof: Proof | None = Field(default=None, exclude_if=lambda proof: proof is None)
    pending: tuple[str, ...] = Field(default=(), exclude=True)
    unapproved_ci: tuple[str, ...] = Field(default=(), exclude=True)
    unreported_ci: tuple[str, ...] = Field(default=(), exclude=True)
    """Sentences that say what CI has yet to show."""
    awaits_approval: bool = Field(default=False, exclude=True)
    approval_reasons: tuple[str, ...] = Field(default=(), exclude=True)
    """Sentences that say what the awaited approval is for."""
    approval: Consent | None = Field(default=None, exclude=True)
    """The approval or sign-off of this commit, if one was needed and given."""


def evaluate(snapshot: Snapshot, config: Done) -> Evaluation:
    """Apply every rule to the snapshot, set aside what was waived, and return the verdict."""
    levels, pull = config.rules, snapshot.pull or PullRequest(commit="")
    needs_tests = any(file.is_source for file in snapshot.files)
    about_ci = [c.id for c in snapshot.criteria if snapshot.pull and ci_criteria.follows_ci(c)]
    needs_ci = bool(about_ci) or "decision record" not in pull.exemptions
    standing = ci.standing(
        pull.ci, config.checks, may_start=pull.ci_may_start, needs_tests=needs_tests, needs_ci=needs_ci
    )
    judged = [ci_criteria.with_ci(c, standing, pull.ci) if c.id in about_ci else c for c in snapshot.criteria]
    criteria = [_consented(criterion, pull) for criterion in judged]

    statuses = {criterion.status for criterion in criteria if levels.criteria in _ENFORCED}
    reckoning = audit_tests(snapshot, config)
    raised = _findings(snapshot, config, criteria, standing, reckoning.findings)
    unknown = list(
        unknowns.gaps(
            snapshot,
            unjudged="undetermined" in statuses,
            needs_checks=levels.ci in _ENFORCED,
            needs_proof=levels.proof != "warn",
        )
    )
    if levels.criteria in _ENFORCED:
        unknown += linked.gaps(pull)
    if levels.weakening in _ENFORCED:
        unknown += reckoning.gaps
    findings = [finding for finding in raised if not pull.consent_to(finding.covers)]
    gaps = [gap for gap in unknown if not pull.consent_to(gap.covers)]
    items: list[Finding | Gap] = [*raised, *unknown]
    waivable = [*((c.id, c.covers) for c in criteria if c.status == "waived"), *((i.message, i.covers) for i in items)]

    is_hitl = snapshot.is_hitl and levels.hitl in _ENFORCED
    approval = pull.consent_to(pull.commit) if is_hitl or any(c.status == "needs-human" for c in judged) else None
    awaits_approval = "needs-human" in statuses or (is_hitl and not approval)
    approval_reasons = list(hitl_reasons(pull) if is_hitl and not approval else ())
    approval_reasons += criterion_reasons(criteria) if "needs-human" in statuses else ()
    awaits_ci = bool(snapshot.pull and standing.is_waiting and (levels.ci in _ENFORCED or about_ci))
    outcomes: dict[Verdict, bool] = {
        "not-done": any(finding.severity == "block" for finding in findings) and not pull.is_draft,
        "pending": awaits_ci or awaits_proof(snapshot, config) or pull.is_draft,
        "undetermined": bool(gaps),
        "needs-human": awaits_approval,
        "done": True,
    }
    return Evaluation(
        verdict=next(verdict for verdict, holds in outcomes.items() if holds),
        criteria=tuple(criteria),
        findings=tuple(sorted(findings, key=lambda f: (f.severity, f.path or "", f.line or 0))),
        undetermined=tuple(gap.message for gap in gaps),
        notes=(*reckoning.notes, *unknowns.notes(snapshot, config, standing)),
        alterations=reckoning.accounted,
        gaps=tuple(gaps),
        waived=tuple((what, consent) for what, covers in waivable if (consent := pull.consent_to(covers))),
        awaits_ci=awaits_ci,
        awaits_proof=awaits_proof(snapshot, config),
        proof=snapshot.proof if isinstance(snapshot.proof, Proof) else None,
        pending=standing.pending,
        unapproved_ci=standing.unapproved,
        unreported_ci=standing.awaited,
        awaits_approval=awaits_approval,
        approval_reasons=tuple(approval_reasons),
        approval=approval,
    )


def audit_tests(snapshot: Snapshot, config: Done) -> accounts.Reckoning:
    """Return what the change does to the tests and their runs, with each alteration as the review settles it."""
    if config.rules.weakening == "off" or (snapshot.pull and "revert" in snapshot.pull.exemptions):
        return accounts.Reckoning()
    tests, of_gates = audit(snapshot.files), list(audit_gates(snapshot.files, snapshot.untouched))
    replaced_runs = [found for found in of_gates if isinstance(found, Alteration)]
    loosened = [found for found in of_gates if isinstance(found, Finding)]
    reckoning = accounts.reckon(snapshot, tests.certain, [*tests.alterations, *replaced_runs])
    return replace(reckoning, findings=(*tests.certain, *reckoning.findings, *loosened))


def awaits_proof(snapshot: Snapshot, config: Done) -> bool:
    """Return whether the verdict waits for a red-green proof that is still running."""
    return snapshot.proof == AWAITED and config.rules.proof != "warn"


def _consented(criterion: Criterion, pull: PullRequest) -> Criterion:
    if criterion.status == "needs-human" and (approval := pull.consent_to(pull.commit)):
        return criterion.but(status="met", reason=f"It needed a person, and `{approval.by}` approved this change.")
    if criterion.status != "met" and pull.consent_to(criterion.covers):
        return criterion.but(status="waived")
    return criterion


def _findings(
    snapshot: Snapshot, config: Done, criteria: list[Criterion], standing: ci.CiStanding, of_tests: Sequence[Finding]
) -> list[Finding]:
    levels, pull = config.rules, snapshot.pull
    exempt = pull.exemptions if pull else frozenset()
    needs_issue = config.require_issue and not exempt & {"dependency bot", "revert"}
    rules: list[tuple[Level, Callable[[], Iterable[Finding]]]] = [
        (levels.criteria, lambda: _criteria(snapshot, criteria, needs_issue)),
        # These never block, or an outsider could turn the check red.
        ("off" if levels.criteria == "off" else "warn", lambda: linked.outside_edits(pull) if pull else ()),
        (levels.ci, lambda: ci.findings(standing, pull.commit) if pull else _checks(snapshot)),
        ("off" if levels.ci == "off" else "warn", lambda: ci.warnings(standing, pull.commit) if pull else ()),
        (
            "off" if exempt else levels.logic_needs_tests,
            lambda: logic_without_tests(snapshot.files, config.logic_paths),
        ),
        ("off" if "revert" in exempt else levels.weakening, lambda: [*of_tests, *shortcuts(snapshot.files)]),
        ("warn" if levels.proof == "warn" else None, lambda: _proof(snapshot)),
        (levels.skills, lambda: skills.findings(snapshot.skills, snapshot.files)),
        (levels.hitl, lambda: _hitl(snapshot, levels.hitl)),
    ]
    files = {file.path: file for file in snapshot.files}

    def covers(finding: Finding) -> str:
        file = files.get(finding.path or "") if pull else None
        message = finding.waived_as or finding.message
        current = finding.covers or digest(finding.kind, message, file and file.patch_id)
        if file and pull and pull.consents and not pull.consent_to(current):
            first = digest(finding.kind, message, file.first_patch_id)
            return first if pull.consent_to(first) else current
        return current

    return [
        finding.but(severity=level or finding.severity, covers=covers(finding))
        for level, rule in rules
        if level != "off"
        for finding in rule()
    ]


def _criteria(snapshot: Snapshot, criteria: list[Criterion], needs_issue: bool) -> Iterator[Finding]:
    if needs_issue and not snapshot.has_issue:
        how = "Write `Closes #NUMBER` in the description." if snapshot.pull else "Add `--issue`."
        yield Finding(kind="no-issue", severity="block", message=f"This repository requires an issue. {how}")
    for criterion in criteria:
        if criterion.status == "not-met":
            message = f"{criterion.id} is not met. {criterion.reason}"
            yield Finding(kind="criterion-unmet", severity="block", message=message, covers=criterion.covers)
    if snapshot.pull:
        yield from linked.tampering(snapshot.pull)


def _checks(snapshot: Snapshot) -> Iterator[Finding]:
    if snapshot.checks is not None and all(check.name != "test" for check in snapshot.checks):
        message = "No tests ran. Set `verify.test` in `.github/wardmote.yml`, and commit that to the base branch."
        yield Finding(kind="ci-missing", severity="block", message=message)
    for check in snapshot.checks or ():
        if not check.passed:
            yield Finding(kind="ci-failed", severity="block", message=f"`verify.{check.name}` failed.")
        elif check.name == "test" and snapshot.proof is None and ran_nothing(check.output):
            yield Finding(kind="ci-missing", severity="block", message="`verify.test` passed, but it ran no test.")


def _proof(snapshot: Snapshot) -> Iterator[Finding]:
    if not isinstance(proof := snapshot.proof, Proof):
        return
    commit = snapshot.pull.commit if snapshot.pull else ""
    # In a terminal, the checks are the proof's own runs, and have said so if they failed.
    for message in proof.faults if all(check.passed for check in snapshot.checks or ()) else ():
        yield Finding(kind="unproved", severity="block", message=message, covers=digest(message, commit))
    yield from (Finding(kind="weak-red", severity="warn", message=message) for message in proof.warnings)


def _hitl(snapshot: Snapshot, level: Level) -> Iterator[Finding]:
    """Yield findings for a removed `hitl` label and, if the rule only warns, for a missing approval.

    Where the rule is enforced, a missing approval is a verdict of its own, and no finding.
    """
    if pull := snapshot.pull:
        yield from linked.hitl_removals(pull)
        if level == "warn" and snapshot.is_hitl and not pull.consent_to(pull.commit):
            yield Finding(kind="hitl-unapproved", severity="warn", message="Nobody has approved this `hitl` work.")
