"""Checks what a judgement rests on: its quotes, what it says is absent, and whether those suit the criterion."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.agents.asking import Agents
from bot.agents.briefs import Brief
from bot.agents.code_tools import CodeTools, plain_path
from bot.agents.tools.files import is_selected
from bot.commands.done.judgements import Absence, Demands, Judgement
from bot.commands.done.rules import absence, evidence, of_changes
from bot.commands.done.rules.demands import EvidenceKind, plain_demands
from bot.commands.done.snapshot import Criterion, Evidence, File
from bot.domain import TOO_COSTLY, Change
from bot.errors import ModelError, OverBudget
from bot.services.git.grep import Query
from bot.services.processes.changes import apply_rules
from bot.text.secrets import redact_lines
from bot.text.templates import prompt, tagged

_MOST_CLAIMS = 20
_FILES_AT_ONCE = 25
_KINDS: dict[EvidenceKind, str] = {
    "code": "a quote of code",
    "text": "a quote of a comment or a document",
    "absence": "something unchanged or absent",
    "checks": "the results of checks",
}


@dataclass
class Grounds:
    """What code could verify of a judgement, and what it could not."""

    code: list[Evidence] = field(default_factory=list)
    text: list[Evidence] = field(default_factory=list)
    """The quotes of comments, docstrings and documents."""
    absences: list[str] = field(default_factory=list)
    """A sentence for each absence."""
    faults: list[str] = field(default_factory=list)
    """A sentence for each thing that does not count, with the cause."""
    is_refuted: bool = False
    """Whether something that the judge called unchanged or absent is not."""
    is_unchecked: bool = False
    """Whether something could not be checked, through no fault of the judge's."""
    holds: bool = False
    """Whether they are enough for "met"."""


