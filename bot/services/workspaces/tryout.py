"""Tries a project's candidate commands on its untouched code, and keeps those that work."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bot.analysis.baseline import Baseline
from bot.analysis.projects import toolchains
from bot.analysis.projects.recipes import ROLES, Candidate, Recipe
from bot.config import Verify
from bot.domain import Change, logs
from bot.services.workspaces import Workspaces, proving
from bot.services.workspaces.workspace import SetupFailed, Workspace
from bot.text.templates import counted

_MOST_TIMEOUTS = 2
_OUTPUT_CHARACTERS = 800
_SOME_PASSED = re.compile(r"(?m)\b[1-9]\d* (tests? )?(passed|passing)\b|✔|^ok \d|^[1-9]\d* (examples|runs|tests), ")
_UNREPORTED = (
    "Some tests fail, and the runner does not report which. Nothing can be proved until they pass, "
    "or `verify.junit` names a report."
)


@dataclass(frozen=True)
class Attempt:
    """One command that was tried for a key of `verify`."""

    key: str
    candidate: Candidate
    fault: str = ""
    """Why it cannot be used, in a sentence or two. It is empty if it can."""
    output: str = ""
    """The end of what it printed, if that shows what went wrong."""
    remarks: tuple[str, ...] = ()
    """What its user should know, such as the tests that already fail."""
    baseline: Baseline | None = None


@dataclass
class Outcome:
    """What came of one recipe."""

    attempts: list[Attempt] = field(default_factory=list)

    def chosen(self, key: str) -> Attempt | None:
        """Return the best attempt that worked for a key: for the tests, the one in which most pass."""
        worked = [attempt for attempt in self.attempts if attempt.key == key and not attempt.fault]
        return max(worked, key=_merit, default=None)

    def failed(self, key: str) -> Attempt | None:
        """Return the first attempt for a key, if none worked."""
        return None if self.chosen(key) else next((one for one in self.attempts if one.key == key), None)

    @property
    def commands(self) -> dict[str, str | None]:
        """The command that worked for each key, or None."""
        return {key: one.candidate.command if (one := self.chosen(key)) else None for key in ("setup", *ROLES)}

    @property
    def is_set_up(self) -> bool:
        return bool(self.attempts) and not self.failed("setup")

    @property
    def tests_well(self) -> bool:
        """Whether there is no reason to look for another way to run the tests."""
        return (test := self.chosen("test")) is not None and _is_sound(test)

    @property
    def merit(self) -> tuple[bool, bool, tuple[float, bool]]:
        test = self.chosen("test")
        return bool(test), self.is_set_up, _merit(test) if test else (0, False)


def _is_sound(attempt: Attempt) -> bool:
    """Return False if tests cannot be loaded, or many fail, as then a dependency or a setting may be missing."""
    failing = attempt.baseline.failing if attempt.baseline else ()
    return _mostly_passes(attempt) and all(test.outcome != "setup" for test in failing)


def _mostly_passes(attempt: Attempt) -> bool:
    """Return whether few tests fail or cannot be loaded, so that only another set-up could do better."""
    baseline = attempt.baseline or Baseline()
    return not (attempt.fault or baseline.broken) and len(baseline.failing) <= baseline.passing / 10


def _merit(attempt: Attempt) -> tuple[float, bool]:
    """Return an attempt's rank. A sound one wins unless it runs far fewer tests, as a change may be outside those."""
    passing = attempt.baseline.passing if attempt.baseline else 0
    return passing * (1.25 if _is_sound(attempt) else 1), _is_sound(attempt)


