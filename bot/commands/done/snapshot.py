"""Everything that the rules may look at, and what they give back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bot.domain import Change, Value
from bot.text import code

Severity = Literal["block", "warn"]
Status = Literal["met", "not-met", "needs-human", "undetermined"]

_TEST_SUPPORT = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|testdata|e2e)/|(^|/)(test_[^/]*|tests\.py|conftest\.py)$"
    r"|[._-](test|spec)\.\w+$|(Tests?|Spec)\.\w+$"
)
_GENERATED_PATH = re.compile(
    r"(^|/)(vendor|node_modules|third_party|dist|generated)/|(_pb2(_grpc)?\.py|\.pb\.go|\.min\.js|\.lock|-lock\.\w+|\.sum)$"
)
_GENERATED_HEADER = re.compile(r"(?im)^\s*(#|//|/?\*).*(@generated|generated.*do not edit)")
_OTHER_SOURCE = re.compile(r"\.(c|cc|cpp|h|hpp|cs|rb|php|kt|swift|scala|ex|exs|dart|lua|pl|vue|svelte|clj|hs|zig)$")


class Finding(Value):
    kind: str
    severity: Severity
    path: str | None = None
    line: int | None = None
    message: str


class Evidence(Value):
    path: str
    line: int
    quote: str


class Criterion(Value):
    id: str
    text: str
    status: Status = "undetermined"
    reason: str = ""
    evidence: tuple[Evidence, ...] = ()


class Check(Value):
    """A typecheck or a test run."""

    name: str
    passed: bool
    output: str = ""


@dataclass
class File:
    change: Change

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def is_test(self) -> bool:
        return any(_TEST_SUPPORT.search(path) for path in (self.path, self.change.old_path))

    @cached_property
    def is_generated(self) -> bool:
        """Judged by how it was before, so that adding the header exempts nothing."""
        text = self.change.before or self.change.after or ""
        return bool(_GENERATED_PATH.search(self.change.old_path) or _GENERATED_HEADER.search(text[:400]))

    @property
    def is_covered(self) -> bool:
        return any(code.language_of(path) for path in (self.path, self.change.old_path))

    @property
    def is_source(self) -> bool:
        return (self.is_covered or bool(_OTHER_SOURCE.search(self.path))) and not self.is_generated

    @cached_property
    def before(self) -> code.Facts:
        return self._facts(self.change.old_path, self.change.before)

    @cached_property
    def after(self) -> code.Facts:
        return self._facts(self.path, self.change.after)

    def _facts(self, path: str, text: str | None) -> code.Facts:
        readable = text and code.language_of(path) and not self.is_generated
        return code.read(path, text, with_tests=self.is_test) if text and readable else code.Facts()


@dataclass(frozen=True)
class Snapshot:
    files: Sequence[File]
    criteria: Sequence[Criterion] = ()
    has_issue: bool = False
    is_hitl: bool = False
    checks: Sequence[Check] | None = None
    """None if they were not run."""
