"""What the payloads of several events share. They are read leniently, as GitHub adds fields."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from bot.command import Invocation
from bot.domain import RepoName


class Payload(BaseModel):
    model_config = ConfigDict(defer_build=True)


class User(Payload):
    login: str
    type: str = "User"


class LabelPayload(Payload):
    name: str


class Numbered(Payload):
    number: int


class CommentPayload(Payload):
    id: int
    body: str | None = None
    user: User | None = None
    updated_at: str = ""


class _Repository(Payload):
    full_name: RepoName


class _Installation(Payload):
    id: int


class RepoEvent(Payload):
    repository: _Repository
    installation: _Installation | None = None

    def invocation(self, **fields: Any) -> Invocation:
        installation = self.installation.id if self.installation else None
        return Invocation(repo=self.repository.full_name, installation=installation, **fields)


class Event(RepoEvent):
    action: str = ""
    sender: User
