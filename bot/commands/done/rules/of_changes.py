"""The check's costly work on a pull request's files, as functions of plain changes that a child process can run."""

from collections.abc import Sequence
from dataclasses import replace

from bot.commands.done import rules
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules import evidence
from bot.commands.done.rules.exclusions import Exclusion, new_exclusions
from bot.commands.done.rules.gates import gates_among
from bot.commands.done.rules.logic import may_change_logic
from bot.commands.done.snapshot import File, Snapshot
from bot.config import Done
from bot.domain import TOO_COSTLY, Change
from bot.text.markers import digest


def evaluate(changes: Sequence[Change], snapshot: Snapshot, config: Done) -> rules.Evaluation:
    """Return the verdict on a snapshot whose files are these changes."""
    return rules.evaluate(replace(snapshot, files=_files(changes)), config)


def alterations(changes: Sequence[Change], snapshot: Snapshot, config: Done) -> list[Alteration]:
    """Return the alterations that `evaluate` would list, the gravest first."""
    reckoning = rules.audit_tests(replace(snapshot, files=_files(changes)), config)
    return [row.alteration for row in reckoning.accounted]


def has_logic(changes: Sequence[Change], config: Done) -> bool:
    """Return whether any of these files may change what the code does."""
    return may_change_logic(_files(changes), config.logic_paths)


def exclusions(changes: Sequence[Change]) -> list[Exclusion]:
    """Return what the changes newly tell a test runner to leave out."""
    return new_exclusions(gates_among(_files(changes)))


def comments(changes: Sequence[Change]) -> dict[str, list[str] | None]:
    """Return each file's comments by its path, or None for a file that is too costly to parse."""
    return {f.path: None if f.change.unread == TOO_COSTLY else evidence.comments_of(f) for f in _files(changes)}


def diff_parts(changes: Sequence[Change], tokens: int) -> list[str]:
    """Return the diff that the judge is shown, in parts of about `tokens` each."""
    return evidence.diff_parts(_files(changes), tokens)


def diff_id(changes: Sequence[Change]) -> str:
    """Return a digest that is the same for the same edits, wherever a rebase has moved them."""
    return digest([file.patch_id for file in _files(changes)])


def first_diff_id(changes: Sequence[Change]) -> str:
    """Return the `diff_id` that an earlier release gave these edits."""
    return digest([file.first_patch_id for file in _files(changes)])


def _files(changes: Sequence[Change]) -> list[File]:
    return [File(change) for change in changes]
