"""Has the check's judge go over an issue's acceptance criteria, before the work is proposed."""

from collections.abc import Awaitable, Callable

Judge = Callable[..., Awaitable[tuple[str, ...]]]
"""A function that returns the criteria which a change does not meet."""
