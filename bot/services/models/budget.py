"""The caps of one run, and what it has spent."""

import math
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from bot.config import Limits
from bot.domain import Fallback, Spend, Usage
from bot.errors import OverBudget
from bot.services.durable.steps import step_named
from bot.services.models.catalogue import cost
from bot.services.models.interface import Completion
from bot.settings import Settings

C = TypeVar("C", bound=Completion)

_SHORTEST_REPLY = 1_000
_SMALLEST_JOB_USD = 0.5


class Purse(Protocol):
    """The caps that runs share for a day. Money is set aside before it is spent, so they hold under any load."""

    is_for_outsider: bool

    async def reserve(self, key: str, most: float, least: float) -> float:
        """Set aside as much of `most` as there is room for, and return that. Raise OverDailyCap if under `least`."""

    async def settle(self, key: str, spent: float) -> None:
        """Replace what was set aside under this key with what was really spent."""


class Budget:
    """One run's caps on cost, calls, tokens and time, and its spend so far."""

    def __init__(self, settings: Settings, limits: Limits, purse: Purse | None = None) -> None:
        """Set the caps and start the clock. A repository's `limits` can lower the operator's caps, never raise them."""
        self._settings = settings
        self._purse = purse
        self._caps: dict[str, tuple[float, str]] = {}
        for name, asked in limits:
            allowed = getattr(settings, f"max_{name}")
            lowered = asked is not None and asked <= allowed
            self._caps[name] = (asked, f"limits.{name}") if lowered else (allowed, f"WARDMOTE_MAX_{name.upper()}")
        # Time that the service was down is not held against a run: a resumed one starts its clock again.
        self._deadline = time.monotonic() + 60 * self._caps["minutes"][0]
        self._job_deadline = math.inf
        self.spend = Spend()
        self._known_cost = 0.0
        self._models: dict[str, None] = {}

    @property
    def seconds_left(self) -> float:
        return min(self._deadline, self._job_deadline) - time.monotonic()

    @property
    def calls_left(self) -> int:
        return int(self._caps["calls"][0]) - self.spend.calls

    @property
    def share_used(self) -> float:
        """How much of the run's cost or tokens is spent, from 0 to 1, whichever is nearer to its cap."""
        tokens = (self.spend.tokens.prompt + self.spend.tokens.output) / self._caps["tokens"][0]
        most_usd = self._caps["cost_usd"][0]
        return max(tokens, self._known_cost / most_usd if most_usd else 0)

    @property
    def caps(self) -> Limits:
        """The run's caps, in the form that is passed to a job which works for this run."""
        return Limits.model_validate({name: cap for name, (cap, _) in self._caps.items()})

    def lower(self, limits: Limits) -> None:
        """Lower the caps to those that the App passed to this job."""
        for name, cap in limits:
            if cap is not None and cap < self._caps[name][0]:
                self._caps[name] = (cap, "the App")
        self._deadline = min(self._deadline, time.monotonic() + 60 * self._caps["minutes"][0])

    def end_with_job(self, deadline: float) -> None:
        """Make no call, and wait for none, past this time on the monotonic clock."""
        if self._settings.job_minutes:
            self._job_deadline = deadline
            self._blame_job()

    def stop_clock(self, seconds: float) -> bool:
        """Leave a wait, as for the model, out of the run's minutes. Return False if its job would end meanwhile."""
        if time.monotonic() + seconds >= self._job_deadline:
            return False
        self._deadline += seconds
        self._blame_job()
        return True

    async def paying(self, model: str, prompt: int, longest: int, call: Callable[[], Awaitable[C]]) -> C:
        """Make a model call, with its worst cost set aside from the daily caps until its real cost is known.

        A call that never reports back stays counted at the most that it can have cost.
        """
        worst = self._worst_cost([model], [prompt], longest)
        if not (self._purse and worst):
            return await call()
        await self._purse.reserve(key := uuid.uuid4().hex, worst, worst)
        completion = await call()
        # A stream reports its output only at its end.
        if not (completion.problem and completion.usage.prompt and completion.usage.output <= 1):
            await self._purse.settle(key, cost(model, completion.usage, self._settings) or 0)
        return completion

    @step_named("reserve_for_job")
    async def reserve_for_job(self, key: str) -> Limits:
        """Return the caps to pass to a job, and set its cost aside until it reports."""
        most = self._caps["cost_usd"][0]
        granted = await self._purse.reserve(key, most, min(most, _SMALLEST_JOB_USD)) if self._purse else most
        return self.caps.model_copy(update={"cost_usd": granted})

    @step_named("settle_job")
    async def settle_job(self, key: str, spent: float | None) -> None:
        """Replace what was set aside for a job with what it spent, if that is known."""
        if self._purse and spent is not None:
            await self._purse.settle(key, max(0, spent))

    def book(self, spent: Spend) -> None:
        """Record a job's spend as that of this run, which has spent nothing itself."""
        self.spend = spent

    def lower_cost(self, cost_usd: float, source: str) -> None:
        """Lower the cost cap to this amount, unless it is lower already. Errors name `source` as what set it."""
        self._caps["cost_usd"] = min(self._caps["cost_usd"], (max(0, round(cost_usd, 4)), source))

    def allow(self, model: str | Sequence[str], prompts: list[int], wanted: int) -> int:
        """Return how many tokens each reply to these prompts may have, so that even the longest stay within the caps.

        `model` is one for all the prompts, or one for each. Raise OverBudget if the caps leave too little room.
        """
        models = [model] * len(prompts) if isinstance(model, str) else model
        if self.spend.calls + len(prompts) > self._caps["calls"][0]:
            raise self.over("calls")
        used = self.spend.tokens.prompt + self.spend.tokens.output
        room = {"tokens": (self._caps["tokens"][0] - used - sum(prompts)) / len(prompts)}
        bare, longer = (self._worst_cost(models, prompts, output) for output in (0, 1))
        if longer > bare:
            room["cost_usd"] = (self._caps["cost_usd"][0] - self._known_cost - bare) / (longer - bare)
        tightest = min(room, key=room.__getitem__)
        if room[tightest] < min(wanted, _SHORTEST_REPLY):
            raise self.over(tightest)
        return int(min(wanted, room[tightest]))

    def charge(self, model: str, usage: Usage, served_by: str = "") -> None:
        """Add one call's tokens and cost to the run's spend."""
        before, price = self.spend, cost(model, usage, self._settings)
        total = None if price is None or before.cost_usd is None else before.cost_usd + price
        self._known_cost += price or 0
        used = self._with(served_by or model)
        self.spend = before.but(model=used, calls=before.calls + 1, tokens=before.tokens + usage, cost_usd=total)

    def charge_interrupted(self, model: str) -> None:
        """Count a call that was interrupted before it reported its usage."""
        self.spend = self.spend.but(model=self._with(model), interrupted=self.spend.interrupted + 1)

    def note_fallback(self, fallback: Fallback) -> None:
        if fallback not in self.spend.fallbacks:
            self.spend = self.spend.but(fallbacks=(*self.spend.fallbacks, fallback))

    def over(self, cap: str) -> OverBudget:
        """Return the error which says that going on would pass this cap."""
        value, source = self._caps[cap]
        amount = f"${value:g}" if cap == "cost_usd" else f"{value:,.10g} {cap}"
        return OverBudget(f"Going on would pass this run's cap of {amount}, set by `{source}`.")

    def _blame_job(self) -> None:
        if self._settings.job_minutes and self._job_deadline < self._deadline:
            self._caps["minutes"] = (self._settings.job_minutes, "timeout-minutes")

    def _with(self, model: str) -> str:
        self._models[model] = None
        return ", ".join(sorted(self._models))

    def _worst_cost(self, models: Sequence[str], prompts: list[int], output: int) -> float:
        calls = zip(models, prompts, strict=True)
        return sum(cost(name, Usage(cache_write=tokens, output=output), self._settings) or 0 for name, tokens in calls)
