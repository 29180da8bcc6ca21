"""Everything that the rules may look at, and what they give back."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import dedent
from typing import Final, Literal

from pydantic import Field

from bot.analysis import diffs, paths, syntax
from bot.analysis.minified import adds_minified_code, is_minified
from bot.analysis.proof import Proof
from bot.commands.done.alterations import Excerpt
from bot.commands.done.review import Review
from bot.domain import Change, Reported, Value
from bot.formats.skills import Files
from bot.text.abridging import abridged
from bot.text.markers import digest
from bot.text.migrations import first_patch_id

Severity = Literal["block", "warn"]
CriterionStatus = Literal["met", "not-met", "needs-human", "undetermined", "waived"]
Exemption = Literal["refactor", "dependency bot", "revert", "decision record"]

_EXCERPT_LINES = 40
_EXCERPT_CHARACTERS = 2_000
_GENERATED_HEADER = re.compile(r"(?im)^\s*(#|//|/?\*).*(@generated|generated.*do not edit)")
_PIECE = re.compile(r"[^\s,()\[\]{}\\]+")
_OTHER_SOURCE = re.compile(r"\.(c|cc|cpp|h|hpp|cs|rb|php|kt|swift|scala|ex|exs|dart|lua|pl|vue|svelte|clj|hs|zig)$")


class Finding(Value):
    """A fault that a rule found, which either blocks the change or warns about it."""

    kind: str
    severity: Severity
    path: str | None = None
    line: int | None = None
    message: str
    covers: str = Field(default="", exclude=True)
    """A digest of what the finding is about. A waiver is tied to this, and so lapses when that changes."""
    waived_as: str = Field(default="", exclude=True)
    """What the digest takes in place of the message, so that a change of wording ends no stored waiver."""


class Gap(Value):
    """Something that could not be evaluated."""

    message: str
    covers: str = ""
    """A digest of what the gap is about, which a waiver is tied to. Empty if the gap itself cannot be waived."""


AWAITED: Final = "awaited"
Proving = Proof | Gap | Literal["awaited"] | None
"""The state of the red-green proof: its result, why there is none, `AWAITED`, or None if no proof is needed."""


# A quote from the code that a judgement rests on. No docstring, as pydantic would send it to the model.
class Evidence(Value):
    path: str
    line: int
    quote: str


class Criterion(Value):
    """An acceptance criterion of a linked issue, and how it was judged."""

    id: str
    text: str
    status: CriterionStatus = "undetermined"
    reason: str = ""
    evidence: tuple[Evidence, ...] = ()
    absences: tuple[str, ...] = Field(default=(), exclude_if=lambda absences: not absences)
    """A sentence for each thing that code found to be unchanged or absent."""
    checks: tuple[str, ...] = Field(default=(), exclude_if=lambda checks: not checks)
    """The checks that must pass too, as the judge named them."""
    rests_on: Literal["", "diff", "repository"] = Field(default="", exclude=True)
    """What a fresh judgement was made from. Empty if there is none to keep."""
    basis: str = Field(default="", exclude_if=lambda basis: not basis)
    """What a stored judgement depends on, besides the diff. See `remembered.Circumstances`."""
    prose: str = Field(default="", exclude_if=lambda prose: not prose)
    """For a stored judgement, a digest of what the issues said besides their criteria. The first release has none."""

    @property
    def covers(self) -> str:
        """A digest of the criterion's text, which a waiver is tied to."""
        return digest("criterion", self.text)

    @property
    def summary(self) -> str:
        """The text up to its first block of code, which a table's cell cannot show."""
        words, fence, _ = self.text.partition("\n```")
        return f"{words.rstrip()} …" if fence else self.text

    def cut_to(self, characters: int) -> "Criterion":
        """Return the criterion with its reason and each piece of evidence cut to this length. At 0, none is kept."""
        if not characters:
            return self.but(reason="", evidence=(), absences=())
        quotes = tuple(found.but(quote=found.quote[:characters]) for found in self.evidence)
        absences = tuple(abridged(absence, characters) for absence in self.absences)
        return self.but(reason=abridged(self.reason, characters), evidence=quotes, absences=absences)


class VerifyRun(Value):
    """A typecheck or a test run."""

    name: str
    passed: bool
    output: str = ""