@dataclass
class Tryout:
    """A trial of recipes on one commit of the checkout. It calls no model, and changes nothing outside its sandbox."""

    workspaces: Workspaces
    commit: str
    limits: Verify
    """The config's section, of which only what is no command counts, such as `minutes`."""
    starting: Callable[[str, Candidate], None]
    ended: Callable[[Attempt], None]
    sandboxed: bool = True
    _timeouts: int = field(default=0, init=False)

    async def best(self, recipes: Sequence[Recipe]) -> Outcome:
        """Try recipes in turn until the tests work well in one, and return the best."""
        best = Outcome()
        can_test = any(recipe.candidates["test"] for recipe in recipes)
        missing: set[str] = set()
        for recipe in recipes:
            if (can_test and not recipe.candidates["test"]) or (recipe.if_missing and recipe.if_missing not in missing):
                continue
            if (program := _missing_program(recipe)) in missing:
                continue
            if program and recipe.setup:
                missing.add(program)
                outcome = Outcome([Attempt("setup", recipe.setup, toolchains.how_to_install(program))])
                self.starting("setup", recipe.setup)
                self.ended(outcome.attempts[0])
            else:
                outcome = await self._try(recipe, best)
            if not best.attempts or outcome.merit > best.merit:
                best = outcome
            elif best.chosen("test") and outcome.is_set_up:  # so the failures do not come from the set-up
                break
            if best.tests_well or self._timeouts or (best.is_set_up and not can_test):
                break
        return best

    async def _try(self, recipe: Recipe, rival: Outcome) -> Outcome:
        outcome = Outcome()

        def record(attempt: Attempt) -> Attempt:
            outcome.attempts.append(attempt)
            self.ended(attempt)
            return attempt

        verify = self.limits.model_copy(update=dict.fromkeys(ROLES) | {"setup": recipe.setup and recipe.setup.command})
        async with self.workspaces.workspace(
            verify, self.commit, self.commit, local=True, sandboxed=self.sandboxed
        ) as workspace:
            if recipe.setup and record(await self._set_up(workspace, recipe.setup)).fault:
                return outcome
            for candidate in recipe.candidates["test"]:
                tried = record(await self._test(workspace, candidate))
                if _mostly_passes(tried) or outcome.tests_well or self._timeouts >= _MOST_TIMEOUTS:
                    break
            if rival.attempts and outcome.merit <= rival.merit:
                return outcome
            for role in ROLES[1:]:
                for candidate in recipe.candidates[role]:
                    if not record(await self._check(workspace, role, candidate)).fault:
                        break
        return outcome

    async def _set_up(self, workspace: Workspace, candidate: Candidate) -> Attempt:
        self.starting("setup", candidate)
        try:
            await workspace.prepare()
        except SetupFailed as error:
            return _failure("setup", candidate, str(error))
        return Attempt("setup", candidate, remarks=tuple(workspace.notes))

    async def _test(self, workspace: Workspace, candidate: Candidate) -> Attempt:
        self.starting("test", candidate)
        workspace.verify = workspace.verify.model_copy(update={"test": candidate.command})
        baseline = await proving.base(workspace, with_style=False)
        self._timeouts += baseline.key == "verify.minutes"
        run = baseline.tests
        if baseline.key == "verify.test" and run and not baseline.passing and _SOME_PASSED.search(run.output):
            output = logs.tail(run.output, _OUTPUT_CHARACTERS)
            return Attempt("test", candidate, output=output, remarks=(_UNREPORTED,), baseline=baseline)
        if baseline.broken:
            return _failure("test", candidate, baseline.broken)
        passing = [f"{counted(baseline.passing, 'test')} passed."] if baseline.passing else []
        return Attempt("test", candidate, remarks=(*passing, *baseline.notes), baseline=baseline)

    async def _check(self, workspace: Workspace, key: str, candidate: Candidate) -> Attempt:
        self.starting(key, candidate)
        changes: list[Change] = []
        if key == "format":
            async with workspace.trial() as sandbox:
                before = await workspace.scratch.snapshot(sandbox.repo)
                run = await sandbox.run(candidate.command)
                changes = await workspace.scratch.changes(before, await workspace.scratch.snapshot(sandbox.repo))
        else:  # these only read, so they can do without a fresh copy
            run = await workspace.draft.run(candidate.command)
        if not run.passed:
            return _failure(key, candidate, f"It fails on the untouched code{run.why}.\n\n{run.fenced(1_500)}")
        if rewritten := [change.path for change in changes if change.before is not None]:
            fault = f"It rewrites {counted(len(rewritten), 'file')} of the untouched code, such as `{rewritten[0]}`."
            return Attempt(key, candidate, fault)
        return Attempt(key, candidate)


def _missing_program(recipe: Recipe) -> str | None:
    """Return the first program that a set-up runs, if it is one of a toolchain and is not on PATH."""
    programs = toolchains.programs(recipe.setup.command) if recipe.setup else []
    first = next((program for program in programs if program != "cd"), "")
    first = "java" if first in ("mvnw", "gradlew") else first
    return first if toolchains.language_of(first) and not shutil.which(first) else None


def _failure(key: str, candidate: Candidate, markdown: str) -> Attempt:
    """Return a failed attempt from a reply's text, which has the cause on its first line and the output in a fence."""
    cause = markdown.partition("\n")[0].removesuffix(" It ended with:").replace(f"`verify.{key}` ", "It ", 1)
    fenced = re.search(r"(?ms)^(```+)\n(.*)\n\1$", markdown)
    output = logs.tail(fenced[2], _OUTPUT_CHARACTERS) if fenced else ""
    if "verify.minutes" not in cause:  # the advice is for a config that exists
        cause = re.sub(r"(?<=\.) [A-Z].*", "", cause)
    absent = re.search(r"(?m)([\w.+-]+): (?:command )?not found$", output)
    if absent and (toolchains.language_of(absent[1]) or absent[1] not in cause):
        cause = toolchains.how_to_install(absent[1])
    return Attempt(key, candidate, cause, output)
