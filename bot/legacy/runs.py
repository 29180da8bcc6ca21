"""Adapters for what a run is given and can start."""

from typing import Any

from bot.command import Context, Invocation
from bot.config import Config
from bot.domain import Comment, HostKind, Value
from bot.errors import UsageError
from bot.follow_ups import CheckPull
from bot.reporting import Reporter
from bot.runner import Host
from bot.services.models.choice import ModelChooser
from bot.services.workspaces import Workspaces
from bot.settings import Settings

_UNSET: Any = object()


def kind_of(*, is_app: bool, in_terminal: bool) -> HostKind:
    """Return the kind of host that two flags used to stand for."""
    if is_app:
        return HostKind.APP
    return HostKind.TERMINAL if in_terminal else HostKind.ACTION


def context_fields(
    invocation: Any,
    config: Any,
    commands: Any,
    step: Any,
    agents: Any,
    progress: Any,
    check_cancelled: Any,
    repo: Any,
    thread: Any,
    is_rerun: Any,
    checkout: Any,
    is_app: Any = _UNSET,
    cap_for_outsiders: Any = _UNSET,
    workshop: Any = _UNSET,
    mail: Any = _UNSET,
    confirm: Any = _UNSET,
    **fields: Any,
) -> dict[str, Any]:
    """Return the fields of a Context from its released arguments. `dataclasses.replace` passes today's beside them."""
    if is_app is not _UNSET or "host" not in fields:
        fields["host"] = kind_of(is_app=is_app is True, in_terminal=checkout is not None)
    fields |= {"invocation": invocation, "config": config, "commands": commands, "step": step, "agents": agents}
    fields |= {"progress": progress, "check_cancelled": check_cancelled, "repo": repo, "thread": thread}
    optional = _given(cap_for_outsiders=cap_for_outsiders, workspaces=workshop, mail=mail, confirm=confirm)
    return {"workspaces": None, "is_rerun": is_rerun, "checkout": checkout} | fields | optional


def host_fields(
    settings: Any,
    account: Any = _UNSET,
    step: Any = _UNSET,
    on_progress: Any = _UNSET,
    checkout: Any = None,
    shared: Any = _UNSET,
    purse: Any = _UNSET,
    is_stopped: Any = _UNSET,
    recent: Any = _UNSET,
    confirm: Any = _UNSET,
    **fields: Any,
) -> dict[str, Any]:
    """Return the fields of a Host from its released arguments."""
    if shared is not _UNSET or "kind" not in fields:
        fields["kind"] = kind_of(is_app=shared is True, in_terminal=checkout is not None)
    fields |= _given(settings=settings, account=account, step=step, on_progress=on_progress, checkout=checkout)
    return fields | _given(purse=purse, is_stopped=is_stopped, cache=recent, confirm=confirm)


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not _UNSET}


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


bench = property(_bench)
is_shared = property(_is_shared)


async def stop_if_cancelled(self: Reporter, comments: tuple[Comment, ...]) -> None:
    """Raise Cancelled if one of these comments stops the run."""
    await self.stop_if_allowed(self.cancellations(comments))


class Choice(ModelChooser):
    """A ModelChooser that is told of its host by two flags."""

    def __init__(self, settings: Settings, config: Config, shared: bool, in_terminal: bool) -> None:
        super().__init__(settings, config, kind_of(is_app=shared, in_terminal=in_terminal))
        vars(self).update(shared=shared, in_terminal=in_terminal)