@dataclass
class File:
    """A changed file, with what the rules need to know about it."""

    change: Change

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def lines(self) -> tuple[list[str], list[str]]:
        """The lines of the file before the change, and after it."""
        return diffs.sides(self.change)

    def excerpt(self, span: tuple[int, int], *, is_old: bool) -> Excerpt:
        """Return the lines from the first of `span` to the last, in one version of the file."""
        lines = self.lines[0 if is_old else 1][span[0] - 1 : min(span[1], span[0] + _EXCERPT_LINES)]
        text = "\n".join(line[:_EXCERPT_CHARACTERS] for line in lines)
        is_cut = len(text) > _EXCERPT_CHARACTERS or span[1] > span[0] + _EXCERPT_LINES
        text = dedent(text[:_EXCERPT_CHARACTERS]) + (" …" if is_cut else "")
        return Excerpt(path=self.change.old_path if is_old else self.path, line=span[0], text=text)

    @cached_property
    def patch_id(self) -> str:
        """A digest that is the same for the same edit, wherever in the file a rebase has moved it."""
        if not (self.change.before and self.change.after):  # there is nothing to align
            return self.first_patch_id or ""
        lines = [sign + text for block in diffs.blocks(self.change, 3) for _, sign, text in block]
        return digest(self.change.old_path, self.path, self.change.unread, lines and ["--- \n", "+++ \n", *lines])

    @cached_property
    def first_patch_id(self) -> str | None:
        """The `patch_id` that an earlier release gave this edit, which a waiver from then is tied to."""
        return first_patch_id(self.change)

    @cached_property
    def rewrapped(self) -> set[int]:
        """The numbers of the new lines that only hold what their hunk held before, broken at other places."""
        found: set[int] = set()
        for hunk in diffs.hunks_of(self.change):
            old = Counter(_PIECE.findall("\n".join(self.lines[0][hunk.old_start : hunk.old_end])))
            new = {n + 1: Counter(_PIECE.findall(self.lines[1][n])) for n in range(hunk.start, hunk.end)}
            together = Counter(piece for pieces in new.values() for piece in pieces.elements())
            if old and all(together[piece] == count for piece, count in old.items()):
                found |= {number for number, pieces in new.items() if pieces.keys() <= old.keys()}
        return found

    @cached_property
    def is_test(self) -> bool:
        """Whether the old or the new path is that of a test, or of a file that supports tests."""
        return any(paths.TEST_SUPPORT.search(path) for path in (self.path, self.change.old_path))

    @cached_property
    def is_generated(self) -> bool:
        """Whether the file is generated, vendored, or minified JavaScript.

        This goes by how the file was before the change, so that adding a "generated" header exempts nothing.
        """
        text = self.change.before or self.change.after or ""
        if paths.GENERATED.search(self.change.old_path) or _GENERATED_HEADER.search(text[:400]):
            return True
        return self.change.old_path.endswith((".js", ".mjs", ".cjs")) and not self.is_test and is_minified(text)

    @cached_property
    def unread(self) -> str:
        """Why the rules cannot look into the file, or nothing if they can."""
        is_parsed = self.is_covered and not self.is_generated
        if is_parsed and adds_minified_code(self.change.before or "", self.change.after or ""):
            return "minified"
        return self.change.unread

    @property
    def is_covered(self) -> bool:
        """Whether the file is in a language that Wardmote can parse."""
        return not self.change.is_submodule and any(map(syntax.language_of, (self.path, self.change.old_path)))

    @property
    def is_source(self) -> bool:
        """Whether the file is code that was not generated, even in a language that Wardmote cannot parse."""
        is_code = self.is_covered or (bool(_OTHER_SOURCE.search(self.path)) and not self.change.is_submodule)
        return is_code and not self.is_generated

    @cached_property
    def before(self) -> syntax.Facts:
        """The syntax facts of the file before the change."""
        return self._facts(self.change.old_path, self.change.before)

    @cached_property
    def after(self) -> syntax.Facts:
        """The syntax facts of the file after the change."""
        return self._facts(self.path, self.change.after)

    @property
    def comments(self) -> list[str]:
        """The comments and docstrings in the file, before the change and after it."""
        return [*self.before.comments, *self.after.comments]

    def _facts(self, path: str, text: str | None) -> syntax.Facts:
        readable = self.is_covered and syntax.language_of(path) and not (self.is_generated or self.unread)
        return syntax.read(path, text, with_tests=self.is_test) if text and readable else syntax.Facts()


