"""Runs of the tests or the typecheck that are gone, can no longer fail, or cover less than they did."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from bot.commands.done.alterations import Alteration, Excerpt
from bot.commands.done.rules.scripts import CI_FILE
from bot.commands.done.rules.shell import Limits, Script, code_lines
from bot.commands.done.rules.steps import CHECKS, CiStep, commands_in, holds, is_named_for_tests, runs_of, targets
from bot.commands.done.snapshot import File, Finding

_OTHER_CHECK = re.compile(r"lint|cov|ruff|flake8|rubocop|audit")
_ACTION = re.compile(r"uses [\w-]+/[\w./-]+(?<!\.yml)(?<!\.yaml)")
_ONLY_BUILDS = re.compile(
    r"(?:\./)?(?:mvnw?|gradlew?|go|cargo|dotnet)(?: -\S+| clean)* (?:compile|assemble|build)(?: [-.]\S*)*$"
)
_WIDENS = re.compile(r" (-race|-tags|--all-features|--workspace|--include-ignored|--runslow)\b")
_REWRITES_SNAPSHOTS = re.compile(r" (-u|--?update|--updateSnapshot|--update-snapshots?|--snapshot-update)(?![\w=-])")
_MOST_COMPARED = 50


class _Runs:
    """What one version of a file runs."""

    def __init__(self, path: str, text: str | None) -> None:
        self.commands = commands_in(path, text)
        self.runs = {what: runs_of(what, self.commands) for what in CHECKS}

    def enforced(self, what: str) -> set[CiStep]:
        return {step for step, _ in self.runs[what] if step.is_enforced}

    def count(self, what: str, *, is_enforced: bool) -> Counter[str]:
        """Count, by runner, the steps that can fail the build, or those that cannot."""
        return Counter(step.runner for step, _ in self.runs[what] if step.is_enforced == is_enforced)


_Sides = list[tuple[File, _Runs, _Runs]]


def lost_runs(gates: Sequence[File], files: Sequence[File]) -> Iterator[Finding | Alteration]:
    """Yield a block for each check that is certain to be switched off, and a warning for each that may be.

    A run that gave way to something unknown is an alteration, as only a reviewer can tell what that does.
    """
    sides = [(f, _Runs(f.change.old_path, f.change.before), _Runs(f.path, f.change.after)) for f in gates]
    drops_tests = any(file.is_test and file.change.after is None and not file.unread for file in files)
    found = [finding for what in CHECKS for finding in _switched_off(what, sides, drops_tests)]
    yield from found
    reported = {finding.path for finding in found}
    for file, old, new in sides:
        if file.path not in reported:
            yield from _other_checks(file, old, new)
        yield from _fewer_targets(file, old.enforced("tests"), new.enforced("tests"))
        yield from _laxer_flags(file, old.enforced("tests"), new.enforced("tests"))
        yield from _fewer_occasions(file, old, new)


def _switched_off(what: str, sides: _Sides, drops_tests: bool) -> Iterator[Finding | Alteration]:
    """Yield a finding for each file that runs a check no more, unless it was moved or a known tool took its place.

    A step that is gone blocks only if nothing may stand in for it, and no test file went with it.
    """
    known = {command.text for _, old, _ in sides for command in old.commands}
    still_run = {command.text for _, _, new in sides for command in new.commands if command.counts}
    added = (command.text for file, _, new in sides if file.change.before is None for command in new.commands)
    adds_a_script = any(not _ACTION.fullmatch(command) for command in added)
    fresh = {step for _, old, new in sides for step in new.enforced(what) - old.enforced(what)}
    moved = {step.runner for step in fresh if CHECKS[what].search(step.command)}
    successors = moved - {step.runner for _, old, new in sides for step in old.enforced(what) - new.enforced(what)}
    for file, old, new in sides:
        if runners := _defused(what, old, new) - moved:
            yield _finding(file, f"`{min(runners)[:100]}` ran {what}, and can no longer fail.", is_certain=True)
            continue
        # A script of unknown tools is known only by its name, and may have been given another.
        renamed = {command.script.name for command in old.commands if command.text in still_run}
        gone = [
            step
            for step in _gone(what, file, old, new)
            if step.runner not in moved and (CHECKS[what].search(step.command) or step.runner not in renamed)
        ]
        if len({step.runner for step in gone}) > len(successors):
            others = (command.text for command in new.commands if command.counts and command.text not in known)
            is_replaced = adds_a_script or successors or not all(map(_ONLY_BUILDS.match, others))
            lost = min(gone).command[:100]
            message = f"`{lost}` ran {what}, and is gone."
            if _is_covered(gone[:_MOST_COMPARED], new.enforced(what)):
                yield _finding(file, f"{message} Check that nothing is left unchecked.")
            elif is_replaced or drops_tests or _is_a_second_service(file, what, sides):
                yield _replaced(file, lost, f"{message} No known runner takes its place.")
            else:
                yield _finding(file, message, is_certain=True)


def _is_a_second_service(file: File, what: str, sides: _Sides) -> bool:
    """Return whether another CI service's config is deleted, while a workflow on GitHub still runs such a check."""
    on_github = (new for other, _, new in sides if other.path.startswith(".github/workflows/"))
    is_elsewhere = not file.path.startswith(".github/")
    return file.change.after is None and is_elsewhere and any(new.enforced(what) for new in on_github)


def _defused(what: str, old: _Runs, new: _Runs) -> set[str]:
    """Return the runners that a file still calls, but in a way that cannot fail the build."""
    fewer = old.count(what, is_enforced=True) - new.count(what, is_enforced=True)
    return fewer.keys() & (new.count(what, is_enforced=False) - old.count(what, is_enforced=False)).keys()


