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


class Label(Payload):
    name: str


class Numbered(Payload):
    number: int


class Comment(Payload):
    id: int
    body: str | None = None
    user: User | None = None
    updated_at: str = ""


class _Repository(Payload):
    full_name: RepoName


class _Installation(Payload):
    id: int


class Place(Payload):
    repository: _Repository
    installation: _Installation | None = None

    def invocation(self, **fields: Any) -> Invocation:
        installation = self.installation.id if self.installation else None
        return Invocation(repo=self.repository.full_name, installation=installation, **fields)


class Event(Place):
    action: str = ""
    sender: User
