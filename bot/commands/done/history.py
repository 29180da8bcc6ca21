"""`wardmote done --history N`: what the rules would have said of the changes that are already merged."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from bot.agents.code_tools import CodeTools
from bot.command import Context, Result
from bot.commands.done import MAX_HISTORY, Arguments, gather, reviewing
from bot.commands.done.rules import of_changes
from bot.commands.done.snapshot import Exemption, File, Finding, PullRequest, Snapshot
from bot.commands.done.untouched import untouched
from bot.config import Done
from bot.domain import Change, Value
from bot.errors import GitError, TooLarge, UsageError
from bot.formats import links
from bot.services.git.checkout import Checkout
from bot.services.git.merges import Merged, MergedChanges
from bot.services.git.reader import GitReader
from bot.services.processes.changes import apply_rules
from bot.services.skill_files import CommittedSkills
from bot.text.templates import counted, reply

Outcome = Literal["blocked", "undetermined", "warned", "clean"]

_MOST_REVERTED = 3
_REVERT_TITLE = re.compile(r'Revert "(.+)"')


class Replayed(Value):
    """What the rules say of one merged change."""

    commit: str
    title: str
    result: Outcome
    """The worst thing that was found."""
    findings: tuple[Finding, ...] = ()
    undetermined: tuple[str, ...] = ()
    exemptions: tuple[Exemption, ...] = ()


class Totals(Value):
    """How many changes had each result. `warned` includes `undetermined`, so it adds up with `blocked` and `clean`."""

    changes: int
    blocked: int
    warned: int
    undetermined: int
    clean: int


class History(Value):
    """The result of a replay."""

    base: str
    totals: Totals
    rates: dict[str, float]
    """Each total as a share of the changes, from 0 to 1."""
    changes: tuple[Replayed, ...]
    notes: tuple[str, ...]


async def replay(ctx: Context, arguments: Arguments) -> Result:
    """Apply the rules that need only a diff to the last merged changes, and report what they find."""
    wanted = arguments.history or 0
    if ctx.checkout is None or not 1 <= wanted <= MAX_HISTORY:
        raise UsageError(f"`--history` takes a number of changes from 1 to {MAX_HISTORY:,}, such as `--history 100`.")
    if arguments.issue or arguments.prove:
        raise UsageError("`--history` judges no issue and runs no tests. Leave out `--issue` and `--prove`.")
    branch = MergedChanges(ctx.checkout)
    name, tip = await branch.tip(arguments.base)
    merged = await branch.last(tip, wanted)
    notes = []
    if len(merged) < wanted:
        notes.append(await _why_fewer(branch, name, len(merged), wanted))
    if not merged:
        raise UsageError(notes[0])

    # History has no issue, CI or approval to look at.
    unknowable = dict.fromkeys(("criteria", "ci", "hitl", "proof"), "off")
    settings = ctx.config.done.model_copy(update={"rules": ctx.config.done.rules.model_copy(update=unknowable)})
    replayed: list[Replayed] = []
    for change in merged:
        ctx.show_count(len(replayed), len(merged))
        replayed.append(await _replayed(change, branch, ctx.checkout, settings))

    totals = _totals(replayed)
    rates = {key: round(count / totals.changes, 4) for key, count in totals if key != "changes"}
    history = History(base=name, totals=totals, rates=rates, changes=tuple(replayed), notes=tuple(notes))
    return Result(reply(__package__, "history", history=history), history.model_dump(mode="json"))


async def _why_fewer(branch: MergedChanges, name: str, found: int, wanted: int) -> str:
    changes = counted(found, "change")
    if await branch.is_shallow():
        return f"This shallow clone has {changes} of `{name}`. For more, run `git fetch --deepen={wanted - found}`."
    return f"`{name}` has {changes} after its first commit."


async def _replayed(change: Merged, branch: MergedChanges, checkout: Checkout, settings: Done) -> Replayed:
    reader = checkout.reader
    replayed = Replayed(commit=change.commit, title=change.title, result="undetermined")
    try:
        changes = await reader.changes(change.parent, change.commit)
        exemptions: list[Exemption] = ["dependency bot"] if change.author in settings.dependency_bots else []
        if await _is_revert(change, changes, branch, reader):
            exemptions.append("revert")
        skills = await gather.skills(CommittedSkills(reader, change.commit), [File(one) for one in changes], settings)
        other_tests = await reviewing.other_tests(CodeTools(checkout, change.commit), changes, settings)
        others = await untouched(reader, change.parent, changes, settings)
        pull = PullRequest(change.commit, exemptions=frozenset(exemptions))
        snapshot = Snapshot([], pull=pull, skills=skills, other_tests=other_tests, untouched=others)
        evaluation = await apply_rules(of_changes.evaluate, changes, snapshot, settings)
    except (TooLarge, GitError, UsageError) as error:
        return replayed.but(undetermined=(f"The change was not read. {error}",))
    return replayed.but(
        result=_worst(evaluation.findings, evaluation.undetermined),
        findings=evaluation.findings,
        undetermined=evaluation.undetermined,
        exemptions=tuple(exemptions),
    )


async def _is_revert(change: Merged, changes: Sequence[Change], branch: MergedChanges, reader: GitReader) -> bool:
    """Return whether a change is the exact inverse of an earlier one that it names, by id or by title."""
    named = links.reverted_commits("\n".join(change.messages))[:_MOST_REVERTED]
    if (found := _REVERT_TITLE.match(change.title)) and (commit := await branch.titled(change, found[1])):
        named.append(commit)
    for name in named:
        with suppress(TooLarge, GitError):
            if (span := await branch.earlier(change, name)) and gather.undoes(changes, await reader.changes(*span)):
                return True
    return False


def _worst(findings: Sequence[Finding], undetermined: Sequence[str]) -> Outcome:
    if any(finding.severity == "block" for finding in findings):
        return "blocked"
    if undetermined:
        return "undetermined"
    return "warned" if findings else "clean"


def _totals(replayed: Sequence[Replayed]) -> Totals:
    counts = Counter(change.result for change in replayed)
    return Totals(
        changes=len(replayed),
        blocked=counts["blocked"],
        warned=counts["warned"] + counts["undetermined"],
        undetermined=counts["undetermined"],
        clean=counts["clean"],
    )
