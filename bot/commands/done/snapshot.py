"""Everything that the rules may look at, and what they give back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, Literal

from pydantic import Field

from bot.analysis import diffs, syntax
from bot.analysis.languages import LANGUAGES
from bot.analysis.proof import Proof
from bot.domain import Change, Reported, Value
from bot.formats.skills import Files
from bot.text.markers import digest
from bot.text.migrations import first_patch_id

Severity = Literal["block", "warn"]
CriterionStatus = Literal["met", "not-met", "needs-human", "undetermined", "waived"]
Exemption = Literal["refactor", "dependency bot", "revert"]

_TEST_SUPPORT = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|testdata|e2e)/|(^|/)test_[^/]*$|[._-](test|spec)\.\w+$"
    r"|(Tests?|Spec)\.\w+$" + "".join(f"|{language.test_support}" for language in LANGUAGES if language.test_support)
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
    covers: str = Field(default="", exclude=True)
    """A digest of what it is about. A waiver is tied to this, and so lapses when that changes."""


class Gap(Value):
    """Something that could not be evaluated."""

    message: str
    covers: str = ""
    """Empty if it cannot be waived as such."""


AWAITED: Final = "awaited"
Proving = Proof | Gap | Literal["awaited"] | None
"""None where no proof is needed."""


class Evidence(Value):
    path: str
    line: int
    quote: str


class Criterion(Value):
    id: str
    text: str
    status: CriterionStatus = "undetermined"
    reason: str = ""
    evidence: tuple[Evidence, ...] = ()

    @property
    def covers(self) -> str:
        return digest("criterion", self.text)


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
    def patch_id(self) -> str:
        """A digest that is the same for the same edit, wherever in the file a rebase has moved it."""
        if not (self.change.before and self.change.after):  # there is nothing to align
            return self.first_patch_id or ""
        lines = [line.sign + line.text for block in diffs.blocks(self.change, 3) for line in block]
        return digest(self.change.old_path, self.path, self.change.unread, lines and ["--- \n", "+++ \n", *lines])

    @cached_property
    def first_patch_id(self) -> str | None:
        """The `patch_id` that an earlier release gave this edit, which a waiver from then is tied to."""
        return first_patch_id(self.change)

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
        return any(syntax.language_of(path) for path in (self.path, self.change.old_path))

    @property
    def is_source(self) -> bool:
        return (self.is_covered or bool(_OTHER_SOURCE.search(self.path))) and not self.is_generated

    @cached_property
    def before(self) -> syntax.Facts:
        return self._facts(self.change.old_path, self.change.before)

    @cached_property
    def after(self) -> syntax.Facts:
        return self._facts(self.path, self.change.after)

    def _facts(self, path: str, text: str | None) -> syntax.Facts:
        readable = text and syntax.language_of(path) and not self.is_generated
        return syntax.read(path, text, with_tests=self.is_test) if text and readable else syntax.Facts()


class LinkedIssue(Value):
    name: str
    """Such as `#12`."""
    texts: tuple[str, ...]
    """Its title and body, then its maintainers' comments."""
    texts_at_opening: tuple[str, ...] | None = None
    """When the pull request was opened. None if that was deleted from its history."""
    is_hitl: bool = False
    hitl_removed_by: tuple[str, ...] = ()
    """Since the pull request was opened."""


class Consent(Value):
    """An approving review, a sign-off or a waiver, from someone who may give it."""

    by: str
    url: str
    covers: str
    """A commit, or what a finding is about."""
    reason: str = ""


@dataclass(frozen=True)
class PullRequest:
    """What a pull request has, and a local branch has not."""

    commit: str
    ci: Sequence[Reported] = ()
    ci_may_start: bool = False
    """Whether the commit is so new that more CI may still appear."""
    is_draft: bool = False
    is_whole: bool = True
    """False for a change that is too large to read."""
    issues: Sequence[LinkedIssue] = ()
    unreadable: Sequence[str] = ()
    unlinked: Sequence[str] = ()
    """Issues that it closed at first, and no longer does."""
    unlinked_hitl: Sequence[str] = ()
    """Those of them that are labelled `hitl`."""
    has_wiped_description: bool = False
    consents: Sequence[Consent] = ()
    approvers: frozenset[str] = frozenset()
    """Of those who took `hitl` off an issue, the ones who could have approved the work."""
    exemptions: frozenset[Exemption] = frozenset()

    def consent_to(self, covered: str) -> Consent | None:
        return next((consent for consent in self.consents if covered and consent.covers == covered), None)


@dataclass(frozen=True)
class Snapshot:
    files: Sequence[File]
    criteria: Sequence[Criterion] = ()
    has_issue: bool = False
    is_hitl: bool = False
    checks: Sequence[Check] | None = None
    """None if they were not run."""
    pull: PullRequest | None = None
    proof: Proving = None
    skills: Mapping[str, Files] = field(default_factory=dict)
    """Those that the change touches, by folder."""
