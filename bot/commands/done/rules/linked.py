"""The linked issues: their criteria, and what became of them after the pull request was opened."""

from collections.abc import Iterator, Sequence

from bot.commands.done.snapshot import Criterion, Finding, LinkedIssue, PullRequest
from bot.errors import UsageError
from bot.formats import criteria

MAX_CRITERIA = 60
_SHOWN = 5


def criteria_of(issues: Sequence[LinkedIssue]) -> tuple[list[Criterion], list[str]]:
    """Return the issues' criteria, numbered from `C1`, and a note for each issue that lists none."""
    texts = list(dict.fromkeys(text for issue in issues for text in _demands(issue.texts)))
    if len(texts) > MAX_CRITERIA:
        raise UsageError(f"There are {len(texts)} criteria, and the limit is {MAX_CRITERIA}. Divide the work.")
    notes = [
        f"{issue.name} lists no acceptance criteria, so its whole text is judged as one."
        for issue in issues
        if not any(map(criteria.extract, issue.texts))
    ]
    return [Criterion(id=f"C{number}", text=text) for number, text in enumerate(texts, 1)], notes


def _demands(texts: Sequence[str]) -> list[str]:
    listed = [criterion for text in texts for criterion in criteria.extract(text)]
    return listed or [criteria.without_comments(texts[0]).strip()]


def tampering(pull: PullRequest) -> Iterator[Finding]:
    """Yield a warning for each link or criterion that may have changed since the pull request was opened."""
    for name in pull.unlinked:
        message = f"The link to {name} was removed after this was opened, so its criteria no longer apply."
        if name in pull.unlinked_hitl:
            message += " It is labelled `hitl`, so the work still needs an approval."
        yield Finding(kind="link-removed", severity="warn", message=message)
    if pull.has_wiped_description:
        message = "A version of the description was deleted from its history, so a link may have been removed."
        yield Finding(kind="link-removed", severity="warn", message=message)
    for issue in pull.issues:
        if edits := _edits(issue):
            message = f"The criteria of {issue.name} changed after this was opened. {edits}"
            yield Finding(kind="criteria-edited", severity="warn", message=message)


def _edits(issue: LinkedIssue) -> str:
    if issue.texts_at_opening is None:
        return "What they were was deleted from its history."
    before, now = _demands(issue.texts_at_opening), _demands(issue.texts)
    sentences = []
    for verb, these, others in (("Removed", before, now), ("Added", now, before)):
        if changed := [f"“{text[:200]}{'…' if len(text) > 200 else ''}”" for text in these if text not in others]:
            more = f", and {len(changed) - _SHOWN} more" if changed[_SHOWN:] else ""
            sentences.append(f"{verb}: {', '.join(changed[:_SHOWN])}{more}.")
    return " ".join(sentences)


def hitl_removals(pull: PullRequest) -> Iterator[Finding]:
    """Yield a warning for each person who took `hitl` off a linked issue after the pull request was opened."""
    for issue in pull.issues:
        for login in () if issue.is_hitl else issue.hitl_removed_by:
            rest = "" if login in pull.approvers else " The work still needs an approval."
            message = f"`{login}` took `hitl` off {issue.name} after this was opened.{rest}"
            yield Finding(kind="hitl-removed", severity="warn", message=message)


def is_hitl(pull: PullRequest) -> bool:
    """Return whether the work needs a person's approval because an issue is, or was, labelled `hitl`.

    Only someone who could approve the work can spare it the approval, by taking the label off.
    """
    labelled = (issue.is_hitl or not pull.approvers.issuperset(issue.hitl_removed_by) for issue in pull.issues)
    return bool(pull.unlinked_hitl) or any(labelled)
