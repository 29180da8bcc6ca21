"""Events that take repositories from the App."""

from typing import Any

from pydantic import ValidationError

from bot.errors import UsageError
from bot.routing.payloads import InstallationPayload, Payload, RepositoryPayload

_REMOVALS = (("installation", "deleted"), ("installation", "suspend"), ("installation_repositories", "removed"))


class _Removal(Payload):
    installation: InstallationPayload
    repositories_removed: tuple[RepositoryPayload, ...] = ()


def removed_by(event: str, payload: dict[str, Any]) -> list[str]:
    """Return what an event takes from the App: a whole installation, such as `7007`, or `7007/acme/shop`."""
    if (event, payload.get("action")) not in _REMOVALS:
        return []
    try:
        removal = _Removal.model_validate(payload)
    except ValidationError:
        raise UsageError("The payload has no valid `installation` or `repositories_removed`.") from None
    if event == "installation":
        return [str(removal.installation.id)]
    return [f"{removal.installation.id}/{repo.full_name.lower()}" for repo in removal.repositories_removed]
