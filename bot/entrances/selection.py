"""Which runs and spend an operator asks to see, on the admin page or with `wardmote runs`."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from bot.errors import UsageError

_USUAL_DAYS = 7
_MOST_DAYS = 366
_LONGEST_NAME = 200
_EARLIEST = date(2000, 1, 1)


def today() -> date:
    return datetime.now(UTC).date()


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A filter on runs and spend. A field that is None matches everything. Days are UTC's, and both are included."""

    repo: str | None = None
    command: str | None = None
    status: str | None = None
    since: date | None = None
    until: date | None = None

    @classmethod
    def typed(
        cls,
        *,
        repo: str | None = None,
        command: str | None = None,
        status: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> "Selection":
        """Return the selection that these words ask for, or raise `UsageError`."""
        first, last = _day(since), _day(until)
        if first and last and first > last:
            raise UsageError(f"The period starts on {first}, after its last day, {last}.")
        return cls(repo=_word(repo), command=_word(command), status=_word(status), since=first, until=last)

    def days(self) -> list[date]:
        """Return the days of the period, which by default has seven and ends today. Raise `UsageError` past a year."""
        last = self.until or max(today(), self.since or _EARLIEST)
        count = (last - self.since).days + 1 if self.since else _USUAL_DAYS
        if count > _MOST_DAYS:
            raise UsageError(f"A period can have up to {_MOST_DAYS} days, and this one has {count:,}.")
        return [last - timedelta(days=back) for back in reversed(range(count))]

    def bounded(self) -> "Selection":
        """Return the selection with both ends of its period filled in."""
        days = self.days()
        return replace(self, since=days[0], until=days[-1])


def _word(typed: str | None) -> str | None:
    word = (typed or "").strip().strip("/").lower()
    if len(word) > _LONGEST_NAME or not word.isprintable():
        raise UsageError(f"A filter takes up to {_LONGEST_NAME} printable characters.")
    return word or None


def _day(typed: str | None) -> date | None:
    word = _word(typed)
    if word is None:
        return None
    if word in ("today", "yesterday"):
        return today() if word == "today" else today() - timedelta(days=1)
    try:
        if (day := date.fromisoformat(word)) >= _EARLIEST:
            return day
    except ValueError:
        pass
    raise UsageError(f"`{word[:40]}` is not a day. Write one like `{today()}`, or `today` or `yesterday`.")
