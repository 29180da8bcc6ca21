"""What triage needs of a place where items wait. Nothing here can remove, move or mark an item."""

from typing import Protocol

from bot.domain import Value


class Untriaged(Value):
    """The items of an inbox that have none of the taxonomy's labels."""

    next: tuple[int, ...]
    """The ids of the newest such items."""
    size: int
    """The number of such items in all."""


class Item(Value):
    """One issue or email to triage."""

    id: int
    title: str
    text: str
    """All that a model is shown."""
    sender: str = ""
    url: str = ""


class Inbox(Protocol):
    """A place where items wait for triage. It is opened with a taxonomy's labels, and each method is a step."""

    async def backlog(self, limit: int) -> Untriaged:
        """Return the newest `limit` items that have none of the labels, and how many there are in all."""

    async def read(self, item: int, tokens: int) -> Item | None:
        """Return an item, cut to about `tokens` tokens, or None if it has gone or has got one of the labels."""

    async def add_label(self, item: int, label: str) -> bool:
        """Label an item and return True, or return False if it has gone or has got another of the labels."""
