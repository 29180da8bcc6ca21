"""Changes to code, and what comes of running it."""

import base64
import re
from typing import Annotated, Final, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, StringConstraints

from bot.domain import logs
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


TOO_COSTLY: Final = "too costly to parse"


class Change(Value):
    """One file of a diff. A side is None where the file does not exist, and both are if it is `unread`."""

    path: str
    old_path: str
    before: str | None = None
    after: str | None = None
    unread: Literal["", "binary", "too large", "too costly to parse"] = ""
    hunks: tuple[Hunk, ...] | None = None
    """The places where the two sides differ. None stands for one hunk, from their first difference to their last."""
    is_submodule: bool = False
    """Whether both sides, as far as they exist, only name a submodule's commit."""


class Edit(Value):
    """A file to write or to delete."""

    path: Annotated[str, AfterValidator(_stays_inside)]
    content: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]*={0,2}$")] | None
    """The file's new bytes, in base64. None deletes the file."""
    mode: Literal["100644", "100755", "120000"] = "100644"

    @classmethod
    def of(cls, path: str, data: bytes | None, mode: str = "100644") -> Self:
        """Return the edit that writes `data` to a file, or that deletes the file if `data` is None."""
        if data is None:
            return cls(path=path, content=None)
        return cls.model_validate({"path": path, "content": base64.b64encode(data).decode(), "mode": mode})

    @property
    def data(self) -> bytes | None:
        """The file's new bytes, or None if it is deleted."""
        return None if self.content is None else base64.b64decode(self.content)


class ShellRun(Value):
    """A command that was run in a sandbox."""

    command: str
    passed: bool
    output: Annotated[str, AfterValidator(logs.plain)]
    """The command's output without terminal control, or only its start and its end if it is long."""
    ended_by: str = ""
    """The limit that stopped the command, in words. It is empty if none did."""
    exit_code: int | None = Field(default=None, exclude=True)
    """The command's exit status, which is not stored."""

    @property
    def was_killed(self) -> bool:
        """Whether a signal ended the command, as in a crash."""
        return self.exit_code is not None and (self.exit_code < 0 or 128 < self.exit_code < 160)

    @property
    def why(self) -> str:
        """A clause that names the limit which stopped the command, to end a sentence with, or an empty string."""
        return f", as {self.ended_by}" if self.ended_by else ""

    def fenced(self, characters: int) -> str:
        """Return the lines in the output's last `characters`, in a code block that they cannot close."""
        end = logs.tail(self.output, characters).strip()
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", end))])
        return f"{fence}\n{end}\n{fence}"


class Inspection(Value):
    """What the definition of done sees in a change without running it."""

    faults: tuple[str, ...] = ()
    """The findings that block the change, and any loosening of the gates."""
    warnings: tuple[str, ...] = ()
    needs_red: bool = False
    """Whether logic changed, so that a new test must fail without the change."""
    test_files: tuple[str, ...] = ()
    inline_tests: dict[str, str] = Field(default_factory=dict)
    """The text of each source file that holds its own tests, with its old code and its new tests."""
    old_test_files: tuple[str, ...] = ()
    """The changed tests and snapshots, which must be put back to run the base's tests."""
    old_inline_tests: dict[str, str] = Field(default_factory=dict)
    """The text of each such file whose tests were edited, with its new code and its old tests."""
    new_tests: tuple[str, ...] = ()
    """The names of the tests that were added or changed, where the language is covered."""
    reviewable: tuple[str, ...] = ()
    """Those of `faults` that a reviewer's account can settle, such as an assertion that was replaced."""

    @property
    def has_tests(self) -> bool:
        return bool(self.test_files or self.inline_tests)
