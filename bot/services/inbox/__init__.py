"""What triage needs of a place where items wait. Nothing here can remove, move or mark an item."""

from typing import Protocol

from bot.domain import Value


class Untriaged(Value):
    next: tuple[int, ...]
    """The newest items that have none of the labels."""
    size: int
    """How many have none."""


class Item(Value):
    id: int
    title: str
    text: str
    """All that a model is shown."""
    sender: str = ""
    url: str = ""


class Inbox(Protocol):
    """It is opened with a taxonomy's labels. Each method is a step."""

    async def backlog(self, limit: int) -> Untriaged: ...

    async def read(self, item: int, tokens: int) -> Item | None:
        """None if it has gone, or has got one of the labels."""

    async def add_label(self, item: int, label: str) -> bool:
        """False if it has gone, or has got another of the labels."""
