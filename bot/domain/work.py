"""Changes to code, and what comes of running it."""

import base64
import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, StringConstraints

from bot.domain.base import Value


def _stays_inside(path: str) -> str:
    if {"", ".", "..", ".git"} & set(path.lower().split("/")) or "\0" in path:
        raise ValueError("it is no path inside a repository")
    return path


class Hunk(NamedTuple):
    """Lines that a change replaces, and those that take their place. Each is a slice of `text.split("\\n")`."""

    old_start: int
    old_end: int
    start: int
    end: int


class Change(Value):
    """One file of a diff. A side is None where the file does not exist, and both are if it is `unread`."""

    path: str
    old_path: str
    before: str | None = None
    after: str | None = None
    unread: Literal["", "binary", "too large"] = ""
    hunks: tuple[Hunk, ...] | None = None
    """Where the two sides differ. None stands for one hunk, from their first difference to their last."""


class Edit(Value):
    """A file as it is to be."""

    path: Annotated[str, AfterValidator(_stays_inside)]
    content: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]*={0,2}$")] | None
    """In base64. None deletes it."""
    mode: Literal["100644", "100755", "120000"] = "100644"

    @classmethod
    def of(cls, path: str, data: bytes | None, mode: str = "100644") -> Self:
        if data is None:
            return cls(path=path, content=None)
        return cls.model_validate({"path": path, "content": base64.b64encode(data).decode(), "mode": mode})

    @property
    def data(self) -> bytes | None:
        return None if self.content is None else base64.b64decode(self.content)


class CommandRun(Value):
    """A command that was run in a sandbox."""

    command: str
    passed: bool
    output: str
    """Its start and its end."""
    ended_by: str = ""
    """The limit that stopped it."""

    @property
    def why(self) -> str:
        return f", as {self.ended_by}" if self.ended_by else ""

    def fenced(self, characters: int) -> str:
        end = self.output[-characters:].strip()
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", end))])
        return f"{fence}\n{end}\n{fence}"


class Inspection(Value):
    """What the definition of done sees in a change without running it."""

    faults: tuple[str, ...] = ()
    """What blocks, and any loosening of the gates."""
    warnings: tuple[str, ...] = ()
    needs_red: bool = False
    """Whether logic changed."""
    test_files: tuple[str, ...] = ()
    inline_tests: dict[str, str] = Field(default_factory=dict)
    """Each source file that holds its own tests, as it was but with its new ones."""
    new_tests: tuple[str, ...] = ()
    """The names of those that were added or changed, where the language is covered."""

    @property
    def has_tests(self) -> bool:
        return bool(self.test_files or self.inline_tests)
