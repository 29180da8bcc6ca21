"""What the prompt cache saves. The stand-in counts four characters a token, and applies the documented rules."""

from collections.abc import Iterator

from benchmarks.rig import DEBATE, FIRST_EVENT_SECONDS, Row, rig

_RATES = {"input_tokens": 1, "cache_creation_input_tokens": 1.25, "cache_read_input_tokens": 0.1}
_REMARK = "We measured the queue again, and the workers spent most of their time waiting on locks. " * 46


def billing() -> Iterator[Row]:
    with rig() as ready:
        ready.claude.first_event_seconds = FIRST_EVENT_SECONDS
        issue, before = ready.github.open_issue("A long discussion"), len(ready.claude.calls)
        for _ in range(20):
            ready.github.add_comment(issue, "writer", _REMARK)
        ready.finish(ready.comment(DEBATE.format(1), issue)[1])
        calls = ready.claude.calls[before:]
    if len(calls) != 8 or len(calls[0].shared) < 80_000:
        raise RuntimeError("That was no full debate over 20,000 tokens.")
    billed = sum((call.usage.get(kind) or 0) * rate for call in calls for kind, rate in _RATES.items())
    plain = sum(call.usage.get(kind) or 0 for call in calls for kind in _RATES)
    measure = "Billed input of a debate over 20,000 tokens (simulated)"
    yield Row(measure, f"{billed:,.0f} tokens", f"No caching, {plain:,}", billed / plain, 0.65)
