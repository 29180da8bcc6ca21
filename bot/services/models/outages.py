"""Tells an outage, which passes, from a request that is wrong."""

import re
from collections.abc import Mapping

from bot.services.models.interface import Completion

_PASSING = (408, 409, 429)
_NUMBER = re.compile(r"\d{1,12}(\.\d+)?")


def turned_away(problem: str, status: int, headers: Mapping[str, str]) -> Completion:
    """Return the completion of a request that was answered with an error status."""
    advice = headers.get("x-should-retry")
    is_outage = advice == "true" or (advice != "false" and (status in _PASSING or status >= 500))
    wait = _retry_after(headers) if is_outage else None
    failure = Completion(problem=problem.rstrip("."), worth_retrying=False, is_outage=is_outage, retry_after=wait)
    return failure.but(blames_images="image" in problem.lower())


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if _NUMBER.fullmatch(headers.get(name, "")):
            return float(headers[name]) / per_second
    return None
