"""What the payloads of several events share. They are read leniently, as GitHub adds fields."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from bot.command import Invocation
from bot.domain import RepoName


# The base of every part of a webhook's payload. Fields that are not declared are ignored.
class Payload(BaseModel):
    model_config = ConfigDict(defer_build=True)


class User(Payload):
    """A GitHub account, of a person or a bot."""

    login: str
    type: str = "User"


class LabelPayload(Payload):
    """A label, or anything else of which only the name is read, such as a branch."""

    name: str


class Numbered(Payload):
    """An issue or a pull request, known by its number."""

    number: int


class CommentPayload(Payload):
    """A comment on an issue or a pull request."""

    id: int
    body: str | None = None
    user: User | None = None
    updated_at: str = ""


class RepositoryPayload(Payload):
    """A repository, as an event names it."""

    full_name: RepoName


class InstallationPayload(Payload):
    """An installation of the App, as an event names it."""

    id: int


class RepoEvent(Payload):
    """An event in a repository, which need not have a sender."""

    repository: RepositoryPayload
    installation: InstallationPayload | None = None

    def invocation(self, **fields: Any) -> Invocation:
        """Return an invocation with these fields, in the event's repository and App installation."""
        installation = self.installation.id if self.installation else None
        return Invocation(repo=self.repository.full_name, installation=installation, **fields)


class Event(RepoEvent):
    """An event in a repository that a person or a bot caused."""

    action: str = ""
    sender: User

    def invocation(self, **fields: Any) -> Invocation:
        """Return an invocation that also names its sender, unless that is a bot or its permission is checked anyway."""
        is_named = self.sender.type != "Bot" and not fields.get("actor")
        return super().invocation(sender=self.sender.login if is_named else None, **fields)
