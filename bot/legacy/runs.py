"""Adapters for what a run is given and can start."""

from bot.command import Context, Invocation
from bot.domain import Comment, HostKind, Value
from bot.errors import UsageError
from bot.follow_ups import CheckPull
from bot.reporting import Reporter
from bot.runner import Host
from bot.services.models.choice import ModelChooser
from bot.services.workspaces import Workspaces


def then(self: Invocation, command: str, issue: int | None, arguments: Value, delay: float = 0) -> Invocation:
    """Return a follow-up that names its command by a string."""
    follow_up = self.follow_up(CheckPull(), issue, delay)
    return follow_up.but(command=command, arguments=arguments.model_dump(exclude_defaults=True))


def _bench(self: Context) -> Workspaces:
    if not self.workspaces:
        raise UsageError("No code can be run here.")
    return self.workspaces


def _is_shared(self: Host) -> bool:
    return self.kind is HostKind.APP


def _is_app(self: ModelChooser | Workspaces) -> bool:
    return self.host is HostKind.APP


def _in_terminal(self: ModelChooser) -> bool:
    return self.host is HostKind.TERMINAL


bench = property(_bench)
is_app = property(_is_app)
in_terminal = property(_in_terminal)
is_shared = property(_is_shared)


async def stop_if_cancelled(self: Reporter, comments: tuple[Comment, ...]) -> None:
    """Raise Cancelled if one of these comments stops the run."""
    await self.stop_if_allowed(self.cancellations(comments))
