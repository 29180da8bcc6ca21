"""What code checks in a plan, and what it derives from one."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.schemas import Disposition, Review, Slice
from bot.domain import Value
from bot.formats.passages import Passage
from bot.text.context import estimate_tokens

MAX_SLICES = 99  # with the QA issue, GitHub's hundred sub-issues
MAX_SLICE_BYTES = 16_000
MAX_QA_BYTES = 12_000

_VACUOUS_CRITERION = re.compile(
    r"(all |the |existing |new )*(unit )?(tests?|ci|build|lint(er|ing)?|typecheck) (still )?(pass(es)?|(is|are) green)"
    r"|(it|this|everything|the feature) works?( correctly| as expected)?|works as expected|done"
    r"|(the )?(code|feature|pr) is (implemented|reviewed|merged|complete)|no regressions?",
    re.IGNORECASE,
)
_VACUOUS_COMMAND = re.compile(r"true|:|exit 0|echo\b[^|&;]*|.*\|\|\s*(true|:|exit 0)|manual(ly)?\b.*", re.IGNORECASE)


class Fault(Value):
    """One thing that stops a plan from being filed, found by code or by the critic."""

    kind: str
    subject: str
    """What is at fault: a passage's id, a slice's key, or "" for the whole plan."""
    message: str


def faults(plan: Plan, prd: Prd, locked: Collection[str] = ()) -> list[Fault]:
    """Return every fault that code can find in a plan. Any one of them stops the plan from being filed."""
    open_slices = [slice_ for slice_ in plan.slices if slice_.key not in locked]
    return [
        *_ledger(plan, prd, open_slices),
        *(fault for slice_ in open_slices for fault in _slice(slice_, plan.by_key.keys())),
        *_whole(plan),
    ]


def _ledger(plan: Plan, prd: Prd, open_slices: Sequence[Slice]) -> Iterator[Fault]:
    accounted, excluded = plan.built | plan.aside(), plan.aside("out_of_scope", "deferred")
    for id_ in prd.passages:
        if id_ not in accounted:
            yield Fault(kind="gap", subject=id_, message="is not accounted for")
    for id_ in sorted(plan.aside() - prd.passages.keys()):
        yield Fault(kind="invented", subject=id_, message="is set aside, but is not a passage of the PRD")
    for slice_ in open_slices:
        for id_ in (*slice_.passages, *slice_.non_goals):
            if id_ not in prd.passages:
                yield Fault(kind="invented", subject=slice_.key, message=f"cites `{id_}`, which is not in the PRD")
        for id_ in sorted(excluded.intersection(slice_.passages)):
            yield Fault(kind="conflict", subject=id_, message=f"is both left out and built by `{slice_.key}`")


def _slice(slice_: Slice, keys: Collection[str]) -> Iterator[Fault]:
    unknown = ", ".join(f"`{key}`" for key in slice_.blocked_by if key not in keys)
    testable = [text for text in slice_.criteria if not _VACUOUS_CRITERION.fullmatch(text.strip(" ."))]
    unverified = not slice_.verify or _VACUOUS_COMMAND.fullmatch(slice_.verify.strip("` "))
    checks = [
        (
            "title",
            not 0 < len(slice_.title) <= 200 or not slice_.goal,
            "needs a goal, and a title of 200 characters at most",
        ),
        ("empty", not slice_.passages, "builds no passage of the PRD"),
        ("criteria", not testable, "has no acceptance criterion that is false before the work"),
        ("verify", slice_.kind == "afk" and unverified, "is AFK, but has no command that could fail to verify it"),
        ("decision", slice_.kind == "hitl" and not slice_.decision, "is HITL, but names no decision"),
        ("blocker", unknown, f"is blocked by {unknown}, which is not in the plan"),
        ("size", len(_substance(slice_).model_dump_json().encode()) > MAX_SLICE_BYTES, "is too large for one sitting"),
    ]
    yield from (Fault(kind=kind, subject=slice_.key, message=message) for kind, failed, message in checks if failed)


def _substance(slice_: Slice) -> Slice:
    """Return a slice without its hints to the builder, which never keep a plan from being filed."""
    return slice_.but(start=(), pitfalls=(), size="")


def _whole(plan: Plan) -> Iterator[Fault]:
    if not plan.slices:
        yield Fault(kind="empty", subject="", message="The plan has no slices")
    if not plan.qa_checks or len("".join(plan.qa_checks).encode()) > MAX_QA_BYTES:
        yield Fault(kind="qa", subject="", message="The plan needs a short list of checks for its final QA")
    try:
        TopologicalSorter({slice_.key: slice_.blocked_by for slice_ in plan.slices}).prepare()
    except CycleError as error:
        yield Fault(kind="cycle", subject="", message="These block each other: " + " → ".join(error.args[1]))


def objections(review: Review, under_review: Collection[str]) -> list[Fault]:
    """Return the critic's objections as faults, without those about anything that it was not asked to review."""
    raised = [
        *(("misfiled", item.passage, item.explanation) for item in review.misfiled),
        *(("slicing", item.key, item.explanation) for item in review.bad_slices),
    ]
    return [
        Fault(kind=kind, subject=subject, message=f"was challenged by the critic: {why.rstrip('.')}")
        for kind, subject, why in raised
        if subject in under_review
    ]


