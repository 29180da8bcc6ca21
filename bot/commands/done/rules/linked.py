"""The linked issues: their criteria, and what became of them after the pull request was opened."""

from collections.abc import Iterator, Sequence

from bot.commands.done.rules import wording
from bot.commands.done.snapshot import Criterion, Finding, Gap, LinkedIssue, OutsideEdit, PullRequest, Wording
from bot.errors import UsageError
from bot.text.markers import digest

MAX_CRITERIA = 60
EDITED = "edited"
"""The fingerprint of an issue with an edit that waits for a writer."""
_SHOWN = 5


def criteria_of(issues: Sequence[LinkedIssue]) -> tuple[list[Criterion], list[str]]:
    """Return the issues' criteria, numbered from `C1`, and a note for each issue that lists none."""
    texts = list(dict.fromkeys(text for issue in issues for text in _demands(issue.texts, issue.standing)))
    if len(texts) > MAX_CRITERIA:
        raise UsageError(f"There are {len(texts)} criteria, and the limit is {MAX_CRITERIA}. Divide the work.")
    notes = [
        f"{issue.name} lists no acceptance criteria, so its whole text is judged as one."
        for issue in issues
        if not _listed(issue.texts, issue.standing) and _demands(issue.texts, issue.standing)
    ]
    return [Criterion(id=f"C{number}", text=text) for number, text in enumerate(texts, 1)], notes


def _listed(texts: Sequence[str], standing: Wording | None) -> list[str]:
    wordings = [standing or wording.read(texts[0]), *map(wording.read, texts[1:])]
    return [criterion for each in wordings for criterion in each.listed]


def _demands(texts: Sequence[str], standing: Wording | None) -> list[str]:
    lines = (standing or wording.read(texts[0])).lines
    return _listed(texts, standing) or (["\n".join(lines)] if lines else [])


def asks_the_same(issue: LinkedIssue, one: Wording, other: Wording) -> bool:
    """Return whether two wordings of an issue come to the same criteria."""
    first, second = (set(map(wording.unticked, _demands(issue.texts, each))) for each in (one, other))
    return first == second


def fingerprints(text: str) -> tuple[str, str]:
    """Return a digest of the criteria that an issue's text lists, and one of the whole text but for its ticks."""
    says = wording.read(text)
    listed = sorted(map(wording.unticked, says.listed))
    return digest(listed), digest(listed, wording.unticked("\n".join(says.lines)))


def fingerprint(issue: LinkedIssue) -> str:
    """Return the one of an issue's `fingerprints` that an edit must change for the check to have more to say."""
    if issue.edit:
        return EDITED
    of_list, of_whole = fingerprints(issue.texts[0])
    return of_list if _listed(issue.texts, None) else of_whole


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


def outside_edits(pull: PullRequest) -> Iterator[Finding]:
    """Yield a warning for each edit that was set aside, as it came from someone without write access."""
    messages = [
        f"{_who(kept.editors)} removed the link to {kept.offer.issue} without write access, so it still applies. "
        + _how_to_accept(kept)
        for kept in pull.kept_links
    ]
    for issue in pull.issues:
        if issue.edit and not issue.edit.is_lost:
            change = _difference(_demands(issue.texts, issue.standing), _demands(issue.texts, None))
            messages.append(
                f"{_who(issue.edit.editors)} edited {issue.name} without write access, so the earlier criteria stand. "
                f"{_how_to_accept(issue.edit)} {change}"
            )
        if issue.comment_editors:
            messages.append(
                f"{_who(issue.comment_editors)} edited a maintainer's comment on {issue.name} without write access, "
                "so its earlier text stands."
            )
    yield from (Finding(kind="edit-unaccepted", severity="warn", message=message) for message in messages)


def gaps(pull: PullRequest) -> Iterator[Gap]:
    """Yield a gap wherever someone without write access may have hidden criteria."""
    if pull.may_have_lost_links:
        message = (
            "Someone without write access edited the description, and not every earlier version can be read, "
            "so the link to an issue may be missing."
        )
        yield Gap(message=message, covers=digest(message))
    for issue in pull.issues:
        yield from issue.gaps
        if issue.edit and issue.edit.is_lost:
            message = (
                f"{_who(issue.edit.editors)} edited {issue.name} without write access, and the earlier criteria are "
                f"gone from its history, or are too many. {_how_to_accept(issue.edit)}"
            )
            yield Gap(message=message, covers=digest("lost criteria", issue.name))


def _who(logins: Sequence[str]) -> str:
    return ", ".join(f"`{login}`" for login in logins[:_SHOWN]) + (" and others" if logins[_SHOWN:] else "")


def _how_to_accept(edit: OutsideEdit) -> str:
    return f"To accept the edit, someone with write access can comment `/done accept {edit.offer.id}`."


def _edits(issue: LinkedIssue) -> str:
    if issue.edit and issue.edit.is_lost:
        return ""
    if issue.texts_at_opening is None or (issue.standing and not issue.standing_at_opening):
        return "What they were was deleted from its history."
    before = _demands(issue.texts_at_opening, issue.standing_at_opening)
    return _difference(before, _demands(issue.texts, issue.standing))


def _difference(before: Sequence[str], now: Sequence[str]) -> str:
    sentences = []
    for verb, these, others in (("Removed", before, set(now)), ("Added", now, set(before))):
        if changed := [f"“{text[:200]}{'…' if len(text) > 200 else ''}”" for text in these if text not in others]:
            more = f", and {len(changed) - _SHOWN} more" if changed[_SHOWN:] else ""
            sentences.append(f"{verb}: {', '.join(changed[:_SHOWN])}{more}.")
    return " ".join(sentences)


def hitl_removals(pull: PullRequest) -> Iterator[Finding]:
    """Yield a warning for each person who took `hitl` off a linked issue late, or without write access."""
    for issue in pull.issues:
        for login in () if issue.is_hitl else issue.hitl_removed_by:
            rest = "" if login in pull.approvers else " The work still needs an approval."
            message = f"`{login}` took `hitl` off {issue.name} after this was opened.{rest}"
            yield Finding(kind="hitl-removed", severity="warn", message=message)
        for login in issue.hitl_removed_earlier_by if not (issue.is_hitl or issue.hitl_removed_by) else ():
            message = f"`{login}` took `hitl` off {issue.name} without write access. The work still needs an approval."
            yield Finding(kind="hitl-removed", severity="warn", message=message)


def is_hitl(pull: PullRequest) -> bool:
    """Return whether the work needs a person's approval because an issue is, or was, labelled `hitl`.

    Only someone who could approve the work can spare it the approval, by taking the label off.
    """
    labelled = (
        issue.is_hitl or not pull.approvers.issuperset(issue.hitl_removed_by or issue.hitl_removed_earlier_by)
        for issue in pull.issues
    )
    return bool(pull.unlinked_hitl) or any(labelled)
