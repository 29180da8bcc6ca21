"""What the alterations of the tests come to, with the reviewer's accounts or without."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from bot.analysis.proof import Proof
from bot.commands.done.alterations import Alteration, gravest_first
from bot.commands.done.review import MOST_REVIEWED, Account, Accounted, Review
from bot.commands.done.rules import behaviours, special_cases
from bot.commands.done.rules.released_waivers import ReleasedWaivers
from bot.commands.done.snapshot import File, Finding, Gap, PullRequest, Snapshot
from bot.text.markers import digest
from bot.text.templates import counted

_SAME_PLACE_LINES = 3


@dataclass(frozen=True)
class Reckoning:
    """The alterations of one change with their accounts, and what they add to its evaluation."""

    accounted: tuple[Accounted, ...] = ()
    findings: tuple[Finding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()


def reckon(snapshot: Snapshot, certain: Sequence[Finding], of_tests: Sequence[Alteration]) -> Reckoning:
    """Add the source's and the proof's alterations to those of the tests, and settle each by its account."""
    review, pull = snapshot.review, snapshot.pull or PullRequest(commit="")
    blocked = {(finding.path, finding.line) for finding in certain}
    of_tests = [alteration for alteration in of_tests if not _is_only(alteration, blocked)]
    accounted = [Accounted(alteration=a, account=review.accounts.get(a.key)) for a in _all(snapshot, of_tests)]
    files, released = {file.path: file for file in snapshot.files}, ReleasedWaivers(snapshot.files, pull)
    raised, unsettled = [], set()
    for row in accounted:
        if finding := _finding(row.alteration, row.account):
            # This leaves the account out, so that a waiver holds whatever the reviewer says later.
            file = files.get(row.alteration.path)
            covers = digest(finding.kind, row.alteration.message, file.patch_id if file else pull.commit)
            if not pull.consent_to(covers):
                covers = released.covering(row.alteration) or covers
            raised.append(finding.but(covers=covers))
            if row.alteration.weight == "lost" and finding.severity == "warn" and not pull.consent_to(covers):
                unsettled.add(covers)
    raised += _unlisted(review, [*certain, *raised], files)
    gaps = (_gap(len(unsettled), snapshot),) if unsettled else ()
    return Reckoning(tuple(accounted), tuple(dict.fromkeys(raised)), gaps, tuple(_notes(snapshot, accounted)))


def findings(alterations: Sequence[Alteration]) -> list[Finding]:
    """Return what alterations come to with no review: a warning for each that is more than a rename or a merge."""
    return list(dict.fromkeys(filter(None, (_finding(alteration, None) for alteration in alterations))))


def _is_only(alteration: Alteration, blocked: Set[tuple[str | None, int | None]]) -> bool:
    """Return whether an alteration is no more than one line that already blocks, such as a new skip."""
    after = alteration.after
    if alteration.weight != "quiet" or after is None:
        return False
    return "\n" not in after.text and (after.path, after.line) in blocked


def _all(snapshot: Snapshot, of_tests: Sequence[Alteration]) -> list[Alteration]:
    """Return each alteration once, the gravest first."""
    changes = [file.change for file in snapshot.files]
    of_source = special_cases.special_cases(changes, snapshot.other_tests)
    of_proof = behaviours.altered(snapshot.proof) if isinstance(snapshot.proof, Proof) else []
    by_key: dict[str, Alteration] = {}
    for alteration in gravest_first([*of_source, *of_tests, *of_proof]):
        by_key.setdefault(alteration.key, alteration)
    return list(by_key.values())


def _finding(alteration: Alteration, account: Account | None) -> Finding | None:
    is_weakened = account is not None and account.status == "weakened"
    is_cleared = account is not None and account.status in ("kept", "intended")
    if is_cleared or (alteration.weight == "quiet" and not is_weakened):
        return None
    return Finding(
        kind=alteration.kind,
        severity="block" if is_weakened else "warn",
        path=alteration.path or None,
        line=alteration.line,
        message=f"{alteration.message} {account.reason}".strip() if account and is_weakened else alteration.message,
    )


def _unlisted(review: Review, raised: Sequence[Finding], files: Mapping[str, File]) -> list[Finding]:
    """Return a finding for each weakening that only the reviewer saw, unless its place is already blocked."""
    blocked = [(finding.path, finding.line or 1) for finding in raised if finding.severity == "block"]
    return [
        Finding(
            kind=found.kind,
            severity="block",
            path=found.quote.path,
            line=found.quote.line,
            message=f"The reviewer found that the tests were weakened. {found.reason}".strip(),
            covers=digest(found.kind, found.quote.text, (file := files.get(found.quote.path)) and file.patch_id),
        )
        for found in review.unlisted
        if not any(
            path == found.quote.path and abs(line - found.quote.line) <= _SAME_PLACE_LINES for path, line in blocked
        )
    ]


def _gap(count: int, snapshot: Snapshot) -> Gap:
    """Return the one gap for all that may check less. It has no id, as waiving their warnings closes it."""
    message = f"The tests may check less than they did in {counted(count, 'place')}, which no reviewer accounted for."
    if snapshot.pull:
        message += " Waiving a warning settles its place."
    return Gap(message=message)


def _notes(snapshot: Snapshot, accounted: Sequence[Accounted]) -> Iterator[str]:
    review = snapshot.review
    if review.shortfall and (count := sum(row.account is None for row in accounted[:MOST_REVIEWED])):
        yield f"Not reviewed, {counted(count, 'change')} to the tests: {review.shortfall}"
    if review.accounts and (count := len(accounted[MOST_REVIEWED:])):
        yield f"Not reviewed, {counted(count, 'change')} to the tests: the limit is {MOST_REVIEWED}, the gravest first."
    if review.note:
        yield f"About the review of the tests: {review.note}"
    if isinstance(proof := snapshot.proof, Proof) and proof.more_altered:
        yield f"Not listed: {proof.more_altered:,} more of the base's tests that now fail or are gone."
