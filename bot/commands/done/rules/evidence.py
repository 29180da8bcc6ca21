"""What the judge is shown, and which of its citations are real."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.agents import citations
from bot.analysis import diffs
from bot.commands.done.snapshot import Criterion, Evidence, File, VerifyRun
from bot.text.context import estimate_tokens
from bot.text.secrets import redact, redact_lines

_CONTEXT_LINES = 12
_LINE_SLACK = 3
_SHORTEST_QUOTE = 8
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!])|//|/\*|<!--|-- ).*", re.MULTILINE)
_ABOUT_CI = re.compile(
    r"(?i)(?:(?:all|the|existing|new|unit|and|ci|tests?|suite|type ?check(?:s|ing)?|still|must|should),? )+"
    r"(?:pass(?:es|ing)?|(?:is|are|stays?|remains?) (?:green|passing))\.?"
)


def is_about_ci(criterion: Criterion) -> bool:
    """Return whether a criterion asks only that the tests, the typecheck or CI pass."""
    return bool(_ABOUT_CI.fullmatch(criterion.text))


def from_checks(criterion: Criterion, checks: Sequence[VerifyRun] | None) -> Criterion | None:
    """Return a criterion such as "the tests pass" judged by the local checks, or None for any other criterion.

    Such a criterion is answered by running the tests, and never by a model.
    """
    if not is_about_ci(criterion):
        return None
    if checks is None:
        return criterion.but(reason="Typecheck and tests were not run.")
    needed = {"test", *(["typecheck"] if "type" in criterion.text.lower() else [])}
    passed = all(check.passed for check in checks) and needed <= {check.name for check in checks}
    return criterion.but(
        status="met" if passed else "not-met", reason=f"They {'passed' if passed else 'failed, or are not set'}."
    )


def path_of(cited: Evidence) -> str:
    """Return the path that a citation names, as git writes it."""
    return cited.path.removeprefix("./")


def verify(cited: Evidence, files: Mapping[str, File], comments: Sequence[str] | None = None) -> Evidence | None:
    """Return the citation with its true line, or None if the quote is not there, is too short or is only a comment.

    Text that the change deleted counts too, as proof of the deletion. Without its `comments`, the file is parsed here.
    """
    file, quote = files.get(path_of(cited)), _squeezed(cited.quote)
    is_prose = cited.path.endswith((".md", ".rst", ".txt"))
    if file is None or len(quote if is_prose else _squeezed(_COMMENT.sub("", cited.quote))) < _SHORTEST_QUOTE:
        return None
    prose = [_squeezed(comment) for comment in (file.comments if comments is None else comments)]
    if any(quote in comment for comment in [*prose, "".join(prose)]):
        return None
    lines = (file.change.after or "").split("\n")
    height = cited.quote.count("\n") + 1
    for line in sorted(
        range(max(1, cited.line - _LINE_SLACK), cited.line + _LINE_SLACK + 1), key=lambda n: abs(n - cited.line)
    ):
        if citations.tokens(cited.quote) in citations.tokens("\n".join(lines[line - 1 : line - 1 + height])):
            return Evidence(path=file.path, line=line, quote=cited.quote)
    was_deleted = citations.tokens(cited.quote) in citations.tokens(
        file.change.before or ""
    ) and quote not in _squeezed(file.change.after or "")
    return (
        Evidence(path=file.path, line=max(1, min(cited.line, len(lines))), quote=cited.quote) if was_deleted else None
    )


def relocated(found: Evidence, files: Mapping[str, File]) -> Evidence:
    """Return evidence that was verified earlier, at the line to which a rebase has moved it."""
    lines = (files[found.path].change.after or "").split("\n")
    start = _squeezed(found.quote.strip().partition("\n")[0])
    places = (number for number, line in enumerate(lines, 1) if start in _squeezed(line))
    return found.but(line=min(places, key=lambda number: abs(number - found.line), default=found.line))


def diff_parts(files: Sequence[File], tokens: int) -> list[str]:
    """Return the whole diff, with the head's line numbers, in parts of about `tokens` each."""
    parts: list[list[str]] = [[]]
    used = 0
    for file in files:
        header = f"=== {file.path}" + (f" (was {file.change.old_path})" if file.change.old_path != file.path else "")
        for line in [header, *_diff(file)]:
            size = estimate_tokens(line)
            if used + size > tokens and used:
                parts.append([header])
                used = 0
            parts[-1].append(line)
            used += size
    return [redact("\n".join(part)) for part in parts]


def _diff(file: File) -> Iterator[str]:
    if file.is_generated or file.change.unread:
        yield f"({file.change.unread or 'generated'}: not shown)"
        return
    before, after = (text and redact_lines(text) for text in (file.change.before, file.change.after))
    for block in diffs.blocks(file.change.but(before=before, after=after), _CONTEXT_LINES):
        yield from (f"{number} {sign} {_cut(text)}" for number, sign, text in block)
        yield "…"


def _cut(line: str) -> str:
    return line if len(line) <= 1_000 else line[:1_000] + " [the line goes on]"


def _squeezed(text: str) -> str:
    return "".join(text.split())