def unreviewed(plan: Plan, reviewed: Plan) -> set[str]:
    """Return the keys of slices, and the ids of unbuilt passages, that are not as they were in a reviewed plan."""
    before = set(map(_substance, reviewed.slices))
    keys = {slice_.key for slice_ in plan.slices if _substance(slice_) not in before}
    kinds: tuple[Disposition, ...] = ("background", "constraint", "deferred", "out_of_scope")
    unbuilt = [plan.aside(kind) - (reviewed.aside(kind) - reviewed.built) for kind in kinds]
    return keys.union(*unbuilt) - plan.built


def in_order(plan: Plan) -> list[Slice]:
    """Return the slices with blockers first, and otherwise as the planner listed them. Those in a cycle come last."""
    waiting, done = plan.by_key, []
    while waiting:
        free = (slice_ for slice_ in waiting.values() if not waiting.keys() & set(slice_.blocked_by))
        done.append(waiting.pop(next(free, next(iter(waiting.values()))).key))
    return done


def last_slices(plan: Plan) -> tuple[str, ...]:
    """Return the keys of the slices that nothing depends on. Waiting for them is waiting for all."""
    needed = {key for slice_ in plan.slices for key in slice_.blocked_by}
    return tuple(slice_.key for slice_ in in_order(plan) if slice_.key not in needed)


def parts(passages: Sequence[Passage], reply_tokens: int) -> list[list[Passage]]:
    """Divide the passages into runs that one reply can plan, taking a reply to be three times as long as its run."""
    runs: list[list[Passage]] = []
    used = reply_tokens
    for passage in passages:
        needs = 3 * (estimate_tokens(passage.text) + 10)
        if used + needs > reply_tokens:
            runs.append([])
            used = 0
        runs[-1].append(passage)
        used += needs
    return runs


class Division(Value):
    """A stretch of a PRD that could be split on its own, and the number of slices that start in it."""

    first: Passage
    last: Passage
    slices: int


def divide(plan: Plan, prd: Prd) -> list[Division]:
    """Divide the PRD into stretches that each need about 50 slices at most, between sections where possible."""
    starts = Counter(picked[0].id for slice_ in plan.slices if (picked := prd.pick(slice_.passages)))
    divisions: list[Division] = []
    for passage in prd.passages.values():
        last = divisions[-1] if divisions else None
        if last is None or last.slices >= (40 if passage.section != last.last.section else 60):
            divisions.append(Division(first=passage, last=passage, slices=starts[passage.id]))
        else:
            divisions[-1] = last.but(last=passage, slices=last.slices + starts[passage.id])
    return divisions