def _gone(what: str, file: File, old: _Runs, new: _Runs) -> set[CiStep]:
    """Return the steps that a file no longer runs. Outside CI, the callers of a deleted script fail by themselves."""
    lost, is_ci = old.enforced(what) - new.enforced(what), CI_FILE.search(file.change.old_path)
    words = {word.rstrip(":") for word in re.findall(r"[\w:./-]+", file.change.after or "")}
    is_one_script = file.change.after is not None and len({id(script) for _, script in old.runs[what]}) == 1
    return {
        step
        for step, script in old.runs[what]
        if step in lost
        and (is_ci or script.name in words or (is_one_script and file.change.old_path.endswith(script.name)))
    }


def _is_covered(gone: Sequence[CiStep], left: set[CiStep]) -> bool:
    """Return whether the same runners are still called on all the files that these steps ran."""
    reach: dict[str, set[str]] = defaultdict(set)
    for step in sorted(left)[:_MOST_COMPARED]:
        reach[step.runner] |= targets(step) or {""}
    return all(any(holds(t, path) for t in reach[step.runner]) for step in gone for path in targets(step) or {""})


def _other_checks(file: File, old: _Runs, new: _Runs) -> Iterator[Finding]:
    """Yield a warning if a linter, a coverage report or a part of a test script can no longer fail."""
    defused = {c.text for c in old.commands if c.counts} - {c.text for c in new.commands if c.counts}
    for text, _, script in new.commands:
        if (
            text in defused
            and not re.search("^uses |codecov", text)
            and (is_named_for_tests(script) or _OTHER_CHECK.search(text))
        ):
            yield _finding(file, f"`{text[:100]}` can no longer fail.")
            return


def _fewer_targets(file: File, before: set[CiStep], after: set[CiStep]) -> Iterator[Finding]:
    """Yield a warning for each test command that is now limited to some of its files, and was not split in several."""
    lost, fresh = before - after, after - before
    for runner in sorted({step.runner for step in lost})[:_MOST_COMPARED]:
        old, new = ([step for step in side if step.runner == runner] for side in (lost, fresh))
        were, are = ({path for step in side for path in targets(step) or {""}} for side in (old, new))
        kept = [path for path in were if any(holds(other, path) for other in are)]
        is_within = all(any(holds(path, other) for path in were) for other in are)
        if 0 < len(new) <= len(old) and is_within and len(kept) < len(were):
            yield _finding(file, f"`{min(new).command[:100]}` narrows what is checked.", near=min(new).command)


def _laxer_flags(file: File, before: set[CiStep], after: set[CiStep]) -> Iterator[Finding]:
    """Yield a warning if a rewritten test command drops a flag that ran more, or overwrites its snapshots."""
    rewritten = {step.runner for step in before - after}
    fresh = sorted(step for step in after - before if step.runner in rewritten)
    had, has = ({flag for step in side for flag in _WIDENS.findall(step.command)} for side in (before, after))
    if fresh and had - has:
        yield _finding(file, f"No test command has `{min(had - has)}` any more.", near=fresh[0].command)
    updating = {step.runner for step in before if _REWRITES_SNAPSHOTS.search(step.command.partition(step.runner)[2])}
    for command, runner, _ in fresh:
        if runner not in updating and _REWRITES_SNAPSHOTS.search(command.partition(runner)[2]):
            yield _finding(file, f"`{command[:100]}` overwrites snapshots that differ.", near=command)
            return


def _fewer_occasions(file: File, old: _Runs, new: _Runs) -> Iterator[Finding]:
    """Yield a warning if a workflow runs a test command under a new condition, filter or smaller matrix."""
    before, after = _scripts_by_step(old), _scripts_by_step(new)
    for step in sorted(before.keys() & after.keys()):
        causes = [_narrower(was.limits, now.limits) for was in before[step] for now in after[step]]
        if all(causes):
            yield _finding(file, f"With {causes[0]}, `{step.command[:100]}` may no longer run or fail.")
            return


def _scripts_by_step(side: _Runs) -> dict[CiStep, list[Script]]:
    found = defaultdict(list)
    for step, script in side.runs["tests"]:
        if step.is_enforced:
            found[step].append(script)
    return {step: scripts[:_MOST_COMPARED] for step, scripts in found.items()}


def _narrower(before: Limits, after: Limits) -> str:
    """Return the name of a limit that is new, or lets less through than it did, or nothing."""
    for name, now in after.items():
        if name not in before or now < before[name] or (now != before[name] and now.isdisjoint(before[name])):
            return name
    return ""


def _replaced(file: File, command: str, message: str) -> Alteration:
    line = _first_new_line(file)
    was_at = next((number for text, number in code_lines(file.change.before).items() if command in text), 1)
    return Alteration(
        subject="run",
        kind="config-loosened",
        weight="lost",
        name=file.path,
        message=message,
        path=file.path,
        line=line,
        before=Excerpt(path=file.change.old_path, line=was_at, text=command),
        after=file.excerpt((line, line), is_old=False) if line else None,
    )


def _finding(file: File, message: str, is_certain: bool = False, near: str = "") -> Finding:
    line = _first_new_line(file, near)
    if is_certain:
        return Finding(kind="ci-disabled", severity="block", path=file.path, line=line, message=message)
    return Finding(kind="config-loosened", severity="warn", path=file.path, line=line, message=message)


def _first_new_line(file: File, holding: str = "") -> int | None:
    """Return the number of the first line of code that is new, and has this text in it."""
    old, new = code_lines(file.change.before), code_lines(file.change.after)
    return next((number for text, number in new.items() if text not in old and holding in text), None)
