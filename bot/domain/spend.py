"""What model calls use."""

from typing import Self

from pydantic import Field

from bot.domain.base import Value


class Usage(Value):
    """Tokens billed. `input` counts only those that were neither written to the cache nor read from it."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        """The number of input tokens, cached or not."""
        return self.input + self.cache_write + self.cache_read

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: count + getattr(other, name) for name, count in self})


class Fallback(Value):
    """A request that one model refused, and that went to another."""

    refused_by: str
    sent_to: str

    def __str__(self) -> str:
        return f"{self.refused_by} refused, so {self.sent_to} was asked"


class Spend(Value):
    """What a run has used. `cost_usd` is None when the model's price is unknown."""

    model: str | None = None
    calls: int = 0
    interrupted: int = 0
    """The number of calls that were ended early. They may be billed, but their tokens are not known."""
    tokens: Usage = Usage()
    cost_usd: float | None = 0.0
    fallbacks: tuple[Fallback, ...] = Field(default=(), exclude_if=lambda fallbacks: not fallbacks)
