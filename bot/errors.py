"""Failures whose message is written for the user. Anything else is a bug, and only its run id is shown."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar, Literal, Self

Status = Literal["done", "failed", "misconfigured", "invalid", "refused", "cancelled", "skipped"]


class WardmoteError(Exception):
    """The run failed, for the reason given."""

    status: ClassVar[Status] = "failed"

    @classmethod
    def saying(cls, message: str) -> Self:
        """Return an error of this type with exactly this message, whatever its constructor takes."""
        return cls.__new__(cls, message)


class UsageError(WardmoteError):
    """The user's mistake. The message says what to type."""

    status = "invalid"


class SettingsError(WardmoteError):
    """A mistake in the operator's settings or the repository's config."""

    status = "misconfigured"


class PushRefused(SettingsError):
    """GitHub would not take a commit or a branch, for lack of a permission or by a rule of the repository's."""


class WorkflowsDiffer(PushRefused):
    """GitHub would not take a branch whose workflow files no other branch has."""


class Refused(WardmoteError):
    """The user lacks the access that the command needs."""

    status = "refused"


class Cancelled(WardmoteError):
    """Someone asked for the run to stop."""

    status = "cancelled"


class OverBudget(WardmoteError):
    """The run reached a cap."""


class OverDailyCap(OverBudget):
    """A call was not made, as the day's cap has no room for it."""


class ModelError(WardmoteError):
    """A model gave no usable reply, even when asked again."""


class GitHubError(WardmoteError):
    """GitHub refused a request."""


class Outage(GitHubError):
    """GitHub kept failing, or could not be reached."""


class Gone(GitHubError):
    """What was asked for is deleted, or the App is no longer installed where it is."""


class GitError(WardmoteError):
    """A git command failed."""


class TooLarge(WardmoteError):
    """A repository or a change is past a limit on its size."""


class Busy(WardmoteError):
    """Work gave up waiting for its turn, and can be tried again later."""


class MailError(WardmoteError):
    """The mail server refused a request."""


class Disconnected(MailError):
    """The connection to the mail server cannot be restored."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known word, or all of them if none is close."""
    words = sorted(known)
    if close := get_close_matches(typed.lower(), words, n=1):
        return f"Did you mean `{close[0]}`?"
    return "Choose from " + ", ".join(f"`{word}`" for word in words) + "."
