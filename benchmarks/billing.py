"""What the prompt cache saves. The stand-in counts four characters a token, and applies the documented rules."""

from collections.abc import Iterator

from benchmarks.rig import DEBATE, FIRST_EVENT_SECONDS, Rig, Row, rig

_RATES = {"input_tokens": 1, "cache_creation_input_tokens": 1.25, "cache_read_input_tokens": 0.1}
_REMARK = "We measured the queue again, and the workers spent most of their time waiting on locks. " * 46


def billing() -> Iterator[Row]:
    with rig() as ready:
        ready.claude.first_event_seconds = FIRST_EVENT_SECONDS
        yield _debate(ready, "Billed input of a debate over 20,000 tokens (simulated)", calls_expected=8)
        ready.github.files |= {f"shop/part_{number // 20}/module_{number}.py": "pass\n" for number in range(300)}
        yield _debate(ready, "The same, where a scout finds that 300 files do not bear on it", calls_expected=9)


def _debate(ready: Rig, measure: str, *, calls_expected: int) -> Row:
    issue, before = ready.github.open_issue("A long discussion"), len(ready.claude.calls)
    for _ in range(20):
        ready.github.add_comment(issue, "writer", _REMARK)
    ready.finish(ready.comment(DEBATE.format(calls_expected).removesuffix(" --no-code"), issue)[1])
    calls = ready.claude.calls[before:]
    if len(calls) != calls_expected or len(calls[-1].shared) < 80_000:
        raise RuntimeError(f"That was no full debate over 20,000 tokens: {[call.kind for call in calls]}")
    billed = sum((call.usage.get(kind) or 0) * rate for call in calls for kind, rate in _RATES.items())
    plain = sum(call.usage.get(kind) or 0 for call in calls for kind in _RATES)
    return Row(measure, f"{billed:,.0f} tokens", f"No caching, {plain:,}", billed / plain, 0.3)
