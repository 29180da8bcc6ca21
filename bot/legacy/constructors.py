"""Turns the released arguments of a class into today's fields."""

from typing import Any

from bot.domain import HostKind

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


def chooser_fields(
    settings: Any, config: Any, shared: Any = _UNSET, in_terminal: Any = _UNSET, **fields: Any
) -> dict[str, Any]:
    """Return the fields of a ModelChooser from the released arguments of a Choice."""
    is_app = fields.get("host") is HostKind.APP if shared is _UNSET else shared
    in_terminal = fields.get("host") is HostKind.TERMINAL if in_terminal is _UNSET else in_terminal
    return {"settings": settings, "config": config, "host": kind_of(is_app=is_app, in_terminal=in_terminal)}


def workspaces_fields(settings: Any, repo: Any, checkout: Any, is_app: Any, **fields: Any) -> dict[str, Any]:
    """Return the fields of Workspaces from the released arguments of a Workshop."""
    host = kind_of(is_app=is_app, in_terminal=checkout is not None)
    return {"settings": settings, "repo": repo, "checkout": checkout, "host": host}


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not _UNSET}