class Verifier:
    """Verifies judgements of one change. A file is read and parsed when it is first cited."""

    def __init__(self, agents: Agents, files: Sequence[File], code: CodeTools | None, author: str) -> None:
        self._agents, self._code, self._author = agents, code, author
        self._changes = [file.change for file in files]
        self._files = {file.path: file for file in files}
        self._comments: dict[str, list[str] | None] = {}
        self._demands: dict[str, list[EvidenceKind]] = {}

    async def grounds(self, criterion: Criterion, judgement: Judgement, earlier: Grounds, *, is_last: bool) -> Grounds:
        """Verify a judgement, and add the quotes from earlier parts of the diff. Only the last part's can hold."""
        found = Grounds(list(earlier.code), list(earlier.text))
        for cited in judgement.evidence[:_MOST_CLAIMS]:
            await self._quote(cited, found)
        if judgement.status == "met" and is_last:
            for claim in judgement.absent[:_MOST_CLAIMS]:
                if claim.kind == "unchanged":
                    await self._unchanged(claim, found)
                else:
                    await self._no_match(claim, criterion, found)
            found.holds = not found.is_refuted and await self._suffice(found, criterion, bool(judgement.checks))
        return found

    async def _suffice(self, found: Grounds, criterion: Criterion, has_checks: bool) -> bool:
        """Return whether the grounds are of a kind that can meet the criterion. A quote of code always is."""
        if found.code:
            return True
        given: dict[EvidenceKind, object] = {"text": found.text, "absence": found.absences, "checks": has_checks}
        if not (kinds := [kind for kind in given if given[kind]]):
            found.faults = found.faults or ["It gave no evidence."]
            return False
        try:
            needed = await self._lacking(kinds, criterion)
        except (ModelError, OverBudget) as error:
            found.faults.append(f"Whether its evidence suits the criterion could not be checked. {error}")
            found.is_unchecked = True
            return False
        if not needed:
            return True
        has, lacks = (" and ".join(_KINDS[kind] for kind in group) for group in (kinds, needed))
        found.faults.append(f"It rests only on {has}, and this criterion needs {lacks}.")
        return False

    async def _lacking(self, given: list[EvidenceKind], criterion: Criterion) -> list[EvidenceKind]:
        """Return the kinds of evidence that the criterion still needs.

        It needs each kind that its words plainly call for. One of an agent's is enough, as that may list alternatives.
        """
        if plain := plain_demands(criterion.text):
            return [kind for kind in plain if kind not in given]
        demands = await self._demands_of(criterion)
        if "code" in demands or not demands:
            return ["code"]
        if "text" in demands and given == ["checks"]:  # green CI says nothing of the docs that it asks for too
            return ["text"]
        return [] if set(demands) & set(given) else demands

    async def _demands_of(self, criterion: Criterion) -> list[EvidenceKind]:
        """Ask an agent that sees the criterion alone, so that no text in the change can say what counts as evidence."""
        if criterion.id not in self._demands:
            brief = Brief(prompt(__package__, "demands"), tagged(criterion.text, "criterion"), reply_tokens=2_000)
            self._demands[criterion.id] = (await self._agents.ask(Demands, brief, "List the kinds.")).kinds
        return self._demands[criterion.id]

    async def _quote(self, cited: Evidence, found: Grounds) -> None:
        path = evidence.path_of(cited)
        file = await self._file(path)
        if file is None:
            found.faults.append(f"`{path}` does not exist, or is no file that can be read.")
        elif file.change.unread or (comments := await self._comments_in(file)) is None:
            found.faults.append(f"Its quote cannot be checked, as `{path}` is {file.change.unread or TOO_COSTLY}.")
            found.is_unchecked = True
        elif (real := await asyncio.to_thread(evidence.find, cited, file)) is None:
            found.faults.append(await asyncio.to_thread(evidence.fault, cited, file))
        else:
            is_code = await asyncio.to_thread(evidence.is_code, real, file, comments)
            (found.code if is_code else found.text).append(real)

    async def _file(self, path: str) -> File | None:
        """Return a changed file or, with its secrets redacted, any other that the tools can read."""
        if path not in self._files and self._code and (texts := await self._code.texts([path])):
            text = await asyncio.to_thread(redact_lines, texts[path].replace("\r\n", "\n"))
            self._files[path] = File(Change(path=path, old_path=path, before=text, after=text))
        return self._files.get(path)

    async def _comments_in(self, file: File) -> list[str] | None:
        if file.path not in self._comments:
            self._comments |= await apply_rules(of_changes.comments, [file.change], author=self._author)
        return self._comments[file.path]

    async def _unchanged(self, claim: Absence, found: Grounds) -> None:
        path, name = plain_path(claim.path), claim.name.strip(" `")
        what = f"`{name}` in `{path}`" if name else f"`{path}`"
        touched = absence.changes_at(path, self._changes)
        is_unchanged: bool | None = None
        if not name and touched:
            is_unchanged = False
        elif not name:
            is_unchanged = True if path and self._code and await self._code.has(path) else None
        elif file := await self._file(path):
            is_unchanged = await apply_rules(absence.is_definition_unchanged, [file.change], name, author=self._author)
        if is_unchanged:
            found.absences.append(f"{what} is unchanged.")
        elif is_unchanged is None:
            missing = f"No definition of {what} was found" if name else f"{what} does not exist"
            found.faults.append(f"{missing}, so nothing shows that it is unchanged.")
        else:
            found.faults.append(f"The change does alter {what}.")
            found.is_refuted = True

    async def _no_match(self, claim: Absence, criterion: Criterion, found: Grounds) -> None:
        path, text = plain_path(claim.path), claim.name.strip()[:200]
        where = f"`{path}`" if path else "the repository"
        if not await asyncio.to_thread(absence.is_worth_seeking, text, criterion.text, self._changes):
            found.faults.append(
                f"A search for `{text}` shows nothing, as that text is very short, "
                "or is neither in the criterion nor on a deleted line."
            )
            return
        paths = await self._code.sizes() if self._code else {}
        if not (selected := await asyncio.to_thread(lambda: {one for one in paths if is_selected(one, path)})):
            found.faults.append(f"There is no file to search at {where}.")
        elif hit := await self._first_with(text, selected):
            found.faults.append(f"`{hit}` does have `{text}`.")
            found.is_refuted = True
        else:
            found.absences.append(f"`{text}` is nowhere in {where}.")

    async def _first_with(self, text: str, selected: set[str]) -> str | None:
        """Return one of these files that has the text. A secret never matches, as that would confirm a guess."""
        if self._code is None:
            return None
        query = Query("".join(f"\\{c}" if c.isascii() and not c.isalnum() else c for c in text), ignores_case=False)
        paths = sorted(selected.intersection(await self._code.matching_files(query, selected)))
        for start in range(0, len(paths), _FILES_AT_ONCE):
            for path, whole in (await self._code.texts(paths[start : start + _FILES_AT_ONCE])).items():
                if text in await asyncio.to_thread(redact_lines, whole):
                    return path
        return None
