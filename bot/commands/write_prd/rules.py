"""Which of a model's changes to a draft are allowed, and how they are made.

The model only names what changes, and code keeps all else word for word, so that a backlog is not churned.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bot.commands.write_prd import render
from bot.commands.write_prd.document import Block, Document, is_same_heading
from bot.commands.write_prd.posts import Post
from bot.commands.write_prd.schemas import PrdChanges, Statement
from bot.text.markers import Asked
from bot.text.safe import defuse_line

_NOT_FOUND = "The words that were given for this could not be found."


@dataclass(frozen=True)
class Change:
    """A change that was made to a draft, for the reply."""

    kind: Literal["added", "reworded", "moved", "confirmed", "removed"]
    text: str
    was: str = ""


@dataclass
class Revision:
    """A draft with a model's changes made, as far as they are allowed."""

    document: Document
    changes: list[Change] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What was wrong with the changes, in words for the model."""
    refused: list[str] = field(default_factory=list)
    """The changes that were not made, in words for the reply."""


@dataclass(frozen=True)
class Reviser:
    """The rules for changing one draft, which is empty if there is none yet."""

    earlier: str
    news: Sequence[Post]
    """The posts that were written or edited since that draft."""
    asked: Asked | None = None

    def revise(self, proposed: PrdChanges, sources: Sequence[Sequence[str]]) -> Revision:
        """Return the draft with these changes. `sources` has the verified source lines of each statement."""
        revision = Revision(Document.read(self.earlier))
        document = revision.document
        if (title := _heading(proposed.title)) and title != document.title:
            if document.title:
                revision.changes.append(Change("reworded", title, document.title))
            document.retitle(defuse_line(title))
        taken: set[str] = set()
        shown: set[int] = set()
        for statement, lines in zip(proposed.statements, sources, strict=True):
            name = _name(statement.replaces) if self.earlier else ""
            if self._allows(revision, name, statement.asked_in, statement.text):
                # One statement can be divided into two that each replace it.
                old = None if name in taken else document.names.get(name)
                # Only a first draft is written from top to bottom.
                is_repeat = statement.question in shown and not self.earlier
                self._write(revision, statement, self._sources(statement, lines, is_repeat=is_repeat), old)
                shown.add(statement.question)
                taken.add(name)
        for removal in proposed.removals if self.earlier else ():
            name = _name(removal.statement)
            if name and name not in taken and self._allows(revision, name, removal.asked_in, ""):
                document.remove(document.names[name])
                revision.changes.append(Change("removed", document.names[name].headline))
                taken.add(name)
        if revision.changes:
            document.drop_empty_sections()
        return revision

    def unsettled(self, proposed: PrdChanges) -> list[str]:
        """Return a sentence on each question that a first draft has no statement for."""
        if self.earlier or self.asked is None:
            return []
        settled = {statement.question for statement in proposed.statements}
        numbers = range(1, len(self.asked.questions) + 1)
        return [f"No statement settles question {number}." for number in numbers if number not in settled]

    def _allows(self, revision: Revision, name: str, asked_in: str, text: str) -> bool:
        """Return whether a change to the statement of this name, or a new one, may be made. If not, note why."""
        if not self.earlier:
            return True
        old = revision.document.names.get(name)
        post = next((post for post in self.news if post.name.lower() == _name(asked_in).lower()), None)
        if name and old is None:
            why = f"the draft has no statement {name[:20]}"
        elif post is None:
            why = "no new or edited post was named as asking for it"
        elif old and old.is_maintainers and not post.is_maintainers:
            why = f"it is a maintainer's, and `{post.author}` has no write access"
        else:
            return True
        subject = f"“{(old.text if old else text)[:200]}”"
        revision.faults.append(f"The change to {subject} is not allowed, because {why}.")
        revision.refused.append(f"{subject} was not {'changed' if old else 'added'}, as {why}.")
        return False

    def _sources(self, statement: Statement, verified: Sequence[str], *, is_repeat: bool) -> list[str]:
        """Return a statement's source lines. With no verified quote it is an assumption, whatever the model says."""
        lines = list(verified)
        if statement.assumption.strip():
            lines.append(render.assumption(statement.assumption))
        elif not verified:
            lines.append(render.assumption(_NOT_FOUND if statement.quotes else "Nobody has said this."))
        elif len(verified) < len(statement.quotes) and not any("<kbd>said" in line for line in verified):
            lines.append(render.assumption(_NOT_FOUND))
        if self.asked and 0 < statement.question <= len(self.asked.questions):
            lines.insert(0, render.asked(self.asked, statement.question, is_repeat=is_repeat))
        return lines

    def _write(self, revision: Revision, statement: Statement, lines: list[str], old: Block | None) -> None:
        document, section = revision.document, _heading(statement.section)
        new = Block(render.statement(statement.text)) if statement.text.strip() else old
        if new is None:
            revision.faults.append("A statement that replaces none has no text.")
        elif old is None:
            section = section or "Requirements"
            twins = (one for one in document.statements if one.digest == new.digest)
            if not any(is_same_heading(document.section_of(twin), section) for twin in twins):
                document.add(Block(new.with_lines(lines)), defuse_line(section))
                revision.changes.append(Change("added", new.headline))
        else:
            _replace(revision, old, new, lines, section, has_sources=bool(statement.quotes or statement.assumption))


def _replace(revision: Revision, old: Block, new: Block, lines: list[str], section: str, *, has_sources: bool) -> None:
    """Put the new statement in the old one's place. If its words are the same, the old Markdown stays."""
    document, was = revision.document, Block(old.raw)
    is_moved = bool(section) and not is_same_heading(section, document.section_of(old))
    if new.digest != old.digest:
        old.raw = new.with_lines(lines)
        revision.changes.append(Change("reworded", old.headline, was.headline))
    else:
        sourced = Block(old.with_lines(lines, instead=True))
        is_confirmed = was.is_assumption and not sourced.is_assumption
        if has_sources and (is_confirmed or is_moved):
            old.raw = sourced.raw
        if is_moved or is_confirmed:
            revision.changes.append(Change("moved" if is_moved else "confirmed", old.headline))
    if is_moved:
        document.remove(old)
        document.add(old, defuse_line(section))


def with_hand_edits_marked(markdown: str, written: Collection[str]) -> str:
    """Return a draft with a source line below each item that a person has added or edited.

    `written` has the digests of the statements as Wardmote left them, and is empty where those are not known.
    """
    document = Document.read(markdown)
    marked = False
    for block in document.statements:
        sources = block.sources
        is_edited = bool(written) and block.digest not in written
        if block.is_item and (not sources or (is_edited and not block.is_by_hand)):
            # Whoever rewrote an assumption has decided it.
            block.raw = block.with_lines([render.by_hand(is_edit=bool(sources))], instead=block.is_assumption)
            marked = True
    return document.markdown if marked else markdown


def _name(given: str) -> str:
    return given.strip("[] ").upper()


def _heading(given: str) -> str:
    return " ".join(given.lstrip("# ").split())[:150]
