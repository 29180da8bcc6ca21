"""Tries `verify` commands on the checkout's HEAD, and shows the progress, for `init --check` and `doctor`."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import TextIO

from bot.analysis.projects.recipes import Candidate, Recipe
from bot.config import Verify
from bot.domain import HostKind, logs
from bot.errors import UsageError
from bot.services.git.checkout import Checkout
from bot.services.workspaces import Workspaces
from bot.services.workspaces.tryout import Attempt, Outcome, Tryout
from bot.settings import Settings

_MARGIN = " " * 11


async def try_out(
    settings: Settings,
    checkout: Checkout,
    recipes: Sequence[Recipe],
    limits: Verify,
    *,
    sandboxed: bool = True,
    to: TextIO | None = None,
) -> Outcome:
    """Return the outcome of the best recipe. The progress is printed `to` a stream, by default standard output."""
    if (commit := await checkout.commit()) is None:
        raise UsageError("The commands are tried on HEAD, and this repository has no commit yet.")
    progress = _Progress(to or sys.stdout)
    place = "in the sandbox" if sandboxed else "with no sandbox"
    progress.say(f"Trying commands on {commit[:7]}, {place}. Changes that are not committed are left out.")
    workspaces = Workspaces(settings, None, checkout, host=HostKind.TERMINAL)
    return await Tryout(workspaces, commit, limits, progress.starting, progress.ended, sandboxed).best(recipes)


@dataclass
class _Progress:
    stream: TextIO
    _started: float = 0

    def say(self, text: str) -> None:
        print(logs.plain(text), file=self.stream, flush=True)

    def starting(self, key: str, candidate: Candidate) -> None:
        self._started = time.monotonic()
        self.say(f"\n{key:<{len(_MARGIN)}}{candidate.command}\n{_MARGIN}from {candidate.source}")

    def ended(self, attempt: Attempt) -> None:
        verdict = f"{'failed' if attempt.fault else 'ok'} ({time.monotonic() - self._started:.0f} s)."
        cause = attempt.fault.removeprefix("It failed.")
        self.say(_MARGIN + " ".join(filter(None, [verdict, cause, *attempt.remarks])))
        if attempt.output:
            self.say(indent(attempt.output.strip("\n"), f"{_MARGIN}| "))