class Wording(Value):
    """What an issue's title and body ask for."""

    listed: tuple[str, ...] = ()
    """The acceptance criteria."""
    lines: tuple[str, ...] = ()
    """The whole text, which is judged where no criteria are listed."""


class Acceptance(Value):
    """What `/done accept` agrees to: an issue's wording after one edit, or the removal of the link to it."""

    issue: str
    at: str
    """The time of the edit."""
    wording: Wording | None = None
    """None for the removal of a link."""

    @property
    def id(self) -> str:
        """The id that a writer types. It is long, so that an editor cannot find two texts that share one."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:24]


class OutsideEdit(Value):
    """A change by people without write access, which does not count until a writer accepts it."""

    editors: tuple[str, ...]
    offer: Acceptance
    is_lost: bool = False
    """Whether the criteria from before it cannot be judged, as they are gone from the history or are too many."""


class LinkedIssue(Value):
    """An issue that the change closes, and that supplies its criteria."""

    name: str
    """What messages call the issue, such as `#12`."""
    texts: tuple[str, ...]
    """The issue's title and body as one text, then its maintainers' comments about criteria."""
    texts_at_opening: tuple[str, ...] | None = None
    """The `texts` as they were when the pull request was opened. None if one was deleted from its edit history."""
    is_hitl: bool = False
    hitl_removed_by: tuple[str, ...] = ()
    """The logins of those who have taken the `hitl` label off since the pull request was opened."""
    hitl_removed_earlier_by: tuple[str, ...] = ()
    """The login of whoever last took it off before then, if they have no write access."""
    standing: Wording | None = None
    """What counts in place of the first of `texts`, if someone without write access has edited the issue."""
    standing_at_opening: Wording | None = None
    """What counted when the pull request was opened, if `standing` is set and that is still known."""
    edit: OutsideEdit | None = None
    comment_editors: tuple[str, ...] = ()
    """The people without write access whose edits of maintainers' comments were set aside."""
    gaps: tuple[Gap, ...] = ()
    author: str = ""


class Consent(Value):
    """An approving review, a sign-off or a waiver, from someone who may give it."""

    by: str
    url: str
    covers: str
    """The commit that was approved or signed off, or the digest of what was waived."""
    reason: str = ""
    given_on: str = ""
    """The earlier commit that was approved, if this covers a later one with the same diff."""


@dataclass(frozen=True)
class PullRequest:
    """The facts that a pull request has, and a local branch has not."""

    commit: str
    ci: Sequence[Reported] = ()
    ci_may_start: bool = False
    """Whether the commit is so new that more CI may still appear."""
    is_draft: bool = False
    is_whole: bool = True
    """Whether the change's files were read. False if it is too large to read."""
    issues: Sequence[LinkedIssue] = ()
    unreadable: Sequence[str] = ()
    unlinked: Sequence[str] = ()
    """The issues that the pull request once closed, and no longer does."""
    unlinked_hitl: Sequence[str] = ()
    """The issues in `unlinked` that are labelled `hitl`."""
    has_wiped_description: bool = False
    consents: Sequence[Consent] = ()
    approvers: frozenset[str] = frozenset()
    """The people who took `hitl` off an issue, and who could have approved the work."""
    exemptions: frozenset[Exemption] = frozenset()
    kept_links: Sequence[OutsideEdit] = ()
    """The removals of links by people without write access. Those issues still apply."""
    may_have_lost_links: bool = False
    """Whether such a person edited the description, and not every earlier version could be read."""

    def consent_to(self, covered: str) -> Consent | None:
        """Return the first consent that covers this commit or digest, or None."""
        return next((consent for consent in self.consents if covered and consent.covers == covered), None)


@dataclass(frozen=True)
class Snapshot:
    """Everything that the rules may know about one change."""

    files: Sequence[File]
    criteria: Sequence[Criterion] = ()
    has_issue: bool = False
    is_hitl: bool = False
    checks: Sequence[VerifyRun] | None = None
    """The results of the local typecheck and tests, or None if they were not run."""
    pull: PullRequest | None = None
    proof: Proving = None
    skills: Mapping[str, Files] = field(default_factory=dict)
    """The files of each skill that the change touches, by the skill's folder."""
    other_tests: Mapping[str, str] = field(default_factory=dict)
    """The text of untouched tests that hold a value which new source compares with, by path."""
    review: Review = field(default_factory=Review)
    untouched: Mapping[str, str] | None = None
    """The gates and tests that the change leaves alone, by path. They are read only if it excludes some tests."""
