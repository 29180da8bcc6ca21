"""Why a pull request is revised though nobody typed `/ship`."""

from bot.domain import Sha, Value


class Occasion(Value):
    """The cause of an unasked revision: CI failed, or a maintainer requested changes."""

    head: Sha
    failed: tuple[str, ...] = ()
    """The names of the jobs and statuses that failed."""
    review: int | None = None
    by: str
    """The person on whose permission it runs: the reviewer, or else whoever asked for the pull request."""
    number: int = 1
    """Its place among the pull request's unasked revisions."""
