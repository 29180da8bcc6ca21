"""The check's judge, reviewer and rules, on work that is not yet pushed. CI and approvals are left to the check."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.agents.previews import Candidate, Objections
from bot.command import Context
from bot.commands.done import gather, objections, picking, reviewing
from bot.commands.done.joint_reading import JointReading
from bot.commands.done.judge import Background, judge
from bot.commands.done.review import Review
from bot.commands.done.reviewer import Reviewer
from bot.commands.done.rules import Evaluation, evidence, linked, of_changes, review_material
from bot.commands.done.snapshot import Criterion, File, LinkedIssue, Snapshot
from bot.commands.done.untouched import untouched
from bot.config import Done
from bot.domain import Change
from bot.errors import UsageError
from bot.services.processes.changes import apply_rules
from bot.services.skill_files import CommittedSkills


@dataclass
class Previewer:
    """The check's view of each attempt at one issue or, where there is none, at a task."""

    ctx: Context
    issues: list[LinkedIssue]
    """The work's issue, if it has one."""
    task: str
    _criteria: list[Criterion] | None = None
    _notes: list[str] = field(default_factory=list)

    async def objections(self, candidate: Candidate) -> Objections:
        """Judge the criteria, review the changes to the tests, and return what the check would hold against them."""
        ctx, settings, changes = self.ctx, self.ctx.config.done, candidate.changes
        criteria, snapshot = await self._read_criteria(), await _snapshot(candidate, settings)
        altered = await reviewing.alterations(changes, snapshot, settings)
        if candidate.earlier is not None and altered:
            earlier = await reviewing.alterations(candidate.earlier, replace(snapshot, proof=None), settings)
            seen = {found.key for found in earlier}
            altered = [found for found in altered if found.key not in seen]

        issue = review_material.issue_text(self.issues) or self.task
        reviewer = Reviewer(ctx, changes, issue, candidate.code, altered)
        joint, judged = JointReading(reviewer), []
        if criteria:
            files, background = [File(change) for change in changes], Background(self.issues, _runs(candidate))
            judged = await judge(ctx, criteria, files, "", candidate.code, background, joint.ask)
        review = await reviewing.of_branch(reviewer, joint.for_reviewer)

        now, before = await _evaluated(changes, snapshot, review, settings), None
        if candidate.earlier is not None:
            untouched_paths = {change.path for change in candidate.earlier if change in changes}
            old = Review(unlisted=tuple(found for found in review.unlisted if found.quote.path in untouched_paths))
            before = await _evaluated(candidate.earlier, snapshot, old, settings)
        of_files = objections.of_files(now, before, candidate.reviewable, review.shortfall)
        of_criteria = objections.of_criteria(judged, settings.rules.criteria, is_revision=before is not None)
        return Objections(
            faults=(*of_criteria.faults, *of_files.faults),
            doubts=(*of_criteria.doubts, *of_files.doubts),
            warnings=(*of_criteria.warnings, *of_files.warnings, *self._notes),
            is_whole=not review.shortfall and all(criterion.rests_on for criterion in judged),
        )

    async def _read_criteria(self) -> list[Criterion]:
        """Return the criteria that are for a model to judge. They are read once, so each attempt meets the same."""
        if self._criteria is not None:
            return self._criteria
        ctx, settings = self.ctx, self.ctx.config.done
        demanding = self.issues if settings.rules.criteria != "off" else []
        try:
            listed, _ = linked.criteria_of(demanding, await picking.for_branch(ctx, demanding, no_model=False))
        except UsageError as error:  # no change to the code could mend this
            listed = []
            self._notes.append(f"The criteria were not judged. {error}")
        if settings.require_issue and settings.rules.criteria != "off" and not self.issues:
            self._notes.append("The check requires an issue. Write `Closes #NUMBER` in the pull request's description.")
        self._criteria = [criterion for criterion in listed if not evidence.is_about_ci(criterion)]
        return self._criteria


async def _snapshot(candidate: Candidate, settings: Done) -> Snapshot:
    """Return what the rules need besides the files. Of the proof, that is only which old tests the work alters."""
    changes, proof = candidate.changes, candidate.proof
    skills = CommittedSkills(candidate.reader, candidate.tree)
    return Snapshot(
        [],
        has_issue=True,
        proof=proof and proof.but(faults=(), warnings=()),
        skills=await gather.skills(skills, [File(change) for change in changes], settings),
        untouched=await untouched(candidate.reader, candidate.fork, changes, settings),
        other_tests=await reviewing.other_tests(candidate.code, changes, settings),
    )


async def _evaluated(changes: Sequence[Change], snapshot: Snapshot, review: Review, settings: Done) -> Evaluation:
    # The proof has shown more than these two rules ask for.
    levels = settings.rules.model_copy(update={"ci": "off", "logic_needs_tests": "off"})
    rest = settings.model_copy(update={"rules": levels})
    return await apply_rules(of_changes.evaluate, changes, replace(snapshot, review=review), rest)


def _runs(candidate: Candidate) -> list[str]:
    """Return the lines for the judge about checks."""
    lines = ["CI runs later, as the repository sets it up. So far, only these have run:"]
    for name, command in candidate.commands.items():
        is_excused = candidate.proof is not None and name in candidate.proof.excused
        lines.append(f"{name}: {'fails only as on the base' if is_excused else 'passed'}, by `{command[:300]}`")
    return lines
