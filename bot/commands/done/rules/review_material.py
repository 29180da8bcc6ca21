"""What the reviewer is shown of the change and of its issues."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bot.analysis import diffs, paths
from bot.commands.done.rules import wording
from bot.commands.done.snapshot import File, LinkedIssue
from bot.domain import Change
from bot.text.context import estimate_tokens
from bot.text.secrets import redact, redact_lines

_ISSUE_CHARACTERS = 24_000
_LINE_CHARACTERS = 400
_MOST_FILES = 300


class ShownDiff(NamedTuple):
    """A diff that fits in one request, and the paths of the files that it shows whole."""

    text: str
    whole: frozenset[str]


def issue_text(issues: Sequence[LinkedIssue]) -> str:
    """Return the text of the issues that counts: without ticks, and without edits that no writer has accepted."""
    texts = []
    for issue in issues:
        for says in [issue.standing or wording.read(issue.texts[0]), *map(wording.read, issue.texts[1:])]:
            text, room = "\n".join(says.lines), _ISSUE_CHARACTERS // len(issues)
            if len(text) > room:
                text = "\n".join([text[:room], "[The rest is left out, but for its criteria:]", *says.listed])
            texts.append(text)
    return redact(wording.unticked("\n\n".join(texts))).strip()


def diff(changes: Sequence[Change], altered: Collection[str], tokens: int) -> ShownDiff:
    """Return the diff in about `tokens`. If it is longer, the longest files are cut, and say so."""
    ordered = sorted(changes, key=lambda change: (change.path not in altered, paths.reading_order(change.path)))
    lines = {change.path: _lines(change, change.path in altered) for change in ordered[:_MOST_FILES]}
    sizes = {path: sum(map(estimate_tokens, own)) for path, own in lines.items()}
    whole = set()
    for place, path in enumerate(sorted(sizes, key=sizes.__getitem__)):
        share = tokens // (len(sizes) - place)
        if sizes[path] <= share:
            whole.add(path)
        else:
            lines[path] = _cut(lines[path], share)
        tokens -= min(sizes[path], share)
    shown = [line for own in lines.values() for line in own]
    if more := len(ordered[_MOST_FILES:]):
        shown.append(f"[{more:,} more files are not shown]")
    return ShownDiff(redact("\n".join(shown)), frozenset(whole))


def _lines(change: Change, is_altered: bool) -> list[str]:
    header = f"=== {change.path}"
    if change.old_path != change.path:
        header += f" (was {change.old_path})"
    if change.unread or (File(change).is_generated and not is_altered):
        return [f"{header} ({change.unread or 'generated'}: not shown)"]
    if change.before is None or change.after is None:
        header += " (new)" if change.before is None else " (deleted)"
    before, after = (text and redact_lines(text) for text in (change.before, change.after))
    lines = diffs.with_line_numbers(change.but(before=before, after=after)).split("\n")
    return [header, *(line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]} …" for line in lines)]


def _cut(lines: list[str], tokens: int) -> list[str]:
    for count, line in enumerate(lines):
        if (tokens := tokens - estimate_tokens(line)) < 0 and count:
            return [*lines[:count], f"[{len(lines) - count:,} more lines of this file's diff are not shown]"]
    return lines
